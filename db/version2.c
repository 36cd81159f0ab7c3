/* What the second version of a history adds to the first. */
#include "db/migrations.h"

#include "db/bookkeeping.h"
#include "db/states.h"
#include "model/run/inputs.h"

static const char records[] =
    /* The microsecond of `time`. */
    "ALTER TABLE runs ADD COLUMN micros INTEGER NOT NULL DEFAULT 0;"
    "DROP INDEX runs_by_time; CREATE INDEX runs_by_time ON runs (time, micros);"
    "DROP INDEX runs_by_asset; CREATE INDEX runs_by_asset ON runs (asset, time, micros);"
    "DROP INDEX runs_by_partition;"
    "CREATE INDEX runs_by_partition ON runs (asset, label, time, micros);"
    /* Every run that a file has brought, dropped or not. For one from an outbox, `moment` is its
       time in microseconds. `runs.origin` is left to mark the runs of other tools. */
    "CREATE TABLE imports (run INTEGER PRIMARY KEY, origin TEXT NOT NULL UNIQUE, moment INTEGER);"
    "INSERT INTO imports SELECT id, origin, NULL FROM runs WHERE origin IS NOT NULL;"
    "DROP INDEX runs_by_origin;"
    /* struct backfill: its count, hash and labels. */
    "ALTER TABLE runs ADD COLUMN backfill INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE runs ADD COLUMN backfill_hash INTEGER;"
    "ALTER TABLE runs ADD COLUMN backfill_labels TEXT;"
    "CREATE INDEX backfills ON runs (asset) WHERE backfill;"
    /* The partitions that a backfill counts for. */
    "CREATE TABLE covers (asset TEXT NOT NULL, label TEXT NOT NULL,"
    " run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,"
    " PRIMARY KEY (asset, label, run)) WITHOUT ROWID;"
    "CREATE INDEX covers_by_run ON covers (run);"

    "ALTER TABLE runs ADD COLUMN anomalies TEXT;"
    /* model/watch/measures.h. `packed` is what dqview reads; the JSON is for v_metrics. */
    "CREATE TABLE measures (run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,"
    " packed BLOB NOT NULL, json TEXT NOT NULL);"

    /* As in struct rule_result. */
    "ALTER TABLE results ADD COLUMN followed INTEGER;"
    "ALTER TABLE results ADD COLUMN lost INTEGER;"
    "ALTER TABLE evidence ADD COLUMN lost BLOB;"

    /* Every gap that the history has shown. A partition may have filled it since. */
    "CREATE TABLE gaps (asset TEXT NOT NULL, first_time INTEGER NOT NULL,"
    " last_time INTEGER NOT NULL, step INTEGER NOT NULL,"
    " PRIMARY KEY (asset, last_time, first_time, step)) WITHOUT ROWID;"
    "ALTER TABLE waived_gaps ADD COLUMN step INTEGER NOT NULL DEFAULT 0;"
    "UPDATE waived_gaps SET step = coalesce((SELECT step FROM assets WHERE name = asset), 0);"

    /* Declared: `json` is what schedule_read reads, and `time` when the asset first got one. */
    "CREATE TABLE schedules (asset TEXT PRIMARY KEY, json TEXT NOT NULL,"
    " project INTEGER NOT NULL, time INTEGER NOT NULL) WITHOUT ROWID;"

    /* The assets that a project stores. */
    "CREATE TABLE stores (asset TEXT PRIMARY KEY) WITHOUT ROWID;"
    "INSERT INTO stores SELECT DISTINCT asset FROM runs"
    " WHERE stored OR instr(extra, '\"quarantine\":');";

