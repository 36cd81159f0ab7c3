#include "engine/sources/delta/log.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>

#include "engine/io/files.h"
#include "model/base/json.h"

enum { VERSION_DIGITS = 20, PART_DIGITS = 10, HINT_LIMIT = 16 << 20 };

#define CHECKPOINT ".checkpoint."
#define UUID "[!.]*-*-*-*-*" /* as a shell pattern */

static bool take_number(const char **text, size_t digits, int64_t *out)
{
    if (strspn(*text, "0123456789") != digits)
        return false;
    *text += digits;
    return parse_int64((struct bytes){*text - digits, digits}, out) && *out < INT64_MAX;
}

/* False for all else in a log, such as checksums, compacted commits and a writer's drafts. */
static bool read_name(const char *name, struct log_file *out)
{
    if (!take_number(&name, VERSION_DIGITS, &out->version))
        return false;
    if (strcmp(name, ".json") == 0)
        return true;
    if (strncmp(name, CHECKPOINT, strlen(CHECKPOINT)) != 0 || out->entry->size == 0)
        return false;
    name += strlen(CHECKPOINT);
    out->part = out->parts = 1;
    if (strcmp(name, "parquet") == 0 || fnmatch(UUID ".json", name, 0) == 0 ||
        fnmatch(UUID ".parquet", name, 0) == 0)
        return true;
    return take_number(&name, PART_DIGITS, &out->part) && *name++ == '.' &&
           take_number(&name, PART_DIGITS, &out->parts) && strcmp(name, ".parquet") == 0 &&
           out->part >= 1 && out->part <= out->parts;
}

static int in_log_order(const void *left, const void *right)
{
    const struct log_file *a = left, *b = right;
    if (a->version != b->version)
        return a->version < b->version ? -1 : 1;
    if (a->parts != b->parts)
        return a->parts < b->parts ? -1 : 1;
    return strcmp(a->entry->path, b->entry->path);
}

dq_status log_list(struct vfs *vfs, struct arena *arena, const char *root, int64_t from,
                   struct log_listing *out, struct dq_error *err)
{
    struct entry_list entries;
    const char *folder = arena_printf(arena, "%s/" LOG_FOLDER, root);
    const char *first = arena_printf(arena, "%0*" PRId64, VERSION_DIGITS, from);
    if (!folder || !first)
        return dq_no_memory(err);
    DQ_TRY(vfs_list(vfs, arena, folder, first, &entries, err));
    *out = (struct log_listing){.files = ARENA_NEW(arena, struct log_file, entries.count)};
    if (!out->files)
        return dq_no_memory(err);
    for (size_t i = 0; i < entries.count; i++) {
        struct log_file file = {.entry = &entries.items[i]};
        if (read_name(path_name(file.entry->path), &file))
            out->files[out->count++] = file;
    }
    qsort(out->files, out->count, sizeof *out->files, in_log_order);
    return DQ_OK;
}

const char *log_commit_path(struct arena *arena, const char *root, int64_t version)
{
    return arena_printf(arena, "%s/" LOG_FOLDER "/%0*" PRId64 ".json", root, VERSION_DIGITS,
                        version);
}

dq_status log_hint(struct vfs *vfs, struct arena *arena, const char *root, int64_t *out,
                   struct dq_error *err)
{
    const char *path = arena_printf(arena, "%s/" LOG_FOLDER "/_last_checkpoint", root);
    *out = 0;
    if (!path)
        return dq_no_memory(err);
    if (path_is_stream(path))
        return DQ_OK;
    struct buffer text = {0};
    json_t *hint = NULL;
    dq_status rc = vfs_read(vfs, path, HINT_LIMIT, &text, err);
    if (rc == DQ_OK)
        rc = dq_json_parse(buffer_bytes(&text), &hint, err);
    *out = DQ_MAX(json_integer_value(json_object_get(hint, "version")), 0);
    json_decref(hint);
    buffer_free(&text);
    return rc == DQ_INVALID || rc == DQ_IO ? DQ_OK : rc;
}

const struct log_file *log_find_checkpoint(const struct log_listing *listing,
                                           const struct log_file *end)
{
    for (const struct log_file *file = end; file > listing->files;) {
        file--;
        if (file->part != 1 || file->parts > end - file)
            continue;
        const struct log_file *last = file + file->parts - 1;
        if (last->version == file->version && last->parts == file->parts)
            return file;
    }
    return NULL;
}

int64_t log_find_gap(const struct log_listing *listing, int64_t first, int64_t last)
{
    for (size_t i = 0; i < listing->count && first <= last; i++)
        first += listing->files[i].parts == 0 && listing->files[i].version == first;
    return first;
}
