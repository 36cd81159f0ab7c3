/* Finding one run, and reading it back. */
#include <inttypes.h>

#include "db/bookkeeping.h"
#include "db/measures.h"
#include "db/queries.h"
#include "model/base/members.h"

static dq_status no_such_run(const struct history *history, int64_t id, struct dq_error *err)
{
    return dq_fail(err, "%s: there is no run %" PRId64, history->path, id);
}

static void read_source(struct query *query, struct source_record *source)
{
    source->paths = query_json(query);
    source->options = query_json(query);
    source->size = query_count(query);
    source->hash = query_text(query);
    json_t *version = json_incref(json_object_get(source->options, SOURCE_VERSION_KEY));
    source->version = dq_json_text(arena_keep(query->arena, version));
    json_object_del(source->options, SOURCE_VERSION_KEY);
}

/* Keeps what run_new put there if the history holds NULL or another kind of value. */
static void read_collection(struct query *query, json_t **collection)
{
    json_t *stored = query_json(query);
    if (stored && json_typeof(stored) == json_typeof(*collection))
        *collection = stored;
}

static void read_run(struct query *query, struct run *run)
{
    run->asset = query_name(query);
    run->partition = query_text(query);
    run->time = query_time(query);
    run->micros = query_micros(query);
    run->duration_ms = query_int(query);
    run->status = query_enum(query, RUN_INCOMPLETE);
    run->partial = query_int(query);
    run->rows = query_count(query);
    run->failed_rows = query_count(query);
    run->error = query_text(query);
    run->version = query_text(query);
    read_collection(query, &run->labels);
    read_collection(query, &run->notes);
    read_collection(query, &run->options);
    read_collection(query, &run->extra);
    run->schema = query_shared_json(query);
    run->schema_path = query_text(query);
    run->metadata = query_shared_json(query);
    run->report = query_text(query);
    read_source(query, &run->source);
    run->key = query_json(query);
    run->watched_through = query_int(query);
    run->backfill.count = query_within(query, 0, INT64_MAX);
    run->backfill.hash = query_hash(query);
    json_t *anomalies = query_json(query);
    run->anomalies = json_is_array(anomalies) ? anomalies : NULL;
}

static dq_status load_fields(struct history *history, struct run *run, bool with_documents,
                             struct dq_error *err)
{
    struct query query = query_start(
        history, &run->arena,
        SQL("SELECT asset, label, time, micros, duration_ms, status, partial, rows, failed_rows,"
            " error, version, labels, notes, options, extra,"
            " iif(?2, (SELECT json FROM documents WHERE id = runs.schema), NULL), schema_path,"
            " iif(?2, (SELECT json FROM documents WHERE id = runs.metadata), NULL), report,"
            " source_paths, source_options, source_size, source_hash, primary_key, watched_through,"
            " backfill, backfill_hash, anomalies FROM runs WHERE id = ?1",
            sql_int(run->id), sql_int(with_documents)),
        err);
    bool found = query_next(&query);
    if (found)
        read_run(&query, run);
    DQ_TRY(query_end(&query));
    return found ? DQ_OK : no_such_run(history, run->id, err);
}

static dq_status load_results(struct history *history, struct run *run, struct dq_error *err)
{
    struct query query = query_start(
        history, &run->arena,
        SQL("SELECT name, definition_hash, expects, column_name, columns, definition, status,"
            " inapplicable, failed, tested, observed, reason, cause, share_of_failures,"
            " share_of_rows, second_cause, followed, lost"
            " FROM results LEFT JOIN rules ON rules.id = rule WHERE run = ? ORDER BY position",
            sql_int(run->id)),
        err);
    while (query_next(&query)) {
        struct rule_result rule = {.id = query_name(&query)};
        rule.definition_hash = query_hash(&query);
        rule.expects = query_text(&query);
        rule.column = query_text(&query);
        rule.columns = query_shared_json(&query);
        rule.definition = query_shared_json(&query);
        rule.status = query_enum(&query, RULE_SKIPPED);
        rule.inapplicable = query_int(&query);
        rule.failed = query_count(&query);
        rule.tested = query_count(&query);
        rule.observed = query_json(&query);
        rule.reason = query_text(&query);
        rule.cause = query_json(&query);
        rule.cause_share_of_failures = query_real(&query);
        rule.cause_share_of_rows = query_real(&query);
        rule.second_cause = query_json(&query);
        rule.followed = query_int(&query);
        rule.lost = query_int(&query);
        query_add(&query, &rule, sizeof rule);
    }
    run->rules = query_take(&query, sizeof *run->rules, &run->n_rules);
    return query_end(&query);
}

