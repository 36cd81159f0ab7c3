#include "engine/workflows/materialize/materialize.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "db/schedules.h"
#include "engine/io/files.h"
#include "engine/sources/matches.h"
#include "engine/workflows/materialize/attempt.h"
#include "engine/workflows/materialize/current.h"
#include "engine/workflows/materialize/overlap.h"
#include "model/base/hash.h"
#include "model/run/options.h"

/* Why what is downstream of an asset must not run. */
struct fault {
    const char *asset; /* NULL for none */
    const char *what;  /* "failed" */
};

struct step {
    const struct asset *asset;
    bool selected;
    bool needed;            /* a selected asset depends on it */
    struct schema *schema;  /* if selected */
    const char *definition; /* and then what asset_definition gives */
    struct fault fault;     /* its own, or one from upstream */
};

struct materialization {
    const struct materialize_request *request;
    struct step *steps; /* as the project's assets */
    struct history *history;
    int locks;
    struct standing_cache standing; /* of the step that runs */
    struct vfs *vfs;
    struct arena arena, scratch;
};

static struct step *step_of(const struct materialization *all, const struct asset *asset)
{
    return &all->steps[asset - all->request->project->assets];
}

static enum pattern_reach reach_of(const struct asset *asset)
{
    return asset->store ? WITHIN_FOLDER : ACROSS_FOLDERS;
}

static dq_status select_steps(struct materialization *all, struct dq_error *err)
{
    const struct materialize_request *request = all->request;
    const struct project *project = request->project;
    for (size_t i = 0; i < project->n_assets; i++)
        all->steps[i] =
            (struct step){.asset = &project->assets[i], .selected = request->n_assets == 0};
    for (size_t i = 0; i < request->n_assets; i++) {
        const struct asset *asset = NULL;
        DQ_TRY(project_find(project, request->assets[i], &asset, err));
        step_of(all, asset)->selected = true;
    }
    for (size_t i = project->n_assets; i-- > 0;) {
        const struct step *step = step_of(all, project->order[i]);
        for (size_t j = 0; j < step->asset->n_deps; j++)
            step_of(all, step->asset->deps[j])->needed |= step->selected || step->needed;
    }
    return DQ_OK;
}

static dq_status load_schemas(struct materialization *all, struct dq_error *err)
{
    for (size_t i = 0; i < all->request->project->n_assets; i++) {
        struct step *step = &all->steps[i];
        struct request request;
        if (!step->selected)
            continue;
        DQ_TRY(asset_request(&all->arena, step->asset, NULL, &request, err));
        DQ_TRY(path_refuse_stream(request.schema_path, err));
        DQ_TRY(validate_load_schema(&request, &step->schema, err));
        DQ_TRY(asset_definition(&all->arena, step->asset, step->schema, &step->definition, err));
    }
    return DQ_OK;
}

dq_status materialization_plan(const struct materialize_request *request,
                               struct materialization **out, struct dq_error *err)
{
    struct materialization *all = *out = malloc(sizeof *all);
    if (!all)
        return dq_no_memory(err);
    *all = (struct materialization){.request = request, .locks = -1};
    if (!(all->steps = ARENA_NEW(&all->arena, struct step, request->project->n_assets)))
        return dq_no_memory(err);
    DQ_TRY(select_steps(all, err));
    const char *partition = request->options.partition;
    for (size_t i = 0; partition && i < request->project->n_assets; i++) {
        if (all->steps[i].selected)
            DQ_TRY(pattern_check_name("partition", partition, reach_of(all->steps[i].asset), err));
    }
    return load_schemas(all, err);
}

void materialization_free(struct materialization *materialization)
{
    struct materialization *all = materialization;
    if (!all)
        return;
    for (size_t i = 0; all->steps && i < all->request->project->n_assets; i++)
        schema_free(all->steps[i].schema);
    if (all->locks >= 0)
        close(all->locks);
    arena_free(&all->standing.arena);
    arena_free(&all->scratch);
    arena_free(&all->arena);
    free(all);
}

/* One process at a time works on a partition, or the history's newest "stored" might not be the
 * store's last write. Each partition is one byte of an empty file. */
static dq_status lock_partition(const struct materialization *all, struct store_target *target,
                                struct dq_error *err)
{
    uint64_t hash = hash_mix(hash_bytes(bytes_of(target->asset->name))) ^
                    hash_bytes(bytes_of(target->partition ? target->partition : ""));
    struct flock byte = {.l_type = F_WRLCK, .l_start = (off_t)(hash >> 2), .l_len = 1};
    for (int tries = 0; fcntl(all->locks, F_OFD_SETLK, &byte) != 0; tries++) {
        if (errno != EAGAIN && errno != EACCES)
            return dq_fail_errno(err, "cannot lock %s-locks", history_path(all->history));
        if (!patience_wait(&target->patience, tries))
            return patience_fail(&target->patience, "the partition", err);
    }
    return DQ_OK;
}