static const char events[] =
    /* A row for each row of `incidents`, and for lateness that `notify` has seen. It outlasts a
       rebuild, so it says again which partitions it is on (model/triage/identity.h). */
    "CREATE TABLE identities (asset TEXT NOT NULL, series INTEGER NOT NULL, head BLOB NOT NULL,"
    " waiver INTEGER NOT NULL, id INTEGER NOT NULL, origin INTEGER NOT NULL,"
    " opened INTEGER NOT NULL, kind INTEGER NOT NULL, rule TEXT, first_label TEXT, last_label TEXT,"
    " partitions INTEGER NOT NULL, widest_first TEXT, widest_last TEXT, widest INTEGER NOT NULL,"
    " PRIMARY KEY (asset, series, head, waiver)) WITHOUT ROWID;"
    "CREATE INDEX open_identities ON identities (origin) WHERE waiver = 0;"

    /* struct event. It holds no value of the data, since nothing prunes it. */
    "CREATE TABLE events (id INTEGER PRIMARY KEY, time INTEGER NOT NULL, type INTEGER NOT NULL,"
    " is_news INTEGER NOT NULL, other INTEGER NOT NULL, asset TEXT NOT NULL,"
    " incident INTEGER NOT NULL, origin INTEGER NOT NULL, opened INTEGER NOT NULL,"
    " kind INTEGER NOT NULL, rule TEXT, first_label TEXT, last_label TEXT,"
    " partitions INTEGER NOT NULL, waiver INTEGER NOT NULL);"

    /* struct destination, and the assets that it has had more of. */
    "CREATE TABLE destinations (digest INTEGER PRIMARY KEY, salt BLOB NOT NULL,"
    " is_new INTEGER NOT NULL, through INTEGER NOT NULL);"
    "CREATE TABLE deliveries (destination INTEGER NOT NULL, asset TEXT NOT NULL,"
    " through INTEGER NOT NULL, PRIMARY KEY (destination, asset)) WITHOUT ROWID;";

static const char states[] =
    "ALTER TABLE states ADD COLUMN data INTEGER;"
    "ALTER TABLE states ADD COLUMN data_since INTEGER;"
    "ALTER TABLE states ADD COLUMN error_data INTEGER;"
    "ALTER TABLE states ADD COLUMN is_shared INTEGER;"
    "ALTER TABLE states ADD COLUMN own_rows INTEGER;"
    "ALTER TABLE states ADD COLUMN measured INTEGER;"
    "ALTER TABLE states ADD COLUMN anomalies TEXT;"
    "ALTER TABLE states ADD COLUMN arrived INTEGER;"
    "ALTER TABLE states ADD COLUMN micros INTEGER NOT NULL DEFAULT 0;"
    "UPDATE states SET arrived = time;"
    "UPDATE states SET arrived = (SELECT min(time) FROM runs WHERE asset = p.asset"
    " AND label IS p.label) FROM partitions AS p WHERE p.state = states.id AND p.runs > 1;"
    "UPDATE states SET measured = run WHERE rows IS NOT NULL AND status < 3;"
    "ALTER TABLE verdicts ADD COLUMN is_shared INTEGER;"
    /* struct loss */
    "ALTER TABLE verdicts ADD COLUMN lost_by_key INTEGER;"
    "ALTER TABLE verdicts ADD COLUMN lost_by_count INTEGER;"
    "ALTER TABLE verdicts ADD COLUMN lost_since INTEGER;"
    "ALTER TABLE verdicts ADD COLUMN owed_rows INTEGER;"
    "ALTER TABLE verdicts ADD COLUMN owed_values INTEGER;"
    "ALTER TABLE verdicts ADD COLUMN lost_backfill INTEGER;";

