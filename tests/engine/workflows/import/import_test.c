#include "tests/support/runs.h"

/* One result, in the layout of 0.18 and 1.x. */
static const char result[] =
    "{'success': %s, 'suite_name': '%s', 'results': ["
    " {'success': %s, 'expectation_config': {'type': 'expect_column_values_to_be_in_set',"
    "   'kwargs': {'batch_id': 'b', 'column': 'level', 'value_set': ['INFO']}}, 'result': %s},"
    " {'success': true, 'expectation_config': {'type': 'expect_column_max_to_be_between',"
    "   'kwargs': {'column': 'ms', 'min_value': 0}}, 'result': {'observed_value': Infinity}}],"
    " 'meta': {'great_expectations_version': '1.2.0', 'batch_spec': {'path': "
    "'data/logs_20261201T03.csv'},"
    "  'active_batch_definition': {'data_asset_name': 'logs'},"
    "  'run_id': {'run_name': null, 'run_time': '2026-12-01T0%d:05:00+01:00'}}}";

static const char failing_counts[] =
    "{'element_count': 5, 'missing_count': 1, 'unexpected_count': 3,"
    " 'partial_unexpected_list': ['x', 'warn', 'warn'], 'partial_unexpected_index_list': [0, 2, "
    "4]}";

static void write_result(const char *name, const char *suite, bool passes, const char *counts,
                         int hour)
{
    const char *success = passes ? "true" : "false";
    test_write_json(test_printf("gx/store/__none__/%s.json", name),
                    test_printf(result, success, suite, success, counts, hour));
}

static json_t *imported(const char *arguments, size_t position)
{
    struct outcome outcome = test_shell("dqview import %s --format json", arguments);
    assert_int_equal(outcome.code, 0);
    return json_array_get(outcome_json(outcome), position);
}

static void start(void)
{
    assert_int_equal(test_shell("rm -rf gx history.db *.json *.txt").code, 0);
}

static void a_store_becomes_runs_once(void)
{
    start();
    write_result("a-later", "logs.warning", true, "{}", 8);
    write_result("b-earlier", "logs.warning", false, failing_counts, 5);
    json_t *run = imported("gx", 0);
    assert_json(dq_json_member(run, "asset"), "'logs'");
    assert_json(dq_json_member(run, "partition"), "'20261201T03'");
    assert_json(dq_json_member(run, "time"), "'2026-12-01T04:05:00Z'");
    assert_json(json_object_get(run, "failed_rows"), "null");
    assert_int_equal(test_number(run, "rows"), 5);
    json_t *rule = test_rule_json(run, "level|expect_column_values_to_be_in_set");
    assert_true(test_number(rule, "failed") == 3 && test_number(rule, "tested") == 4);
    assert_json(dq_json_member(json_array_get(dq_json_member(rule, "values"), 0), "value"),
                "'warn'");
    assert_contains(test_shell("dqview rows 1 'level|expect_column_values_to_be_in_set'").out,
                    "5  warn   (unknown)");

    json_t *bare = outcome_json(test_shell("dqview show 2 --format json"));
    assert_json(json_object_get(bare, "rows"), "null");
    assert_json(
        json_object_get(test_rule_json(bare, "level|expect_column_values_to_be_in_set"), "failed"),
        "null");
    assert_null(imported("$(cp -r gx/store gx/copy; echo gx)", 0));
    assert_int_equal(json_array_size(outcome_json(test_shell("dqview runs --format json"))), 2);
}

static void an_imported_partition_can_be_validated_again(void)
{
    start();
    write_result("a", "logs.warning", false, failing_counts, 5);
    test_write("gx/data/logs_20261201T03.csv",
               "level,ms\nINFO,1\nINFO,1\nINFO,1\nINFO,1\nINFO,2\n");
    imported("gx/store", 0);
    assert_int_equal(test_shell("dqview revalidate logs --failing").code, 0);
    json_t *diff = outcome_json(test_shell("dqview diff 1 2 --format json"));
    assert_json(dq_json_member(diff, "schema_changed"), "false");
    assert_json(json_object_get(diff, "data_changed"), "null");
    assert_json(dq_json_member(diff, "columns"), "[]");
    assert_json(
        dq_json_member(test_rule_json(diff, "level|expect_column_values_to_be_in_set"), "change"),
        "'fixed'");
}

static void a_broken_file_is_named_and_the_rest_go_on(void)
{
    start();
    write_result("a", "logs.warning", false, failing_counts, 5);
    write_result("b", "logs.critical", true, "{}", 6);
    test_write("gx/store/cut.json", "{\"results\": [");
    test_write("gx/store/empty.json", "{\"results\": []}");
    struct outcome outcome = test_shell("dqview import gx");
    assert_int_equal(outcome.code, 2);
    assert_contains(outcome.err, "cut.json: line 1");
    assert_contains(outcome.err, "empty.json: meta");
    assert_contains(outcome.out, "logs 20261201T03: failed");
    assert_contains(outcome.out, "logs:logs.critical 20261201T03: passed");
}

static void write_dataframely_metadata(void)
{
    start();
    test_write_json(
        "meta.json",
        "{'dataframely/schema': {'name': 'Orders', 'checks': ['paid_in_full'], 'columns': ["
        " {'name': 'id', 'type': 'Int64', 'primary_key': true, 'checks': ['min=0']},"
        " {'name': 'amount', 'type': 'Float64', 'checks': ['min=0']}]}}");
}

static void metadata_alone_passes_no_rule(void)
{
    write_dataframely_metadata();
    json_t *run = imported("meta.json --partition p --time 2026-12-01T04:00:00Z", 0);
    assert_json(dq_json_member(run, "partial"), "true");
    assert_json(dq_json_member(run, "time"), "'2026-12-01T04:00:00Z'");
    assert_json(dq_json_member(test_rule_json(run, "id|min"), "status"), "'skipped'");
    assert_int_equal(test_shell("dqview gate Orders --from p --to p").code, 1);
}

