/* The assets and their partitions as they stand now. */
#include "db/bookkeeping.h"

#include <stdlib.h>

#include "db/late.h"
#include "db/states.h"
#include "model/triage/pace.h"
#include "model/triage/step.h"

/* The last `limit` partitions (0: all) that ran in a range. */
static dq_status read_partitions(struct history *history, struct arena *arena, const char *asset,
                                 struct place_range range, size_t limit, bool with_verdicts,
                                 struct partition_list *out, struct dq_error *err)
{
    struct query query =
        query_start(history, arena,
                    SQL("SELECT label, mark, usual_rows, overtaken, runs, " STATE_COLUMNS
                        " FROM partitions JOIN states ON states.id = state"
                        " WHERE asset = ? AND place BETWEEN ? AND ? ORDER BY place DESC LIMIT ?",
                        sql_text(asset), sql_blob(range.low), sql_blob(range.high),
                        sql_int(limit ? (int64_t)limit : -1)),
                    err);
    while (query_next(&query)) {
        struct partition_state partition = {.label = query_text(&query)};
        partition.mark = query_enum(&query, MARK_FAILED);
        partition.thin = query_int(&query) > 0;
        partition.overtaken = query_int(&query);
        partition.runs = query_int(&query);
        int64_t state = state_read(&query, &partition);
        if (with_verdicts && query.status == DQ_OK)
            query.status = state_load_verdicts(history, arena, state, &partition, err);
        query_add(&query, &partition, sizeof partition);
    }
    out->items = query_take(&query, sizeof *out->items, &out->count);
    for (size_t i = 0; i < out->count / 2; i++) {
        struct partition_state swapped = out->items[i];
        out->items[i] = out->items[out->count - 1 - i];
        out->items[out->count - 1 - i] = swapped;
    }
    return query_end(&query);
}

/* Appends at most `most` of an absence's partitions, from the one at `position` on. */
static dq_status list_absent(struct arena *arena, const struct asset_row *asset,
                             const struct incident *absence, int64_t position, int64_t most,
                             struct partition_list *out, struct dq_error *err)
{
    size_t count = 0;
    struct schedule schedule = asset_schedule(asset);
    const char **labels = gap_labels(arena, &schedule, absence, position, most, &count);
    if (!labels)
        return dq_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        out->items[out->count] = partition_unseen(labels[i]);
        out->items[out->count++].mark = incident_current_mark(absence);
    }
    return DQ_OK;
}

/* Puts the missing partitions among the present ones, and keeps the last `limit` (0: all). */
static dq_status add_missing(struct history *history, struct arena *arena,
                             const struct asset_row *asset, size_t limit,
                             struct partition_list *list, struct dq_error *err)
{
    struct incident_list gaps;
    if (!asset->timed || list->count == 0)
        return DQ_OK;
    struct label_range range = {.first = list->items[0].label};
    DQ_TRY(gaps_list(history, arena, asset, &range, &gaps, err));
    int64_t most = limit && limit < GAP_LISTED_LIMIT ? (int64_t)limit : GAP_LISTED_LIMIT;
    size_t room = list->count;
    for (size_t i = 0; i < gaps.count; i++)
        room += (size_t)DQ_MIN(gaps.items[i].partitions, most);
    struct partition_list all = {.items = ARENA_RAW(arena, struct partition_state, room)};
    if (!all.items)
        return dq_no_memory(err);
    for (size_t i = 0, gap = 0; i < list->count; i++) {
        for (; gap < gaps.count && label_is_earlier(gaps.items[gap].first, list->items[i].label);
             gap++)
            DQ_TRY(list_absent(arena, asset, &gaps.items[gap],
                               DQ_MAX(gaps.items[gap].partitions - most, 0), most, &all, err));
        all.items[all.count++] = list->items[i];
    }
    list->count = limit ? DQ_MIN(limit, all.count) : all.count;
    list->items = all.items + (all.count - list->count);
    return DQ_OK;
}

static dq_status list_partitions(struct history *history, struct arena *arena, const char *name,
                                 size_t limit, struct partition_list *out, struct dq_error *err)
{
    struct asset_row asset;
    DQ_TRY(asset_find(history, name, &asset, err));
    DQ_TRY(read_partitions(history, arena, name, PLACES_ALL, limit, true, out, err));
    if (out->count == 0 && !asset.declared)
        return sql_damaged(history, "`dqview prune --rebuild` mends its list of partitions", err);
    return add_missing(history, arena, &asset, limit, out, err);
}

