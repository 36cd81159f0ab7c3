#include "engine/expr/cast.h"
#include "engine/formats/cells/quick.h"
#include "tests/support/reading.h"

/* Reads `cells`, which have | between them, as column v of a tab-separated file. */
static struct table_read column(const char *type, const char *cells)
{
    struct buffer text = {0};
    buffer_puts(&text, "v\tother\n");
    for (; *cells; cells++)
        buffer_append(&text, *cells == '|' ? "\tx\n" : cells, *cells == '|' ? 3 : 1);
    buffer_puts(&text, "\tx\n");
    struct table_read read = read_text("data.tsv", arena_take_text(test_arena(), &text),
                                       test_printf("v %s; other String", type));
    for (size_t i = 0; i < json_array_size(read.rows); i++) {
        json_t *value = json_array_get(json_array_get(read.rows, i), 0);
        json_array_set(read.rows, i,
                       dq_json_member(value, "unreadable") ? test_json("'?'") : value);
    }
    return read;
}

static void integers_are_exact(void)
{
    assert_rows(column("Int64", "7|-7|+7| 007 |2.0|1e3|9223372036854775807|9007199254740993.0"),
                "[7, -7, 7, 7, 2, 1000, 9223372036854775807, 9007199254740993]");
    assert_rows(column("Int64", "2.5|12 boxes|9223372036854775808|true|-|nan"),
                "['?', '?', '?', '?', '?', '?']");
    assert_rows(column("Int8", "127|128|-128|-129"), "[127, '?', -128, '?']");
    assert_rows(column("UInt64", "18446744073709551615|-1"), "[18446744073709551615, '?']");
    assert_rows(column("Decimal(4,2)", "19.950|19.999|100"), "[19.95, '?', '?']");
}

static void an_unreadable_value_keeps_its_text(void)
{
    assert_rows(read_text("data.csv", "a,b\n seven ,xl\n", "a Int8; b Enum(['s'])"),
                "[[{'unreadable': ' seven '}, {'unreadable': 'xl'}]]");
}

static void null_words_are_text_in_text_columns(void)
{
    assert_rows(column("Float64", "|\"\"|NA|N/A|null|NULL| |None"),
                "[null, null, null, null, null, null, null, '?']");
    assert_rows(column("String", "|\"\"|NA|null| |06037"),
                "[null, '', 'NA', 'null', ' ', '06037']");
}

static void the_decimal_mark_is_decided_by_the_whole_column(void)
{
    assert_rows(column("Float64", "1,250|12,5|\u22123"), "[1.25, 12.5, -3.0]");
    assert_rows(column("Float64", "1,250|12.5"), "[1250.0, 12.5]");
    assert_rows(column("Float64", "1.250|1.234,5|1\u00A0234,5"), "[1250.0, 1234.5, 1234.5]");
    assert_rows(column("Float64", "1.250|1'234"), "[1.25, 1234.0]");
    assert_rows(column("Int64", "1,250|3"), "[1250, 3]");
    assert_rows(column("Float64", "1.5|2.5|3.5|4,5|1,25,0"), "[1.5, 2.5, 3.5, '?', '?']");
    assert_rows(column("Float64 1.234,5", "1,250|1.5"), "[1.25, '?']");
    assert_contains(column("Float64", "1,250|12,5").notes,
                    "'v': numbers were read with a decimal comma");
    assert_contains(column("Int64", "1,250").notes, "were read as thousands");
}

static void an_undecided_decimal_mark_is_refused(void)
{
    assert_contains(column("Float64", "3|1,250").error,
                    "line 3: column 'v': 1,250 can be read with");
    assert_contains(column("Float64", "1.5|2,5").error, "but 1.5 in line 2 has a decimal point");
    assert_contains(read_text("data.csv", "a;b\n1.250;x\n", "a Float64").error, "`format`");
    assert_contains(column("Float64 %d", "1").error, "the `format` of a number is");
    assert_lacks(read_text("data.csv", "a;b\n1.257;x\n", "!a Float64").error, "1.257");
}

