/* An asset's quiet hours. They are learned from its first weeks, so that a feed which thins out
 * later never becomes usual, and so that a new partition of an older asset changes nothing. */
#include "db/assets.h"

#include "model/triage/step.h"
#include "model/triage/timetable.h"

enum {
    /* Finer partitions would be too many to read. */
    SHORTEST_STEP = 60,
    /* Between the end of the first weeks and the partition that marks it. */
    MARGIN = 7 * 86400,
};

static int64_t wall_of(const struct schedule *schedule, const char *label, int64_t time)
{
    struct timetable table = timetable_of(schedule, label, time, schedule->step);
    return timetable_wall(&table, time);
}

double quiet_share_of(const struct quiet_week *week, const struct schedule *schedule,
                      const char *label)
{
    struct time_span span;
    if (!step_is_within_day(schedule->step) || !label_span(label, &span) || span_is_range(span))
        return 1;
    int64_t wall = wall_of(schedule, label, span.first);
    return schedule_skips_day(schedule, floor_divide(wall, SECONDS_PER_DAY))
               ? 0
               : quiet_share(week, wall);
}

/* What the asset's row holds. */
struct lesson {
    struct quiet_week week;
    int64_t start, end; /* of the days that it is from */
    bool is_final;      /* later partitions do not move that */
    int64_t partitions;
};

static dq_status read_lesson(struct history *history, const char *asset, struct lesson *out,
                             struct dq_error *err)
{
    struct arena arena = {0};
    *out = (struct lesson){0};
    struct query query = query_start(
        history, &arena,
        SQL("SELECT coalesce(quiet, x''), quiet_start, quiet_end, quiet_is_final, partitions"
            " FROM assets"
            " WHERE name = ?",
            sql_text(asset)),
        err);
    if (query_next(&query)) {
        struct bytes depths = query_blob(&query);
        bytes_take(&depths, out->week.depths, sizeof out->week.depths);
        out->start = query_time(&query);
        out->end = query_time(&query);
        out->is_final = query_int(&query);
        out->partitions = query_int(&query);
    }
    dq_status status = query_end(&query);
    arena_free(&arena);
    return status;
}

dq_status quiet_load(struct history *history, const char *asset, struct quiet_week *out,
                     struct dq_error *err)
{
    struct lesson lesson;
    DQ_TRY(read_lesson(history, asset, &lesson, err));
    *out = lesson.week;
    return DQ_OK;
}

/* The day since 1970 of the time `later` after that of the first label that `sql` gives; 0 if there
 * is none. */
static dq_status find_day(struct history *history, struct arena *arena, struct sql sql,
                          int64_t later, int64_t *day, struct dq_error *err)
{
    struct label_list found;
    int64_t time = 0;
    DQ_TRY(labels_read(history, arena, sql, &found, err));
    bool is_time = found.count > 0 && label_time(found.items[0], &time);
    *day = is_time ? floor_divide(time + later, SECONDS_PER_DAY) : 0;
    return DQ_OK;
}

#define TIMED_LABELS "SELECT label FROM partitions WHERE asset = ?1 AND place > ?2 ORDER BY place"

/* The first whole weeks, once there are enough partitions to be sure of them, and until then the
 * latest whole days. So a backlog moves them seldom, in whichever order it is loaded. */
static dq_status choose_days(struct history *history, struct arena *arena,
                             const struct asset_row *asset, int64_t partitions, struct lesson *out,
                             struct dq_error *err)
{
    int64_t step = asset_schedule(asset).step, first = 0, end = 0;
    int64_t enough = (QUIET_DAYS + DAYS_PER_WEEK) * SECONDS_PER_DAY / step;
    struct sql_value name = sql_text(asset->name), times = sql_blob(PLACE_BEFORE_TIMES);
    if (partitions >= enough)
        DQ_TRY(find_day(history, arena,
                        SQL(TIMED_LABELS " LIMIT 1 OFFSET ?3", name, times, sql_int(enough - 1)), 0,
                        &end, err));
    out->is_final = end != 0;
    if (out->is_final) {
        end -= iso_weekday(end) - 1;
        first = end - QUIET_DAYS;
    } else {
        DQ_TRY(find_day(history, arena, SQL(TIMED_LABELS " LIMIT 1", name, times),
                        SECONDS_PER_DAY - step, &first, err));
        DQ_TRY(find_day(history, arena, SQL(TIMED_LABELS " DESC LIMIT 1", name, times), step, &end,
                        err));
    }
    out->start = DQ_MAX(first, end - QUIET_DAYS) * SECONDS_PER_DAY;
    out->end = end * SECONDS_PER_DAY;
    return DQ_OK;
}

static dq_status learn(struct history *history, struct arena *arena, const struct asset_row *asset,
                       struct lesson *lesson, struct dq_error *err)
{
    struct schedule schedule = asset_schedule(asset);
    struct place_range places;
    struct quiet_sample *sample = ARENA_NEW(arena, struct quiet_sample, 1);
    if (!sample)
        return dq_no_memory(err);
    sample->first_day = lesson->end / SECONDS_PER_DAY - QUIET_DAYS;
    sample->is_daily = schedule.step == SECONDS_PER_DAY;
    DQ_TRY(places_of_times(arena, lesson->start, lesson->end - 1, &places, err));
    struct query query =
        query_start(history, arena,
                    SQL("SELECT label, iif(is_shared, own_rows, rows) AS own FROM partitions"
                        " JOIN states ON id = state WHERE asset = ? AND place BETWEEN ? AND ?"
                        " AND reach IS NULL AND own IS NOT NULL ORDER BY place",
                        sql_text(asset->name), sql_blob(places.low), sql_blob(places.high)),
                    err);
    while (query_next(&query)) {
        const char *label = query_text(&query);
        int64_t rows = query_count(&query), time = 0;
        if (rows >= 0 && label_time(label, &time))
            quiet_sample_add(sample, wall_of(&schedule, label, time), rows);
    }
    lesson->week = quiet_learn(sample);
    return query_end(&query);
}

static dq_status update(struct history *history, struct arena *arena, const struct asset_row *asset,
                        struct time_span resized, bool *changed, struct dq_error *err)
{
    struct lesson was, now = {0};
    int64_t step = asset_schedule(asset).step;
    DQ_TRY(read_lesson(history, asset->name, &was, err));
    if (step_is_within_day(step) && step >= SHORTEST_STEP) {
        if (was.is_final && resized.first > was.end + MARGIN)
            return DQ_OK;
        DQ_TRY(choose_days(history, arena, asset, was.partitions, &now, err));
        now.week = was.week;
        if (now.start != was.start || now.end != was.end ||
            (resized.first < now.end && resized.last >= now.start))
            DQ_TRY(learn(history, arena, asset, &now, err));
    }
    *changed = memcmp(&was.week, &now.week, sizeof now.week) != 0;
    if (!*changed && now.start == was.start && now.end == was.end && now.is_final == was.is_final)
        return DQ_OK;
    return sql_run(
        history,
        SQL("UPDATE assets SET quiet = ?, quiet_start = ?, quiet_end = ?, quiet_is_final = ?"
            " WHERE name = ?",
            sql_blob((struct bytes){(const char *)now.week.depths, sizeof now.week}),
            sql_int(now.start), sql_int(now.end), sql_int(now.is_final), sql_text(asset->name)),
        err);
}

dq_status quiet_update(struct history *history, const struct asset_row *asset,
                       struct time_span resized, bool *changed, struct dq_error *err)
{
    struct arena arena = {0};
    *changed = false;
    dq_status status = update(history, &arena, asset, resized, changed, err);
    arena_free(&arena);
    return status;
}