dq_status history_partitions(struct history *history, struct arena *arena, const char *asset,
                             size_t limit, struct partition_list *out, struct dq_error *err)
{
    *out = (struct partition_list){0};
    DQ_TRY(sql_begin_reading(history, err));
    return sql_finish(history, list_partitions(history, arena, asset, limit, out, err), err);
}

static dq_status add_late(struct history *history, struct arena *arena, const char *name,
                          struct partition_list *list, bool *is_late, struct dq_error *err)
{
    struct asset_row asset;
    struct incident_list late;
    DQ_TRY(asset_find(history, name, &asset, err));
    DQ_TRY(late_list(history, arena, name, &late, err));
    size_t room = list->count;
    for (size_t i = 0; i < late.count; i++)
        room += (size_t)DQ_MIN(late.items[i].partitions, GAP_LISTED_LIMIT);
    if (room == list->count)
        return DQ_OK;
    struct partition_list all = {ARENA_RAW(arena, struct partition_state, room), list->count};
    if (!all.items)
        return dq_no_memory(err);
    for (size_t i = 0; i < list->count; i++)
        all.items[i] = list->items[i];
    for (size_t i = 0; i < late.count; i++) {
        *is_late |= late.items[i].waiver.id == 0;
        DQ_TRY(list_absent(arena, &asset, &late.items[i], 0, GAP_LISTED_LIMIT, &all, err));
    }
    if (*is_late && all.count == 1 && !all.items[0].label)
        all.items[0].mark = DQ_MAX(all.items[0].mark, MARK_LATE);
    *list = all;
    return DQ_OK;
}

dq_status history_add_late(struct history *history, struct arena *arena, const char *asset,
                           struct partition_list *partitions, bool *is_late, struct dq_error *err)
{
    *is_late = false;
    DQ_TRY(sql_begin_reading(history, err));
    return sql_finish(history, add_late(history, arena, asset, partitions, is_late, err), err);
}

_Static_assert((int)RECENT_LIMIT >= PACE_WINDOW, "one reading serves both");

/* As read_partitions, with only what the marks and the pace need: every run pays for this. */
static dq_status read_recent(struct history *history, struct arena *arena, const char *asset,
                             struct partition_list *out, struct dq_error *err)
{
    struct partition_state *items = ARENA_RAW(arena, struct partition_state, RECENT_LIMIT);
    if (!items)
        return dq_no_memory(err);
    *out = (struct partition_list){items + RECENT_LIMIT, 0};
    struct query query =
        query_start(history, arena,
                    SQL("SELECT label, mark, arrived FROM partitions JOIN states ON id = state"
                        " WHERE asset = ? ORDER BY place DESC",
                        sql_text(asset)),
                    err);
    for (; out->count < RECENT_LIMIT && query_next(&query); out->count++) {
        *--out->items = (struct partition_state){.label = query_text(&query)};
        out->items->mark = query_enum(&query, MARK_FAILED);
        out->items->arrived = query_time(&query);
    }
    return query_end(&query);
}

dq_status overview_update_recent(struct history *history, struct arena *arena, const char *asset,
                                 struct dq_error *err)
{
    struct asset_row row;
    struct partition_list recent;
    char digits[RECENT_LIMIT + 1] = {0};
    DQ_TRY(asset_find(history, asset, &row, err));
    DQ_TRY(read_recent(history, arena, asset, &recent, err));
    DQ_TRY(schedules_infer(history, arena, &row, recent, err));
    DQ_TRY(add_missing(history, arena, &row, RECENT_LIMIT, &recent, err));
    for (size_t i = 0; i < recent.count; i++)
        digits[i] = (char)('0' + recent.items[i].mark);
    return sql_run(
        history,
        SQL("UPDATE assets SET recent = ? WHERE name = ?", sql_text(digits), sql_text(asset)), err);
}

static dq_status unpack_recent(struct query *query, const char *digits, size_t wanted,
                               struct asset_summary *asset)
{
    size_t stored = strlen(digits), count = DQ_MIN(stored, wanted);
    asset->recent.items = ARENA_RAW(query->arena, struct recent_partition, count);
    if (!asset->recent.items)
        return dq_no_memory(query->err);
    for (const char *digit = digits + stored - count; *digit; digit++) {
        if (*digit < '0' || *digit > '0' + MARK_FAILED)
            return sql_damaged(query->history, "it holds an impossible mark", query->err);
        asset->recent.items[asset->recent.count++].mark = (enum mark)(*digit - '0');
    }
    return DQ_OK;
}

static int compare_assets(const void *a, const void *b)
{
    const struct asset_summary *first = a, *second = b;
    if (first->mark != second->mark)
        return first->mark > second->mark ? -1 : 1;
    return strcmp(first->name, second->name);
}

