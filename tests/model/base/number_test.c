#include <math.h>
#include <stdlib.h>

#include "tests/support/support.h"

static const char *double_text(double value)
{
    struct buffer text = {0};
    format_double(&text, value);
    return arena_take_text(test_arena(), &text);
}

static const char *decimal_of(const char *text, int scale)
{
    wide_int digits = 0;
    if (!parse_decimal(bytes_of(text), scale, &digits, NULL))
        return "refused";
    struct buffer out = {0};
    format_decimal(&out, digits, scale);
    return arena_take_text(test_arena(), &out);
}

static void integers_are_exact_at_their_limits(void)
{
    int64_t value = 0;
    assert_true(parse_int64(bytes_of("-9223372036854775808"), &value) && value == INT64_MIN);
    assert_true(parse_int64(bytes_of("+007"), &value) && value == 7);
    const char *refused[] = {"9223372036854775808", "", "-", " 1", "1.0", "1e3"};
    for (size_t i = 0; i < DQ_COUNT(refused); i++)
        assert_false(parse_int64(bytes_of(refused[i]), &value));
}

static void doubles_print_as_python_prints_them(void)
{
    assert_string_equal(double_text(0.1), "0.1");
    assert_string_equal(double_text(2), "2.0");
    assert_string_equal(double_text(-0.0), "-0.0");
    assert_string_equal(double_text(1e15), "1000000000000000.0");
    assert_string_equal(double_text(1e16), "1e+16");
    assert_string_equal(double_text(0.0001), "0.0001");
    assert_string_equal(double_text(1.5e-5), "1.5e-05");
    assert_string_equal(double_text(0.1 + 0.2), "0.30000000000000004");
    assert_string_equal(double_text(5e-324), "5e-324");
    assert_string_equal(double_text(-INFINITY), "-inf");
}

static void random_doubles_read_as_strtod_reads_them(void)
{
    uint64_t seed = 1;
    for (int i = 0; i < 5000; i++) {
        unsigned long long digits = test_random(&seed) >> test_random(&seed) % 64;
        const char *text = test_printf("%llu.%de%d", digits, i % 100, i % 80 - 40);
        double read = 0, again = 0;
        assert_true(parse_double(bytes_of(text), &read) && read == strtod(text, NULL));
        assert_true(parse_double(bytes_of(double_text(read)), &again) && again == read);
    }
}

static void decimals_round_half_to_even(void)
{
    assert_string_equal(decimal_of("1.005", 2), "1.00");
    assert_string_equal(decimal_of("1.015", 2), "1.02");
    assert_string_equal(decimal_of("-1.00501", 2), "-1.01");
    assert_string_equal(decimal_of("5e-4", 2), "0.00");
    assert_string_equal(decimal_of("12e3", 1), "12000.0");
    assert_string_equal(decimal_of("1e38", 0), "refused");
    assert_string_equal(decimal_of("1234567890123456789012345678.0000000002", 10),
                        "1234567890123456789012345678.0000000002");
}

static void counts_take_commas(void)
{
    assert_string_equal(format_count(999).text, "999");
    assert_string_equal(format_count(-123456).text, "-123,456");
    assert_string_equal(format_count(INT64_MIN).text, "-9,223,372,036,854,775,808");
}

static void a_double_with_few_decimals_is_written_as_it_was_read(void)
{
    uint64_t seed = 1;
    for (int i = 0; i < 5000; i++) {
        long long whole = (long long)(test_random(&seed) % 2000000000 >> test_random(&seed) % 32);
        int decimals = 1 + i % (whole < 1000000 ? 8 : 4), last = 1 + i % 9;
        const char *text = test_printf("%lld.%.*s%d", whole + 1, decimals - 1, "0370092", last);
        double value = strtod(text, NULL), next = nextafter(value, INFINITY);
        assert_string_equal(double_text(value), text);
        assert_true(strtod(double_text(next), NULL) == next);
    }
    assert_string_equal(double_text(0.000001), "1e-06");
    assert_string_equal(double_text(0.0000004), "4e-07");
    assert_string_equal(double_text(0.0001), "0.0001");
}

TESTS(TEST(a_double_with_few_decimals_is_written_as_it_was_read),
      TEST(integers_are_exact_at_their_limits), TEST(doubles_print_as_python_prints_them),
      TEST(random_doubles_read_as_strtod_reads_them), TEST(decimals_round_half_to_even),
      TEST(counts_take_commas))