static const char summaries[] =
    /* See vote_on_order. */
    "ALTER TABLE assets ADD COLUMN sure_times INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE assets ADD COLUMN odd_numbers INTEGER NOT NULL DEFAULT 0;"

    /* struct weekday_tally, and the days off that it shows. */
    "CREATE TABLE weekdays (asset TEXT NOT NULL, day INTEGER NOT NULL, kept INTEGER NOT NULL,"
    " skipped INTEGER NOT NULL, PRIMARY KEY (asset, day)) WITHOUT ROWID;"
    "ALTER TABLE assets ADD COLUMN days_off INTEGER NOT NULL DEFAULT 0;"
    /* struct asset_timing, as it is inferred. */
    "ALTER TABLE assets ADD COLUMN is_live INTEGER;"
    "ALTER TABLE assets ADD COLUMN pace_step INTEGER;"
    "ALTER TABLE assets ADD COLUMN pace_within INTEGER;"
    "ALTER TABLE assets ADD COLUMN pace_days_off INTEGER;"
    "ALTER TABLE assets ADD COLUMN last_label TEXT;"
    "ALTER TABLE assets ADD COLUMN last_time INTEGER;"
    /* See db/quiet.c. */
    "ALTER TABLE assets ADD COLUMN quiet BLOB;"
    "ALTER TABLE assets ADD COLUMN quiet_start INTEGER;"
    "ALTER TABLE assets ADD COLUMN quiet_end INTEGER;"
    "ALTER TABLE assets ADD COLUMN quiet_is_final INTEGER;"
    "ALTER TABLE partitions ADD COLUMN quiet INTEGER NOT NULL DEFAULT 0;"
    /* Its state's `arrived`, if it has a label that is no time. */
    "ALTER TABLE partitions ADD COLUMN named_arrival INTEGER;"
    "CREATE INDEX arrivals ON partitions (asset, named_arrival) WHERE named_arrival IS NOT NULL;"

    /* `reach` is the last second of a range A..B, and NULL for any other label. */
    "ALTER TABLE partitions ADD COLUMN reach INTEGER;"
    "ALTER TABLE partitions ADD COLUMN overtaken INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE partitions ADD COLUMN baseline_rows INTEGER;"
    "CREATE INDEX ranges ON partitions (asset, reach) WHERE reach IS NOT NULL;"
    "CREATE INDEX baselines ON partitions (asset, place, baseline_rows, quiet)"
    " WHERE baseline_rows IS NOT NULL;"

    "ALTER TABLE findings ADD COLUMN step INTEGER;"
    /* The rows that a backfill counted. They are not in `failed`, so that no sum repeats them. */
    "ALTER TABLE findings ADD COLUMN shared INTEGER;"
    "ALTER TABLE findings ADD COLUMN anomaly TEXT;"
    "CREATE INDEX shared_findings ON findings (asset, series, waiver, place, run, shared)"
    " WHERE shared IS NOT NULL;"
    "CREATE INDEX all_gaps ON findings (asset, place) WHERE kind = 5;"
    "CREATE INDEX open_gaps ON findings (asset, step) WHERE kind = 5 AND waiver = 0;";

static const char views[] =
    "DROP VIEW IF EXISTS v_runs;"
    "CREATE VIEW v_runs AS SELECT id AS run, asset, label AS \"partition\","
    " strftime('%Y-%m-%dT%H:%M:%SZ', time, 'unixepoch') AS time, duration_ms,"
    " CASE status WHEN 0 THEN 'passed' WHEN 1 THEN 'warned' WHEN 2 THEN 'failed'"
    " WHEN 3 THEN 'error' WHEN 4 THEN 'skipped' ELSE 'incomplete' END AS status, partial, rows,"
    " failed_rows, error, labels, notes, source_paths, source_size, source_hash, schema_path,"
    " (SELECT json FROM documents WHERE id = runs.schema) AS schema,"
    " (SELECT json FROM documents WHERE id = runs.metadata) AS metadata, report, version"
    " FROM runs;"
    "CREATE VIEW v_backfills AS SELECT run, asset, label AS \"partition\" FROM covers;"

    "CREATE VIEW v_metrics AS SELECT id AS run, asset, label AS \"partition\","
    " strftime('%Y-%m-%dT%H:%M:%SZ', time, 'unixepoch') AS time, column_name, measure, value FROM"
    " (SELECT id, asset, label, time, NULL AS column_name, 'rows' AS measure, rows AS value FROM "
    "runs"
    " UNION ALL SELECT id, asset, label, time, name, 'nulls', nulls"
    " FROM runs JOIN profiles ON run = id"
    " UNION ALL SELECT id, asset, label, time, name, 'null_share', 1.0 * nulls / rows"
    " FROM runs JOIN profiles ON run = id"
    " UNION ALL SELECT runs.id, asset, label, time, json_extract(part.value, '$[0]'), own.key,"
    " own.value FROM runs JOIN measures ON run = runs.id, json_each(measures.json) AS part,"
    " json_each(part.value, '$[1]') AS own) WHERE value IS NOT NULL;";

/* An import cannot be younger than the present, or than a run that was recorded after it. One that
 * claims to be goes before its partition's real runs. */
#define REAL_RUNS                                                                                  \
    " FROM runs AS r WHERE r.asset = runs.asset AND r.label IS runs.label AND r.origin IS NULL"