static dq_status load_profiles(struct history *history, struct run *run, struct dq_error *err)
{
    struct query query = query_start(history, &run->arena,
                                     SQL("SELECT name, type, nulls, min, max, sensitive"
                                         " FROM profiles WHERE run = ? ORDER BY position",
                                         sql_int(run->id)),
                                     err);
    while (query_next(&query)) {
        struct column_profile column = {.name = query_name(&query)};
        column.type = query_text(&query);
        column.nulls = query_count(&query);
        column.min = query_json(&query);
        column.max = query_json(&query);
        column.sensitive = query_int(&query);
        query_add(&query, &column, sizeof column);
    }
    run->columns = query_take(&query, sizeof *run->columns, &run->n_columns);
    return query_end(&query);
}

static dq_status load(struct history *history, struct run *run, enum history_depth depth,
                      struct dq_error *err)
{
    DQ_TRY(load_fields(history, run, depth != HISTORY_HEADER, err));
    if (depth <= HISTORY_SUMMARY)
        return DQ_OK;
    DQ_TRY(load_results(history, run, err));
    DQ_TRY(load_profiles(history, run, err));
    if (depth == HISTORY_RESULTS)
        return DQ_OK;
    DQ_TRY(stored_measures_read(history, &run->arena, run->id, &run->measures, err));
    return stored_evidence_read(history, run, depth, err);
}

static dq_status load_labels(struct history *history, struct run *run, struct dq_error *err)
{
    struct query query =
        query_start(history, &run->arena,
                    SQL("SELECT backfill_labels FROM runs WHERE id = ?", sql_int(run->id)), err);
    json_t *labels = query_next(&query) ? query_json(&query) : NULL;
    DQ_TRY(query_end(&query));
    if (!labels ||
        member_check(labels, &(struct member){.key = "", .kind = MEMBER_TEXTS}, err) != DQ_OK)
        return sql_damaged(history, "a backfill has lost its partitions", err);
    run->backfill.labels = labels;
    return DQ_OK;
}

static dq_status load_new(struct history *history, int64_t id, enum history_depth depth,
                          bool with_labels, struct run **out, struct dq_error *err)
{
    *out = NULL;
    struct run *run = run_new();
    if (!run)
        return dq_no_memory(err);
    run->id = id;
    dq_status status = sql_begin_reading(history, err);
    if (status == DQ_OK) {
        status = load(history, run, depth, err);
        if (status == DQ_OK && with_labels && run->backfill.count > 0)
            status = load_labels(history, run, err);
        status = sql_finish(history, status, err);
    }
    if (status == DQ_OK)
        *out = run;
    else
        run_free(run);
    return status;
}

dq_status history_load_run(struct history *history, int64_t id, enum history_depth depth,
                           struct run **out, struct dq_error *err)
{
    return load_new(history, id, depth, depth != HISTORY_HEADER, out, err);
}

dq_status stored_run_read(struct history *history, int64_t id, struct run **out,
                          struct dq_error *err)
{
    return load_new(history, id, HISTORY_RESULTS, false, out, err);
}

dq_status history_schema(struct history *history, struct arena *arena, int64_t schema, json_t **out,
                         struct dq_error *err)
{
    struct query query = query_start(
        history, arena, SQL("SELECT json FROM documents WHERE id = ?", sql_int(schema)), err);
    *out = query_next(&query) ? query_json(&query) : NULL;
    DQ_TRY(query_end(&query));
    return *out ? DQ_OK : dq_fail(err, "%s: there is no schema %" PRId64, history->path, schema);
}

dq_status history_run_schema(struct history *history, int64_t id, int64_t *number,
                             struct dq_error *err)
{
    return sql_number(history, SQL("SELECT schema FROM runs WHERE id = ?", sql_int(id)), number,
                      err);
}

#define THE_NEWEST NEWEST_FIRST " LIMIT 1"

