/* What judge.c finds in one run, and causes.c tells. */
#pragma once

#include "model/watch/detectors.h"

/* What is to be told of a column, or by one detector of the table. */
struct suspect {
    struct column_measures *column; /* NULL for the table */
    struct detection detection;     /* `words` is NULL if there is nothing */
    bool is_step;                   /* it is the last of its kind that will be reported */
    bool has_lasting;               /* some detector found a step that goes on */
    bool has_lasting_loss;
    struct suspect *cause; /* whose entry tells of this too */
    const char *swapped_with;
};

struct judgement {
    struct arena *arena;
    const struct baseline *baseline;
    struct measures *measures;
    struct suspect *suspects;
    size_t count;
    struct dq_error *err;
};

/* Whether `suspect`'s column would be usual in the place of `other`'s. */
bool suspect_fits_past_of(struct judgement *judgement, const struct suspect *suspect,
                          const struct suspect *other);

/* Appends an anomaly for each cause. */
DQ_CHECKED dq_status causes_tell(struct judgement *judgement, json_t *anomalies);
