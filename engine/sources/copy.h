/* A source as it arrived, in a Parquet file, and back.
 *
 * A column without a type of its own (CSV, JSON, SQLite) is written as its text, bad values too.
 * One more column, a struct, then says what kind of cell each value was, so that the copy is read
 * exactly as the original would be, under any schema. */
#pragma once

#include "engine/batch/source.h"

/* Writes the `wanted` columns (NULL: all) to `path`, aside and then renamed into place. */
DQ_CHECKED dq_status source_copy_to_parquet(const struct source *source, const bool *wanted,
                                            const char *path, struct progress *progress,
                                            struct dq_error *err);

/* As source_open, but the text columns of such a copy are read as the request's types. */
DQ_CHECKED dq_status source_open_or_restore(const struct source_request *request,
                                            struct source **out, struct dq_error *err);
