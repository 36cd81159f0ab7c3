#include "model/triage/gaps.h"

#include "model/triage/step.h"
#include "model/triage/timetable.h"

/* The partitions of `gap` from the time `from` to `to`. */
static struct gap gap_cut(struct gap gap, int64_t from, int64_t to)
{
    if (gap.step == 0 || from > gap.last || to < gap.first)
        return (struct gap){0};
    int64_t start = gap.first;
    int64_t first = from > start ? steps_within(start, from - 1, gap.step) + 1 : 0;
    int64_t last = steps_within(start, DQ_MIN(to, gap.last), gap.step);
    gap.first = step_forward(start, gap.step, first);
    gap.last = step_forward(start, gap.step, last);
    return first <= last ? gap : (struct gap){0};
}

struct gap gap_left_between(struct gap gap, struct time_span earlier, struct time_span later)
{
    int64_t slack = step_slack(gap.step);
    return gap_cut(gap, DQ_MAX(earlier.end, earlier.last + slack) + 1, later.first - slack - 1);
}

struct gap gap_between(struct time_span earlier, struct time_span later, int64_t step)
{
    if (!steps_keep_beat(earlier.last, later.first, step))
        return (struct gap){0};
    return gap_left_between((struct gap){.first = earlier.last, .last = later.first, .step = step},
                            earlier, later);
}

struct gap gap_near_beat(struct time_span earlier, struct time_span later, int64_t step)
{
    int64_t last = step_forward(earlier.last, step, steps_skipped(earlier.last, later.first, step));
    return gap_left_between((struct gap){.first = earlier.last, .last = last, .step = step},
                            earlier, later);
}

struct gap gap_within(struct gap gap, const char *first, const char *last)
{
    struct time_span from = {.first = INT64_MIN}, to = {.end = last ? INT64_MIN : INT64_MAX};
    label_span(first, &from);
    label_span(last, &to);
    return gap_cut(gap, from.first, to.end);
}

static void add_part(struct gap_list *parts, struct gap part, int64_t waiver)
{
    part.waiver = waiver;
    if (part.step != 0)
        parts->items[parts->count++] = part;
}

/* A waiver of every second hour says nothing of the hours between. */
dq_status gap_split(struct arena *arena, struct gap gap, struct gap_list accepted,
                    struct gap_list *out, struct dq_error *err)
{
    *out = (struct gap_list){.items = ARENA_NEW(arena, struct gap, 2 * accepted.count + 1)};
    if (!out->items)
        return dq_no_memory(err);
    for (size_t i = 0; i < accepted.count; i++) {
        struct gap own = accepted.items[i], waived = gap_cut(gap, own.first, own.last);
        if (waived.step == 0 || (own.first != own.last && step_is_finer(gap.step, own.step)))
            continue;
        add_part(out, gap_cut(gap, gap.first, waived.first - 1), 0);
        add_part(out, waived, own.waiver);
        gap = gap_cut(gap, waived.last + 1, gap.last);
    }
    add_part(out, gap, 0);
    return DQ_OK;
}

struct gap gap_of(const struct incident *incident)
{
    struct gap gap = {.step = incident->step, .waiver = incident->waiver.id};
    bool is_timed =
        label_time(incident->first, &gap.first) && label_time(incident->last, &gap.last);
    return is_timed ? gap : (struct gap){0};
}

dq_status gap_describe(struct arena *arena, const struct schedule *schedule, struct gap gap,
                       const char *example, struct incident *incident, struct dq_error *err)
{
    struct timetable table = timetable_of(schedule, example, gap.first, gap.step);
    struct due_beats due = {0};
    if (gap.step != 0)
        due = timetable_due(&table, 0, steps_within(gap.first, gap.last, gap.step), INT64_MAX);
    incident->partitions = due.count;
    if (due.count == 0)
        return DQ_OK;
    incident->failed = COUNT_UNKNOWN;
    incident->step = gap.step;
    incident->waiver.id = gap.waiver;
    incident->first = label_spell(arena, example, timetable_time(&table, due.first));
    incident->last = label_spell(arena, example, timetable_time(&table, due.last));
    return incident->first && incident->last ? DQ_OK : dq_no_memory(err);
}

const char **gap_labels(struct arena *arena, const struct schedule *schedule,
                        const struct incident *incident, int64_t position, int64_t most,
                        size_t *count)
{
    struct gap gap = gap_of(incident);
    struct timetable table = timetable_of(schedule, incident->first, gap.first, gap.step);
    most = gap.step ? DQ_MAX(DQ_MIN(most, incident->partitions - position), 0) : 0;
    const char **labels = ARENA_NEW(arena, const char *, (size_t)most);
    *count = 0;
    if (!labels || most == 0)
        return labels;
    int64_t end = steps_within(gap.first, gap.last, gap.step);
    for (struct due_beats due = timetable_due(&table, 0, end, position + 1);
         due.count > 0 && (int64_t)*count < most;
         due = timetable_due(&table, due.last + 1, end, 1)) {
        labels[*count] = label_spell(arena, incident->first, timetable_time(&table, due.last));
        if (!labels[(*count)++])
            return NULL;
    }
    return labels;
}
