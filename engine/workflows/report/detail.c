/* An asset's heat map, trends and sample rows. */

#include "engine/workflows/report/gathering.h"
#include "model/run/rule_match.h"

enum {
    MOST_HEAT_LINES = 16,
    MOST_TRENDS = 6,
    MOST_SAMPLES = 5,
    SAMPLE_ROWS = 5,
    SAMPLE_COLUMNS = 8
};

/* --- Lines */

/* Only one partition's verdicts are in memory at a time. */
static dq_status read_lines(struct gathering *gathering, const struct surveyed *asset,
                            struct timeline_lines *lines)
{
    struct arena scratch = {0};
    dq_status status = DQ_OK;
    for (size_t i = 0; status == DQ_OK && i < asset->survey.partitions.count; i++) {
        struct partition_state partition = asset->survey.partitions.items[i];
        status = progress_check(gathering->progress, gathering->err);
        if (status == DQ_OK)
            status = history_load_verdicts(gathering->history, &scratch, asset->shown.name,
                                           asset->survey.timed, &partition, gathering->err);
        if (status == DQ_OK)
            status = timeline_lines_add(lines, &partition, asset->shown.timeline.column_of[i],
                                        gathering->err);
        arena_reset(&scratch);
    }
    arena_free(&scratch);
    return status;
}

static void offer_line(struct report_asset *asset, const struct timeline_line *line)
{
    bool has_trend = line->kind == LINE_OBSERVED || line->highest > 0;
    if (line->worst > HEAT_PASSED && asset->heat_map.all++ < MOST_HEAT_LINES)
        asset->heat_map.items[asset->heat_map.count++] = *line;
    if (has_trend && asset->trends.all++ < MOST_TRENDS)
        asset->trends.items[asset->trends.count++] = *line;
}

/* The rule that the report is about comes first. */
static dq_status choose_lines(struct gathering *gathering, struct report_asset *asset,
                              struct timeline_lines *lines)
{
    const char *focus = gathering->report->focus ? gathering->report->focus->rule : NULL;
    size_t count = 0;
    const struct timeline_line *all = timeline_lines_sort(lines, &count);
    asset->heat_map.items = ARENA_RAW(gathering->arena, struct timeline_line, MOST_HEAT_LINES);
    asset->trends.items = ARENA_RAW(gathering->arena, struct timeline_line, MOST_TRENDS);
    if (!asset->heat_map.items || !asset->trends.items)
        return dq_no_memory(gathering->err);
    for (int is_focus = 1; is_focus >= 0; is_focus--) {
        for (size_t i = 0; i < count; i++) {
            if (text_equal(all[i].name, focus) == is_focus)
                offer_line(asset, &all[i]);
        }
    }
    return DQ_OK;
}

static dq_status add_lines(struct gathering *gathering, struct surveyed *asset)
{
    struct timeline_lines lines = {.arena = gathering->arena, .unobserved = asset->privacy.rules};
    dq_status status = read_lines(gathering, asset, &lines);
    if (status == DQ_OK)
        status = choose_lines(gathering, &asset->shown, &lines);
    buffer_free(&lines.lines);
    return status;
}

/* --- Samples */

static dq_status add_column(const struct privacy *privacy, const struct run *run,
                            const json_t *rows, size_t column, struct report_sample *sample,
                            struct dq_error *err)
{
    const char *name = run->columns[column].name;
    DQ_TRY(dq_json_push(sample->columns, dq_json_from_text(name), err));
    for (size_t i = 0; i < json_array_size(sample->rows); i++) {
        const json_t *values = dq_json_member(json_array_get(rows, i), "values");
        DQ_TRY(dq_json_push(json_array_get(sample->rows, i),
                            privacy_value(privacy, name, json_array_get(values, column)), err));
    }
    return DQ_OK;
}

