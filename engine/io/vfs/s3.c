/* A bucket as a vfs. A folder is a prefix that ends with a slash, and exists while a key has it. */
#include "engine/io/vfs/s3.h"

#include <stdio.h>

#include "engine/io/files.h"
#include "model/base/calendar.h"
#include "model/base/encodings.h"

struct listing {
    const char *folder; /* ends with a slash */
    const char *start;  /* of the names that are wanted */
    const char *after;  /* optional: a name */
    bool is_glance;     /* its first page is enough */
    /* Set by list_pages. */
    bool has_keys, has_more;
    long status;
};

/* NULL if memory runs out. */
static char *path_of_key(struct arena *arena, const char *folder, const char *key, bool is_escaped)
{
    size_t size = (size_t)(s3_key(folder) - folder);
    char *path = arena_printf(arena, "%.*s%s", (int)size, folder, key);
    if (!path || !is_escaped)
        return path;
    char *to = path + size;
    for (; *key; to++) {
        bool is_space = *key == '+';
        key += percent_decode_one(key, to);
        *to = is_space ? ' ' : *to;
    }
    *to = '\0';
    return path;
}

static dq_status describe_object(struct arena *arena, const json_t *item, struct vfs_entry *entry,
                                 struct dq_error *err)
{
    struct moment modified = {.seconds = -1};
    struct bytes etag = bytes_of(xml_text(item, "ETag"));
    int64_t size = -1;
    parse_moment(bytes_of(xml_text(item, "LastModified")), &modified);
    if (!parse_int64(bytes_of(xml_text(item, "Size")), &size))
        size = -1;
    etag.size -= bytes_take_char(&etag, '"') && etag.size > 0;
    const char *bare = arena_copy(arena, etag.data, etag.size);
    if (!bare)
        return dq_no_memory(err);
    return remote_describe(arena, entry, strpbrk(bare, "\r\n") ? "" : bare, size,
                           modified.seconds - modified.offset, err);
}

/* The key that is the folder itself only marks it. A folder without a name keeps its slash. */
static dq_status read_items(struct arena *arena, const char *folder, const json_t *page,
                            bool are_folders, struct buffer *entries, struct dq_error *err)
{
    const json_t *items = json_object_get(page, are_folders ? "CommonPrefixes" : "Contents");
    bool is_escaped = strcmp(xml_text(page, "EncodingType"), "url") == 0;
    size_t size = strlen(folder);
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i);
        char *path =
            path_of_key(arena, folder, xml_text(item, are_folders ? "Prefix" : "Key"), is_escaped);
        if (!path)
            return dq_no_memory(err);
        if (strcmp(path, folder) == 0)
            continue;
        char *slash = strncmp(path, folder, size) == 0 ? strchrnul(path + size, '/') : NULL;
        if (!slash || (*slash && slash[1]) || (are_folders && !*slash))
            return dq_fail(err, "%s: the server lists a key that is not in this folder", folder);
        struct vfs_entry entry = {path, .kind = ENTRY_FOLDER};
        if (!*slash)
            DQ_TRY(describe_object(arena, item, &entry, err));
        else if (slash > path + size)
            *slash = '\0';
        buffer_append(entries, &entry, sizeof entry);
    }
    return buffer_status(entries, err);
}

dq_status s3_read_page(struct arena *arena, const char *folder, const json_t *page,
                       struct buffer *entries, const char **next, struct dq_error *err)
{
    const char *is_truncated = xml_text(page, "IsTruncated");
    *next = strcmp(is_truncated, "false") == 0 ? NULL : xml_text(page, "NextContinuationToken");
    if (*next && !**next)
        return dq_fail(err, "%s: the server's listing neither ends nor says how it goes on",
                       folder);
    DQ_TRY(read_items(arena, folder, page, false, entries, err));
    return read_items(arena, folder, page, true, entries, err);
}

static void write_query(struct buffer *query, const struct listing *listing, const char *token)
{
    query->size = 0;
    if (token) {
        buffer_puts(query, "continuation-token=");
        s3_escape(query, token, false);
        buffer_putc(query, '&');
    }
    buffer_puts(query, "delimiter=%2F&encoding-type=url&list-type=2&prefix=");
    s3_escape(query, s3_key(listing->folder), false);
    s3_escape(query, listing->start, false);
    if (listing->after && !token) {
        buffer_puts(query, "&start-after=");
        s3_escape(query, s3_key(listing->folder), false);
        s3_escape(query, listing->after, false);
    }
}

