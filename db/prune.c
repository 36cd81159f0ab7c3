#include "db/prune.h"

#include "db/bookkeeping.h"
#include "db/late.h"
#include "db/states.h"
#include "model/triage/findings.h"

/* ?1 is `keep` and ?2 is `before`. A backfill is as young as in any of its partitions. */
#define CHOSEN                                                                                     \
    "SELECT id FROM (SELECT id, time, row_number() OVER (PARTITION BY asset, label" NEWEST_FIRST   \
    ") AS age FROM" RUNS_BY_PARTITION ")"                                                          \
    " WHERE time < ?2 GROUP BY id HAVING min(age) > ?1"

#define CURRENT " IN (SELECT state FROM partitions)"
#define DROPPABLE                                                                                  \
    CHOSEN " EXCEPT SELECT run FROM states WHERE id" CURRENT                                       \
           " EXCEPT SELECT error_run FROM states WHERE id" CURRENT                                 \
           " EXCEPT SELECT run FROM verdicts WHERE state" CURRENT                                  \
           " EXCEPT SELECT max(id) FROM runs WHERE stored GROUP BY asset, label"

static dq_status drop_evidence(struct history *history, const struct prune_request *request,
                               int64_t *runs, struct dq_error *err)
{
    struct sql sql = SQL("SELECT count(DISTINCT run) FROM evidence WHERE run IN (" CHOSEN ")",
                         sql_int(request->keep), sql_int(request->before));
    DQ_TRY(sql_number(history, sql, runs, err));
    /* Without its list of the keys that were gone, a run no longer knows that none were. */
    sql.text = "UPDATE runs SET has_keys = 0, watched_through = NULL, watched_from = NULL"
               " WHERE id IN (SELECT run FROM evidence) AND id IN (" CHOSEN ")";
    DQ_TRY(sql_run(history, sql, err));
    sql.text = "DELETE FROM evidence WHERE run IN (" CHOSEN ")";
    return sql_run(history, sql, err);
}

static dq_status checkpoint_partition(struct history *history, struct query *query)
{
    const char *asset = query_name(query);
    struct partition_state partition = partition_unseen(query_text(query));
    DQ_TRY(query->status);
    DQ_TRY(state_load(history, query->arena, query_int(query), &partition, query->err));
    return state_checkpoint(history, asset, &partition, query->err);
}

static dq_status checkpoint_losers(struct history *history, struct sql chosen, struct dq_error *err)
{
    struct arena arena = {0};
    chosen.text =
        "SELECT asset, label, state FROM partitions WHERE (asset, quote(label)) IN"
        " (SELECT asset, quote(label) FROM" RUNS_BY_PARTITION " WHERE id IN (" DROPPABLE "))";
    struct query query = query_start(history, &arena, chosen, err);
    while (query_next(&query)) {
        query.status = checkpoint_partition(history, &query);
        arena_reset(&arena);
    }
    arena_free(&arena);
    return query_end(&query);
}

/* Of one class of an asset's labels: ?1 is the asset, and ?2 the first byte of the places. */
#define OF_CLASS " WHERE asset = ?1 AND place >= ?2 AND substr(place, 1, 1) = ?2"

/* The first place that must stay: that of a run from ?3 on, or of the ?4 row counts that the first
 * open incident may have been judged against. If ?5, one is open after the last place. */
#define FIRST_KEPT                                                                                 \
    "WITH open (at) AS (SELECT coalesce(min(place), iif(?5, x'ff', NULL)) FROM findings" OF_CLASS  \
    " AND waiver = 0)"                                                                             \
    " SELECT coalesce(min(place), x'ff') FROM (SELECT at AS place FROM open"                       \
    " UNION SELECT min(place) FROM partitions JOIN states ON id = state" OF_CLASS                  \
    " AND time >= ?3"                                                                              \
    " UNION SELECT max(place) FROM partitions, open" OF_CLASS " AND place < at"                    \
    " UNION SELECT * FROM (SELECT place FROM partitions, open" OF_CLASS " AND place < at"          \
    " AND baseline_rows IS NOT NULL AND NOT quiet ORDER BY place DESC LIMIT ?4))"

/* Moves `*kept` back to the first range A..B that reaches it, which its gaps and verdicts rest on.
 */
static dq_status keep_ranges(struct history *history, struct arena *arena, const char *asset,
                             struct bytes *kept, struct dq_error *err)
{
    for (;;) {
        struct label_list first;
        int64_t time = 0;
        DQ_TRY(labels_read(history, arena,
                           SQL("SELECT label FROM partitions WHERE asset = ? AND place = ?",
                               sql_text(asset), sql_blob(*kept)),
                           &first, err));
        if (first.count == 0 || kept->data[0] != PLACE_TIMED || !label_time(first.items[0], &time))
            return DQ_OK;
        struct query query =
            query_start(history, arena,
                        SQL("SELECT place" RANGES_REACHING " ORDER BY place LIMIT 1",
                            sql_text(asset), sql_int(time), sql_blob(*kept)),
                        err);
        struct bytes place = query_next(&query) ? query_blob(&query) : *kept;
        DQ_TRY(query_end(&query));
        if (bytes_compare(place, *kept) >= 0)
            return DQ_OK;
        *kept = place;
    }
}

