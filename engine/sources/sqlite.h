/* A SQLite table, view or query as cells. A column's declared type binds no value, so it is not
 * looked at. */
#pragma once

#include "engine/batch/source.h"
#include "engine/io/blob.h"
#include "engine/sources/fingerprint.h"

/* False too if the file cannot be read. */
bool file_is_sqlite(const char *path);

/* A query cannot rewind, so its one scan is copied to the spool, which the source borrows like
 * `path`. Every pass then sees the same rows, and `request->fingerprint` is of exactly those. */
DQ_CHECKED dq_status sqlite_open(const char *path, const struct source_request *request,
                                 struct spool *spool, struct source **out, struct dq_error *err);

/* Scans the rows, and only hashes them. */
DQ_CHECKED dq_status sqlite_hash(const char *path, const struct source_request *request,
                                 struct hashing *hashing, struct dq_error *err);