dq_status history_newest_run(struct history *history, const char *asset, const char *partition,
                             int64_t before, int64_t *id, struct dq_error *err)
{
    struct sql sql =
        SQL("SELECT id, time, micros FROM" LABELLED_RUNS " WHERE (?3 = 0 OR"
            " (time, micros, id) < (SELECT time, micros, id FROM runs WHERE id = ?3))" THE_NEWEST,
            sql_text(asset), sql_text(partition), sql_int(before));
    return sql_number(history, sql, id, err);
}

dq_status history_newest_full_run(struct history *history, const char *asset, const char *partition,
                                  int64_t *id, struct dq_error *err)
{
    struct sql sql = SQL(
        "SELECT id FROM runs WHERE asset = ? AND label IS ? AND failed_rows NOT NULL" THE_NEWEST,
        sql_text(asset), sql_text(partition));
    return sql_number(history, sql, id, err);
}

dq_status history_newest_schema_run(struct history *history, const char *asset, int64_t *id,
                                    struct dq_error *err)
{
    struct sql sql = SQL("SELECT id FROM runs WHERE asset = ? AND schema IS NOT NULL" THE_NEWEST,
                         sql_text(asset));
    return sql_number(history, sql, id, err);
}

dq_status history_newest_sourced_run(struct history *history, const char *asset, int64_t *id,
                                     struct dq_error *err)
{
    struct sql sql = SQL("SELECT id FROM runs WHERE asset = ? AND source_paths IS NOT NULL"
                         " AND label IS NOT NULL AND NOT backfill" THE_NEWEST,
                         sql_text(asset));
    return sql_number(history, sql, id, err);
}

dq_status history_newest_stored_run(struct history *history, const char *asset,
                                    const char *partition, int64_t *id, struct dq_error *err)
{
    struct sql sql = SQL("SELECT id FROM runs WHERE asset = ? AND label IS ? AND stored" THE_NEWEST,
                         sql_text(asset), sql_text(partition));
    return sql_number(history, sql, id, err);
}

dq_status history_find_import(struct history *history, const char *origin, int64_t *id,
                              struct dq_error *err)
{
    return sql_number(history, SQL("SELECT run FROM imports WHERE origin = ?", sql_text(origin)),
                      id, err);
}

#define MOMENT_OF(run)                                                                             \
    " coalesce((SELECT time * 1000000 + micros FROM runs WHERE id = " run "),"                     \
    " (SELECT moment FROM imports WHERE run = " run "))"

dq_status stored_run_precedes(struct history *history, int64_t a, int64_t b, bool *out,
                              struct dq_error *err)
{
    int64_t lead = 0;
    DQ_TRY(sql_number(history,
                      SQL("SELECT" MOMENT_OF("?2") " -" MOMENT_OF(
                              "?1") " FROM imports"
                                    " WHERE run IN (?1, ?2) AND moment IS NOT NULL",
                          sql_int(a), sql_int(b)),
                      &lead, err));
    *out = lead != 0 ? lead > 0 : a < b;
    return DQ_OK;
}

static dq_status load_pair(struct history *history, int64_t before, int64_t after,
                           struct compared_runs *out, struct dq_error *err)
{
    int64_t watched_from = 0;
    DQ_TRY(history_load_run(history, before, HISTORY_EVIDENCE, &out->before, err));
    DQ_TRY(history_load_run(history, after, HISTORY_EVIDENCE, &out->after, err));
    DQ_TRY(sql_number(history, SQL("SELECT watched_from FROM runs WHERE id = ?", sql_int(after)),
                      &watched_from, err));
    if (before < watched_from)
        out->after->watched_through = 0; /* it did not look for the keys of so old a run */
    return DQ_OK;
}

dq_status history_compare(struct history *history, int64_t before, int64_t after,
                          struct compared_runs *out, struct dq_error *err)
{
    *out = (struct compared_runs){0};
    DQ_TRY(sql_begin_reading(history, err));
    dq_status status = sql_finish(history, load_pair(history, before, after, out, err), err);
    if (status == DQ_OK)
        status = compare_runs(&out->after->arena, out->before, out->after, &out->comparison, err);
    if (status != DQ_OK)
        compared_runs_free(out);
    return status;
}

void compared_runs_free(struct compared_runs *compared)
{
    run_free(compared->before);
    run_free(compared->after);
    *compared = (struct compared_runs){0};
}
