/* Rows' keys as records, for the primitives that must see all rows before they judge one. */
#pragma once

#include "engine/execute/keys/key_table.h"
#include "engine/execute/task.h"

static inline struct key_columns rule_key(const struct rule *rule, const struct chunk *chunk)
{
    return (struct key_columns){chunk->batch.columns, rule->columns, rule->n_columns};
}

/* The keys of `rows` (NULL: all). They last until the chunk's evaluator is reset. */
static inline dq_status chunk_keys(const struct chunk *chunk, struct key_columns key,
                                   const uint8_t *rows, struct batch_keys *out,
                                   struct dq_error *err)
{
    return batch_keys_of(evaluator_arena(chunk->evaluator), key, chunk->batch.rows, rows, out, err);
}

/* Sets `numbers` to those that the keys of `rows` have in the table, and to 0 for other rows. A key
 * that it lacks is added or else, with `absent`, gets KEY_ABSENT and sets that. */
DQ_CHECKED dq_status chunk_number_keys(const struct chunk *chunk, struct key_columns key,
                                       const uint8_t *rows, struct key_table *table, bool *absent,
                                       uint32_t *numbers, struct dq_error *err);

/* Adds a record for each key, tagged with its row, under the number `piece`. */
DQ_CHECKED dq_status keys_store(struct shuffle *records, const struct chunk *chunk, size_t piece,
                                const struct batch_keys *keys, struct dq_error *err);

/* Both of those. */
DQ_CHECKED dq_status keys_add(struct shuffle *records, const struct chunk *chunk, size_t piece,
                              struct key_columns key, const uint8_t *rows, struct dq_error *err);

/* A `start` hook that prepares the task's records, and one that also sets out on WAY_ORDER. */
dq_status keys_start(struct task *task, bool *used, struct dq_error *err);
dq_status keys_start_in_order(struct task *task, bool *used, struct dq_error *err);

/* What one worker reuses from bucket to bucket. */
struct key_worker {
    struct task *task;
    struct key_table table;
    struct buffer scratch;
    struct arena arena;
    struct evaluator *evaluator;
};

typedef dq_status key_resolver(struct key_worker *worker, struct bucket_reader *reader,
                               struct dq_error *err);

/* Runs `resolve`, which sets the task's marks, on each bucket, then frees the records. */
DQ_CHECKED dq_status keys_resolve(struct task *task, key_resolver *resolve, struct dq_error *err);
