/* Partitions side by side leave what they would one by one. */
#include "engine/run/convoy.h"

#include "db/sql.h"
#include "engine/run/replay.h"
#include "engine/workflows/backlog.h"
#include "tests/support/lake.h"

/* --- The order of trips */

enum { TRIPS = 400, THREADS = 4, MEMORY = 8000, HELD = 300 };

struct traffic {
    atomic_size_t under_way, made, arrived;
    size_t fails_at;
};

static bool needs_room(size_t item)
{
    return item % 50 == 20;
}

static dq_status work(void *job, struct trip *trip, struct dq_error *err)
{
    struct traffic *traffic = job;
    if (needs_room(trip->item))
        DQ_TRY(convoy_give_way(trip->context.progress, err));
    bool is_alone = trip->resources.threads == THREADS;
    size_t others = traffic->under_way++, ahead = trip->item - traffic->arrived;
    bool is_right = is_alone ? others == 0 && ahead == 0 && trip->resources.memory == MEMORY
                             : !needs_room(trip->item) && others < THREADS &&
                                   trip->resources.memory <= MEMORY / THREADS + 1 &&
                                   ahead <= MEMORY / 8 / HELD + THREADS;
    *(bool *)trip->data = is_right;
    trip->held = HELD;
    traffic->made += !is_alone;
    traffic->under_way--;
    return DQ_OK;
}

static dq_status arrive(void *job, struct trip *trip, dq_status rc, struct dq_error *err)
{
    struct traffic *traffic = job;
    if (trip->item == traffic->fails_at)
        return dq_fail(err, "enough");
    if (rc != DQ_OK || trip->item != traffic->arrived++ || !*(bool *)trip->data)
        return dq_fail(err, "trip %zu went wrong", trip->item);
    return DQ_OK;
}

static dq_status travel(struct traffic *traffic, struct dq_error *err)
{
    static const struct convoy_ops ops = {.size = sizeof(bool), .work = work, .arrive = arrive};
    struct standing_cache cache = {0};
    struct request resources = {.threads = THREADS, .memory = MEMORY};
    struct convoy convoy = {
        .ops = &ops, .job = traffic, .count = TRIPS, .cache = &cache, .resources = &resources};
    dq_status rc = convoy_run(&convoy, err);
    arena_free(&cache.arena);
    return rc;
}

static void trips_arrive_in_order_and_within_the_memory(void)
{
    struct dq_error err;
    struct traffic traffic = {.fails_at = TRIPS};
    assert_ok(travel(&traffic, &err));
    assert_int_equal(traffic.arrived, TRIPS);
    assert_true(traffic.made >= TRIPS - TRIPS / 50);
    traffic = (struct traffic){.fails_at = 130};
    assert_refused(travel(&traffic, &err), "enough");
    assert_int_equal(traffic.arrived, 130);
}

static dq_status validate_day(void *job, struct trip *trip, struct dq_error *err)
{
    const char **paths = job;
    struct request request = {.source = {.paths = &paths[trip->item], .n_paths = 1},
                              .schema_path = paths[3]};
    return validate_unrecorded(&request, &trip->context, &trip->run, err);
}

static dq_status check_threads(void *job, struct trip *trip, dq_status rc, struct dq_error *err)
{
    (void)job;
    bool is_right = trip->resources.threads == (trip->item == 1 ? THREADS : 1);
    return is_right ? rc : dq_fail(err, "trip %zu had other threads", trip->item);
}

static void a_large_partition_has_every_thread(void)
{
    static const struct convoy_ops ops = {.work = validate_day, .arrive = check_threads};
    struct dq_error err;
    struct standing_cache cache = {0};
    lake_start();
    struct buffer big = {0};
    buffer_puts(&big, "id,n,padding\n");
    for (int row = 0; row < 1000; row++)
        buffer_printf(&big, "%d,1,%9000s\n", row, "x");
    test_write_bytes("big.csv", buffer_bytes(&big));
    buffer_free(&big);
    const char *paths[] = {test_path("lake/2026-01-01.csv"), test_path("big.csv"),
                           test_path("lake/2026-01-03.csv"), test_path("n.json")};
    assert_ok(convoy_run(&(struct convoy){.ops = &ops,
                                          .job = paths,
                                          .count = 3,
                                          .cache = &cache,
                                          .resources = &(struct request){.threads = THREADS}},
                         &err));
    arena_free(&cache.arena);
}

