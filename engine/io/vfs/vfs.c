#include "engine/io/vfs/backend.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static const struct {
    const char *schemes;
    const struct vfs_ops *ops;
    const char *advice; /* for one that is not read */
} kinds[] = {
    {URL_S3, .ops = &s3_vfs},
    {URL_WEB, .ops = &web_vfs},
    {" gs gcs r2 ", .advice = "write s3://, and name the store's S3 endpoint in $AWS_ENDPOINT_URL"},
    {" file ", .advice = "name the path itself"},
    {URL_POSTGRES, .advice = "a database is a source by itself, and holds no files"},
};

static dq_status find_ops(const char *path, const struct vfs_ops **out, struct dq_error *err)
{
    const char *advice = "dqview reads s3://, https:// and postgresql://";
    *out = path_is_url(path) ? NULL : &local_vfs;
    for (size_t i = 0; !*out && i < DQ_COUNT(kinds); i++) {
        if (url_has_scheme(path, kinds[i].schemes)) {
            *out = kinds[i].ops;
            advice = kinds[i].advice;
        }
    }
    return *out ? DQ_OK
                : dq_fail(err, "%s: %.*s cannot be used here; %s", path, (int)url_scheme_size(path),
                          path, advice);
}

static void end_job(void *value)
{
    struct vfs_job *job = value;
    arena_free(&job->arena);
}

static void end_downloads(void *vfs)
{
    downloads_free(((struct vfs *)vfs)->downloads);
}

struct vfs *vfs_new(struct arena *arena, struct vfs *parent, struct progress *progress)
{
    struct vfs *vfs = ARENA_NEW(arena, struct vfs, 1);
    struct vfs_job *job = parent ? parent->job : ARENA_NEW(arena, struct vfs_job, 1);
    if (!vfs || !job)
        return NULL;
    if (!parent) {
        *job = (struct vfs_job){.lock = PTHREAD_MUTEX_INITIALIZER};
        if (!arena_adopt(arena, job, end_job))
            return NULL;
    }
    *vfs = (struct vfs){.job = job, .progress = progress};
    return arena_adopt(arena, vfs, end_downloads) ? vfs : NULL;
}

dq_status vfs_find(struct vfs *vfs, struct arena *arena, const char *path, struct vfs_entry *out,
                   struct dq_error *err)
{
    const struct vfs_ops *ops = NULL;
    *out = (struct vfs_entry){.path = path};
    DQ_TRY(find_ops(path, &ops, err));
    return ops->find(vfs, arena, out, err);
}

dq_status vfs_look(struct vfs *vfs, struct arena *arena, const char *path, struct vfs_entry *out,
                   struct dq_error *err)
{
    struct dq_error cause;
    dq_status rc = vfs_find(vfs, arena, path, out, &cause);
    if (rc == DQ_OK || out->kind == ENTRY_ABSENT)
        return DQ_OK;
    *err = cause;
    return rc;
}

static int by_name(const void *a, const void *b)
{
    return strverscmp(((const struct vfs_entry *)a)->path, ((const struct vfs_entry *)b)->path);
}

dq_status entry_list_take(struct arena *arena, struct buffer *entries, struct entry_list *out,
                          struct dq_error *err)
{
    size_t count = entries->size / sizeof *out->items;
    if (count > 0)
        qsort(entries->data, count, sizeof *out->items, by_name);
    *out = (struct entry_list){(void *)arena_take_text(arena, entries), count};
    return out->items ? DQ_OK : dq_no_memory(err);
}

static dq_status list(struct vfs *vfs, struct arena *arena, const char *folder, const char *from,
                      struct entry_list *out, struct dq_error *err)
{
    const struct vfs_ops *ops = NULL;
    DQ_TRY(find_ops(folder, &ops, err));
    if (!ops->list)
        return dq_fail(err, "%s: a web server does not list its files", folder);
    if (*folder && folder[strlen(folder) - 1] != '/' &&
        !(folder = arena_printf(arena, "%s/", folder)))
        return dq_no_memory(err);
    struct buffer entries = {0};
    dq_status rc = ops->list(vfs, arena, folder, from, &entries, err);
    if (rc == DQ_OK)
        return entry_list_take(arena, &entries, out, err);
    buffer_free(&entries);
    return rc;
}

