#include "engine/sources/listing.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/io/files.h"
#include "engine/sources/manifest.h"
#include "engine/sources/markers.h"
#include "engine/sources/sqlite.h"

struct walk {
    struct vfs *vfs;
    struct arena *arena;
    struct buffer found; /* of struct listed_file */
    size_t root_size;    /* of the named folder's path, with its slash */
    bool is_list;        /* several paths were named, as by a shell's pattern */
    const char *checked; /* the last file among them */
};

/* Spark's _SUCCESS and .crc files are not data, nor is an outbox. A folder such as _day=1 is. */
static bool is_data(const struct vfs_entry *entry)
{
    const char *name = path_name(entry->path);
    bool is_run_file = fnmatch("*.dqrun", name, 0) == 0;
    return name[0] != '.' && !is_run_file &&
           (name[0] != '_' || (entry->kind != ENTRY_FILE && strchr(name, '=')));
}

static int is_at(const void *path, const void *entry)
{
    return strverscmp(path, ((const struct vfs_entry *)entry)->path);
}

/* Whether its name is that of a file or a folder beside it, with an ending that describes that. */
static bool is_sidecar(const struct vfs_entry *entry, struct entry_list beside)
{
    static const struct {
        const char *ending;
        bool of_database;
    } sidecars[] = {
        {"-wal", true},       {"-shm", true},     {"-journal", true},   {".crc", false},
        {".md5", false},      {".sha256", false}, {".metadata", false}, /* Athena */
        {"_$folder$", false},                                           /* Hadoop on S3 */
    };
    const char *path = entry->path;
    char described[PATH_MAX];
    for (size_t i = 0, size = strlen(path); i < DQ_COUNT(sidecars); i++) {
        size_t stem = size - DQ_MIN(size, strlen(sidecars[i].ending));
        if (strcmp(path + stem, sidecars[i].ending) != 0)
            continue;
        snprintf(described, sizeof described, "%.*s", (int)stem, path);
        if (sidecars[i].of_database)
            return file_is_sqlite(described);
        return entry->kind == ENTRY_FILE &&
               bsearch(described, beside.items, beside.count, sizeof *entry, is_at);
    }
    return false;
}

static dq_status add_found(struct walk *walk, const struct vfs_entry *entry, int depth,
                           struct dq_error *err);

static size_t count_found(const struct walk *walk)
{
    return walk->found.size / sizeof(struct listed_file);
}

static dq_status add_entry(struct walk *walk, struct vfs_entry entry, int depth,
                           struct buffer *manifests, struct dq_error *err)
{
    struct manifest manifest;
    if (entry.kind == ENTRY_ABSENT)
        DQ_TRY(vfs_find(walk->vfs, walk->arena, entry.path, &entry, err));
    DQ_TRY(manifest_read(walk->vfs, walk->arena, &entry, &manifest, err));
    if (!manifest.entries)
        return add_found(walk, &entry, depth, err);
    buffer_append(manifests, &manifest, sizeof manifest);
    return buffer_status(manifests, err);
}

/* Against the files that were found from `first` on. */
static dq_status check_manifests(struct walk *walk, const struct buffer *manifests, size_t first,
                                 struct dq_error *err)
{
    const struct manifest *all = (const struct manifest *)manifests->data;
    size_t count = count_found(walk) - first;
    struct listed_file *files = count ? (struct listed_file *)walk->found.data + first : NULL;
    for (size_t i = 0; i < manifests->size / sizeof *all; i++)
        DQ_TRY(manifest_check(walk->arena, &all[i], files, count, err));
    return DQ_OK;
}

