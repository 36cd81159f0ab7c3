/* Trials that only count, side by side, add up to what whole trials do one by one. */
#include "engine/dialects/dialects.h"
#include "engine/workflows/backtest/backtest.h"
#include "tests/support/lake.h"

/* With no threads, one by one. */
static json_t *tested(struct trial_request request, size_t threads)
{
    struct dq_error err;
    struct backtest backtest;
    struct standing_cache lookups = {0};
    request.lookups = &lookups;
    request.resources.threads = threads;
    assert_ok(history_open(test_path("history.db"), HISTORY_READ, &request.history, &err));
    assert_ok(backtest_start(&request, &(struct label_range){.asset = "n"}, &backtest, &err));
    size_t place = backtest.recorded.partitions.count;
    for (int64_t run; threads == 0 && (run = backtest_next(&backtest, &place));) {
        struct trial trial;
        assert_ok(trial_run(&request, run, &trial, &err));
        assert_ok(backtest_add(&backtest, place, &trial, &err));
        trial_free(&trial);
    }
    assert_ok(backtest_finish(&backtest, &request, &err));
    json_t *json = arena_keep(test_arena(), backtest_to_json(&backtest));
    backtest_free(&backtest);
    arena_free(&lookups.arena);
    history_close(request.history);
    return json;
}

static void assert_same(struct trial_request request, const char *effect)
{
    json_t *expected = tested(request, 0);
    const json_t *rule = json_array_get(dq_json_member(expected, "rules"), 0);
    assert_true(json_array_size(dq_json_member(dq_json_member(rule, effect), "samples")) > 0);
    assert_true(json_equal(tested(request, 1), expected));
    assert_true(json_equal(tested(request, 3), expected));
}

static void assert_same_with_least(int least, const char *effect)
{
    struct dq_error err;
    struct schema *schema = NULL;
    lake_write_schema(least, "");
    assert_ok(schema_load(test_path("n.json"), NULL, &schema, &err));
    assert_same((struct trial_request){.schema = schema}, effect);
    schema_free(schema);
}

static void counts_rows_and_causes_are_the_same(void)
{
    const char *const checks[] = {"n != 7", "n < 30", "n >= 0 AND id % 100 < 59"};
    lake_fill(24, 0);
    lake_write_schema(0, "");
    test_shell(LAKE_LOAD);
    for (size_t i = 0; i < DQ_COUNT(checks); i++)
        assert_same((struct trial_request){.check = arena_keep(test_arena(),
                                                               check_of_expression(checks[i]))},
                    "newly_failing");
    assert_same_with_least(-100, "let_through");
    assert_same_with_least(5, "newly_failing");
}

TESTS(TEST(counts_rows_and_causes_are_the_same))
