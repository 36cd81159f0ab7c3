/* validate with a pattern. */
#include "engine/workflows/backlog.h"

#include "tests/support/lake.h"

#define ALL_THREE "1 passed; 2 failed; 3 passed"

static void only_what_is_new_or_changed_runs_again(void)
{
    lake_start();
    lake_expect(LAKE_LOAD, 1, ALL_THREE);
    test_shell("touch lake/*; cp lake/2026-01-01.csv x; mv x lake/2026-01-01.csv");
    assert_contains(lake_expect(LAKE_LOAD, 1, "").err,
                    "n: 3 partitions: 3 unchanged; 1 failing now");
    lake_write(2, 5);
    lake_write(4, 5);
    lake_expect(LAKE_LOAD, 0, "2 passed; 4 passed");
    lake_write_schema(2, "");
    lake_expect(LAKE_LOAD, 1, "1 failed; 2 passed; 3 failed; 4 passed");
    lake_expect(LAKE_LOAD " --partition 2026-01-02", 0, "2 passed");
}

static void other_options_ask_another_question(void)
{
    lake_start();
    lake_expect(LAKE_LOAD " --depth schema", 0, "1 passed; 2 passed; 3 passed");
    lake_expect(LAKE_LOAD " --where 'n > 0'", 0, "1 passed; 2 passed; 3 passed");
    lake_expect(LAKE_LOAD " --where 'n > 0' --threads 1 --label a=b", 0, "");
    lake_expect(LAKE_LOAD, 1, ALL_THREE);
    /* A run that reads no rows does not lift the failure. */
    lake_expect(LAKE_LOAD " --depth schema", 1, "1 passed; 2 passed; 3 passed");
}

static void a_rewrite_that_keeps_size_and_time_is_seen(void)
{
    lake_start();
    test_shell("touch -t 202001010000 lake/*; sleep 3");
    lake_expect(LAKE_LOAD, 1, ALL_THREE);
    struct dq_error err;
    struct history *history = NULL;
    struct run *run = NULL;
    assert_ok(history_open(test_path("history.db"), HISTORY_READ, &history, &err));
    assert_ok(history_load_run(history, 1, HISTORY_HEADER, &run, &err));
    assert_non_null(run->source.version);
    assert_json(run->source.options, "{}");
    run_free(run);
    history_close(history);
    test_write("lake/2026-01-01.csv", "id,n\n1,x\n");
    test_shell("touch -t 202001010000 lake/2026-01-01.csv");
    lake_expect(LAKE_LOAD, 1, "1 failed");
}

static void a_parent_that_arrives_or_changes_is_a_change(void)
{
    lake_start();
    lake_write_schema(-5, "{'rule': 'foreign_key', 'columns': ['id'], 'references': {'source': "
                          "'ids.csv', 'columns': ['id']}}");
    lake_expect(LAKE_LOAD, 1, "1 failed; 2 failed; 3 failed");
    test_write("ids.csv", "id\n1\n2\n3\n");
    lake_expect(LAKE_LOAD, 0, "1 passed; 2 passed; 3 passed");
    lake_expect(LAKE_LOAD, 0, "");
    test_write("ids.csv", "id\n1\n3\n");
    lake_expect(LAKE_LOAD, 1, ALL_THREE);
    lake_expect(LAKE_LOAD, 1, "");
}

static void the_exit_code_tells_what_stands(void)
{
    lake_start();
    lake_expect(LAKE_LOAD " --no-record", 1, ALL_THREE);
    assert_int_equal(test_shell("test -e history.db").code, 1);
    lake_expect(LAKE_LOAD, 1, ALL_THREE);
    assert_int_equal(test_shell("dqview waive n --reason known").code, 0);
    assert_contains(lake_expect(LAKE_LOAD, 0, "").err, "1 waived");
    lake_write(2, -7);
    lake_expect(LAKE_LOAD, 1, "2 failed");
    test_shell("rm lake/2026-01-02.csv");
    lake_expect(LAKE_LOAD, 0, "");
    test_write("lake/2026-01-01.csv", "");
    lake_write(4, 1);
    assert_contains(lake_expect(LAKE_LOAD, 2, "1 error; 4 passed").err, "n 2026-01-01: ");
    lake_expect(LAKE_LOAD, 2, "1 error");
}

static void no_match_or_a_broken_schema_records_nothing(void)
{
    lake_start();
    struct outcome outcome =
        test_shell("dqview validate 'lake/{partition}.tsv' --schema n.json --report r.json");
    assert_int_equal(outcome.code, 2);
    assert_contains(outcome.err, "nothing matches");
    assert_contains(test_read(test_path("r.json")).data, "\"status\": \"error\"");
    test_write("n.json", "{");
    assert_int_equal(test_shell(LAKE_LOAD).code, 2);
    assert_int_equal(test_shell("test -e history.db").code, 1);
}

static void every_format_holds_every_run(void)
{
    lake_start();
    assert_string_equal(test_shell(LAKE_LOAD " --no-record --report r.json").out,
                        "n 2026-01-01: passed, 1 row\nn 2026-01-02: failed, 1 of 1 row\n"
                        "n 2026-01-03: passed, 1 row\nn: 3 partitions: 2 passed, 1 failed\n");
    assert_int_equal(json_array_size(outcome_json(test_shell("cat r.json"))), 3);
    assert_string_equal(
        test_shell(LAKE_LOAD " --no-record --format junit | grep -o '</*testsuites*' | xargs").out,
        "<testsuites <testsuite </testsuite <testsuite </testsuite <testsuite </testsuite "
        "</testsuites\n");
    assert_contains(test_shell(LAKE_LOAD " --report lake/2026-01-03.csv").err,
                    "overwrite the data");
}

static dq_status cancel(void *context, const struct run_outcome *outcome, struct dq_error *err)
{
    (void)outcome, (void)err;
    ((struct progress *)context)->cancel = true;
    return DQ_OK;
}

static void a_cancel_keeps_what_is_finished(void)
{
    lake_start();
    struct dq_error err;
    struct progress progress = {0};
    struct run_context context = {.progress = &progress};
    const char *pattern = test_path("lake/{partition}.csv");
    struct request request = {.source = {.paths = &pattern, .n_paths = 1},
                              .schema_path = test_path("n.json"),
                              .threads = 1,
                              .memory = 1}; /* so that no run waits for another */
    struct backlog backlog;
    assert_ok(history_open(test_path("history.db"), HISTORY_CREATE, &context.history, &err));
    assert_ok(backlog_plan(&backlog, &request, NULL, &err));
    assert_int_equal(
        backlog_run(&backlog, &context, &(struct run_listener){cancel, &progress}, &err),
        DQ_CANCELLED);
    assert_int_equal(backlog.done, 1);
    backlog_free(&backlog);
    history_close(context.history);
    lake_expect(LAKE_LOAD, 1, "2 failed; 3 passed");
}

TESTS(TEST(only_what_is_new_or_changed_runs_again), TEST(other_options_ask_another_question),
      TEST(a_rewrite_that_keeps_size_and_time_is_seen),
      TEST(a_parent_that_arrives_or_changes_is_a_change), TEST(the_exit_code_tells_what_stands),
      TEST(no_match_or_a_broken_schema_records_nothing), TEST(every_format_holds_every_run),
      TEST(a_cancel_keeps_what_is_finished))
