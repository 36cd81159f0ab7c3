/* Random runs are made twice: into a history, and into an outbox from which another history takes
 * them in another order. The two must say the same. */
#include <stdio.h>

#include "db/prune.h"
#include "db/sql.h"
#include "engine/run/validate.h"
#include "engine/workflows/import/import.h"
#include "tests/support/histories.h"

enum { MOST_RUNS = 40, HOURS = 5, SEEDS = 8 };

struct world {
    uint64_t random;
    bool has_key, is_in_order;
    const char *folder;
    struct history *direct, *imported;
    const char *files[MOST_RUNS];
    size_t count;
};

static size_t pick(struct world *world, size_t choices)
{
    return test_random(&world->random) % choices;
}

static struct world start(uint64_t seed, bool is_in_order)
{
    static int worlds;
    const char *name = test_printf("w%d", worlds++);
    return (struct world){.random = seed,
                          .has_key = seed % 2,
                          .is_in_order = is_in_order,
                          .folder = name,
                          .direct = test_history(test_printf("%s-direct.db", name)),
                          .imported = test_history(test_printf("%s-imported.db", name))};
}

/* No amount ends in 0, which a history keeps in its text but never gives back. */
static const char *write_data(struct world *world, size_t rows, size_t bad, size_t level)
{
    struct buffer text = {0};
    buffer_puts(&text, "id,amount,shop,mail\n");
    for (size_t i = 0; i < rows; i++)
        buffer_printf(&text, "%zu,%s%zu.%zu5,%s,m%zu@x.org\n", i, i < bad ? "-" : "",
                      level + pick(world, 20), pick(world, 10), i < bad ? "Køge" : "\"a,b\"", i);
    const char *path =
        test_write(test_printf("%s/%zu.csv", world->folder, world->count), buffer_text(&text));
    buffer_free(&text);
    return path;
}

static const json_t *schema_with(const struct world *world, const char *checks)
{
    return test_json(
        test_printf("{'name': 'a', 'columns': [{'name': 'id', 'type': 'Int64', 'primary_key': %s},"
                    " {'name': 'amount', 'type': 'Decimal(10, 2)', 'checks': [%s]},"
                    " {'name': 'shop', 'type': 'String'}, {'name': 'mail', 'type': 'String', "
                    "'sensitive': true}]}",
                    world->has_key ? "true" : "false", checks));
}

static struct run *make_run(const struct request *request, const struct run_context *context,
                            bool skips)
{
    struct dq_error err;
    struct run *run = NULL;
    if (skips) {
        assert_ok(validate_skip(request, context, "its parent failed", &run, &err));
        assert_ok(validate_record(request, context, run, DQ_OK, &err));
    } else if (validate(request, context, &run, &err) != DQ_OK) {
        assert_lacks(err.message, "the run was not");
    }
    assert_non_null(run);
    return run;
}

static void run_twice(struct world *world, struct request request, const char *path, bool skips)
{
    request.source = (struct location){.paths = &path, .n_paths = 1};
    request.labels = test_json(test_printf("{'n': '%zu'}", world->count));
    request.threads = 1;
    run_free(make_run(&request, &(struct run_context){.history = world->direct}, skips));
    struct run *run = make_run(
        &request, &(struct run_context){.outbox = test_path(test_printf("%s/out", world->folder))},
        skips);
    world->files[world->count++] = test_printf(
        "%s", dq_json_text(dq_json_member(dq_json_member(run->extra, "outbox"), "file")));
    run_free(run);
}

/* With a key, no row goes away: a direct run would follow it, and an imported one count it. */
static void run_at_random(struct world *world)
{
    static const char *const checks[] = {"'min=0'", "'min=0'", "'min=0'", "'min=-99'", ""};
    static const size_t sizes[] = {40, 40, 36, 3};
    struct request request = {.schema = schema_with(world, checks[pick(world, DQ_COUNT(checks))]),
                              .structure_only = pick(world, 8) == 0,
                              .replace = world->is_in_order && pick(world, 4) == 0};
    int hour = (int)pick(world, HOURS);
    if (pick(world, 8) == 0)
        request.partitions =
            test_json(test_printf("['%s', '%s']", test_hour(hour), test_hour(hour + 1)));
    else if (pick(world, 10) == 0)
        request.partition = test_printf("%s..%s", test_hour(hour), test_hour(hour + 1));
    else
        request.partition = test_hour(hour);
    const char *path = write_data(world, world->has_key ? 40 : sizes[pick(world, DQ_COUNT(sizes))],
                                  pick(world, 2) * pick(world, 6), 1);
    run_twice(world, request, pick(world, 10) == 0 ? "/absent.csv" : path, pick(world, 12) == 0);
}

static dq_status count_added(void *added, enum import_outcome outcome, const struct run *run,
                             const char *why, struct dq_error *err)
{
    (void)run;
    *(size_t *)added += outcome == IMPORT_ADDED;
    return outcome > IMPORT_KNOWN ? dq_fail(err, "%s", why) : DQ_OK;
}

/* The files arrive in a random order, and under names that hide their times and ids. */
static void deliver(struct world *world, size_t instalments)
{
    struct dq_error err;
    size_t added = 0;
    const char *inbox = test_path(test_printf("%s/in", world->folder));
    struct import_request request = {
        .paths = &inbox, .n_paths = 1, .listen = count_added, .context = &added};
    for (size_t left = world->count; left > 0; left--) {
        size_t chosen = pick(world, left);
        test_write_bytes(test_printf("%s/in/%zu.dqrun", world->folder, left),
                         test_read(world->files[chosen]));
        world->files[chosen] = world->files[left - 1];
        if (left == 1 || pick(world, world->count) < instalments - 1)
            assert_ok(import_results(world->imported, &request, &err));
    }
    assert_int_equal(added, world->count);
}

