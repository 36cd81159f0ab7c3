#include "engine/dialects/dialects.h"
#include "engine/dialects/gx.h"
#include "tests/support/failures.h"
#include "tests/support/schemas.h"

static const char table[] = "kind,n,flat\nsale,10,1\nsale,-5,1\ngift,-1,1\n,-2,1\nsale,,1\n";

static const char *suite(const char *version, const char *type, const char *kwargs)
{
    return test_printf("{'meta': {'great_expectations_version': '%s'},"
                       " 'expectations': [{'type': 'expect_%s', 'kwargs': {%s}}]}",
                       version, type, kwargs);
}

static struct run *run_suite(const char *text)
{
    return test_validate(test_write("data.csv", table), text, 1);
}

/* `failed` is the count of the suite's one rule. */
static void assert_outcome(const char *text, enum rule_status status, int64_t failed)
{
    struct run *run = run_suite(text);
    assert_int_equal(run->n_rules, 1);
    assert_string_equal(rule_status_name(run->rules[0].status), rule_status_name(status));
    assert_int_equal(run->rules[0].failed, failed);
    run_free(run);
}

static void assert_current(const char *type, const char *kwargs, enum rule_status status,
                           int64_t failed)
{
    assert_outcome(suite("1.25.0", type, kwargs), status, failed);
}

static void assert_suite_refused(const char *text, const char *words)
{
    assert_contains(test_schema_mistake(text), words);
}

static void both_layouts_give_the_same_ids(void)
{
    json_t *older = test_json("{'expectation_type': 'expect_column_to_exist',"
                              " 'kwargs': {'column': 'z', 'result_format': 'BASIC'}}");
    struct buffer id = {0};
    gx_rule_id(&id, older);
    assert_string_equal(arena_take_text(test_arena(), &id), "z|expect_column_to_exist");
    assert_json(test_failures(test_write("data.csv", table),
                              "{'expectations': [{'expectation_type': 'expect_column_to_exist',"
                              " 'kwargs': {'column': 'z', 'result_format': 'BASIC'}},"
                              " {'type': 'expect_column_to_exist', 'kwargs': {'column': 'z'}}]}"),
                "{'z|expect_column_to_exist': null, 'z|expect_column_to_exist__1': null}");
}

static void mostly_leaves_nulls_out_except_in_the_null_tests(void)
{
    const char *between = "column_values_to_be_between", *filled = "column_values_to_not_be_null";
    assert_current(between, "'column': 'n', 'max_value': 0, 'mostly': 0.75", RULE_PASSED, 1);
    assert_current(between, "'column': 'n', 'max_value': 0, 'mostly': 0.8", RULE_FAILED, 1);
    assert_current(filled, "'column': 'n', 'mostly': 0.8", RULE_PASSED, 1);
}

static void a_row_condition_picks_the_rows_first(void)
{
    assert_current("column_values_to_be_between",
                   "'column': 'n', 'min_value': 0, 'row_condition': 'kind != `sale`'", RULE_FAILED,
                   2);
    struct run *run = run_suite(suite("1.25.0", "column_sum_to_be_between",
                                      "'column': 'n', 'row_condition': 'col(`kind`) == `sale`'"));
    assert_json(run->rules[0].observed, "5");
    run_free(run);
}

static void a_rule_that_cannot_run_fails_without_a_count(void)
{
    const char *between = "column_values_to_be_between";
    assert_current(between, "'column': 'gone', 'min_value': 0", RULE_FAILED, COUNT_UNKNOWN);
    assert_current(between, "'column': 'kind', 'min_value': 0", RULE_FAILED, COUNT_UNKNOWN);
    assert_current(between, "'column': 'n', 'min_value': 0, 'row_condition': 'gone > 1'",
                   RULE_FAILED, COUNT_UNKNOWN);
}

static void what_is_not_implemented_is_skipped(void)
{
    assert_current("column_values_to_match_json_schema", "'column': 'kind', 'json_schema': {}",
                   RULE_SKIPPED, COUNT_UNKNOWN);
    assert_current("column_values_to_be_valid_ipv4", "'column': 'kind'", RULE_SKIPPED,
                   COUNT_UNKNOWN);
    assert_current("column_values_to_be_null", "'column': 'n', 'row_condition': 'n > @limit'",
                   RULE_SKIPPED, COUNT_UNKNOWN);
    assert_current("column_max_to_be_between",
                   "'column': 'n', 'min_value': {'$PARAMETER': 'now()'}", RULE_SKIPPED,
                   COUNT_UNKNOWN);
}

static void the_release_decides_what_has_changed(void)
{
    const char *set = "table_columns_to_match_set", *some = "'column_set': ['n']";
    assert_outcome(suite("0.18.19", set, some), RULE_FAILED, COUNT_UNKNOWN);
    assert_outcome(suite("1.2.5", set, some), RULE_PASSED, COUNT_UNKNOWN);
    assert_outcome(suite("1.2.6", set, some), RULE_FAILED, COUNT_UNKNOWN);
    const char *scores = "column_value_z_scores_to_be_less_than";
    const char *flat = "'column': 'flat', 'threshold': 3, 'double_sided': true";
    assert_outcome(suite("1.22.0", scores, flat), RULE_FAILED, 5);
    assert_outcome(suite("1.23.0", scores, flat), RULE_PASSED, 0);
    const char *distinct = "column_distinct_values_to_be_in_set";
    const char *none = "'column': 'n', 'value_set': []";
    assert_outcome(suite("1.12.3", distinct, none), RULE_PASSED, COUNT_UNKNOWN);
    assert_outcome(suite("1.13.0", distinct, none), RULE_FAILED, COUNT_UNKNOWN);
}

