#include "engine/run/replay.h"

#include "engine/run/kept.h"
#include "engine/run/quarantine.h"
#include "engine/run/repeat.h"
#include "engine/sources/pattern.h"

/* --- Choosing */

static dq_status choose_only(struct history *history, struct arena *arena, const char *asset,
                             struct label_list *out, struct dq_error *err)
{
    struct partition_list known;
    int64_t unnamed = 0;
    DQ_TRY(history_newest_run(history, asset, NULL, 0, &unnamed, err));
    DQ_TRY(history_partitions(history, arena, asset, 2, &known, err));
    if (!unnamed && known.count > 1)
        return dq_fail(
            err,
            "%s has several partitions: name some, or use the option 'failing' or the option 'all'",
            asset);
    *out = (struct label_list){ARENA_NEW(arena, const char *, 1), 1};
    if (!out->items)
        return dq_no_memory(err);
    out->items[0] = unnamed || known.count == 0 ? NULL : known.items[0].label;
    return DQ_OK;
}

dq_status survey_some(struct history *history, struct arena *arena, const struct label_range *range,
                      struct range_survey *out, struct dq_error *err)
{
    DQ_TRY(history_survey(history, arena, range, out, err));
    if (out->partitions.count > 0)
        return DQ_OK;
    return dq_fail(err, "no partition of %s ran from %s to %s", range->asset,
                   range->first ? range->first : "its first",
                   range->last ? range->last : "its last");
}

static dq_status choose_range(struct history *history, struct arena *arena,
                              const struct label_range *range, struct label_list *out,
                              struct dq_error *err)
{
    struct range_survey survey;
    DQ_TRY(survey_some(history, arena, range, &survey, err));
    *out = (struct label_list){ARENA_NEW(arena, const char *, survey.partitions.count),
                               survey.partitions.count};
    if (!out->items)
        return dq_no_memory(err);
    for (size_t i = 0; i < out->count; i++)
        out->items[i] = survey.partitions.items[i].label;
    return DQ_OK;
}

static dq_status keep_failing(struct history *history, struct arena *arena, const char *asset,
                              struct label_list *labels, struct dq_error *err)
{
    struct label_list failing;
    DQ_TRY(history_failing_partitions(history, arena, asset, &failing, err));
    json_t *fails = arena_keep(arena, json_object());
    for (size_t i = 0; i < failing.count; i++)
        DQ_TRY(dq_json_put(fails, failing.items[i] ? failing.items[i] : "", json_true(), err));
    size_t kept = 0;
    for (size_t i = 0; i < labels->count; i++) {
        if (json_object_get(fails, labels->items[i] ? labels->items[i] : ""))
            labels->items[kept++] = labels->items[i];
    }
    labels->count = kept;
    return DQ_OK;
}

static dq_status choose_labels(struct history *history, struct arena *arena,
                               const struct replay_choice *choice, struct label_list *out,
                               struct dq_error *err)
{
    const struct label_range *range = &choice->range;
    bool is_bounded = range->first || range->last;
    if (choice->n_named > 0 && (choice->failing || choice->all || is_bounded))
        return dq_fail(err, "name partitions or use the option '%s', not both",
                       choice->failing ? "failing"
                       : choice->all   ? "all"
                       : range->first  ? "from"
                                       : "to");
    if (choice->all && choice->failing)
        return dq_fail(err, "the option 'all' and the option 'failing' contradict each other");
    *out = (struct label_list){(const char **)choice->named, choice->n_named};
    if (choice->n_named > 0)
        return DQ_OK;
    if (!choice->all && !choice->failing && !is_bounded)
        return choose_only(history, arena, range->asset, out, err);
    DQ_TRY(choose_range(history, arena, range, out, err));
    return choice->failing ? keep_failing(history, arena, range->asset, out, err) : DQ_OK;
}

dq_status replay_choose(struct history *history, struct arena *arena,
                        const struct replay_choice *choice, struct replay_targets *out,
                        struct dq_error *err)
{
    struct label_list labels;
    DQ_TRY(choose_labels(history, arena, choice, &labels, err));
    struct replay_target *targets = ARENA_NEW(arena, struct replay_target, labels.count);
    if (!targets)
        return dq_no_memory(err);
    for (size_t i = 0; i < labels.count; i++)
        targets[i] = (struct replay_target){choice->range.asset, labels.items[i]};
    *out = (struct replay_targets){targets, labels.count};
    return DQ_OK;
}

/* --- Running */

/* The runs that a struct repeat borrows. Mostly the newest is all three. */
struct earlier_runs {
    struct run *newest, *finished, *with_schema;
};

/* Loads the partition's newest run before `*id` (0: of all) over `*out`. NULL and 0 for none. */
static dq_status load_before(const struct repeat *repeat, int64_t *id, struct run **out,
                             struct dq_error *err)
{
    struct history *history = repeat->asked->context.history;
    run_free(*out);
    *out = NULL;
    DQ_TRY(
        history_newest_run(history, repeat->target.asset, repeat->target.partition, *id, id, err));
    return *id ? history_load_run(history, *id, HISTORY_RESULTS, out, err) : DQ_OK;
}

