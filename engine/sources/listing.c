#include "engine/sources/listing.h"
#include "engine/io/files.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/stat.h>

struct walked_file {
    struct listed_file file;
    dev_t device;
    ino_t inode;
};

struct walk {
    struct arena *arena;
    struct buffer found; /* of struct walked_file */
    size_t root_size;    /* of the named folder's path, with its slash */
};

/* Spark's _SUCCESS and .crc files are not data. A folder such as _day=1 is. */
static int is_data(const struct dirent *entry)
{
    const char *name = entry->d_name;
    return name[0] != '.' && (name[0] != '_' || (entry->d_type != DT_REG && strchr(name, '=')));
}

static int by_name(const struct dirent **a, const struct dirent **b)
{
    return strverscmp((*a)->d_name, (*b)->d_name);
}

static dq_status add_path(struct walk *walk, const char *path, int depth, struct dq_error *err);

static dq_status add_folder(struct walk *walk, const char *path, int depth, struct dq_error *err)
{
    if (depth == FOLDER_DEPTH_LIMIT)
        return dq_fail(err, "%s: folders are nested more than %d deep", path, FOLDER_DEPTH_LIMIT);
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_data, by_name);
    if (count < 0)
        return dq_fail_errno(err, "%s", path);
    const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
    if (depth == 0)
        walk->root_size = strlen(path) + strlen(slash);
    dq_status rc = DQ_OK;
    for (int i = 0; i < count && rc == DQ_OK; i++) {
        const char *inner = arena_printf(walk->arena, "%s%s%s", path, slash, entries[i]->d_name);
        rc = inner ? add_path(walk, inner, depth + 1, err) : dq_no_memory(err);
    }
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
    struct walked_file found = {
        {path, depth > 0 ? path + walk->root_size : NULL}, about.st_dev, about.st_ino};
    buffer_append(&walk->found, &found, sizeof found);
    return buffer_status(&walk->found, err);
}

static int by_identity(const void *left, const void *right)
{
    const struct walked_file *a = left, *b = right;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    return (a->inode > b->inode) - (a->inode < b->inode);
}

/* Sorts `found`. A file that is read twice would repeat every key. */
static dq_status refuse_repeats(struct walked_file *found, size_t count, struct dq_error *err)
{
    qsort(found, count, sizeof *found, by_identity);
    for (size_t i = 1; i < count; i++) {
        if (by_identity(&found[i - 1], &found[i]) == 0)
            return dq_fail(err, "%s: the file is in the partition twice, also as %s",
                           found[i].file.path, found[i - 1].file.path);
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
    struct walked_file *found = (struct walked_file *)walk->found.data;
    size_t count = walk->found.size / sizeof *found;
    if (count == 0)
        return dq_fail(err, "no data was given");
    struct listed_file *files = ARENA_NEW(walk->arena, struct listed_file, count);
    if (!files)
        return dq_no_memory(err);
    for (size_t i = 0; i < count; i++)
        files[i] = found[i].file;
    *out = (struct file_list){files, count};
    return refuse_repeats(found, count, err);
}

dq_status list_files(struct arena *arena, const struct location *location, struct file_list *out,
                     struct dq_error *err)
{
    struct walk walk = {.arena = arena};
    dq_status rc = list_into(&walk, location, out, err);
    buffer_free(&walk.found);
    return rc;
}