static void the_rest_of_the_file_breaks_a_tie(void)
{
    const char *hints = "a Int64; b Float64";
    assert_rows(read_text("data.csv", "a;b\n1.250;0,5\n", hints), "[[1250, 0.5]]");
    assert_rows(read_text("data.csv", "a;b\n1.250;0.5\n", hints),
                "[[{'unreadable': '1.250'}, 0.5]]");
    assert_contains(read_text("data.csv", "a\tb\n1,0\t1.250\n", hints).error, "column 'b'");
}

static void dates_have_many_spellings(void)
{
    static const char *const spellings[] = {
        "2024-03-13",  "2024/3/13",      "20240313",           "13.03.2024",
        "3/13/2024",   "13-03-2024",     "13/03/24",           "13-Mar-2024",
        "13 MARCH 24", "Mar 13th, 2024", "Wed, 13 March 2024", "2024-03-13 00:00:00"};
    for (size_t i = 0; i < DQ_COUNT(spellings); i++)
        assert_rows(column("Date", spellings[i]), "['2024-03-13']");
    assert_rows(column("Date", "2024-02-30|2024-03-13 09:00|45364|24-03-13|Mar 2024|13/13/2024"),
                "['?', '?', '?', '?', '?', '?']");
    assert_rows(column("Date %m/%d/%Y", "03/04/2024|2024-03-04"), "['2024-03-04', '?']");
}

static void the_order_of_day_and_month_is_decided_by_the_whole_column(void)
{
    assert_rows(column("Date", "03/04/2024|13/04/2024"), "['2024-04-03', '2024-04-13']");
    assert_rows(column("Date", "03/04/2024|04/13/2024"), "['2024-03-04', '2024-04-13']");
    assert_rows(column("Date", "03/03/2024"), "['2024-03-03']");
    assert_contains(column("Date", "03/04/2024").error, "line 2: column 'v': 03/04/2024 can be");
    assert_contains(column("Date", "13/04/2024|04/13/2024").error, "line 3: column 'v'");
}

/* `first`, then a batch of `usual`, then `last`. */
static struct table_read long_column(const char *type, const char *first, const char *usual,
                                     const char *last)
{
    struct buffer cells = {0};
    for (size_t i = 0; i <= BATCH_ROWS; i++)
        buffer_printf(&cells, "%s|", i ? usual : first);
    buffer_puts(&cells, last);
    return column(type, arena_take_text(test_arena(), &cells));
}

static void values_after_the_first_batch_count_too(void)
{
    struct table_read read = long_column("Date", "03/04/2024", "", "04/13/2024");
    assert_json(json_array_get(read.rows, 0), "'2024-03-04'");
    assert_contains(read.notes, "dates were read with the month first");
    read = long_column("Float64", "1.250", "7", "0,5");
    assert_json(json_array_get(read.rows, 0), "1250.0");
    read = long_column("Float64", "1.5", "2.5", "0,5");
    assert_json(json_array_get(read.rows, BATCH_ROWS + 1), "'?'");
    assert_contains(long_column("Date", "13/04/2024", "", "04/13/2024").error, "line 4099");
    assert_contains(long_column("Float64", "1.5", "1.250", "0,5|1,5|2,5").error, "`format`");
}

static void offsets_name_one_instant(void)
{
    static const char *const spellings[] = {"2024-03-13T14:05:00Z",
                                            "2024-03-13 15:05:00+01",
                                            "2024-03-13T09:05:00.000-0500",
                                            "2024-03-13 19:35:00 +05:30",
                                            "2024-03-13 14:05 UTC",
                                            "3/13/2024 2:05 PM GMT",
                                            "20240313T140500Z",
                                            "Wed, 13 Mar 2024 15:05:00 +0100",
                                            "2024-03-13 14:05:00 +0000 UTC",
                                            "2024-03-13 15:05:00"};
    for (size_t i = 0; i < DQ_COUNT(spellings); i++)
        assert_rows(column("Datetime('us','Europe/Berlin')", spellings[i]),
                    "['2024-03-13T14:05:00Z']");
    assert_rows(column("Datetime('us','Europe/Berlin')",
                       "2024-03-31 02:30:00|2024-10-27 02:30:00|2024-03-13 14:05 CST"),
                "['?', '?', '?']");
    assert_rows(column("Datetime('ns')", "2024-03-13T00:00:00.123456789|2500-01-01T00:00:00"),
                "['2024-03-13T00:00:00.123456789', '?']");
    assert_contains(column("Datetime", "2024-03-13T14:05:00+01:00").notes, "converted to UTC");
}