static dq_status load_earlier_runs(struct repeat *repeat, struct earlier_runs *runs,
                                   struct dq_error *err)
{
    struct history *history = repeat->asked->context.history;
    int64_t id = 0;
    DQ_TRY(load_before(repeat, &id, &runs->newest, err));
    repeat->newest = repeat->finished = runs->newest;
    /* Never an older run's: if the newest frame was not stored, that place holds other data. */
    if (repeat->newest && !repeat->asked->source)
        repeat->kept_in = dq_json_member(repeat->newest->extra, KEPT_IN);
    while (repeat->finished && !run_finished(repeat->finished->status)) {
        repeat->finished = NULL;
        DQ_TRY(load_before(repeat, &id, &runs->finished, err));
        repeat->finished = runs->finished;
    }
    /* A copy of several partitions' rows cannot stand in for one's, nor the other way round. */
    if (repeat->finished &&
        (repeat->finished == repeat->newest ||
         (repeat->finished->backfill.count == 0 && repeat->newest->backfill.count == 0)))
        repeat->copy = quarantine_path(repeat->finished);
    repeat->with_schema =
        repeat->newest && repeat->newest->schema ? repeat->newest : repeat->finished;
    if (repeat->with_schema)
        return DQ_OK;
    DQ_TRY(history_newest_schema_run(history, repeat->target.asset, &id, err));
    if (id)
        DQ_TRY(history_load_run(history, id, HISTORY_RESULTS, &runs->with_schema, err));
    repeat->with_schema = runs->with_schema;
    return DQ_OK;
}

static dq_status reach(const struct repeat *repeat, struct dq_error *err)
{
    struct source_request source =
        validate_source_request(&repeat->request, &repeat->asked->context);
    if (!location_lasts(&source.location))
        return DQ_OK;
    dq_status rc = source_reach(&source, err);
    if (rc == DQ_INVALID || rc == DQ_IO)
        dq_error_prefix(err, "the source is out of reach, so the verdicts stand");
    return rc;
}

static dq_status run_again(struct repeat *repeat, struct run **out, struct dq_error *err)
{
    const struct run_context *context = &repeat->asked->context;
    DQ_TRY(repeat_prepare(repeat, err));
    DQ_TRY(reach(repeat, err));
    dq_status rc = validate_unrecorded(&repeat->request, context, out, err);
    if (*out && repeat->newest && repeat->request.partitions && !repeat->asked->source)
        (*out)->backfill.repeats = repeat->newest->id;
    if (rc == DQ_OK)
        DQ_TRY(repeat_annotate(repeat, *out, err));
    struct dq_error lost;
    dq_status reached = rc == DQ_INVALID || rc == DQ_IO ? reach(repeat, &lost) : DQ_OK;
    if (rc == DQ_OK)
        reached = repeat_check_found(repeat, *out, &lost);
    if (reached != DQ_OK) {
        run_free(*out);
        *out = NULL;
        *err = lost;
        return reached;
    }
    return repeat->asked->unrecorded ? rc
                                     : validate_record(&repeat->request, context, *out, rc, err);
}

/* `backfills` has the ids of those that were repeated or made so far: one serves all its
 * partitions. */
static dq_status is_served(const struct replay *replay, struct replay_target target,
                           const struct buffer *backfills, bool *out, struct dq_error *err)
{
    const int64_t *ids = (const int64_t *)backfills->data;
    int64_t newest = 0;
    DQ_TRY(buffer_status(backfills, err));
    DQ_TRY(history_newest_run(replay->context.history, target.asset, target.partition, 0, &newest,
                              err));
    for (size_t i = 0; !*out && newest != 0 && i < backfills->size / sizeof *ids; i++)
        *out = ids[i] == newest;
    return DQ_OK;
}

static dq_status replay_one(const struct replay *replay, struct replay_target target,
                            struct buffer *backfills, struct dq_error *err)
{
    bool served = false;
    DQ_TRY(is_served(replay, target, backfills, &served, err));
    if (served)
        return DQ_OK;
    struct repeat repeat = {.asked = replay, .target = target};
    struct earlier_runs earlier = {0};
    struct run *run = NULL;
    dq_status rc = load_earlier_runs(&repeat, &earlier, err);
    if (rc == DQ_OK)
        rc = run_again(&repeat, &run, err);
    if (earlier.newest && repeat.request.partitions)
        buffer_append(backfills, (int64_t[]){earlier.newest->id, run ? run->id : 0},
                      2 * sizeof(int64_t));
    struct run_outcome outcome = {target.asset, target.partition,
                                  .previous = repeat.finished ? repeat.finished->id : 0};
    rc = outcome_report(&replay->listener, outcome, run, rc, err);
    run_free(earlier.newest);
    run_free(earlier.finished);
    run_free(earlier.with_schema);
    arena_free(&repeat.arena);
    return rc;
}

dq_status replay_run(const struct replay *replay, struct replay_targets targets,
                     struct dq_error *err)
{
    if (replay->changes.schema_path && replay->recorded_schema)
        return dq_fail(
            err, "the option 'schema' and the option 'recorded_schema' contradict each other");
    if (replay->source && !pattern_has_partition(replay->source) && targets.count > 1)
        return dq_fail(err,
                       "the option 'source' is the data of one partition, not of %zu, unless it "
                       "holds {partition}",
                       targets.count);
    struct arena arena = {0};
    struct buffer backfills = {0};
    struct replay all = *replay;
    all.context.vfs = vfs_new(&arena, replay->context.vfs, replay->context.progress);
    dq_status rc = all.context.vfs ? DQ_OK : dq_no_memory(err);
    for (size_t i = 0; rc == DQ_OK && i < targets.count; i++) {
        rc = progress_begin_part(replay->context.progress, i, targets.count, err);
        if (rc == DQ_OK)
            rc = replay_one(&all, targets.items[i], &backfills, err);
    }
    buffer_free(&backfills);
    arena_free(&arena);
    return rc;
}
