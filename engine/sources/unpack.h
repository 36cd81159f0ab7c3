/* A file's bytes as a format needs them: at any offset, decompressed, and in UTF-8. */
#pragma once

#include "engine/io/vfs/vfs.h"

/* Copies `file` to the spool if it is a pipe, is compressed, is a zip of one file or is text in an
 * `encoding`; else the blob is the file itself. Borrows its path, `vfs`, `arena` and `spool`. */
DQ_CHECKED dq_status unpack_file(struct vfs *vfs, struct arena *arena, const struct vfs_entry *file,
                                 const char *encoding, struct spool *spool,
                                 struct progress *progress, struct blob *out, struct dq_error *err);
