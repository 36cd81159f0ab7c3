/* The files that form a partition. */
#pragma once

#include "model/run/request.h"

enum { FOLDER_DEPTH_LIMIT = 32 };

struct listed_file {
    const char *path;
    const char *inside; /* its path below the folder that was named; NULL if it was named itself */
};

struct file_list {
    const struct listed_file *files; /* as the location orders them; within a folder, by name */
    size_t count;                    /* at least 1 */
};

/* Within a folder, names that start with _ or . are left out. A file that is reached twice is an
 * error, as is a folder without files. */
DQ_CHECKED dq_status list_files(struct arena *arena, const struct location *location,
                                struct file_list *out, struct dq_error *err);
