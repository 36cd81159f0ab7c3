/* Hashes a source beside the validation, and notices if it changes while it is read. */
#pragma once

#include <pthread.h>

#include "engine/sources/fingerprint.h"
#include "model/run/run.h"

struct source_watch {
    struct source_request request; /* a copy, with `own` as its progress */
    struct progress own;
    bool started, on_thread;
    pthread_t thread;
    uint64_t stamp;
    struct fingerprint fingerprint;
    dq_status status;
    struct dq_error error;
};

/* Does nothing for a run that records no paths. */
DQ_CHECKED dq_status source_watch_start(struct source_watch *watch,
                                        const struct source_request *request, const struct run *run,
                                        struct dq_error *err);

/* Sets the run's source hash and size. Returns `rc`, the validation's status so far, unless the
 * source has changed, which explains any other error too. A zeroed watch is fine. */
DQ_CHECKED dq_status source_watch_finish(struct source_watch *watch, dq_status rc, struct run *run,
                                         struct dq_error *err);