dq_status vfs_list(struct vfs *vfs, struct arena *arena, const char *folder, const char *from,
                   struct entry_list *out, struct dq_error *err)
{
    return list(vfs, arena, folder, from ? from : "", out, err);
}

dq_status vfs_enter(struct vfs *vfs, struct arena *arena, const struct vfs_entry *folder,
                    struct entry_list *out, struct dq_error *err)
{
    *out = folder->contents;
    return out->items ? DQ_OK : list(vfs, arena, folder->path, NULL, out, err);
}

dq_status vfs_holds(struct vfs *vfs, const char *folder, const char *name, bool *out,
                    struct dq_error *err)
{
    const struct vfs_ops *ops = NULL;
    *out = false;
    DQ_TRY(find_ops(folder, &ops, err));
    return ops->holds ? ops->holds(vfs, folder, name, out, err) : DQ_OK;
}

dq_status vfs_blob(struct vfs *vfs, const struct vfs_entry *file, struct blob *out,
                   struct dq_error *err)
{
    const struct vfs_ops *ops = NULL;
    DQ_TRY(find_ops(file->path, &ops, err));
    return ops->blob(vfs, file, out, err);
}

dq_status vfs_read(struct vfs *vfs, const char *path, size_t limit, struct buffer *out,
                   struct dq_error *err)
{
    const struct vfs_ops *ops = NULL;
    DQ_TRY(find_ops(path, &ops, err));
    return ops->read(vfs, path, limit, out, err);
}

dq_status vfs_write(struct vfs *vfs, const char *path, const struct blob *contents,
                    struct audience audience, struct dq_error *err)
{
    const struct vfs_ops *ops = NULL;
    DQ_TRY(find_ops(path, &ops, err));
    return ops->write ? ops->write(vfs, path, contents, audience, err)
                      : dq_fail(err, "%s: dqview does not write to a web server", path);
}

dq_status vfs_real_path(const char *path, char out[PATH_MAX], struct dq_error *err)
{
    size_t size = strlen(path), scheme = url_scheme_size(path);
    if (scheme == 0)
        return realpath(path, out) ? DQ_OK : dq_fail_errno(err, "%s", path);
    while (size > scheme && path[size - 1] == '/')
        size--;
    errno = ENAMETOOLONG;
    return snprintf(out, PATH_MAX, "%.*s", (int)size, path) < PATH_MAX
               ? DQ_OK
               : dq_fail_errno(err, "%.200s", path);
}

bool address_put(json_t *table, const char *key, void *address)
{
    return json_object_set_new_nocheck(table, key, json_integer((intptr_t)address)) == 0;
}

void *address_find(const json_t *table, const char *key)
{
    intptr_t address = (intptr_t)json_integer_value(json_object_get(table, key));
    return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

/* The lock is held. */
static dq_status keep(struct vfs_job *job, const char *key, void *value,
                      void (*release)(void *value), struct dq_error *err)
{
    if (!job->remembered)
        job->remembered = arena_keep(&job->arena, json_object());
    return arena_adopt(&job->arena, value, release) && address_put(job->remembered, key, value)
               ? DQ_OK
               : dq_no_memory(err);
}

dq_status vfs_remember(struct vfs *vfs, const char *key, void *value, void (*release)(void *value),
                       struct dq_error *err)
{
    pthread_mutex_lock(&vfs->job->lock);
    dq_status rc = keep(vfs->job, key, value, release, err);
    pthread_mutex_unlock(&vfs->job->lock);
    return rc;
}

void *vfs_recall(struct vfs *vfs, const char *key)
{
    pthread_mutex_lock(&vfs->job->lock);
    void *value = address_find(vfs->job->remembered, key);
    pthread_mutex_unlock(&vfs->job->lock);
    return value;
}

dq_status vfs_share(struct vfs *vfs, const char *key, shared_maker *make,
                    void (*release)(void *value), void **out, struct dq_error *err)
{
    dq_status rc = DQ_OK;
    pthread_mutex_lock(&vfs->job->lock);
    if (!(*out = address_find(vfs->job->remembered, key))) {
        if ((rc = make(out, err)) == DQ_OK)
            rc = keep(vfs->job, key, *out, release, err);
        else
            release(*out);
    }
    pthread_mutex_unlock(&vfs->job->lock);
    return rc;
}
