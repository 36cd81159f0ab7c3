#include "engine/workflows/column_series.h"

#include "db/measures.h"
#include "engine/run/replay.h"
#include "engine/workflows/privacy.h"
#include "model/base/calendar.h"
#include "model/base/nearest.h"
#include "model/run/rule_match.h"
#include "model/triage/observe.h"
#include "model/watch/anomaly.h"

/* Enough for four weeks of hours. */
enum { MOST_LOOKED_BACK = USUAL_LIMIT * 24 };

struct reading_series {
    struct history *history;
    struct arena *arena;
    const struct column_request *request;
    struct column_series *out;
    struct dq_error *err;
    struct incident_list findings; /* as in struct range_survey */
    json_t *failing;               /* the runs in which a rule of the column fails */
};

/* --- Which partitions */

/* Those that read their rows, each under its time. */
static dq_status take_runs(struct reading_series *reading)
{
    struct partition_list runs, *list = &reading->out->partitions;
    DQ_TRY(history_runs_as_partitions(reading->history, reading->arena,
                                      reading->request->range.asset, reading->request->most, &runs,
                                      reading->err));
    *list = (struct partition_list){runs.items, 0};
    reading->out->is_of_runs = true;
    for (struct partition_state *run = runs.items; run < runs.items + runs.count; run++) {
        struct buffer label = {0};
        format_datetime(&label, run->time, UNIT_SECOND, false);
        if (!(run->label = arena_take_text(reading->arena, &label)))
            return dq_no_memory(reading->err);
        if (run->failed_rows != COUNT_UNKNOWN)
            list->items[list->count++] = *run;
    }
    return DQ_OK;
}

static dq_status list_partitions(struct reading_series *reading)
{
    const struct column_request *request = reading->request;
    struct label_range so_far = {request->range.asset, NULL, request->range.last};
    struct range_survey all, wanted;
    DQ_TRY(survey_some(reading->history, reading->arena, &request->range, &wanted, reading->err));
    all = wanted;
    if (request->range.first)
        DQ_TRY(history_survey(reading->history, reading->arena, &so_far, &all, reading->err));
    if (all.partitions.count == 1 && !all.partitions.items[0].label)
        return take_runs(reading);
    reading->findings = wanted.incidents;
    size_t end = all.partitions.count, first = end - DQ_MIN(wanted.partitions.count, end);
    for (size_t i = first; request->most && request->anchor && i < end; i++) {
        if (text_equal(all.partitions.items[i].label, request->anchor))
            end = DQ_MIN(end, i + request->most / 2 + 1);
    }
    if (request->most && end - first > request->most)
        first = end - request->most;
    reading->out->first = DQ_MIN(first, (size_t)MOST_LOOKED_BACK);
    first -= reading->out->first;
    reading->out->partitions = (struct partition_list){all.partitions.items + first, end - first};
    return DQ_OK;
}

/* --- Which column */

static const char *find_name(const struct column_series *series, struct bytes name)
{
    for (size_t i = 0; i < series->names.count; i++) {
        if (bytes_are(name, series->names.items[i]))
            return series->names.items[i];
    }
    return NULL;
}

static const char *column_of(const struct column_series *series, const struct run *run,
                             const char *id)
{
    const struct rule_result *rule = id && run ? run_find_rule(run, id) : NULL;
    if (rule_id_column(id).data)
        return find_name(series, rule_id_column(id));
    return rule ? find_name(series, dq_json_bytes(json_array_get(rule->columns, 0))) : NULL;
}

static const char *column_of_run(const struct column_series *series, const struct run *run,
                                 const char *id)
{
    const char *name = column_of(series, run, id);
    for (size_t i = 0; run && !name && i < run->n_rules; i++) {
        if (run->rules[i].status == RULE_FAILED)
            name = column_of(series, run, run->rules[i].id);
    }
    for (size_t i = 0; run && !name && i < json_array_size(run->anomalies); i++)
        name = find_name(series, bytes_of(anomaly_subject(json_array_get(run->anomalies, i))));
    return name;
}

