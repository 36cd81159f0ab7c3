#include "model/triage/label.h"
#include "model/triage/step.h"
#include "tests/support/support.h"

static int64_t time_of(const char *label)
{
    int64_t seconds = 0;
    assert_true(label_time(label, &seconds));
    return seconds;
}

static void spellings_of_one_hour_agree(void)
{
    static const char *const labels[] = {"2026-12-01T03",
                                         "2026-12-01 03:00",
                                         "2026-12-01-03:00",
                                         "2026120103",
                                         "20261201T030000Z",
                                         "2026/12/01/03",
                                         "dt=2026-12-01/hour=3",
                                         "2026-12-01_03",
                                         "2026-11-30T22:00-05:00",
                                         "scheduled__2026-12-01T04:00:00.000+01:00",
                                         "ts=2026-12-01%2003%3A00%3A00",
                                         "2026-12-01t04%3a00%2B01%3a00",
                                         "2026-W49-2T03",
                                         "2026-12-01T03..2026-12-01T09"};
    for (size_t i = 0; i < DQ_COUNT(labels); i++)
        assert_int_equal(time_of(labels[i]), 1796094000);
}

static void other_labels_are_no_times(void)
{
    static const char *const labels[] = {"",
                                         "7",
                                         "1001",
                                         "2026-13",
                                         "2026-02-30",
                                         "2025-W53",
                                         "2026-W00",
                                         "2026-W05-8",
                                         "2026-Q5",
                                         "2026-12-02..2026-12-01",
                                         "2026-12-01..",
                                         "2026-12-01%3",
                                         "batch-2026",
                                         "eu-2026-12-01",
                                         "2026-12-01-eu",
                                         "2026-12-01T24",
                                         "2026-12-01T03+1",
                                         "2026-123"};
    int64_t seconds = 0;
    for (size_t i = 0; i < DQ_COUNT(labels); i++)
        assert_false(label_time(labels[i], &seconds));
    assert_false(label_time(NULL, &seconds));
}

static void assert_ascending(const char *const *labels, size_t count, bool timed)
{
    for (size_t i = 1; i < count; i++) {
        struct buffer a = {0}, b = {0};
        label_place(&a, labels[i - 1], timed);
        label_place(&b, labels[i], timed);
        assert_true(bytes_compare(buffer_bytes(&a), buffer_bytes(&b)) < 0);
        buffer_free(&a);
        buffer_free(&b);
    }
}

static void labels_sort_as_times_or_naturally(void)
{
    static const char *const times[] = {
        NULL, "test", "1969-12-31", "2026-12-01T05:00+03:00", "2026-12-01T03", "2026-12-2"};
    static const char *const names[] = {
        NULL, "", "9", "010", "10", "p", "p2", "p2-1", "p10", "p99999999999999999999", "q"};
    assert_ascending(times, DQ_COUNT(times), true);
    assert_ascending(names, DQ_COUNT(names), false);
}

static const char *after(const char *label, int64_t step)
{
    return label_spell(test_arena(), label, step_forward(time_of(label), step, 1));
}

static void a_missing_label_is_spelled_as_its_neighbour(void)
{
    assert_string_equal(after("dt=2026-12-31/hour=23", 3600), "dt=2027-01-01/hour=00");
    assert_string_equal(after("2026-12-01T23:00+01:00", 3600), "2026-12-02T00:00+01:00");
    assert_string_equal(after("20280228", 86400), "20280229");
    assert_string_equal(after("2026-12", -1), "2027-01");
    assert_string_equal(after("ts=2026-12-01 23%3A00%3A00", 3600), "ts=2026-12-02 00%3A00%3A00");
    assert_string_equal(after("week=2026-W53", 7 * 86400), "week=2027-W01");
    assert_string_equal(after("year=2024/week=52", 7 * 86400), "year=2025/week=01");
    assert_string_equal(after("2026-Q4", -3), "2027-Q1");
    assert_string_equal(after("2026-01-31", STEP_MONTH_ENDS - 1), "2026-02-28");
    assert_string_equal(after("2026-02-28", STEP_MONTH_ENDS - 1), "2026-03-31");
    assert_string_equal(after("2026-02-28", -1), "2026-03-28");
    assert_string_equal(after("2026-12-01", 3600), "2026-12-01T01:00:00");
}

static void months_are_steps_of_the_calendar(void)
{
    assert_int_equal(step_between(time_of("2026-02-01"), time_of("2026-03-01")), -1);
    assert_int_equal(step_between(time_of("2023"), time_of("2024")), -12);
    assert_int_equal(step_between(time_of("2026-02-28"), time_of("2026-04-30")),
                     STEP_MONTH_ENDS - 2);
    assert_int_equal(steps_skipped(time_of("2026-01"), time_of("2026-04"), -1), 2);
    assert_int_equal(steps_skipped(time_of("2026-01-05"), time_of("2026-02-05"), 86400), 30);
}

static void a_day_stays_a_day_when_the_clocks_change(void)
{
    int64_t saturday = time_of("2025-03-29T00:00+01:00"),
            monday = time_of("2025-03-31T00:00+02:00");
    assert_int_equal(step_between(saturday, monday), 2 * 86400);
    assert_true(steps_keep_beat(saturday, monday, 86400));
    assert_false(steps_keep_beat(saturday, monday + 60, 86400));
    assert_int_equal(step_between(time_of("2025-03-01T00:00Z"), time_of("2025-04-01T00:00+01:00")),
                     -1);
}

static void a_label_spans_all_that_it_names(void)
{
    struct time_span span;
    assert_true(label_span("2026-02", &span) && span.end + 1 == time_of("2026-03-01"));
    assert_true(label_span("2025-W01", &span));
    assert_true(span.first == time_of("2024-12-30") && span.end + 1 == time_of("2025-01-06"));
    assert_true(label_span("2026-12-01..2026-12-05", &span));
    assert_true(span.last == time_of("2026-12-05") && span.end + 1 == time_of("2026-12-06"));
}

TESTS(TEST(a_day_stays_a_day_when_the_clocks_change), TEST(a_label_spans_all_that_it_names),
      TEST(spellings_of_one_hour_agree), TEST(other_labels_are_no_times),
      TEST(labels_sort_as_times_or_naturally), TEST(a_missing_label_is_spelled_as_its_neighbour),
      TEST(months_are_steps_of_the_calendar))
