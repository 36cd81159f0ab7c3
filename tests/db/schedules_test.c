/* What is due, late and thin, by a clock that the tests set. */
#include "db/schedules.h"

#include "db/bookkeeping.h"
#include "db/late.h"
#include "db/prune.h"
#include "db/waivers.h"
#include "tests/support/histories.h"

#define HOUR INT64_C(3600)
#define DAY SECONDS_PER_DAY
#define MONDAY INT64_C(1577664000) /* 2019-12-30 */

static struct history *history;

static int64_t at(const char *label)
{
    int64_t time = 0;
    assert_true(label_time(label, &time));
    return time;
}

/* Counted from MONDAY. */
static const char *day(int number)
{
    return label_spell(test_arena(), "2020-01-01", MONDAY + number * DAY);
}

static const char *hour(int number)
{
    return label_spell(test_arena(), "2020-01-01T00", MONDAY + number * HOUR);
}

static void start(void)
{
    static int count;
    struct dq_error err;
    history_close(history);
    history = test_history(test_printf("%d.db", count++));
    assert_ok(sql_script(history, "PRAGMA synchronous = OFF", &err));
    history_set_clock(history, MONDAY);
}

static void arrive(const char *label, int64_t time, int64_t rows)
{
    struct run *run = test_made_run(label, rows, "min=0");
    run->time = time;
    test_record_run(history, run, true);
}

/* In one sitting, long after. */
static void load(const char *label, int64_t rows)
{
    test_record(history, label, rows, "min=0");
}

static void declare(const char *json)
{
    struct dq_error err;
    struct declaration declaration = {.asset = "a", .schedule = json ? test_json(json) : NULL};
    assert_ok(history_declare(history, declaration, &(bool){false}, &err));
}

static const char *incidents_at(int64_t now)
{
    history_set_clock(history, now);
    return test_incidents(history);
}

static struct incident late_at(int64_t now)
{
    struct dq_error err;
    struct incident_list late;
    history_set_clock(history, now);
    assert_ok(late_list(history, test_arena(), NULL, &late, &err));
    assert_int_equal(late.count, 1);
    return late.items[0];
}

/* It is late from this moment on, and after a rebuild too. */
static void assert_late_from(int64_t deadline, const char *incidents)
{
    struct dq_error err;
    for (int round = 0; round < 2; round++) {
        assert_lacks(incidents_at(deadline - 1), "late");
        assert_string_equal(incidents_at(deadline), incidents);
        assert_int_equal(late_at(deadline).opened, deadline);
        struct prune_request rebuild = {.keep = INT64_MAX, .before = INT64_MAX, .rebuild = true};
        assert_ok(history_prune(history, &rebuild, &(struct prune_outcome){0}, &err));
    }
}

static void assert_never_late(void)
{
    assert_lacks(incidents_at(at("2199")), "late");
}

/* --- Declared */

static void a_partition_is_late_within_the_end_of_its_period(void)
{
    static const struct {
        const char *last, *schedule, *deadline, *late;
    } cases[] = {
        {"2020-01-09", "'1d'", "2020-01-12", "2020-01-10"},
        {"2020-01-09", "{'every': '1d', 'within': '6h'}", "2020-01-11T06", "2020-01-10"},
        {"2020-01-10", "{'every': '1d', 'days': 'mon-fri'}", "2020-01-15", "2020-01-13"},
        {"2020-01-09", "{'every': '1d', 'except': ['2020-01-10', '2020-01-11']}", "2020-01-14",
         "2020-01-12"},
        {"2020-01-09T22", "{'every': '1h', 'within': '0s'}", "2020-01-10", "2020-01-09T23"},
        {"2020-W52", "'1w'", "2021-01-11", "2020-W53"},
        {"2020-01", "{'every': '1mo', 'within': '5d'}", "2020-03-06", "2020-02"},
        {"2020-01-01..2020-01-09", "'1d'", "2020-01-12", "2020-01-10"},
        /* New York's clocks go forward on 8 March, at 02:00. */
        {"2020-03-05", "{'every': '1d', 'zone': 'America/New_York'}", "2020-03-08T05",
         "2020-03-06"},
        {"2020-03-06", "{'every': '1d', 'zone': 'America/New_York'}", "2020-03-09T04",
         "2020-03-07"},
        {"2020-03-08T01", "{'every': '1h', 'zone': 'America/New_York'}", "2020-03-08T09",
         "2020-03-08T03"},
        {"2020-01-11T04Z", "{'every': '1h', 'days': 'mon-fri', 'zone': 'America/New_York'}",
         "2020-01-13T07", "2020-01-13T05Z"},
        {"2020-01-10T00+09", "{'every': '1d', 'days': 'mon-fri'}", "2020-01-14T15",
         "2020-01-13T00+09"},
    };
    for (size_t i = 0; i < DQ_COUNT(cases); i++) {
        start();
        load(cases[i].last, 100);
        declare(cases[i].schedule);
        assert_late_from(at(cases[i].deadline), test_printf("late %s", cases[i].late));
    }
}

