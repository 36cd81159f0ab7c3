#include "engine/workflows/gate.h"

#include "engine/expr/clock.h"
#include "engine/run/standing.h"
#include "model/triage/label.h"

struct gate {
    struct history *history;
    struct arena *arena;
    const struct label_range *range;
    const char *every;
    struct progress *progress;
    struct dq_error *err;
    struct range_survey survey;
    int64_t step; /* at which partitions are due (model/triage/label.h), or 0 */
    struct buffer blockers;
    size_t waived;
    struct standing_cache cache;
};

/* A NULL `description` means that memory ran out. */
static dq_status block(struct gate *gate, const char *partition, const char *kind, const char *rule,
                       const char *description)
{
    struct gate_blocker blocker = {partition, kind, rule, description};
    buffer_append(&gate->blockers, &blocker, sizeof blocker);
    return description ? buffer_status(&gate->blockers, gate->err) : dq_no_memory(gate->err);
}

static dq_status check_incidents(struct gate *gate, const struct incident_list *incidents)
{
    for (size_t i = 0; i < incidents->count; i++) {
        const struct incident *incident = &incidents->items[i];
        if (incident->waiver.id != 0) {
            gate->waived++;
            continue;
        }
        struct buffer text = {0};
        if (incident->kind != INCIDENT_MISSING)
            incident_describe_finding(&text, incident);
        else if (incident->partitions > 1)
            buffer_printf(&text, "never validated, through %s", incident->last);
        else
            buffer_puts(&text, "never validated");
        DQ_TRY(block(gate, incident->first, incident_kind_name(incident->kind), incident->rule,
                     arena_take_text(gate->arena, &text)));
    }
    return DQ_OK;
}

/* The first and the last label that the history knows in the range, if only as missing. */
static void find_known_ends(const struct range_survey *survey, const char **first,
                            const char **last)
{
    const struct partition_list *ran = &survey->partitions;
    const struct incident_list *gaps = &survey->gaps;
    *first = ran->count > 0 ? ran->items[0].label : NULL;
    *last = ran->count > 0 ? ran->items[ran->count - 1].label : NULL;
    if (gaps->count == 0)
        return;
    if (ran->count == 0 || label_is_earlier(gaps->items[0].first, *first))
        *first = gaps->items[0].first;
    if (ran->count == 0 || label_is_earlier(*last, gaps->items[gaps->count - 1].last))
        *last = gaps->items[gaps->count - 1].last;
}

/* An end may name a whole day of hourly partitions: then all of that day must be there. */
static bool reaches_start(const struct gate *gate, const char *known, const char *start)
{
    int64_t time = 0, from = 0;
    if (!gate->survey.timed || !label_time(known, &time) || !label_time(start, &from))
        return known && strcmp(known, start) == 0;
    if (gate->step == 0)
        return time == from;
    return time <= label_end(start) && step_forward(time, gate->step, -1) < from;
}

static bool reaches_end(const struct gate *gate, const char *known, const char *end)
{
    int64_t time = 0, from = 0;
    if (!gate->survey.timed || !label_time(known, &time) || !label_time(end, &from))
        return known && strcmp(known, end) == 0;
    if (gate->step == 0)
        return time >= from && label_end(known) >= label_end(end);
    return time >= from && step_forward(time, gate->step, 1) > label_end(end);
}

static dq_status block_end(struct gate *gate, const char *end, const char *which, const char *known)
{
    const char *text =
        known
            ? arena_printf(gate->arena, "never validated; the %s in the range is %s", which, known)
            : "never validated";
    return block(gate, end, incident_kind_name(INCIDENT_MISSING), NULL, text);
}

static dq_status check_ends(struct gate *gate)
{
    const char *start = gate->range->first, *end = gate->range->last, *first = NULL, *last = NULL;
    find_known_ends(&gate->survey, &first, &last);
    bool starts = !start || reaches_start(gate, first, start);
    if (!starts)
        DQ_TRY(block_end(gate, start, "first", first));
    bool said = !starts && !last && end && strcmp(start, end) == 0;
    if (end && !said && !reaches_end(gate, last, end))
        DQ_TRY(block_end(gate, end, "last", last));
    return DQ_OK;
}

static dq_status read_step(const char *every, int64_t *out, struct dq_error *err)
{
    enum { YEARS_LIMIT = 300 };
    struct period period;
    if (!parse_period(bytes_of(every), &period) || (period.months > 0) == (period.nanos > 0) ||
        period.nanos % NANOS_PER_SECOND != 0 || period.months > YEARS_LIMIT * 12 ||
        period.nanos / NANOS_PER_SECOND > YEARS_LIMIT * 366 * SECONDS_PER_DAY)
        return dq_fail(err, "'%s' is no period, such as 15m, 1h, 1d, 1w or 1mo", every);
    *out = period.months ? -period.months : (int64_t)(period.nanos / NANOS_PER_SECOND);
    return DQ_OK;
}

/* Two partitions, hours apart, must not pass for an asset that is due so seldom. */
static dq_status choose_step(struct gate *gate)
{
    const struct range_survey *survey = &gate->survey;
    if (gate->every && !survey->timed)
        return dq_fail(gate->err, "the partitions of %s are not all times, so they have no period",
                       gate->range->asset);
    if (gate->every)
        return read_step(gate->every, &gate->step, gate->err);
    int64_t named = survey->partitions.count ? label_step(survey->partitions.items[0].label) : 0;
    gate->step = survey->step_is_guess && named ? named : survey->step;
    return DQ_OK;
}

