#include "db/bookkeeping.h"

#include <stdlib.h>

#include "db/states.h"
#include "db/sums.h"

/* A partition as the last scan left it. */
struct stop {
    struct bytes place;
    struct partition_state partition;
    int64_t state, baseline_rows;
    struct sizing sizing;
    bool is_quiet; /* its rows stay out of the window */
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
    const char *furthest;        /* the last label, or an earlier range that ends later */
    bool streaks_differ;         /* from those that it handed on before */
    int64_t window[THIN_WINDOW]; /* a ring of baseline_rows */
    size_t n_counts;
    struct quiet_week quiet;
    size_t n_unsettled;       /* how many more of them must pass before the window is as it was */
    struct buffer series;     /* uint64_t: those whose incidents need work at the end */
    struct buffer last_place; /* that was rewritten */
    int64_t more_failing;
    dq_status order_status;
};

static struct arena *scan_arena(struct rescan *scan)
{
    return &scan->arenas[scan->n_stops % 2];
}

#define STOP_SELECT                                                                                \
    "SELECT place, label, mark, usual_rows, baseline_rows, streaks, " STATE_COLUMNS                \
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
        out->sizing.usual_rows = query_int(&query);
        out->baseline_rows = query_count(&query);
        out->streaks = query_name(&query);
        out->state = state_read(&query, &out->partition);
    }
    return query_end(&query);
}

/* Only a range A..B reaches past the partitions that follow it. The label is copied. */
static dq_status note_furthest(struct rescan *scan, const char *label)
{
    struct time_span known, span;
    if (label_span(scan->furthest, &known) && span_is_range(known) && label_span(label, &span) &&
        known.end > span.end)
        label = scan->furthest;
    scan->furthest = label ? arena_strdup(scan_arena(scan), label) : NULL;
    return scan->furthest || !label ? DQ_OK : dq_no_memory(scan->err);
}

/* The row counts before `place`, among the places of the same class as `class`. */
static dq_status load_window(struct rescan *scan, struct bytes class, struct bytes place)
{
    struct sql_value asset = sql_text(scan->asset->name);
    DQ_TRY(quiet_load(scan->history, scan->asset->name, &scan->quiet, scan->err));
    struct query query =
        query_start(scan->history, NULL,
                    SQL("SELECT baseline_rows FROM (SELECT baseline_rows, place"
                        " FROM partitions INDEXED BY baselines"
                        " WHERE asset = ?1 AND place >= substr(?2, 1, 1) AND place < ?4"
                        " AND baseline_rows IS NOT NULL AND NOT quiet ORDER BY place DESC LIMIT ?3)"
                        " ORDER BY place",
                        asset, sql_blob(class), sql_int(THIN_WINDOW), sql_blob(place)),
                    scan->err);
    while (query_next(&query))
        scan->window[scan->n_counts++ % THIN_WINDOW] = query_count(&query);
    return query_end(&query);
}

static struct thin_window window_for(const struct rescan *scan, const char *label)
{
    struct schedule schedule = asset_schedule(scan->asset);
    return (struct thin_window){scan->window, DQ_MIN(scan->n_counts, THIN_WINDOW),
                                scan->asset->timed ? quiet_share_of(&scan->quiet, &schedule, label)
                                                   : 1};
}