static void months_that_go_by_their_ends_stay_so(void)
{
    start();
    load("2020-01-31", 100);
    load("2020-02-29", 100);
    declare("'1mo'");
    load("2020-03-31", 100);
    assert_late_from(at("2020-06-30"), "late 2020-04-30");
}

static void lateness_grows_under_one_id_until_the_last_that_is_due(void)
{
    start();
    load(day(2), 100);
    declare("{'every': '1d', 'days': 'mon-fri', 'until': '2020-01-14'}");
    assert_int_equal(late_at(MONDAY + 5 * DAY).id, late_at(MONDAY + 12 * DAY).id);
    assert_string_equal(incidents_at(MONDAY + 9 * DAY), "late 2020-01-02..2020-01-06 x3");
    assert_string_equal(incidents_at(at("2021")), "late 2020-01-02..2020-01-14 x9");
    load(day(15), 100);
    assert_string_equal(incidents_at(at("2021")), "missing 2020-01-02..2020-01-13 x8");
    declare("{'every': '1d', 'until': '2020-01-01'}");
    assert_string_equal(incidents_at(at("2021")), "");
}

static void a_declared_schedule_says_what_is_a_gap(void)
{
    start();
    load("2020-01-01T03:00:07", 100);
    load("2020-01-02T03:00:02", 100);
    load("2020-01-04T02:59:58", 100);
    assert_string_equal(test_incidents(history), "");
    declare("'1d'");
    assert_string_equal(test_incidents(history), "missing 2020-01-03T03:00:02");
    declare(NULL);
    assert_string_equal(test_incidents(history), "");

    start();
    for (int i = 0; i < 5; i++)
        load(test_printf("2020-03-29T%02d", i + (i > 1)), 100);
    assert_string_equal(test_incidents(history), "missing 2020-03-29T02");
    declare("{'every': '1h', 'zone': 'Europe/Berlin'}");
    assert_string_equal(test_incidents(history), "");
}

static void a_waiver_accepts_what_is_late_now_and_no_more(void)
{
    struct dq_error err;
    struct incident_list reopened;
    start();
    load(day(0), 100);
    declare("'1d'");
    history_set_clock(history, MONDAY + 4 * DAY);
    assert_int_equal(test_waive(history, NULL, NULL, "missing"), 0);
    assert_int_equal(test_waive(history, NULL, NULL, "late"), 1);
    assert_int_equal(test_waive(history, NULL, NULL, NULL), 0);
    assert_string_equal(test_incidents(history), "");
    assert_string_equal(incidents_at(MONDAY + 5 * DAY), "late 2020-01-02");
    load(day(4), 100);
    assert_string_equal(test_incidents(history), "missing 2020-01-02");
    struct waiver revocation = {.id = 1, .asset = "a", .reason = "wrong"};
    assert_ok(history_revoke(history, test_arena(), &revocation, &reopened, &err));
    assert_string_equal(test_incidents(history), "missing 2019-12-31..2020-01-02 x3");
}

