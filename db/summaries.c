#include "db/bookkeeping.h"

#include "db/states.h"

/* A run being taken into its partitions. */
struct intake {
    struct history *history;
    struct run *run;
    int64_t schema;
    bool replace;
    struct dq_error *err;
    struct arena arena;
    struct asset_row asset;
    int64_t dropped;          /* runs */
    struct time_span resized; /* around the partitions that are new or have other rows now */
    bool is_reordered;        /* the asset's partitions got new places */
    bool has_noted_losses;
};

static dq_status count_runs(struct history *history, const char *asset, struct bytes place,
                            int64_t more, struct dq_error *err)
{
    return sql_run(history,
                   SQL("UPDATE partitions SET runs = runs + ? WHERE asset = ? AND place = ?",
                       sql_int(more), sql_text(asset), sql_blob(place)),
                   err);
}

/* A failure outlives the run that found it: the checkpoint keeps its verdict. A run that began
 * later stays, even if it was recorded first. A backfill stays for its other partitions. */
static dq_status drop_earlier_runs(struct intake *intake, const struct partition_state *partition,
                                   int64_t *dropped)
{
    struct history *history = intake->history;
    const struct run *run = intake->run;
    struct sql drop = SQL("DELETE FROM runs WHERE asset = ? AND label IS ? AND NOT backfill"
                          " AND (time, micros, id) < (?, ?, ?)",
                          sql_text(run->asset), sql_text(partition->label), sql_int(run->time),
                          sql_int(run->micros), sql_int(run->id));
    DQ_TRY(sql_run(history, drop, intake->err));
    *dropped = sqlite3_changes64(history->db);
    intake->dropped += *dropped;
    drop.text = "DELETE FROM covers WHERE asset = ? AND label = ?"
                " AND (SELECT time, micros, id FROM runs WHERE id = run) < (?, ?, ?)";
    DQ_TRY(sql_run(history, drop, intake->err));
    *dropped += sqlite3_changes64(history->db);
    return *dropped > 0 ? state_checkpoint(history, run->asset, partition, intake->err) : DQ_OK;
}

/* The run may pass, and then nothing else in its output would tell of the incident that it opens.
 */
static dq_status note_losses(struct intake *intake, const struct partition_state *partition)
{
    enum { MOST_NAMED = 3 };
    struct run *run = intake->run;
    size_t named = 0;
    for (size_t i = 0; i < partition->n_verdicts && named < MOST_NAMED; i++) {
        const struct verdict *verdict = &partition->verdicts[i];
        if (loss_rows(&verdict->loss) == 0 || verdict->loss.since != run->id)
            continue;
        named++;
        DQ_TRY(run_add_note(run, intake->err,
                            "rows that failed %s are gone or null: a rows_lost incident",
                            verdict->rule));
    }
    intake->has_noted_losses = named > 0;
    struct sql update =
        SQL("UPDATE runs SET notes = ? WHERE id = ?", sql_json(run->notes), sql_int(run->id));
    return named > 0 ? sql_run(intake->history, update, intake->err) : DQ_OK;
}

/* `*state` is 0 for a new partition. */
static dq_status update_state(struct intake *intake, int64_t *state,
                              struct partition_state *partition)
{
    struct history *history = intake->history;
    struct dq_error *err = intake->err;
    const struct run *run = intake->run;
    bool is_late = run->time != partition->time ? run->time < partition->time
                                                : run->micros < partition->micros;
    if (*state != 0 && is_late) {
        DQ_TRY(state_refold(history, intake->asset.name, partition->label, state, err));
        return state_load(history, &intake->arena, *state, partition, err);
    }
    DQ_TRY(partition_absorb(&intake->arena, partition, run, intake->schema, err));
    if (!intake->has_noted_losses)
        DQ_TRY(note_losses(intake, partition));
    return state_save(history, state, partition, err);
}

static int64_t own_rows(const struct partition_state *partition)
{
    return partition->is_shared ? partition->own_rows : partition->rows;
}

