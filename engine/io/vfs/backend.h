/* What a kind of vfs implements, and what it shares with the others. */
#pragma once

#include <pthread.h>

#include "engine/io/vfs/vfs.h"

/* What every vfs of one job shares. The lock guards the rest. */
struct vfs_job {
    pthread_mutex_t lock;
    struct arena arena;
    json_t *remembered; /* addresses, by key */
};

struct vfs {
    struct vfs_job *job;
    struct progress *progress;
    struct downloads *downloads; /* made when first needed, under the job's lock */
};

/* As the functions of vfs.h. Those that a kind cannot do are NULL. */
struct vfs_ops {
    /* Where nothing is, it fails and sets the kind to ENTRY_ABSENT. */
    dq_status (*find)(struct vfs *vfs, struct arena *arena, struct vfs_entry *entry,
                      struct dq_error *err);
    /* Appends entries, in any order. `folder` ends with a slash. Without `from`, it may give
     * folders their contents. */
    dq_status (*list)(struct vfs *vfs, struct arena *arena, const char *folder, const char *from,
                      struct buffer *entries, struct dq_error *err);
    dq_status (*holds)(struct vfs *vfs, const char *folder, const char *name, bool *out,
                       struct dq_error *err);
    dq_status (*blob)(struct vfs *vfs, const struct vfs_entry *file, struct blob *out,
                      struct dq_error *err);
    dq_status (*read)(struct vfs *vfs, const char *path, size_t limit, struct buffer *out,
                      struct dq_error *err);
    dq_status (*write)(struct vfs *vfs, const char *path, const struct blob *contents,
                       struct audience audience, struct dq_error *err);
};

extern const struct vfs_ops local_vfs, s3_vfs, web_vfs;

/* What the job remembers under `key`, which `make` gives the first time. `release` takes NULL. */
typedef dq_status shared_maker(void **out, struct dq_error *err);
DQ_CHECKED dq_status vfs_share(struct vfs *vfs, const char *key, shared_maker *make,
                               void (*release)(void *value), void **out, struct dq_error *err);

/* Sorts `entries`, moves them into `arena` and frees the buffer. */
DQ_CHECKED dq_status entry_list_take(struct arena *arena, struct buffer *entries,
                                     struct entry_list *out, struct dq_error *err);

void downloads_free(struct downloads *all); /* takes NULL */

/* A JSON object as a table of addresses. `address_put` is false if memory runs out. */
bool address_put(json_t *table, const char *key, void *address);
void *address_find(const json_t *table, const char *key);
