#include "db/schedules.h"

#include "db/bookkeeping.h"
#include "db/late.h"
#include "model/triage/pace.h"
#include "model/triage/step.h"

/* --- Declared */

/* A handle reads each text once, and so its zone. */
struct known_schedule {
    const char *text;
    struct schedule schedule;
    const struct known_schedule *next;
};

dq_status schedules_parse(struct history *history, const char *asset, struct bytes text,
                          const struct schedule **out, struct dq_error *err)
{
    const struct known_schedule *known = history->schedules;
    while (known && !bytes_are(text, known->text))
        known = known->next;
    if (known) {
        *out = &known->schedule;
        return DQ_OK;
    }
    json_t *written = NULL;
    struct known_schedule *added = ARENA_NEW(&history->arena, struct known_schedule, 1);
    if (!added || !(added->text = arena_copy(&history->arena, text.data, text.size)))
        return dq_no_memory(err);
    DQ_TRY(sql_parse_json(history, &history->arena, text, &written, err));
    dq_status status = schedule_read(&history->arena, written, &added->schedule, err);
    if (status == DQ_INVALID)
        dq_error_prefix(err, "%s: the schedule of %s, which `dqview schedule` can replace or drop",
                        history->path, asset);
    DQ_TRY(status);
    added->next = history->schedules;
    history->schedules = added;
    *out = &added->schedule;
    return DQ_OK;
}

/* In one spelling, so that saying the same again changes nothing. */
static dq_status spell(struct arena *arena, const json_t *written, const json_t **out,
                       struct dq_error *err)
{
    struct schedule schedule;
    DQ_TRY(schedule_read(arena, written, &schedule, err));
    *out = arena_keep(arena, schedule_to_json(&schedule));
    return *out ? DQ_OK : dq_no_memory(err);
}

/* ?1 is the asset, ?2 its schedule or NULL, and ?3 whether a project says so. */
#define DIFFERS                                                                                    \
    "SELECT iif(?2 IS NULL, EXISTS (SELECT 1 FROM schedules WHERE asset = ?1 AND project >= ?3),"  \
    " NOT EXISTS (SELECT 1 FROM schedules WHERE asset = ?1 AND json = ?2 AND project = ?3))"

static dq_status declare(struct history *history, struct sql sql, struct declaration declaration,
                         struct dq_error *err)
{
    struct asset_row asset;
    sql.text = "INSERT INTO schedules VALUES (?1, ?2, ?3, ?4)"
               " ON CONFLICT DO UPDATE SET json = ?2, project = ?3";
    DQ_TRY(sql_run(history,
                   declaration.schedule
                       ? sql
                       : SQL("DELETE FROM schedules WHERE asset = ?", sql_text(declaration.asset)),
                   err));
    DQ_TRY(asset_admit(history, declaration.asset, &asset, err));
    DQ_TRY(rescan_asset(history, &asset, err));
    DQ_TRY(identities_settle(history, &asset, history_now(history), err));
    return sql_run(history,
                   SQL("DELETE FROM assets WHERE name = ? AND partitions = 0 AND ?",
                       sql_text(asset.name), sql_int(!declaration.schedule)),
                   err);
}

static dq_status declare_if_new(struct history *history, struct arena *arena,
                                struct declaration declaration, bool *changed, struct dq_error *err)
{
    int64_t differs = 0;
    if (*declaration.asset == '\0')
        return dq_fail(err, "a schedule needs the name of an asset");
    if (declaration.schedule)
        DQ_TRY(spell(arena, declaration.schedule, &declaration.schedule, err));
    struct sql sql = SQL(DIFFERS, sql_text(declaration.asset), sql_json(declaration.schedule),
                         sql_int(declaration.is_from_project), sql_int(history_now(history)));
    DQ_TRY(sql_number(history, (struct sql){sql.text, sql.values, 3}, &differs, err));
    *changed = differs;
    if (!differs)
        return DQ_OK;
    DQ_TRY(sql_begin_writing(history, err));
    return sql_finish(history, declare(history, sql, declaration, err), err);
}

dq_status history_declare(struct history *history, struct declaration declaration, bool *changed,
                          struct dq_error *err)
{
    struct arena arena = {0};
    dq_status status = declare_if_new(history, &arena, declaration, changed, err);
    arena_free(&arena);
    return status;
}

/* --- Inferred */

