/* A report as the JSON of docs/report.md. */
#include <math.h>

#include "model/export/report.h"

static const char *const group_names[GROUP_COUNT] = {"open", "anomalies", "waived", "closed"};

/* Takes over both, and gives the first back; NULL if memory has run out. */
static json_t *with_member(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static json_t *number_to_json(double value)
{
    if (isnan(value))
        return json_null();
    bool is_whole = fabs(value) < 1e15 && value == round(value);
    return is_whole ? json_integer((json_int_t)value) : dq_json_from_double(value);
}

static json_t *counts_to_json(const struct report_counts *counts)
{
    json_t *marks = json_object(), *incidents = json_object();
    for (enum mark mark = MARK_PASSED; mark <= MARK_FAILED; mark++) {
        if (mark == MARK_PASSED || counts->marks[mark] > 0)
            marks = with_member(marks, mark_name(mark), json_integer(counts->marks[mark]));
    }
    for (enum report_group group = 0; group < GROUP_COUNT; group++)
        incidents =
            with_member(incidents, group_names[group], json_integer(counts->incidents[group]));
    return json_pack("{sI so sI so sI}", "partitions", (json_int_t)counts->partitions, "by_status",
                     marks, "never_validated", (json_int_t)counts->unseen, "incidents", incidents,
                     "other_open_incidents", (json_int_t)counts->left_out);
}

static json_t *sample_to_json(const struct report_sample *sample)
{
    if (!sample)
        return json_null();
    return json_pack("{so sI so so sO? sO sO}", "partition", dq_json_from_text(sample->partition),
                     "run", (json_int_t)sample->run, "failed", count_to_json(sample->failed),
                     "tested", count_to_json(sample->tested), "observed", sample->observed,
                     "columns", sample->columns, "rows", sample->rows);
}

static json_t *entry_to_json(const struct report_incident *entry, enum report_group group)
{
    json_t *json = incident_to_json(&entry->incident);
    if (group == GROUP_CLOSED) {
        struct buffer span = {0};
        incident_describe_span(&span, &entry->incident);
        json = with_member(json, "description", dq_json_from_buffer(&span));
        json = with_member(json, "closed", time_to_json(entry->ended));
        json = with_member(json, "goes_on_as",
                           incident_id_to_json(entry->successor ? entry->successor->id : 0));
    }
    json = with_member(json, "seconds",
                       json_integer(DQ_MAX(entry->ended - entry->incident.opened, 0)));
    return with_member(json, "sample", sample_to_json(entry->sample));
}

static json_t *heat_to_json(const struct timeline *timeline, const struct timeline_line *line)
{
    static const char *const names[] = {NULL,     "passed",    "skipped",      "anomalous",
                                        "warned", "rows lost", "rule changed", "failed"};
    _Static_assert(DQ_COUNT(names) == HEAT_FAILED + 1, "a name for each heat");
    json_t *cells = json_array();
    for (size_t i = 0; i < timeline->n_columns; i++)
        dq_json_collect(&cells, dq_json_from_text(names[line->cells[i].heat]));
    return json_pack("{so sI so}", line->kind == LINE_ANOMALY ? "anomaly" : "rule",
                     dq_json_from_text(line->name), "partitions", (json_int_t)line->troubled,
                     "status", cells);
}

static json_t *trend_to_json(const struct timeline *timeline, const struct timeline_line *line)
{
    static const char *const measures[] = {
        [LINE_ROWS] = "rows", [LINE_FAILING] = "failing_share", [LINE_OBSERVED] = "observed"};
    json_t *values = json_array();
    for (size_t i = 0; i < timeline->n_columns; i++)
        dq_json_collect(&values, number_to_json(line->cells[i].value));
    return json_pack("{so ss so so so so}", "rule",
                     dq_json_from_text(line->kind == LINE_ROWS ? NULL : line->name), "measure",
                     measures[line->kind], "lowest", number_to_json(line->lowest), "highest",
                     number_to_json(line->highest), "latest", number_to_json(line->latest),
                     "values", values);
}

static json_t *timeline_to_json(const struct report_asset *asset)
{
    const struct timeline *timeline = &asset->timeline;
    json_t *labels = json_array(), *marks = json_array(), *heat_map = json_array();
    json_t *trends = json_array();
    dq_json_collect(&trends, trend_to_json(timeline, &timeline->rows));
    for (size_t i = 0; i < timeline->n_columns; i++) {
        dq_json_collect(&labels, dq_json_from_text(timeline->labels[i]));
        dq_json_collect(&marks, json_string(mark_name(timeline->marks[i])));
    }
    for (size_t i = 0; i < asset->heat_map.count; i++)
        dq_json_collect(&heat_map, heat_to_json(timeline, &asset->heat_map.items[i]));
    for (size_t i = 0; i < asset->trends.count; i++)
        dq_json_collect(&trends, trend_to_json(timeline, &asset->trends.items[i]));
    if (!asset->is_detailed) {
        json_decref(heat_map);
        heat_map = json_null();
    }
    return json_pack("{sI so so so so}", "partitions_per_column", (json_int_t)timeline->per_column,
                     "columns", labels, "status", marks, "heat_map", heat_map, "trends", trends);
}

static json_t *asset_to_json(const struct report_asset *asset)
{
    json_t *json =
        json_pack("{so ss so so so}", "asset", dq_json_from_text(asset->name), "status",
                  report_asset_badge(asset).words, "first", dq_json_from_text(asset->first), "last",
                  dq_json_from_text(asset->last), "counts", counts_to_json(&asset->counts));
    for (enum report_group group = 0; group < GROUP_COUNT; group++) {
        json_t *entries = json_array();
        for (size_t i = 0; i < asset->groups[group].count; i++)
            dq_json_collect(&entries, entry_to_json(&asset->groups[group].items[i], group));
        json = with_member(json, group_names[group], entries);
    }
    return with_member(json, "timeline", timeline_to_json(asset));
}

json_t *report_to_json(const struct report *report)
{
    struct buffer verdict = {0};
    json_t *assets = json_array();
    report_describe_verdict(&verdict, report);
    for (size_t i = 0; i < report->n_assets; i++)
        dq_json_collect(&assets, asset_to_json(&report->assets[i]));
    json_t *json =
        json_pack("{so so so so ss so so sI so}", "time", time_to_json(report->time), "asset",
                  dq_json_from_text(report->asset), "from", dq_json_from_text(report->from), "to",
                  dq_json_from_text(report->to), "status", mark_name(report->mark), "verdict",
                  dq_json_from_buffer(&verdict), "counts", counts_to_json(&report->counts),
                  "all_assets", (json_int_t)report->all_assets, "assets", assets);
    return report->focus ? with_member(json, "partitions", incidents_to_json(&report->shares))
                         : json;
}
