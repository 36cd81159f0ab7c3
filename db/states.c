#include "db/states.h"

#include "db/bookkeeping.h"

int64_t state_read(struct query *query, struct partition_state *partition)
{
    int64_t id = query_int(query);
    partition->run = query_int(query);
    partition->time = query_time(query);
    partition->status = query_enum(query, RUN_INCOMPLETE);
    partition->partial = query_int(query);
    partition->error = query_text(query);
    partition->error_run = query_int(query);
    partition->error_since = query_int(query);
    partition->rows = query_count(query);
    partition->failed_rows = query_count(query);
    partition->schema = query_int(query);
    partition->schema_since = query_int(query);
    partition->schema_replaced = query_int(query);
    partition->forbids_extra_columns = query_int(query);
    partition->data = query_hash(query);
    partition->data_since = query_int(query);
    partition->error_data = query_hash(query);
    partition->is_shared = query_int(query);
    partition->own_rows = query_count(query);
    partition->measured = query_int(query);
    partition->anomalies = query_json(query);
    partition->arrived = query_time(query);
    partition->micros = query_micros(query);
    return id;
}

static struct loss read_loss(struct query *query)
{
    const int64_t most = INT64_C(1) << 56;
    struct loss loss = {.by_key = query_within(query, 0, most)};
    loss.by_count = query_within(query, 0, most);
    loss.since = query_int(query);
    loss.owed.rows = query_count(query);
    loss.owed.values = query_within(query, -most, most);
    loss.backfill = query_hash(query);
    return loss;
}

dq_status state_load_verdicts(struct history *history, struct arena *arena, int64_t state,
                              struct partition_state *partition, struct dq_error *err)
{
    struct query query = query_start(
        history, arena,
        SQL("SELECT name, definition_hash, expects, status, failed, tested, observed, cause,"
            " superseded, run, schema, failing_since, failing_until, fingerprint, is_shared,"
            " lost_by_key, lost_by_count, lost_since, owed_rows, owed_values, lost_backfill"
            " FROM verdicts LEFT JOIN rules ON rules.id = rule WHERE state = ? ORDER BY position",
            sql_int(state)),
        err);
    while (query_next(&query)) {
        struct verdict verdict = {.rule = query_name(&query)};
        verdict.definition = query_hash(&query);
        verdict.expects = query_text(&query);
        verdict.status = query_enum(&query, RULE_SKIPPED);
        verdict.failed = query_count(&query);
        verdict.tested = query_count(&query);
        verdict.observed = query_json(&query);
        verdict.cause = query_json(&query);
        verdict.superseded = query_enum(&query, SUPERSEDED_IN_PLACE);
        verdict.run = query_int(&query);
        verdict.schema = query_int(&query);
        verdict.failing_since = query_int(&query);
        verdict.failing_until = query_int(&query);
        verdict.fingerprint = query_hash(&query);
        verdict.is_shared = query_int(&query);
        verdict.loss = read_loss(&query);
        query_add(&query, &verdict, sizeof verdict);
    }
    partition->verdicts = query_take(&query, sizeof(struct verdict), &partition->n_verdicts);
    return query_end(&query);
}

dq_status state_load(struct history *history, struct arena *arena, int64_t state,
                     struct partition_state *partition, struct dq_error *err)
{
    struct query query =
        query_start(history, arena,
                    SQL("SELECT " STATE_COLUMNS " FROM states WHERE id = ?", sql_int(state)), err);
    if (query_next(&query))
        state_read(&query, partition);
    DQ_TRY(query_end(&query));
    return state_load_verdicts(history, arena, state, partition, err);
}

static dq_status insert_verdict(struct history *history, int64_t state, size_t position,
                                const struct verdict *verdict, struct dq_error *err)
{
    int64_t rule = 0;
    DQ_TRY(stored_rule_of_verdict(history, position, verdict, &rule, err));
    return sql_run(history,
                   SQL("INSERT INTO verdicts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
                       "?, ?, ?, ?, ?, ?)",
                       sql_int(state), sql_int((int64_t)position), sql_int(rule),
                       sql_int(verdict->status), sql_count(verdict->failed),
                       sql_count(verdict->tested), sql_json(verdict->observed),
                       sql_json(verdict->cause), sql_int(verdict->superseded),
                       sql_int(verdict->run), sql_int(verdict->schema),
                       sql_int(verdict->failing_since), sql_int(verdict->failing_until),
                       sql_hash(verdict->fingerprint), sql_int(verdict->is_shared),
                       sql_int(verdict->loss.by_key), sql_int(verdict->loss.by_count),
                       sql_int(verdict->loss.since), sql_count(verdict->loss.owed.rows),
                       sql_int(verdict->loss.owed.values), sql_hash(verdict->loss.backfill)),
                   err);
}

