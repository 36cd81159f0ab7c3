/* The lists of runs and of schemas. */
#include "db/bookkeeping.h"

#include "model/base/hash.h"

static dq_status check_asset(struct history *history, const char *name, struct dq_error *err)
{
    struct asset_row asset;
    return name ? asset_find(history, name, &asset, err) : DQ_OK;
}

_Static_assert(RUN_FAILED == 2 && RULE_FAILED == 2, "RUNS_WHERE spells these out");

/* Each scope has its own statement, so that each walks its own index. */
#define RUNS_WHERE(table, scope)                                                                   \
    "SELECT id, asset, label, time, duration_ms, status, partial, rows, failed_rows, error,"       \
    " iif(status = 2, (SELECT group_concat(name, ', ') FROM results JOIN rules ON rules.id = rule" \
    " WHERE run = runs.id AND results.status = 2), NULL), schema, micros FROM " table              \
    " AS runs WHERE " scope " AND (?3 = 0 OR schema = ?3) AND (time, micros, id) <"                \
    " (coalesce((SELECT time FROM runs WHERE id = ?4), 1 << 62),"                                  \
    " (SELECT micros FROM runs WHERE id = ?4), ?4)" NEWEST_FIRST " LIMIT ?5"

static const char *runs_statement(const struct run_filter *filter)
{
    if (filter->asset)
        return filter->one_partition ? RUNS_WHERE(LABELLED_RUNS, "true")
                                     : RUNS_WHERE("runs", "asset = ?1");
    return filter->one_partition
               ? RUNS_WHERE("runs",
                            "(label IS ?2 OR id IN (SELECT run FROM covers WHERE label = ?2))")
               : RUNS_WHERE("runs", "true");
}

dq_status history_runs(struct history *history, struct arena *arena,
                       const struct run_filter *filter, struct run_list *out, struct dq_error *err)
{
    *out = (struct run_list){0};
    DQ_TRY(check_asset(history, filter->asset, err));
    struct query query = query_start(history, arena,
                                     SQL(runs_statement(filter), sql_text(filter->asset),
                                         sql_text(filter->partition), sql_int(filter->schema),
                                         sql_int(filter->older_than),
                                         sql_int(filter->limit ? (int64_t)filter->limit : -1)),
                                     err);
    while (query_next(&query)) {
        struct run_summary run = {.id = query_int(&query)};
        run.asset = query_name(&query);
        run.partition = query_text(&query);
        run.time = query_time(&query);
        run.duration_ms = query_int(&query);
        run.status = query_enum(&query, RUN_INCOMPLETE);
        run.partial = query_int(&query);
        run.rows = query_count(&query);
        run.failed_rows = query_count(&query);
        run.error = query_text(&query);
        run.failing_rules = query_text(&query);
        run.schema = query_int(&query);
        query_add(&query, &run, sizeof run);
    }
    out->items = query_take(&query, sizeof *out->items, &out->count);
    return query_end(&query);
}

dq_status history_schema_versions(struct history *history, struct arena *arena, const char *asset,
                                  struct schema_version_list *out, struct dq_error *err)
{
    *out = (struct schema_version_list){0};
    DQ_TRY(check_asset(history, asset, err));
    struct query query = query_start(
        history, arena,
        SQL("SELECT asset, schema, row_number() OVER (PARTITION BY asset ORDER BY first_time,"
            " schema) AS version, path, runs, first_time, last_time, last_run FROM schema_uses"
            " WHERE ?1 IS NULL OR asset = ?1 ORDER BY asset, version DESC",
            sql_text(asset)),
        err);
    while (query_next(&query)) {
        struct schema_version version = {.asset = query_name(&query)};
        version.schema = query_int(&query);
        version.version = query_int(&query);
        version.path = query_text(&query);
        version.runs = query_int(&query);
        version.first_time = query_time(&query);
        version.last_time = query_time(&query);
        version.last_run = query_int(&query);
        query_add(&query, &version, sizeof version);
    }
    out->items = query_take(&query, sizeof *out->items, &out->count);
    return query_end(&query);
}

dq_status history_runs_as_partitions(struct history *history, struct arena *arena,
                                     const char *asset, size_t limit, struct partition_list *out,
                                     struct dq_error *err)
{
    struct query query = query_start(
        history, arena,
        SQL("SELECT id, time, status, partial, rows, failed_rows, source_hash, anomalies FROM runs"
            " WHERE id IN (SELECT id FROM runs WHERE asset = ? AND label IS NULL" NEWEST_FIRST
            " LIMIT ?) ORDER BY time, micros, id",
            sql_text(asset), sql_int(limit ? (int64_t)limit : -1)),
        err);
    while (query_next(&query)) {
        struct partition_state state = {.runs = 1, .run = query_int(&query)};
        state.measured = state.run;
        state.time = query_time(&query);
        state.status = query_enum(&query, RUN_INCOMPLETE);
        state.partial = query_int(&query);
        state.rows = query_count(&query);
        state.failed_rows = query_count(&query);
        struct bytes hash = query_blob(&query);
        state.data = hash.data ? hash_bytes(hash) : 0;
        json_t *anomalies = query_json(&query);
        state.anomalies = json_is_array(anomalies) ? anomalies : NULL;
        query_add(&query, &state, sizeof state);
    }
    out->items = query_take(&query, sizeof *out->items, &out->count);
    return query_end(&query);
}
