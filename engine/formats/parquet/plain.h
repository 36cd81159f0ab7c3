/* From PLAIN values, other than booleans, to those of a vector. */
#pragma once

#include "engine/formats/parquet/file_schema.h"

#define TOO_FEW_VALUES "the page has fewer values than its header says"

/* Moves `from` past `count` values, and writes them to `out` in the storage of the leaf's type.
 * Text points into `from`. */
DQ_CHECKED dq_status plain_take(const struct leaf *leaf, struct bytes *from, size_t count,
                                void *out, struct dq_error *err);
