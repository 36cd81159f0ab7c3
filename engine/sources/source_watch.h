/* Opens a source, hashes it beside whoever reads it, and notices if it changes meanwhile. */
#pragma once

#include <pthread.h>

#include "engine/sources/location.h"

struct source_watch {
    struct fingerprint fingerprint; /* once it has finished; the hash is "" if it is not known */
    struct location_version version;
    /* Private. The struct must not move once it has opened. */
    const struct source_request *request;
    struct progress own;
    bool on_thread, is_owed;
    pthread_t thread;
    dq_status status;
    struct dq_error error;
};

/* Optional, before source_watch_open: only sets `version`, if the location lasts. */
DQ_CHECKED dq_status source_watch_begin(struct source_watch *watch,
                                        const struct source_request *request, struct dq_error *err);

/* As source_open. A location that does not last is only opened. `watch` starts zeroed and borrows
 * `request`. Call source_watch_finish whatever happens. */
DQ_CHECKED dq_status source_watch_open(struct source_watch *watch, struct source_request *request,
                                       struct source **out, struct dq_error *err);

/* Returns `rc`, the reader's status so far, unless the source has changed, which explains any other
 * error too. A zeroed watch is fine. */
DQ_CHECKED dq_status source_watch_finish(struct source_watch *watch, dq_status rc,
                                         struct dq_error *err);
