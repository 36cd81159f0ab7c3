/* Rows' keys as records, for the primitives that must see all rows before they judge one. */
#pragma once

#include "engine/execute/key_table.h"
#include "engine/execute/task.h"

struct key_columns {
    const struct vector *vectors;
    const size_t *positions; /* among `vectors` */
    size_t count;
};

static inline struct key_columns rule_key(const struct rule *rule, const struct chunk *chunk)
{
    return (struct key_columns){chunk->batch.columns, rule->columns, rule->n_columns};
}

/* Returns a row's hash, and appends to `body` whatever else is needed to tell keys apart: nothing
 * for a single integer, since no two have the same hash. */
uint64_t key_encode(struct key_columns key, size_t row, struct buffer *body);

/* Adds a record for each of `rows` (NULL: all), tagged with its row, under the number `piece`. */
DQ_CHECKED dq_status keys_add(struct shuffle *records, const struct chunk *chunk, size_t piece,
                              struct key_columns key, const uint8_t *rows, struct dq_error *err);

/* A `start` hook that prepares the task's records. */
dq_status keys_start(struct task *task, bool *used, struct dq_error *err);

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
