#include "engine/workflows/materialize/current.h"

#include "db/queries.h"
#include "engine/run/receipt.h"
#include "model/run/inputs.h"

dq_status partition_find_fault(struct history *history, struct vfs *vfs, const struct asset *asset,
                               const char *partition, const char **what, struct dq_error *err)
{
    int64_t id = 0;
    struct run *run = NULL;
    enum mark mark = MARK_MISSING;
    bool is_stored = true;
    DQ_TRY(history_partition_mark(history, asset->name, partition, &mark, err));
    DQ_TRY(history_newest_run(history, asset->name, partition, 0, &id, err));
    *what = mark_is_failing(mark) ? "failed" : NULL;
    if (*what || id == 0)
        return DQ_OK;
    DQ_TRY(history_load_run(history, id, HISTORY_HEADER, &run, err));
    dq_status rc = asset->store ? run_is_stored(history, vfs, run, &is_stored, err) : DQ_OK;
    /* What is in a store was checked on its way there. */
    bool is_narrowed =
        dq_json_member(run->options, "depth") || dq_json_member(run->options, "tags");
    bool is_unchecked = run->status == RUN_SKIPPED ||
                        (run->partial && (is_narrowed || !asset->request.allow_skipped));
    *what = !is_stored                      ? "is not stored"
            : is_unchecked && !asset->store ? "was not fully checked"
                                            : NULL;
    run_free(run);
    return rc;
}

/* Whether every run after `stored` only repeats it, and the newest still speaks for its lookups. */
static dq_status is_undisputed(struct run *stored, const struct run_context *context,
                               struct standing_cache *cache, bool *out, struct dq_error *err)
{
    *out = true;
    for (int64_t id = 0; *out && id != stored->id;) {
        bool is_newest = id == 0;
        struct run *run = NULL;
        DQ_TRY(
            history_newest_run(context->history, stored->asset, stored->partition, id, &id, err));
        DQ_TRY(history_load_run(context->history, id, HISTORY_HEADER, &run, err));
        *out = id == stored->id || (run_finished(run->status) && !run->partial &&
                                    !dq_json_member(run->options, "store") &&
                                    text_equal(run_data_hash(run), run_data_hash(stored)));
        dq_status rc = *out && is_newest ? run_lookups_stand(cache, context->history, run,
                                                             context->progress, out, err)
                                         : DQ_OK;
        run_free(run);
        DQ_TRY(rc);
    }
    return DQ_OK;
}

static dq_status compare_with(struct run *run, const struct store_target *target,
                              const struct request *request, const struct run_context *context,
                              const char *definition, bool *out, struct dq_error *err)
{
    const json_t *receipt = dq_json_member(run->extra, "stored");
    bool is_held = false;
    if (!dq_json_is_word(dq_json_member(receipt, "definition"), definition) || !run->source.hash)
        return DQ_OK;
    DQ_TRY(target->asset->store_ops->holds(target, receipt, &is_held, err));
    if (!is_held)
        return DQ_OK;
    struct source_request source = validate_source_request(request, context);
    struct fingerprint now;
    dq_status rc = source_fingerprint(&source, &now, err);
    *out = rc == DQ_OK && strcmp(now.hash, run->source.hash) == 0;
    /* A source that cannot be read is not current; validating it will say why. */
    return rc == DQ_INVALID || rc == DQ_IO ? DQ_OK : rc;
}

dq_status partition_is_current(const struct store_target *target, const struct request *request,
                               const struct run_context *context, const char *definition,
                               struct standing_cache *cache, bool *out, struct dq_error *err)
{
    struct run *run = NULL;
    int64_t id = 0;
    bool stands = *out = false;
    DQ_TRY(
        history_newest_stored_run(context->history, request->asset, request->partition, &id, err));
    if (id == 0)
        return DQ_OK;
    DQ_TRY(history_load_run(context->history, id, HISTORY_HEADER, &run, err));
    dq_status rc = is_undisputed(run, context, cache, &stands, err);
    /* What was stored unchecked is checked once that is no longer allowed. */
    if (rc == DQ_OK && stands && (!run->partial || request->allow_skipped))
        rc = compare_with(run, target, request, context, definition, out, err);
    run_free(run);
    return rc;
}
