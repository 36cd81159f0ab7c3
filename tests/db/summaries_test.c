/* The tables that recording keeps up are always those that a rebuild from scratch gives. */
#include <stdlib.h>

#include "db/bookkeeping.h"
#include "db/prune.h"
#include "db/schedules.h"
#include "db/sql.h"
#include "tests/support/histories.h"

static void dump_rows(struct history *history, const char *select, struct buffer *out)
{
    struct dq_error err;
    struct query query = query_start(history, test_arena(), PLAIN_SQL(select), &err);
    while (query_next(&query)) {
        for (int i = 0; i < sqlite3_column_count(query.statement); i++) {
            struct bytes value = query_blob(&query);
            for (size_t at = 0; at < value.size; at++)
                buffer_putc(out, value.data[at] ? value.data[at] : '~');
            buffer_putc(out, '|');
        }
        buffer_putc(out, '\n');
    }
    assert_ok(query_end(&query));
}

static const char *dump(struct history *history)
{
    struct buffer text = {0};
    dump_rows(history, "SELECT * FROM assets", &text);
    dump_rows(history, "SELECT * FROM steps", &text);
    dump_rows(history, "SELECT * FROM weekdays WHERE kept OR skipped", &text);
    dump_rows(history, "SELECT * FROM findings ORDER BY series, place", &text);
    dump_rows(history, "SELECT * FROM incidents ORDER BY series, head, waiver", &text);
    dump_rows(history,
              "SELECT series, head, waiver, id, origin, opened, first_label, last_label, "
              "partitions, widest FROM identities",
              &text);
    dump_rows(history, "SELECT count(*) FROM events", &text);
    dump_rows(history,
              "SELECT label, runs, mark, usual_rows, baseline_rows, overtaken, streaks, run, "
              "status, error_since, rows, is_shared, own_rows,"
              " schema_since, schema_replaced, quiet, arrived, named_arrival"
              " FROM partitions JOIN states ON id = state"
              " ORDER BY place",
              &text);
    return arena_take_text(test_arena(), &text);
}

/* The rebuild is undone, so that a slip in the upkeep cannot hide behind it. */
static void assert_equal_to_rebuild(struct history *history)
{
    struct dq_error err;
    const char *kept_up = dump(history);
    assert_ok(sql_begin_writing(history, &err));
    assert_ok(summaries_rebuild(history, &err));
    assert_string_equal(dump(history), kept_up);
    assert_int_equal(sql_finish(history, DQ_CANCELLED, &err), DQ_CANCELLED);
}

/* Each incident has an id of its own, and they are those that the events leave open or waived. No
 * event repeats the one before, and someone who heard only the news knows of each open incident. */
static void assert_events_tell_all(struct history *history)
{
    static const char *const wrongs[] = {
        "SELECT (SELECT count(*) FROM incidents) - count(DISTINCT id)"
        " FROM identities JOIN incidents USING (asset, series, head, waiver)",
        "WITH newest AS (SELECT max(id), incident, type FROM events GROUP BY incident)"
        " SELECT count(*) FROM (SELECT incident, type FROM newest WHERE type != 1"
        " UNION ALL SELECT id, iif(waiver, 2, 0) FROM identities)"
        " GROUP BY incident, type HAVING count(*) != 2",
        "SELECT count(*) FROM (SELECT type, waiver, lag(type, 1, 1) OVER own AS was,"
        " lag(waiver) OVER own AS had FROM events WINDOW own AS (PARTITION BY incident ORDER BY "
        "id))"
        " WHERE type = was AND (type != 2 OR waiver = had)",
        "SELECT count(*) FROM identities AS i WHERE NOT waiver AND (SELECT type FROM events"
        " WHERE origin = i.origin AND is_news AND type != 2 ORDER BY id DESC) IS NOT 0",
    };
    for (size_t i = 0; i < DQ_COUNT(wrongs); i++) {
        struct dq_error err;
        int64_t wrong = 0;
        assert_ok(sql_number(history, PLAIN_SQL(wrongs[i]), &wrong, &err));
        if (wrong != 0)
            fail_with(wrongs[i], __FILE__, __LINE__);
    }
}

