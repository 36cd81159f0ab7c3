/* An asset's quiet hours. They are learned from its first weeks, so that a feed which thins out
 * later never becomes usual, and so that a new partition of an older asset changes nothing. */
#include "db/assets.h"

#include "model/triage/step.h"
#include "model/triage/timetable.h"

enum {
    /* Finer partitions would be too many to read. */
    SHORTEST_STEP = 60,
    /* Between the end of the first weeks and the partition that marks it; and a label's offset. */
    MARGIN = 8 * 86400,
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
    int64_t end;   /* of the days that it is from */
    bool is_final; /* later partitions do not move that */
    int64_t partitions;
};

static dq_status read_lesson(struct history *history, const char *asset, struct lesson *out,
                             struct dq_error *err)
{
    struct arena arena = {0};
    *out = (struct lesson){0};
    struct query query = query_start(
        history, &arena,
        SQL("SELECT coalesce(quiet, x''), quiet_end, quiet_is_final, partitions FROM assets"
            " WHERE name = ?",
            sql_text(asset)),
        err);
    if (query_next(&query)) {
        struct bytes depths = query_blob(&query);
        bytes_take(&depths, out->week.depths, sizeof out->week.depths);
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

/* The first weeks end on the Monday before the partition that follows QUIET_DAYS' worth of them.
 * Until there is one, they end with the last whole day. Either way that seldom moves. */
static dq_status find_end(struct history *history, struct arena *arena,
                          const struct asset_row *asset, int64_t partitions, struct lesson *out,
                          struct dq_error *err)
{
    int64_t step = asset_schedule(asset).step, time = 0;
    struct label_list found = {0};
    struct sql sql = SQL("SELECT label FROM partitions WHERE asset = ?1 AND place > ?2"
                         " ORDER BY place LIMIT 1 OFFSET ?3",
                         sql_text(asset->name), sql_blob(PLACE_BEFORE_TIMES),
                         sql_int(QUIET_DAYS * SECONDS_PER_DAY / step));
    if (partitions > QUIET_DAYS * SECONDS_PER_DAY / step)
        DQ_TRY(labels_read(history, arena, sql, &found, err));
    if (found.count > 0 && label_time(found.items[0], &time)) {
        int64_t day = floor_divide(time, SECONDS_PER_DAY);
        out->is_final = true;
        out->end = (day - (iso_weekday(day) - 1)) * SECONDS_PER_DAY;
        return DQ_OK;
    }
    sql.text = "SELECT label FROM partitions WHERE asset = ?1 AND place > ?2"
               " ORDER BY place DESC LIMIT 1";
    sql.n_values = 2;
    DQ_TRY(labels_read(history, arena, sql, &found, err));
    if (found.count > 0 && label_time(found.items[0], &time))
        out->end = floor_divide(time + step, SECONDS_PER_DAY) * SECONDS_PER_DAY;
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
    DQ_TRY(places_of_times(arena, (sample->first_day - 1) * SECONDS_PER_DAY, lesson->end - 1,
                           &places, err));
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
                        int64_t earliest, bool *changed, struct dq_error *err)
{
    struct lesson was, now = {0};
    int64_t step = asset_schedule(asset).step;
    DQ_TRY(read_lesson(history, asset->name, &was, err));
    if (step_is_within_day(step) && step >= SHORTEST_STEP) {
        if (was.is_final && earliest > was.end + MARGIN)
            return DQ_OK;
        DQ_TRY(find_end(history, arena, asset, was.partitions, &now, err));
        now.week = was.week;
        if (now.end != was.end || earliest < now.end)
            DQ_TRY(learn(history, arena, asset, &now, err));
    }
    *changed = memcmp(&was.week, &now.week, sizeof now.week) != 0;
    if (!*changed && now.end == was.end && now.is_final == was.is_final)
        return DQ_OK;
    return sql_run(history,
                   SQL("UPDATE assets SET quiet = ?, quiet_end = ?, quiet_is_final = ?"
                       " WHERE name = ?",
                       sql_blob((struct bytes){(const char *)now.week.depths, sizeof now.week}),
                       sql_int(now.end), sql_int(now.is_final), sql_text(asset->name)),
                   err);
}

dq_status quiet_update(struct history *history, const struct asset_row *asset, int64_t earliest,
                       bool *changed, struct dq_error *err)
{
    struct arena arena = {0};
    *changed = false;
    dq_status status = update(history, &arena, asset, earliest, changed, err);
    arena_free(&arena);
    return status;
}
