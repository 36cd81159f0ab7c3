/* From what a partition's runs recorded to the request that repeats them. */
#pragma once

#include "engine/run/replay.h"

/* Borrows its runs, each of which may be NULL. */
struct repeat {
    const struct replay *asked;
    struct replay_target target;
    const struct run *newest; /* of the partition */
    /* The newest that holds a schema: the partition's, else the asset's. */
    const struct run *with_schema;
    const struct run *finished; /* the partition's newest run that was no error */
    const char *copy;           /* its quarantined data, if that may stand in for the source */
    const json_t *kept_in;      /* where the newest run's frame was stored, to be read from there */
    struct arena arena;         /* the caller frees it */
    struct request request;
};

/* Sets `request`. */
DQ_CHECKED dq_status repeat_prepare(struct repeat *repeat, struct dq_error *err);

/* Refuses a run of `kept_in` that found none of the frame's rows: it shows only that they are gone.
 */
DQ_CHECKED dq_status repeat_check_found(const struct repeat *repeat, const struct run *run,
                                        struct dq_error *err);

/* Says in the new run which schema and data it used, where that is not simply the same as before.
 */
DQ_CHECKED dq_status repeat_annotate(const struct repeat *repeat, struct run *run,
                                     struct dq_error *err);
