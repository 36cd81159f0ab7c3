/* Row tests with aggregates over the row's group: what group.c shares with its ways. */
#pragma once

#include "engine/execute/keys/key_records.h"

/* The task's state. */
struct grouping {
    size_t *carried; /* the columns that the test reads */
    size_t n_carried;
    struct fold *fold;
    struct piece_marks failing, untested; /* among the groups that lie within one batch */
};

/* Groups whose aggregates are finished. */
struct settled_groups {
    const struct vector *aggregates;
    struct vector results; /* of a test of aggregates alone; else it has no type */
    bool all_pass;
};

/* `*out` lasts as long as the aggregation, and until the evaluator is reset. */
DQ_CHECKED dq_status groups_settle(const struct task *task, struct aggregation *aggregation,
                                   size_t count, struct evaluator *evaluator,
                                   struct settled_groups *out, struct dq_error *err);

/* Judges `rows` (NULL: all). Every row of the chunk has some group's number in `numbers`. */
DQ_CHECKED dq_status groups_judge(const struct task *task, const struct settled_groups *groups,
                                  const struct chunk *chunk, const uint32_t *numbers,
                                  const uint8_t *rows, struct verdicts *out, struct dq_error *err);

/* An aggregation of the test, with no groups yet. `spill` is for the values that it keeps, and is
 * the caller's to close. */
DQ_CHECKED dq_status groups_aggregation(const struct task *task, struct spill *spill,
                                        struct aggregation **out, struct dq_error *err);

/* --- group_fold.c: each is the hook of the same name, for WAY_FOLD */

DQ_CHECKED dq_status fold_start(struct task *task, struct dq_error *err);
DQ_CHECKED dq_status fold_survey(struct task *task, const struct chunk *chunk, const uint8_t *rows,
                                 struct dq_error *err);
DQ_CHECKED dq_status fold_resolve(struct task *task, struct dq_error *err);
DQ_CHECKED dq_status fold_judge(struct task *task, const struct chunk *chunk, const uint8_t *rows,
                                struct verdicts *out, struct dq_error *err);
void fold_release(struct task *task);

/* --- group_rows.c: rows that are stored, and judged where their group's records meet */

DQ_CHECKED dq_status group_rows_store(struct task *task, const struct chunk *chunk,
                                      const uint8_t *rows, struct dq_error *err);
DQ_CHECKED dq_status group_rows_resolve(struct task *task, struct dq_error *err);
