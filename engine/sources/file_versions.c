#include "engine/sources/file_versions.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine/sources/signature.h"
#include "engine/sources/sqlite.h"
#include "model/base/calendar.h"
#include "model/base/hash.h"

static void add_to_version(struct location_version *version, uint64_t *digest,
                           const struct stat *about)
{
    *digest = hash_mix(*digest) ^ file_version(about);
    int64_t touched = about->st_ctim.tv_sec * NANOS_PER_SECOND + about->st_ctim.tv_nsec;
    version->touched = DQ_MAX(version->touched, touched);
}

dq_status file_add_to_version(const char *path, const char *log_ending,
                              struct location_version *version, struct dq_error *err)
{
    bool is_database = log_ending != NULL;
    struct stat about;
    if (stat(path, &about) != 0 || faccessat(AT_FDCWD, path, R_OK, AT_EACCESS) != 0)
        return dq_fail_errno(err, "%s", path);
    version->exact = hash_mix(version->exact) ^ hash_bytes(bytes_of(path));
    version->has_shared |= is_database;
    version->bytes += about.st_size;
    add_to_version(version, is_database ? &version->shared : &version->exact, &about);
    /* A database's latest writes may be in its log, which lies beside the file that links lead to.
     * An empty one may be a reader's. */
    char real[PATH_MAX], log[PATH_MAX + NAME_MAX];
    if (is_database && realpath(path, real) &&
        snprintf(log, sizeof log, "%s%s", real, log_ending) > 0 && stat(log, &about) == 0 &&
        about.st_size > 0)
        add_to_version(version, &version->shared, &about);
    return DQ_OK;
}

static dq_status add_file(struct vfs *vfs, const struct vfs_entry *file,
                          struct location_version *version, struct dq_error *err)
{
    if (!file->etag)
        return file_add_to_version(file->path,
                                   file_signature(vfs, file->path) == SIGNED_SQLITE ? "-wal" : NULL,
                                   version, err);
    version->exact = hash_mix(version->exact ^ file->inode) ^ hash_bytes(bytes_of(file->etag));
    return DQ_OK;
}

dq_status files_version(const struct source_request *request, struct location_version *out,
                        struct dq_error *err)
{
    struct arena arena = {0};
    struct file_list list = {0};
    dq_status rc = list_files(request->vfs, &arena, &request->location, &list, err);
    *out = (struct location_version){0};
    for (size_t i = 0; rc == DQ_OK && i < list.count; i++)
        rc = add_file(request->vfs, &list.files[i].entry, out, err);
    arena_free(&arena);
    return rc;
}

dq_status files_audience(const struct source_request *request, struct audience *out,
                         struct dq_error *err)
{
    struct arena arena = {0};
    struct file_list list = {0};
    dq_status rc = list_files(request->vfs, &arena, &request->location, &list, err);
    *out = (struct audience){0};
    for (size_t i = 0; rc == DQ_OK && i < list.count; i++)
        rc = audience_narrow(out, list.files[i].entry.path, err);
    arena_free(&arena);
    return rc;
}

static dq_status hash_block(void *hashing, struct bytes block, struct dq_error *err)
{
    (void)err;
    hashing_add(hashing, block.data, block.size);
    return DQ_OK;
}

static dq_status hash_file(const struct listed_file *file, const struct source_request *request,
                           struct hashing *hashing, struct dq_error *err)
{
    /* The names of folders such as status=paid are data; the file's own name is not. */
    const char *name = file->inside ? strrchr(file->inside, '/') : NULL;
    if (name)
        hashing_add(hashing, file->inside, (size_t)(name - file->inside));
    if (file->entry.etag) {
        hashing_add(hashing, file->entry.etag, strlen(file->entry.etag) + 1);
        hashing_add(hashing, &file->entry.size, sizeof file->entry.size);
        hashing->size += file->entry.size;
        return DQ_OK;
    }
    if (file_signature(request->vfs, file->entry.path) == SIGNED_SQLITE)
        return sqlite_hash(file->entry.path, request, hashing, err);
    struct blob blob;
    DQ_TRY(blob_of_file(file->entry.path, &blob, err));
    hashing->size += blob.size;
    return blob_visit(&blob, 0, blob.size, request->progress, hash_block, hashing, err);
}

dq_status file_list_fingerprint(const struct file_list *list, const struct source_request *request,
                                struct fingerprint *out, struct dq_error *err)
{
    struct hashing hashing;
    DQ_TRY(hashing_begin(&hashing, err));
    dq_status rc = DQ_OK;
    for (size_t i = 0; rc == DQ_OK && i < list->count; i++)
        rc = hash_file(&list->files[i], request, &hashing, err);
    return hashing_end(&hashing, rc, out);
}

dq_status files_fingerprint(const struct source_request *request, struct fingerprint *out,
                            struct dq_error *err)
{
    struct arena arena = {0};
    struct file_list list = {0};
    dq_status rc = list_files(request->vfs, &arena, &request->location, &list, err);
    if (rc == DQ_OK)
        rc = file_list_fingerprint(&list, request, out, err);
    arena_free(&arena);
    return rc;
}