static void times_durations_and_booleans(void)
{
    assert_rows(column("Time", "9:05|12:05:01.5 AM|12:05 pm|24:00|13:00 PM"),
                "['09:05:00', '00:05:01.500', '12:05:00', '?', '?']");
    assert_rows(column("Duration", "1d2h|1d 2h|P1DT2H|26:00:00|1 days 02:00:00|1 day, 2:00:00"),
                "['1d2h', '1d2h', '1d2h', '1d2h', '1d2h', '1d2h']");
    assert_rows(
        column("Duration", "-1 days +23:00:00|P-1DT23H0M0S|-PT0.5S|-1h -3\u00B5s|P1M|10:30|90"),
        "['-1h', '-1h', '-500ms', '-1h3us', '?', '?', '?']");
    assert_rows(column("Boolean", "TRUE|False|yes|N|1|0|2"),
                "[true, false, true, false, true, false, '?']");
}

static void nested_values_are_json(void)
{
    assert_rows(column("List(Int8)", "[1, null]|[]||[300]|7|[1"),
                "[[1, null], [], null, '?', '?', '?']");
    assert_rows(column("Array(Int8,2)", "[1, 2]|[1]"), "[[1, 2], '?']");
    assert_rows(column("Struct({'a':Date,'b':List(Float64)})",
                       "{\"b\": [0.5], \"a\": \"2024-03-13\"}|{}|{\"b\": [\"x\"]}"),
                "[{'a': '2024-03-13', 'b': [0.5]}, {'a': null, 'b': null}, '?']");
}

static void a_type_is_inferred_only_if_it_loses_nothing(void)
{
    static const char *const guesses[][2] = {
        {"1|NA|-20", "Int64"},
        {"1,250|3", "Int64"},
        {"1|06037", "String"},
        {"+4930123", "String"},
        {"555 123 456", "String"},
        {"192.168.100.200", "String"},
        {"1.2.10", "String"},
        {"1|2.0|inf", "Float64"},
        {"1,250|0,5", "Float64"},
        {"1.5|0,5", "String"},
        {"18446744073709551615", "UInt64"},
        {"-18446744073709551615", "Decimal(precision=38, scale=0)"},
        {"9007199254740993|0.5", "Decimal(precision=38, scale=1)"},
        {"true|FALSE", "Boolean"},
        {"y|n", "String"},
        {"13.03.2024|2024-03-14", "Date"},
        {"03/04/2024", "String"},
        {"09:15:00", "Time"},
        {"2024-03-13|2024-03-13 09:15", "Datetime(time_unit='us', time_zone=None)"},
        {"2024-03-13T09:15:00.000000001Z", "Datetime(time_unit='ns', time_zone='UTC')"},
        {"2024-03-13T09:15Z|2024-03-13T09:15", "String"},
        {"|", "Null"},
    };
    for (size_t i = 0; i < DQ_COUNT(guesses); i++) {
        struct table_read read = column("Any", guesses[i][0]);
        assert_string_equal(read.columns, test_printf("v %s; other String", guesses[i][1]));
        for (size_t row = 0; row < json_array_size(read.rows); row++)
            assert_false(json_equal(json_array_get(read.rows, row), test_json("'?'")));
    }
}

/* A copy of `text` with a few bytes changed, cut short at times, and other digits after it. */
static struct bytes garble(const char *text, char space[static 48], uint64_t *seed)
{
    size_t size = strlen(text);
    memset(space, '7', 48);
    memcpy(space, text, size); // NOLINT(bugprone-not-null-terminated-result)
    for (uint64_t changes = test_random(seed) % 3; changes > 0; changes--)
        space[test_random(seed) % size] = "0123456789.:-+Z /,\xB9"[test_random(seed) % 19];
    return (struct bytes){space, test_random(seed) % 2 ? size : test_random(seed) % size};
}

