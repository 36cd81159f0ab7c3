#include "db/prune.h"

#include "db/bookkeeping.h"
#include "db/states.h"
#include "model/triage/findings.h"

/* ?1 is `keep` and ?2 is `before`. */
#define CHOSEN                                                                                     \
    "SELECT id FROM (SELECT id, time, row_number() OVER (PARTITION BY asset, label"                \
    " ORDER BY time DESC, id DESC) AS age FROM runs) WHERE age > ?1 AND time < ?2"

#define CURRENT " IN (SELECT state FROM partitions)"
#define DROPPABLE                                                                                  \
    CHOSEN " EXCEPT SELECT run FROM states WHERE id" CURRENT                                       \
           " EXCEPT SELECT error_run FROM states WHERE id" CURRENT                                 \
           " EXCEPT SELECT run FROM verdicts WHERE state" CURRENT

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
    chosen.text = "SELECT asset, label, state FROM partitions WHERE (asset, quote(label)) IN"
                  " (SELECT asset, quote(label) FROM runs WHERE id IN (" DROPPABLE "))";
    struct query query = query_start(history, &arena, chosen, err);
    while (query_next(&query)) {
        query.status = checkpoint_partition(history, &query);
        arena_reset(&arena);
    }
    arena_free(&arena);
    return query_end(&query);
}

/* The partitions that go whole: each asset's first ones, so that no gap opens, up to one with a run
 * from ?1 on, or to the ?2 that an open incident may have been judged against. The unnamed
 * partition stands outside that order. */
#define EXPIRED                                                                                    \
    "SELECT asset, quote(label) FROM (SELECT asset, label, max(needed) OVER (" IN_ORDER            \
    ") AS kept"                                                                                    \
    " FROM (SELECT asset, label, place, recent OR max(open) OVER (" IN_ORDER                       \
    " ROWS BETWEEN CURRENT ROW AND ?2 FOLLOWING) AS needed FROM (SELECT asset, label, place,"      \
    " time >= ?1 AS recent, EXISTS (SELECT 1 FROM findings AS f WHERE f.asset = p.asset"           \
    " AND f.place = p.place AND waiver = 0) AS open FROM partitions AS p"                          \
    " JOIN states ON id = state))) WHERE NOT kept"
#define IN_ORDER "PARTITION BY asset, label IS NULL ORDER BY place"

static dq_status drop_partitions(struct history *history, int64_t before, int64_t *runs,
                                 struct dq_error *err)
{
    DQ_TRY(sql_run(history,
                   SQL("DELETE FROM runs WHERE (asset, quote(label)) IN (" EXPIRED ")",
                       sql_int(before), sql_int(THIN_WINDOW)),
                   err));
    *runs = sqlite3_changes64(history->db);
    if (*runs == 0)
        return DQ_OK;
    DQ_TRY(sql_script(history,
                      "DELETE FROM checkpoints WHERE NOT EXISTS (SELECT 1 FROM runs"
                      " WHERE asset = checkpoints.asset AND label IS checkpoints.label)",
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
                      "UPDATE partitions SET runs = (SELECT count(*) FROM runs"
                      " WHERE asset = partitions.asset AND label IS partitions.label);"
                      "UPDATE assets SET runs = (SELECT count(*) FROM runs WHERE asset = name);"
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
