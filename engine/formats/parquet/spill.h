/* A reader holds a page for each column, which for a thousand columns can be a gigabyte. Columns
 * past a budget are decoded ahead instead, one after another, into a temporary file from which
 * their batches are read back. */
#pragma once

#include "engine/batch/vector.h"

/* A zeroed spill is empty. */
struct leaf_spill {
    bool is_open;
    int fd;
    int64_t written;
    struct buffer pending;
};

/* Forgets the batches, and makes the file if there is none yet. */
DQ_CHECKED dq_status leaf_spill_restart(struct leaf_spill *spill, struct dq_error *err);

/* Where the next batch will be put. */
int64_t leaf_spill_end(const struct leaf_spill *spill);

/* `vector` is flat. Batches can be taken once they are flushed. */
DQ_CHECKED dq_status leaf_spill_put(struct leaf_spill *spill, const struct vector *vector,
                                    struct dq_error *err);
DQ_CHECKED dq_status leaf_spill_flush(struct leaf_spill *spill, struct dq_error *err);

/* Reads the batch of `rows` rows at `*place` into `scratch`, and moves `*place` to the next. */
DQ_CHECKED dq_status leaf_spill_take(const struct leaf_spill *spill, int64_t *place,
                                     const struct type *type, size_t rows, struct arena *scratch,
                                     struct vector *out, struct dq_error *err);

void leaf_spill_free(struct leaf_spill *spill);
