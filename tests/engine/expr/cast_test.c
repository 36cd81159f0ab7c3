#include "engine/expr/cast.h"

#include "tests/support/expressions.h"

static const struct type *type_of(const char *type)
{
    return test_vector(type, "[]").type;
}

static void casts_as_dataframely_does(void)
{
    static const struct {
        const char *from, *values, *to, *result;
    } casts[] = {
        {"Int64", "[127, 128, -129, null]", "Int8", "[127,null,null,null]"},
        {"Int8", "[-1, 1]", "UInt64", "[null,1]"},
        {"Float64", "[-0.5, 255.9, 256, NaN, Infinity]", "UInt8", "[0,255,null,null,null]"},
        {"Float64", "[0.1, 1e39]", "Float32", "[0.1,1e999]"},
        {"Float64", "[0.1, 65520]", "Float16", "[0.0999755859375,1e999]"},
        {"Float64", "[2.675, 0.125, 1e30]", "Decimal(10, 2)", "[2.68,0.12,null]"},
        {"Decimal(5, 3)", "[1.005, 1.015, 99.995]", "Decimal(4, 2)", "[1.00,1.02,null]"},
        {"Decimal(5, 1)", "[2.5, -3.5]", "Int32", "[2,-3]"},
        {"Decimal(38, 30)", "[0.1]", "Float64", "[0.1]"},
        {"Float64", "[0, NaN, -2]", "Boolean", "[false,true,true]"},
        {"String", "['+1', '-0', ' 1', '', '1.0', '1e3']", "UInt8", "[1,null,null,null,null,null]"},
        {"String", "['.5', '5.', 'INF', '1e999', ' 1']", "Float64", "[0.5,5.0,1e999,1e999,null]"},
        {"String", "['1e2', '1.005', 'nan']", "Decimal(10, 2)", "[100.00,1.00,null]"},
        {"String", "['true', 'FALSE', 'yes']", "Boolean", "[true,false,null]"},
        {"String", "['a', 'A']", "Enum(['a'])", "['a',null]"},
        {"String", "[' 2024-1-2 ', '2024-02-30', '2024-01-02T00:00:00']", "Date",
         "['2024-01-02',null,null]"},
        {"String", "['2024-01-02T03:04:05+01:00', '2024-01-02 03:04:05', '2024-01-02']",
         "Datetime('us')", "['2024-01-02T03:04:05',null,null]"},
        {"String", "['2024-01-02T03:04:05+01:00', '2024-01-02T03:04:05Z', '2024-01-02T03:04:05']",
         "Datetime('us', 'UTC')", "['2024-01-02T02:04:05Z',null,null]"},
        {"String", "['10:00:00']", "Time", "[null]"},
        {"Int64", "[1, 1099511627776]", "Date", "['1970-01-02',null]"},
        {"Datetime('us')", "['1969-12-31T23:59:59.9995']", "Datetime('ms', 'Asia/Tokyo')",
         "['1969-12-31T23:59:59.999Z']"},
        {"Datetime('us')", "['2300-01-01']", "Datetime('ns')", "[null]"},
        {"Datetime('ms', 'Europe/Berlin')", "['2024-01-02T23:04:05Z']", "Date", "['2024-01-02']"},
        {"Datetime('ms', 'Europe/Berlin')", "['2024-01-02T23:04:05Z']", "String",
         "['2024-01-03 00:04:05.000+01:00']"},
        {"Duration('us')", "['-1500us']", "Duration('ms')", "['-1ms']"},
        {"List(Int64)", "[[1, 300], null]", "List(Int8)", "[[1,null],null]"},
        {"List(Int64)", "[[1, 2], [1]]", "Array(Int8, 2)", "[[1,2],null]"},
        {"Struct({'a': Int64, 'b': String})", "[{'a': 1, 'b': '2'}]",
         "Struct({'b': Int8, 'c': Date})", "[{'b':2,'c':null}]"},
        {"List(Int64)", "[[1]]", "Int64", "[null]"},
        {"Null", "[null]", "List(Date)", "[null]"},
    };
    struct dq_error err;
    for (size_t i = 0; i < DQ_COUNT(casts); i++) {
        struct vector from = test_vector(casts[i].from, casts[i].values), to;
        assert_ok(cast_vector(test_arena(), &from, type_of(casts[i].to), NULL, &to, &err));
        assert_string_equal(vector_text(&to), casts[i].result);
        for (size_t row = 0; row < to.length; row++)
            assert_int_equal(to.unreadable && to.unreadable[row],
                             vector_is_null(&to, row) && !vector_is_null(&from, row));
    }
    assert_false(cast_is_possible(type_of("List(Date)"), type_of("List(Time)")));
}

