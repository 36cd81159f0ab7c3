/* A source as it arrived, in a Parquet file, and back.
 *
 * A column without a type of its own (CSV, JSON, SQLite) is written as its text, bad values too.
 * One more column, a struct, then says what kind of cell each value was, so that the copy is read
 * exactly as the original would be, under any schema. */
#pragma once

#include "engine/batch/source.h"
#include "engine/io/access.h"

/* Writes the `wanted` columns (NULL: all) to `path`, aside and then renamed into place. Only
 * `audience` may read it, and the folders that are made for it. */
DQ_CHECKED dq_status source_copy_to_parquet(const struct source *source, const bool *wanted,
                                            const char *path, struct audience audience,
                                            struct progress *progress, struct dq_error *err);

/* If `*source` is such a copy, replaces it with one that yields the original's cells. On failure
 * it is closed and NULL. */
DQ_CHECKED dq_status copy_restore(struct source **source, struct dq_error *err);