static void unlock_partitions(const struct materialization *all)
{
    fcntl(all->locks, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
}

/* One partition of a step. */
struct partition_work {
    struct step *step;
    struct fault blocker; /* upstream */
    struct store_target target;
    struct request request;
    struct run_context context;
    struct run *run;
    bool is_current, is_accepted;
};

static dq_status describe_job(struct materialization *all, const char *partition,
                              struct partition_work *job, struct dq_error *err)
{
    const struct materialize_request *request = all->request;
    const struct asset *asset = job->step->asset;
    struct progress *progress = request->progress;
    arena_reset(&all->scratch);
    job->target = (struct store_target){
        request->project,
        asset,
        partition,
        asset->store ? pattern_expand(&all->scratch, asset->store, partition) : NULL,
        {request->timeout, progress},
        all->vfs};
    if (asset->store && !job->target.path)
        return dq_no_memory(err);
    DQ_TRY(asset_request(&all->scratch, asset, partition, &job->request, err));
    options_copy(&request->options, OPTIONS_LABELS | OPTIONS_RESOURCES, &job->request);
    job->context = (struct run_context){all->history, progress, DQ_MAX(request->timeout, 1),
                                        .schema = job->step->schema, .vfs = all->vfs};
    return DQ_OK;
}

static dq_status skip(struct materialization *all, struct partition_work *job, struct dq_error *err)
{
    const char *why =
        arena_printf(&all->scratch, "its upstream %s %s", job->blocker.asset, job->blocker.what);
    return why ? validate_skip(&job->request, &job->context, why, &job->run, err)
               : dq_no_memory(err);
}

/* A partition's source may be a link to its store, which the patterns alone do not show. */
static dq_status refuse_own_source(const struct partition_work *job, struct dq_error *err)
{
    bool same = false;
    if (job->target.path && !job->step->asset->request.source.query)
        DQ_TRY(patterns_overlap(job->target.path, job->request.source.paths[0], &same, err));
    return same ? dq_fail(err, "its source is its store, %s", job->target.path) : DQ_OK;
}

/* With or without a store, a partition that failed is tried again, unless that is waived. */
static dq_status check_current(struct materialization *all, struct partition_work *job,
                               struct dq_error *err)
{
    const char *fault = NULL;
    DQ_TRY(partition_find_fault(all->history, all->vfs, job->step->asset, job->target.partition,
                                &fault, err));
    if (fault)
        return DQ_OK;
    if (!job->target.path)
        return run_stands(&all->standing, &job->request, &job->context, &job->is_current, err);
    return partition_is_current(&job->target, &job->request, &job->context, job->step->definition,
                                &all->standing, &job->is_current, err);
}

static dq_status work_on(struct materialization *all, struct partition_work *job,
                         struct dq_error *err)
{
    struct store_target *target = &job->target;
    const struct store_ops *ops = target->asset->store_ops;
    DQ_TRY(refuse_own_source(job, err));
    DQ_TRY(lock_partition(all, target, err));
    if (ops && ops->recover)
        DQ_TRY(ops->recover(target, err));
    if (!target->partition || !all->request->options.partition || job->blocker.asset)
        DQ_TRY(check_current(all, job, err));
    if (job->is_current)
        return DQ_OK;
    if (job->blocker.asset) {
        DQ_TRY(skip(all, job, err));
        return validate_record(&job->request, &job->context, job->run, DQ_OK, err);
    }
    DQ_TRY(ops ? partition_store(target, &job->request, &job->context, job->step->definition,
                                 &job->run, err)
               : validate(&job->request, &job->context, &job->run, err));
    return run_is_accepted(all->history, job->run, &job->is_accepted, err);
}

/* Tells the listener of a job whose status is `rc`, and frees its run. */
static dq_status report(struct materialization *all, struct partition_work *job, dq_status rc,
                        struct dq_error *err)
{
    const char *asset = job->step->asset->name;
    if (!job->step->fault.asset && (rc != DQ_OK || (job->run && !job->is_accepted)))
        job->step->fault = (struct fault){asset, "failed"};
    struct run_outcome outcome = {.asset = asset,
                                  .partition = job->target.partition,
                                  .is_waived = job->run && job->is_accepted &&
                                               job->run->status == RUN_FAILED};
    return outcome_report(&all->request->listener, outcome, job->run, rc, err);
}

static dq_status list_partitions(struct materialization *all, const struct asset *asset,
                                 const char ***partitions, size_t *count, struct dq_error *err)
{
    if (asset->is_partitioned && !all->request->options.partition)
        return source_partitions(
            &all->arena,
            &(struct source_request){.location = {.paths = &asset->source, .n_paths = 1},
                                     .progress = all->request->progress,
                                     .vfs = all->vfs},
            reach_of(asset), partitions, count, err);
    if (!(*partitions = ARENA_NEW(&all->arena, const char *, 1)))
        return dq_no_memory(err);
    **partitions = asset->is_partitioned ? all->request->options.partition : NULL;
    *count = 1;
    return DQ_OK;
}

static dq_status run_step(struct materialization *all, struct step *step, struct dq_error *err)
{
    const struct materialize_request *request = all->request;
    const struct partition_work fresh = {.step = step, .blocker = step->fault};
    const char **partitions = NULL;
    size_t count = 0, current = 0;
    struct partition_work job = fresh;
    dq_status rc = list_partitions(all, step->asset, &partitions, &count, err);
    if (rc != DQ_OK)
        return report(all, &job, rc, err);
    /* An earlier step may have stored a parent anew. */
    arena_free(&all->standing.arena);
    all->standing = (struct standing_cache){.vfs = all->vfs};
    for (size_t i = 0; i < count; i++) {
        job = fresh;
        DQ_TRY(progress_begin_part(request->progress, i, count, err));
        DQ_TRY(describe_job(all, partitions[i], &job, err));
        rc = work_on(all, &job, err);
        unlock_partitions(all);
        current += job.is_current;
        DQ_TRY(report(all, &job, rc, err));
    }
    if (!fresh.blocker.asset || current < count) {
        request->on_asset(request->listener.context, step->asset, count, current);
        return DQ_OK;
    }
    /* Its partitions keep their verdicts, so this run is reported but not recorded. */
    job = fresh;
    DQ_TRY(describe_job(all, count == 1 ? partitions[0] : NULL, &job, err));
    return report(all, &job, skip(all, &job, err), err);
}

/* An upstream asset that was not named is judged by the history. */
static dq_status look_up_step(struct materialization *all, struct step *step, struct dq_error *err)
{
    const char **partitions = NULL;
    size_t count = 0;
    DQ_TRY(list_partitions(all, step->asset, &partitions, &count, err));
    for (size_t i = 0; !step->fault.asset && i < count; i++) {
        DQ_TRY(partition_find_fault(all->history, all->vfs, step->asset, partitions[i],
                                    &step->fault.what, err));
        step->fault.asset = step->fault.what ? step->asset->name : NULL;
    }
    return DQ_OK;
}

static dq_status open_locks(struct materialization *all, struct dq_error *err)
{
    const struct project *project = all->request->project;
    const char *history = history_path(all->history);
    for (size_t i = 0; i < project->n_assets; i++) {
        bool same = false;
        if (project->assets[i].store)
            DQ_TRY(patterns_overlap(project->assets[i].store, history, &same, err));
        if (same)
            return dq_fail(err, "the store of %s is the history", project->assets[i].name);
    }
    const char *path = arena_printf(&all->arena, "%s-locks", history);
    if (!path)
        return dq_no_memory(err);
    all->locks = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    return all->locks < 0 ? dq_fail_errno(err, "%s", path) : DQ_OK;
}

dq_status materialization_run(struct materialization *materialization, struct history *history,
                              struct dq_error *err)
{
    struct materialization *all = materialization;
    const struct project *project = all->request->project;
    all->history = history;
    if (!(all->vfs = vfs_new(&all->arena, NULL, all->request->progress)))
        return dq_no_memory(err);
    DQ_TRY(open_locks(all, err));
    for (size_t i = 0; i < project->n_assets; i++) {
        struct step *step = step_of(all, project->order[i]);
        for (size_t j = 0; !step->fault.asset && j < step->asset->n_deps; j++)
            step->fault = step_of(all, step->asset->deps[j])->fault;
        DQ_TRY(history_set_store(history, step->asset->name, step->asset->store, err));
        struct declaration declaration = {step->asset->name, step->asset->schedule, true};
        DQ_TRY(history_declare(history, declaration, &(bool){false}, err));
        if (step->selected)
            DQ_TRY(run_step(all, step, err));
        else if (step->needed)
            DQ_TRY(look_up_step(all, step, err));
    }
    return DQ_OK;
}
