/* Writing a run. */
#include <time.h>

#include "db/bookkeeping.h"
#include "db/measures.h"
#include "db/states.h"
#include "model/base/hash.h"
#include "model/run/origin.h"

static dq_status number_text(struct history *history, const char *text, bool store, int64_t *id,
                             struct dq_error *err)
{
    struct sql_value hash = sql_hash(hash_bytes(bytes_of(text)));
    DQ_TRY(sql_number(
        history, SQL("SELECT id FROM documents WHERE hash = ? AND json = ?", hash, sql_text(text)),
        id, err));
    if (*id != 0 || !store)
        return DQ_OK;
    DQ_TRY(sql_run(history, SQL("INSERT INTO documents VALUES (NULL, ?, ?)", hash, sql_text(text)),
                   err));
    *id = sqlite3_last_insert_rowid(history->db);
    return DQ_OK;
}

/* The number of a schema or of metadata; 0 for NULL, and for a new one without `store`. */
static dq_status number_document(struct history *history, const json_t *document, bool store,
                                 int64_t *id, struct dq_error *err)
{
    *id = 0;
    if (!document)
        return DQ_OK;
    struct buffer text = {0};
    dq_json_write(&text, document, DQ_JSON_COMPACT);
    const char *whole = buffer_text(&text);
    dq_status status =
        text.failed ? dq_no_memory(err) : number_text(history, whole, store, id, err);
    buffer_free(&text);
    return status;
}

dq_status history_find_schema(struct history *history, const json_t *schema, int64_t *number,
                              struct dq_error *err)
{
    return number_document(history, schema, false, number, err);
}

static dq_status insert_result(struct history *history, const struct run *run, size_t position,
                               struct dq_error *err)
{
    const struct rule_result *rule = &run->rules[position];
    int64_t definition = 0;
    DQ_TRY(stored_rule_of_result(history, position, rule, &definition, err));
    return sql_run(history,
                   SQL("INSERT INTO results VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                       sql_int(run->id), sql_int((int64_t)position), sql_int(definition),
                       sql_int(rule->status), sql_int(rule->inapplicable), sql_count(rule->failed),
                       sql_count(rule->tested), sql_json(rule->observed), sql_text(rule->reason),
                       sql_json(rule->cause), sql_real(rule->cause_share_of_failures),
                       sql_real(rule->cause_share_of_rows), sql_json(rule->second_cause),
                       sql_id(rule->followed), sql_int(rule->lost)),
                   err);
}

static dq_status insert_profile(struct history *history, const struct run *run, size_t position,
                                struct dq_error *err)
{
    const struct column_profile *column = &run->columns[position];
    return sql_run(history,
                   SQL("INSERT INTO profiles VALUES (?, ?, ?, ?, ?, ?, ?, ?)", sql_int(run->id),
                       sql_int((int64_t)position), sql_text(column->name), sql_text(column->type),
                       sql_count(column->nulls), sql_json(column->min), sql_json(column->max),
                       sql_int(column->sensitive)),
                   err);
}

static bool has_failing_keys(const struct run *run)
{
    for (size_t i = 0; i < run->n_rules; i++) {
        const struct rule_evidence *evidence = run->rules[i].evidence;
        if (evidence && evidence->keys.count + evidence->lost.count > 0)
            return true;
    }
    return false;
}

static bool is_stored(const json_t *extra)
{
    const json_t *stored = dq_json_member(extra, "stored");
    return stored && !json_is_false(stored);
}

static dq_status insert_run(struct history *history, struct run *run, int64_t schema,
                            struct dq_error *err)
{
    int64_t metadata = 0, watched_from = 0;
    DQ_TRY(number_document(history, run->metadata, true, &metadata, err));
    DQ_TRY(stored_evidence_first_watched(history, run, &watched_from, err));
    json_t *source_options = arena_keep(&run->arena, dq_json_copy(run->source.options));
    if (run->source.options &&
        !(source_options &&
          dq_json_put_text(source_options, SOURCE_VERSION_KEY, run->source.version)))
        return dq_no_memory(err);
    struct sql insert =
        SQL("INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?,"
            " ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            sql_text(run->asset), sql_text(run->partition), sql_int(run->time),
            sql_int(run->duration_ms), sql_int(run->status), sql_int(run->partial),
            sql_count(run->rows), sql_count(run->failed_rows), sql_text(run->error),
            sql_text(run->version), sql_json(run->labels), sql_json(run->notes),
            sql_json(run->options), sql_json(run->extra), sql_id(schema),
            sql_text(run->schema_path), sql_id(metadata), sql_text(run->report),
            sql_json(run->source.paths), sql_json(source_options), sql_count(run->source.size),
            sql_text(run->source.hash), sql_json(run->key), sql_id(run->watched_through),
            sql_id(watched_from), sql_int(has_failing_keys(run)), sql_int(is_stored(run->extra)),
            sql_text(run_is_of_other_tool(run) ? run_origin(run) : NULL), sql_int(run->micros),
            sql_int(run->backfill.count), sql_hash(run->backfill.hash),
            sql_json(run->backfill.labels), sql_json(run->anomalies));
    DQ_TRY(sql_run(history, insert, err));
    run->id = sqlite3_last_insert_rowid(history->db);
    return DQ_OK;
}

