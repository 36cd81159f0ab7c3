/* Files that are written aside, and take their place whole or not at all. */
#pragma once

#include "engine/io/access.h"
#include "model/base/buffer.h"

struct staged_file {
    int fd;
    char *path, *aside; /* `path` is where any links led */
    bool committed;
};

/* A link at `path` stays, and the file that it leads to is replaced; a pipe or a device is refused.
 * A replacement gets the owner, group, mode and ACL of the old file, and is its writer's alone
 * until then. A new file, and the missing folders, are for `audience`. Call staged_file_close
 * whatever happens. */
DQ_CHECKED dq_status staged_file_open(struct staged_file *file, const char *path,
                                      struct audience audience, struct dq_error *err);
DQ_CHECKED dq_status staged_file_commit(struct staged_file *file, struct dq_error *err);
void staged_file_close(struct staged_file *file);

/* All three steps, for contents that are in memory and a path that the user has just named: a pipe
 * or a device is written to directly. */
DQ_CHECKED dq_status file_replace(const char *path, struct bytes contents, struct dq_error *err);

/* The same for a file that still holds `expected`. Otherwise it is left alone, and `*is_stale`. A
 * file that its user may not write is an error. */
DQ_CHECKED dq_status file_replace_unchanged(const char *path, struct bytes expected,
                                            struct bytes contents, bool *is_stale,
                                            struct dq_error *err);

/* Creates the folder in which `path` would be staged, and unless someone is writing there removes
 * the half-written Parquet files of writers that were killed. The caller closes `*claim` once its
 * own file is in place: until then no one removes any. */
DQ_CHECKED dq_status aside_claim_folder(const char *path, struct audience audience, int *claim,
                                        struct dq_error *err);
