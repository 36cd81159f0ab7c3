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

/* A failure outlives the run that found it: the checkpoint keeps its verdict. */
static dq_status drop_other_runs(struct history *history, const struct run *run,
                                 const struct partition_state *partition, int64_t *dropped,
                                 struct dq_error *err)
{
    DQ_TRY(sql_run(history,
                   SQL("DELETE FROM runs WHERE asset = ? AND label IS ? AND id != ?",
                       sql_text(run->asset), sql_text(run->partition), sql_int(run->id)),
                   err));
    *dropped = sqlite3_changes64(history->db);
    return *dropped > 0 ? state_checkpoint(history, run->asset, partition, err) : DQ_OK;
}

/* `*state` is 0 for a new partition. */
static dq_status update_state(struct history *history, struct arena *arena, const struct run *run,
                              int64_t schema, bool replace, int64_t *state, int64_t *dropped,
                              struct dq_error *err)
{
    struct partition_state partition = partition_unseen(run->partition);
    if (*state != 0)
        DQ_TRY(state_load(history, arena, *state, &partition, err));
    if (*state != 0 && run->time < partition.time && !replace)
        return state_refold(history, run->asset, run->partition, state, err);
    DQ_TRY(partition_absorb(arena, &partition, run, schema, err));
    DQ_TRY(state_save(history, state, &partition, err));
    return replace ? drop_other_runs(history, run, &partition, dropped, err) : DQ_OK;
}

static dq_status add_run(struct history *history, struct arena *arena, const struct run *run,
                         int64_t schema, bool replace, struct dq_error *err)
{
    struct asset_row asset;
    struct bytes place;
    bool reordered = false;
    int64_t state = 0, dropped = 0;
    DQ_TRY(asset_admit(history, run->asset, run->partition, &asset, &reordered, err));
    DQ_TRY(asset_place(arena, &asset, run->partition, &place, err));
    DQ_TRY(sql_number(history,
                      SQL("SELECT state FROM partitions WHERE asset = ? AND place = ?",
                          sql_text(run->asset), sql_blob(place)),
                      &state, err));
    bool is_new = state == 0;
    int64_t step = asset.step;
    DQ_TRY(update_state(history, arena, run, schema, replace, &state, &dropped, err));
    if (is_new)
        DQ_TRY(asset_add_partition(history, arena, &asset, run->partition, state, err));
    DQ_TRY(count_runs(history, run->asset, place, 1 - dropped, err));
    if (reordered || asset.step != step)
        return rescan_asset(history, &asset, err);
    return rescan_partition(history, &asset, place, err);
}

dq_status summaries_add_run(struct history *history, const struct run *run, int64_t schema,
                            bool replace, struct dq_error *err)
{
    struct arena arena = {0};
    dq_status status = add_run(history, &arena, run, schema, replace, err);
    arena_free(&arena);
    return status;
}

static dq_status rebuild_partition(struct history *history, struct arena *arena, const char *name,
                                   const char *label, int64_t runs, struct dq_error *err)
{
    struct asset_row asset;
    struct bytes place;
    bool reordered = false;
    int64_t state = 0;
    DQ_TRY(asset_admit(history, name, label, &asset, &reordered, err));
    DQ_TRY(state_refold(history, name, label, &state, err));
    DQ_TRY(asset_add_partition(history, arena, &asset, label, state, err));
    DQ_TRY(asset_place(arena, &asset, label, &place, err));
    return count_runs(history, name, place, runs, err);
}

static dq_status rebuild_partitions(struct history *history, struct arena *arena,
                                    struct dq_error *err)
{
    struct query query = query_start(
        history, arena, PLAIN_SQL("SELECT asset, label, count(*) FROM runs GROUP BY asset, label"),
        err);
    while (query_next(&query)) {
        const char *name = query_name(&query);
        const char *label = query_text(&query);
        if (query.status == DQ_OK)
            query.status = rebuild_partition(history, arena, name, label, query_int(&query), err);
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

dq_status summaries_rebuild(struct history *history, struct dq_error *err)
{
    DQ_TRY(sql_script(history,
                      "DELETE FROM incidents; DELETE FROM findings; DELETE FROM steps;"
                      "DELETE FROM partitions; DELETE FROM assets;"
                      "DELETE FROM states WHERE id NOT IN (SELECT state FROM checkpoints)",
                      err));
    struct arena arena = {0};
    dq_status status = rebuild_partitions(history, &arena, err);
    if (status == DQ_OK)
        status = rebuild_incidents(history, &arena, err);
    arena_free(&arena);
    return status;
}
