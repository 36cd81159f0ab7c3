#include "db/bookkeeping.h"

#include "db/states.h"

static dq_status count_runs(struct history *history, const char *asset, struct bytes place,
                            int64_t more, struct dq_error *err)
{
    DQ_TRY(sql_run(history,
                   SQL("UPDATE partitions SET runs = runs + ? WHERE asset = ? AND place = ?",
                       sql_int(more), sql_text(asset), sql_blob(place)),
                   err));
    return sql_run(
        history,
        SQL("UPDATE assets SET runs = runs + ? WHERE name = ?", sql_int(more), sql_text(asset)),
        err);
}

/* A failure outlives the run that found it: the checkpoint keeps its verdict. A run that began
 * later stays, even if it was recorded first. */
static dq_status drop_earlier_runs(struct history *history, const struct run *run,
                                   const struct partition_state *partition, int64_t *dropped,
                                   struct dq_error *err)
{
    DQ_TRY(sql_run(history,
                   SQL("DELETE FROM runs WHERE asset = ? AND label IS ? AND (time, id) < (?, ?)",
                       sql_text(run->asset), sql_text(run->partition), sql_int(run->time),
                       sql_int(run->id)),
                   err));
    *dropped = sqlite3_changes64(history->db);
    return *dropped > 0 ? state_checkpoint(history, run->asset, partition, err) : DQ_OK;
}

/* The run may pass, and then nothing else in its output would tell of the incident that it opens.
 */
static dq_status note_losses(struct history *history, struct run *run,
                             const struct partition_state *partition, struct dq_error *err)
{
    enum { MOST_NAMED = 3 };
    size_t named = 0;
    for (size_t i = 0; i < partition->n_verdicts && named < MOST_NAMED; i++) {
        const struct verdict *verdict = &partition->verdicts[i];
        if (loss_rows(&verdict->loss) == 0 || verdict->loss.since != run->id)
            continue;
        named++;
        DQ_TRY(run_add_note(run, err, "rows that failed %s are gone or null: a rows_lost incident",
                            verdict->rule));
    }
    struct sql update =
        SQL("UPDATE runs SET notes = ? WHERE id = ?", sql_json(run->notes), sql_int(run->id));
    return named > 0 ? sql_run(history, update, err) : DQ_OK;
}

/* `*state` is 0 for a new partition. */
static dq_status update_state(struct history *history, struct arena *arena, struct run *run,
                              int64_t schema, int64_t *state, struct partition_state *partition,
                              struct dq_error *err)
{
    if (*state != 0)
        DQ_TRY(state_load(history, arena, *state, partition, err));
    if (*state != 0 && run->time < partition->time) {
        DQ_TRY(state_refold(history, run->asset, run->partition, state, err));
        return state_load(history, arena, *state, partition, err);
    }
    DQ_TRY(partition_absorb(arena, partition, run, schema, err));
    DQ_TRY(note_losses(history, run, partition, err));
    return state_save(history, state, partition, err);
}

/* A range A..B bears on every partition in it. */
static dq_status rescan_run(struct history *history, struct arena *arena,
                            const struct asset_row *asset, const char *label, struct bytes place,
                            struct dq_error *err)
{
    struct time_span span;
    struct place_range places;
    if (!asset->timed || !label_span(label, &span) || !span_is_range(span))
        return rescan_partition(history, asset, place, err);
    DQ_TRY(places_of_times(arena, span.first, span.end, &places, err));
    return rescan_range(history, asset, places, err);
}

static dq_status add_run(struct history *history, struct arena *arena, struct run *run,
                         int64_t schema, bool replace, struct dq_error *err)
{
    struct asset_row asset;
    struct bytes place;
    struct partition_state partition = partition_unseen(run->partition);
    int64_t state = 0, dropped = 0;
    DQ_TRY(asset_admit(history, run->asset, &asset, err));
    DQ_TRY(asset_place(arena, &asset, run->partition, &place, err));
    DQ_TRY(sql_number(history,
                      SQL("SELECT state FROM partitions WHERE asset = ? AND place = ?",
                          sql_text(run->asset), sql_blob(place)),
                      &state, err));
    bool is_new = state == 0;
    const struct asset_row before = asset;
    DQ_TRY(update_state(history, arena, run, schema, &state, &partition, err));
    if (replace)
        DQ_TRY(drop_earlier_runs(history, run, &partition, &dropped, err));
    if (is_new) {
        DQ_TRY(asset_add_partition(history, arena, &asset, run->partition, state, err));
        DQ_TRY(asset_place(arena, &asset, run->partition, &place, err));
    }
    DQ_TRY(count_runs(history, run->asset, place, 1 - dropped, err));
    if (asset.timed != before.timed || asset.step != before.step)
        return rescan_asset(history, &asset, err);
    return rescan_run(history, arena, &asset, run->partition, place, err);
}

dq_status summaries_add_run(struct history *history, struct run *run, int64_t schema, bool replace,
                            struct dq_error *err)
{
    struct arena arena = {0};
    dq_status status = add_run(history, &arena, run, schema, replace, err);
    arena_free(&arena);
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
    struct query query =
        query_start(history, arena, PLAIN_SQL("SELECT DISTINCT asset FROM runs"), err);
    while (query_next(&query)) {
        struct asset_row asset;
        const char *name = query_name(&query);
        if (query.status == DQ_OK)
            query.status = asset_find(history, name, &asset, err);
        if (query.status == DQ_OK)
            query.status = rescan_asset(history, &asset, err);
    }
    return query_end(&query);
}

/* `all` gives each partition's asset, label, number of runs and state. */
static dq_status rebuild(struct history *history, struct sql all, struct dq_error *err)
{
    DQ_TRY(sql_script(
        history,
        "DELETE FROM incidents; DELETE FROM findings; DELETE FROM steps; DELETE FROM assets", err));
    struct arena arena = {0};
    dq_status status = rebuild_partitions(history, &arena, all, err);
    if (status == DQ_OK)
        status = rebuild_incidents(history, &arena, err);
    arena_free(&arena);
    return status;
}

dq_status summaries_rebuild(struct history *history, struct dq_error *err)
{
    DQ_TRY(sql_script(history,
                      "DELETE FROM partitions;"
                      "DELETE FROM states WHERE id NOT IN (SELECT state FROM checkpoints)",
                      err));
    return rebuild(history,
                   PLAIN_SQL("SELECT asset, label, count(*), 0 FROM runs GROUP BY asset, label"),
                   err);
}

dq_status summaries_rebuild_from_states(struct history *history, struct dq_error *err)
{
    return rebuild(history, PLAIN_SQL("DELETE FROM partitions RETURNING asset, label, runs, state"),
                   err);
}
