#include "tests/support/frame.h"

static void check(const char *type, const char *values, const char *aggregate, const char *expected)
{
    struct frame *frame = frame_new();
    frame_column(frame, "x", type, values);
    assert_json(frame_observe(frame, aggregate), expected);
    frame_free(frame);
}

static void every_aggregate_leaves_nulls_out(void)
{
    static const char *const cases[][2] = {
        {"count(*)", "8"},
        {"count(x)", "5"},
        {"count(DISTINCT x)", "3"},
        {"sum(x)", "15"},
        {"avg(x)", "3.0"},
        {"min(x)", "1"},
        {"max(x)", "5"},
        {"variance(x)", "4.0"},
        {"stddev(x)", "2.0"},
        {"median(x)", "3.0"},
        {"bool_and(x > 1)", "false"},
        {"bool_and(x > 0)", "true"},
        {"bool_or(x > 4)", "true"},
        {"distinct_values(x)", "[1, 3, 5]"},
        {"modes(x)", "[1, 5]"},
        {"sum(x) FILTER (WHERE x > 1)", "13"},
        {"count(*) FILTER (WHERE x IS NULL)", "3"},
    };
    for (size_t i = 0; i < DQ_COUNT(cases); i++)
        check("Int32", "[5, 1, 3, null, null, null, 1, 5]", cases[i][0], cases[i][1]);
}

static void no_values_give_zero_an_empty_list_or_null(void)
{
    static const char *const cases[][2] = {
        {"count(x)", "0"},     {"count(DISTINCT x)", "0"}, {"modes(x)", "[]"},
        {"sum(x)", "null"},    {"avg(x)", "null"},         {"max(x)", "null"},
        {"median(x)", "null"}, {"stddev(x)", "null"},
    };
    for (size_t i = 0; i < DQ_COUNT(cases); i++) {
        check("Int64", "[]", cases[i][0], cases[i][1]);
        check("Float64", "[null]", cases[i][0], cases[i][1]);
    }
    check("Float64", "[1]", "stddev(x)", "null");
}

static void sums_are_exact(void)
{
    check("Int64", "[9223372036854775807, 9223372036854775807, 1, 1]", "sum(x)",
          "18446744073709551616");
    check("Decimal(10, 2)", "[0.10, 0.20, 0.30, 0.01]", "sum(x)", "0.61");
    check("Float64", "[1e100, 1, 1, 1, -1e100]", "sum(x)", "3.0");
    check("Float64", "[0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1]", "avg(x)", "0.1");
    check("Float64", "[0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1]", "stddev(x)", "0.0");
    check("Float64", "[1e15, 1000000000000001, 1000000000000002, null]", "variance(x)", "1.0");
    check("Decimal(38, 0)", "[9e37, 2e37]", "sum(x)", "'a sum is too large for its type'");
    check("Decimal(38, 0)", "[9e37, 9e37]", "sum(x)", "'a sum is too large for its type'");
}

static void nan_is_one_value_above_all_but_no_extreme(void)
{
    const char *values = "[NaN, 2, -0.0, NaN, 0.0, Infinity, -3]";
    check("Float64", values, "min(x)", "-3.0");
    check("Float64", values, "max(x)", "Infinity");
    check("Float64", values, "median(x)", "2.0");
    check("Float64", values, "count(DISTINCT x)", "5");
    check("Float64", values, "avg(x)", "NaN");
    check("Float64", "[NaN]", "min(x)", "NaN");
    check("Float64", "[1, Infinity, 2, 3]", "sum(x)", "Infinity");
}

static void quantiles_follow_their_method(void)
{
    static const char *const cases[][2] = {
        {"0", "10.0"},
        {"1", "60.0"},
        {"0.25", "22.5"},
        {"0.1, 'nearest'", "20.0"},
        {"0.1, 'nearest_even'", "10.0"},
        {"0.25, 'lower'", "20.0"},
        {"0.25, 'higher'", "30.0"},
        {"0.25, 'midpoint'", "25.0"},
        {"0.2, 'midpoint'", "20.0"},
    };
    for (size_t i = 0; i < DQ_COUNT(cases); i++)
        check("Int64", "[60, 10, 40, 30, 50, 20]", test_printf("quantile(x, %s)", cases[i][0]),
              cases[i][1]);
    check("Float64", "[-1, -2, -2, -8]", "median(x)", "-2.0");
    check("Int64", "[60, 10, 40, 30, 50]", "quantile(x, 0.75) - quantile(x, 0.25)", "20.0");
}

