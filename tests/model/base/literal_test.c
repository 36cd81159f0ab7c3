#include "model/base/literal.h"

#include "tests/support/support.h"

static const char *reprinted(const char *text)
{
    struct dq_error err;
    json_t *value = NULL;
    struct buffer out = {0};
    assert_ok(literal_parse(bytes_of(text), &value, &err));
    literal_format(&out, value);
    json_decref(value);
    return arena_take_text(test_arena(), &out);
}

static void what_repr_wrote_comes_back_the_same(void)
{
    static const char *const literals[] = {
        "None",
        "[True, False]",
        "-0.5",
        "1e+16",
        "18446744073709551615",
        "-inf",
        "nan",
        "[]",
        "1234567890123456789012345678.0000000002",
        "'^\\\\w+é$'",
        "\"it's\"",
        "'a\\n\\x00\\'\"'",
        "{'a': [1, 2.0], 'b': {}}",
    };
    for (size_t i = 0; i < DQ_COUNT(literals); i++)
        assert_string_equal(reprinted(literals[i]), literals[i]);
}

static void other_spellings_give_the_same_value(void)
{
    static const char *const pairs[][2] = {
        {" (+1_000, .5, 5., -.5e1,) ", "[1000, 0.5, 5.0, -0.5e1]"},
        {"{'a', 'b'}", "['a', 'b']"},
        {"frozenset({1})", "[1]"},
        {"set()", "[]"},
        {"'\\d\\u00e9'", "'\\\\dé'"},
        {"r'\\b'", "'\\\\b'"},
        {"Decimal('-1.25')", "-1.25"},
        {"float('inf')", "inf"},
        {"datetime.date(2024, 1, 2)", "'2024-01-02'"},
        {"datetime.time(8, 0, 1, 500)", "'08:00:01.000500'"},
        {"datetime.timedelta(days=-1, seconds=84600)", "'-30m'"},
        {"datetime.datetime(2024, 1, 2, 3, 4, tzinfo=datetime.timezone.utc)",
         "'2024-01-02T03:04:00+00:00'"},
        {"datetime.datetime(2024, 1, 2, 0, 0, tzinfo=zoneinfo.ZoneInfo(key='Asia/Tokyo'))",
         "'2024-01-02T00:00:00'"},
    };
    for (size_t i = 0; i < DQ_COUNT(pairs); i++)
        assert_string_equal(reprinted(pairs[i][0]), pairs[i][1]);
}

static void anything_else_is_refused(void)
{
    static const char *const pairs[][2] = {
        {"", "at the end"},
        {"six", "text needs quotes"},
        {"2024-01-01", "dates need quotes"},
        {"'open", "a closed string"},
        {"'\\ud800'", "valid escapes"},
        {"[1 2]", "a comma"},
        {"1x", "a number"},
        {".", "a number"},
        {"{'a': 1, 2}", "'key': value"},
        {"date(x)", "arguments"},
    };
    struct dq_error err;
    json_t *value = NULL;
    for (size_t i = 0; i < DQ_COUNT(pairs); i++)
        assert_refused(literal_parse(bytes_of(pairs[i][0]), &value, &err), pairs[i][1]);
    char deep[500];
    memset(deep, '[', sizeof deep);
    assert_refused(literal_parse((struct bytes){deep, sizeof deep}, &value, &err), "nested");
}

TESTS(TEST(what_repr_wrote_comes_back_the_same), TEST(other_spellings_give_the_same_value),
      TEST(anything_else_is_refused))