static dq_status choose_column(struct reading_series *reading)
{
    const struct column_request *request = reading->request;
    struct column_series *series = reading->out;
    struct run *run = NULL;
    struct incident_list open = {0};
    dq_status rc = request->run ? history_load_run(reading->history, request->run, HISTORY_RESULTS,
                                                   &run, reading->err)
                                : DQ_OK;
    series->name = column_of_run(series, run, request->rule);
    run_free(run);
    DQ_TRY(rc == DQ_INVALID ? DQ_OK : rc); /* an incident's run may have been replaced */
    struct incident_filter filter = {.asset = series->asset, .with_anomalies = true};
    if (!series->name)
        DQ_TRY(history_incidents(reading->history, reading->arena, &filter, &open, reading->err));
    for (size_t i = 0; !series->name && i < open.count; i++)
        series->name = column_of(series, NULL, open.items[i].rule);
    if (!series->name && series->names.count > 0)
        series->name = series->names.items[0];
    return series->name
               ? DQ_OK
               : dq_fail(reading->err, "no run of %s has measured a column", series->asset);
}

static dq_status add_name(struct reading_series *reading, json_t *seen, const char *name)
{
    struct label_list *names = &reading->out->names;
    if (json_object_get(seen, name))
        return DQ_OK;
    if (!(names->items[names->count++] = arena_strdup(reading->arena, name)))
        return dq_no_memory(reading->err);
    return dq_json_put(seen, name, json_true(), reading->err);
}

/* In the schema's order, and then those that it drops. */
static dq_status list_names(struct reading_series *reading, const struct run *latest)
{
    size_t measured = latest->measures ? latest->measures->n_columns : 0;
    json_t *seen = arena_keep(reading->arena, json_object());
    reading->out->names.items =
        ARENA_NEW(reading->arena, const char *, latest->n_columns + measured);
    if (!reading->out->names.items)
        return dq_no_memory(reading->err);
    for (size_t i = 0; i < latest->n_columns; i++)
        DQ_TRY(add_name(reading, seen, latest->columns[i].name));
    for (size_t i = 0; i < measured; i++) {
        if (latest->measures->columns[i].distinct != COUNT_UNKNOWN)
            DQ_TRY(add_name(reading, seen, latest->measures->columns[i].name));
    }
    return DQ_OK;
}

static dq_status find_column(struct reading_series *reading)
{
    struct column_series *series = reading->out;
    int64_t latest = 0;
    struct privacy privacy;
    struct run *run = NULL;
    for (size_t i = 0; i < series->partitions.count; i++)
        latest =
            series->partitions.items[i].measured ? series->partitions.items[i].measured : latest;
    if (!latest)
        return dq_fail(reading->err, "no run of %s has read its rows", series->asset);
    DQ_TRY(history_load_run(reading->history, latest, HISTORY_RESULTS, &run, reading->err));
    dq_status rc = list_names(reading, run);
    run_free(run);
    DQ_TRY(rc);
    series->name = reading->request->column;
    if (!series->name)
        DQ_TRY(choose_column(reading));
    DQ_TRY(privacy_load(reading->history, reading->arena, series->asset, &privacy, reading->err));
    series->is_sensitive = json_object_get(privacy.columns, series->name);
    return DQ_OK;
}

/* --- The points */

static const struct column_measures *keep_column(struct arena *arena,
                                                 const struct column_measures *from,
                                                 const struct column_series *series)
{
    struct column_measures *to = ARENA_NEW(arena, struct column_measures, 1);
    struct common_value *values = ARENA_NEW(arena, struct common_value, from->values.count);
    if (!to || !values)
        return NULL;
    *to = *from;
    to->name = series->name;
    to->has_quantiles &= !series->is_sensitive;
    to->shapes = (struct common_list){0};
    to->values.items = values;
    to->values.count = series->is_sensitive ? 0 : from->values.count;
    for (size_t i = 0; i < to->values.count; i++) {
        values[i] = from->values.items[i];
        if (!(values[i].text.data = arena_copy(arena, values[i].text.data, values[i].text.size)))
            return NULL;
    }
    return arena_own_text(arena, &to->type) ? to : NULL;
}