dq_status state_save(struct history *history, int64_t *state,
                     const struct partition_state *partition, struct dq_error *err)
{
    if (*state != 0)
        DQ_TRY(sql_run(history, SQL("DELETE FROM states WHERE id = ?", sql_int(*state)), err));
    struct sql insert = SQL(
        "INSERT INTO states"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        sql_id(*state), sql_int(partition->run), sql_int(partition->time),
        sql_int(partition->status), sql_int(partition->partial), sql_text(partition->error),
        sql_int(partition->error_run), sql_int(partition->error_since), sql_count(partition->rows),
        sql_count(partition->failed_rows), sql_int(partition->schema),
        sql_int(partition->schema_since), sql_int(partition->schema_replaced),
        sql_int(partition->forbids_extra_columns), sql_hash(partition->data),
        sql_int(partition->data_since), sql_hash(partition->error_data),
        sql_int(partition->is_shared), sql_count(partition->own_rows), sql_int(partition->measured),
        sql_json(partition->anomalies), sql_int(partition->arrived), sql_int(partition->micros));
    DQ_TRY(sql_run(history, insert, err));
    *state = sqlite3_last_insert_rowid(history->db);
    for (size_t i = 0; i < partition->n_verdicts; i++)
        DQ_TRY(insert_verdict(history, *state, i, &partition->verdicts[i], err));
    return DQ_OK;
}

struct checkpoint {
    int64_t state, through, time, micros; /* all 0 if there is none */
};

static dq_status find_checkpoint(struct history *history, const char *asset, const char *label,
                                 struct checkpoint *out, struct dq_error *err)
{
    *out = (struct checkpoint){0};
    struct query query =
        query_start(history, NULL,
                    SQL("SELECT state, through, time, micros FROM checkpoints"
                        " JOIN states ON id = state WHERE asset = ? AND label IS ?",
                        sql_text(asset), sql_text(label)),
                    err);
    if (query_next(&query)) {
        out->state = query_int(&query);
        out->through = query_int(&query);
        out->time = query_time(&query);
        out->micros = query_micros(&query);
    }
    return query_end(&query);
}

/* Saves the state `from` (0: none) with the run `id` (0: none) taken in. */
static dq_status advance(struct history *history, int64_t from, int64_t id, int64_t schema,
                         int64_t *state, struct dq_error *err)
{
    struct arena arena = {0};
    struct run *run = NULL;
    struct partition_state partition = partition_unseen(NULL);
    dq_status status = state_load(history, &arena, from, &partition, err);
    if (status == DQ_OK && id != 0)
        status = stored_run_read(history, id, &run, err);
    if (status == DQ_OK && run)
        status = partition_absorb(&arena, &partition, run, schema, err);
    if (status == DQ_OK)
        status = state_save(history, state, &partition, err);
    run_free(run);
    arena_free(&arena);
    return status;
}

dq_status state_refold(struct history *history, const char *asset, const char *label,
                       int64_t *state, struct dq_error *err)
{
    struct checkpoint start;
    DQ_TRY(find_checkpoint(history, asset, label, &start, err));
    DQ_TRY(advance(history, start.state, 0, 0, state, err));
    /* A run from before the checkpoint that was imported after it has no say. */
    struct query query =
        query_start(history, NULL,
                    SQL("SELECT id, schema, time, micros FROM" PARTITION_RUNS
                        " WHERE id > ?3 AND (time, micros) >= (?4, ?5)"
                        " ORDER BY time, micros, id",
                        sql_text(asset), sql_text(label), sql_int(start.through),
                        sql_int(start.state ? start.time : INT64_MIN), sql_int(start.micros)),
                    err);
    while (query_next(&query)) {
        int64_t id = query_int(&query);
        query.status = advance(history, *state, id, query_int(&query), state, err);
    }
    return query_end(&query);
}

dq_status state_redate(struct history *history, const char *asset, const char *label, int64_t limit,
                       int64_t time, struct dq_error *err)
{
    return sql_run(history,
                   SQL("UPDATE states SET" REDATED " AND id IN"
                       " (SELECT state FROM checkpoints WHERE asset = ?1 AND label IS ?2)",
                       sql_text(asset), sql_text(label), sql_int(limit), sql_int(time)),
                   err);
}

dq_status state_checkpoint(struct history *history, const char *asset,
                           const struct partition_state *partition, struct dq_error *err)
{
    struct checkpoint old;
    DQ_TRY(find_checkpoint(history, asset, partition->label, &old, err));
    const char *change =
        old.state != 0 ? "UPDATE checkpoints SET state = ?3, through = (SELECT max(id) FROM runs)"
                         " WHERE asset = ?1 AND label IS ?2"
                       : "INSERT INTO checkpoints VALUES (?1, ?2, ?3, (SELECT max(id) FROM runs))";
    DQ_TRY(state_save(history, &old.state, partition, err));
    return sql_run(
        history, SQL(change, sql_text(asset), sql_text(partition->label), sql_int(old.state)), err);
}