static dq_status fill_sample(struct gathering *gathering, const struct privacy *privacy,
                             const struct run *run, const struct rule_result *rule,
                             struct report_sample *sample)
{
    struct arena *arena = gathering->arena;
    const json_t *recorded = rule->evidence ? rule->evidence->rows : NULL;
    size_t rows = json_array_size(recorded);
    bool shows_observed = !json_is_null(rule->observed) && !rule_looks_back(rule) &&
                          !json_object_get(privacy->rules, rule->id);
    *sample = (struct report_sample){.partition = run->partition,
                                     .run = run->id,
                                     .failed = rule->failed,
                                     .tested = rule->tested,
                                     .columns = arena_keep(arena, json_array()),
                                     .rows = arena_keep(arena, json_array()),
                                     .all_columns = run->n_columns};
    if (shows_observed)
        sample->observed = arena_keep(arena, json_incref(rule->observed));
    if (!arena_own_text(arena, &sample->partition) || !sample->columns || !sample->rows)
        return dq_no_memory(gathering->err);
    for (size_t i = 0; i < DQ_MIN(rows, SAMPLE_ROWS); i++)
        DQ_TRY(dq_json_push(sample->rows, json_array(), gathering->err));
    for (enum relevance rank = RELEVANCE_KEY; rows > 0 && rank <= RELEVANCE_NONE; rank++) {
        for (size_t i = 0; i < run->n_columns; i++) {
            if (json_array_size(sample->columns) < SAMPLE_COLUMNS &&
                column_relevance(run, rule, run->columns[i].name) == rank)
                DQ_TRY(add_column(privacy, run, recorded, i, sample, gathering->err));
        }
    }
    return DQ_OK;
}

/* The partition of the period where most rows failed, of those whose run is still kept. */
static dq_status find_worst_share(struct gathering *gathering, const struct surveyed *asset,
                                  const struct incident *incident, struct incident *out)
{
    struct incident_list shares;
    DQ_TRY(history_incident_shares(gathering->history, gathering->arena, incident, &shares,
                                   gathering->err));
    *out = (struct incident){.failed = COUNT_UNKNOWN};
    for (size_t i = 0; i < shares.count; i++) {
        struct incident *share = &shares.items[i];
        bool is_held = false, is_kept = false;
        share->opened = incident->opened;
        if (share->failed >= out->failed)
            DQ_TRY(period_holds(gathering, asset, share, INT64_MAX, &is_held));
        if (is_held)
            DQ_TRY(history_has_run(gathering->history, share->run, &is_kept, gathering->err));
        if (is_kept)
            *out = *share;
    }
    return DQ_OK;
}

static dq_status add_sample(struct gathering *gathering, const struct surveyed *asset,
                            struct report_incident *entry)
{
    struct incident share;
    struct run *run = NULL;
    struct report_sample *sample = ARENA_NEW(gathering->arena, struct report_sample, 1);
    if (!sample)
        return dq_no_memory(gathering->err);
    DQ_TRY(find_worst_share(gathering, asset, &entry->incident, &share));
    if (!share.run || !share.rule)
        return DQ_OK;
    DQ_TRY(history_load_run(gathering->history, share.run, HISTORY_ROWS, &run, gathering->err));
    const struct rule_result *rule = run_find_rule(run, share.rule);
    dq_status status = DQ_OK;
    if (rule && rule->status == RULE_FAILED)
        status = fill_sample(gathering, &asset->privacy, run, rule, sample);
    if (sample->observed || json_array_size(sample->rows) > 0)
        entry->sample = sample;
    run_free(run);
    return status;
}

/* Whether it is the first, and so the largest, of its rule's that have failing rows. */
static bool speaks_for_rule(const struct report_incident *entries, size_t at)
{
    for (size_t i = 0; i < at; i++) {
        if (text_equal(entries[i].incident.rule, entries[at].incident.rule))
            return false;
    }
    return incident_has_failures(&entries[at].incident);
}

/* One for each rule of the open incidents; a waived one only has them in a report of its own. */
static dq_status add_samples(struct gathering *gathering, struct surveyed *asset)
{
    const struct incident *focus = gathering->report->focus;
    enum report_group group = focus && focus->waiver.id ? GROUP_WAIVED : GROUP_OPEN;
    struct report_incident *entries = asset->shown.groups[group].items;
    size_t count = asset->shown.groups[group].count;
    for (size_t i = 0, added = 0; i < count; i++) {
        if (!speaks_for_rule(entries, i))
            continue;
        if (added < MOST_SAMPLES)
            DQ_TRY(add_sample(gathering, asset, &entries[i]));
        else
            asset->shown.unsampled++;
        added += entries[i].sample != NULL;
    }
    return DQ_OK;
}

dq_status detail_add(struct gathering *gathering, struct surveyed *asset)
{
    asset->shown.is_detailed = true;
    DQ_TRY(add_lines(gathering, asset));
    return add_samples(gathering, asset);
}
