/* ListObjectsV2: its pages, and the folders that its keys imply. */
#include <stdlib.h>

#include "engine/io/vfs/s3.h"
#include "model/base/calendar.h"
#include "model/base/encodings.h"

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

/* The key that is the folder itself only marks it. */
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
        bool is_folder = path[strlen(path) - 1] == '/';
        if (strncmp(path, folder, size) != 0 || (are_folders && !is_folder))
            return dq_fail(err, "%s: the server lists a key that is not in this folder", folder);
        struct vfs_entry entry = {path, .kind = ENTRY_FOLDER};
        if (!is_folder)
            DQ_TRY(describe_object(arena, item, &entry, err));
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

static void write_query(struct buffer *query, const struct s3_listing *listing, const char *token)
{
    query->size = 0;
    if (token) {
        buffer_puts(query, "continuation-token=");
        s3_escape(query, token, false);
        buffer_putc(query, '&');
    }
    buffer_puts(query, listing->is_deep ? "" : "delimiter=%2F&");
    buffer_puts(query, "encoding-type=url&list-type=2&prefix=");
    s3_escape(query, s3_key(listing->folder), false);
    s3_escape(query, listing->start, false);
    if (listing->after && !token) {
        buffer_puts(query, "&start-after=");
        s3_escape(query, s3_key(listing->folder), false);
        s3_escape(query, listing->after, false);
    }
}

static dq_status list_page(struct vfs *vfs, struct arena *arena, struct s3_listing *listing,
                           struct buffer *query, struct buffer *entries, struct dq_error *err)
{
    struct arena scratch = {0};
    struct exchange exchange = s3_get(vfs, listing->named ? listing->named : listing->folder);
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

static int by_path(const void *a, const void *b)
{
    return strcmp(((const struct vfs_entry *)a)->path, ((const struct vfs_entry *)b)->path);
}

/* Appends what the folder holds itself whose path, of `size` bytes, starts all of `keys`. To
 * `depth` levels, its folders get their contents. One without a name keeps its slash. */
static dq_status nest(struct arena *arena, struct entry_list keys, size_t size, int depth,
                      struct buffer *entries, struct dq_error *err)
{
    for (size_t i = 0, end = 0; i < keys.count; i = end) {
        struct vfs_entry entry = keys.items[i];
        const char *path = entry.path, *slash = strchr(path + size, '/');
        size_t inner = slash ? (size_t)(slash - path) + 1 : 0;
        for (end = i + 1;
             slash && end < keys.count && strncmp(keys.items[end].path, path, inner) == 0;)
            end++;
        if (slash)
            entry = (struct vfs_entry){arena_copy(arena, path, inner - (inner > size + 1)),
                                       .kind = ENTRY_FOLDER};
        if (slash && depth > 0) {
            struct buffer contents = {0};
            contents.failed = nest(arena, (struct entry_list){keys.items + i, end - i}, inner,
                                   depth - 1, &contents, err) != DQ_OK;
            DQ_TRY(entry_list_take(arena, &contents, &entry.contents, err));
        }
        entries->failed |= !entry.path;
        if (path[size])
            buffer_append(entries, &entry, sizeof entry);
    }
    return buffer_status(entries, err);
}

dq_status s3_nest(struct arena *arena, const struct s3_listing *listing, struct buffer *keys,
                  struct buffer *entries, struct dq_error *err)
{
    enum { DEPTH = 64 }; /* what is deeper is listed when it is entered */
    struct entry_list all = {(struct vfs_entry *)keys->data, keys->size / sizeof *all.items};
    if (all.count > 0)
        qsort(keys->data, all.count, sizeof *all.items, by_path);
    return nest(arena, all, strlen(listing->folder), listing->is_deep ? DEPTH : 0, entries, err);
}

/* A page may be empty though others follow. */
dq_status s3_list(struct vfs *vfs, struct arena *arena, struct s3_listing *listing,
                  struct buffer *entries, struct dq_error *err)
{
    struct buffer query = {0}, keys = {0};
    dq_status rc = DQ_OK;
    write_query(&query, listing, NULL);
    do
        rc = list_page(vfs, arena, listing, &query, &keys, err);
    while (rc == DQ_OK && listing->has_more && !(listing->is_glance && listing->has_keys));
    if (rc == DQ_OK)
        rc = s3_nest(arena, listing, &keys, entries, err);
    buffer_free(&query);
    buffer_free(&keys);
    return rc;
}
