/* What was not checked has not passed. */
#include "tests/support/runs.h"
#include "tests/support/screen.h"

#define AMOUNT "{'name': 'amount', 'type': 'Int64'}"
#define BY_NAME "{'name': 'o', 'columns': [" AMOUNT "], 'checks': ['amount > 0']}"
#define WITH(check) "{'columns': [" AMOUNT "], 'extra_columns': 'keep', 'checks': [" check "]}"

static void start(const char *schema)
{
    test_shell("rm -rf history.db in out");
    test_write("in/1.csv", "amount\n-1\n");
    test_write("in/2.csv", "amount\n-2\n");
    test_write_json("s.json", schema);
}

static struct outcome validate_first(const char *options)
{
    return test_shell("dqview validate in/1.csv --schema s.json %s", options);
}

static void assert_run(const char *options, int code, const char *status)
{
    struct outcome outcome = validate_first(test_printf("--format json %s", options));
    assert_string_equal(dq_json_text(dq_json_member(outcome_json(outcome), "status")), status);
    assert_int_equal(outcome.code, code);
}

static void the_run_is_recorded_and_names_the_rule_and_the_cure(void)
{
    start(BY_NAME);
    struct outcome outcome = validate_first("--report report.json");
    assert_int_equal(outcome.code, 2);
    assert_string_equal(outcome.out, "o: incomplete, 1 row (run 1)\n");
    assert_contains(outcome.err, "'amount > 0' could not run");
    assert_contains(outcome.err, "--allow-skipped");
    const json_t *run = outcome_json(test_shell("dqview show 1 --format json"));
    assert_true(json_equal(run, outcome_json(test_shell("cat report.json"))));
    assert_json(dq_json_member(run, "success"), "false");
    assert_json(dq_json_member(run, "partial"), "true");
    assert_int_equal(test_number(test_rule_json(run, "amount|nullability"), "tested"), 1);
    assert_contains(validate_first("--format junit").out, "errors=\"1\"");
    assert_contains(validate_first("--format markdown").out, "**incomplete**");
    assert_contains(test_shell("dqview runs").out, "incomplete");
}

static void every_way_of_not_running_counts(void)
{
    static const char *const schemas[] = {
        BY_NAME,
        "{'columns': [{'name': 'amount', 'checks': ['is_sane'], 'drop_invalid_rows': true}]}",
        "{'expectations': [{'type': 'expect_column_values_to_be_dateutil_parseable',"
        " 'kwargs': {'column': 'amount'}}]}",
        WITH("{'skip': 'not here', 'severity': 'warn'}"),
        WITH("{'expr': 'absent > 0', 'severity': 'warn'}"),
        WITH("{'sql': 'SELECT absent FROM data', 'severity': 'warn'}"),
        WITH("{'rule': 'foreign_key', 'columns': ['amount'], 'severity': 'warn',"
             " 'references': {'source': 'absent.csv'}}"),
    };
    for (size_t i = 0; i < DQ_COUNT(schemas); i++) {
        start(schemas[i]);
        assert_run("", 2, "incomplete");
        assert_run("--allow-skipped", 0, "passed");
        assert_run("--depth schema", 0, "passed");
    }
}

static void what_the_user_left_out_does_not(void)
{
    start(WITH("{'skip': 'not here', 'tags': ['a:1']}, {'expr': 'amount < 0', 'tags': ['a:2']}"));
    assert_run("--tag a:2", 0, "passed");
    assert_run("--tag a:1", 2, "incomplete");
    start("{'columns': [" AMOUNT ", {'name': 'tip', 'required': false, 'checks': ['is_sane']}],"
          " 'checks': [{'sql': 'SELECT 1 FROM data WHERE tip < 0'}]}");
    assert_json(dq_json_member(outcome_json(validate_first("--format json")), "partial"), "false");
    assert_run("", 0, "passed");
}

static void a_failure_comes_first_but_the_run_is_still_unchecked(void)
{
    start(WITH("'is_sane', {'expr': 'amount > 0'}"));
    assert_run("", 1, "failed");
    struct run *run =
        test_validate(test_path("in/1.csv"), WITH("'is_sane', {'expr': 'amount > 0'}"), 1);
    assert_true(run->unchecked);
    assert_null(run->error);
    run_free(run);
}

static void the_cure_is_named_however_many_rules_there_are(void)
{
    const char *checks = "'first'";
    for (int i = 0; i < 60; i++)
        checks = test_printf("%s, {'name': 'r%0200d', 'skip': '%0400d'}", checks, i, i);
    start(test_printf(WITH("%s"), checks));
    assert_contains(validate_first("").err, "nor could 59 more. Mend or remove the rules, or "
                                            "accept the run with --allow-skipped");
}