static dq_status add_to_partition(struct intake *intake, const char *label)
{
    struct history *history = intake->history;
    struct asset_row *asset = &intake->asset;
    struct dq_error *err = intake->err;
    struct bytes place;
    struct partition_state partition = partition_unseen(label);
    int64_t state = 0, dropped = 0;
    DQ_TRY(asset_place(&intake->arena, asset, label, &place, err));
    DQ_TRY(sql_number(history,
                      SQL("SELECT state FROM partitions WHERE asset = ? AND place = ?",
                          sql_text(asset->name), sql_blob(place)),
                      &state, err));
    bool is_new = state == 0, was_timed = asset->timed;
    if (!is_new)
        DQ_TRY(state_load(history, &intake->arena, state, &partition, err));
    int64_t rows = own_rows(&partition), time = 0;
    DQ_TRY(update_state(intake, &state, &partition));
    if ((is_new || own_rows(&partition) != rows) && label_time(label, &time)) {
        intake->resized.first = DQ_MIN(intake->resized.first, time);
        intake->resized.last = DQ_MAX(intake->resized.last, time);
    }
    if (intake->replace)
        DQ_TRY(drop_earlier_runs(intake, &partition, &dropped));
    if (is_new) {
        DQ_TRY(asset_add_partition(history, &intake->arena, asset, label, state, err));
        DQ_TRY(asset_place(&intake->arena, asset, label, &place, err));
    }
    intake->is_reordered |= asset->timed != was_timed;
    return count_runs(history, asset->name, place, 1 - dropped, err);
}

/* A range A..B bears on every partition in it, and each of those on the range. */
static dq_status rescan_labels(struct intake *intake, struct label_list labels)
{
    const struct asset_row *asset = &intake->asset;
    struct arena *arena = &intake->arena;
    struct dq_error *err = intake->err;
    struct place_range changed = {PLACE_HIGHEST, PLACE_LOWEST}, own, times;
    int64_t from = INT64_MAX, to = INT64_MIN;
    for (size_t i = 0; i < labels.count; i++) {
        struct time_span span = {.first = INT64_MAX, .last = INT64_MAX, .end = INT64_MIN};
        if (asset->timed && label_span(labels.items[i], &span) && span_is_range(span)) {
            DQ_TRY(places_of_times(arena, span.first, span.end, &own, err));
        } else {
            DQ_TRY(asset_place(arena, asset, labels.items[i], &own.low, err));
            own.high = own.low;
        }
        changed.low = bytes_compare(own.low, changed.low) < 0 ? own.low : changed.low;
        changed.high = bytes_compare(own.high, changed.high) > 0 ? own.high : changed.high;
        from = DQ_MIN(from, span.first);
        to = DQ_MAX(to, span.end);
    }
    DQ_TRY(bytes_equal(changed.low, changed.high)
               ? rescan_partition(intake->history, asset, changed.low, err)
               : rescan_range(intake->history, asset, changed, err));
    if (from > to)
        return DQ_OK;
    DQ_TRY(places_of_times(arena, from, to, &times, err));
    return ranges_rescan(intake->history, arena, asset, from, times.high, err);
}

static dq_status add_run(struct intake *intake, struct label_list labels)
{
    struct history *history = intake->history;
    struct sql_value name = sql_text(intake->run->asset);
    DQ_TRY(asset_admit(history, intake->run->asset, &intake->asset, intake->err));
    struct schedule rhythm = asset_rhythm(&intake->asset);
    for (size_t i = 0; i < labels.count; i++) {
        if (i > 0 && sql_is_cancelled(history))
            return sql_outcome(history, SQLITE_INTERRUPT, intake->err);
        DQ_TRY(add_to_partition(intake, labels.items[i]));
        arena_reset(&intake->arena);
    }
    if (intake->replace) {
        DQ_TRY(sql_run(history, SQL(DROP_SPENT_BACKFILLS, name), intake->err));
        intake->dropped += sqlite3_changes64(history->db);
    }
    DQ_TRY(sql_run(
        history,
        SQL("UPDATE assets SET runs = runs + ? WHERE name = ?", sql_int(1 - intake->dropped), name),
        intake->err));
    struct schedule now = asset_rhythm(&intake->asset);
    bool has_moved =
        intake->is_reordered || now.step != rhythm.step || now.days_off != rhythm.days_off;
    if (!has_moved && intake->resized.first != INT64_MAX)
        DQ_TRY(quiet_update(history, &intake->asset, intake->resized, &has_moved, intake->err));
    if (has_moved)
        return rescan_asset(history, &intake->asset, intake->err);
    return rescan_labels(intake, labels);
}

