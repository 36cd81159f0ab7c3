/* A source as an Arrow stream, with the types that polars would give its columns. */
#pragma once

#include "engine/batch/arrow_abi.h"
#include "engine/batch/source.h"

/* Opens a source that may borrow from `arena`, which lives as long as the stream. */
typedef dq_status export_opener(const void *context, struct arena *arena, struct source **out,
                                struct dq_error *err);

/* Rows are read as they are asked for, and each array owns a copy, so it may outlive the stream. A
 * value that cannot be read as its column's type fails the stream. */
DQ_CHECKED dq_status arrow_export(export_opener *open_source, const void *context,
                                  struct ArrowArrayStream *out, struct dq_error *err);

/* The two halves of that. Each returns false if memory runs out; `*out` is then to be released too,
 * if it has a `release`. */
bool arrow_export_schema(const char *name, const struct type *type, struct ArrowSchema *out);
bool arrow_export_array(const struct vector *vector, struct ArrowArray *out);
