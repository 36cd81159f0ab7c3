/* Whether every partition that is due in the gate's range is there. */
#include "engine/workflows/gate_checks.h"
#include "model/triage/holes.h"
#include "model/triage/label.h"
#include "model/triage/step.h"

static bool is_time(const struct gate *gate, const char *label)
{
    return gate->survey.timed && label_time(label, &(int64_t){0});
}

/* The last label in the range, which is a time if any is; NULL if nothing ran there. */
static const char *last_label(const struct gate *gate)
{
    const struct partition_list *ran = &gate->survey.partitions;
    return ran->count > 0 ? ran->items[ran->count - 1].label : NULL;
}

/* Two partitions, hours apart, must not pass for an asset that is due so seldom. */
static dq_status choose_step(const struct gate *gate, struct hole_search *search)
{
    const struct range_survey *survey = &gate->survey;
    bool has_rhythm = survey->step != 0 && !survey->step_is_guess;
    search->step = has_rhythm ? survey->step : label_step(last_label(gate));
    if (gate->request->every && !is_time(gate, last_label(gate)) && !is_time(gate, search->from) &&
        !is_time(gate, search->to))
        return dq_fail(gate->err, "these partitions of %s are not times, so they have no period",
                       gate->request->range.asset);
    if (gate->request->every)
        DQ_TRY(step_read(gate->request->every, &search->step, gate->err));
    search->schedule = survey->schedule;
    if (!step_is_within_day(search->step))
        search->schedule.days_off = 0;
    search->is_exact = has_rhythm && search->step == survey->step;
    return DQ_OK;
}

static dq_status block_hole(struct gate *gate, const struct hole *hole)
{
    struct buffer text = {0};
    const char *known = hole->before ? hole->before : hole->after;
    if (hole->partitions > 1)
        buffer_printf(&text, "%s partitions ", format_count(hole->partitions).text);
    buffer_puts(&text, "never validated");
    if (hole->before && hole->after)
        buffer_printf(&text, ", between %s and %s%s", hole->before, hole->after,
                      gate->request->every ? "" : "; if none was due, give the option 'every'");
    else if (known)
        buffer_printf(&text, "; the %s in the range is %s", hole->after ? "first" : "last", known);
    if (label_has_offset(known) && !label_has_offset(hole->first))
        buffer_printf(&text, " (%s has no offset, so it is in UTC)", hole->first);
    return gate_add_blocker(
        gate, (struct gate_blocker){hole->first, incident_kind_name(INCIDENT_MISSING), NULL,
                                    arena_take_text(gate->arena, &text), hole->partitions});
}

static dq_status check_times(struct gate *gate)
{
    const struct range_survey *survey = &gate->survey;
    struct holes holes = {0};
    struct hole_search search = {.from = gate->request->range.first,
                                 .to = gate->request->range.last,
                                 .ran = survey->partitions.items,
                                 .n_ran = survey->partitions.count,
                                 .gaps = survey->gaps.items,
                                 .n_gaps = survey->gaps.count};
    DQ_TRY(choose_step(gate, &search));
    if (survey->timed)
        DQ_TRY(holes_find(gate->arena, &search, &holes, gate->err));
    for (size_t i = 0; i < holes.count; i++)
        DQ_TRY(block_hole(gate, &holes.items[i]));
    if (!holes.is_unjudged)
        return DQ_OK;
    return gate_block(
        gate, gate->request->range.first, "unjudged",
        "the partitions keep no rhythm that could show a missing one; say how often one "
        "is due with the option 'every'");
}

static bool has_run(const struct gate *gate, const char *label)
{
    const struct partition_list *ran = &gate->survey.partitions;
    for (size_t i = 0; i < ran->count; i++) {
        if (text_equal(ran->items[i].label, label))
            return true;
    }
    return false;
}

/* Between ends that are no times, nothing tells what is due. */
static dq_status check_named_ends(struct gate *gate)
{
    const char *first = gate->request->range.first, *last = gate->request->range.last;
    const char *ends[] = {first, text_equal(first, last) ? NULL : last};
    for (size_t i = 0; i < DQ_COUNT(ends); i++) {
        if (ends[i] && !is_time(gate, ends[i]) && !has_run(gate, ends[i]))
            DQ_TRY(block_hole(gate, &(struct hole){.first = ends[i], .partitions = 1}));
    }
    if (!first && !last && gate->survey.partitions.count == 0)
        return block_hole(gate, &(struct hole){.partitions = 1});
    struct label_date from, to;
    if (is_time(gate, first) || !label_find_date(first, &from) || !label_find_date(last, &to) ||
        to.seconds - from.seconds <= SECONDS_PER_DAY)
        return DQ_OK;
    bool is_whole = false;
    struct hole_search search = {.from = first,
                                 .to = last,
                                 .ran = gate->survey.partitions.items,
                                 .n_ran = gate->survey.partitions.count};
    DQ_TRY(holes_find_none_among_dates(gate->arena, &search, &is_whole, gate->err));
    if (is_whole)
        return DQ_OK;
    return gate_block(
        gate, first, "unjudged",
        "these labels hold dates but do not read as times, and are not one a day, so a "
        "missing one would not show; label the partitions as in 2026-12-01, or ask for "
        "each alone");
}

dq_status gate_check_holes(struct gate *gate)
{
    DQ_TRY(check_times(gate));
    return check_named_ends(gate);
}
