#include "model/triage/timetable.h"

#include "model/triage/label.h"
#include "model/triage/step.h"

/* Every zone changes its clock on a quarter of an hour. */
enum { QUARTER_HOUR = 900 };

struct timetable timetable_of(const struct schedule *schedule, const char *example, int64_t origin,
                              int64_t step)
{
    struct timetable table = {.schedule = schedule, .origin = origin, .step = step};
    table.is_absolute = !example || label_offset(example, &table.offset);
    if (table.is_absolute && schedule->zone)
        table.offset = zone_offset(schedule->zone, origin);
    return table;
}

int64_t timetable_time(const struct timetable *table, int64_t beat)
{
    return step_forward(table->origin, table->step, beat);
}

/* Beats that are days apart keep their hour on the wall across a change of the clock. */
int64_t timetable_wall(const struct timetable *table, int64_t time)
{
    const struct zone *zone = table->schedule->zone;
    bool follows_zone = table->is_absolute && zone && step_slack(table->step) == 0;
    return time + (follows_zone ? zone_offset(zone, time) : table->offset);
}

int64_t timetable_instant(const struct timetable *table, int64_t time)
{
    if (table->schedule->zone && !table->is_absolute)
        zone_resolve(table->schedule->zone, time, &time);
    return time;
}

/* Sets `*through` to a time up to which the answer stays the same. An hour that the clock leaves
 * out is not due. */
static bool is_due(const struct timetable *table, int64_t time, int64_t *through)
{
    const struct schedule *schedule = table->schedule;
    const struct zone *zone = schedule->zone;
    *through = INT64_MAX;
    if (!zone && !schedule->days_off && schedule->n_exceptions == 0)
        return true;
    int64_t wall = timetable_wall(table, time), day = floor_divide(wall, SECONDS_PER_DAY);
    bool is_near_change =
        zone && step_slack(table->step) == 0 &&
        zone_offset(zone, time - SECONDS_PER_DAY) != zone_offset(zone, time + 2 * SECONDS_PER_DAY);
    int64_t length = is_near_change ? QUARTER_HOUR : SECONDS_PER_DAY;
    *through = time + (floor_divide(wall, length) + 1) * length - 1 - wall;
    return !schedule_skips_day(schedule, day) &&
           !(is_near_change && zone_resolve(zone, wall, &(int64_t){0}) == 0);
}

/* The last time that `until` takes in. Without an offset, it is on the wall. */
static int64_t last_due(const struct timetable *table)
{
    const struct schedule *schedule = table->schedule;
    int64_t end = schedule->until_time;
    if (label_offset(schedule->until, &(int64_t){0}))
        return end + (!table->is_absolute && schedule->zone ? zone_offset(schedule->zone, end) : 0);
    return end - (timetable_wall(table, end - table->offset) - (end - table->offset));
}

struct due_beats timetable_due(const struct timetable *table, int64_t from, int64_t to,
                               int64_t most)
{
    struct due_beats due = {0};
    if (table->schedule->until)
        to = DQ_MIN(to, steps_within(table->origin, last_due(table), table->step));
    while (from <= to && due.count < most) {
        int64_t through = 0;
        bool is_wanted = is_due(table, timetable_time(table, from), &through);
        int64_t last =
            through == INT64_MAX ? to : steps_within(table->origin, through, table->step);
        last = DQ_MIN(DQ_MAX(last, from), to);
        if (is_wanted) {
            int64_t count = DQ_MIN(last - from + 1, most - due.count);
            due.first = due.count == 0 ? from : due.first;
            due.last = from + count - 1;
            due.count += count;
        }
        from = last + 1;
    }
    return due;
}

int64_t timetable_deadline(const struct timetable *table, int64_t beat)
{
    int64_t time = timetable_time(table, beat), within = table->schedule->within;
    if (within == table->step && step_slack(within))
        return timetable_instant(table, timetable_time(table, beat + 1));
    if (step_slack(within))
        return timetable_instant(table, step_forward(time, within, 1));
    return timetable_instant(table, time) + within;
}
