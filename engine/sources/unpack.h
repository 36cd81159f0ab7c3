/* A file's bytes as a format needs them: at any offset, decompressed, and in UTF-8. */
#pragma once

#include "engine/io/blob.h"
#include "engine/io/parallel.h"

/* Copies `path` to the spool if it is a pipe, is gzipped or is text in an `encoding`; else the blob
 * is the file itself. Borrows `path` and `spool`. */
DQ_CHECKED dq_status unpack_file(const char *path, const char *encoding, struct spool *spool,
                                 struct progress *progress, struct blob *out, struct dq_error *err);