static void a_dataframely_report_gives_counts(void)
{
    write_dataframely_metadata();
    test_write("report.txt",
               "Asset 'orders' returned a value that does not match 'Orders': 2 rules failed "
               "validation:\r\n"
               " - 'paid_in_full' failed for 1,234 rows; examples: [{'id': 2}]\r\n"
               " * Column 'id' failed validation for 1 rules:\r\n   - 'min' failed for 1 rows");
    json_t *run = imported("report.txt meta.json", 0);
    assert_json(dq_json_member(run, "asset"), "'orders'");
    assert_int_equal(test_number(test_rule_json(run, "paid_in_full"), "failed"), 1234);
    assert_int_equal(test_number(test_rule_json(run, "id|min"), "failed"), 1);
    assert_json(dq_json_member(test_rule_json(run, "amount|min"), "status"), "'passed'");

    test_write("report.txt", "1 missing columns for schema 'Orders': 'amount'");
    run = imported("meta.json report.txt", 0);
    assert_json(dq_json_member(test_rule_json(run, "amount|missing"), "status"), "'failed'");
    assert_json(dq_json_member(test_rule_json(run, "id|min"), "status"), "'skipped'");

    test_write("report.txt", "2 rules failed validation:\n - 'paid_in_full' failed for 1 rows\n");
    assert_contains(test_shell("dqview import meta.json report.txt").err,
                    "announces 2 failed rules and lists 1");
    assert_contains(test_shell("dqview import report.txt").err, "needs a metadata file");
}

static void metadata_waits_for_a_report_that_cannot_be_read(void)
{
    write_dataframely_metadata();
    test_write("empty.txt", "");
    test_write("other.txt", "Traceback (most recent call last):\n");
    static const char *const reports[][2] = {{"empty.txt", "or failure report"},
                                             {"other.txt", "or failure report"},
                                             {"absent.txt", "No such file"}};
    for (size_t i = 0; i < DQ_COUNT(reports); i++) {
        struct outcome outcome = test_shell("dqview import meta.json %s", reports[i][0]);
        assert_int_equal(outcome.code, 2);
        assert_contains(outcome.err, reports[i][1]);
        assert_contains(outcome.err, "meta.json: its failure report");
    }
    assert_json(outcome_json(test_shell("dqview runs --format json")), "[]");
}

static void a_schema_with_an_empty_name_goes_by_its_file(void)
{
    start();
    test_write_json("orders.json", "{'name': '', 'columns': [{'name': 'id', 'type': 'Int64'}]}");
    assert_json(dq_json_member(imported("orders.json", 0), "asset"), "'orders'");
}

static void whole_numbers_may_have_a_point(void)
{
    start();
    test_write_json(
        "a.json", "{'suite_name': 'logs', 'results': [{'success': false, 'expectation_config': {"
                  "  'type': 'expect_column_values_to_not_be_null', 'kwargs': {'column': 'level'}},"
                  "  'result': {'element_count': 5.0, 'unexpected_count': 3.0}}],"
                  " 'meta': {'batch_parameters': {'year': 2026.0, 'month': 12.0, 'day': 1.0},"
                  "  'validation_time': '20261202T000000Z'}}");
    json_t *run = imported("a.json", 0);
    assert_json(dq_json_member(run, "partition"), "'2026-12-01'");
    assert_int_equal(test_number(run, "rows"), 5);
    assert_int_equal(test_number(json_array_get(dq_json_member(run, "rules"), 0), "failed"), 3);
}

static void a_pandera_report_gives_verdicts(void)
{
    start();
    test_write_json("s.json", "{'name': 'S', 'checks': [], 'columns': [{'name': 'b', 'type': "
                              "'int64', 'checks': ['less_than(9)']},"
                              " {'name': 'a', 'type': 'int64', 'unique': true, 'checks': "
                              "['not_equal_to(1)', 'not_equal_to(2)']}]}");
    test_write_json("s.txt", "SchemaErrors: {'SCHEMA': {'COLUMN_NOT_IN_DATAFRAME': [{'schema': "
                             "'S', 'column': 'b', 'check': 'column_in_dataframe'}]},"
                             " 'DATA': {'DATAFRAME_CHECK': [{'schema': 'S', 'column': 'a', "
                             "'check': 'not_equal_to(2)'}]}}");
    json_t *run = imported("s.json s.txt", 0);
    static const char *const expected[][2] = {{"b|missing", "failed"},
                                              {"b|less_than", "skipped"},
                                              {"a|unique", "passed"},
                                              {"a|not_equal_to", "passed"},
                                              {"a|not_equal_to__1", "failed"}};
    for (size_t i = 0; i < DQ_COUNT(expected); i++)
        assert_string_equal(
            dq_json_text(dq_json_member(test_rule_json(run, expected[i][0]), "status")),
            expected[i][1]);
    assert_non_null(dq_json_member(dq_json_member(run, "metadata"), "pandera/schema"));
}

TESTS(TEST(a_store_becomes_runs_once), TEST(an_imported_partition_can_be_validated_again),
      TEST(a_broken_file_is_named_and_the_rest_go_on), TEST(metadata_alone_passes_no_rule),
      TEST(a_dataframely_report_gives_counts), TEST(a_pandera_report_gives_verdicts),
      TEST(metadata_waits_for_a_report_that_cannot_be_read),
      TEST(a_schema_with_an_empty_name_goes_by_its_file), TEST(whole_numbers_may_have_a_point))
