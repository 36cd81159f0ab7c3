/* Rules on keys, on each of their ways and with a change of way at any place, against plain loops.
 */
#include <stdlib.h>

#include "engine/execute/keys/batch_keys.h"
#include "tests/support/frame.h"

enum { ROWS = 3000, PIECE = 420, BATCH = 100, KEYS = 1500 };

enum arrangement { SORTED, LATE_SWAP, SWAP_AT_BATCH, SORTED_PIECES, SHUFFLED, ARRANGEMENTS };

static int64_t keys[ROWS], values[ROWS];
static uint8_t has_value[ROWS];
static struct bytes texts[ROWS]; /* in the keys' order, of a word's size and longer */

static int compare_keys(const void *a, const void *b)
{
    return (int)(*(const int64_t *)a - *(const int64_t *)b);
}

static void swap_keys(size_t a, size_t b)
{
    int64_t key = keys[a];
    keys[a] = keys[b];
    keys[b] = key;
}

static void arrange(enum arrangement arrangement)
{
    uint64_t seed = arrangement + 1;
    for (size_t i = 0; i < ROWS; i++) {
        keys[i] = i / (2 * BATCH + 30) == 4 ? 700 : (int64_t)(test_random(&seed) % KEYS);
        values[i] = (int64_t)(test_random(&seed) % 10);
        has_value[i] = test_random(&seed) % 5 > 0;
    }
    size_t sorted = arrangement == SORTED_PIECES ? PIECE : ROWS;
    for (size_t i = 0; arrangement != SHUFFLED && i < ROWS; i += sorted)
        qsort(keys + i, DQ_MIN(sorted, ROWS - i), sizeof *keys, compare_keys);
    if (arrangement == LATE_SWAP)
        swap_keys(ROWS - 7, ROWS - 30);
    if (arrangement == SWAP_AT_BATCH) /* each batch is still in order */
        keys[5 * PIECE + BATCH] = keys[5 * PIECE + 20];
    for (size_t i = 0; i < ROWS; i++)
        texts[i] = bytes_of(test_printf("%04d%s", (int)keys[i], keys[i] % 3 ? "" : " and more"));
}

static struct frame *new_frame(void)
{
    struct frame *frame = frame_new();
    frame_vector(frame, "k", (struct vector){frame_type("Int64"), ROWS, .ints = keys});
    frame_vector(frame, "s", (struct vector){frame_type("String"), ROWS, .texts = texts});
    frame_vector(frame, "v", (struct vector){frame_type("Int64"), ROWS, has_value, .ints = values});
    frame->piece_rows = PIECE;
    frame->batch_rows = BATCH;
    return frame;
}

static bool is_chosen(size_t row)
{
    return row % 7 != 3;
}

enum fate { PASSES, FAILS, UNTESTED };

/* Checks the last rule, which is given the filter of is_chosen, and frees the frame. */
static void check(struct frame *frame, const enum fate *fates)
{
    struct buffer failing = {0};
    int64_t tested = 0;
    size_t last = frame->plan.n_rules - 1;
    frame->plan.rules[last].filter = frame_expr(frame, "row_number() % 7 != 3");
    for (size_t i = 0; i < ROWS; i++) {
        tested += is_chosen(i) && fates[i] != UNTESTED;
        if (is_chosen(i) && fates[i] == FAILS)
            buffer_printf(&failing, "%s%zu", failing.size ? " " : "", i);
    }
    assert_true(failing.size > 0);
    assert_string_equal(frame_failing(frame), buffer_text(&failing));
    struct run *run = frame_run(frame, (struct execute_options){.threads = 1});
    assert_int_equal(run->rules[last].tested, tested);
    assert_same_runs(run, frame_run(frame, (struct execute_options){.threads = 5, .memory = 1}));
    buffer_free(&failing);
    frame_free(frame);
}

