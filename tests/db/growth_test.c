/* Recording a run takes the same work in a long history as in a short one. Work is counted in steps
 * of SQLite's virtual machine, so no clock is involved. */
#include "db/sql.h"
#include "model/triage/label.h"
#include "tests/support/histories.h"

/* Both are longer than what a run always looks at: RECENT_LIMIT partitions. */
enum { SHORT = 200, LONG = 800, SAMPLE = 20 };

/* A history whose partitions from 0 to `length` - 1 have failed. */
struct backlog {
    struct history *history;
    int length;
    bool irregular; /* no two distances between its partitions are the same */
};

static const char *label_of(const struct backlog *backlog, int number)
{
    int64_t seconds = backlog->irregular ? (int64_t)number * number : (int64_t)number * 3600;
    return label_spell(test_arena(), "2026-12-01T00:00:00", 1800000000 + seconds);
}

static void record(const struct backlog *backlog, int number, const char *rules)
{
    struct run *run = test_made_run(label_of(backlog, number), 100, rules);
    for (size_t i = 0; i < run->n_rules; i++)
        run->rules[i].cause = test_json("[{'column': 'c', 'value': 1}]");
    if (run->n_rules > 1 && run->rules[1].failed > 0)
        run->rules[1].failed = COUNT_UNKNOWN;
    test_record_run(backlog->history, run, false);
}

/* The steps since the last call. */
static int64_t take_steps(const struct history *history)
{
    int64_t steps = 0;
    for (sqlite3_stmt *each = NULL; (each = sqlite3_next_stmt(history->db, each));)
        steps += sqlite3_stmt_status(each, SQLITE_STMTSTATUS_VM_STEP, true);
    return steps;
}

/* Each goes on from the history that the one before left. */
static const struct sweep {
    const char *name, *rules;
    int halves, offset; /* it starts `offset` partitions after so many halves of the backlog */
    int stride;
} sweeps[] = {
    {"appending", "min=2 max=1", .halves = 2, .stride = 1},
    {"the same result", "min=2 max=1", .stride = 1},
    {"fewer failing rows", "min=1 max=1", .stride = 1},
    {"more failing rows", "min=2 max=1", .stride = 1},
    {"fewer in the middle", "min=1 max=1", .halves = 1, .stride = 1},
    {"passing", "min=0 max=0", .stride = 1},
    {"failing again", "min=2 max=1", .stride = 1},
    {"passing after an earlier incident", "min=0 max=0", .offset = SAMPLE + 5, .stride = 1},
    {"every other passing", "min=0 max=0", .offset = 2 * SAMPLE + 6, .stride = 2},
    {"passing from the end", "min=0 max=0", .halves = 2, .offset = SAMPLE - 1, .stride = -1},
    {"errors", "error", .halves = 1, .stride = 1},
    {"a loosened rule", "min@2=0 max=1", .halves = 1, .stride = 1},
};

static void measure(struct backlog backlog, int64_t *steps)
{
    struct dq_error err;
    backlog.history = test_history(test_printf("%d-%d.db", backlog.length, backlog.irregular));
    assert_ok(sql_begin_writing(backlog.history, &err));
    for (int i = 0; i < backlog.length; i++)
        record(&backlog, i, "min=2 max=1");
    take_steps(backlog.history);
    for (size_t i = 0; i < DQ_COUNT(sweeps); i++) {
        int first = backlog.length * sweeps[i].halves / 2 + sweeps[i].offset;
        for (int run = 0; run < SAMPLE; run++)
            record(&backlog, first + run * sweeps[i].stride, sweeps[i].rules);
        steps[i] = take_steps(backlog.history);
    }
    assert_ok(sql_finish(backlog.history, DQ_OK, &err));
    history_close(backlog.history);
}

static void assert_no_growth(bool irregular)
{
    int64_t few[DQ_COUNT(sweeps)], many[DQ_COUNT(sweeps)];
    measure((struct backlog){.length = SHORT, .irregular = irregular}, few);
    measure((struct backlog){.length = LONG, .irregular = irregular}, many);
    for (size_t i = 0; i < DQ_COUNT(sweeps); i++) {
        if (many[i] > few[i] + few[i] / 10)
            fail_msg("%s: %d steps grew to %d", sweeps[i].name, (int)few[i], (int)many[i]);
    }
}

static void a_long_incident_adds_no_work(void)
{
    assert_no_growth(false);
}

static void partitions_without_a_rhythm_add_no_work(void)
{
    assert_no_growth(true);
}

/* An hourly feed with quiet nights and no weekends, live until it stops. */
static void measure_feed(int weeks, int64_t *recording, int64_t *asking)
{
    const int64_t monday = 1577664000;
    struct dq_error err;
    struct history *history = test_history(test_printf("feed-%d.db", weeks));
    assert_ok(sql_begin_writing(history, &err));
    for (int hour = 0; hour < weeks * 168; hour++) {
        int64_t time = monday + hour * INT64_C(3600);
        if (hour == (weeks - 1) * 168)
            take_steps(history);
        if (hour % 168 >= 120)
            continue;
        struct run *run = test_made_run(label_spell(test_arena(), "2020-01-01T00", time),
                                        hour % 24 < 6 ? 10 : 100, "min=0");
        run->time = time + 4000;
        test_record_run(history, run, false);
    }
    *recording = take_steps(history);
    assert_ok(history_assets(history, test_arena(), RECENT_LIMIT, &(struct asset_list){0}, &err));
    assert_true(strncmp(test_incidents(history), "late ", 5) == 0);
    *asking = take_steps(history);
    assert_ok(sql_finish(history, DQ_OK, &err));
    history_close(history);
}

static void a_schedule_adds_no_work(void)
{
    int64_t recording[2], asking[2];
    measure_feed(10, &recording[0], &asking[0]);
    measure_feed(16, &recording[1], &asking[1]);
    assert_in_range(recording[1], 1, recording[0] + recording[0] / 10);
    assert_int_equal(asking[1], asking[0]);
}

TESTS(TEST(a_schedule_adds_no_work), TEST(a_long_incident_adds_no_work),
      TEST(partitions_without_a_rhythm_add_no_work))
