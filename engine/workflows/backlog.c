#include "engine/workflows/backlog.h"

#include "db/queries.h"
#include "engine/run/convoy.h"
#include "model/run/options.h"

bool backlog_is_asked(const struct request *request)
{
    for (size_t i = 0; i < request->source.n_paths; i++) {
        if (pattern_has_partition(request->source.paths[i]))
            return true;
    }
    return false;
}

dq_status backlog_plan(struct backlog *backlog, const struct request *request,
                       struct progress *progress, struct dq_error *err)
{
    *backlog = (struct backlog){.request = *request};
    struct arena *arena = &backlog->cache.arena;
    struct location *source = &backlog->request.source;
    if (!(backlog->cache.vfs = vfs_new(arena, NULL, progress)))
        return dq_no_memory(err);
    DQ_TRY(validate_load_schema(request, &backlog->schema, err));
    DQ_TRY(validate_name_asset(arena, request, backlog->schema, &backlog->asset, err));
    backlog->request.asset = backlog->asset;
    DQ_TRY(location_resolve(arena, source, err));
    if (request->partition) {
        backlog->partitions = &backlog->request.partition;
        backlog->count = 1;
        return DQ_OK;
    }
    struct source_request matching = {
        .location = *source, .progress = progress, .vfs = backlog->cache.vfs};
    DQ_TRY(source_partitions(arena, &matching, ACROSS_FOLDERS, &backlog->partitions,
                             &backlog->count, err));
    if (backlog->count > 0)
        return DQ_OK;
    return dq_fail(
        err, "nothing matches %s%s", source->paths[0],
        strchr(source->paths[0], '*') ? "; * is no wildcard here, but a folder is read whole" : "");
}

struct loading {
    struct backlog *backlog;
    const struct run_listener *listener;
    bool is_known; /* the asset, to the history */
};

/* A trip's data. */
struct match {
    struct request request;
    bool stands;
};

static dq_status work_on(void *job, struct trip *trip, struct dq_error *err)
{
    const struct backlog *backlog = ((const struct loading *)job)->backlog;
    struct match *match = trip->data;
    struct request *request = &match->request;
    *request = backlog->request;
    request->partition = backlog->partitions[trip->item];
    options_copy(&trip->resources, OPTIONS_RESOURCES, request);
    DQ_TRY(pattern_fill(&trip->arena, request, err));
    if (trip->context.history && !backlog->request.partition)
        DQ_TRY(run_stands(trip->cache, request, &trip->context, &match->stands, err));
    if (match->stands)
        return DQ_OK;
    trip->request = request;
    return validate_unrecorded(request, &trip->context, &trip->run, err);
}

static dq_status report(void *job, struct trip *trip, dq_status rc, struct dq_error *err)
{
    struct loading *loading = job;
    struct backlog *backlog = loading->backlog;
    const struct match *match = trip->data;
    struct run_outcome outcome = {.asset = backlog->asset,
                                  .partition = backlog->partitions[trip->item]};
    backlog->unchanged += match->stands;
    loading->is_known |= match->stands || (trip->run && trip->run->id);
    DQ_TRY(trip_report(trip, loading->listener, outcome, rc, err));
    backlog->done++;
    return DQ_OK;
}

/* A partition that is partial though the request neither leaves a rule out nor allows a skip is
 * incomplete too: its failure was waived, or its run is from before there was such a status. */
static bool is_incomplete(const struct request *request, const struct partition_state *partition)
{
    bool may_skip = request->allow_skipped || request->structure_only || request->tags;
    return partition->status == RUN_INCOMPLETE || (partition->partial && !may_skip);
}

static dq_status note_incomplete(struct backlog *backlog, struct history *history,
                                 const struct partition_state *partition, struct dq_error *err)
{
    struct run *run = NULL;
    if (backlog->incomplete++ > 0)
        return DQ_OK;
    DQ_TRY(history_load_run(history, partition->run, HISTORY_RESULTS, &run, err));
    run->status = RUN_PASSED; /* whatever failed was waived */
    dq_status rc = run->error ? DQ_OK : run_demand_every_rule(run, err);
    backlog->why_incomplete = outcome_describe_failure(&(struct run_outcome){
        run->asset, run->partition, .failure = run->error ? run->error : "a rule did not run"});
    run_free(run);
    return rc;
}

static dq_status count_standing(struct backlog *backlog, struct history *history,
                                struct dq_error *err)
{
    struct arena *arena = &backlog->cache.arena;
    struct range_survey survey;
    json_t *is_open = arena_keep(arena, json_object()); /* by label; false if all is waived */
    DQ_TRY(history_survey(history, arena, &(struct label_range){.asset = backlog->asset}, &survey,
                          err));
    for (size_t i = 0; i < survey.incidents.count; i++) {
        const struct incident *incident = &survey.incidents.items[i];
        if (incident->kind == INCIDENT_RULE && incident->first &&
            !json_is_true(json_object_get(is_open, incident->first)))
            DQ_TRY(dq_json_put(is_open, incident->first, json_boolean(!incident->waiver.id), err));
    }
    json_t *matches = arena_keep(arena, json_object());
    for (size_t i = 0; i < backlog->count; i++) {
        const json_t *as_recorded = arena_keep(arena, dq_json_from_text(backlog->partitions[i]));
        DQ_TRY(dq_json_put(matches, dq_json_text(as_recorded), json_true(), err));
    }
    for (size_t i = 0; i < survey.partitions.count; i++) {
        const struct partition_state *partition = &survey.partitions.items[i];
        if (!partition->label || !json_object_get(matches, partition->label))
            continue;
        const json_t *state = json_object_get(is_open, partition->label);
        backlog->failing += json_is_true(state);
        backlog->waived += json_is_false(state);
        if (!json_is_true(state) && is_incomplete(&backlog->request, partition))
            DQ_TRY(note_incomplete(backlog, history, partition, err));
    }
    return DQ_OK;
}

dq_status backlog_run(struct backlog *backlog, const struct run_context *context,
                      const struct run_listener *listener, struct dq_error *err)
{
    static const struct convoy_ops ops = {
        .size = sizeof(struct match), .work = work_on, .arrive = report};
    struct loading loading = {.backlog = backlog, .listener = listener};
    struct convoy convoy = {.ops = &ops,
                            .job = &loading,
                            .count = backlog->count,
                            .context = *context,
                            .cache = &backlog->cache,
                            .resources = &backlog->request};
    convoy.context.schema = backlog->schema;
    DQ_TRY(convoy_run(&convoy, err));
    return loading.is_known ? count_standing(backlog, context->history, err) : DQ_OK;
}

void backlog_free(struct backlog *backlog)
{
    schema_free(backlog->schema);
    arena_free(&backlog->cache.arena);
}
