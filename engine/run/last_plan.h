/* The partitions of an asset mostly have the same columns, and so the same plan. */
#pragma once

#include "engine/rules/plan.h"

/* Zeroed, it holds none. It serves one run at a time, and its schemas outlive its use. */
struct last_plan {
    const struct schema *schema;
    struct plan_options options;
    struct source shell; /* only the columns that it was built for */
    struct plan *plan;
};

/* As plan_build. `*out` is the caller's to change, but borrows from `last` until its next use. */
DQ_CHECKED dq_status last_plan_build(struct last_plan *last, const struct schema *schema,
                                     const struct source *source,
                                     const struct plan_options *options, struct plan **out,
                                     struct dq_error *err);
void last_plan_free(struct last_plan *last);
