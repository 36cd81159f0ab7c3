#include "model/triage/label.h"
#include "model/triage/timetable.h"
#include "tests/support/support.h"

static const char *described(const char *json)
{
    struct dq_error err;
    struct schedule schedule, again;
    struct buffer text = {0};
    if (schedule_read(test_arena(), test_json(json), &schedule, &err) != DQ_OK)
        return test_printf("%s", err.message);
    json_t *written = arena_keep(test_arena(), schedule_to_json(&schedule));
    assert_ok(schedule_read(test_arena(), written, &again, &err));
    schedule_describe(&text, &again);
    return arena_take_text(test_arena(), &text);
}

static void a_schedule_reads_back_as_it_was_meant(void)
{
    static const char *const cases[][2] = {
        {"'24h'", "every 1d, within 1d"},
        {"{'every': '1q', 'within': '0'}", "every 3mo, within 0s"},
        {"{'every': '7d', 'within': '1h30m'}", "every 1w, within 90m"},
        {"{'every': '1d', 'days': 'Sunday-thu'}", "every 1d on mon-thu,sun, within 1d"},
        {"{'every': '1h', 'days': 'fri, mon,wed - wed'}", "every 1h on mon,wed,fri, within 1h"},
        {"{'every': '1d', 'days': 'mon-sun', 'zone': '+05:30', 'until': '2027-01'}",
         "every 1d in +05:30, within 1d, until 2027-01"},
        {"{'every': '1d', 'except': ['2027-01-01', '20261225', '2026-12-25']}",
         "every 1d, within 1d, except 2026-12-25 2027-01-01"},
    };
    for (size_t i = 0; i < DQ_COUNT(cases); i++)
        assert_string_equal(described(cases[i][0]), cases[i][1]);
}

static void a_bad_value_is_refused_with_its_cause(void)
{
    static const char *const cases[][2] = {
        {"'0d'", "'0d' is no period"},
        {"'-1d'", "'-1d' is no period"},
        {"'1mo1d'", "is no period"},
        {"'500ms'", "is no period"},
        {"'9999y'", "is no period"},
        {"7", "object"},
        {"{'days': 'mon'}", "every"},
        {"{'every': '1d', 'dayz': 'mon'}", "days"},
        {"{'every': '1d', 'days': ''}", "no list of days"},
        {"{'every': '1d', 'days': 'mon-'}", "no list of days"},
        {"{'every': '1d', 'days': 'mon,'}", "no list of days"},
        {"{'every': '1d', 'days': 'mon-fry'}", "'mon-fry' is no list of days"},
        {"{'every': '1w', 'days': 'mon'}", "a day or less"},
        {"{'every': '1d', 'within': 'soon'}", "'soon' is no length of time"},
        {"{'every': '1d', 'except': ['2026-02-30']}", "'2026-02-30' is no date"},
        {"{'every': '1d', 'except': ['2026-12']}", "is no date"},
        {"{'every': '1d', 'until': 'june'}", "'june' does not read as a time"},
        {"{'every': '1d', 'zone': 'Mars/Olympus'}", "unknown time zone 'Mars/Olympus'"},
        {"{'every': '1d', 'zone': 'Europe'}", "cannot read the time zone 'Europe'"},
    };
    for (size_t i = 0; i < DQ_COUNT(cases); i++)
        assert_contains(described(cases[i][0]), cases[i][1]);
}

static bool is_due_by_definition(const struct schedule *schedule, bool is_absolute, int64_t time)
{
    int64_t wall = is_absolute ? time + zone_offset(schedule->zone, time) : time;
    return !schedule_skips_day(schedule, floor_divide(wall, SECONDS_PER_DAY)) &&
           zone_resolve(schedule->zone, wall, &(int64_t){0}) > 0 && wall <= schedule->until_time;
}

/* The walk goes a day at a time; this asks of every beat, over a year's changes of the clock. */
static void the_due_beats_are_those_of_the_definition(void)
{
    static const char *const zones[] = {"Europe/Berlin", "America/Santiago", "Australia/Lord_Howe",
                                        "Asia/Kathmandu"};
    static const int64_t steps[] = {600, 3600, 25200};
    struct dq_error err;
    for (size_t i = 0; i < 2 * DQ_COUNT(zones) * DQ_COUNT(steps); i++) {
        struct schedule schedule;
        bool is_absolute = i % 2;
        const char *label = is_absolute ? "2026-01-01T00:00Z" : "2026-01-01T00:00";
        const char *json = test_printf("{'every': '1h', 'days': 'thu-mon', 'zone': '%s', "
                                       "'except': ['2026-10-25'], 'until': '2026-12-20'}",
                                       zones[i / 2 % DQ_COUNT(zones)]);
        int64_t origin = 0, step = steps[i / 2 / DQ_COUNT(zones)], count = 0, last = 0;
        assert_ok(schedule_read(test_arena(), test_json(json), &schedule, &err));
        assert_true(label_time(label, &origin));
        int64_t beats = 365 * SECONDS_PER_DAY / step;
        for (int64_t beat = 0; beat <= beats; beat++) {
            bool is_due = is_due_by_definition(&schedule, is_absolute, origin + beat * step);
            count += is_due;
            last = is_due ? beat : last;
        }
        struct timetable table = timetable_of(&schedule, label, origin, step);
        struct due_beats due = timetable_due(&table, 0, beats, INT64_MAX);
        assert_int_equal(due.count, count);
        assert_int_equal(due.last, last);
    }
}

TESTS(TEST(a_schedule_reads_back_as_it_was_meant), TEST(a_bad_value_is_refused_with_its_cause),
      TEST(the_due_beats_are_those_of_the_definition))