static void quick_readers_agree_with_the_general_ones(void)
{
    uint64_t seed = 3;
    struct recent_moment recent = {0};
    size_t taken[3] = {0};
    for (int round = 0; round < 100000; round++) {
        char space[48];
        int64_t integer[2] = {0};
        double real[2] = {0};
        struct moment moment[2] = {0};
        struct bytes text = garble("12345678901234567", space, &seed);
        if (quick_integer(text, &integer[0]) && ++taken[0])
            assert_true(parse_int64(text, &integer[1]) && integer[0] == integer[1]);
        text = garble("123.4567", space, &seed);
        if (quick_real(text, &real[0]) && ++taken[1])
            assert_true(parse_double(text, &real[1]) && real[0] == real[1]);
        text = garble("2024-03-13T14:05:09.123456+01:00", space, &seed);
        if (quick_moment(text, &recent, &moment[0]) && ++taken[2])
            assert_true(parse_moment(text, &moment[1]) && moment[0].seconds == moment[1].seconds &&
                        moment[0].nanos == moment[1].nanos &&
                        moment[0].offset == moment[1].offset &&
                        moment[0].has_offset == moment[1].has_offset);
    }
    assert_true(taken[0] > 10000 && taken[1] > 10000 && taken[2] > 10000);
}

static void the_null_of_database_dumps_is_null_outside_text(void)
{
    assert_rows(column("Int64", "\\N|1|\\n"), "[null, 1, '?']");
    assert_rows(column("Date", "\\N|2025-02-03"), "[null, '2025-02-03']");
    assert_rows(column("List(Int64)", "\\N"), "[null]");
    assert_rows(column("String", "\\N"), "['\\\\N']");
    assert_string_equal(read_text("dump.tsv", "a\tb\n\\N\tx\n1\ty\n", "").columns,
                        "a Int64; b String");
}

static void any_space_may_stand_before_am_and_pm(void)
{
    assert_rows(column("Time", "2:40\u202FPM|12:10\u00A0am|2:40 p.m.|2:40 p.m"),
                "['14:40:00', '00:10:00', '14:40:00', '?']");
    assert_rows(column("Datetime", "1/13/2025, 9:05\u202FAM"), "['2025-01-13T09:05:00']");
    struct moment moment;
    assert_true(parse_moment_as(bytes_of("1970 2:40\u202FPM"), "%Y %I:%M %p", &moment));
    assert_int_equal(moment.seconds, 14 * 3600 + 40 * 60);
}

static void a_format_reads_epoch_times(void)
{
    assert_rows(column("Datetime %s", "1735689599|0|-1.5|1735689600.0|1735689600000|1e9|-"),
                "['2024-12-31T23:59:59', '1970-01-01T00:00:00', '1969-12-31T23:59:58.500',"
                " '2025-01-01T00:00:00', '?', '?', '?']");
    assert_rows(column("Datetime %s%3f", "1735689600250|5"),
                "['2025-01-01T00:00:00.250', '1970-01-01T00:00:00.005']");
    assert_rows(column("Datetime %s%9f", "1735689600000001000"), "['2025-01-01T00:00:00.000001']");
    assert_rows(column("Datetime %s%.f", "1.25"), "['1970-01-01T00:00:01.250']");
    assert_rows(column("Datetime %s%z", "0+0100"), "['1970-01-01T00:00:00']");
    assert_rows(column("Datetime('us','Asia/Tokyo') %s", "0"), "['1970-01-01T00:00:00Z']");
    assert_rows(read_text("at.json", "{\"at\": 86400}", "at Date %s"), "[['1970-01-02']]");
}

TESTS(TEST(integers_are_exact), TEST(an_unreadable_value_keeps_its_text),
      TEST(null_words_are_text_in_text_columns),
      TEST(the_decimal_mark_is_decided_by_the_whole_column),
      TEST(an_undecided_decimal_mark_is_refused), TEST(the_rest_of_the_file_breaks_a_tie),
      TEST(dates_have_many_spellings),
      TEST(the_order_of_day_and_month_is_decided_by_the_whole_column),
      TEST(values_after_the_first_batch_count_too), TEST(offsets_name_one_instant),
      TEST(times_durations_and_booleans), TEST(nested_values_are_json),
      TEST(a_type_is_inferred_only_if_it_loses_nothing),
      TEST(quick_readers_agree_with_the_general_ones),
      TEST(the_null_of_database_dumps_is_null_outside_text),
      TEST(any_space_may_stand_before_am_and_pm), TEST(a_format_reads_epoch_times))
