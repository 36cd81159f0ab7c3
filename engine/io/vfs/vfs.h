/* Files and folders wherever they are: on this machine, in a bucket or on a web server. A path
 * tells which, and each is one row in vfs.c. Every function is safe on several threads. */
#pragma once

#include <limits.h>

#include "engine/io/access.h"
#include "engine/io/blob.h"
#include "engine/io/parallel.h"
#include "model/base/url.h"

/* One job's credentials and connections, and the bytes that it has fetched, which are kept in
 * $TMPDIR so that none is fetched twice. It loads and contacts nothing until an address is used. */
struct vfs;

/* Freed with `arena`; NULL if memory runs out. With a `parent`, which must outlive it, it shares
 * all but the fetched bytes: a job over many partitions gives each a vfs of its own. */
struct vfs *vfs_new(struct arena *arena, struct vfs *parent, struct progress *progress);

enum entry_kind { ENTRY_FILE, ENTRY_FOLDER, ENTRY_STREAM, ENTRY_ABSENT };

struct entry_list {
    const struct vfs_entry *items;
    size_t count;
};

struct vfs_entry {
    const char *path;
    enum entry_kind kind; /* of what a link leads to */
    bool is_link;
    int64_t size, modified;     /* bytes, and seconds since 1970 */
    const char *etag;           /* of a remote file: it differs if the content does */
    bool lacks_ranges;          /* its server sends only the whole */
    bool is_fetched;            /* it had no ETag, and a hash of it stands in */
    uint64_t device, inode;     /* equal for two paths to one file */
    struct entry_list contents; /* of a folder, if `items` is set: see vfs_enter */
};

/* What is at `path` now, which `out` borrows. For vfs_find, nothing is an error. */
DQ_CHECKED dq_status vfs_find(struct vfs *vfs, struct arena *arena, const char *path,
                              struct vfs_entry *out, struct dq_error *err);
DQ_CHECKED dq_status vfs_look(struct vfs *vfs, struct arena *arena, const char *path,
                              struct vfs_entry *out, struct dq_error *err);

/* All that a folder holds now, by name, with "9" before "10". One that is not there holds nothing.
 * With `from`, names before that one in byte order are left out, and a bucket does not send them.
 */
DQ_CHECKED dq_status vfs_list(struct vfs *vfs, struct arena *arena, const char *folder,
                              const char *from, struct entry_list *out, struct dq_error *err);

/* The same, for one who will go on into the folders that it holds. A bucket lists all that is below
 * the first at once, and the others then cost no request. */
DQ_CHECKED dq_status vfs_enter(struct vfs *vfs, struct arena *arena, const struct vfs_entry *folder,
                               struct entry_list *out, struct dq_error *err);

/* Whether `folder` holds a file or a folder `name`, and this user may know. It is meant for
 * markers, which many partitions ask about: a bucket's answers are kept for the whole job. */
DQ_CHECKED dq_status vfs_holds(struct vfs *vfs, const char *folder, const char *name, bool *out,
                               struct dq_error *err);

/* A file as a blob, whose name holds no secret. It borrows the vfs and the entry's path. An
 * entry may be made by hand, from a path and a size: it is then pinned to the first ETag seen. */
DQ_CHECKED dq_status vfs_blob(struct vfs *vfs, const struct vfs_entry *file, struct blob *out,
                              struct dq_error *err);

/* Appends a whole file to `out`, with one request and no copy kept. More than `limit` bytes is an
 * error. */
DQ_CHECKED dq_status vfs_read(struct vfs *vfs, const char *path, size_t limit, struct buffer *out,
                              struct dq_error *err);

/* Makes or replaces a file, whole or not at all. On this machine, it and its missing folders are
 * for `audience`. */
DQ_CHECKED dq_status vfs_write(struct vfs *vfs, const char *path, const struct blob *contents,
                               struct audience audience, struct dq_error *err);

/* `path` with no link in it and no slash at its end. One of this machine must exist. */
DQ_CHECKED dq_status vfs_real_path(const char *path, char out[PATH_MAX], struct dq_error *err);

/* What a job has worked out and need not again, kept until its topmost vfs is freed, which
 * calls `release`. So does vfs_remember if it fails. A later value hides an earlier one. */
DQ_CHECKED dq_status vfs_remember(struct vfs *vfs, const char *key, void *value,
                                  void (*release)(void *value), struct dq_error *err);
void *vfs_recall(struct vfs *vfs, const char *key); /* or NULL */