/* Only the first partitions go, so that no gap opens. */
static dq_status drop_class(struct history *history, struct query *classes, int64_t before,
                            int64_t *runs)
{
    const char *asset = query_name(classes);
    struct bytes class = query_blob(classes), kept = PLACE_LOWEST;
    struct incident_list late;
    bool is_late = false;
    DQ_TRY(classes->status);
    DQ_TRY(late_list(history, classes->arena, asset, &late, classes->err));
    for (size_t i = 0; i < late.count; i++)
        is_late |= late.items[i].waiver.id == 0;
    struct query query = query_start(history, classes->arena,
                                     SQL(FIRST_KEPT, sql_text(asset), sql_blob(class),
                                         sql_int(before), sql_int(THIN_WINDOW), sql_int(is_late)),
                                     classes->err);
    if (query_next(&query))
        kept = query_blob(&query);
    DQ_TRY(query_end(&query));
    DQ_TRY(keep_ranges(history, classes->arena, asset, &kept, classes->err));
#define FORGOTTEN                                                                                  \
    " quote(label) IN (SELECT quote(label) FROM partitions" OF_CLASS " AND place < ?3)"
    struct sql drop = SQL("DELETE FROM runs WHERE asset = ?1 AND NOT backfill AND" FORGOTTEN,
                          sql_text(asset), sql_blob(class), sql_blob(kept));
    DQ_TRY(sql_run(history, drop, classes->err));
    *runs += sqlite3_changes64(history->db);
    drop.text = "DELETE FROM covers WHERE asset = ?1 AND" FORGOTTEN;
    DQ_TRY(sql_run(history, drop, classes->err));
    DQ_TRY(sql_run(history, SQL(DROP_SPENT_BACKFILLS, sql_text(asset)), classes->err));
    *runs += sqlite3_changes64(history->db);
    return DQ_OK;
}

static dq_status drop_partitions(struct history *history, int64_t before, int64_t *runs,
                                 struct dq_error *err)
{
    struct arena arena = {0};
    int64_t changes = sqlite3_total_changes64(history->db);
    struct query classes =
        query_start(history, &arena,
                    PLAIN_SQL("SELECT DISTINCT asset, substr(place, 1, 1) FROM partitions"), err);
    while (query_next(&classes))
        classes.status = drop_class(history, &classes, before, runs);
    arena_free(&arena);
    DQ_TRY(query_end(&classes));
    if (sqlite3_total_changes64(history->db) == changes)
        return DQ_OK;
    DQ_TRY(sql_script(history,
                      "DELETE FROM checkpoints WHERE (asset, quote(label)) NOT IN"
                      " (SELECT asset, quote(label) FROM" RUNS_BY_PARTITION ")",
                      err));
    return summaries_rebuild(history, err);
}

static dq_status drop_runs(struct history *history, const struct prune_request *request,
                           int64_t *runs, struct dq_error *err)
{
    struct sql drop = SQL("DELETE FROM runs WHERE id IN (" DROPPABLE ")",
                          sql_int(DQ_MAX(request->keep, 1)), sql_int(request->before));
    if (request->keep == 0)
        DQ_TRY(drop_partitions(history, request->before, runs, err));
    DQ_TRY(checkpoint_losers(history, drop, err));
    DQ_TRY(sql_run(history, drop, err));
    *runs += sqlite3_changes64(history->db);
    return sql_script(history,
                      "UPDATE partitions SET runs = " COUNT_OF_RUNS ";" RECOUNT_ASSETS
                      "DELETE FROM documents WHERE id IN (SELECT id FROM documents"
                      " EXCEPT SELECT schema FROM schema_uses EXCEPT SELECT metadata FROM runs)",
                      err);
}

static dq_status measure(struct history *history, int64_t *bytes, struct dq_error *err)
{
    int64_t pages = 0, page_size = 0;
    DQ_TRY(sql_number(history, PLAIN_SQL("PRAGMA page_count"), &pages, err));
    DQ_TRY(sql_number(history, PLAIN_SQL("PRAGMA page_size"), &page_size, err));
    *bytes = pages * page_size;
    return DQ_OK;
}

static dq_status prune(struct history *history, const struct prune_request *request,
                       struct prune_outcome *out, struct dq_error *err)
{
    DQ_TRY(measure(history, &out->bytes_before, err));
    if (request->rebuild)
        DQ_TRY(summaries_rebuild(history, err));
    DQ_TRY((request->evidence ? drop_evidence : drop_runs)(history, request, &out->runs, err));
    return sql_number(history, PLAIN_SQL("SELECT count(*) FROM runs"), &out->runs_left, err);
}

dq_status history_prune(struct history *history, const struct prune_request *request,
                        struct prune_outcome *out, struct dq_error *err)
{
    *out = (struct prune_outcome){0};
    DQ_TRY(sql_begin_writing(history, err));
    DQ_TRY(sql_finish(history, prune(history, request, out, err), err));
    dq_status status = sql_script(history, "VACUUM", err);
    if (status != DQ_OK)
        dq_error_prefix(err, "pruned, but the space was not freed");
    return status == DQ_OK ? measure(history, &out->bytes_after, err) : status;
}
