/* File plumbing. Every message names the file. */
#pragma once

#include "model/base/arena.h"
#include "model/base/buffer.h"
#include "model/base/status.h"

/* Appends the whole file to `out`; more than `limit` bytes is an error. */
DQ_CHECKED dq_status file_read(const char *path, size_t limit, struct buffer *out,
                               struct dq_error *err);

/* Exactly `size` bytes at `offset`; a file that ends sooner is an error. Sources are read this way
 * and never mapped, because a mapped file that its producer truncates kills the process. */
DQ_CHECKED dq_status file_read_at(int fd, const char *path, int64_t offset, void *data, size_t size,
                                  struct dq_error *err);

DQ_CHECKED dq_status file_write_all(int fd, const char *path, const void *data, size_t size,
                                    struct dq_error *err);

/* A file in $TMPDIR that has no name, so that nothing is left behind however the process ends. */
DQ_CHECKED dq_status file_open_scratch(int *fd, struct dq_error *err);

/* A file that is written aside and takes its place whole, or not at all. A device or a pipe is
 * written to directly. */
struct staged_file {
    int fd;
    char *path, *aside;
    bool committed;
};

/* Creates the missing folders of `path`. Call staged_file_close whatever happens. */
DQ_CHECKED dq_status staged_file_open(struct staged_file *file, const char *path,
                                      struct dq_error *err);
DQ_CHECKED dq_status staged_file_commit(struct staged_file *file, struct dq_error *err);
void staged_file_close(struct staged_file *file);

/* All three steps for contents that are in memory. */
DQ_CHECKED dq_status file_replace(const char *path, struct bytes contents, struct dq_error *err);

/* `path` made absolute against `folder` (NULL: the current one). It need not exist, and links are
 * not followed: a `latest` link must mean its new target on the next run. */
DQ_CHECKED dq_status path_absolute(struct arena *arena, const char *folder, const char *path,
                                   const char **out, struct dq_error *err);

static inline bool path_is_standard_input(const char *path)
{
    return strcmp(path, "-") == 0;
}

/* Whether both exist and are one file, by whatever links. */
bool paths_name_one_file(const char *a, const char *b);

/* Creates the folders that lead to the file `path`. */
DQ_CHECKED dq_status path_make_folders(const char *path, struct dq_error *err);

/* "/a" and "b.v2" of "/a/b.v2.json"; NULL if memory runs out. */
const char *path_folder(struct arena *arena, const char *path);
const char *path_stem(struct arena *arena, const char *path);

/* --- Clearing away the half-written Parquet files of writers that were killed. */

/* Creates the folder of `path`, and removes such files from it unless someone is writing there.
 * The caller closes `*claim` once its own file is in place: until then no one removes any. */
DQ_CHECKED dq_status aside_claim_folder(const char *path, int *claim, struct dq_error *err);