static void without_times_the_last_run_is_what_is_late(void)
{
    struct dq_error err;
    start();
    declare("{'every': '1d', 'within': '2h', 'days': 'mon-fri'}");
    assert_late_from(MONDAY + 26 * HOUR, "late -");
    uint64_t first = late_at(MONDAY + 3 * DAY).id;
    arrive(NULL, MONDAY + 4 * DAY, 100);
    assert_late_from(MONDAY + 7 * DAY + 2 * HOUR, "late -");
    assert_int_not_equal(late_at(MONDAY + 8 * DAY).id, first);
    assert_int_equal(test_waive(history, NULL, NULL, NULL), 1);
    assert_string_equal(incidents_at(MONDAY + 8 * DAY), "");
    assert_string_equal(incidents_at(MONDAY + 9 * DAY), "late -");

    start();
    declare("'1h'");
    declare(NULL);
    assert_refused(asset_find(history, "a", &(struct asset_row){0}, &err), "asset");
    declare("'1h'");
    arrive("batch-2", MONDAY, 100);
    arrive("batch-1", MONDAY + HOUR, 100);
    arrive("batch-2", MONDAY + 2 * HOUR, 100);
    assert_late_from(MONDAY + 3 * HOUR, "late -");
}

/* --- Inferred */

static void a_live_feed_that_stops_is_late(void)
{
    start();
    for (int i = 0; i < 10; i++)
        arrive(day(i), MONDAY + (i + 1) * DAY + 5 * HOUR, 100);
    assert_late_from(MONDAY + 12 * DAY, "late 2020-01-09");
    /* Neither a repair nor a backfill makes it fresh, or an archive. */
    for (int i = -30; i < 10; i++)
        arrive(day(i), MONDAY + 20 * DAY, 100);
    assert_late_from(MONDAY + 12 * DAY, "late 2020-01-09");
    /* Nor does catching up once set a habit. */
    for (int i = 10; i < 21; i++)
        arrive(day(i), MONDAY + 21 * DAY, 100);
    assert_late_from(MONDAY + 23 * DAY, "late 2020-01-20");
}

static void forgetting_partitions_does_not_close_lateness(void)
{
    struct dq_error err;
    struct prune_outcome pruned;
    start();
    for (int i = 0; i < 30; i++)
        arrive(day(i), MONDAY + (i + 1) * DAY, 100);
    assert_string_equal(incidents_at(MONDAY + 32 * DAY), "late 2020-01-29");
    assert_ok(history_prune(history, &(struct prune_request){.before = INT64_MAX}, &pruned, &err));
    assert_int_equal(pruned.runs, 6);
    assert_string_equal(test_incidents(history), "late 2020-01-29");
}

static void an_archive_is_never_late(void)
{
    start();
    for (int i = 0; i < 30; i++)
        arrive(day(i), MONDAY + (400 + i / 5 * 5) * DAY, 100); /* at its own pace, but long after */
    assert_never_late();
    start();
    for (int i = 0; i < 30; i++)
        arrive(day(i), MONDAY + (40 + i / 10) * DAY, 100);
    assert_never_late();
    /* A backlog up to yesterday is one too, until something follows it. */
    start();
    for (int i = 0; i < 30; i++)
        arrive(day(i), MONDAY + 30 * DAY + i * 60, 100);
    assert_never_late();
    arrive(day(30), MONDAY + 31 * DAY + HOUR, 100);
    assert_late_from(MONDAY + 33 * DAY, "late 2020-01-30");
}

static void the_usual_lag_is_allowed_for(void)
{
    start();
    for (int i = 0; i < 10; i++)
        arrive(day(i), MONDAY + (i + 6) * DAY, 100);
    assert_late_from(MONDAY + (11 + 6) * DAY, "late 2020-01-09");
    /* Hours that come once a day. */
    start();
    for (int i = 0; i < 96; i++)
        arrive(hour(i), MONDAY + (i / 24 + 1) * DAY + HOUR, 100);
    assert_late_from(MONDAY + (97 + 27) * HOUR, "late 2020-01-03T00");
}

static void runs_at_even_intervals_are_a_schedule(void)
{
    start();
    for (int i = 0; i < 19; i++) {
        for (int retry = 0; i % 7 < 5 && retry <= (i % 4 == 1); retry++) {
            struct run *run = test_made_run(NULL, 100, "min=0");
            run->time = MONDAY + i * DAY + 6 * HOUR + i % 3 * 200 + retry * 900;
            test_record_run(history, run, false);
        }
    }
    assert_late_from(MONDAY + 22 * DAY + 6 * HOUR, "late -");
    start();
    for (int i = 0; i < 20; i++)
        load(NULL, 100);
    assert_never_late();
}

