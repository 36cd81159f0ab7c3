/* Each way of writing a check, run on a few rows. */
#include "tests/support/schemas.h"

static const char *of_x(const char *keys, const char *rows)
{
    return test_verdicts(test_printf("{'columns': [{'name': 'x', %s}]}", keys), rows);
}

static const char *of_frame(const char *check)
{
    return test_verdicts(test_printf("{'checks': [%s]}", check),
                         "[{'k': 'a', 'n': 1, 'm': 5}, {'k': 'a', 'n': -1, 'm': -5},"
                         " {'k': 'b', 'n': null, 'm': -5}, {'k': 'a', 'n': 3, 'm': 5}]");
}

static void an_expression_judges_rows_groups_or_the_frame(void)
{
    assert_string_equal(of_frame("{'expr': 'n > 0'}"), "check failed 1");
    assert_string_equal(of_frame("{'expr': 'n >= avg(n)'}"), "check failed 1");
    assert_string_equal(of_frame("{'expr': 'count(*) = 1', 'group_by': ['k']}"), "check failed 3");
    assert_string_equal(of_frame("{'expr': 'count(*) = 1', 'group_by': []}"), "check failed 4");
    assert_string_equal(of_frame("{'expr': 'count(*) = 1'}"), "check failed");
    assert_string_equal(of_frame("{'rule': 'max_rows', 'max_rows': 2, 'group_by': ['k']}"),
                        "max_rows failed 3");
    assert_string_equal(of_frame("{'name': 'q', 'sql': 'SELECT DISTINCT k FROM data'}"),
                        "q failed 2");
}

static void modifiers_apply_to_any_rule(void)
{
    static const char *const pairs[][2] = {
        {"'mostly': 0.66", ""},
        {"'mostly': 0.67", "n|min failed 1"},
        {"'mostly': 0.75, 'nulls': 'pass'", ""},
        {"'nulls': 'fail'", "n|min failed 2"},
        {"'severity': 'warn', 'name': 'sign'", "n|sign warned 1"},
        {"'where': 'm > 0 -- sales'", ""},
    };
    for (size_t i = 0; i < DQ_COUNT(pairs); i++)
        assert_string_equal(
            of_frame(test_printf("{'rule': 'min', 'value': 0, 'column': 'n', %s}", pairs[i][0])),
            pairs[i][1]);
    assert_string_equal(of_frame("{'rule': 'unique', 'columns': ['k', 'm'], 'spare': 'last'}"),
                        "unique failed 1");
    assert_string_equal(of_frame("{'rule': 'unique', 'column': 'k', 'where': 'm < 0'}"), "");
}

static void a_check_of_each_column_counts_a_row_once(void)
{
    const char *schema =
        "{'extra_columns': 'keep', 'columns': [{'name': 'row', 'index': 0, 'checks': ['max=1']}],"
        " 'checks': [{'rule': 'min', 'value': 1, 'each_column': true}]}";
    assert_string_equal(
        test_verdicts(schema, "[{'a': 1, 'b\\'': null}, {'a': 0, 'b\\'': 0}, {'a': 1, 'b\\'': 0}]"),
        "min failed 2, row|max failed 1");
    assert_string_equal(test_verdicts(schema, "[{'a': 1, 'b': 'text'}]"), "min failed");
}

static void aggregates_report_what_they_observed(void)
{
    struct run *run =
        test_validate(test_write_rows(test_json("[{'x': 1}, {'x': 4}, {'x': null}, {'x': 4}]")),
                      "{'checks': [{'rule': 'column_mean_between', 'column': 'x', 'min_value': 0, "
                      "'max_value': 9},"
                      " {'name': 'share', 'expr': 'count(x) / count(*) > 0.5'},"
                      " {'name': 'stated', 'expr': 'min(x) > 0', 'observed': 'max(x)'}]}",
                      1);
    assert_json(test_rule(run, "x|column_mean_between")->observed, "3.0");
    assert_json(test_rule(run, "share")->observed, "0.75");
    assert_json(test_rule(run, "stated")->observed, "4");
    run_free(run);
}

static void checks_see_the_shaped_value(void)
{
    assert_string_equal(
        of_x("'type': 'Int8', 'parse': 'trim(x, `$`)', 'default': 9, 'checks': ['max=5']",
             "[{'x': '$5'}, {'x': null}, {'x': '$five'}]"),
        "x|max failed 1, x|dtype failed 1");
    const char *nan = "[{'x': 'nan'}, {'x': 1}]";
    assert_string_equal(of_x("'type': 'Float64', 'checks': ['max=5']", nan), "x|max failed 1");
    assert_string_equal(of_x("'type': 'Float64', 'checks': ['max=5'], 'nan_is_null': true", nan),
                        "x|nullability failed 1");
    assert_string_equal(
        of_x("'type': 'Float64', 'checks': ['max=5'], 'nan_is_null': 'nullability'", nan),
        "x|nullability failed 1, x|max failed 1");
}

