#include "engine/workflows/gate.h"

#include "engine/run/receipt.h"
#include "engine/run/replay.h"
#include "engine/run/standing.h"
#include "engine/sources/databases/database.h"
#include "model/run/inputs.h"
#include "model/triage/gaps.h"
#include "model/triage/holes.h"
#include "model/triage/label.h"
#include "model/triage/step.h"

/* What has become of a run's inputs. */
struct inspection {
    struct run *run;
    struct input_list inputs;
    bool is_stored; /* or its asset has no store */
};

struct gate {
    struct history *history;
    struct arena *arena;
    const struct label_range *range;
    const char *every;
    bool anomalies_block;
    struct progress *progress;
    struct dq_error *err;
    struct range_survey survey;
    struct buffer blockers, readings;
    int64_t problems, waived;
    struct standing_cache cache;
    struct buffer backfills; /* their inspections, so that each is hashed once */
};

/* A NULL `description` means that memory ran out. */
static dq_status add_blocker(struct gate *gate, struct gate_blocker blocker)
{
    gate->problems += blocker.partitions;
    buffer_append(&gate->blockers, &blocker, sizeof blocker);
    return blocker.description ? buffer_status(&gate->blockers, gate->err)
                               : dq_no_memory(gate->err);
}

static dq_status block(struct gate *gate, const char *partition, const char *kind,
                       const char *description)
{
    return add_blocker(gate, (struct gate_blocker){partition, kind, NULL, description, 1});
}

static dq_status check_incidents(struct gate *gate, const struct incident_list *incidents)
{
    for (size_t i = 0; i < incidents->count; i++) {
        const struct incident *incident = &incidents->items[i];
        if (incident->kind == INCIDENT_ANOMALY && !gate->anomalies_block)
            continue;
        if (incident->waiver.id != 0) {
            gate->waived += incident->partitions;
            continue;
        }
        struct buffer text = {0};
        if (incident->kind == INCIDENT_LATE && incident->partitions > 1)
            buffer_printf(&text, "%s partitions through %s, ",
                          format_count(incident->partitions).text, incident->last);
        if (incident->kind != INCIDENT_MISSING)
            incident_describe_finding(&text, incident);
        else if (incident->partitions > 1)
            buffer_printf(&text, "%s partitions never validated, through %s",
                          format_count(incident->partitions).text, incident->last);
        else
            buffer_puts(&text, "never validated");
        DQ_TRY(add_blocker(
            gate, (struct gate_blocker){incident->first, incident_kind_name(incident->kind),
                                        incident->rule, arena_take_text(gate->arena, &text),
                                        incident->partitions}));
    }
    return DQ_OK;
}

/* --- Whether every partition is there */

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
    if (gate->every && !is_time(gate, last_label(gate)) && !is_time(gate, search->from) &&
        !is_time(gate, search->to))
        return dq_fail(gate->err, "these partitions of %s are not times, so they have no period",
                       gate->range->asset);
    if (gate->every)
        DQ_TRY(step_read(gate->every, &search->step, gate->err));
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
                      gate->every ? "" : "; if none was due, give the option 'every'");
    else if (known)
        buffer_printf(&text, "; the %s in the range is %s", hole->after ? "first" : "last", known);
    if (label_has_offset(known) && !label_has_offset(hole->first))
        buffer_printf(&text, " (%s has no offset, so it is in UTC)", hole->first);
    return add_blocker(
        gate, (struct gate_blocker){hole->first, incident_kind_name(INCIDENT_MISSING), NULL,
                                    arena_take_text(gate->arena, &text), hole->partitions});
}