static void repeats_are_found_in_any_arrangement(void)
{
    for (enum arrangement arrangement = 0; arrangement < ARRANGEMENTS; arrangement++) {
        enum fate all[ROWS], later[ROWS];
        int copies[KEYS] = {0};
        arrange(arrangement);
        for (size_t i = 0; i < ROWS; i++)
            later[i] = is_chosen(i) && copies[keys[i]]++ > 0 ? FAILS : PASSES;
        for (size_t i = 0; i < ROWS; i++)
            all[i] = copies[keys[i]] > 1 ? FAILS : PASSES;
        struct frame *frame = new_frame();
        frame_rule(frame, PRIMITIVE_KEY, NULL, "ks");
        check(frame, all);
        frame = new_frame();
        frame_rule(frame, PRIMITIVE_KEY, NULL, "s")->spare = SPARE_FIRST;
        check(frame, later);
    }
}

/* Aggregates of a rule that sees no row leave the others room for about a thousand groups. */
static void crowd_the_fold(struct frame *frame)
{
    const char *test = "0";
    for (int i = 0; i < 80; i++)
        test = test_printf("%s + sum(v + %d)", test, i);
    frame_rule(frame, PRIMITIVE_ROW, test_printf("%s > 0", test), "k")->filter =
        frame_expr(frame, "k < 0");
}

static void groups_are_judged_in_any_arrangement(void)
{
    for (int round = 0; round < 2 * ARRANGEMENTS; round++) {
        enum fate by_sum[ROWS], by_row[ROWS];
        int64_t sums[KEYS] = {0}, counts[KEYS] = {0};
        arrange(round / 2);
        for (size_t i = 0; i < ROWS; i++) {
            sums[keys[i]] += is_chosen(i) && has_value[i] ? values[i] : 0;
            counts[keys[i]] += is_chosen(i) && has_value[i];
        }
        for (size_t i = 0; i < ROWS; i++) {
            by_sum[i] = counts[keys[i]] == 0 ? UNTESTED : sums[keys[i]] < 12 ? PASSES : FAILS;
            by_row[i] = !has_value[i] ? UNTESTED : 2 * values[i] <= sums[keys[i]] ? PASSES : FAILS;
        }
        const char *tests[] = {"sum(v) < 12", "2 * v <= sum(v)",
                               "sum(v) + 0 * median(v) + 0 * count(DISTINCT v) < 12"};
        for (size_t i = 0; i < DQ_COUNT(tests); i++) {
            struct frame *frame = new_frame();
            if (round % 2)
                crowd_the_fold(frame);
            frame_rule(frame, PRIMITIVE_ROW, tests[i], i == 1 ? "s" : "k");
            check(frame, i == 1 ? by_row : by_sum);
        }
    }
}

/* A dictionary may list a text twice. */
static void a_key_of_dictionary_entries_has_the_groups_of_its_texts(void)
{
    static const struct bytes entries[] = {{"a", 1}, {"a long one", 10}, {"", 0}, {"a", 1}};
    static uint32_t codes[ROWS];
    const struct vector dictionary = {frame_type("String"), DQ_COUNT(entries), .texts = entries};
    enum fate fates[ROWS];
    int64_t sums[DQ_COUNT(entries)] = {0};
    arrange(SHUFFLED);
    for (size_t i = 0; i < ROWS; i++) {
        codes[i] = (uint32_t)keys[i] % DQ_COUNT(entries);
        texts[i] = entries[codes[i]];
        sums[has_value[i] ? codes[i] % 3 : 3] += is_chosen(i) ? keys[i] : 0;
    }
    for (size_t i = 0; i < ROWS; i++)
        fates[i] = (sums[has_value[i] ? codes[i] % 3 : 3] + keys[i]) % 5 ? PASSES : FAILS;
    struct frame *frame = new_frame();
    frame_vector(frame, "d",
                 (struct vector){dictionary.type, ROWS, has_value, .texts = texts,
                                 .dictionary = &dictionary, .codes = codes});
    frame_rule(frame, PRIMITIVE_ROW, "(sum(k) + k) % 5 != 0", "dd");
    check(frame, fates);
}