static dq_status note_schema_use(struct history *history, const struct run *run, int64_t schema,
                                 struct dq_error *err)
{
    return sql_run(history,
                   SQL("INSERT INTO schema_uses VALUES (?1, ?2, ?3, 1, ?4, ?4, ?5)"
                       " ON CONFLICT DO UPDATE SET runs = runs + 1,"
                       " first_time = min(first_time, ?4), last_time = max(last_time, ?4),"
                       " path = iif(?4 >= last_time, coalesce(?3, path), path),"
                       " last_run = iif(?4 >= last_time, ?5, last_run)",
                       sql_text(run->asset), sql_int(schema), sql_text(run->schema_path),
                       sql_int(run->time), sql_int(run->id)),
                   err);
}

/* A time that is still to come is wrong, and would hide every real run until then. */
static dq_status redate_future(struct history *history, struct run *run, struct label_list labels,
                               struct dq_error *err)
{
    int64_t now = time(NULL), earliest = now;
    if (run->time <= now + CLOCK_SKEW)
        return DQ_OK;
    for (size_t i = 0; i < labels.count; i++)
        DQ_TRY(sql_number(history,
                          SQL("SELECT min(coalesce(min(time), ?3), ?3) FROM" PARTITION_RUNS
                              " WHERE origin IS NULL",
                              sql_text(run->asset), sql_text(labels.items[i]), sql_int(earliest)),
                          &earliest, err));
    DQ_TRY(
        run_add_note(run, err,
                     "its time, %s, is in the future%s, so it counts as older than any %srun that "
                     "dqview made",
                     dq_json_text(arena_keep(&run->arena, time_to_json(run->time))),
                     run_is_of_other_tool(run) ? " (one without an offset is UTC)" : "",
                     run_is_of_other_tool(run) ? "" : "other "));
    run->time = earliest - 1;
    run->micros = MICROS_MISDATED;
    return DQ_OK;
}

/* Puts the partition's runs whose clock was ahead before `run`. */
static dq_status redate_others(struct history *history, const struct run *run,
                               const char *partition, struct dq_error *err)
{
    int64_t limit = time(NULL) + CLOCK_SKEW;
    if (run_is_of_other_tool(run) || run->micros == MICROS_MISDATED)
        return DQ_OK;
    DQ_TRY(
        sql_run(history,
                SQL("UPDATE runs SET" REDATED " AND id IN (SELECT id FROM" PARTITION_RUNS
                    " WHERE time > ?4)",
                    sql_text(run->asset), sql_text(partition), sql_int(limit), sql_int(run->time)),
                err));
    return state_redate(history, run->asset, partition, limit, run->time, err);
}

static dq_status note_origin(struct history *history, const struct run *run, struct dq_error *err)
{
    return sql_run(history,
                   SQL("INSERT INTO imports SELECT id, ?2, iif(?3, time * 1000000 + micros, NULL)"
                       " FROM runs WHERE id = ?1",
                       sql_int(run->id), sql_text(run_origin(run)),
                       sql_int(run_is_from_outbox(run))),
                   err);
}

