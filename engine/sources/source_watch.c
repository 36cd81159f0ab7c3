#include "engine/sources/source_watch.h"

static void *hash_aside(void *argument)
{
    struct source_watch *watch = argument;
    struct source_request request = *watch->request;
    request.progress = &watch->own;
    watch->status = source_fingerprint(&request, &watch->fingerprint, &watch->error);
    return NULL;
}

dq_status source_watch_begin(struct source_watch *watch, const struct source_request *request,
                             struct dq_error *err)
{
    if (watch->request || !location_lasts(&request->location))
        return DQ_OK;
    DQ_TRY(source_version(request, &watch->version, err));
    watch->request = request;
    return DQ_OK;
}

dq_status source_watch_open(struct source_watch *watch, struct source_request *request,
                            struct source **out, struct dq_error *err)
{
    bool is_hashed_on_open = false;
    DQ_TRY(source_watch_begin(watch, request, err));
    if (!watch->request)
        return source_open(request, out, err);
    DQ_TRY(source_is_hashed_on_open(request, &is_hashed_on_open, err));
    if (is_hashed_on_open) {
        request->fingerprint = &watch->fingerprint;
    } else if (watch->version.has_shared) {
        /* A later hash shows a change only if this one is from before the first row was read. */
        DQ_TRY(source_fingerprint(request, &watch->fingerprint, err));
    } else {
        watch->on_thread = parallel_workers(request->threads) > 1 &&
                           pthread_create(&watch->thread, NULL, hash_aside, watch) == 0;
        watch->is_owed = !watch->on_thread;
    }
    return source_open(request, out, err);
}

/* `*fate` stays NULL if it is as it was. The data is read again only if its version cannot tell. A
 * server that does not answer has not said that the data vanished. */
static dq_status find_change(const struct source_watch *watch, const char **fate,
                             struct dq_error *err)
{
    struct location_version now = {0};
    struct fingerprint again = watch->fingerprint;
    struct dq_error cause;
    dq_status rc = source_version(watch->request, &now, &cause);
    if (rc == DQ_OK && now.shared != watch->version.shared && *watch->fingerprint.hash)
        rc = source_fingerprint(watch->request, &again, &cause);
    if (rc == DQ_CANCELLED || rc == DQ_NO_MEMORY ||
        (rc != DQ_OK && location_is_remote(&watch->request->location))) {
        *err = cause;
        return rc;
    }
    if (rc != DQ_OK)
        *fate = "vanished";
    else if (now.exact != watch->version.exact || strcmp(again.hash, watch->fingerprint.hash) != 0)
        *fate = "changed";
    return DQ_OK;
}

dq_status source_watch_finish(struct source_watch *watch, dq_status rc, struct dq_error *err)
{
    bool abandoned = rc == DQ_CANCELLED || rc == DQ_NO_MEMORY;
    watch->own.cancel = abandoned;
    if (watch->on_thread)
        pthread_join(watch->thread, NULL);
    if (abandoned || !watch->request)
        return rc;
    if (watch->is_owed)
        watch->status = source_fingerprint(watch->request, &watch->fingerprint, &watch->error);
    const char *fate = NULL;
    struct dq_error lost;
    dq_status found = find_change(watch, &fate, &lost);
    if (found != DQ_OK) {
        watch->fingerprint = (struct fingerprint){0};
        if (rc != DQ_OK && found != DQ_CANCELLED)
            return rc;
        *err = lost;
        return found;
    }
    if (fate) {
        watch->fingerprint = (struct fingerprint){0};
        return dq_fail(err, "%s: the source %s while it was read",
                       watch->request->location.paths[0], fate);
    }
    if (rc != DQ_OK || watch->status == DQ_OK)
        return rc;
    *err = watch->error;
    return watch->status;
}
