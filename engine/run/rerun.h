/* Reading the very data of a recorded run again, and recording nothing. */
#pragma once

#include "engine/run/repeat.h"

/* Must not move once it has begun. */
struct rerun {
    struct validation validation; /* the caller executes it */
    /* Private. */
    struct replay replay;
    struct repeat repeat;
};

/* Whether the run's data is still to be had. `*copy` is its quarantined copy, if that must stand in
 * for the source; then too `*state` is SOURCE_UNCHANGED, as it is if a Delta table still has the
 * version that the run read. `vfs` is optional. */
DQ_CHECKED dq_status rerun_find_data(const struct run *run, struct vfs *vfs,
                                     struct progress *progress, enum source_state *state,
                                     const char **copy, struct dq_error *err);

/* Why the data is not to be had, in `err`. */
void rerun_explain(const struct run *run, enum source_state state, struct dq_error *err);

/* Plans the run's request with no rule left out, under the context's schema or else the recorded
 * one. Of `resources`, only OPTIONS_RESOURCES and `allow_skipped` count. Call rerun_end whatever
 * happens. */
DQ_CHECKED dq_status rerun_begin(struct rerun *rerun, const struct run *run, const char *copy,
                                 const struct request *resources, const struct run_context *context,
                                 struct dq_error *err);

/* As validation_end. */
DQ_CHECKED dq_status rerun_end(struct rerun *rerun, dq_status rc, struct run **out,
                               struct dq_error *err);