static dq_status add_folder(struct walk *walk, const struct vfs_entry *folder, int depth,
                            struct dq_error *err)
{
    const char *path = folder->path;
    struct entry_list entries;
    if (depth == FOLDER_DEPTH_LIMIT)
        return dq_fail(err, "%s: folders are nested more than %d deep", path, FOLDER_DEPTH_LIMIT);
    if (depth == 0 || folder->is_link)
        DQ_TRY(markers_check_above(walk->vfs, path, err));
    DQ_TRY(vfs_enter(walk->vfs, walk->arena, folder, &entries, err));
    if (depth == 0)
        walk->root_size = strlen(path) + (path[strlen(path) - 1] != '/');
    for (size_t i = 0; i < entries.count; i++)
        DQ_TRY(markers_check_entry(walk->vfs, path, path_name(entries.items[i].path), err));
    struct buffer manifests = {0}; /* of struct manifest */
    size_t first = count_found(walk);
    dq_status rc = DQ_OK;
    for (size_t i = 0; i < entries.count && rc == DQ_OK; i++) {
        if (is_data(&entries.items[i]) && !is_sidecar(&entries.items[i], entries))
            rc = add_entry(walk, entries.items[i], depth + 1, &manifests, err);
    }
    if (rc == DQ_OK)
        rc = check_manifests(walk, &manifests, first, err);
    buffer_free(&manifests);
    return rc;
}

static dq_status add_found(struct walk *walk, const struct vfs_entry *entry, int depth,
                           struct dq_error *err)
{
    if (entry->kind == ENTRY_FOLDER)
        return add_folder(walk, entry, depth, err);
    if (depth > 0 && entry->kind != ENTRY_FILE)
        return dq_fail(err, "%s: not a regular file", entry->path);
    if (depth == 0 && walk->is_list && entry->kind == ENTRY_FILE) {
        DQ_TRY(markers_check_file(walk->vfs, entry->path, walk->checked, true, err));
        walk->checked = entry->path;
    }
    struct listed_file found = {*entry, .inside = depth > 0 ? entry->path + walk->root_size : NULL};
    buffer_append(&walk->found, &found, sizeof found);
    return buffer_status(&walk->found, err);
}

static dq_status add_named(struct walk *walk, const char *path, struct dq_error *err)
{
    struct vfs_entry entry = {.path = path, .kind = ENTRY_STREAM};
    if (!path_is_standard_input(path))
        DQ_TRY(vfs_find(walk->vfs, walk->arena, path, &entry, err));
    return add_found(walk, &entry, 0, err);
}

static int by_identity(const void *left, const void *right)
{
    const struct vfs_entry *a = &((const struct listed_file *)left)->entry,
                           *b = &((const struct listed_file *)right)->entry;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    return (a->inode > b->inode) - (a->inode < b->inode);
}

/* Sorts `found`. A file that is read twice would repeat every key. */
static dq_status refuse_repeats(struct listed_file *found, size_t count, struct dq_error *err)
{
    qsort(found, count, sizeof *found, by_identity);
    for (size_t i = 1; i < count; i++) {
        if (by_identity(&found[i - 1], &found[i]) == 0)
            return dq_fail(err, "%s: the file is in the partition twice, also as %s",
                           found[i].entry.path, found[i - 1].entry.path);
    }
    return DQ_OK;
}

static dq_status list_into(struct walk *walk, const struct location *location,
                           struct file_list *out, struct dq_error *err)
{
    for (size_t i = 0; i < location->n_paths; i++) {
        size_t before = walk->found.size;
        DQ_TRY(add_named(walk, location->paths[i], err));
        if (walk->found.size == before)
            return dq_fail(err, "%s: the folder holds no data files", location->paths[i]);
    }
    struct listed_file *found = (struct listed_file *)walk->found.data;
    size_t count = count_found(walk);
    if (count == 0)
        return dq_fail(err, "no data was given");
    struct listed_file *files = ARENA_NEW(walk->arena, struct listed_file, count);
    if (!files)
        return dq_no_memory(err);
    memcpy(files, found, count * sizeof *files);
    *out = (struct file_list){files, count};
    return refuse_repeats(found, count, err);
}

dq_status list_files(struct vfs *vfs, struct arena *arena, const struct location *location,
                     struct file_list *out, struct dq_error *err)
{
    struct walk walk = {.vfs = vfs, .arena = arena, .is_list = location->n_paths > 1};
    dq_status rc = list_into(&walk, location, out, err);
    buffer_free(&walk.found);
    return rc;
}