static void days_off_are_no_gaps_once_they_are_learned(void)
{
    start();
    for (int i = 0; i < 12; i++) {
        if (i % 7 < 5 && i != 9)
            load(day(i), 100);
    }
    assert_string_equal(test_incidents(history),
                        "missing 2020-01-08; missing 2020-01-04..2020-01-05 x2");
    load(day(14), 100);
    assert_string_equal(test_incidents(history), "missing 2020-01-08");
    load(day(29), 100);
    assert_string_equal(test_incidents(history),
                        "missing 2020-01-14..2020-01-27 x10; missing 2020-01-08");
}

static void neither_an_outage_nor_a_lost_weekend_is_a_habit(void)
{
    start();
    for (int i = 0; i < 43; i++) {
        if (i < 28 || i % 7 < 5)
            load(day(i), 100);
    }
    assert_string_equal(test_incidents(history),
                        "missing 2020-02-08..2020-02-09 x2; missing 2020-02-01..2020-02-02 x2");
    start();
    for (int i = 0; i < 6; i++)
        load(day(i % 3 + i / 3 * 28), 100);
    assert_string_equal(test_incidents(history), "missing 2020-01-02..2020-01-26 x25");
}

/* --- Quiet hours */

static void quiet_weekends_are_thin_only_against_their_own_kind(void)
{
    for (int order = 0; order < 2; order++) {
        start();
        for (int step = 0; step < 70; step++) {
            int i = order ? 69 - step : step;
            load(day(i), (i % 7 < 5 ? 1000 : 100) + i);
        }
        assert_string_equal(test_incidents(history), "");
    }
    load(day(68), 10);
    load(day(65), 100);
    load(day(9), 0);
    assert_string_equal(test_incidents(history),
                        "thin 2020-03-07; thin 2020-03-04; thin 2020-01-08");
}

static void quiet_nights_are_learned_within_days(void)
{
    start();
    for (int i = 0; i < 4 * 24; i++)
        load(hour(i), i % 24 == 3 ? 0 : i % 24 < 6 ? 50 : 1000);
    assert_string_equal(test_incidents(history), "");
    load(hour(96), 5);
    assert_string_equal(test_incidents(history), "thin 2020-01-03T00");
}

static void a_feed_that_thins_out_never_becomes_usual(void)
{
    for (int rows = 0; rows <= 100; rows += 100) {
        for (int good = 5; good < 12; good++) {
            start();
            for (int i = 0; i < 60; i++)
                load(day(i), i < good ? 1000 : rows);
            assert_string_equal(test_incidents(history),
                                test_printf("thin %s..%s x%d", day(good), day(59), 60 - good));
        }
    }
    start();
    for (int i = 0; i < 70; i++)
        load(day(i), i < 21 || i % 7 < 5 ? 1000 : 100);
    assert_contains(test_incidents(history), "thin 2020-03-07..2020-03-08 x2; thin 2020-02-29");
    declare("{'every': '1d', 'days': 'mon-fri'}");
    assert_string_equal(test_incidents(history), "");
    history_close(history);
}

TESTS(TEST(a_partition_is_late_within_the_end_of_its_period),
      TEST(months_that_go_by_their_ends_stay_so),
      TEST(lateness_grows_under_one_id_until_the_last_that_is_due),
      TEST(a_declared_schedule_says_what_is_a_gap),
      TEST(a_waiver_accepts_what_is_late_now_and_no_more),
      TEST(without_times_the_last_run_is_what_is_late), TEST(a_live_feed_that_stops_is_late),
      TEST(forgetting_partitions_does_not_close_lateness), TEST(an_archive_is_never_late),
      TEST(the_usual_lag_is_allowed_for), TEST(runs_at_even_intervals_are_a_schedule),
      TEST(days_off_are_no_gaps_once_they_are_learned),
      TEST(neither_an_outage_nor_a_lost_weekend_is_a_habit),
      TEST(quiet_weekends_are_thin_only_against_their_own_kind),
      TEST(quiet_nights_are_learned_within_days), TEST(a_feed_that_thins_out_never_becomes_usual))