static dq_status redate_imports(struct history *history, struct arena *arena, struct dq_error *err)
{
    struct query query = query_start(
        history, arena,
        PLAIN_SQL("UPDATE runs SET time = coalesce((SELECT min(r.time) - 1" REAL_RUNS
                  "), unixepoch())"
                  " WHERE origin IS NOT NULL AND time > coalesce((SELECT"
                  " min(r.time + r.duration_ms / 1000 + 1)" REAL_RUNS " AND r.id > runs.id),"
                  " unixepoch()) RETURNING asset, label, time,"
                  " (SELECT state FROM partitions AS p"
                  " WHERE p.asset = runs.asset AND p.label IS runs.label)"),
        err);
    while (query_next(&query)) {
        const char *asset = query_name(&query), *label = query_text(&query);
        int64_t time = query_time(&query), state = query_int(&query);
        if (query.status == DQ_OK)
            query.status = state_redate(history, asset, label, time, time, err);
        if (query.status == DQ_OK)
            query.status = state_refold(history, asset, label, &state, err);
    }
    return query_end(&query);
}

/* Fills in what the run `id` would have left in the state. It may have been dropped. */
static dq_status complete_from(struct history *history, int64_t id,
                               struct partition_state *partition, struct dq_error *err)
{
    struct run *run = NULL;
    DQ_TRY(sql_number(history, SQL("SELECT id FROM runs WHERE id = ?", sql_int(id)), &id, err));
    if (id == 0)
        return DQ_OK;
    DQ_TRY(history_load_run(history, id, HISTORY_RESULTS, &run, err));
    if (id == partition->run && run_finished(run->status))
        partition->data = run_rows_hash(run);
    struct loss_step step = {.run = run, .extra_copies = run_extra_copies(run)};
    for (size_t i = 0; i < partition->n_verdicts; i++) {
        struct verdict *verdict = &partition->verdicts[i];
        if (verdict->run == id && verdict->status == RULE_FAILED &&
            (step.rule = run_find_rule(run, verdict->rule)))
            verdict->loss = loss_after(NO_LOSS, &step);
    }
    run_free(run);
    return DQ_OK;
}

static dq_status keep_state(struct history *history, struct query *query)
{
    const char *asset = query_name(query);
    struct partition_state partition = partition_unseen(query_text(query));
    DQ_TRY(query->status);
    int64_t state = query_int(query);
    DQ_TRY(state_load(history, query->arena, state, &partition, query->err));
    DQ_TRY(complete_from(history, partition.run, &partition, query->err));
    for (size_t i = 0; i < partition.n_verdicts; i++) {
        const struct verdict *verdict = &partition.verdicts[i];
        if (verdict->status == RULE_FAILED && verdict->run != partition.run)
            DQ_TRY(complete_from(history, verdict->run, &partition, query->err));
    }
    DQ_TRY(state_save(history, &state, &partition, query->err));
    return state_checkpoint(history, asset, &partition, query->err);
}

/* Each partition's verdicts stand as they were reached, so that its waivers go on fitting them. One
 * run that passed folds as it did. */
static dq_status keep_states(struct history *history, struct arena *arena, struct dq_error *err)
{
    DQ_TRY(redate_imports(history, arena, err));
    DQ_TRY(sql_script(history,
                      "UPDATE states SET data_since = run"
                      " WHERE id IN (SELECT state FROM partitions WHERE runs = 1 AND mark = 0)",
                      err));
    struct query query = query_start(
        history, arena,
        PLAIN_SQL("SELECT asset, label, state FROM partitions WHERE runs > 1 OR mark != 0"), err);
    while (query_next(&query)) {
        query.status = keep_state(history, &query);
        arena_reset(arena);
    }
    return query_end(&query);
}

dq_status migrate_to_2(struct history *history, struct dq_error *err)
{
    DQ_TRY(sql_script(history, records, err));
    DQ_TRY(sql_script(history, events, err));
    DQ_TRY(sql_script(history, states, err));
    DQ_TRY(sql_script(history, summaries, err));
    return sql_script(history, views, err);
}

dq_status convert_to_2(struct history *history, struct dq_error *err)
{
    DQ_TRY(evidence_rekey(history, err));
    struct arena arena = {0};
    dq_status status = keep_states(history, &arena, err);
    arena_free(&arena);
    return status;
}
