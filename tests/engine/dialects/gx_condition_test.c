#include "engine/dialects/gx.h"
#include "tests/support/support.h"

static const char *sql_of(const json_t *condition)
{
    struct dq_error err;
    struct buffer sql = {0};
    bool unsupported = false;
    assert_ok(gx_translate_condition(condition, &sql, &unsupported, &err));
    return arena_take_text(test_arena(), &sql);
}

static json_t *query(const char *text)
{
    return arena_keep(test_arena(), json_string(text));
}

#define assert_query(text, sql) assert_string_equal(sql_of(query(text)), sql)

static void assert_not_translated(const json_t *condition, bool is_well_formed, const char *words)
{
    struct dq_error err;
    struct buffer sql = {0};
    bool unsupported = false;
    assert_refused(gx_translate_condition(condition, &sql, &unsupported, &err), words);
    assert_int_equal(unsupported, is_well_formed);
    buffer_free(&sql);
}

static void negation_keeps_the_rows_with_nulls(void)
{
    assert_query("a != 1", "((\"a\" = 1) IS NOT TRUE)");
    assert_query("not a > 1", "((\"a\" > 1) IS NOT TRUE)");
    assert_query("~a.isna()", "((\"a\" IS NULL) IS NOT TRUE)");
    assert_query("a not in (1, 2)", "(is_member(\"a\", [1, 2]) IS NOT TRUE)");
}

static void ampersand_binds_as_loosely_as_and(void)
{
    assert_query("a > 1 & b < 2 | notes", "(((\"a\" > 1) AND (\"b\" < 2)) OR \"notes\")");
    assert_query("1 < a <= b + -2 * c", "((1 < \"a\") AND (\"a\" <= (\"b\" + (- 2) * \"c\")))");
}

static void names_and_text_are_quoted(void)
{
    assert_query("`a \"b\"` == \"it's\"", "(\"a \"\"b\"\"\" = 'it''s')");
    assert_query("größe.str.contains(r'\\d', na=False)",
                 "regexp_matches(\"größe\", '\\d', 'python')");
}

static void a_list_after_equals_means_membership(void)
{
    assert_query("a == ['x', None]", "(\"a\" IS NULL OR is_member(\"a\", ['x', null]))");
    assert_query("a.isin([1])", "is_member(\"a\", [1])");
}

static void the_col_syntax_is_read_too(void)
{
    assert_query("col(\"a b\").notNull()", "(\"a b\" IS NOT NULL)");
    assert_query("col(\"d\")>=date(\"2024-01-01\")", "(\"d\" >= '2024-01-01')");
}

static void the_structured_form_nests(void)
{
    json_t *condition = test_json(
        "{'type': 'or', 'conditions': [{'type': 'and', 'conditions': ["
        "{'type': 'comparison', 'column': {'name': 'a'}, 'operator': 'NOT_IN', 'parameter': [1]},"
        "{'type': 'column_comparison', 'column': {'name': 'a'}, 'operator': '<',"
        " 'other_column': {'name': 'b'}}]},"
        "{'type': 'nullity', 'column': {'name': 'c'}, 'is_null': false},"
        "{'type': 'pass_through', 'pass_through_filter': 'd'}]}");
    assert_string_equal(sql_of(condition),
                        "(((is_member(\"a\", [1]) IS NOT TRUE) AND (\"a\" < \"b\"))"
                        " OR (\"c\" IS NOT NULL) OR \"d\")");
}

static void mistakes_have_a_place(void)
{
    assert_not_translated(query("a = 1"), false, "position 3: expected an operator");
    assert_not_translated(query("(a > 1"), false, "position 7: expected )");
    assert_not_translated(query("a >"), false, "expected a value");
    assert_not_translated(query("`a > 1"), false, "closing `");
    assert_not_translated(test_json("{'type': 'nulity'}"), false, "did you mean 'nullity'");
}

static void python_that_cannot_run_here_is_no_mistake(void)
{
    assert_not_translated(query("a > @limit"), true, "Python variable");
    assert_not_translated(query("a.str.zfill(3) == '001'"), true, ".str.zfill");
    assert_not_translated(query("a.str.contains('x', case=False)"), true, "further arguments");
    assert_not_translated(query("a in b"), true, "only a list");
}

static void nesting_is_limited(void)
{
    static const char *const openers[] = {"(", "~", "not ", "a.between("};
    for (size_t i = 0; i < DQ_COUNT(openers); i++) {
        struct buffer text = {0};
        for (int depth = 0; depth < 10000; depth++)
            buffer_puts(&text, openers[i]);
        assert_not_translated(query(arena_take_text(test_arena(), &text)), false, "nested deeper");
    }
}

TESTS(TEST(negation_keeps_the_rows_with_nulls), TEST(ampersand_binds_as_loosely_as_and),
      TEST(names_and_text_are_quoted), TEST(a_list_after_equals_means_membership),
      TEST(the_col_syntax_is_read_too), TEST(the_structured_form_nests),
      TEST(mistakes_have_a_place), TEST(python_that_cannot_run_here_is_no_mistake),
      TEST(nesting_is_limited))
