/* A run's measures in the history, and its anomalies. The caller holds the transaction. */
#pragma once

#include "db/sql.h"
#include "model/watch/baseline.h"

DQ_CHECKED dq_status stored_measures_write(struct history *history, const struct run *run,
                                           struct dq_error *err);

/* A run without measures of its own gives its rows and nulls. `*out` is NULL if it has no rows. */
DQ_CHECKED dq_status stored_measures_read(struct history *history, struct arena *arena, int64_t run,
                                          struct measures **out, struct dq_error *err);

/* --- db/baseline.c */

/* Holds a run that is about to be recorded against the partitions before it: sets its `anomalies`,
 * and the ratings of its measures. */
DQ_CHECKED dq_status baseline_judge(struct history *history, struct run *run, struct dq_error *err);
