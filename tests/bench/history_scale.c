/* What the opening screen, `status` and recording cost in a history of 100,000 runs, against one of
 * 1,000. Each is timed as CPU time, from opening the history to closing it.
 *
 * usage: history_scale FOLDER */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "db/queries.h"
#include "db/sql.h"
#include "model/base/calendar.h"
#include "model/watch/measures.h"

enum { ASSETS = 50, RULES = 12, COLUMNS = 8, REPEATS = 200, FIRST_HOUR = 490000 };

struct bench {
    char path[4096];
    int hours;    /* that each asset starts with */
    int recorded; /* runs since */
};

typedef dq_status job(struct history *history, struct arena *arena, struct bench *bench,
                      struct dq_error *err);

/* A failing run also has nulls in its first column, which is an anomaly. */
static bool fill_measures(struct run *run, bool fails)
{
    struct measures *measures = run->measures = ARENA_NEW(&run->arena, struct measures, 1);
    struct column_measures *columns = ARENA_NEW(&run->arena, struct column_measures, COLUMNS);
    run->columns = ARENA_NEW(&run->arena, struct column_profile, COLUMNS);
    if (!measures || !columns || !run->columns)
        return false;
    *measures = (struct measures){
        .rows = run->rows, .is_whole = true, .columns = columns, .n_columns = COLUMNS};
    for (size_t i = 0; i < COLUMNS; i++) {
        columns[i] = (struct column_measures){.name = arena_printf(&run->arena, "column_%zu", i),
                                              .type = "Int64",
                                              .kind = VALUES_NUMBER,
                                              .nulls = fails && i == 0 ? 1000 : 0,
                                              .distinct = 1000,
                                              .sampled = 1000,
                                              .has_quantiles = true};
        for (size_t at = 0; at < QUANTILES; at++)
            columns[i].quantiles[at] = (double)(at * 100) + (double)(run->time / 3600 % 11);
        if (!columns[i].name)
            return false;
        run->columns[run->n_columns++] =
            (struct column_profile){.name = columns[i].name, .nulls = columns[i].nulls};
    }
    return true;
}

static dq_status fill_run(struct run *run, int asset, int hour, bool fails, struct dq_error *err)
{
    struct buffer label = {0};
    run->time = (int64_t)(FIRST_HOUR + hour) * 3600;
    format_datetime(&label, run->time, UNIT_SECOND, false);
    run->partition = arena_take_text(&run->arena, &label);
    run->asset = arena_printf(&run->arena, "asset_%d", asset);
    run->rows = 3000 + hour % 24 * 100;
    run->schema = arena_keep(&run->arena, json_pack("{ss}", "name", run->asset));
    run->rules = ARENA_NEW(&run->arena, struct rule_result, RULES);
    for (; run->rules && run->n_rules < RULES; run->n_rules++) {
        bool failed = fails && run->n_rules == 0;
        run->rules[run->n_rules] =
            (struct rule_result){.id = arena_printf(&run->arena, "column_%zu|min", run->n_rules),
                                 .definition_hash = run->n_rules + 1,
                                 .status = failed ? RULE_FAILED : RULE_PASSED,
                                 .failed = failed ? 40 : 0,
                                 .tested = run->rows};
    }
    run_settle(run);
    return run->partition && run->schema && run->rules && fill_measures(run, fails)
               ? DQ_OK
               : dq_no_memory(err);
}

static dq_status record(struct history *history, int asset, int hour, bool fails,
                        struct dq_error *err)
{
    struct run *run = run_new();
    dq_status status = run ? fill_run(run, asset, hour, fails, err) : dq_no_memory(err);
    if (status == DQ_OK)
        status = history_record(history, run, false, err);
    run_free(run);
    return status;
}

/* The first asset has always failed, and every fifth has for six hours. */
static dq_status fill(struct history *history, struct arena *arena, struct bench *bench,
                      struct dq_error *err)
{
    (void)arena;
    dq_status status = DQ_OK;
    DQ_TRY(sql_begin_writing(history, err));
    for (int i = 0; status == DQ_OK && i < bench->hours * ASSETS; i++) {
        int asset = i % ASSETS, hour = i / ASSETS;
        status = record(history, asset, hour,
                        asset == 0 || (asset % 5 == 0 && hour >= bench->hours - 6), err);
    }
    return sql_finish(history, status, err);
}

static dq_status status_job(struct history *history, struct arena *arena, struct bench *bench,
                            struct dq_error *err)
{
    (void)bench;
    return history_incidents(history, arena, &(struct incident_filter){.with_anomalies = true},
                             &(struct incident_list){0}, err);
}

static dq_status screen_job(struct history *history, struct arena *arena, struct bench *bench,
                            struct dq_error *err)
{
    (void)bench;
    DQ_TRY(history_assets(history, arena, RECENT_LIMIT, &(struct asset_list){0}, err));
    return history_incidents(history, arena,
                             &(struct incident_filter){.with_waived = true, .with_anomalies = true},
                             &(struct incident_list){0}, err);
}

static dq_status record_job(struct history *history, struct arena *arena, struct bench *bench,
                            struct dq_error *err)
{
    (void)arena;
    int turn = bench->recorded++;
    return record(history, turn % ASSETS, bench->hours + turn / ASSETS, true, err);
}

static double cpu_milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static double measure(struct bench *bench, job *work, enum history_mode mode, int repeats)
{
    double start = cpu_milliseconds();
    for (int i = 0; i < repeats; i++) {
        struct dq_error err;
        struct arena arena = {0};
        struct history *history = NULL;
        if (history_open(bench->path, mode, &history, &err) != DQ_OK ||
            work(history, &arena, bench, &err) != DQ_OK) {
            fprintf(stderr, "%s\n", err.message);
            exit(2);
        }
        history_close(history);
        arena_free(&arena);
    }
    return (cpu_milliseconds() - start) / repeats;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        job *work;
        enum history_mode mode;
    } jobs[] = {{"opening screen", screen_job, HISTORY_READ},
                {"status", status_job, HISTORY_READ},
                {"recording", record_job, HISTORY_WRITE}};
    if (argc != 2) {
        fputs("usage: history_scale FOLDER\n", stderr);
        return 2;
    }
    struct bench benches[] = {{.hours = 1000 / ASSETS}, {.hours = 100000 / ASSETS}};
    for (size_t i = 0; i < DQ_COUNT(benches); i++) {
        snprintf(benches[i].path, sizeof benches[i].path, "%s/scale-%zu.db", argv[1], i);
        unlink(benches[i].path);
        measure(&benches[i], fill, HISTORY_CREATE, 1);
    }
    bool within = true;
    printf("%-16s %12s %14s %6s\n", "", "1,000 runs", "100,000 runs", "ratio");
    for (size_t i = 0; i < DQ_COUNT(jobs); i++) {
        double small = measure(&benches[0], jobs[i].work, jobs[i].mode, REPEATS);
        double large = measure(&benches[1], jobs[i].work, jobs[i].mode, REPEATS);
        printf("%-16s %9.2f ms %11.2f ms %6.2f\n", jobs[i].name, small, large, large / small);
        within = within && large <= 3 * small;
    }
    return within ? 0 : 1;
}
