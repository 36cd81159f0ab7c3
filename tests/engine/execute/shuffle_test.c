/* Seeded frames, judged by plain loops and by the engine with any threads and any memory. */
#include "engine/execute/shuffle.h"

#include <math.h>
#include <stdlib.h>

#include "engine/execute/keys/key_table.h"
#include "model/base/hash.h"
#include "tests/support/frame.h"

enum { ROWS = 24000, KEYS = 60000, GROUPS = 5, SMALL_GROUPS = 9000 };

static int64_t keys[ROWS], groups[ROWS], small_groups[ROWS];
static double reals[ROWS];
static struct bytes texts[ROWS];

static struct frame *draw(uint64_t seed)
{
    for (size_t i = 0; i < ROWS; i++) {
        keys[i] = (int64_t)(test_random(&seed) % KEYS);
        groups[i] = (int64_t)(test_random(&seed) % GROUPS);
        small_groups[i] = (int64_t)(test_random(&seed) % SMALL_GROUPS);
        reals[i] = ((double)(test_random(&seed) % 20000) - 9000) / 7;
        texts[i] = bytes_of(test_printf("key-%d", (int)keys[i]));
    }
    struct frame *frame = frame_new();
    const struct type *integer = frame_type("Int64");
    frame_vector(frame, "k", (struct vector){integer, ROWS, .ints = keys});
    frame_vector(frame, "g", (struct vector){integer, ROWS, .ints = groups});
    frame_vector(frame, "h", (struct vector){integer, ROWS, .ints = small_groups});
    frame_vector(frame, "x", (struct vector){frame_type("Float64"), ROWS, .reals = reals});
    frame_vector(frame, "s", (struct vector){frame_type("String"), ROWS, .texts = texts});
    frame->piece_rows = 5000;
    frame->batch_rows = BATCH_ROWS;
    return frame;
}

/* Returns one of the runs, having checked that they are all the same. */
static struct run *run_every_way(struct frame *frame)
{
    struct run *roomy = frame_run(frame, (struct execute_options){.threads = 1});
    assert_same_runs(roomy, frame_run(frame, (struct execute_options){.threads = 7}));
    assert_same_runs(roomy, frame_run(frame, (struct execute_options){.threads = 2, .memory = 1}));
    return roomy;
}

static void keys_match_a_plain_count(void)
{
    struct frame *frame = draw(1);
    frame_rule(frame, PRIMITIVE_KEY, NULL, "k");
    frame_rule(frame, PRIMITIVE_KEY, NULL, "s")->spare = SPARE_LAST;
    frame_rule(frame, PRIMITIVE_AGGREGATE, "TRUE", "")->observed =
        frame_expr(frame, "count(DISTINCT s) + count(DISTINCT k)");
    int *copies = ARENA_NEW(test_arena(), int, KEYS), distinct = 0, repeated = 0;
    for (size_t i = 0; i < ROWS; i++)
        distinct += copies[keys[i]]++ == 0;
    for (size_t i = 0; i < ROWS; i++)
        repeated += copies[keys[i]] > 1;
    struct run *run = run_every_way(frame);
    assert_int_equal(run->rules[0].failed, repeated);
    assert_int_equal(run->rules[1].failed, ROWS - distinct);
    assert_int_equal(json_integer_value(run->rules[2].observed), 2 * distinct);
    assert_int_equal(run->failed_rows, repeated);
    frame_free(frame);
}