/* Every column of every row, but for those named in `ignored`. */
static const char *dump(struct history *history, const char *sql, const char *ignored)
{
    sqlite3_stmt *query = NULL;
    struct buffer text = {0};
    assert_int_equal(sqlite3_prepare_v2(history->db, sql, -1, &query, NULL), SQLITE_OK);
    while (sqlite3_step(query) == SQLITE_ROW) {
        for (int i = 0; i < sqlite3_column_count(query); i++) {
            const char *name = sqlite3_column_name(query, i);
            char word[64];
            snprintf(word, sizeof word, " %s ", name);
            if (!strstr(ignored, word))
                buffer_printf(&text, "%s=%s ", name,
                              sqlite3_column_type(query, i) == SQLITE_NULL
                                  ? "NULL"
                                  : (const char *)sqlite3_column_text(query, i));
        }
        buffer_putc(&text, '\n');
    }
    sqlite3_finalize(query);
    return arena_take_text(test_arena(), &text);
}

static void assert_same(struct world *world, const char *sql, const char *ignored)
{
    const char *imported = dump(world->imported, sql, ignored);
    const char *direct = dump(world->direct, sql, ignored);
    size_t line = 0, at = 0;
    for (; imported[at] && imported[at] == direct[at]; at++)
        line = imported[at] == '\n' ? at + 1 : line;
    if (imported[at] != direct[at])
        fail_with(test_printf("%s: %s\nimported: %.300s\ndirect: %.300s", world->folder, sql,
                              imported + DQ_MAX(line + 150, at) - 150,
                              direct + DQ_MAX(line + 150, at) - 150),
                  __FILE__, __LINE__);
}

#define NUMBER(run) "(SELECT labels ->> 'n' FROM runs WHERE id = " run ")"

static void assert_same_runs(struct world *world)
{
    /* A note on lost rows tells what was known when the run was recorded. */
    assert_same(
        world,
        "SELECT *, json_remove(extra, '$.imported'), json_remove(source_options, '$.version'),"
        " (SELECT json FROM documents WHERE id = schema),"
        " (SELECT json FROM documents WHERE id = metadata) FROM runs ORDER BY time, micros",
        test_printf(" id time micros duration_ms extra schema metadata source_options"
                    " watched_through watched_from %s ",
                    world->is_in_order ? "" : "notes anomalies"));
    assert_same(world,
                "SELECT" NUMBER("run") " AS n, * FROM results JOIN rules ON id = rule"
                                       " ORDER BY n, position",
                " run rule id followed ");
    assert_same(world, "SELECT" NUMBER("run") " AS n, * FROM profiles ORDER BY n, position",
                " run ");
    assert_same(world, "SELECT" NUMBER("run") " AS n, * FROM covers ORDER BY n, label", " run ");
    assert_same(world,
                "SELECT" NUMBER("run") " AS n, *, hex(sample), hex(keys) FROM evidence"
                                       " ORDER BY n, position",
                " run sample keys ");
    assert_same(
        world,
        "SELECT" NUMBER("run") " AS n, json, hex(packed) AS ratings FROM measures ORDER BY n",
        world->is_in_order ? "" : " ratings ");
}

static void assert_same_conclusions(struct world *world)
{
    assert_string_equal(test_incidents(world->imported), test_incidents(world->direct));
    assert_same(
        world,
        "SELECT label, mark, runs, overtaken, status, partial, error, rows, failed_rows," NUMBER(
            "run") " FROM partitions JOIN states ON id = state ORDER BY place",
        "");
    assert_same(
        world,
        "SELECT label, name, status, failed, superseded, lost_by_key + lost_by_count," NUMBER(
            "run") " FROM partitions JOIN verdicts USING (state)"
                   " JOIN rules ON id = rule ORDER BY place, position",
        "");
}

static void finish(struct world *world)
{
    struct dq_error err;
    struct prune_outcome outcome;
    assert_same_runs(world);
    assert_same_conclusions(world);
    assert_ok(history_prune(
        world->imported,
        &(struct prune_request){.keep = MOST_RUNS, .before = INT64_MAX, .rebuild = true}, &outcome,
        &err));
    assert_same_conclusions(world);
    history_close(world->direct);
    history_close(world->imported);
}

static void play(uint64_t seeds, size_t instalments)
{
    for (uint64_t seed = 1; seed <= seeds; seed++) {
        struct world world = start(seed, instalments == 1);
        while (world.count < 14)
            run_at_random(&world);
        deliver(&world, instalments);
        finish(&world);
    }
}

static void one_import_gives_what_direct_runs_do(void)
{
    play(SEEDS, 1);
}

static void so_do_instalments_in_any_order(void)
{
    play(SEEDS, 7);
}

static void one_import_finds_the_anomalies_that_direct_runs_do(void)
{
    struct world world = start(2, true);
    for (int day = 1; day <= 20; day++)
        run_twice(&world,
                  (struct request){.schema = schema_with(&world, ""),
                                   .partition = test_printf("2026-11-%02d", day)},
                  write_data(&world, 200, 0, day == 19 ? 5000 : 50), false);
    deliver(&world, 1);
    assert_contains(
        dump(world.imported, "SELECT anomalies FROM runs WHERE label = '2026-11-19'", ""),
        "amount");
    finish(&world);
}

TESTS(TEST(one_import_gives_what_direct_runs_do), TEST(so_do_instalments_in_any_order),
      TEST(one_import_finds_the_anomalies_that_direct_runs_do))