/* --- The history */

static int append_row(void *text, int count, char **values, char **names)
{
    (void)names;
    for (int i = 0; i < count; i++)
        buffer_printf(text, "%s%c", values[i], i + 1 < count ? ' ' : '\n');
    return 0;
}

static const char *ask(struct history *history, const char *sql)
{
    struct buffer text = {0};
    assert_int_equal(sqlite3_exec(history->db, sql, append_row, &text, NULL), SQLITE_OK);
    return arena_take_text(test_arena(), &text);
}

/* Every value of every table but those that the clock decides, and the order of the runs' times. */
static const char *contents(struct history *history)
{
    const char *selects = ask(
        history, "SELECT format('SELECT %s FROM %s;', group_concat(format('quote(%s)', c.name)),"
                 " t.name) FROM sqlite_schema AS t, pragma_table_info(t.name) AS c"
                 " WHERE t.type = 'table' AND c.name NOT IN ('time', 'micros', 'duration_ms',"
                 " 'arrived', 'opened', 'source_options') AND (t.name, c.name) NOT IN (VALUES"
                 " ('schema_uses', 'first_time'), ('schema_uses', 'last_time'),"
                 " ('assets', 'last_time')) GROUP BY t.name");
    return ask(history, test_printf("%s SELECT id FROM runs ORDER BY time, micros, id", selects));
}

static dq_status hear(void *heard, const struct run_outcome *outcome, struct dq_error *err)
{
    (void)err;
    buffer_printf(heard, "%s %d %d %s\n", outcome->partition,
                  outcome->run ? (int)outcome->run->id : 0, (int)outcome->previous,
                  outcome->failure ? outcome->failure : "");
    return DQ_OK;
}

static void load_one_by_one(struct backlog *backlog, struct run_context context,
                            const struct run_listener *listener)
{
    struct dq_error err;
    context.schema = backlog->schema;
    for (size_t i = 0; i < backlog->count; i++) {
        struct request request = backlog->request;
        struct run *run = NULL;
        bool stands = false;
        request.partition = backlog->partitions[i];
        assert_ok(pattern_fill(test_arena(), &request, &err));
        assert_ok(run_stands(&backlog->cache, &request, &context, &stands, &err));
        dq_status rc = stands ? DQ_OK : validate(&request, &context, &run, &err);
        assert_ok(outcome_report(listener, (struct run_outcome){.partition = request.partition},
                                 run, rc, &err));
    }
}

/* With no threads, one by one. */
static void load(struct history *history, size_t threads, struct buffer *heard)
{
    struct dq_error err;
    struct backlog backlog;
    struct run_context context = {.history = history};
    const char *pattern = test_path("lake/{partition}.csv");
    struct request request = {.source = {.paths = &pattern, .n_paths = 1},
                              .schema_path = test_path("n.json"),
                              .threads = threads};
    assert_ok(backlog_plan(&backlog, &request, NULL, &err));
    if (threads == 0)
        load_one_by_one(&backlog, context, &(struct run_listener){hear, heard});
    else
        assert_ok(backlog_run(&backlog, &context, &(struct run_listener){hear, heard}, &err));
    backlog_free(&backlog);
}

static void replay_failing(struct history *history, size_t threads, struct buffer *heard)
{
    struct dq_error err;
    struct replay_targets targets;
    struct replay replay = {
        .changes.threads = threads, .context.history = history, .listener = {hear, heard}};
    assert_ok(replay_choose(history, test_arena(),
                            &(struct replay_choice){.range.asset = "n", .failing = true}, &targets,
                            &err));
    size_t step = threads == 0 ? 1 : targets.count;
    for (size_t i = 0; i < targets.count; i += step)
        assert_ok(replay_run(&replay, (struct replay_targets){targets.items + i, step}, &err));
}

