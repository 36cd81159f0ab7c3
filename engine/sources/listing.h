/* The files that form a partition. */
#pragma once

#include "engine/io/vfs/vfs.h"
#include "model/run/request.h"

enum { FOLDER_DEPTH_LIMIT = 32 };

struct listed_file {
    struct vfs_entry entry;
    const char *inside; /* its path below the folder that was named; NULL if it was named itself */
    bool is_in_manifest;
};

struct file_list {
    const struct listed_file *files; /* as the location orders them; within a folder, by name */
    size_t count;                    /* at least 1 */
};

/* Within a folder, names that start with _ or . are left out, and so are files that only describe
 * others. A file that is reached twice is an error, as is a folder without files, and one that
 * markers.h refuses. A file in such a folder is listed only if it is named alone. */
DQ_CHECKED dq_status list_files(struct vfs *vfs, struct arena *arena,
                                const struct location *location, struct file_list *out,
                                struct dq_error *err);
