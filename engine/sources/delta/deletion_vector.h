/* The rows of a data file that a Delta table no longer holds. A descriptor is what an action has
 * as its "deletionVector". */
#pragma once

#include "engine/io/vfs/vfs.h"
#include "model/base/json.h"

/* Whether two descriptors name one vector. NULL is none. */
bool deletions_are_same(const json_t *a, const json_t *b);

/* Appends a text that differs unless they are the same. */
void deletions_describe(struct buffer *out, const json_t *descriptor);

/* A vector as it is stored, which is small. Zeroed, it deletes nothing. */
struct deletions {
    struct buffer bitmap;
    int64_t count; /* as the log says */
};

/* The caller frees `out->bitmap`, whatever happens. */
DQ_CHECKED dq_status deletions_load(struct vfs *vfs, const char *root, const json_t *descriptor,
                                    struct deletions *out, struct dq_error *err);

/* Fills the empty `bits` with one for each deleted row of a file of `rows`, up to the last such. */
DQ_CHECKED dq_status deletions_unpack(const struct deletions *deletions, int64_t rows,
                                      struct buffer *bits, struct dq_error *err);

static inline bool row_is_deleted(const struct buffer *bits, size_t row)
{
    return row / 8 < bits->size && (uint8_t)bits->data[row / 8] >> row % 8 & 1;
}