static const json_t *find_anomaly(const json_t *anomalies, const char *name)
{
    for (size_t i = 0; i < json_array_size(anomalies); i++) {
        const json_t *anomaly = json_array_get(anomalies, i),
                     *also = dq_json_member(anomaly, "also");
        bool is_about = dq_json_is_word(dq_json_member(anomaly, "column"), name);
        for (size_t k = 0; k < json_array_size(also); k++)
            is_about |= dq_json_is_word(json_array_get(also, k), name);
        if (is_about)
            return anomaly;
    }
    return NULL;
}

static bool is_usual(const struct partition_state *partition, const struct column_point *point)
{
    const struct column_measures *column = point->at.column;
    if (!column || column->is_failing || point->anomaly || partition->thin || partition->is_shared)
        return false;
    for (size_t i = 0; i < RATINGS; i++) {
        if (column->ratings[i].state == RATING_REPORTED)
            return false;
    }
    return true;
}

static dq_status read_point(struct reading_series *reading, struct arena *scratch, size_t place)
{
    struct column_series *series = reading->out;
    const struct partition_state *partition = &series->partitions.items[place];
    struct column_point *point = &series->points[place];
    struct measures *measures = NULL;
    DQ_TRY(progress_check(reading->request->progress, reading->err));
    arena_reset(scratch);
    DQ_TRY(stored_measures_read(reading->history, scratch, partition->measured, &measures,
                                reading->err));
    const struct column_measures *column =
        measures ? measures_column(measures, series->name) : NULL;
    *point = (struct column_point){
        .at.origin = series->is_of_runs ? 0 : observe_label(partition->label, NULL).origin,
        .run = partition->measured,
        .rows = measures ? measures->rows : COUNT_UNKNOWN,
        .anomaly = find_anomaly(partition->anomalies, series->name)};
    if (column && !(point->at.column = keep_column(reading->arena, column, series)))
        return dq_no_memory(reading->err);
    if (column && (!series->model || column->sampled > 0 || series->model->sampled == 0))
        series->model = point->at.column;
    point->fails = (column && column->is_failing) ||
                   json_object_get(reading->failing, format_count(point->run).text);
    if (place > 0)
        point->last_usual = is_usual(partition - 1, point - 1) ? place : point[-1].last_usual;
    return DQ_OK;
}

static dq_status find_failures(struct reading_series *reading)
{
    reading->failing = arena_keep(reading->arena, json_object());
    for (size_t i = 0; i < reading->findings.count; i++) {
        const struct incident *finding = &reading->findings.items[i];
        if (finding->kind == INCIDENT_RULE &&
            bytes_are(rule_id_column(finding->rule), reading->out->name))
            DQ_TRY(dq_json_put(reading->failing, format_count(finding->run).text, json_true(),
                               reading->err));
    }
    return DQ_OK;
}

static dq_status read_points(struct reading_series *reading)
{
    struct column_series *series = reading->out;
    size_t count = series->partitions.count, close = 0;
    if (!(series->points = ARENA_NEW(reading->arena, struct column_point, count)))
        return dq_no_memory(reading->err);
    struct arena scratch = {0};
    dq_status rc = DQ_OK;
    for (size_t i = 0; rc == DQ_OK && i < count; i++) {
        rc = read_point(reading, &scratch, i);
        int64_t step = i > 0 ? series->points[i].at.origin - series->points[i - 1].at.origin : 0;
        close += step > 0 && step < SECONDS_PER_DAY * 4 / 5;
    }
    arena_free(&scratch);
    series->has_several_a_day = close * 3 > count;
    return rc;
}

dq_status column_series_read(struct history *history, struct arena *arena,
                             const struct column_request *request, struct column_series *out,
                             struct dq_error *err)
{
    struct reading_series reading = {history, arena, request, out, .err = err};
    *out = (struct column_series){.asset = request->range.asset};
    DQ_TRY(list_partitions(&reading));
    DQ_TRY(find_column(&reading));
    DQ_TRY(find_failures(&reading));
    DQ_TRY(read_points(&reading));
    if (out->model)
        return DQ_OK;
    if (find_name(out, bytes_of(out->name)))
        return dq_fail(err, "%s has no measures: only a column that the data itself holds has any",
                       out->name);
    struct nearest nearest = {.typed = out->name};
    for (size_t i = 0; i < out->names.count; i++)
        nearest_offer(&nearest, out->names.items[i]);
    return nearest_fail(&nearest, "column", err);
}
