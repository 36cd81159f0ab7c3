/* The counts of some rows' verdicts. Tallies merge in any order to the same result.
 *
 * Which rows break a failed rule is known only once `mostly` has settled the verdicts. So a row
 * that breaks only rules with a tolerance is counted under its combination of those. */
#pragma once

#include "engine/execute/keys/key_table.h"
#include "engine/rules/plan.h"

struct rule_counts {
    int64_t failed, tested;
};

struct tally {
    const struct plan *plan;
    int64_t rows, dropped_rows;
    int64_t failed_rows;           /* that break a rule which one row is enough to fail */
    struct rule_counts *rules;     /* for each of the plan's */
    struct key_table combinations; /* packed sets of rules, with their rows' count */
};

DQ_CHECKED dq_status tally_init(struct tally *tally, const struct plan *plan, struct dq_error *err);
void tally_free(struct tally *tally);

/* Counts a batch's rows; `failures` is as in struct judged_batch, and `*dropped` will be. */
DQ_CHECKED dq_status tally_add_rows(struct tally *tally, struct arena *arena, size_t rows,
                                    const uint8_t *const *failures, const uint8_t **dropped,
                                    struct dq_error *err);

DQ_CHECKED dq_status tally_merge(struct tally *into, const struct tally *from,
                                 struct dq_error *err);

void tally_save(struct buffer *out, const struct tally *tally);
DQ_CHECKED dq_status tally_merge_saved(struct tally *into, struct bytes *saved,
                                       struct dq_error *err);

/* The rows that break one of `results` that is RULE_FAILED. */
int64_t tally_failed_rows(const struct tally *tally, const struct rule_result *results);
