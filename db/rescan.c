#include "db/bookkeeping.h"

#include <stdlib.h>

#include "db/states.h"
#include "db/sums.h"
#include "model/triage/label.h"

/* A partition as the last scan left it. */
struct stop {
    struct bytes place;
    struct partition_state partition;
    int64_t state, usual_rows;
    const char *streaks;
};

struct rescan {
    struct history *history;
    const struct asset_row *asset;
    struct dq_error *err;
    bool by_difference;     /* incidents follow each finding; else they are added up at the end */
    struct arena arenas[2]; /* this stop's and the one before, in turn */
    size_t n_stops;
    struct stop previous;        /* with the streaks that it hands on now */
    bool streaks_differ;         /* from those that it handed on before */
    int64_t window[THIN_WINDOW]; /* a ring of row counts */
    size_t n_counts;
    struct buffer series;     /* uint64_t: those whose incidents need work at the end */
    struct buffer last_place; /* that was rewritten */
    int64_t more_failing;
};

static struct arena *scan_arena(struct rescan *scan)
{
    return &scan->arenas[scan->n_stops % 2];
}

#define STOP_SELECT                                                                                \
    "SELECT place, label, mark, usual_rows, streaks, " STATE_COLUMNS                               \
    " FROM partitions JOIN states ON states.id = state"

/* `out->place.data` is NULL if there is none. */
static dq_status read_stop(struct rescan *scan, struct sql sql, struct stop *out)
{
    *out = (struct stop){.streaks = "[]"};
    struct query query = query_start(scan->history, scan_arena(scan), sql, scan->err);
    if (query_next(&query)) {
        out->place = query_blob(&query);
        out->partition.label = query_text(&query);
        out->partition.mark = query_enum(&query, MARK_FAILED);
        out->usual_rows = query_int(&query);
        out->streaks = query_name(&query);
        out->state = state_read(&query, &out->partition);
    }
    return query_end(&query);
}

/* Picks up what the partitions before `low` hand on. */
static dq_status start_before(struct rescan *scan, struct bytes low)
{
    struct sql sql = SQL(STOP_SELECT " WHERE asset = ? AND place < ? ORDER BY place DESC LIMIT 1",
                         sql_text(scan->asset->name), sql_blob(low));
    DQ_TRY(read_stop(scan, sql, &scan->previous));
    struct query query = query_start(
        scan->history, NULL,
        SQL("SELECT rows FROM (SELECT rows, place FROM partitions JOIN states ON id = state"
            " WHERE asset = ? AND place < ? AND label IS NOT NULL ORDER BY place DESC LIMIT ?)"
            " ORDER BY place",
            sql_text(scan->asset->name), sql_blob(low), sql_int(THIN_WINDOW)),
        scan->err);
    while (query_next(&query))
        scan->window[scan->n_counts++ % THIN_WINDOW] = query_count(&query);
    return query_end(&query);
}

static dq_status next_stop(struct rescan *scan, struct stop *out)
{
    struct bytes after = scan->previous.place.data ? scan->previous.place : PLACE_LOWEST;
    scan->n_stops++;
    arena_reset(scan_arena(scan));
    DQ_TRY(read_stop(scan,
                     SQL(STOP_SELECT " WHERE asset = ? AND place > ? ORDER BY place LIMIT 1",
                         sql_text(scan->asset->name), sql_blob(after)),
                     out));
    if (out->place.data && bytes_compare(out->place, after) <= 0)
        return sql_damaged(scan->history, "its partitions are out of order", scan->err);
    return DQ_OK;
}

static dq_status load_acceptances(struct rescan *scan, const char *label,
                                  struct surroundings *around)
{
    struct query query = query_start(scan->history, scan_arena(scan),
                                     SQL("SELECT waiver, series, fingerprint FROM waived_findings"
                                         " WHERE asset = ? AND label IS ? ORDER BY waiver",
                                         sql_text(scan->asset->name), sql_text(label)),
                                     scan->err);
    while (query_next(&query)) {
        struct acceptance accepted = {.waiver = query_int(&query)};
        accepted.series = query_hash(&query);
        accepted.fingerprint = query_hash(&query);
        query_add(&query, &accepted, sizeof accepted);
    }
    around->accepted = query_take(&query, sizeof *around->accepted, &around->n_accepted);
    return query_end(&query);
}

static dq_status load_accepted_gaps(struct rescan *scan, const char *label,
                                    struct surroundings *around)
{
    int64_t from = 0, to = 0;
    if (!label_time(around->previous, &from) || !label_time(label, &to) ||
        steps_missing(from, to, around->step) == 0)
        return DQ_OK;
    struct query query = query_start(
        scan->history, scan_arena(scan),
        SQL("SELECT waiver, from_time, to_time FROM waived_gaps"
            " WHERE asset = ? AND to_time > ? AND from_time < ? ORDER BY from_time, waiver",
            sql_text(scan->asset->name), sql_int(from), sql_int(to)),
        scan->err);
    while (query_next(&query)) {
        struct accepted_gap gap = {.waiver = query_int(&query)};
        gap.from = query_time(&query);
        gap.to = query_time(&query);
        query_add(&query, &gap, sizeof gap);
    }
    around->accepted_gaps =
        query_take(&query, sizeof *around->accepted_gaps, &around->n_accepted_gaps);
    return query_end(&query);
}

