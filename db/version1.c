/* The tables of a history as first released. Statuses, marks and kinds are the numbers of their
 * enums, times are seconds since 1970 UTC, and an unknown count is NULL. */
#include "db/migrations.h"

/* What happened. Nothing here can be worked out again. */
static const char records[] =
    /* Schemas and metadata, each once. */
    "CREATE TABLE documents (id INTEGER PRIMARY KEY, hash INTEGER NOT NULL, json TEXT NOT NULL);"
    "CREATE INDEX documents_by_hash ON documents (hash);"

    "CREATE TABLE rules (id INTEGER PRIMARY KEY, name TEXT NOT NULL,"
    " definition_hash INTEGER NOT NULL, expects TEXT, column_name TEXT, columns TEXT,"
    " definition TEXT);"
    "CREATE INDEX rules_by_name ON rules (name, definition_hash);"

    /* AUTOINCREMENT: the number of a dropped run is never given to another. */
    "CREATE TABLE runs (id INTEGER PRIMARY KEY AUTOINCREMENT, asset TEXT NOT NULL, label TEXT,"
    " time INTEGER NOT NULL, duration_ms INTEGER NOT NULL, status INTEGER NOT NULL,"
    " partial INTEGER NOT NULL, rows INTEGER, failed_rows INTEGER, error TEXT, version TEXT,"
    " labels TEXT, notes TEXT, options TEXT, extra TEXT, schema INTEGER, schema_path TEXT,"
    " metadata INTEGER, report TEXT, source_paths TEXT, source_options TEXT, source_size INTEGER,"
    " source_hash TEXT, primary_key TEXT, watched_through INTEGER, watched_from INTEGER,"
    " has_keys INTEGER NOT NULL, stored INTEGER NOT NULL, origin TEXT);"
    "CREATE INDEX runs_by_time ON runs (time);"
    "CREATE INDEX runs_by_asset ON runs (asset, time);"
    "CREATE INDEX runs_by_partition ON runs (asset, label, time);"
    "CREATE INDEX runs_with_keys ON runs (asset, label) WHERE has_keys;"
    "CREATE UNIQUE INDEX runs_by_origin ON runs (origin) WHERE origin IS NOT NULL;"

    "CREATE TABLE results (run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,"
    " position INTEGER NOT NULL, rule INTEGER NOT NULL, status INTEGER NOT NULL,"
    " inapplicable INTEGER NOT NULL, failed INTEGER, tested INTEGER, observed TEXT, reason TEXT,"
    " cause TEXT, share_of_failures REAL, share_of_rows REAL, second_cause TEXT,"
    " PRIMARY KEY (run, position)) WITHOUT ROWID;"

    "CREATE TABLE profiles (run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,"
    " position INTEGER NOT NULL, name TEXT NOT NULL, type TEXT, nulls INTEGER, min TEXT, max TEXT,"
    " sensitive INTEGER NOT NULL, PRIMARY KEY (run, position)) WITHOUT ROWID;"

    /* Blobs are zstd. The position is the result's; -1 holds the keys that are gone. */
    "CREATE TABLE evidence (run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,"
    " position INTEGER NOT NULL, capped INTEGER NOT NULL, commonest TEXT, sample BLOB, keys BLOB,"
    " UNIQUE (run, position));"

    "CREATE TABLE schema_uses (asset TEXT NOT NULL, schema INTEGER NOT NULL, path TEXT,"
    " runs INTEGER NOT NULL, first_time INTEGER NOT NULL, last_time INTEGER NOT NULL,"
    " last_run INTEGER NOT NULL, PRIMARY KEY (asset, schema)) WITHOUT ROWID;"

    "CREATE TABLE waivers (id INTEGER PRIMARY KEY, asset TEXT NOT NULL, first_label TEXT,"
    " last_label TEXT, rule TEXT, reason TEXT NOT NULL, who TEXT, time INTEGER NOT NULL,"
    " revoked_reason TEXT, revoked_by TEXT, revoked_time INTEGER);"
    "CREATE TABLE waived_findings (asset TEXT NOT NULL, label TEXT, waiver INTEGER NOT NULL,"
    " series INTEGER NOT NULL, fingerprint INTEGER NOT NULL);"
    "CREATE INDEX waived_findings_by_partition ON waived_findings (asset, label);"
    "CREATE TABLE waived_gaps (asset TEXT NOT NULL, waiver INTEGER NOT NULL,"
    " from_time INTEGER NOT NULL, to_time INTEGER NOT NULL);"
    "CREATE INDEX waived_gaps_by_end ON waived_gaps (asset, to_time);";

/* A partition's runs folded into one state (struct partition_state). A checkpoint is a state that
 * stands for the runs up to the id `through`, some of which were dropped. */
static const char states[] =
    "CREATE TABLE states (id INTEGER PRIMARY KEY, run INTEGER, time INTEGER, status INTEGER,"
    " partial INTEGER, error TEXT, error_run INTEGER, error_since INTEGER, rows INTEGER,"
    " failed_rows INTEGER, schema INTEGER, schema_since INTEGER, schema_replaced INTEGER,"
    " forbids_extra_columns INTEGER);"

    "CREATE TABLE verdicts (state INTEGER NOT NULL REFERENCES states ON DELETE CASCADE,"
    " position INTEGER NOT NULL, rule INTEGER NOT NULL, status INTEGER NOT NULL, failed INTEGER,"
    " tested INTEGER, observed TEXT, cause TEXT, superseded INTEGER NOT NULL, run INTEGER,"
    " schema INTEGER, failing_since INTEGER, failing_until INTEGER, fingerprint INTEGER,"
    " PRIMARY KEY (state, position)) WITHOUT ROWID;"

    "CREATE TABLE checkpoints (asset TEXT NOT NULL, label TEXT, state INTEGER NOT NULL,"
    " through INTEGER NOT NULL);"
    "CREATE INDEX checkpoints_by_partition ON checkpoints (asset, label);";