/* The holes that are no incidents, because they are off the history's beat. */
static dq_status check_spacing(struct gate *gate)
{
    const struct partition_list *ran = &gate->survey.partitions;
    for (size_t i = 1; gate->survey.timed && i < ran->count; i++) {
        const char *before = ran->items[i - 1].label, *after = ran->items[i].label;
        int64_t from = 0, to = 0;
        if (!label_time(before, &from) || !label_time(after, &to) ||
            !steps_leave_room(from, to, gate->step) || steps_missing(from, to, gate->survey.step))
            continue;
        struct buffer due = {0};
        label_spell(&due, before, step_forward(from, gate->step, 1));
        const char *label = arena_take_text(gate->arena, &due);
        const char *text =
            arena_printf(gate->arena, "nothing was validated between %s and %s%s", before, after,
                         gate->every ? "" : "; if none was due, give the option 'every'");
        DQ_TRY(block(gate, label, incident_kind_name(INCIDENT_MISSING), NULL, label ? text : NULL));
    }
    return DQ_OK;
}

static dq_status block_source(struct gate *gate, const char *partition,
                              const struct source_record *source, enum source_state state)
{
    const char *path = dq_json_text(json_array_get(source->paths, 0));
    const char *others = json_array_size(source->paths) > 1 ? ", or another of its files," : "";
    const char *what = state == SOURCE_UNREACHABLE ? "cannot be read"
                       : source->hash              ? "has changed since it was validated"
                                                   : "was recorded without a hash";
    if (state != SOURCE_CHANGED && state != SOURCE_UNREACHABLE)
        return DQ_OK;
    return block(gate, partition, state == SOURCE_CHANGED ? "changed" : "unreachable", NULL,
                 arena_printf(gate->arena, "%s%s %s", path ? path : "its source", others, what));
}

static dq_status check_lookup(struct gate *gate, const char *partition, const json_t *lookup)
{
    enum source_state state = SOURCE_NONE;
    struct source_record parent;
    DQ_TRY(lookup_parent(gate->arena, lookup, &parent, gate->err));
    DQ_TRY(lookup_check(&gate->cache, lookup, gate->progress, &state, gate->err));
    return block_source(gate, partition, &parent, state);
}

static dq_status check_sources(struct gate *gate, const struct run *run, const char *partition)
{
    enum source_state state = SOURCE_NONE;
    /* A run that could not read its source saw nothing that could have changed. */
    if (run->status != RUN_ERROR || run->source.hash)
        DQ_TRY(source_check(&run->source, gate->progress, &state, gate->err));
    DQ_TRY(block_source(gate, partition, &run->source, state));
    const json_t *lookups = dq_json_member(run->extra, "lookups");
    for (size_t i = 0; i < json_array_size(lookups); i++)
        DQ_TRY(check_lookup(gate, partition, json_array_get(lookups, i)));
    return DQ_OK;
}

static dq_status check_partition(struct gate *gate, const struct partition_state *partition)
{
    if (partition->status == RUN_SKIPPED)
        return block(gate, partition->label, "skipped", NULL, "its newest run was skipped");
    if (partition->partial)
        DQ_TRY(block(gate, partition->label, "partial", NULL, "its newest run left rules out"));
    struct run *run = NULL;
    DQ_TRY(history_load_run(gate->history, partition->run, HISTORY_HEADER, &run, gate->err));
    dq_status status = check_sources(gate, run, partition->label);
    run_free(run);
    return status;
}

static dq_status check(struct gate *gate, struct gate_verdict *out)
{
    DQ_TRY(history_survey(gate->history, gate->arena, gate->range, &gate->survey, gate->err));
    DQ_TRY(choose_step(gate));
    DQ_TRY(check_ends(gate));
    DQ_TRY(check_spacing(gate));
    DQ_TRY(check_incidents(gate, &gate->survey.gaps));
    DQ_TRY(check_incidents(gate, &gate->survey.incidents));
    for (size_t i = 0; i < gate->survey.partitions.count; i++)
        DQ_TRY(check_partition(gate, &gate->survey.partitions.items[i]));
    *out = (struct gate_verdict){
        .blockers = (void *)arena_copy(gate->arena, gate->blockers.data, gate->blockers.size),
        .n_blockers = gate->blockers.size / sizeof *out->blockers,
        .partitions = gate->survey.partitions.count,
        .waived = gate->waived,
    };
    return out->blockers ? DQ_OK : dq_no_memory(gate->err);
}

dq_status gate_check(struct history *history, struct arena *arena, const struct label_range *range,
                     const char *every, struct progress *progress, struct gate_verdict *out,
                     struct dq_error *err)
{
    struct gate gate = {.history = history,
                        .arena = arena,
                        .range = range,
                        .every = every,
                        .progress = progress,
                        .err = err};
    dq_status status = check(&gate, out);
    buffer_free(&gate.blockers);
    arena_free(&gate.cache.arena);
    return status;
}
