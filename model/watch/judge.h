/* Runs the detectors: on a run against its baseline, and on a column against its earlier self. */
#pragma once

#include "model/watch/baseline.h"

/* `measures` are those of `baseline->now`; this sets their ratings. `*anomalies` is an array in
 * `arena`. */
DQ_CHECKED dq_status anomalies_find(struct arena *arena, const struct baseline *baseline,
                                    struct measures *measures, json_t **anomalies,
                                    struct dq_error *err);

/* How a column of `after` differs from the same column of `before`. */
struct column_shift {
    const char *words; /* NULL if by no more than chance */
    double rank;       /* the greater, the sooner it should be told */
};

/* Both observations have the column. */
DQ_CHECKED dq_status column_shift_find(struct arena *arena, const struct observation *before,
                                       const struct observation *after, const char *column,
                                       struct column_shift *out, struct dq_error *err);
