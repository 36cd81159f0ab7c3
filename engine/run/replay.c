#include "engine/run/replay.h"

#include "engine/run/convoy.h"
#include "engine/run/kept.h"
#include "engine/run/quarantine.h"
#include "engine/run/repeat.h"
#include "engine/sources/pattern.h"
#include "model/run/options.h"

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
    struct dq_error lost;
    dq_status reached = rc == DQ_INVALID || rc == DQ_IO ? reach(repeat, &lost) : DQ_OK;
    if (rc == DQ_OK)
        reached = repeat_check_found(repeat, *out, &lost);
    if (rc == DQ_OK && reached == DQ_OK)
        reached = repeat_annotate(repeat, *out, &lost);
    if (reached != DQ_OK) {
        run_free(*out);
        *out = NULL;
        *err = lost;
        return reached;
    }
    return rc;
}

struct replaying {
    const struct replay *replay;
    struct replay_targets targets;
    /* The ids of those that were repeated or made so far: one serves all its partitions. Only a
     * trip that is alone touches it. */
    struct buffer backfills;
};

/* A trip's data. */
struct replayed {
    struct replay asked;
    struct repeat repeat;
    struct earlier_runs earlier;
};

static bool is_served(const struct replaying *replaying, const struct run *newest)
{
    const int64_t *ids = (const int64_t *)replaying->backfills.data;
    for (size_t i = 0; newest && i < replaying->backfills.size / sizeof *ids; i++) {
        if (ids[i] == newest->id)
            return true;
    }
    return false;
}

static dq_status replay_one(void *job, struct trip *trip, struct dq_error *err)
{
    const struct replaying *replaying = job;
    struct replayed *one = trip->data;
    struct repeat *repeat = &one->repeat;
    one->asked = *replaying->replay;
    one->asked.context = trip->context;
    options_copy(&trip->resources, OPTIONS_RESOURCES, &one->asked.changes);
    *repeat = (struct repeat){.asked = &one->asked, .target = replaying->targets.items[trip->item]};
    DQ_TRY(load_earlier_runs(repeat, &one->earlier, err));
    /* Either goes by the runs of other partitions. */
    if (one->earlier.with_schema || !repeat->with_schema || repeat->newest->backfill.count > 0) {
        DQ_TRY(convoy_give_way(trip->context.progress, err));
        if (is_served(replaying, repeat->newest))
            return DQ_OK;
    }
    trip->request = one->asked.unrecorded ? NULL : &repeat->request;
    trip->held = run_footprint(repeat->newest);
    return run_again(repeat, &trip->run, err);
}

static dq_status report(void *job, struct trip *trip, dq_status rc, struct dq_error *err)
{
    struct replaying *replaying = job;
    const struct repeat *repeat = &((const struct replayed *)trip->data)->repeat;
    struct replay_target target = replaying->targets.items[trip->item];
    if (repeat->newest && repeat->request.partitions)
        buffer_append(&replaying->backfills,
                      (int64_t[]){repeat->newest->id, trip->run ? trip->run->id : 0},
                      2 * sizeof(int64_t));
    struct run_outcome outcome = {target.asset, target.partition,
                                  .previous = repeat->finished ? repeat->finished->id : 0};
    DQ_TRY(trip_report(trip, &replaying->replay->listener, outcome, rc, err));
    return buffer_status(&replaying->backfills, err);
}

static void release(void *data)
{
    struct replayed *one = data;
    run_free(one->earlier.newest);
    run_free(one->earlier.finished);
    run_free(one->earlier.with_schema);
    arena_free(&one->repeat.arena);
}

/* A partition that is named twice is compared with its first replay. True if memory runs out. */
static bool may_repeat(struct replay_targets targets)
{
    json_t *labels = json_object();
    for (size_t i = 0; i < targets.count; i++) {
        const char *label = targets.items[i].partition;
        json_object_set_new_nocheck(labels, label ? label : "", json_true());
    }
    size_t different = json_object_size(labels);
    json_decref(labels);
    return different < targets.count;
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
    static const struct convoy_ops ops = {sizeof(struct replayed), replay_one, report, release};
    struct replaying replaying = {.replay = replay, .targets = targets};
    struct standing_cache cache = {0};
    dq_status rc = convoy_run(&(struct convoy){&ops, &replaying, targets.count, replay->context,
                                               &cache, &replay->changes, may_repeat(targets)},
                              err);
    buffer_free(&replaying.backfills);
    arena_free(&cache.arena);
    return rc;
}