/* Kept up by every write, and rebuildable from the tables above. A place is a label's position in
 * partition order (model/triage/label.h). */
static const char summaries[] =
    "CREATE TABLE assets (name TEXT PRIMARY KEY, timed INTEGER NOT NULL, step INTEGER NOT NULL,"
    " runs INTEGER NOT NULL, partitions INTEGER NOT NULL, failing INTEGER NOT NULL, recent TEXT) "
    "WITHOUT ROWID;"

    "CREATE TABLE partitions (asset TEXT NOT NULL, place BLOB NOT NULL, label TEXT,"
    " state INTEGER NOT NULL, runs INTEGER NOT NULL, mark INTEGER NOT NULL DEFAULT 0,"
    " usual_rows INTEGER NOT NULL DEFAULT 0, streaks TEXT NOT NULL DEFAULT '[]',"
    " PRIMARY KEY (asset, place)) WITHOUT ROWID;"

    /* How often each distance occurs between neighbouring partitions. */
    "CREATE TABLE steps (asset TEXT NOT NULL, step INTEGER NOT NULL, count INTEGER NOT NULL,"
    " PRIMARY KEY (asset, step)) WITHOUT ROWID;"

    "CREATE TABLE findings (asset TEXT NOT NULL, series INTEGER NOT NULL, place BLOB NOT NULL,"
    " starts INTEGER NOT NULL, fingerprint INTEGER NOT NULL, waiver INTEGER NOT NULL,"
    " kind INTEGER NOT NULL, rule TEXT, first_label TEXT, last_label TEXT,"
    " partitions INTEGER NOT NULL, failed INTEGER, cause TEXT, run INTEGER, expects TEXT,"
    " detail TEXT, rows INTEGER, usual_rows INTEGER, PRIMARY KEY (asset, series, place))"
    " WITHOUT ROWID;"
    "CREATE INDEX findings_by_place ON findings (asset, place);"
    "CREATE INDEX findings_that_start ON findings (asset, series, place) WHERE starts;"

    /* The findings from one that starts (`head`) to the next, added up for each waiver (0: none).
     */
    "CREATE TABLE incidents (asset TEXT NOT NULL, series INTEGER NOT NULL, head BLOB NOT NULL,"
    " waiver INTEGER NOT NULL, kind INTEGER NOT NULL, first_place BLOB NOT NULL,"
    " last_place BLOB NOT NULL, partitions INTEGER NOT NULL, failed INTEGER, cause TEXT,"
    " cause_weight INTEGER NOT NULL, PRIMARY KEY (asset, series, head, waiver)) WITHOUT ROWID;"
    "CREATE INDEX incidents_open ON incidents (asset, kind) WHERE waiver = 0;";

/* The stable way to query a history: docs/history.md. */
static const char views[] =
    "CREATE VIEW v_runs AS SELECT id AS run, asset, label AS \"partition\","
    " strftime('%Y-%m-%dT%H:%M:%SZ', time, 'unixepoch') AS time, duration_ms,"
    " CASE status WHEN 0 THEN 'passed' WHEN 1 THEN 'warned' WHEN 2 THEN 'failed'"
    " WHEN 3 THEN 'error' ELSE 'skipped' END AS status, partial, rows, failed_rows, error, labels,"
    " notes, source_paths, source_size, source_hash, schema_path,"
    " (SELECT json FROM documents WHERE id = runs.schema) AS schema,"
    " (SELECT json FROM documents WHERE id = runs.metadata) AS metadata, report, version FROM runs;"

    "CREATE VIEW v_rule_results AS SELECT runs.id AS run, asset, label AS \"partition\","
    " strftime('%Y-%m-%dT%H:%M:%SZ', time, 'unixepoch') AS time, name AS rule, column_name,"
    " CASE results.status WHEN 0 THEN 'passed' WHEN 1 THEN 'warned' WHEN 2 THEN 'failed'"
    " ELSE 'skipped' END AS status, failed, tested, observed, reason, cause, expects, definition"
    " FROM runs JOIN results ON results.run = runs.id JOIN rules ON rules.id = results.rule;"

    "CREATE VIEW v_waivers AS SELECT id AS waiver, asset, first_label AS first_partition,"
    " last_label AS last_partition, rule, reason, who AS waived_by,"
    " strftime('%Y-%m-%dT%H:%M:%SZ', time, 'unixepoch') AS time, revoked_reason, revoked_by,"
    " strftime('%Y-%m-%dT%H:%M:%SZ', revoked_time, 'unixepoch') AS revoked_time FROM waivers;";

dq_status migrate_to_1(struct history *history, struct dq_error *err)
{
    DQ_TRY(sql_script(history, records, err));
    DQ_TRY(sql_script(history, states, err));
    DQ_TRY(sql_script(history, summaries, err));
    return sql_script(history, views, err);
}
