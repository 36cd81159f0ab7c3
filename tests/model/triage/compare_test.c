#include "model/triage/compare.h"
#include "tests/support/histories.h"
#include "tests/support/runs.h"

static struct dq_error err;
static struct run *made[64];
static size_t n_made;

__attribute__((destructor)) static void free_made_runs(void)
{
    while (n_made > 0)
        run_free(made[--n_made]);
}

/* Each character of `letters` is a key; a trailing + marks the set as capped. */
static struct key_set keys_of(const char *letters)
{
    size_t count = strcspn(letters, "+");
    struct key_set set = {ARENA_NEW(test_arena(), const char *, count), count,
                          letters[count] == '+'};
    for (size_t i = 0; i < count; i++)
        set.keys[i] = test_printf("%c", letters[i]);
    return set;
}

/* `first` and `second` are its two rules' failing keys, or NULL. */
static struct run *keyed(int64_t id, int64_t rows, const char *rules, const char *first,
                         const char *second)
{
    assert_true(n_made < DQ_COUNT(made));
    struct run *run = made[n_made++] = test_made_run("p1", rows, rules);
    run->id = id;
    run->watched_through = id - 1;
    run->source.hash = test_printf("%d", (int)id);
    run->key = test_json("[['id', 'integer']]");
    const char *letters[] = {first, second};
    for (size_t i = 0; i < 2; i++) {
        if (letters[i]) {
            run->rules[i].evidence = ARENA_NEW(test_arena(), struct rule_evidence, 1);
            run->rules[i].evidence->keys = keys_of(letters[i]);
        }
    }
    return run;
}

static struct comparison compared(const struct run *before, const struct run *after)
{
    struct comparison comparison;
    assert_ok(compare_runs(test_arena(), before, after, &comparison, &err));
    return comparison;
}

/* The change of the rule "min", its five fates, and the notes. */
static const char *told(struct comparison comparison)
{
    struct buffer text = {0};
    for (size_t i = 0; i < comparison.n_rules; i++) {
        if (strcmp(comparison.rules[i].id, "min") != 0)
            continue;
        buffer_puts(&text, change_name(comparison.rules[i].change));
        for (int fate = 0; fate < FATE_COUNT; fate++) {
            buffer_putc(&text, ' ');
            fate_describe(&text, &comparison.rules[i], fate);
        }
    }
    for (size_t i = 0; i < json_array_size(comparison.notes); i++)
        buffer_printf(&text, " / %s", dq_json_text(json_array_get(comparison.notes, i)));
    return arena_take_text(test_arena(), &text);
}

static void every_key_has_one_fate(void)
{
    struct run *before = keyed(1, 100, "min=5 max=0", "abcde", NULL);
    struct run *after = keyed(2, 99, "min=2 max=1", "az", "b");
    after->gone = keys_of("cy");
    assert_string_equal(told(compared(before, after)),
                        "improved 2 1 1 1 1 / 1 row that failed before is no longer in the data.");
    json_t *json = arena_keep(test_arena(),
                              comparison_to_json((struct comparison[]){compared(before, after)}));
    assert_json(test_rule_json(json, "max"),
                "{'id': 'max', 'change': 'new', 'before': 0, 'after': 1, 'rows': {'fixed': 0, "
                "'still_failing': 0, 'fails_another_rule': 0, 'gone': 0, 'newly_failing': 1}}");
}

static void deleting_rows_is_no_fix(void)
{
    struct run *before = keyed(1, 100, "min=2", "ab", NULL),
               *after = keyed(2, 100, "min=0", NULL, NULL);
    assert_string_equal(told(compared(before, after)), "fixed 2 0 0 0 0");
    after->gone = keys_of("a"); /* and another row took its place */
    assert_contains(told(compared(before, after)), "improved 1 0 0 1 0");
    before->key = after->key = NULL;
    assert_contains(told(compared(before, after)), "fixed - - - - - / There is no primary key");
    after->rows = 98;
    assert_contains(told(compared(before, after)),
                    "improved - - - - - / The data has 2 rows fewer.");
}

static void what_cannot_be_known_is_said(void)
{
    struct run *capped = keyed(1, 100, "min=9", "ab+", NULL),
               *clean = keyed(2, 99, "min=0", NULL, NULL);
    assert_contains(told(compared(capped, clean)), "improved 2+ 0 ? ? 0");
    assert_contains(told(compared(capped, clean)), "lower bounds");
    struct run *failing = keyed(3, 100, "min=2", "ab", NULL);
    assert_contains(told(compared(failing, keyed(4, 100, "min=9", "az+", NULL))),
                    "worse ? 1+ 0 0 1+");
    assert_contains(told(compared(failing, clean)), "improved ? 0 0 ? 0");
    assert_contains(told(compared(failing, clean)), "reverse order");
    assert_contains(told(compared(keyed(1, 100, "min=2", NULL, NULL), clean)), "pruned");
    clean->key = test_json("[['id', 'text']]");
    assert_contains(told(compared(capped, clean)), "The primary key differs");
}

static void an_edited_or_skipped_rule_is_not_compared(void)
{
    struct run *before = keyed(1, 100, "min=2", "ab", NULL);
    assert_string_equal(
        told(compared(before, keyed(2, 100, "min@2=0", NULL, NULL))),
        "rule_changed - - - - - / min was redefined: it expected min, and now min@2.");
    assert_contains(told(compared(before, keyed(2, 100, "max=0", NULL, NULL))), "min was removed.");
    assert_contains(told(compared(before, keyed(2, 100, "min=skip", NULL, NULL))),
                    "not_compared - - - - -");
    assert_contains(told(compared(before, keyed(2, 100, "error", NULL, NULL))),
                    "not_compared - - - - -");
}

static void other_partitions_compare_by_rate(void)
{
    struct run *after = keyed(2, 1000, "min=3", "abc", NULL);
    after->partition = "p2";
    assert_contains(told(compared(keyed(1, 100, "min=2", "ab", NULL), after)),
                    "improved - - - - -");
}

static void a_summary_is_fixed_only_if_every_partition_is(void)
{
    struct run *before = keyed(1, 100, "min=2", "ab", NULL),
               *clean = keyed(2, 100, "min=0", NULL, NULL);
    struct run *shrunk = keyed(2, 99, "min=0", NULL, NULL);
    shrunk->gone = keys_of("a");
    const struct comparison parts[] = {compared(clean, clean), compared(before, clean),
                                       compared(before, shrunk), compared(before, shrunk)};
    struct comparison sum = {0};
    for (size_t i = 0; i < DQ_COUNT(parts); i++) {
        assert_ok(comparison_add(test_arena(), &sum, &parts[i], &err));
        if (i == 1)
            assert_string_equal(told(sum), "fixed 2 0 0 0 0");
    }
    assert_string_equal(
        told(sum), "improved 4 0 0 2 0 / 2 rows that failed before are no longer in the data.");
}

TESTS(TEST(every_key_has_one_fate), TEST(deleting_rows_is_no_fix),
      TEST(what_cannot_be_known_is_said), TEST(an_edited_or_skipped_rule_is_not_compared),
      TEST(other_partitions_compare_by_rate), TEST(a_summary_is_fixed_only_if_every_partition_is))