static void it_replaces_no_earlier_run(void)
{
    start(BY_NAME);
    assert_run("--allow-skipped", 0, "passed");
    assert_run("--replace", 2, "incomplete");
    assert_int_equal(json_array_size(outcome_json(test_shell("dqview runs --format json"))), 2);
}

static void the_permission_is_recorded_and_replayed(void)
{
    start(BY_NAME);
    assert_run("", 2, "incomplete");
    assert_int_equal(test_shell("dqview revalidate o").code, 2);
    assert_int_equal(test_shell("dqview revalidate o --allow-skipped").code, 0);
    assert_int_equal(test_shell("dqview revalidate o").code, 0);
    test_write("in/1.csv", "amount\nx\n");
    assert_contains(test_shell("dqview revalidate o >&2; dqview show 5 --format markdown").out,
                    " --allow-skipped ");
}

static void the_browser_shows_no_tick(void)
{
    start(BY_NAME);
    assert_run("", 2, "incomplete");
    screen_open(test_path("history.db"), 100, 24);
    assert_lacks(screen_text(), "✓");
    screen_press("v");
    assert_contains(screen_line("history.db"), "E incomplete");
}

#define BACKLOG "dqview validate 'in/{partition}.csv' --schema s.json"

static void a_backlog_stays_incomplete_while_its_runs_stand(void)
{
    start(BY_NAME);
    assert_int_equal(test_shell(BACKLOG).code, 2);
    struct outcome again = test_shell(BACKLOG);
    assert_int_equal(again.code, 2);
    assert_contains(again.out, "2 unchanged; 2 incomplete now");
    assert_contains(again.err, "o 1: 'amount > 0' could not run");
    assert_int_equal(test_shell(BACKLOG " --allow-skipped").code, 0);
    assert_int_equal(test_shell(BACKLOG " --allow-skipped").code, 0);
    assert_int_equal(test_shell(BACKLOG).code, 2);
}

static void a_waiver_does_not_hide_it_from_a_backlog(void)
{
    start(WITH("'is_sane', {'expr': 'amount > 0'}"));
    assert_int_equal(test_shell(BACKLOG).code, 1);
    assert_int_equal(test_shell("dqview waive s --from 1 --to 2 --reason known").code, 0);
    struct outcome waived = test_shell(BACKLOG);
    assert_int_equal(waived.code, 2);
    assert_contains(waived.err, "'is_sane' could not run");
}

static struct outcome materialize(const char *of_project, const char *of_asset, const char *options)
{
    start(BY_NAME);
    test_write_json("dqview.json",
                    test_printf("{%s 'assets': [{%s 'name': 'o', 'source': 'in/1.csv', 'schema':"
                                " 's.json', 'store': 'out/o.parquet'}, {'name': 'next', 'deps':"
                                " ['o'], 'source': 'out/o.parquet', 'schema': 's.json',"
                                " 'allow_skipped': true}]}",
                                of_project, of_asset));
    struct outcome outcome = test_shell("dqview materialize %s", options);
    assert_int_equal(test_shell("test -e out/o.parquet").code == 0, outcome.code == 0);
    return outcome;
}

static void nothing_is_stored_unless_it_is_allowed(void)
{
    struct outcome refused = materialize("", "", "");
    assert_int_equal(refused.code, 2);
    assert_contains(refused.out, "not stored");
    assert_contains(refused.out, "next: skipped");
    assert_int_equal(materialize("", "'allow_skipped': true,", "").code, 0);
    assert_int_equal(materialize("'allow_skipped': true,", "", "").code, 0);
    assert_int_equal(materialize("'allow_skipped': true,", "'allow_skipped': false,", "").code, 2);
    assert_int_equal(materialize("", "", "--allow-skipped").code, 0);
}

TESTS(TEST(the_run_is_recorded_and_names_the_rule_and_the_cure),
      TEST(every_way_of_not_running_counts), TEST(what_the_user_left_out_does_not),
      TEST(a_failure_comes_first_but_the_run_is_still_unchecked),
      TEST(the_cure_is_named_however_many_rules_there_are), TEST(it_replaces_no_earlier_run),
      TEST(the_browser_shows_no_tick), TEST(the_permission_is_recorded_and_replayed),
      TEST(a_backlog_stays_incomplete_while_its_runs_stand),
      TEST(a_waiver_does_not_hide_it_from_a_backlog), TEST(nothing_is_stored_unless_it_is_allowed))
