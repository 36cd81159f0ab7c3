/* A Parquet file for a reader that knows more of it than its footer: that of a table format. */
#pragma once

#include "engine/formats/parquet/file_schema.h"
#include "engine/io/blob.h"

/* As parquet_open, but INT96 times are in microseconds, which spares a pass to find their range. */
DQ_CHECKED dq_status parquet_open_in_micros(const struct blob *blob, struct source **out,
                                            struct dq_error *err);

/* Changes the size from which a dictionary is outsized. Call it before any cursor is opened. */
void parquet_limit_dictionaries(struct source *source, size_t bytes);

/* One for each column of such a source. They hold the fields' ids. */
const struct nesting *parquet_shapes(const struct source *source);

/* Leaves a struct column only the fields of `names`, which end with NULL. The others are then
 * never read. One that has none of them stays as it is. Call it before any cursor is opened. */
DQ_CHECKED dq_status parquet_keep_fields(struct source *source, size_t column,
                                         const char *const *names, struct dq_error *err);
