#include "engine/rules/sql_sandbox.h"

#include <pthread.h>
#include <sched.h>

#include "tests/support/frame.h"
#include "tests/support/runs.h"

static const char *const columns[] = {"id", "odd \"name\""};

static void only_one_select_on_data_is_allowed(void)
{
    static const char *const allowed[] = {
        "SELECT id FROM data WHERE \"odd \"\"name\"\"\" > 1; -- a remark",
        "SELECT count(*) FROM (SELECT id FROM DATA GROUP BY id)",
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n LIMIT 3) SELECT 1 FROM n",
        "SELECT value FROM data, json_each(data.id)",
    };
    static const char *const refused[][2] = {
        {"DELETE FROM data", "may only read"},
        {"UPDATE data SET id = 1 RETURNING id", "may only read"},
        {"CREATE TABLE t AS SELECT 1", "may only read"},
        {"ATTACH 'other.db' AS other", "may only read"},
        {"PRAGMA table_info(data)", "may only read"},
        {"SELECT name FROM sqlite_master", "may only read"},
        {"SELECT count(*) FROM sqlite_master", "may only read"},
        {"SELECT * FROM pragma_database_list", "may only read"},
        {"SELECT load_extension('x')", "may only read"},
        {"VACUUM INTO 'copy.db'", "must be a SELECT"},
        {"EXPLAIN SELECT 1", "must be a SELECT"},
        {"SELECT 1; SELECT 2", "single statement"},
        {"SELECT 1; DROP TABLE data", "single statement"},
        {" -- nothing", "empty"},
        {"SELECT 1 FROM data WHERE id = :id", "parameters"},
        {"SELECT 1 FROM data WHERE \"idd\" = 1", "no such column: idd"},
        {"SELECT FROM", "syntax error"},
    };
    struct dq_error err;
    for (size_t i = 0; i < DQ_COUNT(allowed); i++)
        assert_ok(sql_rule_check(allowed[i], columns, DQ_COUNT(columns), &err));
    for (size_t i = 0; i < DQ_COUNT(refused); i++)
        assert_refused(sql_rule_check(refused[i][0], columns, DQ_COUNT(columns), &err),
                       refused[i][1]);
}

static const struct rule_result *query(struct frame *frame, const char *sql)
{
    frame->plan.n_rules = 0;
    frame_rule(frame, PRIMITIVE_SQL, NULL, "")->sql = sql;
    return frame_result(frame);
}

static void a_rule_fails_once_for_each_row_returned(void)
{
    struct frame *frame = frame_new();
    frame_column(frame, "id", "Int64", "[0, 1, 3, 4, 7]");
    frame_column(frame, "note", "String", "['', null, 'a', 'a', 'b']");
    const char *gaps = "SELECT id FROM data WHERE id > 0 AND id - 1 NOT IN (SELECT id FROM data)";
    assert_int_equal(query(frame, gaps)->failed, 2);
    assert_int_equal(query(frame, gaps)->tested, 5);
    assert_json(query(frame, gaps)->observed, "[{'id': 3}, {'id': 7}]");
    frame->plan.rules->filter = frame_expr(frame, "id < 5");
    assert_int_equal(frame_result(frame)->failed, 1);
    assert_int_equal(query(frame, "SELECT 1 FROM data WHERE note IS NULL")->failed, 1);
    assert_int_equal(query(frame, "SELECT 1 FROM data a JOIN data b USING (note)")->failed, 6);
    assert_int_equal(query(frame, "SELECT 1 FROM data WHERE rowid = 5 AND id != 7")->status,
                     RULE_PASSED);
    frame->end_row = 0;
    assert_int_equal(query(frame, "SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM data)")->status,
                     RULE_FAILED);
    frame_free(frame);
}

static void values_arrive_as_sqlite_knows_them(void)
{
    struct frame *frame = frame_new();
    frame_column(frame, "b", "Boolean", "[true]");
    frame_column(frame, "d", "Decimal(6, 2)", "[10.50]");
    frame_column(frame, "u", "UInt64", "[9007199254740993]");
    frame_column(frame, "t", "Datetime('us', 'UTC')", "['2026-03-04T05:06:07Z']");
    frame_column(frame, "l", "List(Int64)", "[[4, 5]]");
    const char *all = "SELECT 1 FROM data, json_each(l) WHERE b AND d = 10.5 AND d > 9 AND "
                      "u = 9007199254740993 AND date(t) = '2026-03-04' AND value = 5";
    assert_int_equal(query(frame, all)->failed, 1);
    const char *times =
        "SELECT 1 FROM data WHERE t < '2026-03-04 06:00' AND t = datetime(t) AND "
        "t = '2026-03-04T06:06:07+01:00' AND t < '2026-03-04T05:06:07.5' AND t > '2026'";
    assert_int_equal(query(frame, times)->failed, 1);
    frame_free(frame);
}

static void a_query_that_breaks_fails_its_rule_and_keeps_secrets(void)
{
    struct frame *frame = frame_new();
    struct shaped_column *column = frame_column(frame, "s", "String", "['hunter2']");
    const char *sql = "SELECT json_extract('{}', s) FROM data";
    assert_int_equal(query(frame, sql)->status, RULE_FAILED);
    assert_contains(query(frame, sql)->reason, "hunter2");
    column->sensitive = true;
    assert_lacks(query(frame, sql)->reason, "hunter2");
    assert_null(query(frame, "SELECT upper(s) FROM data")->observed);
    assert_contains(query(frame, "DELETE FROM data")->reason, "may only read");
    frame_free(frame);
}

static void *cancel_once_loaded(void *context)
{
    struct progress *progress = context;
    while (progress->done == 0)
        sched_yield();
    progress->cancel = true;
    return NULL;
}

static void an_endless_query_can_be_cancelled(void)
{
    struct dq_error err;
    struct frame *frame = frame_new();
    frame_column(frame, "id", "Int64", "[1]");
    frame_rule(frame, PRIMITIVE_SQL, NULL, "")->sql =
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT i FROM n WHERE i < 0";
    struct progress progress = {0};
    struct execute_options options = {.progress = &progress};
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, cancel_once_loaded, &progress), 0);
    dq_status rc = execute(&frame->plan, frame_source(frame), &options, frame_new_run(frame), &err);
    pthread_join(thread, NULL);
    assert_int_equal(rc, DQ_CANCELLED);
    frame_free(frame);
}

static void nan_is_above_every_number(void)
{
    struct run *run =
        test_validate(test_write("nan.csv", "f\n0.5\nNaN\n"),
                      "{'name': 'n', 'columns': [{'name': 'f', 'type': 'Float64'}], 'checks':"
                      " [{'name': 'low', 'sql': 'SELECT 1 FROM data WHERE NOT (f <= 1)'}]}",
                      1);
    assert_int_equal(test_rule(run, "low")->failed, 1);
    run_free(run);
}

TESTS(TEST(nan_is_above_every_number), TEST(only_one_select_on_data_is_allowed),
      TEST(a_rule_fails_once_for_each_row_returned), TEST(values_arrive_as_sqlite_knows_them),
      TEST(a_query_that_breaks_fails_its_rule_and_keeps_secrets),
      TEST(an_endless_query_can_be_cancelled))
