/* How often and on which days an asset's partitions come, and the gaps that this shows. */
#include "db/assets.h"
#include "model/triage/label.h"
#include "model/triage/step.h"

/* 0 unless the labels are times, and the later one lies outside the earlier. */
static int64_t distance(const char *before, const char *after)
{
    struct time_span earlier, later;
    bool apart =
        label_span(before, &earlier) && label_span(after, &later) && later.first > earlier.end;
    return apart ? step_between(earlier.last, later.first) : 0;
}

static dq_status count_step(struct history *history, const char *asset, int64_t step,
                            int64_t change, struct dq_error *err)
{
    if (step == 0)
        return DQ_OK;
    DQ_TRY(sql_run(history,
                   SQL("INSERT INTO steps VALUES (?1, ?2, ?3)"
                       " ON CONFLICT DO UPDATE SET count = count + ?3",
                       sql_text(asset), sql_int(step), sql_int(change)),
                   err));
    return sql_run(history,
                   SQL("DELETE FROM steps WHERE asset = ? AND step = ? AND count = 0",
                       sql_text(asset), sql_int(step)),
                   err);
}

/* Whether a third of the neighbours keep `step`. An asset may have as many distances as partitions,
 * so they are added up only if neither bound decides: there are no more pairs of neighbours than
 * the asset had partitions before its newest, and no fewer than it has distances. */
static dq_status is_common(struct history *history, const char *asset, int64_t step, bool *out,
                           struct dq_error *err)
{
    int64_t common = 0;
    DQ_TRY(sql_number(
        history,
        SQL("WITH own (most) AS (SELECT 3 * count FROM steps WHERE asset = ?1 AND step = ?2)"
            " SELECT iif(most >= (SELECT partitions FROM assets WHERE name = ?1), 1,"
            " most >= (SELECT sum(count) FROM (SELECT count FROM steps WHERE asset = ?1"
            " LIMIT (SELECT most + 1 FROM own)))) FROM own",
            sql_text(asset), sql_int(step)),
        &common, err));
    *out = common;
    return DQ_OK;
}

/* Whether the rhythm is sure to stand. Only the distances in `added` can have become common. */
static dq_status keeps_step(struct history *history, const struct asset_row *asset,
                            const int64_t added[2], bool *out, struct dq_error *err)
{
    *out = true;
    if (asset->step != 0)
        DQ_TRY(is_common(history, asset->name, asset->step, out, err));
    for (size_t i = 0; *out && i < 2; i++) {
        bool rivals = false;
        if (added[i] != asset->step)
            DQ_TRY(is_common(history, asset->name, added[i], &rivals, err));
        *out = !rivals;
    }
    return DQ_OK;
}

/* The day that a label begins or ends on, by the clock that it was written by. */
static bool day_of(const char *label, bool at_end, int64_t *day)
{
    struct time_span span = {0};
    int64_t offset = 0;
    bool is_time = label_span(label, &span);
    label_offset(label, &offset);
    *day = floor_divide((at_end ? span.last : span.first) + offset, SECONDS_PER_DAY);
    return is_time;
}

static void count_days(struct weekday_tally *tally, const char *before, const char *after,
                       int64_t change)
{
    int64_t earlier = 0, later = 0;
    if (day_of(before, true, &earlier) && day_of(after, false, &later))
        weekdays_count(tally, earlier, later, change);
}

static dq_status count_weekdays(struct history *history, struct asset_row *asset,
                                const char *before, const char *label, const char *after,
                                struct dq_error *err)
{
    struct weekday_tally tally = {0};
    bool has_changed = false;
    count_days(&tally, before, after, -1);
    count_days(&tally, before, label, 1);
    count_days(&tally, label, after, 1);
    for (int day = 0; day < DAYS_PER_WEEK; day++) {
        if (tally.kept[day] == 0 && tally.skipped[day] == 0)
            continue;
        has_changed = true;
        DQ_TRY(sql_run(history,
                       SQL("INSERT INTO weekdays VALUES (?1, ?2, ?3, ?4)"
                           " ON CONFLICT DO UPDATE SET kept = kept + ?3, skipped = skipped + ?4",
                           sql_text(asset->name), sql_int(day), sql_int(tally.kept[day]),
                           sql_int(tally.skipped[day])),
                       err));
    }
    if (!has_changed)
        return DQ_OK;
    struct query query = query_start(
        history, NULL,
        SQL("SELECT day, kept, skipped FROM weekdays WHERE asset = ?", sql_text(asset->name)), err);
    while (query_next(&query)) {
        int day = query_enum(&query, DAYS_PER_WEEK - 1);
        tally.kept[day] = query_int(&query);
        tally.skipped[day] = query_int(&query);
    }
    asset->days_off = weekdays_off(&tally);
    return query_end(&query);
}

/* The rhythm is the shortest distance that a third of the neighbours keep, so that neither gaps nor
 * a stray partition off the beat can set it. */
