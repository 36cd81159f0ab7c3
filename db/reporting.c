#include "db/reporting.h"

#include "db/bookkeeping.h"
#include "db/states.h"

dq_status history_ask_at_once(struct history *history, dq_status (*ask)(void *context),
                              void *context, struct dq_error *err)
{
    DQ_TRY(sql_begin_reading(history, err));
    return sql_finish(history, ask(context), err);
}

dq_status history_is_timed(struct history *history, const char *asset, bool *out,
                           struct dq_error *err)
{
    struct asset_row row;
    DQ_TRY(asset_find(history, asset, &row, err));
    *out = row.timed;
    return DQ_OK;
}

dq_status history_has_run(struct history *history, int64_t id, bool *out, struct dq_error *err)
{
    int64_t found = 0;
    DQ_TRY(sql_number(history, SQL("SELECT 1 FROM runs WHERE id = ?", sql_int(id)), &found, err));
    *out = found;
    return DQ_OK;
}

dq_status history_load_verdicts(struct history *history, struct arena *arena, const char *asset,
                                bool timed, struct partition_state *partition, struct dq_error *err)
{
    struct bytes place;
    int64_t state = 0;
    DQ_TRY(asset_place(arena, &(struct asset_row){.name = asset, .timed = timed}, partition->label,
                       &place, err));
    DQ_TRY(sql_number(history,
                      SQL("SELECT state FROM partitions WHERE asset = ? AND place = ?",
                          sql_text(asset), sql_blob(place)),
                      &state, err));
    return state_load_verdicts(history, arena, state, partition, err);
}

static dq_status places_of(struct history *history, struct arena *arena,
                           const struct incident *incident, struct place_range *out,
                           struct dq_error *err)
{
    struct asset_row asset;
    DQ_TRY(asset_find(history, incident->asset, &asset, err));
    DQ_TRY(asset_place(arena, &asset, incident->first, &out->low, err));
    return asset_place(arena, &asset, incident->last, &out->high, err);
}

dq_status history_incident_shares(struct history *history, struct arena *arena,
                                  const struct incident *incident, struct incident_list *out,
                                  struct dq_error *err)
{
    struct place_range places;
    *out = (struct incident_list){0};
    if (incident_is_absence(incident))
        return DQ_OK;
    DQ_TRY(places_of(history, arena, incident, &places, err));
    return findings_of_series(history, arena, incident, places, out, err);
}

/* Beside max(), SQLite takes the other columns from the row that has it. */
dq_status history_recall_failures(struct history *history, struct arena *arena,
                                  struct incident *incident, int64_t closed, struct dq_error *err)
{
    struct place_range places;
    int64_t partitions = 0, sum = 0, most = INT64_MIN, most_with_cause = INT64_MIN;
    DQ_TRY(places_of(history, arena, incident, &places, err));
    struct query query = query_start(
        history, arena,
        SQL("SELECT max(failed), runs.id, expects, cause FROM partitions AS p"
            " CROSS JOIN runs INDEXED BY runs_by_partition"
            " ON runs.asset = p.asset AND runs.label IS p.label AND time BETWEEN ?4 AND ?5"
            " CROSS JOIN results ON run = runs.id AND results.status = ?6"
            " CROSS JOIN rules ON rules.id = rule AND name = ?7"
            " WHERE p.asset = ?1 AND place BETWEEN ?2 AND ?3 AND NOT backfill GROUP BY place",
            sql_text(incident->asset), sql_blob(places.low), sql_blob(places.high),
            sql_int(incident->opened), sql_int(closed), sql_int(RULE_FAILED),
            sql_text(incident->rule)),
        err);
    while (query_next(&query)) {
        int64_t failed = query_count(&query), run = query_int(&query);
        const char *expects = query_text(&query);
        json_t *cause = query_json(&query);
        partitions += failed != COUNT_UNKNOWN;
        sum += DQ_MIN(DQ_MAX(failed, 0), INT64_MAX - sum);
        if (failed >= most) {
            most = failed;
            incident->run = run;
            incident->expects = expects;
        }
        if (failed >= most_with_cause && json_array_size(cause) > 0) {
            most_with_cause = failed;
            incident->cause = cause;
        }
    }
    incident->failed = partitions == incident->partitions ? sum : COUNT_UNKNOWN;
    return query_end(&query);
}

dq_status history_columns(struct history *history, struct arena *arena, const char *asset,
                          json_t **out, struct dq_error *err)
{
    *out = arena_keep(arena, json_object());
    struct query query = query_start(history, arena,
                                     SQL("SELECT name, max(sensitive) FROM runs CROSS JOIN profiles"
                                         " ON run = id WHERE asset = ? GROUP BY name",
                                         sql_text(asset)),
                                     err);
    while (query_next(&query)) {
        const char *name = query_name(&query);
        bool is_sensitive = query_int(&query);
        if (query.status == DQ_OK &&
            json_object_set_new_nocheck(*out, name, json_boolean(is_sensitive)) != 0)
            query.status = dq_no_memory(err);
    }
    DQ_TRY(query_end(&query));
    return *out ? DQ_OK : dq_no_memory(err);
}

dq_status history_rules_reading(struct history *history, const char *column, json_t *rules,
                                struct dq_error *err)
{
    struct arena arena = {0};
    struct label_list ids = {0};
    dq_status status =
        labels_read(history, &arena,
                    SQL("SELECT DISTINCT name FROM rules WHERE column_name = ?1"
                        " OR EXISTS (SELECT 1 FROM json_each(columns) WHERE value = ?1)",
                        sql_text(column)),
                    &ids, err);
    for (size_t i = 0; status == DQ_OK && i < ids.count; i++) {
        if (ids.items[i] && json_object_set_new_nocheck(rules, ids.items[i], json_true()) != 0)
            status = dq_no_memory(err);
    }
    arena_free(&arena);
    return status;
}

dq_status history_inputs(struct history *history, struct arena *arena, struct label_list *schemas,
                         struct label_list *data, struct dq_error *err)
{
    DQ_TRY(
        labels_read(history, arena,
                    PLAIN_SQL("SELECT DISTINCT schema_path FROM runs WHERE schema_path NOT NULL"),
                    schemas, err));
    return labels_read(
        history, arena,
        PLAIN_SQL("SELECT atom FROM runs, json_each(source_paths) WHERE type = 'text'"
                  " UNION SELECT atom FROM runs, json_tree(extra)"
                  " WHERE type = 'text' AND atom GLOB '/?*'"),
        data, err);
}