static dq_status list_page(struct vfs *vfs, struct arena *arena, struct listing *listing,
                           struct buffer *query, struct buffer *entries, struct dq_error *err)
{
    struct arena scratch = {0};
    struct exchange exchange = s3_get(vfs, listing->folder);
    const json_t *page = NULL;
    const char *next = NULL;
    exchange.is_of_bucket = true;
    exchange.query = arena_strdup(&scratch, buffer_text(query));
    dq_status rc = exchange.query && !query->failed
                       ? s3_ask(&exchange, &scratch, "ListBucketResult", &page, err)
                       : dq_no_memory(err);
    if (rc == DQ_OK)
        rc = s3_read_page(arena, listing->folder, page, entries, &next, err);
    listing->status = exchange.answer.status;
    listing->has_keys |= xml_child(page, "Contents") || xml_child(page, "CommonPrefixes");
    listing->has_more = rc == DQ_OK && next;
    if (listing->has_more)
        write_query(query, listing, next);
    if (listing->has_more && strcmp(buffer_text(query), exchange.query) == 0)
        rc = dq_fail(err, "%s: the server's listing goes round in a circle", listing->folder);
    arena_free(&scratch);
    return rc;
}

/* A page may be empty though others follow. */
static dq_status list_pages(struct vfs *vfs, struct arena *arena, struct listing *listing,
                            struct buffer *entries, struct dq_error *err)
{
    struct buffer query = {0};
    dq_status rc = DQ_OK;
    write_query(&query, listing, NULL);
    do
        rc = list_page(vfs, arena, listing, &query, entries, err);
    while (rc == DQ_OK && listing->has_more && !(listing->is_glance && listing->has_keys));
    buffer_free(&query);
    return rc;
}

/* S3 starts after a name, so it is asked from just before `from`. */
static dq_status list(struct vfs *vfs, struct arena *arena, const char *folder, const char *from,
                      struct buffer *entries, struct dq_error *err)
{
    struct listing listing = {folder, .start = ""};
    if (strlen(from) > 1 && !(listing.after = arena_copy(arena, from, strlen(from) - 1)))
        return dq_no_memory(err);
    DQ_TRY(list_pages(vfs, arena, &listing, entries, err));
    struct vfs_entry *found = (struct vfs_entry *)entries->data;
    size_t kept = 0;
    for (size_t i = 0; i < entries->size / sizeof *found; i++) {
        if (strcmp(found[i].path + strlen(folder), from) >= 0)
            found[kept++] = found[i];
    }
    entries->size = kept * sizeof *found;
    return DQ_OK;
}

static void release_json(void *json)
{
    json_decref(json);
}

/* The names that start with `start`, as the keys of an object. "/" is among them if there are more.
 * A folder that this user may not list has none. */
static dq_status names_in(struct vfs *vfs, struct arena *arena, const char *folder,
                          const char *start, const json_t **out, struct dq_error *err)
{
    const char *key = arena_printf(arena, "names %s%s", folder, start);
    if (!key || (*out = vfs_recall(vfs, key)))
        return key ? DQ_OK : dq_no_memory(err);
    struct listing listing = {folder, start, .is_glance = !*start};
    struct buffer entries = {0};
    json_t *names = arena_keep(arena, json_object());
    dq_status rc = list_pages(vfs, arena, &listing, &entries, err);
    const struct vfs_entry *found = (const struct vfs_entry *)entries.data;
    bool is_short = !names || (listing.has_more && json_object_set_new(names, "/", json_true()));
    for (size_t i = 0; !is_short && i < entries.size / sizeof *found; i++)
        is_short = json_object_set_new_nocheck(names, path_name(found[i].path), json_true()) != 0;
    buffer_free(&entries);
    if (rc != DQ_OK && listing.status != 403)
        return rc;
    *out = names;
    return is_short ? dq_no_memory(err)
                    : vfs_remember(vfs, key, json_incref(names), release_json, err);
}

/* One look at a small folder answers for every marker. */
static dq_status holds(struct vfs *vfs, const char *folder, const char *name, bool *out,
                       struct dq_error *err)
{
    struct arena arena = {0};
    const json_t *names = NULL;
    folder = arena_printf(&arena, "%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/");
    dq_status rc = folder ? names_in(vfs, &arena, folder, "", &names, err) : dq_no_memory(err);
    if (rc == DQ_OK && json_object_get(names, "/") && !json_object_get(names, name))
        rc = names_in(vfs, &arena, folder, name, &names, err);
    *out = rc == DQ_OK && json_object_get(names, name);
    arena_free(&arena);
    return rc;
}

static dq_status find_folder(struct vfs *vfs, struct vfs_entry *entry, long *status,
                             struct dq_error *err)
{
    struct arena arena = {0};
    struct buffer entries = {0};
    const char *path = entry->path, *slash = path[strlen(path) - 1] == '/' ? "" : "/";
    struct listing listing = {arena_printf(&arena, "%s%s", path, slash), "", .is_glance = true};
    dq_status rc =
        listing.folder ? list_pages(vfs, &arena, &listing, &entries, err) : dq_no_memory(err);
    if (rc == DQ_OK && (listing.has_keys || !*s3_key(path)))
        *entry = (struct vfs_entry){path, .kind = ENTRY_FOLDER};
    *status = listing.status;
    buffer_free(&entries);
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
        dq_error_set(&refusal, "%s: the bucket has no such object or prefix", entry->path);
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