static void text_outlives_its_batch(void)
{
    const char *values = "['pear', 'fig', 'zest', 'apple', null, 'fig', 'plum']";
    check("String", values, "min(x)", "'apple'");
    check("String", values, "max(x)", "'zest'");
    check("String", values, "modes(x)", "['fig']");
    check("String", values, "distinct_values(x)", "['apple', 'fig', 'pear', 'plum', 'zest']");
}

static void an_aggregate_rule_has_a_verdict_and_no_counts(void)
{
    struct frame *frame = frame_new();
    frame_column(frame, "x", "Int64", "[1, 2, 3, 10]");
    struct rule *rule = frame_rule(frame, PRIMITIVE_AGGREGATE, "avg(x) < 3", "");
    rule->observed = frame_expr(frame, "max(x)");
    struct run *run = frame_run(frame, (struct execute_options){0});
    assert_int_equal(run->rules->status, RULE_FAILED);
    assert_int_equal(run->rules->failed, COUNT_UNKNOWN);
    assert_int_equal(run->failed_rows, 0);
    assert_json(run->rules->observed, "10");
    rule->filter = frame_expr(frame, "x < 10");
    assert_int_equal(frame_result(frame)->status, RULE_PASSED);
    assert_json(frame_result(frame)->observed, "3");
    frame_free(frame);
}

static void a_sensitive_column_shows_only_counts(void)
{
    struct frame *frame = frame_new();
    frame_column(frame, "x", "String", "['secret', 'other']")->sensitive = true;
    assert_json(frame_observe(frame, "max(x)"), "{'masked': true}");
    assert_json(frame_observe(frame, "distinct_values(x)"), "{'masked': true}");
    assert_json(frame_observe(frame, "count(DISTINCT x)"), "2");
    frame_free(frame);
}

static void rows_are_tested_against_their_group_or_the_frame(void)
{
    struct frame *frame = frame_new();
    frame_column(frame, "g", "String", "['a', null, 'b', 'a', null, 'c', 'a', 'c']");
    frame_column(frame, "x", "Int64", "[1, 2, 3, 4, 5, null, 9, null]");
    frame_rule(frame, PRIMITIVE_ROW, "count(*) >= 2", "g");
    assert_string_equal(frame_failing(frame), "2");
    frame_rule(frame, PRIMITIVE_ROW, "sum(x) > 5", "g");
    assert_string_equal(frame_failing(frame), "2");
    assert_int_equal(frame_result(frame)->tested, 6);
    frame_rule(frame, PRIMITIVE_ROW, "x <= avg(x)", "");
    assert_string_equal(frame_failing(frame), "4 6");
    frame_rule(frame, PRIMITIVE_ROW, "count(*) < 8", "");
    assert_int_equal(frame_result(frame)->failed, 8);
    frame_rule(frame, PRIMITIVE_ROW, "count(*) = 1", "x");
    assert_string_equal(frame_failing(frame), "5 7");
    struct rule *rule = frame_rule(frame, PRIMITIVE_ROW, "x >= median(x)", "g");
    assert_string_equal(frame_failing(frame), "0 1");
    assert_int_equal(frame_result(frame)->tested, 6);
    rule->filter = frame_expr(frame, "x > 1");
    assert_string_equal(frame_failing(frame), "1 3");
    frame_free(frame);
}

TESTS(TEST(every_aggregate_leaves_nulls_out), TEST(no_values_give_zero_an_empty_list_or_null),
      TEST(sums_are_exact), TEST(nan_is_one_value_above_all_but_no_extreme),
      TEST(quantiles_follow_their_method), TEST(text_outlives_its_batch),
      TEST(an_aggregate_rule_has_a_verdict_and_no_counts),
      TEST(a_sensitive_column_shows_only_counts),
      TEST(rows_are_tested_against_their_group_or_the_frame))
