#include <time.h>

#include "model/base/calendar.h"
#include "tests/support/support.h"

static const char *utc_of(const char *text)
{
    struct moment moment;
    int64_t ticks = 0;
    if (!parse_moment(bytes_of(text), &moment) ||
        !ticks_from_seconds(moment.seconds - moment.offset, moment.nanos, UNIT_NANO, &ticks))
        return "refused";
    struct buffer out = {0};
    format_datetime(&out, ticks, UNIT_NANO, moment.has_offset);
    return arena_take_text(test_arena(), &out);
}

static void the_calendar_agrees_with_libc(void)
{
    for (int64_t days = -800000; days < 800000; days += 13) {
        struct tm parts;
        gmtime_r(&(time_t){days * SECONDS_PER_DAY}, &parts);
        struct civil_date date = civil_from_days(days);
        assert_true(date.year == parts.tm_year + 1900 && date.month == parts.tm_mon + 1 &&
                    date.day == parts.tm_mday && days_from_civil(date) == days);
    }
}

static void moments_keep_their_instant(void)
{
    assert_string_equal(utc_of("2026-12-01T03"), "2026-12-01T03:00:00");
    assert_string_equal(utc_of("2024-2-29 00:30:00.25+01:00"), "2024-02-28T23:30:00.250Z");
    assert_string_equal(utc_of("1969-12-31T23:59:59.000000001Z"), "1969-12-31T23:59:59.000000001Z");
    const char *refused[] = {"2023-02-29", "2026-12-01T24:00",   "2026-12-01T",
                             "26-12-01",   "2026-12-01T03:00+1", "2300-01-01"};
    for (size_t i = 0; i < DQ_COUNT(refused); i++)
        assert_string_equal(utc_of(refused[i]), "refused");
}

static void durations_have_fixed_lengths(void)
{
    wide_int nanos = 0;
    assert_false(parse_duration(bytes_of("1mo"), &nanos));
    assert_false(parse_duration(bytes_of("12"), &nanos));
    assert_true(parse_duration(bytes_of("-1w36h1500ms"), &nanos));
    struct buffer text = {0};
    format_duration(&text, (int64_t)nanos, UNIT_NANO);
    assert_string_equal(arena_take_text(test_arena(), &text), "-8d12h1s500ms");
}

TESTS(TEST(the_calendar_agrees_with_libc), TEST(moments_keep_their_instant),
      TEST(durations_have_fixed_lengths))
