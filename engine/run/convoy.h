/* Work over many partitions, with the outcome of taking them one by one.
 *
 * Small ones are read side by side, on a thread each, and their runs are recorded several to a
 * transaction. One that is large or elsewhere, or depends on those before it, gives way: it starts
 * again on the caller's thread once those are recorded, and has all the threads and memory. */
#pragma once

#include "engine/run/outcome.h"
#include "engine/run/standing.h"

/* One try at one partition. */
struct trip {
    size_t item;
    /* What the work must use, which beside others is its thread's own. */
    struct run_context context;
    struct standing_cache *cache;
    struct request resources; /* only OPTIONS_RESOURCES count */

    /* The work's to set. */
    void *data;         /* `size` zeroed bytes, which do not move */
    struct arena arena; /* lasts as long as they do */
    struct run *run;    /* as validate_unrecorded gives it; freed unless `arrive` takes it */
    const struct request *request; /* the run's, if that is to be recorded */
    size_t held;                   /* roughly the bytes that `data` keeps */
};

struct convoy_ops {
    size_t size;
    /* On any thread. It changes nothing but the trip, which may be thrown away. */
    dq_status (*work)(void *job, struct trip *trip, struct dq_error *err);
    /* On the caller's thread, in order, once the run is in the history for good. `rc` and `err` are
     * as for `validate`. An error ends the convoy. */
    dq_status (*arrive)(void *job, struct trip *trip, dq_status rc, struct dq_error *err);
    void (*release)(void *data); /* optional */
};

struct convoy {
    const struct convoy_ops *ops;
    void *job;
    size_t count;
    struct run_context context;
    struct standing_cache *cache; /* of the caller's thread; its vfs stands in for the context's */
    const struct request *resources;
    bool is_single_file; /* every partition depends on those before it */
};

/* For `arrive`: outcome_report of the trip's run. */
DQ_CHECKED dq_status trip_report(struct trip *trip, const struct run_listener *listener,
                                 struct run_outcome outcome, dq_status rc, struct dq_error *err);

/* After a cancel, the partitions that were finished in order have still arrived. */
DQ_CHECKED dq_status convoy_run(const struct convoy *convoy, struct dq_error *err);

/* Roughly the bytes that a run takes; 0 for NULL. */
size_t run_footprint(const struct run *run);

/* For work that must not run beside other partitions: DQ_CANCELLED if `progress` is that of such a
 * trip, which is then made again alone. Contacting another machine has the same effect. */
DQ_CHECKED dq_status convoy_give_way(struct progress *progress, struct dq_error *err);
