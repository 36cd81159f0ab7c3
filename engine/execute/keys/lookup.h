/* Looking a rule's keys up in other tables: a foreign key's parent, or earlier partitions. Both
 * sides' keys go into the task's one shuffle, and their piece numbers tell them apart. */
#pragma once

#include "engine/execute/keys/key_records.h"

/* An open table that holds keys. */
struct key_holder {
    const char *name;
    const struct source *source;
    const struct plan *plan; /* only its columns are used */
    const struct rule *rule; /* only its columns and its filter, which are over that plan */
};

struct holder_counts {
    int64_t rows, keys;
    int64_t unreadable; /* rows with a value in the key that is not of its column's type */
};

static inline const struct shaped_column *lookup_column(const struct task *task, size_t i)
{
    return &task->setting->plan->columns[task->rule->columns[i]];
}

/* How a format without types of its own reads the other side of `own`. */
struct column_hint lookup_hint(const struct shaped_column *own, const char *name);

/* Adds the holder's keys, in the task's own types, under the number `piece`. After a failure some
 * may have been added. `task->is_broken` is then set if the fault is not the holder's. */
DQ_CHECKED dq_status lookup_add_keys(struct task *task, const struct key_holder *holder,
                                     size_t piece, struct holder_counts *out, struct dq_error *err);

/* The same for a chunk of the task's own rows. */
DQ_CHECKED dq_status lookup_add_own(struct task *task, const struct chunk *chunk, size_t piece,
                                    const uint8_t *rows, struct dq_error *err);

/* Leaves in `*rows` those of a chunk that have a key to look up. It may become `space`. */
DQ_CHECKED dq_status lookup_own_rows(const struct task *task, const struct chunk *chunk,
                                     const uint8_t **rows, uint8_t *space, struct dq_error *err);

/* Fails the row of one of the task's own records, and the rows after it that it stands for. */
void lookup_fail(const struct task *task, struct record record);

/* A `start` hook. */
dq_status lookup_start(struct task *task, bool *used, struct dq_error *err);

/* A `judge` hook. Rows without a key are not tested. */
dq_status lookup_judge(struct task *task, const struct chunk *chunk, const uint8_t *rows,
                       struct verdicts *out, struct dq_error *err);

/* --- For the earlier_reader of execute.h */

/* Adds the keys of one earlier partition. They count only if lookup_accept follows. */
DQ_CHECKED dq_status lookup_offer(struct task *task, const struct key_holder *holder,
                                  struct holder_counts *out, struct dq_error *err);

/* `label` must last as long as the task. */
void lookup_accept(struct task *task, const char *label);
