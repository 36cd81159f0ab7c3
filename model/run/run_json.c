/* A run as the JSON of docs/json.md. json_pack gives NULL if any "o" value is NULL, and releases
 * the others, so one check covers a whole object. */
#include "model/base/calendar.h"
#include "model/run/inputs.h"

json_t *count_to_json(int64_t count)
{
    return count == COUNT_UNKNOWN ? json_null() : json_integer(count);
}

json_t *time_to_json(int64_t seconds)
{
    struct buffer text = {0};
    format_datetime(&text, seconds, UNIT_SECOND, true);
    return dq_json_from_buffer(&text);
}

static json_t *or_empty(json_t *array)
{
    return array ? json_incref(array) : json_array();
}

static json_t *rule_to_json(const struct rule_result *rule)
{
    const struct rule_evidence *evidence = rule->evidence;
    return json_pack("{so ss so so sO? so so sO* so sO*}", "id", dq_json_from_text(rule->id),
                     "status", rule_status_name(rule->status), "failed",
                     count_to_json(rule->failed), "tested", count_to_json(rule->tested), "observed",
                     rule->observed, "reason", dq_json_from_text(rule->reason), "cause",
                     or_empty(rule->cause), "second_cause", rule->second_cause, "expects",
                     dq_json_from_text(rule->expects), "values",
                     evidence ? evidence->values : NULL);
}

static json_t *column_to_json(const struct column_profile *column)
{
    return json_pack("{so so so sO? sO?}", "name", dq_json_from_text(column->name), "type",
                     dq_json_from_text(column->type), "nulls", count_to_json(column->nulls), "min",
                     column->min, "max", column->max);
}

static bool add_details(json_t *json, const struct run *run)
{
    json_t *rules = json_array(), *columns = json_array();
    int failed = 0;
    for (size_t i = 0; i < run->n_rules; i++)
        failed |= json_array_append_new(rules, rule_to_json(&run->rules[i]));
    for (size_t i = 0; i < run->n_columns; i++)
        failed |= json_array_append_new(columns, column_to_json(&run->columns[i]));
    failed |= json_object_set_new(json, "report", dq_json_from_text(run->report));
    failed |= json_object_set_new(json, "rules", rules);
    failed |= json_object_set_new(json, "columns", columns);
    return !failed;
}

static json_t *source_to_json(const struct run *run)
{
    const struct source_record *source = &run->source;
    return json_pack("{sO? sO* so so sO*}", "paths", source->paths, "options", source->options,
                     "size", count_to_json(source->size), "hash", dq_json_from_text(source->hash),
                     TABLE_VERSION_KEY, json_object_get(run->extra, TABLE_VERSION_KEY));
}

json_t *run_to_json(const struct run *run, enum run_detail detail)
{
    json_t *json = json_pack(
        "{so so so so ss sb sb so so so so sO? sI so so so so so}", "run",
        run->id ? json_integer(run->id) : json_null(), "asset", dq_json_from_text(run->asset),
        "partition", dq_json_from_text(run->partition), "time", time_to_json(run->time), "status",
        run_status_name(run->status), "success", run_succeeded(run->status), "partial",
        run->partial, "rows", count_to_json(run->rows), "failed_rows",
        count_to_json(run->failed_rows), "error", dq_json_from_text(run->error), "notes",
        or_empty(run->notes), "labels", run->labels, "duration_ms", (json_int_t)run->duration_ms,
        "version", dq_json_from_text(run->version), "source", source_to_json(run), "schema_path",
        dq_json_from_text(run->schema_path), "metadata",
        run->metadata ? json_incref(run->metadata) : json_object(), "anomalies",
        or_empty(run->anomalies));
    json_t *covered = run->backfill.labels;
    bool whole = json && (!covered || json_object_set(json, "partitions", covered) == 0) &&
                 (!run->extra || dq_json_add_missing(json, run->extra)) &&
                 (detail == RUN_SUMMARY || add_details(json, run));
    json_object_del(json, TABLE_VERSION_KEY);
    if (whole)
        return json;
    json_decref(json);
    return NULL;
}

json_t *run_row_to_json(const struct run *run, const json_t *row)
{
    json_t *named = dq_json_copy(row), *values = json_object();
    int failed = 0;
    for (size_t i = 0; i < run->n_columns; i++)
        failed |= json_object_set(values, run->columns[i].name,
                                  json_array_get(dq_json_member(row, "values"), i));
    if (json_object_set_new(named, "values", values) == 0 && !failed)
        return named;
    json_decref(named);
    return NULL;
}

json_t *masked_json(void)
{
    return json_pack("{sb}", "masked", true);
}