dq_status summaries_add_run(struct history *history, struct run *run, struct label_list labels,
                            int64_t schema, bool replace, struct dq_error *err)
{
    struct intake intake = {.history = history,
                            .run = run,
                            .schema = schema,
                            .replace = replace,
                            .resized = {.first = INT64_MAX, .last = INT64_MIN},
                            .err = err};
    dq_status status = add_run(&intake, labels);
    if (status == DQ_OK)
        status = identities_settle(history, &intake.asset, run->time, err);
    arena_free(&intake.arena);
    return status;
}

/* A `state` of 0 is folded anew. */
static dq_status rebuild_partition(struct history *history, struct query *query)
{
    struct asset_row asset;
    struct bytes place;
    struct dq_error *err = query->err;
    const char *name = query_name(query), *label = query_text(query);
    int64_t runs = query_int(query), state = query_int(query);
    DQ_TRY(query->status);
    DQ_TRY(asset_admit(history, name, &asset, err));
    if (state == 0)
        DQ_TRY(state_refold(history, name, label, &state, err));
    DQ_TRY(asset_add_partition(history, query->arena, &asset, label, state, err));
    DQ_TRY(asset_place(query->arena, &asset, label, &place, err));
    return count_runs(history, name, place, runs, err);
}

static dq_status rebuild_partitions(struct history *history, struct arena *arena, struct sql all,
                                    struct dq_error *err)
{
    struct query query = query_start(history, arena, all, err);
    while (query_next(&query)) {
        query.status = rebuild_partition(history, &query);
        arena_reset(arena);
    }
    return query_end(&query);
}

static dq_status rebuild_incidents(struct history *history, struct arena *arena,
                                   struct dq_error *err)
{
    struct query query = query_start(
        history, arena, PLAIN_SQL("SELECT asset FROM runs UNION SELECT asset FROM schedules"), err);
    while (query_next(&query)) {
        struct asset_row asset;
        const char *name = query_name(&query);
        if (query.status == DQ_OK)
            query.status = asset_admit(history, name, &asset, err);
        if (query.status == DQ_OK)
            query.status = rescan_asset(history, &asset, err);
        if (query.status == DQ_OK)
            query.status = identities_settle(history, &asset, WITHOUT_EVENTS, err);
    }
    return query_end(&query);
}

/* `all` gives each partition's asset, label, number of runs and state. */
static dq_status rebuild(struct history *history, struct sql all, struct dq_error *err)
{
    DQ_TRY(sql_script(history,
                      "DELETE FROM incidents; DELETE FROM findings; DELETE FROM steps;"
                      " DELETE FROM weekdays; DELETE FROM assets",
                      err));
    struct arena arena = {0};
    dq_status status = rebuild_partitions(history, &arena, all, err);
    if (status == DQ_OK)
        status = rebuild_incidents(history, &arena, err);
    arena_free(&arena);
    DQ_TRY(status);
    return sql_script(
        history,
        RECOUNT_ASSETS "DELETE FROM identities WHERE asset NOT IN (SELECT name FROM assets)", err);
}

dq_status summaries_rebuild(struct history *history, struct dq_error *err)
{
    DQ_TRY(sql_script(history,
                      "DELETE FROM partitions;"
                      "DELETE FROM states WHERE id NOT IN (SELECT state FROM checkpoints)",
                      err));
    return rebuild(history,
                   PLAIN_SQL("SELECT asset, label, count(*), 0 FROM" RUNS_BY_PARTITION
                             " GROUP BY asset, label"),
                   err);
}

dq_status summaries_rebuild_from_states(struct history *history, struct dq_error *err)
{
    return rebuild(history, PLAIN_SQL("DELETE FROM partitions RETURNING asset, label, runs, state"),
                   err);
}