static dq_status pace_by_labels(struct history *history, struct arena *arena,
                                const struct asset_row *asset, struct partition_list recent,
                                struct asset_timing *out, struct dq_error *err)
{
    struct arrival arrivals[PACE_WINDOW];
    struct time_span span = {0};
    struct label_list ranges;
    size_t count = 0;
    for (size_t i = recent.count; i-- > 0 && count < PACE_WINDOW;) {
        if (label_span(recent.items[i].label, &span))
            arrivals[count++] = (struct arrival){span.last, recent.items[i].arrived};
    }
    out->schedule = asset_rhythm(asset);
    pace_of_partitions(arrivals, count, &out->schedule);
    out->last = (struct last_arrival){recent.items[recent.count - 1].label, arrivals[0].time, true};
    label_span(out->last.label, &span);
    DQ_TRY(
        labels_read(history, arena,
                    SQL("SELECT label" RANGES_REACHING " ORDER BY reach DESC, place DESC LIMIT 1",
                        sql_text(asset->name), sql_int(span.end), sql_blob(PLACE_HIGHEST)),
                    &ranges, err));
    out->last.label = ranges.count > 0 ? ranges.items[0] : out->last.label;
    return DQ_OK;
}

/* Of a partition that has a label, only the first run brings anything new. */
static dq_status pace_by_runs(struct history *history, const char *asset, struct asset_timing *out,
                              struct dq_error *err)
{
    int64_t times[PACE_WINDOW] = {0};
    size_t count = 0;
    struct query query = query_start(
        history, NULL,
        SQL("SELECT time FROM runs INDEXED BY runs_by_partition WHERE asset = ?1 AND label IS NULL"
            " UNION ALL SELECT named_arrival FROM partitions INDEXED BY arrivals"
            " WHERE asset = ?1 AND named_arrival IS NOT NULL ORDER BY 1 DESC LIMIT ?2",
            sql_text(asset), sql_int(PACE_WINDOW)),
        err);
    while (count < PACE_WINDOW && query_next(&query))
        times[count++] = query_time(&query);
    *out = (struct asset_timing){pace_of_runs(times, count), {NULL, times[0], count > 0}};
    return query_end(&query);
}

dq_status schedules_infer(struct history *history, struct arena *arena,
                          const struct asset_row *asset, struct partition_list recent,
                          struct dq_error *err)
{
    struct asset_timing timing;
    bool has_times = asset->timed && recent.count > 0 &&
                     label_time(recent.items[recent.count - 1].label, &(int64_t){0});
    DQ_TRY(has_times ? pace_by_labels(history, arena, asset, recent, &timing, err)
                     : pace_by_runs(history, asset->name, &timing, err));
    const struct schedule *pace = &timing.schedule;
    return sql_run(history,
                   SQL("UPDATE assets SET is_live = ?, pace_step = ?, pace_within = ?,"
                       " pace_days_off = ?, last_label = ?, last_time = iif(?, ?, NULL)"
                       " WHERE name = ?",
                       sql_int(pace->is_live), sql_int(pace->step), sql_int(pace->within),
                       sql_int(pace->days_off), sql_text(timing.last.label),
                       sql_int(timing.last.has_run), sql_int(timing.last.time),
                       sql_text(asset->name)),
                   err);
}

/* --- In force */

static dq_status read_timing(struct history *history, struct arena *arena, const char *name,
                             struct asset_timing *out, struct dq_error *err)
{
    struct asset_row asset;
    DQ_TRY(asset_find(history, name, &asset, err));
    struct query query =
        query_start(history, arena,
                    SQL("SELECT is_live, pace_step, pace_within, pace_days_off, last_label,"
                        " last_time IS NOT NULL, coalesce(last_time, time) FROM assets"
                        " LEFT JOIN schedules ON asset = name WHERE name = ?",
                        sql_text(name)),
                    err);
    if (query_next(&query)) {
        out->schedule.is_live = query_int(&query);
        out->schedule.step = query_step(&query);
        out->schedule.within = query_step(&query);
        out->schedule.days_off = query_days_off(&query);
        out->last.label = query_text(&query);
        out->last.has_run = query_int(&query);
        out->last.time = query_time(&query);
    }
    if (asset.declared)
        out->schedule = asset_schedule(&asset);
    return query_end(&query);
}

dq_status history_timing(struct history *history, struct arena *arena, const char *asset,
                         struct asset_timing *out, struct dq_error *err)
{
    *out = (struct asset_timing){0};
    DQ_TRY(sql_begin_reading(history, err));
    return sql_finish(history, read_timing(history, arena, asset, out, err), err);
}
