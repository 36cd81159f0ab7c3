#include "model/triage/gaps.h"

#include "model/triage/step.h"

struct gap gap_cut(struct gap gap, int64_t from, int64_t to)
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

struct gap gap_of(const struct incident *incident)
{
    struct gap gap = {.step = incident->step, .waiver = incident->waiver.id};
    bool is_timed =
        label_time(incident->first, &gap.first) && label_time(incident->last, &gap.last);
    return is_timed ? gap : (struct gap){0};
}

dq_status gap_describe(struct arena *arena, struct gap gap, const char *example,
                       struct incident *incident, struct dq_error *err)
{
    incident->kind = INCIDENT_MISSING;
    incident->failed = COUNT_UNKNOWN;
    incident->step = gap.step;
    incident->waiver.id = gap.waiver;
    incident->partitions = steps_within(gap.first, gap.last, gap.step) + 1;
    incident->first = label_spell(arena, example, gap.first);
    incident->last = label_spell(arena, example, gap.last);
    return incident->first && incident->last ? DQ_OK : dq_no_memory(err);
}

const char *gap_label(struct arena *arena, const struct incident *incident, int64_t position)
{
    return label_spell(arena, incident->first,
                       step_forward(gap_of(incident).first, incident->step, position));
}
