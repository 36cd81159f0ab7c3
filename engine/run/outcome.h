/* How work over many partitions tells its caller of each. One that cannot run does not stop the
 * rest.
 */
#pragma once

#include "model/run/run.h"

struct run_outcome {
    const char *asset, *partition;
    const struct run *run; /* NULL if it did not get that far */
    const char *failure;   /* why it could not be validated, stored or recorded, else NULL */
    bool is_waived;        /* the run failed, and the work went on because a waiver accepts that */
    int64_t previous;      /* of a replay: the run to compare it with, or 0 */
};

struct run_listener {
    /* The outcome lasts only for the call. An error ends the work. */
    dq_status (*hear)(void *context, const struct run_outcome *outcome, struct dq_error *err);
    void *context;
};

/* Reports work on a partition that gave `run`, which it frees, and `rc`, whose message is in `err`.
 * A cancel or a lack of memory is returned instead. */
DQ_CHECKED dq_status outcome_report(const struct run_listener *listener, struct run_outcome outcome,
                                    struct run *run, dq_status rc, struct dq_error *err);

/* "ASSET PARTITION: FAILURE". */
struct dq_error outcome_describe_failure(const struct run_outcome *outcome);
