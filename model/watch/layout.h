/* Columns that are new, lost or of another type than in the partitions before. */
#pragma once

#include "model/watch/baseline.h"

/* Appends an anomaly for each to `anomalies`, and sets the rating of the run's layout. */
DQ_CHECKED dq_status layout_judge(const struct baseline *baseline, struct measures *now,
                                  json_t *anomalies, struct dq_error *err);
