#include "db/late.h"

#include <time.h>

#include "db/bookkeeping.h"

int64_t history_now(const struct history *history)
{
    return history->clock ? history->clock : time(NULL);
}

void history_set_clock(struct history *history, int64_t now)
{
    history->clock = now;
}

int64_t history_next_deadline(const struct history *history)
{
    return history->next_deadline ? history->next_deadline : INT64_MAX;
}

/* Runs that are due have no labels, so they lie in no range that has an end. */
static struct gap cut_to_range(struct gap gap, struct last_arrival last,
                               const struct label_range *range)
{
    if (last.label)
        return gap_within(gap, range->first, range->last);
    return range->last ? (struct gap){0} : gap;
}

dq_status late_parts(struct history *history, struct arena *arena, const struct label_range *range,
                     struct late_parts *out, struct dq_error *err)
{
    struct gap_list accepted, parts;
    *out = (struct late_parts){0};
    DQ_TRY(history_timing(history, arena, range->asset, &out->timing, err));
    struct overdue overdue =
        overdue_at(&out->timing.schedule, out->timing.last, history_now(history));
    history->next_deadline = DQ_MIN(history_next_deadline(history), overdue.next_deadline);
    struct gap gap = cut_to_range(overdue.gap, out->timing.last, range);
    if (gap.step == 0)
        return DQ_OK;
    DQ_TRY(gaps_accepted(history, arena, range->asset, gap, &accepted, err));
    DQ_TRY(gap_split(arena, gap, accepted, &parts, err));
    out->gaps.items = parts.items;
    for (size_t i = 0; i < parts.count; i++) {
        if (overdue_is_due(&out->timing.schedule, out->timing.last, parts.items[i]))
            out->gaps.items[out->gaps.count++] = parts.items[i];
    }
    return DQ_OK;
}

static dq_status load_waiver(struct history *history, struct arena *arena,
                             struct incident *incident, struct dq_error *err)
{
    struct query query = query_start(
        history, arena,
        SQL("SELECT " WAIVER_COLUMNS " FROM waivers WHERE id = ?", sql_int(incident->waiver.id)),
        err);
    incident->waiver = (struct waiver){.asset = incident->asset};
    if (query_next(&query))
        waiver_read(&query, &incident->waiver);
    return query_end(&query);
}

dq_status late_in_range(struct history *history, struct arena *arena,
                        const struct label_range *range, struct incident_list *out,
                        struct dq_error *err)
{
    struct late_parts parts;
    DQ_TRY(late_parts(history, arena, range, &parts, err));
    *out = (struct incident_list){.items = ARENA_NEW(arena, struct incident, parts.gaps.count)};
    if (!out->items)
        return dq_no_memory(err);
    for (size_t i = 0; i < parts.gaps.count; i++) {
        struct incident late = {.asset = range->asset};
        DQ_TRY(overdue_describe(arena, &parts.timing.schedule, parts.timing.last,
                                parts.gaps.items[i], &late, err));
        if (late.waiver.id != 0)
            DQ_TRY(load_waiver(history, arena, &late, err));
        out->items[out->count++] = late;
    }
    return DQ_OK;
}

static dq_status list_one(struct history *history, struct arena *arena,
                          const struct label_range *whole, struct incident_list *out,
                          struct dq_error *err)
{
    DQ_TRY(late_in_range(history, arena, whole, out, err));
    return identities_recognise_late(history, arena, *out, err);
}

static dq_status list_all(struct history *history, struct arena *arena, struct incident_list *out,
                          struct dq_error *err)
{
    struct query query = query_start(
        history, arena,
        PLAIN_SQL("SELECT name FROM assets WHERE is_live OR name IN (SELECT asset FROM schedules)"
                  " ORDER BY name"),
        err);
    while (query_next(&query)) {
        struct incident_list own = {0};
        struct label_range whole = {.asset = query_name(&query)};
        if (query.status == DQ_OK)
            query.status = list_one(history, arena, &whole, &own, err);
        for (size_t i = 0; i < own.count; i++)
            query_add(&query, &own.items[i], sizeof *own.items);
    }
    out->items = query_take(&query, sizeof *out->items, &out->count);
    return query_end(&query);
}

dq_status late_list(struct history *history, struct arena *arena, const char *asset,
                    struct incident_list *out, struct dq_error *err)
{
    *out = (struct incident_list){0};
    struct label_range whole = {.asset = asset ? arena_strdup(arena, asset) : NULL};
    if (asset && !whole.asset)
        return dq_no_memory(err);
    DQ_TRY(sql_begin_reading(history, err));
    return sql_finish(history,
                      asset ? list_one(history, arena, &whole, out, err)
                            : list_all(history, arena, out, err),
                      err);
}
