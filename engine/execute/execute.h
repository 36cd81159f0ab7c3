/* Runs a plan over a source. No result depends on the number of threads. */
#pragma once

#include "engine/io/turns.h"
#include "engine/rules/plan.h"

/* Shaped rows with their verdicts. */
struct judged_batch {
    const struct batch *batch; /* its columns are the plan's; every kept one is there */
    size_t piece;              /* a share's number is in its upper 32 bits */
    int64_t first_row;         /* within the piece */
    /* For each rule, 1 where the row fails it; NULL if no row of this batch does. */
    const uint8_t *const *failures;
    /* Only for a visitor. For each rule, 1 where it tested the row; NULL if it tested all. */
    const uint8_t *const *tested;
    const uint8_t *dropped; /* 1 where the row leaves the result; NULL if none does */
    size_t worker;          /* below `visitors` */
    struct turn turn;       /* its piece's */
};

typedef dq_status batch_visitor(void *context, const struct judged_batch *judged,
                                struct dq_error *err);

enum { EXECUTE_DEFAULT_MEMORY = 256 << 20 };

struct task;

#define EARLIER_NEED_HISTORY "there is no history to tell the partitions before this one"

/* How PRIMITIVE_NEW_KEY gets at the partitions before this one. */
struct earlier_reader {
    /* Offers each to the task (lookup.h), and sets its `lookup` and `unseen`. */
    dq_status (*read)(void *context, struct task *task, struct dq_error *err);
    void *context;
    const char *why_not; /* without `read`, such rules are skipped with this reason */
};

struct execute_options {
    size_t threads;  /* 0: every core */
    size_t memory;   /* bytes that key, group and quantile state stays within; 0: the default */
    int64_t timeout; /* as in struct source_request, for the tables that are looked up */
    struct earlier_reader earlier;
    struct progress *progress;
    struct vfs *vfs;               /* optional, as in struct source_request */
    const struct key_set *watched; /* keys that failed before; the absent ones become `run->gone` */
    const struct run *previous; /* optional: its keys, which are watched, give each rule's `lost` */
    /* Optional. Sees every batch, one at a time and in the source's order: the pass that
     * judges then runs on the caller's thread alone. */
    batch_visitor *visit;
    void *context;
    /* If set, up to so many workers judge and visit at once. Each sees a piece's batches in order,
     * and then one of no rows. What must follow the source's order, it does after turn_await. */
    size_t visitors;
};

/* Fills in the run's rows, failed_rows, rules, columns, key and gone, in the run's own arena. */
DQ_CHECKED dq_status execute(const struct plan *plan, const struct source *source,
                             const struct execute_options *options, struct run *run,
                             struct dq_error *err);