/* Picks up what the partitions before `low` hand on. */
static dq_status start_before(struct rescan *scan, struct bytes low)
{
    struct sql_value asset = sql_text(scan->asset->name);
    struct sql sql = SQL(STOP_SELECT " WHERE asset = ? AND place < ? ORDER BY place DESC LIMIT 1",
                         asset, sql_blob(low));
    struct time_span span = {.end = INT64_MAX};
    struct label_list ranges;
    DQ_TRY(read_stop(scan, sql, &scan->previous));
    label_span(scan->previous.partition.label, &span);
    DQ_TRY(
        labels_read(scan->history, scan_arena(scan),
                    SQL("SELECT label" RANGES_REACHING " ORDER BY reach DESC, place DESC LIMIT 1",
                        asset, sql_int(span.end), sql_blob(low)),
                    &ranges, scan->err));
    scan->furthest = ranges.count > 0 ? ranges.items[0] : NULL;
    DQ_TRY(note_furthest(scan, scan->previous.partition.label));
    return load_window(scan, scan->previous.place, low);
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

static dq_status load_gap(struct rescan *scan, const char *label, struct surroundings *around)
{
    DQ_TRY(rhythm_find_gap(scan->history, scan->asset, around->previous, label, &around->gap,
                           scan->err));
    if (around->gap.step == 0)
        return DQ_OK;
    return gaps_accepted(scan->history, scan_arena(scan), scan->asset->name, around->gap,
                         &around->accepted_gaps, scan->err);
}

/* A failure sticks in `order_status`. */
static bool precedes(void *context, int64_t run, int64_t other)
{
    struct rescan *scan = context;
    bool answer = false;
    if (scan->order_status == DQ_OK)
        scan->order_status = stored_run_precedes(scan->history, run, other, &answer, scan->err);
    return answer;
}

static dq_status judge_stop(struct rescan *scan, struct stop *stop, struct findings *out)
{
    struct arena *arena = scan_arena(scan);
    DQ_TRY(ranges_overtake(scan->history, arena, scan->asset, &stop->partition,
                           &stop->partition.overtaken, scan->err));
    struct surroundings around = {.previous = scan->furthest,
                                  .sizing = stop->sizing,
                                  .schedule = asset_schedule(scan->asset),
                                  .precedes = precedes,
                                  .context = scan};
    DQ_TRY(
        streaks_unpack(scan->history, arena, scan->previous.streaks, &around.streaks, scan->err));
    DQ_TRY(load_acceptances(scan, stop->partition.label, &around));
    DQ_TRY(load_gap(scan, stop->partition.label, &around));
    DQ_TRY(state_load_verdicts(scan->history, arena, stop->state, &stop->partition, scan->err));
    DQ_TRY(findings_of(arena, &stop->partition, &around, out, scan->err));
    return scan->order_status;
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
    if (findings.baseline_rows != stop->baseline_rows)
        scan->n_unsettled = THIN_WINDOW + 1;
    stop->baseline_rows = findings.baseline_rows;
    scan->more_failing +=
        (findings.mark >= MARK_ROWS_LOST) - (stop->partition.mark >= MARK_ROWS_LOST);
    scan->last_place.size = 0;
    buffer_append(&scan->last_place, stop->place.data, stop->place.size);
    DQ_TRY(store_findings(scan, stop->place, &findings));
    return sql_run(
        scan->history,
        SQL("UPDATE partitions SET mark = ?, usual_rows = ?, baseline_rows = ?,"
            " overtaken = ?, streaks = ?, quiet = ?, named_arrival = iif(?, ?, NULL)"
            " WHERE asset = ? AND place = ?",
            sql_int(findings.mark), sql_int(stop->sizing.usual_rows),
            sql_count(stop->baseline_rows), sql_int(stop->partition.overtaken), sql_text(streaks),
            sql_int(stop->is_quiet), sql_int(stop->place.data[0] == PLACE_NATURAL),
            sql_int(stop->partition.arrived), sql_text(scan->asset->name), sql_blob(stop->place)),
        scan->err);
}

/* Labels that are no times stand aside from those that are, and so does the unnamed partition. */
static void begin_class(struct rescan *scan, const struct stop *stop)
{
    struct bytes before = scan->previous.place;
    if (before.size > 0 && before.data[0] == stop->place.data[0])
        return;
    scan->previous.streaks = "[]";
    scan->furthest = NULL;
    scan->streaks_differ = false;
    scan->n_counts = scan->n_unsettled = 0;
}

/* Past the change, the first partition has a new neighbour. Beyond it, only streaks and the window
 * of row counts carry the change on. */
static dq_status walk(struct rescan *scan, struct place_range changed)
{
    DQ_TRY(start_before(scan, changed.low));
    for (size_t past = 0; past == 0 || scan->streaks_differ || scan->n_unsettled > 0;) {
        struct stop stop;
        DQ_TRY(next_stop(scan, &stop));
        if (!stop.place.data)
            break;
        begin_class(scan, &stop);
        past += bytes_compare(stop.place, changed.high) > 0;
        int64_t was_usual = stop.sizing.usual_rows;
        struct thin_window window = window_for(scan, stop.partition.label);
        stop.sizing = partition_sizing(&stop.partition, window);
        stop.is_quiet = window.share < 1;
        if (past <= 1 || scan->streaks_differ || stop.sizing.usual_rows != was_usual ||
            (stop.partition.is_shared && stop.sizing.kept_rows != stop.baseline_rows))
            DQ_TRY(rewrite_stop(scan, &stop));
        if (stop.baseline_rows != COUNT_UNKNOWN && !stop.is_quiet) {
            scan->window[scan->n_counts++ % THIN_WINDOW] = stop.baseline_rows;
            scan->n_unsettled -= scan->n_unsettled > 0;
        }
        DQ_TRY(note_furthest(scan, stop.partition.label));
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
    DQ_TRY(sql_run(history,
                   SQL("UPDATE assets SET failing = (SELECT count(*) FROM partitions"
                       " WHERE asset = name AND mark >= ?) WHERE name = ?",
                       sql_int(MARK_ROWS_LOST), sql_text(asset->name)),
                   err));
    DQ_TRY(
        sql_run(history, SQL("DELETE FROM findings WHERE asset = ?", sql_text(asset->name)), err));
    DQ_TRY(
        sql_run(history, SQL("DELETE FROM incidents WHERE asset = ?", sql_text(asset->name)), err));
    DQ_TRY(identities_note_all(
        history,
        SQL("SELECT series, head, waiver FROM identities WHERE asset = ? AND kind != ?",
            sql_text(asset->name), sql_int(INCIDENT_LATE)),
        err));
    DQ_TRY(quiet_update(history, asset, ALL_TIMES, &(bool){false}, err));
    return rescan_range(history, asset, PLACES_ALL, err);
}

dq_status sizing_of_new_run(struct history *history, const struct asset_row *asset,
                            const char *label, int64_t rows, int64_t *usual_rows,
                            struct dq_error *err)
{
    struct rescan scan = {.history = history, .asset = asset, .err = err};
    struct bytes place;
    dq_status status = asset_place(scan_arena(&scan), asset, label, &place, err);
    if (status == DQ_OK)
        status = load_window(&scan, place, place);
    *usual_rows = thin_usual_rows(rows, window_for(&scan, label));
    arena_free(scan_arena(&scan));
    return status;
}