static void quantiles_are_nearest_and_have_a_tolerance(void)
{
    const char *type = "column_quantile_values_to_be_between";
    const char *kwargs = "'column': 'n', 'allow_relative_error': %s, 'quantile_ranges':"
                         " {'quantiles': [0.5, 1], 'value_ranges': [[-1, null], [%s, 11]]}";
    assert_current(type, test_printf(kwargs, "false", "10.0005"), RULE_PASSED, COUNT_UNKNOWN);
    assert_current(type, test_printf(kwargs, "false", "10.01"), RULE_FAILED, COUNT_UNKNOWN);
    assert_current(type, test_printf(kwargs, "'linear'", "10"), RULE_FAILED, COUNT_UNKNOWN);
}

static void like_patterns_are_sql(void)
{
    assert_current("column_values_to_match_like_pattern", "'column': 'kind', 'like_pattern': 's%'",
                   RULE_FAILED, 1);
    assert_current("column_values_to_not_match_like_pattern_list",
                   "'column': 'kind', 'like_pattern_list': ['g%', '_ale']", RULE_FAILED, 4);
}

static void text_fails_a_type_row_by_row(void)
{
    const char *type = "column_values_to_be_of_type";
    assert_current(type, "'column': 'kind', 'type_': 'int'", RULE_FAILED, 4);
    assert_current(type, "'column': 'n', 'type_': 'str'", RULE_FAILED, COUNT_UNKNOWN);
    assert_current(type, "'column': 'n', 'type_': 'int', 'mostly': 0.9", RULE_PASSED,
                   COUNT_UNKNOWN);
}

static void parameters_and_severity_are_read(void)
{
    assert_outcome("{'suite_parameters': {'floor': -1}, 'expectations': [{'severity': 'warning',"
                   " 'type': 'expect_column_values_to_be_between',"
                   " 'kwargs': {'column': 'n', 'min_value': {'$PARAMETER': 'floor'}}}]}",
                   RULE_WARNED, 2);
}

static void mistakes_name_their_place_and_the_nearest_name(void)
{
    assert_suite_refused(suite("1.2.0", "column_values_to_be_uniqe", "'column': 'n'"),
                         "expectations[0]: unknown expectation 'expect_column_values_to_be_uniqe'; "
                         "did you mean 'expect_column_values_to_be_unique'?");
    assert_suite_refused(
        suite("1.2.0", "column_values_to_be_between", "'column': 'n', 'min_val': 1"),
        "did you mean 'min_value'?");
    assert_suite_refused(
        suite("1.2.0", "table_row_count_to_equal", "'value': {'$PARAMETER': 'rows'}"),
        "the parameter 'rows' has no value");
    assert_suite_refused(
        suite("1.2.0", "column_values_to_be_null", "'column': 'n', 'row_condition': 'n = 1'"),
        "expectations[0]: row_condition: position 3");
    assert_suite_refused("{'expectations': [{}]}", "needs a 'type'");
}

static void every_entry_of_the_pack_is_reached_from_a_suite(void)
{
    struct dq_error err;
    json_t *pack = NULL, *entry = NULL;
    size_t i = 0;
    assert_ok(dq_json_parse(test_read("engine/rules/packs/great_expectations.json"), &pack, &err));
    json_array_foreach (dq_json_member(arena_keep(test_arena(), pack), "rules"), i, entry) {
        const char *name = dq_json_text(dq_json_member(entry, "name"));
        json_t *check = NULL, *expectation = test_json(test_printf("{'type': '%s'}", name));
        assert_ok(gx_translate_expectation(&(struct gx_suite){0}, expectation, &check, &err));
        assert_json(dq_json_member(check, "rule"), test_printf("'%s'", name));
        json_decref(check);
    }
}

static void times_stay_text_for_expectations_about_text(void)
{
    const char *path = test_write("times.csv", "at,status\n2026-12-01T03:00:00Z,200\n");
    assert_json(test_failures(path, "{'expectations': ["
                                    "{'type': 'expect_column_values_to_match_regex', 'kwargs': "
                                    "{'column': 'at', 'regex': 'T.*Z$'}},"
                                    "{'type': 'expect_column_values_to_be_of_type', 'kwargs': "
                                    "{'column': 'at', 'type_': 'str'}},"
                                    "{'type': 'expect_column_value_lengths_to_equal', 'kwargs': "
                                    "{'column': 'status', 'value': 3}},"
                                    "{'type': 'expect_column_max_to_be_between', 'kwargs': "
                                    "{'column': 'status', 'max_value': 599}}]}"),
                "{}");
}

TESTS(TEST(times_stay_text_for_expectations_about_text), TEST(both_layouts_give_the_same_ids),
      TEST(mostly_leaves_nulls_out_except_in_the_null_tests),
      TEST(a_row_condition_picks_the_rows_first),
      TEST(a_rule_that_cannot_run_fails_without_a_count), TEST(what_is_not_implemented_is_skipped),
      TEST(the_release_decides_what_has_changed), TEST(quantiles_are_nearest_and_have_a_tolerance),
      TEST(like_patterns_are_sql), TEST(text_fails_a_type_row_by_row),
      TEST(parameters_and_severity_are_read), TEST(mistakes_name_their_place_and_the_nearest_name),
      TEST(every_entry_of_the_pack_is_reached_from_a_suite))
