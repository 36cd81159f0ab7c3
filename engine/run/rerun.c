#include "engine/run/rerun.h"

#include "engine/run/quarantine.h"
#include "engine/run/standing.h"
#include "model/run/inputs.h"

static const char *table_version_text(struct arena *arena, const struct run *run)
{
    return arena_printf(arena, "%lld", (long long)run_table_version(run));
}

/* A Delta table that has changed still has the run's version, until that is cleaned up. */
static dq_status find_past(const struct run *run, struct vfs *vfs, struct progress *progress,
                           enum source_state *state, struct dq_error *err)
{
    struct arena arena = {0};
    struct source_request request = {.progress = progress, .vfs = vfs};
    struct fingerprint then = {0};
    dq_status rc = location_of_record(&arena, &run->source, &request.location, err);
    if (rc == DQ_OK && !(request.location.at_version = table_version_text(&arena, run)))
        rc = dq_no_memory(err);
    if (rc == DQ_OK)
        rc = source_fingerprint(&request, &then, err);
    arena_free(&arena);
    if (rc == DQ_OK && text_equal(then.hash, run->source.hash))
        *state = SOURCE_UNCHANGED;
    return rc == DQ_CANCELLED || rc == DQ_NO_MEMORY ? rc : DQ_OK;
}

dq_status rerun_find_data(const struct run *run, struct vfs *vfs, struct progress *progress,
                          enum source_state *state, const char **copy, struct dq_error *err)
{
    *copy = NULL;
    *state = SOURCE_NONE;
    if (!run->schema)
        return DQ_OK;
    DQ_TRY(run_check_source(run, vfs, progress, state, err));
    if (*state != SOURCE_UNCHANGED && (*copy = quarantine_path(run)))
        *state = SOURCE_UNCHANGED;
    return *state != SOURCE_UNCHANGED && run_table_version(run) >= 0
               ? find_past(run, vfs, progress, state, err)
               : DQ_OK;
}

void rerun_explain(const struct run *run, enum source_state state, struct dq_error *err)
{
    const char *path = dq_json_text(json_array_get(run->source.paths, 0));
    if (state == SOURCE_UNREACHABLE)
        dq_error_set(err, "%s cannot be read here", path);
    else if (state == SOURCE_CHANGED)
        dq_error_set(err, "%s %s changed since run %lld", path,
                     run->source.hash ? "has" : "may have", (long long)run->id);
    else
        dq_error_set(err, "run %lld has no source to read again", (long long)run->id);
}

/* The newest version serves for as long as it has the same files: it outlasts any other. */
static dq_status choose_version(struct rerun *rerun, const struct run *run, struct dq_error *err)
{
    const struct run_context *context = &rerun->replay.context;
    struct location *source = &rerun->repeat.request.source;
    enum source_state state = SOURCE_NONE;
    DQ_TRY(run_check_source(run, context->vfs, context->progress, &state, err));
    if (state == SOURCE_UNCHANGED)
        return DQ_OK;
    source->at_version = table_version_text(&rerun->repeat.arena, run);
    return source->at_version ? DQ_OK : dq_no_memory(err);
}

dq_status rerun_begin(struct rerun *rerun, const struct run *run, const char *copy,
                      const struct request *resources, const struct run_context *context,
                      struct dq_error *err)
{
    *rerun = (struct rerun){
        .replay = {.source = copy,
                   .changes = {.threads = resources->threads,
                               .memory = resources->memory,
                               .allow_skipped = resources->allow_skipped},
                   .recorded_schema = true,
                   .context = *context},
        .repeat = {&rerun->replay, {run->asset, run->partition}, .newest = run, .with_schema = run},
    };
    DQ_TRY(repeat_prepare(&rerun->repeat, err));
    if (!copy && run_table_version(run) >= 0)
        DQ_TRY(choose_version(rerun, run, err));
    return validation_begin(&rerun->validation, &rerun->repeat.request, &rerun->replay.context,
                            err);
}

dq_status rerun_end(struct rerun *rerun, dq_status rc, struct run **out, struct dq_error *err)
{
    *out = NULL;
    if (rerun->validation.request)
        rc = validation_end(&rerun->validation, rc, out, err);
    arena_free(&rerun->repeat.arena);
    return rc;
}
