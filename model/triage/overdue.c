#include "model/triage/overdue.h"

#include "model/triage/step.h"
#include "model/triage/timetable.h"

int64_t arrival_fresh_at(const struct schedule *schedule, struct last_arrival last)
{
    struct time_span span;
    if (!label_span(last.label, &span))
        return last.time;
    struct timetable table = timetable_of(schedule, last.label, span.last, 0);
    return timetable_instant(&table, span.end + 1);
}

/* A partition's allowance counts from the end of its period, and a run's from when it was due. */
static int64_t deadline_of(const struct timetable *table, struct last_arrival last, int64_t beat)
{
    return timetable_deadline(table, beat + (last.label != NULL));
}

/* The last beat whose deadline has passed, or the one before `first`. */
static int64_t last_overdue(const struct timetable *table, struct last_arrival last, int64_t first,
                            int64_t now)
{
    int64_t low = first - 1, high = steps_within(table->origin, now + SECONDS_PER_DAY, table->step);
    while (low < high) {
        int64_t middle = high - (high - low) / 2;
        if (deadline_of(table, last, middle) <= now)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

struct overdue overdue_at(const struct schedule *schedule, struct last_arrival last, int64_t now)
{
    struct overdue out = {.next_deadline = INT64_MAX};
    struct time_span span = {last.time, last.time, last.time};
    int64_t step = schedule->step;
    if (step == 0 || (last.label && !label_span(last.label, &span)))
        return out;
    struct timetable table = timetable_of(schedule, last.label, span.last, step);
    int64_t first = steps_within(span.last, span.end, step) + 1;
    int64_t passed = last_overdue(&table, last, first, now);
    struct due_beats late = timetable_due(&table, first, passed, INT64_MAX);
    if (late.count > 0 && schedule->is_live)
        out.gap = (struct gap){.first = timetable_time(&table, late.first),
                               .last = timetable_time(&table, late.last),
                               .step = step};
    /* Each exception may put it off by a week, or by a step. */
    int64_t horizon = (int64_t)(schedule->n_exceptions + 1) *
                      (DAYS_PER_WEEK * SECONDS_PER_DAY / step_length(step) + 1);
    struct due_beats next = timetable_due(&table, passed + 1, passed + horizon, 1);
    if (next.count > 0 && schedule->is_live) {
        out.next = timetable_time(&table, next.first);
        out.next_deadline = deadline_of(&table, last, next.first);
    }
    return out;
}

static const char *describe_wait(struct arena *arena, struct last_arrival last, int64_t deadline)
{
    struct buffer text = {0};
    buffer_puts(&text, last.label ? "overdue since " : "a run is overdue since ");
    format_datetime(&text, deadline, UNIT_SECOND, true);
    buffer_puts(&text, last.label     ? "; the last that came is "
                       : last.has_run ? "; the last came at "
                                      : "; none has come yet");
    if (last.label)
        buffer_puts(&text, last.label);
    else if (last.has_run)
        format_datetime(&text, last.time, UNIT_SECOND, true);
    return arena_take_text(arena, &text);
}

static struct due_beats first_due(const struct timetable *table, struct gap part)
{
    return timetable_due(table, 0, steps_within(part.first, part.last, part.step), 1);
}

bool overdue_is_due(const struct schedule *schedule, struct last_arrival last, struct gap part)
{
    struct timetable table = timetable_of(schedule, last.label, part.first, part.step);
    return first_due(&table, part).count > 0;
}

dq_status overdue_describe(struct arena *arena, const struct schedule *schedule,
                           struct last_arrival last, struct gap part, struct incident *incident,
                           struct dq_error *err)
{
    struct timetable table = timetable_of(schedule, last.label, part.first, part.step);
    struct due_beats due = first_due(&table, part);
    incident->partitions = 1;
    if (last.label)
        DQ_TRY(gap_describe(arena, schedule, part, last.label, incident, err));
    incident->kind = INCIDENT_LATE;
    incident->series = incident_series(INCIDENT_LATE, 0);
    incident->failed = COUNT_UNKNOWN;
    incident->waiver.id = part.waiver;
    incident->opened = deadline_of(&table, last, due.first);
    incident->id = incident->origin =
        incident_new_id(incident, last.label ? 0 : (uint64_t)timetable_time(&table, due.first));
    incident->detail = describe_wait(arena, last, incident->opened);
    return incident->detail ? DQ_OK : dq_no_memory(err);
}
