/* The list of its files that Redshift's UNLOAD writes beside them. */
#pragma once

#include "engine/sources/listing.h"
#include "model/base/json.h"

struct manifest {
    const char *path;
    const json_t *entries; /* NULL if the file is no manifest */
};

/* Borrows the file's path, and `arena` holds the entries. */
DQ_CHECKED dq_status manifest_read(struct vfs *vfs, struct arena *arena,
                                   const struct vfs_entry *file, struct manifest *out,
                                   struct dq_error *err);

/* Marks those of `files`, which are all that its folder holds, that it lists. It is an error if
 * one is missing, or if a part of an earlier UNLOAD is among them. */
DQ_CHECKED dq_status manifest_check(struct arena *arena, const struct manifest *manifest,
                                    struct listed_file *files, size_t count, struct dq_error *err);