/* With no memory to spare, the parent's keys are stored and not kept in a table. */
static void orphans_are_found_in_any_arrangement(void)
{
    static const char *const names[] = {"id"};
    struct buffer parent = {0};
    for (int key = -1; key < KEYS; key++) {
        if (key % 10 != 0)
            buffer_printf(&parent, key < 0 ? "id\n" : "%1$d\n%1$d\n", key);
    }
    for (enum arrangement arrangement = 0; arrangement < ARRANGEMENTS; arrangement++) {
        enum fate fates[ROWS];
        arrange(arrangement);
        for (size_t i = 0; i < ROWS; i++)
            fates[i] = keys[i] % 10 == 0 ? FAILS : PASSES;
        struct frame *frame = new_frame();
        struct rule *rule = frame_rule(frame, PRIMITIVE_FOREIGN_KEY, NULL, "k");
        rule->parent.path = test_write("parent.csv", buffer_text(&parent));
        rule->parent.columns = names;
        check(frame, fates);
    }
    buffer_free(&parent);
}

/* One cursor a pass, on one thread. */
static size_t count_passes(enum arrangement arrangement)
{
    arrange(arrangement);
    struct frame *frame = new_frame();
    frame_rule(frame, PRIMITIVE_KEY, NULL, "k");
    frame_run(frame, (struct execute_options){.threads = 1});
    size_t passes = frame->times_read[0];
    frame_free(frame);
    return passes;
}

static void only_an_order_that_breaks_late_costs_a_pass(void)
{
    assert_int_equal(count_passes(SORTED), 2);
    assert_int_equal(count_passes(SHUFFLED), 2);
    assert_int_equal(count_passes(LATE_SWAP), 3);
}

static void a_part_of_a_group_cannot_refuse_its_rule(void)
{
    struct frame *frame = frame_new();
    frame_column(frame, "k", "Int64", "[1, 2, 3, 2]");
    frame_column(frame, "v", "Int64", "[1, 200, 1, -190]");
    frame_rule(frame, PRIMITIVE_ROW, "CAST(sum(v) AS Int8) + count(DISTINCT v) < 5", "k");
    frame->batch_rows = 3;
    assert_string_equal(frame_failing(frame), "1 3");
    frame_free(frame);
}

/* Every pair of values near the edges of what a word holds. */
static void different_keys_never_share_a_word(void)
{
    enum { VALUES = 63, PAIRS = VALUES * VALUES };
    static int64_t firsts[PAIRS], seconds[PAIRS];
    static uint8_t valid[2][PAIRS];
    int64_t edges[VALUES] = {0, 0, INT64_MIN, INT64_MAX, -1};
    for (int i = 5; i < VALUES; i++)
        edges[i] = (i % 2 ? 1 : -1) * (INT64_C(1) << (i - 4)) - i % 3 / 2 * (i > 8);
    for (size_t i = 0; i < PAIRS; i++) {
        firsts[i] = edges[i / VALUES];
        seconds[i] = edges[i % VALUES];
        valid[0][i] = i / VALUES > 0;
        valid[1][i] = i % VALUES > 0;
    }
    struct vector columns[] = {{frame_type("Int64"), PAIRS, valid[0], .ints = firsts},
                               {frame_type("Int64"), PAIRS, valid[1], .ints = seconds}};
    struct batch_keys found;
    struct dq_error err;
    size_t in_words = 0;
    assert_ok(batch_keys_of(test_arena(), (struct key_columns){columns, (size_t[]){0, 1}, 2}, PAIRS,
                            NULL, &found, &err));
    for (size_t i = 0; i < PAIRS; i++) {
        in_words += found.bodies[i].size == 0;
        for (size_t j = 0; j < i; j++) {
            if (found.hashes[i] == found.hashes[j])
                fail_msg("pairs %zu and %zu", i, j);
        }
    }
    assert_true(in_words > PAIRS / 3 && in_words < PAIRS);
}

TESTS(TEST(repeats_are_found_in_any_arrangement), TEST(groups_are_judged_in_any_arrangement),
      TEST(a_key_of_dictionary_entries_has_the_groups_of_its_texts),
      TEST(orphans_are_found_in_any_arrangement), TEST(only_an_order_that_breaks_late_costs_a_pass),
      TEST(a_part_of_a_group_cannot_refuse_its_rule), TEST(different_keys_never_share_a_word))