_Static_assert(INCIDENT_ANOMALY == 7, "read_assets spells it out");

static dq_status read_assets(struct history *history, struct arena *arena, size_t recent,
                             struct asset_list *out, struct dq_error *err)
{
    struct query query = query_start(
        history, arena,
        PLAIN_SQL(
            "SELECT name, runs, partitions, failing,"
            " (SELECT count(*) FROM incidents WHERE asset = name AND waiver = 0),"
            " (SELECT count(*) FROM incidents WHERE asset = name AND waiver = 0 AND kind = 7),"
            " (SELECT min(kind) FROM incidents WHERE asset = name AND waiver = 0),"
            " id, time, recent FROM assets LEFT JOIN runs ON id = (SELECT id FROM runs"
            " WHERE asset = name" NEWEST_FIRST ")"),
        err);
    while (query_next(&query)) {
        struct asset_summary asset = {.name = query_name(&query)};
        asset.runs = query_int(&query);
        asset.partitions = query_int(&query);
        asset.failing = query_int(&query);
        asset.incidents = query_int(&query);
        asset.anomalies = query_int(&query);
        enum incident_kind worst = query_enum(&query, INCIDENT_ANOMALY);
        asset.mark = asset.incidents > 0 ? incident_mark(worst) : MARK_PASSED;
        asset.incidents -= asset.anomalies;
        asset.run = query_int(&query);
        asset.time = query_time(&query);
        const char *digits = query_name(&query);
        if (query.status == DQ_OK)
            query.status = unpack_recent(&query, digits, recent, &asset);
        query_add(&query, &asset, sizeof asset);
    }
    out->items = query_take(&query, sizeof *out->items, &out->count);
    return query_end(&query);
}

/* The marks of what is late follow the `recent` ones, and push the first of them out. */
static dq_status note_late(struct arena *arena, const struct incident *late, size_t recent,
                           struct asset_summary *asset, struct dq_error *err)
{
    size_t added = (size_t)DQ_MIN(late->partitions, (int64_t)recent);
    size_t kept = DQ_MIN(asset->recent.count, recent - added);
    struct recent_partition *items = ARENA_RAW(arena, struct recent_partition, kept + added);
    if (!items)
        return dq_no_memory(err);
    for (size_t i = 0; i < kept + added; i++)
        items[i].mark = i < kept ? asset->recent.items[asset->recent.count - kept + i].mark
                                 : incident_current_mark(late);
    asset->recent.items = items;
    asset->recent.count = kept + added;
    asset->mark = DQ_MAX(asset->mark, incident_current_mark(late));
    asset->is_late |= late->waiver.id == 0;
    asset->incidents += late->waiver.id == 0;
    return DQ_OK;
}

static dq_status note_timing(struct history *history, struct arena *arena, size_t recent,
                             struct asset_summary *asset, struct dq_error *err)
{
    struct late_parts parts;
    DQ_TRY(late_parts(history, arena, &(struct label_range){.asset = asset->name}, &parts, err));
    const struct asset_timing *timing = &parts.timing;
    asset->fresh_at = arrival_fresh_at(&timing->schedule, timing->last);
    if (!timing->last.has_run)
        asset->mark = DQ_MAX(asset->mark, MARK_PARTIAL); /* nothing was checked */
    for (size_t i = 0; i < parts.gaps.count; i++) {
        struct incident late = {.asset = asset->name};
        DQ_TRY(overdue_describe(arena, &timing->schedule, timing->last, parts.gaps.items[i], &late,
                                err));
        DQ_TRY(note_late(arena, &late, recent, asset, err));
    }
    return DQ_OK;
}

static dq_status list_assets(struct history *history, struct arena *arena, size_t recent,
                             struct asset_list *out, struct dq_error *err)
{
    DQ_TRY(read_assets(history, arena, recent, out, err));
    for (size_t i = 0; i < out->count; i++) {
        struct asset_summary *asset = &out->items[i];
        struct partition_list last;
        DQ_TRY(read_partitions(history, arena, asset->name, PLACES_ALL, 1, false, &last, err));
        asset->latest = last.count > 0 ? last.items[0] : partition_unseen(NULL);
        asset->mark = DQ_MAX(asset->mark, asset->latest.mark);
        DQ_TRY(note_timing(history, arena, recent, asset, err));
    }
    qsort(out->items, out->count, sizeof *out->items, compare_assets);
    return DQ_OK;
}