/* A backfill, if `backfill_from` is an hour. */
static void record_at_random(struct history *history, const char *label, int backfill_from,
                             uint64_t *seed)
{
    static const char *const outcomes[] = {
        "min=0 max=0", "min=3 max=0",           "min=5 max=0",   "min=7 max=2",
        "min=2 max=0", "min=skip max=0",        "min@2=0 max=0", "min@2=1 max=0",
        "max=0",       "min=0 max=0 x|extra=1", "error",         "skipped"};
    static const int64_t rows[] = {0, 10, 30, 100, 110, 120, 130, 400, COUNT_UNKNOWN};
    int64_t size = rows[test_random(seed) % DQ_COUNT(rows)];
    struct run *run = test_made_run(label, size, outcomes[test_random(seed) % DQ_COUNT(outcomes)]);
    if (run->n_rules > 0 && test_random(seed) % 2)
        run->rules[0].cause = test_json(test_printf("[{'column': 'c', 'value': %d}]", (int)size));
    if (test_random(seed) % 8 == 0)
        run->time -= (int64_t)(test_random(seed) % 100);
    if (backfill_from >= 0)
        test_backfill(run, backfill_from, 2 + backfill_from % 5, 1 + backfill_from % 3 / 2);
    test_record_run(history, run, test_random(seed) % 8 == 0);
}

static void act_at_random(struct history *history, int hours, uint64_t *seed)
{
    struct dq_error err;
    int hour = (int)(test_random(seed) % (uint64_t)hours), choice = (int)(test_random(seed) % 200);
    if (choice < 14) {
        test_waive(history, test_hour(hour), test_hour(hour + choice % 4),
                   choice % 3 ? NULL : "min");
    } else if (choice < 18) {
        const char *incidents = test_incidents(history);
        struct prune_request request = {.keep = 1, .before = INT64_MAX};
        assert_ok(history_prune(history, &request, &(struct prune_outcome){0}, &err));
        assert_string_equal(test_incidents(history), incidents);
    } else if (choice >= 192) {
        record_at_random(history,
                         test_printf("%s..%s", test_hour(hour), test_hour(hour + choice % 8)), -1,
                         seed);
    } else {
        record_at_random(history, choice < 20 ? NULL : test_hour(hour), choice >= 160 ? hour : -1,
                         seed);
    }
}

static uint64_t rounds(void)
{
    const char *more = getenv("DQVIEW_TEST_SEEDS");
    return more ? strtoull(more, NULL, 10) : 3;
}

static void backfills_in_any_order_give_the_same_tables(void)
{
    struct dq_error err;
    for (uint64_t round = 0; round < rounds(); round++) {
        uint64_t seed = round + 1;
        struct history *history = test_history(test_printf("%d.db", (int)round));
        assert_ok(sql_script(history, "PRAGMA synchronous = OFF", &err));
        test_record(history, test_hour(0), 100, "min=0");
        for (int step = 1; step <= 120; step++) {
            act_at_random(history, round % 3 == 0 ? 8 : 60, &seed);
            assert_events_tell_all(history);
            if (step == 105 && round % 2)
                record_at_random(history, "not a time", -1, &seed);
            if (step % 15 == 0)
                assert_equal_to_rebuild(history);
        }
        assert_true(strlen(test_incidents(history)) > 0);
        history_close(history);
    }
}

/* Most runs fail, so incidents are long. Few counts and causes make ties common. */
static void fail_at_random(struct history *history, const char *label, uint64_t *seed)
{
    static const char *const outcomes[] = {"min=0", "min=skip", "min=1", "min=1", "min=1",
                                           "min=2", "min=2",    "min=2", "min=3", "min=3"};
    struct run *run = test_made_run(label, 100, outcomes[test_random(seed) % DQ_COUNT(outcomes)]);
    int cause = (int)(test_random(seed) % 4);
    if (cause > 0)
        run->rules[0].cause = test_json(test_printf("[{'column': 'c', 'value': %d}]", cause));
    if (run->rules[0].failed > 0 && test_random(seed) % 12 == 0)
        run->rules[0].failed = COUNT_UNKNOWN;
    test_record_run(history, run, false);
}

/* Undone too, and far cheaper than a rebuild, so that it can follow every run. */
static void assert_incidents_add_up(struct history *history)
{
    static const char select[] = "SELECT * FROM incidents ORDER BY series, head, waiver";
    struct dq_error err;
    struct buffer kept_up = {0}, added_up = {0};
    int64_t series = 0;
    dump_rows(history, select, &kept_up);
    assert_ok(sql_begin_writing(history, &err));
    assert_ok(sql_script(history, "DELETE FROM incidents", &err));
    assert_ok(sql_number(history, PLAIN_SQL("SELECT series FROM findings"), &series, &err));
    assert_ok(incidents_add_up(history, "a", (uint64_t)series, PLACES_ALL, &err));
    dump_rows(history, select, &added_up);
    assert_string_equal(arena_take_text(test_arena(), &kept_up),
                        arena_take_text(test_arena(), &added_up));
    assert_int_equal(sql_finish(history, DQ_CANCELLED, &err), DQ_CANCELLED);
}

