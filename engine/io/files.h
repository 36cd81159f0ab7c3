/* File plumbing. Every message names the file. */
#pragma once

#include "engine/io/access.h"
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

/* A file with this name in a new folder of $TMPDIR, which only this user can enter. `*path` is set
 * once that folder is there. */
DQ_CHECKED dq_status file_write_private(struct arena *arena, const char *name,
                                        struct bytes contents, const char **path,
                                        struct dq_error *err);

/* Removes the folder of such a file, and all that has come into it. Takes NULL. */
void file_remove_private(const char *path);

/* `path` made absolute against `folder` (NULL: the current one). It need not exist, and links are
 * not followed: a `latest` link must mean its new target on the next run. An address stays, but
 * that one of the web gets its spaces escaped. */
DQ_CHECKED dq_status path_absolute(struct arena *arena, const char *folder, const char *path,
                                   const char **out, struct dq_error *err);

static inline bool path_is_standard_input(const char *path)
{
    return strcmp(path, "-") == 0;
}

/* Whether it is a pipe, a device or a socket. To open or read one can take for ever, and uses it
 * up, so only one that the user has just named is read: never a path from a record, a schema or a
 * project. */
bool path_is_stream(const char *path);
DQ_CHECKED dq_status path_refuse_stream(const char *path, struct dq_error *err); /* takes NULL */

/* Whether nothing is there. A path that may only not be reached is not gone, nor is an address. */
bool path_is_gone(const char *path);

/* Whether both exist and are one file, by whatever links. */
bool paths_name_one_file(const char *a, const char *b);

/* Creates the folders that lead to the file `path`. */
DQ_CHECKED dq_status path_make_folders(const char *path, struct audience audience,
                                       struct dq_error *err);

const char *path_name(const char *path); /* what follows its last slash */

/* Cuts the last name off an absolute path or an address, and returns it. NULL at the top, which is
 * "" or a bucket. */
const char *path_go_up(char *path);

/* "/a" and "b.v2" of "/a/b.v2.json"; NULL if memory runs out. */
const char *path_folder(struct arena *arena, const char *path);
const char *path_stem(struct arena *arena, const char *path);
