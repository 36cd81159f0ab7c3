#include "engine/run/rerun.h"

#include "engine/run/quarantine.h"
#include "engine/run/standing.h"

dq_status rerun_find_data(const struct run *run, struct progress *progress,
                          enum source_state *state, const char **copy, struct dq_error *err)
{
    *copy = NULL;
    *state = SOURCE_NONE;
    if (!run->schema)
        return DQ_OK;
    DQ_TRY(run_check_source(run, NULL, progress, state, err));
    if (*state != SOURCE_UNCHANGED && (*copy = quarantine_path(run)))
        *state = SOURCE_UNCHANGED;
    return DQ_OK;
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

dq_status rerun_begin(struct rerun *rerun, const struct run *run, const char *copy,
                      const struct request *resources, const struct run_context *context,
                      struct dq_error *err)
{
    *rerun = (struct rerun){
        .replay = {.source = copy,
                   .changes = {.threads = resources->threads, .memory = resources->memory},
                   .recorded_schema = true,
                   .context = *context},
        .repeat = {&rerun->replay, {run->asset, run->partition}, .newest = run, .with_schema = run},
    };
    DQ_TRY(repeat_prepare(&rerun->repeat, err));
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