dq_status rhythm_add(struct history *history, struct arena *arena, struct asset_row *asset,
                     const char *label, struct bytes place, struct dq_error *err)
{
    struct sql_value name = sql_text(asset->name);
    struct query query = query_start(
        history, arena,
        SQL("SELECT (SELECT label FROM partitions WHERE asset = ?1 AND place < ?2"
            " ORDER BY place DESC), (SELECT label FROM partitions WHERE asset = ?1 AND place > ?2"
            " ORDER BY place)",
            name, sql_blob(place)),
        err);
    const char *before = NULL, *after = NULL;
    if (query_next(&query)) {
        before = query_text(&query);
        after = query_text(&query);
    }
    DQ_TRY(query_end(&query));
    DQ_TRY(count_weekdays(history, asset, before, label, after, err));
    const int64_t added[] = {distance(before, label), distance(label, after)};
    bool stands = false;
    DQ_TRY(count_step(history, asset->name, distance(before, after), -1, err));
    DQ_TRY(count_step(history, asset->name, added[0], 1, err));
    DQ_TRY(count_step(history, asset->name, added[1], 1, err));
    DQ_TRY(keeps_step(history, asset, added, &stands, err));
    if (stands)
        return DQ_OK;
    return sql_number(history,
                      SQL("SELECT step FROM steps WHERE asset = ?1"
                          " AND 3 * count >= (SELECT sum(count) FROM steps WHERE asset = ?1)"
                          " ORDER BY iif(step < 0, step % ?2 * -30 * 86400, step) LIMIT 1",
                          name, sql_int(STEP_MONTH_ENDS)),
                      &asset->step, err);
}

struct schedule asset_rhythm(const struct asset_row *asset)
{
    return (struct schedule){.step = asset->step,
                             .days_off = step_is_within_day(asset->step) ? asset->days_off : 0};
}

/* Whether a month goes from one month's end to the next shows only in the labels. */
struct schedule asset_schedule(const struct asset_row *asset)
{
    struct schedule schedule = asset->declared ? *asset->declared : asset_rhythm(asset);
    if (schedule.step < 0 && asset->step == STEP_MONTH_ENDS + schedule.step) {
        schedule.within = schedule.within == schedule.step ? asset->step : schedule.within;
        schedule.step = asset->step;
    }
    return schedule;
}

dq_status rhythm_find_gap(struct history *history, const struct asset_row *asset,
                          const char *before, const char *after, struct gap *out,
                          struct dq_error *err)
{
    struct time_span earlier, later;
    *out = (struct gap){0};
    if (!asset->timed || !label_span(before, &earlier) || !label_span(after, &later) ||
        later.first <= earlier.end + 1)
        return DQ_OK;
    if (asset->declared) {
        *out = gap_near_beat(earlier, later, asset_schedule(asset).step);
        return DQ_OK;
    }
    struct query query = query_start(history, NULL,
                                     SQL("SELECT first_time, last_time, step FROM gaps"
                                         " WHERE asset = ? AND last_time > ? ORDER BY last_time",
                                         sql_text(asset->name), sql_int(earlier.end)),
                                     err);
    while (query_next(&query)) {
        struct gap seen = {.first = query_time(&query)};
        seen.last = query_time(&query);
        seen.step = query_step(&query);
        if (seen.first >= later.first)
            break;
        seen = gap_left_between(seen, earlier, later);
        *out = step_is_finer(seen.step, out->step) ? seen : *out;
    }
    DQ_TRY(query_end(&query));
    struct gap gap = gap_between(earlier, later, asset->step);
    struct gap still_due = gap_between(earlier, later, asset->open_step);
    gap = step_is_finer(still_due.step, gap.step) ? still_due : gap;
    if (!step_is_finer(gap.step, out->step))
        return DQ_OK;
    *out = gap;
    return sql_run(history,
                   SQL("INSERT OR IGNORE INTO gaps VALUES (?, ?, ?, ?)", sql_text(asset->name),
                       sql_int(gap.first), sql_int(gap.last), sql_int(gap.step)),
                   err);
}

dq_status gaps_accepted(struct history *history, struct arena *arena, const char *asset,
                        struct gap gap, struct gap_list *out, struct dq_error *err)
{
    struct query query = query_start(
        history, arena,
        SQL("SELECT waiver, from_time, to_time, step FROM waived_gaps"
            " WHERE asset = ? AND to_time >= ? AND from_time <= ? ORDER BY from_time, waiver",
            sql_text(asset), sql_int(gap.first), sql_int(gap.last)),
        err);
    while (query_next(&query)) {
        struct gap accepted = {.waiver = query_int(&query)};
        accepted.first = query_time(&query);
        accepted.last = query_time(&query);
        accepted.step = query_step(&query);
        query_add(&query, &accepted, sizeof accepted);
    }
    out->items = query_take(&query, sizeof *out->items, &out->count);
    return query_end(&query);
}