/* A first load, one after some files have changed, and a replay. Gives all that they left. */
static const char *live_through(int days, size_t threads, const char *must_hold)
{
    struct dq_error err;
    struct history *history = NULL;
    struct buffer heard = {0};
    lake_fill(days, 0);
    assert_ok(history_open(test_path("history.db"), HISTORY_CREATE, &history, &err));
    assert_ok(sql_script(history, "PRAGMA synchronous = OFF", &err));
    load(history, threads, &heard);
    lake_fill(days, 1);
    load(history, threads, &heard);
    replay_failing(history, threads, &heard);
    assert_string_equal(ask(history, must_hold), "1\n");
    buffer_puts(&heard, contents(history));
    history_close(history);
    return arena_take_text(test_arena(), &heard);
}

static void assert_as_one_by_one(int days, const char *must_hold)
{
    const char *expected = live_through(days, 0, must_hold);
    for (size_t threads = 1; threads <= THREADS; threads += THREADS - 1) {
        const char *found = live_through(days, threads, must_hold);
        size_t at = 0;
        while (expected[at] && expected[at] == found[at])
            at++;
        at -= DQ_MIN(at, 80);
        assert_string_equal(test_printf("%.200s", found + at),
                            test_printf("%.200s", expected + at));
    }
}

static void the_history_is_that_of_one_by_one(void)
{
    test_shell("(echo n; seq -50 48) > known.csv");
    lake_write_schema(0, "{'rule': 'foreign_key', 'columns': ['n'], 'mostly': 0.9, 'references':"
                         " {'source': 'known.csv', 'columns': ['n']}}");
    /* More days than a batch or a baseline holds, with incidents of six kinds. */
    assert_as_one_by_one(70, "SELECT count(DISTINCT kind) >= 6 FROM events");
}

static void so_it_is_with_keys_of_earlier_partitions(void)
{
    lake_write_schema(0, "{'rule': 'unique_across_partitions', 'columns': ['id'], 'within': 2}");
    assert_as_one_by_one(10, "SELECT count(*) > 0 FROM results JOIN rules ON rules.id = rule"
                             " WHERE name LIKE 'unique_across%' AND failed > 0");
}

static void a_partition_that_is_named_twice_meets_its_first_replay(void)
{
    struct dq_error err;
    struct buffer heard = {0};
    struct replay replay = {.listener = {hear, &heard}};
    struct replay_target twice[] = {{"n", "2026-01-02"}, {"n", "2026-01-02"}};
    lake_start();
    test_shell(LAKE_LOAD);
    assert_ok(history_open(test_path("history.db"), HISTORY_WRITE, &replay.context.history, &err));
    assert_ok(replay_run(&replay, (struct replay_targets){twice, 2}, &err));
    assert_string_equal(buffer_text(&heard), "2026-01-02 4 2 \n2026-01-02 5 4 \n");
    buffer_free(&heard);
    history_close(replay.context.history);
}

/* Nothing can be recorded for the second day. */
static void a_run_that_cannot_be_recorded_spares_the_rest_of_its_batch(void)
{
    struct dq_error err;
    struct history *history = NULL;
    lake_start();
    assert_ok(history_open(test_path("history.db"), HISTORY_CREATE, &history, &err));
    ask(history, "CREATE INDEX bad ON runs"
                 " (iif(label = '2026-01-02', abs(-9223372036854775807 - length(label) / 10), 0))");
    struct outcome outcome = lake_expect(LAKE_LOAD, 2, "1 passed; 2 failed; 3 passed");
    assert_contains(outcome.err, "n 2026-01-02: the run was not recorded");
    assert_string_equal(ask(history, "SELECT id, label FROM runs"), "1 2026-01-01\n2 2026-01-03\n");
    history_close(history);
}

static void each_run_goes_to_an_outbox_once(void)
{
    lake_start();
    lake_expect(LAKE_LOAD " --outbox box --history history.db", 1, "1 passed; 2 failed; 3 passed");
    assert_string_equal(test_shell("find box -type f | wc -l").out, "3\n");
    assert_int_equal(json_array_size(outcome_json(test_shell("dqview runs --format json"))), 3);
}

TESTS(TEST(trips_arrive_in_order_and_within_the_memory), TEST(a_large_partition_has_every_thread),
      TEST(the_history_is_that_of_one_by_one), TEST(so_it_is_with_keys_of_earlier_partitions),
      TEST(a_partition_that_is_named_twice_meets_its_first_replay),
      TEST(a_run_that_cannot_be_recorded_spares_the_rest_of_its_batch),
      TEST(each_run_goes_to_an_outbox_once))