static void long_incidents_add_up_after_every_run(void)
{
    struct dq_error err;
    for (uint64_t round = 0; round < rounds(); round++) {
        uint64_t seed = round + 1;
        struct history *history = test_history(test_printf("long%d.db", (int)round));
        assert_ok(sql_script(history, "PRAGMA synchronous = OFF", &err));
        for (int step = 1; step <= 300; step++) {
            int number = (int)(test_random(&seed) % 16);
            const char *label = test_printf("p%d", number);
            if (round % 3 > 0 && step % 12 == 0)
                test_waive(history, label, test_printf("p%d", number + 5), NULL);
            else
                fail_at_random(history, label, &seed);
            assert_incidents_add_up(history);
            assert_events_tell_all(history);
        }
        assert_equal_to_rebuild(history);
        history_close(history);
    }
}

/* A rebuild finds the rhythm by the same shortcuts, so this asks the definition itself. */
static void the_rhythm_is_the_shortest_common_distance(void)
{
    struct dq_error err;
    for (uint64_t round = 0; round < 4 * rounds(); round++) {
        uint64_t seed = round + 1;
        struct history *history = test_history(test_printf("rhythm%d.db", (int)round));
        assert_ok(sql_script(history, "PRAGMA synchronous = OFF", &err));
        test_record(history, round % 2 ? NULL : test_hour(0), 100, "min=0");
        for (int step = 0; step < 30; step++) {
            const char *hour = test_hour((int)(test_random(&seed) % 60));
            test_record(history, step % 5 ? hour : test_printf("%s:00", hour), 100, "min=0");
            int64_t right = 0;
            assert_ok(sql_number(history,
                                 PLAIN_SQL("SELECT timed AND step = (SELECT coalesce(min(step), 0)"
                                           " FROM steps WHERE 3 * count >="
                                           " (SELECT sum(count) FROM steps)) FROM assets"),
                                 &right, &err));
            assert_true(right);
        }
        history_close(history);
    }
}

/* Sundays are mostly off, and Saturdays and mornings quiet. */
static void deliver_at_random(struct history *history, int per_day, int slot, uint64_t *seed)
{
    const int64_t monday = 1577664000;
    int64_t time = monday + slot * SECONDS_PER_DAY / per_day;
    int weekday = slot / per_day % 7;
    if (weekday == 6 && test_random(seed) % 16)
        return;
    int64_t rows = weekday == 5 || slot % per_day == 1 ? 100 : 1000;
    struct run *run = test_made_run(label_spell(test_arena(), "2020-01-01T00", time),
                                    rows * (int64_t)(test_random(seed) % 12) / 8, "min=0");
    run->time = time + (int64_t)(test_random(seed) % 200000);
    test_record_run(history, run, test_random(seed) % 4 == 0);
}

static void weeks_in_any_order_give_the_same_schedule(void)
{
    static const char *const schedules[] = {
        NULL, NULL, "'1d'", "{'every': '12h', 'days': 'mon-fri', 'zone': 'Asia/Tokyo'}"};
    struct dq_error err;
    for (uint64_t round = 0; round < 2 * rounds(); round++) {
        uint64_t seed = round + 1;
        int per_day = 1 + (int)(round % 2), slots = 60 * per_day;
        struct history *history = test_history(test_printf("weeks%d.db", (int)round));
        assert_ok(sql_script(history, "PRAGMA synchronous = OFF", &err));
        for (int step = 0; step < slots + 20; step++) {
            int slot = round % 3 == 0   ? step
                       : round % 3 == 1 ? slots - 1 - step
                                        : step * 37 % slots;
            deliver_at_random(history, per_day, step < slots ? slot : step * 7 % slots, &seed);
            if (step % 25 == 24) {
                const char *json = schedules[test_random(&seed) % DQ_COUNT(schedules)];
                struct declaration own = {.asset = "a", .schedule = json ? test_json(json) : NULL};
                assert_ok(history_declare(history, own, &(bool){false}, &err));
            }
            if (step % 6 == 5)
                assert_equal_to_rebuild(history);
        }
        history_close(history);
    }
}

TESTS(TEST(weeks_in_any_order_give_the_same_schedule),
      TEST(the_rhythm_is_the_shortest_common_distance),
      TEST(backfills_in_any_order_give_the_same_tables),
      TEST(long_incidents_add_up_after_every_run))
