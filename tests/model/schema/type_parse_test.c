#include "model/schema/type.h"

#include "tests/support/support.h"

static const char *reprinted(const char *text)
{
    struct dq_error err;
    struct type type;
    assert_ok(type_parse(test_arena(), text, &type, &err));
    return type_text(test_arena(), &type);
}

static void short_and_keyword_spellings_are_one_type(void)
{
    static const char *const pairs[][2] = {
        {" Bool ", "Boolean"},
        {"Datetime", "Datetime"},
        {"Datetime('ms','UTC')", "Datetime(time_unit='ms', time_zone='UTC')"},
        {"Datetime(time_zone='UTC')", "Datetime(time_unit='us', time_zone='UTC')"},
        {"Duration('ns')", "Duration(time_unit='ns')"},
        {"Decimal", "Decimal"},
        {"Decimal(10, 2)", "Decimal(precision=10, scale=2)"},
        {"Decimal(None, 2)", "Decimal(precision=None, scale=2)"},
        {"Enum(['a', \"it's\"])", "Enum(categories=['a', 'it\\'s'])"},
        {"Categorical(ordering='lexical')", "Categorical"},
        {"List(List(Int8))", "List(List(Int8))"},
        {"Array(Int16, 3)", "Array(Int16, shape=(3,))"},
        {"Array(Array(Int16, 3), 2)", "Array(Int16, shape=(2, 3))"},
        {"Struct({'a': Int64, 'b c': List(Date),})", "Struct({'a': Int64, 'b c': List(Date)})"},
    };
    for (size_t i = 0; i < DQ_COUNT(pairs); i++) {
        assert_string_equal(reprinted(pairs[i][0]), pairs[i][1]);
        assert_string_equal(reprinted(pairs[i][1]), pairs[i][1]);
    }
}

static void mistakes_are_named(void)
{
    static const char *const pairs[][2] = {
        {"Strng", "did you mean 'String'"}, {"", "name of a type"},
        {"Int64 x", "unexpected text"},     {"Int64(3)", "too many parameters"},
        {"Datetime('h')", "time unit"},     {"Datetime(zone='UTC')", "no parameter 'zone'"},
        {"Decimal(39, 2)", "precision"},    {"Decimal(2, 3)", "above the precision"},
        {"Enum", "needs its categories"},   {"Enum([1])", "quoted texts"},
        {"Array(Int8)", "needs its shape"}, {"List(Int8", "expected ',' or ')'"},
        {"Struct(a)", "is written"},
    };
    struct dq_error err;
    struct type type;
    for (size_t i = 0; i < DQ_COUNT(pairs); i++)
        assert_refused(type_parse(test_arena(), pairs[i][0], &type, &err), pairs[i][1]);
    const char *deep = "";
    for (int i = 0; i <= TYPE_DEPTH_LIMIT; i++)
        deep = test_printf("List(%s", deep);
    assert_refused(type_parse(test_arena(), deep, &type, &err), "nested");
}

TESTS(TEST(short_and_keyword_spellings_are_one_type), TEST(mistakes_are_named))
