#include "engine/sources/listing.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/io/files.h"
#include "engine/sources/manifest.h"
#include "engine/sources/markers.h"
#include "engine/sources/sqlite.h"

struct walk {
    struct arena *arena;
    struct buffer found; /* of struct listed_file */
    size_t root_size;    /* of the named folder's path, with its slash */
    bool is_list;        /* several paths were named, as by a shell's pattern */
    const char *checked; /* the last file among them */
};

/* Spark's _SUCCESS and .crc files are not data. A folder such as _day=1 is. */
static bool is_data(const struct dirent *entry)
{
    const char *name = entry->d_name;
    return name[0] != '.' && (name[0] != '_' || (entry->d_type != DT_REG && strchr(name, '=')));
}

/* Whether its name is that of a file or a folder beside it, with an ending that describes that. */
static bool is_sidecar(const char *path)
{
    static const struct {
        const char *ending;
        bool of_database;
    } sidecars[] = {
        {"-wal", true},       {"-shm", true},     {"-journal", true},   {".crc", false},
        {".md5", false},      {".sha256", false}, {".metadata", false}, /* Athena */
        {"_$folder$", false},                                           /* Hadoop on S3 */
    };
    char described[PATH_MAX];
    struct stat about;
    for (size_t i = 0, size = strlen(path); i < DQ_COUNT(sidecars); i++) {
        size_t stem = size - DQ_MIN(size, strlen(sidecars[i].ending));
        if (strcmp(path + stem, sidecars[i].ending) != 0)
            continue;
        snprintf(described, sizeof described, "%.*s", (int)stem, path);
        if (sidecars[i].of_database)
            return file_is_sqlite(described);
        return access(described, F_OK) == 0 && stat(path, &about) == 0 && S_ISREG(about.st_mode);
    }
    return false;
}

static int by_name(const struct dirent **a, const struct dirent **b)
{
    return strverscmp((*a)->d_name, (*b)->d_name);
}

static dq_status add_path(struct walk *walk, const char *path, int depth, struct dq_error *err);

static size_t count_found(const struct walk *walk)
{
    return walk->found.size / sizeof(struct listed_file);
}

static dq_status add_entry(struct walk *walk, const char *path, int depth, struct buffer *manifests,
                           struct dq_error *err)
{
    struct manifest manifest;
    if (is_sidecar(path))
        return DQ_OK;
    DQ_TRY(manifest_read(walk->arena, path, &manifest, err));
    if (!manifest.entries)
        return add_path(walk, path, depth, err);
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

static dq_status add_folder(struct walk *walk, const char *path, int depth, struct dq_error *err)
{
    if (depth == FOLDER_DEPTH_LIMIT)
        return dq_fail(err, "%s: folders are nested more than %d deep", path, FOLDER_DEPTH_LIMIT);
    struct stat about;
    if (depth == 0 || (lstat(path, &about) == 0 && S_ISLNK(about.st_mode)))
        DQ_TRY(markers_check_above(path, err));
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, NULL, by_name);
    if (count < 0)
        return dq_fail_errno(err, "%s", path);
    const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
    if (depth == 0)
        walk->root_size = strlen(path) + strlen(slash);
    struct buffer manifests = {0}; /* of struct manifest */
    size_t first = count_found(walk);
    dq_status rc = DQ_OK;
    for (int i = 0; i < count && rc == DQ_OK; i++)
        rc = markers_check_entry(path, entries[i]->d_name, err);
    for (int i = 0; i < count && rc == DQ_OK; i++) {
        if (!is_data(entries[i]))
            continue;
        const char *inner = arena_printf(walk->arena, "%s%s%s", path, slash, entries[i]->d_name);
        rc = inner ? add_entry(walk, inner, depth + 1, &manifests, err) : dq_no_memory(err);
    }
    if (rc == DQ_OK)
        rc = check_manifests(walk, &manifests, first, err);
    buffer_free(&manifests);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    return rc;
}

static dq_status add_path(struct walk *walk, const char *path, int depth, struct dq_error *err)
{
    struct stat about = {0};
    if (!path_is_standard_input(path) && stat(path, &about) != 0)
        return dq_fail_errno(err, "%s", path);
    if (S_ISDIR(about.st_mode))
        return add_folder(walk, path, depth, err);
    if (depth > 0 && !S_ISREG(about.st_mode))
        return dq_fail(err, "%s: not a regular file", path);
    if (depth == 0 && walk->is_list && S_ISREG(about.st_mode)) {
        DQ_TRY(markers_check_file(path, walk->checked, true, err));
        walk->checked = path;
    }
    struct listed_file found = {path, depth > 0 ? path + walk->root_size : NULL,
                                .device = about.st_dev, .inode = about.st_ino};
    buffer_append(&walk->found, &found, sizeof found);
    return buffer_status(&walk->found, err);
}

static int by_identity(const void *left, const void *right)
{
    const struct listed_file *a = left, *b = right;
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
            return dq_fail(err, "%s: the file is in the partition twice, also as %s", found[i].path,
                           found[i - 1].path);
    }
    return DQ_OK;
}

static dq_status list_into(struct walk *walk, const struct location *location,
                           struct file_list *out, struct dq_error *err)
{
    for (size_t i = 0; i < location->n_paths; i++) {
        size_t before = walk->found.size;
        DQ_TRY(add_path(walk, location->paths[i], 0, err));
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

dq_status list_files(struct arena *arena, const struct location *location, struct file_list *out,
                     struct dq_error *err)
{
    struct walk walk = {.arena = arena, .is_list = location->n_paths > 1};
    dq_status rc = list_into(&walk, location, out, err);
    buffer_free(&walk.found);
    return rc;
}
