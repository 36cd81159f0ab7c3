/* The state that evidence.c and draw.c collect, and that keep.c turns into a run's evidence. */
#pragma once

#include "engine/execute/evidence/evidence.h"
#include "engine/execute/evidence/extent.h"
#include "engine/execute/evidence/sample.h"
#include "engine/execute/evidence/sketch.h"
#include "engine/execute/evidence/watch_list.h"

/* Each failing rule keeps a row, in the plan's order, until those rows have this many cells. */
enum { FIRST_ROWS_CELLS = 1500000 };

struct rule_samples {
    struct sample rows, keys;
};

/* The priorities of the current batch's failing rows, by row. */
struct lots {
    uint64_t priorities[BATCH_ROWS];
    uint8_t top_bytes[BATCH_ROWS];
};

struct evidence {
    struct arena arena;
    const struct plan *plan;
    size_t n_kept;
    struct extent *extents;     /* for each of the plan's columns */
    struct rule_samples *rules; /* for each of its rules */
    size_t *failed;             /* the same: how many rows */
    struct sample background;   /* of all rows */
    struct sketch sketch;
    struct watch_list watched;  /* `keys` is NULL if none are */
    const struct run *previous; /* whose keys are followed, or NULL */
    json_t *watched_columns;    /* by name, each one's position in `watched.columns` */
    bool is_of_shares;          /* it has taken in saved evidence */

    /* Room for the current batch. */
    struct buffer row_bits;
    struct lots row_lots, key_lots;
    uint64_t key_codes[BATCH_ROWS];
    uint32_t selected[BATCH_ROWS];
};

/* `rows` is as for evidence_new. */
void evidence_start_samples(struct evidence *evidence, int64_t rows);

DQ_CHECKED dq_status evidence_draw(struct evidence *evidence, const struct judged_batch *judged,
                                   struct dq_error *err);

/* Lowers the samples' limits as more rules fail, so that memory is bounded however many do. The
 * limits follow from counts that only grow, so every worker's sample holds its part of the final
 * one. */
DQ_CHECKED dq_status evidence_limit_samples(struct evidence *evidence, struct dq_error *err);

/* Sets `followed`, `lost` and the lost keys of the run's rules, which have their failing keys. */
DQ_CHECKED dq_status evidence_find_lost(struct evidence *evidence, struct run *run,
                                        struct dq_error *err);