static dq_status judge_stop(struct rescan *scan, struct stop *stop, struct findings *out)
{
    struct arena *arena = scan_arena(scan);
    struct surroundings around = {.previous = scan->previous.partition.label,
                                  .step = scan->asset->step,
                                  .usual_rows = stop->usual_rows};
    DQ_TRY(
        streaks_unpack(scan->history, arena, scan->previous.streaks, &around.streaks, scan->err));
    DQ_TRY(load_acceptances(scan, stop->partition.label, &around));
    DQ_TRY(load_accepted_gaps(scan, stop->partition.label, &around));
    DQ_TRY(state_load_verdicts(scan->history, arena, stop->state, &stop->partition, scan->err));
    return findings_of(arena, &stop->partition, &around, out, scan->err);
}

static dq_status store_findings(struct rescan *scan, struct bytes place,
                                const struct findings *findings)
{
    const char *asset = scan->asset->name;
    if (scan->by_difference)
        return findings_update(scan->history, scan_arena(scan), asset, place, findings,
                               &scan->series, scan->err);
    return findings_replace(scan->history, asset, place, findings, &scan->series, scan->err);
}

static dq_status rewrite_stop(struct rescan *scan, struct stop *stop)
{
    struct findings findings;
    DQ_TRY(judge_stop(scan, stop, &findings));
    const char *streaks = streaks_pack(scan_arena(scan), &findings.streaks);
    if (!streaks)
        return dq_no_memory(scan->err);
    scan->streaks_differ = strcmp(streaks, stop->streaks) != 0;
    stop->streaks = streaks;
    scan->more_failing +=
        (findings.mark >= MARK_RULE_CHANGED) - (stop->partition.mark >= MARK_RULE_CHANGED);
    scan->last_place.size = 0;
    buffer_append(&scan->last_place, stop->place.data, stop->place.size);
    DQ_TRY(store_findings(scan, stop->place, &findings));
    return sql_run(scan->history,
                   SQL("UPDATE partitions SET mark = ?, usual_rows = ?, streaks = ?"
                       " WHERE asset = ? AND place = ?",
                       sql_int(findings.mark), sql_int(stop->usual_rows), sql_text(streaks),
                       sql_text(scan->asset->name), sql_blob(stop->place)),
                   scan->err);
}

/* Past the change, the first partition has a new neighbour, and the next THIN_WINDOW have other
 * row counts before them. Beyond those, only streaks carry it on. */
static dq_status walk(struct rescan *scan, struct place_range changed)
{
    DQ_TRY(start_before(scan, changed.low));
    for (size_t past = 0; past < THIN_WINDOW || scan->streaks_differ;) {
        struct stop stop;
        DQ_TRY(next_stop(scan, &stop));
        if (!stop.place.data)
            break;
        past += bytes_compare(stop.place, changed.high) > 0;
        int64_t rows = stop.partition.rows, was_usual = stop.usual_rows;
        stop.usual_rows =
            usual_rows_if_thin(rows, scan->window, DQ_MIN(scan->n_counts, THIN_WINDOW));
        if (past <= 1 || scan->streaks_differ || stop.usual_rows != was_usual)
            DQ_TRY(rewrite_stop(scan, &stop));
        if (stop.partition.label)
            scan->window[scan->n_counts++ % THIN_WINDOW] = rows;
        scan->previous = stop;
    }
    return DQ_OK;
}

static int compare_series(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(uint64_t));
}

static dq_status settle_series(struct rescan *scan, uint64_t series, struct place_range rewritten)
{
    const char *asset = scan->asset->name;
    if (scan->by_difference)
        return ledger_join(
            &(struct ledger){scan->history, scan_arena(scan), asset, series, scan->err}, rewritten);
    return incidents_add_up(scan->history, asset, series, rewritten, scan->err);
}

static dq_status walk_and_settle(struct rescan *scan, struct place_range changed)
{
    DQ_TRY(walk(scan, changed));
    DQ_TRY(buffer_status(&scan->series, scan->err));
    DQ_TRY(buffer_status(&scan->last_place, scan->err));
    struct place_range rewritten = {changed.low, buffer_bytes(&scan->last_place)};
    uint64_t *series = (uint64_t *)scan->series.data;
    size_t count = scan->series.size / sizeof *series;
    if (count > 0)
        qsort(series, count, sizeof *series, compare_series);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || series[i] != series[i - 1])
            DQ_TRY(settle_series(scan, series[i], rewritten));
    }
    DQ_TRY(overview_update_recent(scan->history, scan_arena(scan), scan->asset->name, scan->err));
    return sql_run(scan->history,
                   SQL("UPDATE assets SET failing = failing + ? WHERE name = ?",
                       sql_int(scan->more_failing), sql_text(scan->asset->name)),
                   scan->err);
}

static dq_status rescan(struct rescan *scan, struct place_range changed)
{
    dq_status status = walk_and_settle(scan, changed);
    arena_free(&scan->arenas[0]);
    arena_free(&scan->arenas[1]);
    buffer_free(&scan->series);
    buffer_free(&scan->last_place);
    return status;
}

dq_status rescan_partition(struct history *history, const struct asset_row *asset,
                           struct bytes place, struct dq_error *err)
{
    struct rescan scan = {.history = history, .asset = asset, .err = err, .by_difference = true};
    return rescan(&scan, (struct place_range){place, place});
}

dq_status rescan_range(struct history *history, const struct asset_row *asset,
                       struct place_range changed, struct dq_error *err)
{
    struct rescan scan = {.history = history, .asset = asset, .err = err};
    return rescan(&scan, changed);
}

dq_status rescan_asset(struct history *history, const struct asset_row *asset, struct dq_error *err)
{
    DQ_TRY(
        sql_run(history, SQL("DELETE FROM findings WHERE asset = ?", sql_text(asset->name)), err));
    DQ_TRY(
        sql_run(history, SQL("DELETE FROM incidents WHERE asset = ?", sql_text(asset->name)), err));
    return rescan_range(history, asset, PLACES_ALL, err);
}
