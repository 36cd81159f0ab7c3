#include "model/base/zone.h"

#include <stdlib.h>
#include <time.h>

#include "model/base/calendar.h"
#include "tests/support/support.h"

static const struct zone *zone_named(const char *name)
{
    struct dq_error err;
    const struct zone *zone = NULL;
    assert_ok(zone_load(test_arena(), name, &zone, &err));
    return zone;
}

static int64_t seconds_at(const char *text)
{
    struct moment moment;
    assert_true(parse_moment(bytes_of(text), &moment));
    return moment.seconds;
}

/* Past 2037 the files list no changes, so the rule at their end decides. */
static void agrees_with_the_c_library(void)
{
    static const char *const names[] = {"Europe/Berlin", "Europe/Dublin",       "America/New_York",
                                        "America/Nuuk",  "Australia/Lord_Howe", "Asia/Kolkata",
                                        "Africa/Cairo"};
    for (size_t i = 0; i < DQ_COUNT(names); i++) {
        const struct zone *zone = zone_named(names[i]);
        setenv("TZ", names[i], 1);
        tzset();
        time_t hourly = seconds_at("2040-01-01"), end = seconds_at("2200-01-01");
        for (time_t at = seconds_at("1880-01-01"); at < end;) {
            struct tm local;
            assert_int_equal(zone_offset(zone, at), localtime_r(&at, &local)->tm_gmtoff);
            at += at >= hourly - 3000000 && at < hourly + 366 * SECONDS_PER_DAY ? 3600 : 2999999;
        }
    }
}

static void resolves_gaps_and_repeats(void)
{
    const struct zone *berlin = zone_named("Europe/Berlin");
    int64_t instant = 0;
    assert_int_equal(zone_resolve(berlin, seconds_at("2024-03-31T02:30"), &instant), 0);
    assert_int_equal(zone_resolve(berlin, seconds_at("2024-03-31T03:00"), &instant), 1);
    assert_int_equal(instant, seconds_at("2024-03-31T01:00"));
    assert_int_equal(zone_resolve(berlin, seconds_at("2024-10-27T02:30"), &instant), 2);
    assert_int_equal(instant, seconds_at("2024-10-27T00:30"));
    assert_int_equal(zone_offset(zone_named("-03:30"), 0), -12600);
}

static void refuses_unknown_names_and_cut_files(void)
{
    struct dq_error err;
    const struct zone *zone = NULL;
    assert_refused(zone_load(test_arena(), "Europe/../UTC", &zone, &err), "unknown time zone");
    assert_refused(zone_load(test_arena(), "Europe", &zone, &err), "time zone 'Europe'");
    struct bytes file = test_read("/usr/share/zoneinfo/Europe/Berlin");
    setenv("TZDIR", test_path("zones"), 1);
    for (file.size -= 6; file.size > 13; file.size -= 13) {
        test_write_bytes("zones/Cut", file);
        assert_refused(zone_load(test_arena(), "Cut", &zone, &err), "cannot read the time zone");
    }
    setenv("TZDIR", "", 1); /* to the C library, that is the usual folder */
    assert_ok(zone_load(test_arena(), "Europe/Berlin", &zone, &err));
    assert_int_equal(zone_offset(zone, 0), 3600);
    unsetenv("TZDIR");
}

TESTS(TEST(agrees_with_the_c_library), TEST(resolves_gaps_and_repeats),
      TEST(refuses_unknown_names_and_cut_files))