static int compare_reals(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The values of one group, or of all for -1, in order. */
static size_t sort_group(int64_t group, double *sorted)
{
    size_t count = 0;
    for (size_t i = 0; i < ROWS; i++) {
        if (group < 0 || groups[i] == group)
            sorted[count++] = reals[i];
    }
    qsort(sorted, count, sizeof *sorted, compare_reals);
    return count;
}

static void large_groups_match_sorting(void)
{
    static double sorted[ROWS];
    struct frame *frame = draw(2);
    frame_rule(frame, PRIMITIVE_ROW, "x >= quantile(x, 0.3, 'lower')", "g");
    frame_rule(frame, PRIMITIVE_ROW, "count(DISTINCT x) % 2 = 0", "g");
    size_t below = 0, odd = 0;
    for (int64_t group = 0; group < GROUPS; group++) {
        size_t count = sort_group(group, sorted), distinct = 0;
        for (size_t i = 0; i < count; i++) {
            below += sorted[i] < sorted[(size_t)(0.3 * (double)(count - 1))];
            distinct += i == 0 || sorted[i] != sorted[i - 1];
        }
        odd += distinct % 2 ? count : 0;
    }
    struct run *run = run_every_way(frame);
    assert_int_equal(run->rules[0].failed, below);
    assert_int_equal(run->rules[1].failed, odd);
    frame_free(frame);
}

static void small_groups_match_a_plain_count(void)
{
    struct frame *frame = draw(3);
    frame_rule(frame, PRIMITIVE_ROW, "sum(k) < 90000", "h");
    frame_rule(frame, PRIMITIVE_ROW, "count(*) > 1", "k");
    frame_rule(frame, PRIMITIVE_KEY, NULL, "k");
    int64_t *sums = ARENA_NEW(test_arena(), int64_t, SMALL_GROUPS), large = 0;
    for (size_t i = 0; i < ROWS; i++)
        sums[small_groups[i]] += keys[i];
    for (size_t i = 0; i < ROWS; i++)
        large += sums[small_groups[i]] >= 90000;
    struct run *run = run_every_way(frame);
    assert_int_equal(run->rules[0].failed, large);
    assert_int_equal(run->rules[1].failed + run->rules[2].failed, ROWS);
    frame_free(frame);
}

static void float_results_do_not_depend_on_threads(void)
{
    static const char *const observed[] = {"median(x)", "avg(x)", "variance(x)", "sum(x)"};
    static double sorted[ROWS];
    struct frame *frame = draw(4);
    for (size_t i = 0; i < DQ_COUNT(observed); i++)
        frame_rule(frame, PRIMITIVE_AGGREGATE, "TRUE", "")->observed =
            frame_expr(frame, observed[i]);
    sort_group(-1, sorted);
    double mean = 0, variance = 0;
    for (size_t i = 0; i < ROWS; i++)
        mean += reals[i] / ROWS;
    for (size_t i = 0; i < ROWS; i++)
        variance += (reals[i] - mean) * (reals[i] - mean) / (ROWS - 1);
    struct run *run = run_every_way(frame);
    assert_true(dq_json_to_double(run->rules[0].observed) ==
                (sorted[ROWS / 2 - 1] + sorted[ROWS / 2]) / 2);
    assert_true(fabs(dq_json_to_double(run->rules[1].observed) / mean - 1) < 1e-12);
    assert_true(fabs(dq_json_to_double(run->rules[2].observed) / variance - 1) < 1e-12);
    frame_free(frame);
}

static void long_lists_are_cut_when_observed_and_refused_for_each_row(void)
{
    struct frame *frame = draw(5);
    frame_rule(frame, PRIMITIVE_AGGREGATE, "TRUE", "")->observed =
        frame_expr(frame, "distinct_values(k)");
    frame_rule(frame, PRIMITIVE_ROW, "k >= 0 AND distinct_values(k) IS NOT NULL", "g");
    frame_rule(frame, PRIMITIVE_ROW, "distinct_values(k) IS NOT NULL", "g");
    struct run *run = frame_run(frame, (struct execute_options){0});
    assert_int_equal(json_array_size(run->rules[0].observed), 1000);
    assert_contains(dq_json_text(json_array_get(run->notes, 0)), "the first 1,000 are kept");
    assert_contains(run->rules[1].reason, "more than 1,000 values");
    assert_int_equal(run->rules[2].status, RULE_PASSED);
    frame_free(frame);
}

struct reading {
    size_t records, largest_table;
    struct key_table table;
};

static dq_status read_in_order(void *context, struct bucket_reader *reader, struct dq_error *err)
{
    struct reading *reading = context;
    size_t records = 0;
    int64_t before = -1;
    key_table_clear(&reading->table);
    for (struct record record; bucket_next(reader, &record); records++) {
        assert_true(record.tag > before && record.piece == record.tag / 1000);
        assert_int_equal(record.body.size, record.tag % 3);
        before = record.tag;
        if (!key_table_add(&reading->table, record.hash, record.body))
            return dq_no_memory(err);
        if (bucket_gives_up(reader, reading->table.count, key_table_size(&reading->table)))
            return DQ_OK;
    }
    reading->records += records;
    reading->largest_table = DQ_MAX(reading->largest_table, key_table_size(&reading->table));
    return DQ_OK;
}

static void a_crowded_bucket_stays_within_its_memory(void)
{
    enum { MEMORY = 64 * 1024, PIECES = 20 };
    struct dq_error err;
    struct spill spill;
    struct shuffle shuffle;
    spill_init(&spill, MEMORY, 2, NULL);
    assert_ok(shuffle_init(&shuffle, &spill, &err));
    for (uint32_t piece = PIECES; piece-- > 0;) {
        for (uint32_t tag = piece * 1000; tag < piece * 1000 + 1000; tag++)
            lane_add(&shuffle.lanes[piece % 2], hash_mix(tag) >> BUCKET_BITS, tag,
                     (struct bytes){"ab", tag % 3});
        assert_ok(shuffle_flush(&shuffle, piece % 2, piece, true, &err));
    }
    assert_ok(shuffle_seal(&shuffle, &err));
    assert_true(spill.held <= MEMORY / 2);
    assert_int_equal(spill.held + spill.file_size, shuffle.size);
    struct reading reading = {0};
    assert_ok(shuffle_each_bucket(&shuffle, 1, read_in_order, &reading, &err));
    assert_int_equal(reading.records, PIECES * 1000);
    assert_true(reading.largest_table <= spill_allowance(&spill));
    key_table_free(&reading.table);
    shuffle_free(&shuffle);
    spill_close(&spill);
}

TESTS(TEST(keys_match_a_plain_count), TEST(large_groups_match_sorting),
      TEST(small_groups_match_a_plain_count), TEST(float_results_do_not_depend_on_threads),
      TEST(long_lists_are_cut_when_observed_and_refused_for_each_row),
      TEST(a_crowded_bucket_stays_within_its_memory))