static void keeps_what_unreadable_rows_held(void)
{
    struct dq_error err;
    struct vector vector = test_vector("String", "['x', '300', '1']");
    assert_ok(cast_vector(test_arena(), &vector, type_of("Int64"), NULL, &vector, &err));
    assert_ok(cast_vector(test_arena(), &vector, type_of("Int8"), NULL, &vector, &err));
    assert_memory_equal(vector.unreadable, ((const uint8_t[]){1, 1, 0}), 3);
    assert_true(bytes_equal(vector.originals[0], bytes_of("x")));
    assert_true(bytes_equal(vector.originals[1], bytes_of("300")));
}

static void casts_leniently_as_pandas_does(void)
{
    struct dq_error err;
    struct vector text = test_vector("String", "[' 2', '', 'false']"), out;
    assert_ok(
        cast_vector_leniently(test_arena(), &text, type_of("Int64"), NULL, false, &out, &err));
    assert_string_equal(vector_text(&out), "[2,null,null]");
    assert_ok(
        cast_vector_leniently(test_arena(), &text, type_of("Boolean"), NULL, false, &out, &err));
    assert_string_equal(vector_text(&out), "[null,null,null]");
    struct vector flags = test_vector("Boolean", "[true, false]");
    assert_ok(
        cast_vector_leniently(test_arena(), &flags, type_of("String"), NULL, false, &out, &err));
    assert_string_equal(vector_text(&out), "['True','False']");
    struct vector reals = test_vector("Float64", "[NaN, 1.5]");
    assert_ok(
        cast_vector_leniently(test_arena(), &reals, type_of("Int64"), NULL, false, &out, &err));
    assert_string_equal(vector_text(&out), "[null,1]");
    assert_null(out.unreadable);
}

static void reads_a_format_on_the_clock_of_the_zone(void)
{
    struct dq_error err;
    struct vector text = test_vector("String", "['1.7.2024 12:00', '31.03.2024 02:30']");
    assert_ok(cast_vector(test_arena(), &text, type_of("Datetime('ms', 'Europe/Berlin')"),
                          "%d.%m.%Y %H:%M", &text, &err));
    assert_string_equal(vector_text(&text), "['2024-07-01T10:00:00Z',null]");
}

static void reads_formats_as_python_does(void)
{
    static const char *const readings[][3] = {
        {"%Y%m%d", "2024131", "2024-01-31T00:00:00"},
        {"%m%d%Y", "112024", "2024-01-01T00:00:00"},
        {"%d %b %y", "3  MAY 69", "1969-05-03T00:00:00"},
        {"%I:%M %p", "12:05 am", "1900-01-01T00:05:00"},
        {"%FT%T.%f%z", "2024-01-02t03:04:05.25-01:30", "2024-01-02T04:34:05.250"},
        {"%T%.f%%", "03:04:05%", "1900-01-01T03:04:05"},
        {"%Y-%j", "2024-366", "2024-12-31T00:00:00"},
        {"%G-%V-%u", "2020-53-7", "2021-01-03T00:00:00"},
        {"%Y %U %a", "2024 10 Tue", "2024-03-12T00:00:00"},
        {"%Y %W %w", "2023 0 0", "2023-01-01T00:00:00"},
        {"%Y-%m-%d", "2023-02-29", NULL},
        {"%Y-%m-%d", "2023-02-28 ", NULL},
        {"%Y", "999", NULL},
        {"%S", "61", NULL},
    };
    for (size_t i = 0; i < DQ_COUNT(readings); i++) {
        struct moment moment;
        assert_int_equal(parse_moment_as(bytes_of(readings[i][1]), readings[i][0], &moment),
                         readings[i][2] != NULL);
        if (!readings[i][2])
            continue;
        struct buffer text = {0};
        format_datetime(&text, (moment.seconds - moment.offset) * 1000 + moment.nanos / 1000000,
                        UNIT_MILLI, false);
        assert_string_equal(arena_take_text(test_arena(), &text), readings[i][2]);
    }
}

static void refuses_a_constant_of_another_type(void)
{
    static const char *const wrong[][2] = {
        {"1.5", "Int64"},          {"300", "Int8"},
        {"'1'", "Int64"},          {"1", "String"},
        {"'b'", "Enum(['a'])"},    {"'2024-01-01T10:00'", "Date"},
        {"[1]", "Array(Int8, 2)"}, {"{'b': 1}", "Struct({'a': Int8})"}};
    struct dq_error err;
    struct vector out;
    for (size_t i = 0; i < DQ_COUNT(wrong); i++)
        assert_refused(cast_constant(test_arena(), test_json(wrong[i][0]), type_of(wrong[i][1]), 2,
                                     &out, &err),
                       "expected a value of type");
    assert_ok(cast_constant(test_arena(), test_json("2.0"), type_of("UInt8"), 2, &out, &err));
    assert_string_equal(vector_text(&out), "[2,2]");
}

TESTS(TEST(casts_as_dataframely_does), TEST(keeps_what_unreadable_rows_held),
      TEST(casts_leniently_as_pandas_does), TEST(reads_a_format_on_the_clock_of_the_zone),
      TEST(reads_formats_as_python_does), TEST(refuses_a_constant_of_another_type))