/* The partitions that the run counts for. */
static dq_status list_covered(struct history *history, struct run *run, struct label_list *out,
                              struct dq_error *err)
{
    const struct backfill *backfill = &run->backfill;
    size_t count = json_array_size(backfill->labels);
    *out = (struct label_list){&run->partition, 1};
    if (count == 0)
        return DQ_OK;
    *out = (struct label_list){.items = ARENA_NEW(&run->arena, const char *, count)};
    if (!out->items)
        return dq_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        const char *label = dq_json_text(json_array_get(backfill->labels, i));
        int64_t newest = 0;
        if (backfill->repeats != 0)
            DQ_TRY(history_newest_run(history, run->asset, label, 0, &newest, err));
        if (newest == backfill->repeats)
            out->items[out->count++] = label;
    }
    if (out->count == 0)
        return dq_fail(err, "each partition of the backfill has had a newer run");
    if (out->count == count)
        return DQ_OK;
    return run_add_note(run, err,
                        "it counts for %zu of its %zu partitions; the others have run since",
                        out->count, count);
}

static dq_status record(struct history *history, struct run *run, bool replace, bool *is_new,
                        struct dq_error *err)
{
    DQ_TRY(history_find_import(history, run_origin(run), &run->id, err));
    *is_new = run->id == 0;
    if (!*is_new)
        return DQ_OK;
    int64_t schema = 0;
    struct label_list labels;
    DQ_TRY(list_covered(history, run, &labels, err));
    DQ_TRY(number_document(history, run->schema, true, &schema, err));
    DQ_TRY(redate_future(history, run, labels, err));
    for (size_t i = 0; i < labels.count; i++)
        DQ_TRY(redate_others(history, run, labels.items[i], err));
    DQ_TRY(baseline_judge(history, run, err));
    DQ_TRY(insert_run(history, run, schema, err));
    if (run_origin(run))
        DQ_TRY(note_origin(history, run, err));
    for (size_t i = 0; run->backfill.count > 0 && i < labels.count; i++)
        DQ_TRY(sql_run(history,
                       SQL("INSERT INTO covers VALUES (?, ?, ?)", sql_text(run->asset),
                           sql_text(labels.items[i]), sql_int(run->id)),
                       err));
    for (size_t i = 0; i < run->n_rules; i++)
        DQ_TRY(insert_result(history, run, i, err));
    for (size_t i = 0; i < run->n_columns; i++)
        DQ_TRY(insert_profile(history, run, i, err));
    DQ_TRY(stored_measures_write(history, run, err));
    DQ_TRY(stored_evidence_write(history, run, err));
    if (schema != 0)
        DQ_TRY(note_schema_use(history, run, schema, err));
    return summaries_add_run(history, run, labels, schema, replace, err);
}

dq_status history_record(struct history *history, struct run *run, bool replace,
                         struct dq_error *err)
{
    bool is_new = false;
    return history_record_once(history, run, replace, &is_new, err);
}

dq_status history_record_once(struct history *history, struct run *run, bool replace, bool *is_new,
                              struct dq_error *err)
{
    dq_status status = sql_begin_writing(history, err);
    if (status == DQ_OK)
        status = sql_finish(history, record(history, run, replace, is_new, err), err);
    if (status != DQ_OK)
        run->id = 0;
    return status;
}

dq_status history_set_store(struct history *history, const char *asset, bool has_store,
                            struct dq_error *err)
{
    int64_t had = 0;
    struct sql sql = SQL("SELECT 1 FROM stores WHERE asset = ?", sql_text(asset));
    DQ_TRY(sql_number(history, sql, &had, err));
    if (had == has_store)
        return DQ_OK;
    sql.text = had ? "DELETE FROM stores WHERE asset = ?" : "REPLACE INTO stores VALUES (?)";
    DQ_TRY(sql_begin_writing(history, err));
    return sql_finish(history, sql_run(history, sql, err), err);
}

static dq_status set_extra(struct history *history, const struct run *run, const char *key,
                           json_t *value, struct dq_error *err)
{
    if (json_object_set(run->extra, key, value) != 0)
        return dq_no_memory(err);
    return sql_run(history,
                   SQL("UPDATE runs SET extra = ?, stored = ? WHERE id = ?", sql_json(run->extra),
                       sql_int(is_stored(run->extra)), sql_int(run->id)),
                   err);
}

dq_status history_set_extra(struct history *history, int64_t id, const char *key, json_t *value,
                            struct dq_error *err)
{
    struct run *run = NULL;
    DQ_TRY(sql_begin_writing(history, err));
    dq_status status = history_load_run(history, id, HISTORY_HEADER, &run, err);
    if (status == DQ_OK)
        status = set_extra(history, run, key, value, err);
    run_free(run);
    return sql_finish(history, status, err);
}