dq_status history_assets(struct history *history, struct arena *arena, size_t recent,
                         struct asset_list *out, struct dq_error *err)
{
    *out = (struct asset_list){0};
    DQ_TRY(sql_begin_reading(history, err));
    return sql_finish(history, list_assets(history, arena, recent, out, err), err);
}

/* Appends the partitions and the findings at some places. */
static dq_status survey_places(struct history *history, struct arena *arena, const char *asset,
                               struct place_range places, struct buffer found[2],
                               struct dq_error *err)
{
    struct partition_list ran;
    struct incident_list findings;
    DQ_TRY(read_partitions(history, arena, asset, places, 0, false, &ran, err));
    DQ_TRY(findings_list(history, arena, asset, places, &findings, err));
    buffer_append(&found[0], ran.items, ran.count * sizeof *ran.items);
    buffer_append(&found[1], findings.items, findings.count * sizeof *findings.items);
    return DQ_OK;
}

/* A range A..B has the place of A, which may be before `places`. */
static dq_status survey_partitions(struct history *history, struct arena *arena,
                                   const struct label_range *range, struct place_range places,
                                   struct range_survey *out, struct dq_error *err)
{
    struct buffer found[2] = {0};
    int64_t from = INT64_MAX;
    label_time(range->first, &from);
    struct query query =
        query_start(history, arena,
                    SQL("SELECT place" RANGES_REACHING " ORDER BY place", sql_text(range->asset),
                        sql_int(from), sql_blob(places.low)),
                    err);
    while (query_next(&query)) {
        struct bytes place = query_blob(&query);
        if (query.status == DQ_OK)
            query.status = survey_places(history, arena, range->asset,
                                         (struct place_range){place, place}, found, err);
    }
    dq_status status = query_end(&query);
    if (status == DQ_OK)
        status = survey_places(history, arena, range->asset, places, found, err);
    out->partitions.count = found[0].size / sizeof *out->partitions.items;
    out->incidents.count = found[1].size / sizeof *out->incidents.items;
    out->partitions.items = (void *)arena_take_text(arena, &found[0]);
    out->incidents.items = (void *)arena_take_text(arena, &found[1]);
    DQ_TRY(status);
    return out->partitions.items && out->incidents.items ? DQ_OK : dq_no_memory(err);
}

static dq_status survey_late(struct history *history, struct arena *arena,
                             const struct label_range *range, struct incident_list *gaps,
                             struct dq_error *err)
{
    struct incident_list late;
    struct buffer all = {0};
    DQ_TRY(late_in_range(history, arena, range, &late, err));
    buffer_append(&all, gaps->items, gaps->count * sizeof *gaps->items);
    buffer_append(&all, late.items, late.count * sizeof *late.items);
    *gaps = (struct incident_list){(void *)arena_take_text(arena, &all), gaps->count + late.count};
    return gaps->items ? DQ_OK : dq_no_memory(err);
}

static dq_status survey(struct history *history, struct arena *arena,
                        const struct label_range *range, struct range_survey *out,
                        struct dq_error *err)
{
    struct asset_row asset;
    struct place_range places;
    int64_t is_guess = 0, has_store = 0;
    DQ_TRY(asset_find(history, range->asset, &asset, err));
    DQ_TRY(sql_number(history,
                      SQL("SELECT 1 FROM steps WHERE asset = ? GROUP BY asset"
                          " HAVING max(count) = 1 AND count(*) <= 3",
                          sql_text(asset.name)),
                      &is_guess, err));
    DQ_TRY(sql_number(history, SQL("SELECT 1 FROM stores WHERE asset = ?", sql_text(asset.name)),
                      &has_store, err));
    *out = (struct range_survey){
        .timed = asset.timed,
        .step = step_is_finer(asset.open_step, asset.step) ? asset.open_step : asset.step,
        .step_is_guess = is_guess,
        .has_store = has_store,
        .schedule = asset_schedule(&asset)};
    if (asset.declared) {
        out->step = out->schedule.step;
        out->step_is_guess = false;
    }
    DQ_TRY(asset_range(history, arena, &asset, range, &places, err));
    DQ_TRY(survey_partitions(history, arena, range, places, out, err));
    DQ_TRY(gaps_list(history, arena, &asset, range, &out->gaps, err));
    return survey_late(history, arena, range, &out->gaps, err);
}

dq_status history_survey(struct history *history, struct arena *arena,
                         const struct label_range *range, struct range_survey *out,
                         struct dq_error *err)
{
    *out = (struct range_survey){0};
    DQ_TRY(sql_begin_reading(history, err));
    return sql_finish(history, survey(history, arena, range, out, err), err);
}
