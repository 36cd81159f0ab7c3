/* The files of a _delta_log, by their names: which of them make up a version of the table. */
#pragma once

#include "engine/io/vfs/vfs.h"

#define LOG_FOLDER "_delta_log"

enum { VERSION_NEWEST = -1 };

struct log_file {
    const struct vfs_entry *entry;
    int64_t version;
    int64_t part, parts; /* of a checkpoint, from 1; both 0 for a commit */
};

/* By version. Within one, the commit comes first, and a checkpoint's parts are side by side. */
struct log_listing {
    struct log_file *files;
    size_t count;
};

/* The commits and checkpoints from the version `from` on, all in `arena`. */
DQ_CHECKED dq_status log_list(struct vfs *vfs, struct arena *arena, const char *root, int64_t from,
                              struct log_listing *out, struct dq_error *err);

/* NULL if memory runs out. */
const char *log_commit_path(struct arena *arena, const char *root, int64_t version);

/* The version that _last_checkpoint names; 0 if that is missing or damaged. */
DQ_CHECKED dq_status log_hint(struct vfs *vfs, struct arena *arena, const char *root, int64_t *out,
                              struct dq_error *err);

/* The first part of the newest checkpoint before `end` that has all its parts; NULL if none has. */
const struct log_file *log_find_checkpoint(const struct log_listing *listing,
                                           const struct log_file *end);

/* The first version from `first` to `last` that has no commit; past `last` if they all have. */
int64_t log_find_gap(const struct log_listing *listing, int64_t first, int64_t last);
