/* The state that evidence.c collects and keep.c turns into a run's evidence. */
#pragma once

#include "engine/execute/evidence/evidence.h"
#include "engine/execute/evidence/extent.h"
#include "engine/execute/evidence/sample.h"
#include "engine/execute/evidence/sketch.h"
#include "engine/execute/evidence/watch_list.h"

struct rule_samples {
    int64_t failed;
    struct sample rows, keys;
};

struct evidence {
    struct arena arena;
    const struct plan *plan;
    size_t n_kept;
    struct extent *extents;     /* for each of the plan's columns */
    struct rule_samples *rules; /* for each of its rules */
    struct sample background;   /* of all rows */
    struct sketch sketch;
    struct watch_list watched;  /* `keys` is NULL if none are */
    const struct run *previous; /* whose keys are followed, or NULL */
    bool is_of_shares;          /* it has taken in saved evidence */
    uint32_t *failing_rules;    /* in the current batch */
    size_t n_failing_rules;
    uint64_t priorities[BATCH_ROWS], key_hashes[BATCH_ROWS];
    uint32_t selected[BATCH_ROWS];
};

/* Lowers the samples' limits as more rules fail, so that memory is bounded however many do. The
 * limits follow from counts that only grow, so every worker's sample holds its part of the final
 * one. */
void evidence_limit_samples(struct evidence *evidence);

/* Sets `followed`, `lost` and the lost keys of the run's rules, which have their failing keys. */
DQ_CHECKED dq_status evidence_find_lost(struct evidence *evidence, struct run *run,
                                        struct dq_error *err);