static dq_status check_times(struct gate *gate)
{
    const struct range_survey *survey = &gate->survey;
    struct holes holes = {0};
    struct hole_search search = {.from = gate->range->first,
                                 .to = gate->range->last,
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
    return block(gate, gate->range->first, "unjudged",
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
    const char *first = gate->range->first, *last = gate->range->last;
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
    return block(gate, first, "unjudged",
                 "these labels hold dates but do not read as times, and are not one a day, so a "
                 "missing one would not show; label the partitions as in 2026-12-01, or ask for "
                 "each alone");
}

/* --- Whether each is still as it was validated or waived */

static dq_status block_input(struct gate *gate, const char *partition, const struct input *input)
{
    if (input->earlier)
        return block(
            gate, partition, "changed",
            arena_printf(gate->arena,
                         "the earlier partition %s has come or changed since it was validated",
                         input->earlier));
    const char *path = dq_json_text(json_array_get(input->record.paths, 0));
    const char *others =
        json_array_size(input->record.paths) > 1 ? ", or another of its files," : "";
    const char *what = input->state == SOURCE_UNREACHABLE ? "cannot be read"
                       : input->record.hash               ? "has changed since it was validated"
                       : input->was_read                  ? "was recorded without a hash"
                                                          : "is there now, and was never validated";
    return block(gate, partition, input->state == SOURCE_CHANGED ? "changed" : "unreachable",
                 input->why ? arena_printf(gate->arena, "its source cannot be read: %s", input->why)
                            : arena_printf(gate->arena, "%s%s%s %s",
                                           input->is_lookup ? "the lookup table " : "",
                                           path ? path : "its source", others, what));
}

static dq_status note_reading(struct gate *gate, struct run *run, const struct input *input)
{
    struct location location;
    if (input->earlier || (input->state != SOURCE_UNCHANGED && input->state != SOURCE_CHANGED))
        return DQ_OK;
    DQ_TRY(location_of_record(&run->arena, &input->record, &location, gate->err));
    if (!location_is_database(&location))
        return DQ_OK;
    bool is_counted =
        input->state == SOURCE_UNCHANGED && !input->is_lookup && !run_filter_hash(run);
    struct gate_reading added = {location.paths[0], location.table, 1,
                                 is_counted ? run->rows : COUNT_UNKNOWN};
    struct gate_reading *known = (struct gate_reading *)gate->readings.data;
    for (size_t i = 0; i < gate->readings.size / sizeof added; i++) {
        if (strcmp(known[i].source, added.source) != 0 || !text_equal(known[i].table, added.table))
            continue;
        known[i].runs++;
        bool is_unknown = known[i].rows == COUNT_UNKNOWN || added.rows == COUNT_UNKNOWN;
        known[i].rows = is_unknown ? COUNT_UNKNOWN : known[i].rows + added.rows;
        return DQ_OK;
    }
    if (!arena_own_text(gate->arena, &added.source) || !arena_own_text(gate->arena, &added.table))
        return dq_no_memory(gate->err);
    buffer_append(&gate->readings, &added, sizeof added);
    return buffer_status(&gate->readings, gate->err);
}

static dq_status inspect_run(struct gate *gate, struct inspection *out)
{
    DQ_TRY(
        run_inputs(&gate->cache, gate->history, out->run, gate->progress, &out->inputs, gate->err));
    for (size_t i = 0; i < out->inputs.count; i++)
        DQ_TRY(note_reading(gate, out->run, &out->inputs.items[i]));
    out->is_stored = true;
    return gate->survey.has_store
               ? run_is_stored(gate->history, gate->cache.vfs, out->run, &out->is_stored, gate->err)
               : DQ_OK;
}

static dq_status check_run(struct gate *gate, const struct partition_state *partition,
                           const struct inspection *seen)
{
    for (size_t i = 0; i < seen->inputs.count; i++) {
        if (input_is_stale(&seen->inputs.items[i]))
            DQ_TRY(block_input(gate, partition->label, &seen->inputs.items[i]));
    }
    /* A failure says enough by itself. */
    if (seen->is_stored || mark_is_failing(partition->mark))
        return DQ_OK;
    return block(gate, partition->label, "not_stored",
                 "its store does not hold this data; run `dqview materialize`");
}

static dq_status check_partition(struct gate *gate, const struct partition_state *partition)
{
    if (partition->overtaken)
        return DQ_OK;
    if (partition->status == RUN_SKIPPED)
        return block(gate, partition->label, "skipped", "its newest run was skipped");
    if (partition->partial)
        DQ_TRY(block(gate, partition->label, "partial", "its newest run left rules out"));
    const struct inspection *backfills = (const struct inspection *)gate->backfills.data;
    for (size_t i = gate->backfills.size / sizeof *backfills; i-- > 0;) {
        if (backfills[i].run->id == partition->run)
            return check_run(gate, partition, &backfills[i]);
    }
    struct inspection seen = {0};
    DQ_TRY(history_load_run(gate->history, partition->run, HISTORY_HEADER, &seen.run, gate->err));
    dq_status status = inspect_run(gate, &seen);
    if (status == DQ_OK)
        status = check_run(gate, partition, &seen);
    if (seen.run->backfill.count > 0)
        buffer_append(&gate->backfills, &seen, sizeof seen);
    if (seen.run->backfill.count == 0 || gate->backfills.failed)
        run_free(seen.run);
    return status == DQ_OK ? buffer_status(&gate->backfills, gate->err) : status;
}

static dq_status check_still_absent(struct gate *gate, const char *label, const char *path)
{
    struct source_request request = {.location = {.paths = &path, .n_paths = 1},
                                     .progress = gate->progress,
                                     .vfs = gate->cache.vfs};
    enum presence presence = PRESENCE_GONE;
    DQ_TRY(source_look(&request, &presence, gate->err));
    if (presence == PRESENCE_UNKNOWN && path_is_url(path))
        return block(gate, label, "unreachable",
                     arena_printf(gate->arena, "it may have come: %s", gate->err->message));
    return presence == PRESENCE_THERE
               ? block(gate, label, "changed",
                       arena_printf(gate->arena, "%s is there now, and was never validated", path))
               : DQ_OK;
}

/* A waiver accepted that nothing came. `other` tells where the partition's data would be. */
static dq_status check_waived_gap(struct gate *gate, const struct incident *gap,
                                  const struct run *other)
{
    const char *own = dq_json_text(json_array_get(other->source.paths, 0));
    size_t count = 0;
    const char **labels = gap_labels(gate->arena, &gate->survey.schedule, gap, 0,
                                     gap->waiver.id ? GAP_LISTED_LIMIT : 0, &count);
    if (!labels)
        return dq_no_memory(gate->err);
    for (size_t i = 0; i < count; i++) {
        const char *label = labels[i], *path = replay_suggest_source(gate->arena, other, label);
        if (!path)
            return dq_no_memory(gate->err);
        if (*path && !text_equal(path, own))
            DQ_TRY(check_still_absent(gate, label, path));
    }
    return DQ_OK;
}

static dq_status check_waived_gaps(struct gate *gate)
{
    const struct incident_list *gaps = &gate->survey.gaps;
    struct run *other = NULL;
    int64_t id = 0;
    if (gaps->count > 0)
        DQ_TRY(history_newest_sourced_run(gate->history, gate->range->asset, &id, gate->err));
    if (id == 0)
        return DQ_OK;
    dq_status status = history_load_run(gate->history, id, HISTORY_HEADER, &other, gate->err);
    for (size_t i = 0; status == DQ_OK && i < gaps->count; i++)
        status = check_waived_gap(gate, &gaps->items[i], other);
    run_free(other);
    return status;
}

static dq_status check(struct gate *gate, struct gate_verdict *out)
{
    DQ_TRY(history_survey(gate->history, gate->arena, gate->range, &gate->survey, gate->err));
    DQ_TRY(check_times(gate));
    DQ_TRY(check_named_ends(gate));
    DQ_TRY(check_incidents(gate, &gate->survey.gaps));
    DQ_TRY(check_incidents(gate, &gate->survey.incidents));
    DQ_TRY(check_waived_gaps(gate));
    for (size_t i = 0; i < gate->survey.partitions.count; i++)
        DQ_TRY(check_partition(gate, &gate->survey.partitions.items[i]));
    *out = (struct gate_verdict){
        .range = *gate->range,
        .is_open = gate->blockers.size == 0,
        .blockers = (void *)arena_copy(gate->arena, gate->blockers.data, gate->blockers.size),
        .n_blockers = gate->blockers.size / sizeof *out->blockers,
        .readings = (void *)arena_copy(gate->arena, gate->readings.data, gate->readings.size),
        .n_readings = gate->readings.size / sizeof *out->readings,
        .partitions = gate->survey.partitions.count,
        .problems = gate->problems,
        .waived = gate->waived,
    };
    return out->blockers && out->readings ? DQ_OK : dq_no_memory(gate->err);
}

dq_status gate_check(struct history *history, struct arena *arena,
                     const struct gate_request *request, struct progress *progress,
                     struct gate_verdict *out, struct dq_error *err)
{
    struct gate gate = {.history = history,
                        .arena = arena,
                        .range = &request->range,
                        .every = request->every,
                        .anomalies_block = request->anomalies_block,
                        .progress = progress,
                        .err = err};
    gate.cache.vfs = vfs_new(&gate.cache.arena, NULL, progress);
    dq_status status = gate.cache.vfs ? check(&gate, out) : dq_no_memory(err);
    const struct inspection *backfills = (const struct inspection *)gate.backfills.data;
    for (size_t i = 0; i < gate.backfills.size / sizeof *backfills; i++)
        run_free(backfills[i].run);
    buffer_free(&gate.backfills);
    buffer_free(&gate.blockers);
    buffer_free(&gate.readings);
    arena_free(&gate.cache.arena);
    return status;
}
