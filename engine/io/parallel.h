/* Worker threads, and how a caller watches and stops them. */
#pragma once

#include <stdatomic.h>

#include "model/base/status.h"

/* Shared with another thread or a signal handler, which reads the counts and may set `cancel`.
 * Wherever the engine takes one, NULL is allowed. */
struct progress {
    _Atomic int64_t rows;        /* judged so far */
    _Atomic int64_t done, total; /* steps of work; `total` is 0 until it is known */
    _Atomic int64_t part, parts; /* of work over many partitions: which, from 0, of how many */
    atomic_bool cancel;
    /* Optional: asked, on any thread, before another machine is contacted. With no host, it is
     * before DuckDB is loaded to run a query, and locks the file against its writer. */
    bool (*may_contact)(struct progress *progress, const char *host);
};

/* Starts `done` and `total` anew for the next partition; results as for progress_check. */
DQ_CHECKED dq_status progress_begin_part(struct progress *progress, size_t part, size_t parts,
                                         struct dq_error *err);

/* How much of all the work is done, from 0 to 1. */
double progress_share(const struct progress *progress);

/* DQ_CANCELLED once `cancel` is set. Long loops call it about once a batch. */
DQ_CHECKED dq_status progress_check(struct progress *progress, struct dq_error *err);

/* DQ_CANCELLED unless the caller lets `host` be contacted. Call it before every connection. */
DQ_CHECKED dq_status progress_check_contact(struct progress *progress, const char *host,
                                            struct dq_error *err);

/* For sqlite3_progress_handler: not 0 once the struct progress is cancelled. */
int progress_is_cancelled(void *progress);

/* `threads`, or for 0 the number of cores that this process may use. */
size_t parallel_workers(size_t threads);

typedef dq_status parallel_task(void *context, size_t worker, size_t item, struct dq_error *err);

/* Runs `task` for items 0 to `count` - 1, started in that order, on at most `workers` threads; the
 * caller's is worker 0. After a failure no further item starts, and the lowest failed item's error
 * is returned, so the message does not depend on timing. */
DQ_CHECKED dq_status parallel_for(size_t count, size_t workers, parallel_task *task, void *context,
                                  struct dq_error *err);
