#include "engine/sources/source_watch.h"

static void *take_fingerprint(void *argument)
{
    struct source_watch *watch = argument;
    watch->status = source_fingerprint(&watch->request, &watch->fingerprint, &watch->error);
    return NULL;
}

dq_status source_watch_start(struct source_watch *watch, const struct source_request *request,
                             const struct run *run, struct dq_error *err)
{
    if (!run->source.paths)
        return DQ_OK;
    DQ_TRY(source_stamp(request, &watch->stamp, err));
    watch->request = *request;
    watch->request.progress = &watch->own;
    watch->started = true;
    watch->on_thread = parallel_workers(request->threads) > 1 &&
                       pthread_create(&watch->thread, NULL, take_fingerprint, watch) == 0;
    if (!watch->on_thread)
        watch->request.progress = request->progress;
    return DQ_OK;
}

dq_status source_watch_finish(struct source_watch *watch, dq_status rc, struct run *run,
                              struct dq_error *err)
{
    if (!watch->started)
        return rc;
    bool abandoned = rc == DQ_CANCELLED || rc == DQ_NO_MEMORY;
    watch->own.cancel = abandoned;
    if (watch->on_thread)
        pthread_join(watch->thread, NULL);
    else if (!abandoned)
        take_fingerprint(watch);
    if (abandoned)
        return rc;

    uint64_t stamp = 0;
    struct dq_error vanished;
    dq_status stamped = source_stamp(&watch->request, &stamp, &vanished);
    if (stamped == DQ_NO_MEMORY)
        return dq_no_memory(err);
    if (stamped != DQ_OK || stamp != watch->stamp)
        return dq_fail(err, "%s: the source %s while it was read", watch->request.location.paths[0],
                       stamped == DQ_OK ? "changed" : "vanished");
    if (watch->status != DQ_OK) {
        *err = rc == DQ_OK ? watch->error : *err;
        return rc == DQ_OK ? watch->status : rc;
    }
    run->source.size = watch->fingerprint.size;
    run->source.hash = arena_strdup(&run->arena, watch->fingerprint.hash);
    return run->source.hash ? rc : dq_no_memory(err);
}
