/* A bucket as a vfs. A folder is a prefix that ends with a slash, and exists while a key has it. */
#include "engine/io/vfs/s3.h"

#include "engine/io/files.h"

/* S3 starts after a name, so it is asked from just before `from`. */
static dq_status list(struct vfs *vfs, struct arena *arena, const char *folder, const char *from,
                      struct buffer *entries, struct dq_error *err)
{
    struct s3_listing listing = {folder, .start = "", .is_deep = !from};
    from = from ? from : "";
    if (strlen(from) > 1 && !(listing.after = arena_copy(arena, from, strlen(from) - 1)))
        return dq_no_memory(err);
    DQ_TRY(s3_list(vfs, arena, &listing, entries, err));
    struct vfs_entry *found = (struct vfs_entry *)entries->data;
    size_t kept = 0;
    for (size_t i = 0; i < entries->size / sizeof *found; i++) {
        if (strcmp(found[i].path + strlen(folder), from) >= 0)
            found[kept++] = found[i];
    }
    entries->size = kept * sizeof *found;
    return DQ_OK;
}

/* Lists it, and remembers the names as the keys of an object. That has "/" if there are more, and
 * "" if there is any key. After a refusal it is empty. */
static dq_status note_names(struct vfs *vfs, struct arena *arena, struct s3_listing *listing,
                            const char *key, const json_t **out, struct dq_error *err)
{
    struct buffer entries = {0};
    json_t *names = arena_keep(arena, json_object());
    dq_status rc = s3_list(vfs, arena, listing, &entries, err);
    const struct vfs_entry *found = (const struct vfs_entry *)entries.data;
    bool is_short = !names || (listing->has_more && json_object_set_new(names, "/", json_true())) ||
                    (listing->has_keys && json_object_set_new(names, "", json_true()));
    for (size_t i = 0; !is_short && i < entries.size / sizeof *found; i++)
        is_short = json_object_set_new_nocheck(names, path_name(found[i].path), json_true()) != 0;
    buffer_free(&entries);
    if (rc != DQ_OK && listing->status != 403)
        return rc;
    *out = names;
    DQ_TRY(is_short ? dq_no_memory(err)
                    : vfs_remember(vfs, key, json_incref(names), arena_release_json, err));
    return rc;
}

/* The names in `folder` that start with `start`. If `must_be_fresh`, a folder is asked about again
 * unless it had keys, and a refusal is an error. */
static dq_status names_in(struct vfs *vfs, struct arena *arena, const char *folder,
                          const char *start, bool must_be_fresh, const json_t **out, long *status,
                          struct dq_error *err)
{
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    struct s3_listing listing = {arena_printf(arena, "%s%s", folder, slash), start, .named = folder,
                                 .is_glance = !*start};
    const char *key = arena_printf(arena, "names %s%s%s", folder, slash, start);
    if (!listing.folder || !key)
        return dq_no_memory(err);
    if ((*out = vfs_recall(vfs, key)) && (!must_be_fresh || json_object_get(*out, "")))
        return DQ_OK;
    dq_status rc = note_names(vfs, arena, &listing, key, out, err);
    *status = listing.status;
    return rc == DQ_IO && listing.status == 403 && !must_be_fresh ? DQ_OK : rc;
}

/* One look at a small folder answers for every marker. */
static dq_status holds(struct vfs *vfs, const char *folder, const char *name, bool *out,
                       struct dq_error *err)
{
    struct arena arena = {0};
    const json_t *names = NULL;
    dq_status rc = names_in(vfs, &arena, folder, "", false, &names, &(long){0}, err);
    if (rc == DQ_OK && json_object_get(names, "/") && !json_object_get(names, name))
        rc = names_in(vfs, &arena, folder, name, false, &names, &(long){0}, err);
    *out = rc == DQ_OK && json_object_get(names, name);
    arena_free(&arena);
    return rc;
}

/* One that has been emptied meanwhile shows when it is listed. */
static dq_status find_folder(struct vfs *vfs, struct vfs_entry *entry, long *status,
                             struct dq_error *err)
{
    struct arena arena = {0};
    const json_t *names = NULL;
    dq_status rc = names_in(vfs, &arena, entry->path, "", true, &names, status, err);
    if (rc == DQ_OK && (json_object_get(names, "") || !*s3_key(entry->path)))
        entry->kind = ENTRY_FOLDER;
    arena_free(&arena);
    return rc;
}

/* An empty object may only mark a folder. The answer to HEAD has no body to say why it is a
 * refusal, so a refused listing explains more. */
static dq_status find(struct vfs *vfs, struct arena *arena, struct vfs_entry *entry,
                      struct dq_error *err)
{
    struct exchange head = s3_get(vfs, entry->path);
    const struct http_answer *answer = &head.answer;
    struct dq_error refusal;
    dq_status rc = DQ_IO;
    long listed = 0;
    head.call.method = "HEAD";
    head.answer.status = 404;
    if (*path_name(entry->path) && *s3_key(entry->path))
        rc = exchange_run(&head, &refusal);
    if (rc != DQ_OK && answer->status / 100 != 4) {
        *err = refusal;
        return rc;
    }
    if (rc != DQ_OK || answer->length == 0) {
        dq_status looked = find_folder(vfs, entry, &listed, err);
        if (entry->kind == ENTRY_FOLDER || (looked != DQ_OK && (rc != DQ_OK || listed != 403)))
            return looked;
    }
    if (rc == DQ_OK)
        return remote_describe(arena, entry, answer->etag, answer->length, answer->modified, err);
    if (answer->status == 404) {
        entry->kind = ENTRY_ABSENT;
        dq_error_set(
            &refusal, "%s: the bucket has no such object or prefix%s", entry->path,
            strchr(entry->path, '*') ? "; * is no wildcard here, but a prefix is read whole" : "");
    }
    *err = refusal;
    return rc;
}

static dq_status open_blob(struct vfs *vfs, const struct vfs_entry *file, struct blob *out,
                           struct dq_error *err)
{
    return download_open(vfs, s3_get, file, out, err);
}

static dq_status read_whole(struct vfs *vfs, const char *path, size_t limit, struct buffer *out,
                            struct dq_error *err)
{
    struct exchange exchange = s3_get(vfs, path);
    return exchange_read(&exchange, limit, out, err);
}

const struct vfs_ops s3_vfs = {find, list, holds, open_blob, read_whole, s3_write};