static void only_rules_that_name_rows_can_drop_them(void)
{
    assert_string_equal(
        of_x("'drop_invalid_rows': true, 'checks': ['min=2', {'expr': 'min(x) > 5'}]",
             "[{'x': 1}, {'x': 2}]"),
        "x|min warned 1, x|check failed");
}

static void a_bound_is_rounded_to_float32_but_a_list_of_values_is_not(void)
{
    assert_string_equal(
        of_x("'type': 'Float32', 'checks': ['max=0.1', 'value_in=[0.1]', 'value_not_in=[0.1]']",
             "[{'x': 0.1}]"),
        "x|value_in failed 1");
}

static void a_supplied_column_is_null_where_a_row_was_not_tested(void)
{
    struct dq_error err;
    struct run *run = NULL;
    const char *path = test_write_rows(test_json("[{'ok': true}, {'ok': false}, {'ok': null}]"));
    struct request request = {.source = {.paths = &path, .n_paths = 1},
                              .schema = test_json("{'name': 'S', 'checks': ['custom']}"),
                              .supplied = test_json("{'custom': {'column': 'ok'}}")};
    assert_ok(validate_unrecorded(&request, &(struct run_context){0}, &run, &err));
    assert_int_equal(test_rule(run, "custom")->failed, 1);
    assert_int_equal(test_rule(run, "custom")->tested, 2);
    run_free(run);
}

static void a_null_among_the_allowed_values_excuses_nothing(void)
{
    assert_string_equal(of_x("'checks': ['is_in=[1, None]']", "[{'x': 1}, {'x': 2}]"),
                        "x|is_in failed 1");
}

static void a_column_with_no_type_stays_text_for_a_rule_of_text(void)
{
    const char *rows = "[{'x': '2026-01-02'}, {'x': '2027-01-02'}]";
    assert_string_equal(of_x("'checks': ['regex=`^2026`']", rows), "x|regex failed 1");
    assert_string_equal(
        test_verdicts("{'checks': [{'rule': 'regex', 'pattern': '^2026', 'column': 'x'}]}", rows),
        "x|regex failed 1");
}

static void inner_checks_reach_any_depth(void)
{
    assert_string_equal(
        of_x("'type': 'List', 'nullable': true, 'inner': {'type': 'Struct', 'nullable': true, "
             "'fields': ["
             " {'name': 'id', 'type': 'Int8', 'primary_key': true, 'unique': true},"
             " {'name': 'a b', 'type': 'List(Int8)', 'nullable': true,"
             "  'inner': {'checks': ['max=5', {'name': 'odd', 'expr': '{column} % 2 = 1'}]}}]}",
             "[{'x': null}, {'x': [null]}, {'x': [{'id': 1, 'a b': [7, 9]}, {'id': 1, 'a b': "
             "null}]},"
             " {'x': [{'id': null, 'a b': [2, null]}]}]"),
        "x|primary_key failed 1, x|inner_inner_id_nullability failed 1, x|inner_inner_id_unique "
        "failed 1, "
        "x|inner_inner_a b_inner_nullability failed 1, x|inner_inner_a b_inner_max failed 1, "
        "x|inner_inner_a b_inner_odd failed 1");
    assert_string_equal(
        of_x("'type': 'Array(Int8, shape=(1, 2))', 'inner': {'type': 'Int8', 'checks': ['min=0']}",
             "[{'x': [[1, -1]]}, {'x': [[1, 1]]}]"),
        "x|inner_min failed 1");
}

static void a_structs_field_is_unique_among_rows(void)
{
    assert_string_equal(
        of_x("'type': 'Struct', 'nullable': true, 'fields': [{'name': 'id', 'type': 'Int8', "
             "'unique': true}]",
             "[{'x': {'id': 1}}, {'x': {'id': 1}}, {'x': {'id': 2}}, {'x': null}, {'x': null}]"),
        "x|inner_id_unique failed 2");
}

static void metadata_can_name_inner_checks(void)
{
    assert_string_equal(of_x("'type': 'Struct({`a`: Int8, `a_b`: List(Int8)})', 'checks': "
                             "['inner_a_min=0', 'inner_a_b_inner_max=1']",
                             "[{'x': {'a': -1, 'a_b': [1]}}, {'x': {'a': -1, 'a_b': [2]}}]"),
                        "x|inner_a_min failed 2, x|inner_a_b_inner_max failed 1");
}

TESTS(TEST(an_expression_judges_rows_groups_or_the_frame), TEST(modifiers_apply_to_any_rule),
      TEST(a_check_of_each_column_counts_a_row_once), TEST(aggregates_report_what_they_observed),
      TEST(checks_see_the_shaped_value), TEST(only_rules_that_name_rows_can_drop_them),
      TEST(a_null_among_the_allowed_values_excuses_nothing),
      TEST(a_column_with_no_type_stays_text_for_a_rule_of_text),
      TEST(a_bound_is_rounded_to_float32_but_a_list_of_values_is_not),
      TEST(a_supplied_column_is_null_where_a_row_was_not_tested),
      TEST(inner_checks_reach_any_depth), TEST(a_structs_field_is_unique_among_rows),
      TEST(metadata_can_name_inner_checks))
