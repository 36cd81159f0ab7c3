/* Finding the files of an import. A result store has a folder for each run, and in a bucket each
 * costs a request, so several are listed at a time. */
#include "engine/io/files.h"
#include "engine/run/outbox/run_file.h"
#include "engine/workflows/import/inventory.h"

enum { FOLDER_DEPTH_LIMIT = 64, FOLDERS_IN_A_ROUND = 4 * REQUESTS_AT_ONCE };

struct folder {
    const char *path;
    int depth;
};

struct listed_folder {
    struct folder folder;
    struct arena arena;
    struct entry_list entries;
};

struct walk {
    struct inventory *inventory;
    struct history *history;
    const struct import_request *request;
    struct buffer waiting; /* of struct folder. The last go first, so that a loop is soon met */
    struct listed_folder round[FOLDERS_IN_A_ROUND];
    size_t n_known;
};

bool name_ends_with(const char *name, const char *end)
{
    return strlen(name) >= strlen(end) && strcasecmp(name + strlen(name) - strlen(end), end) == 0;
}

static dq_status add_file(struct walk *walk, const struct vfs_entry *entry, bool is_named,
                          struct dq_error *err)
{
    struct inventory *inventory = walk->inventory;
    struct run_file_id id;
    int64_t known = 0;
    if (run_file_id_of_name(path_name(entry->path), &id))
        DQ_TRY(history_find_import(walk->history, id.text, &known, err));
    walk->n_known += known != 0;
    if (known)
        return walk->request->listen(walk->request->context, IMPORT_KNOWN, NULL, NULL, err);
    struct found_file file = {.path = arena_strdup(&inventory->arena, entry->path),
                              .is_named = is_named,
                              .written = entry->modified,
                              .time = entry->modified};
    buffer_append(&inventory->files, &file, sizeof file);
    return file.path ? buffer_status(&inventory->files, err) : dq_no_memory(err);
}

static dq_status add_folder(struct walk *walk, const char *path, int depth, struct dq_error *err)
{
    if (depth == FOLDER_DEPTH_LIMIT)
        return dq_fail(err, "%s: folders are nested more than %d deep", path, FOLDER_DEPTH_LIMIT);
    struct folder folder = {arena_strdup(&walk->inventory->arena, path), depth};
    buffer_append(&walk->waiting, &folder, sizeof folder);
    return folder.path ? buffer_status(&walk->waiting, err) : dq_no_memory(err);
}

/* Unlike a source's folder, a store has folders that start with an underscore: __none__. */
static dq_status add_entries(struct walk *walk, const struct listed_folder *listed,
                             struct dq_error *err)
{
    for (size_t i = 0; i < listed->entries.count; i++) {
        const struct vfs_entry *entry = &listed->entries.items[i];
        const char *name = path_name(entry->path);
        DQ_TRY(progress_check(walk->request->progress, err));
        if (*name == '.' || entry->kind == ENTRY_STREAM)
            continue;
        if (entry->kind == ENTRY_FOLDER)
            DQ_TRY(add_folder(walk, entry->path, listed->folder.depth + 1, err));
        else if (name_ends_with(name, ".json") || name_ends_with(name, ".txt") ||
                 strcasestr(name, RUN_FILE_SUFFIX))
            DQ_TRY(add_file(walk, entry, false, err));
    }
    return DQ_OK;
}

static dq_status list_one(void *context, size_t worker, size_t item, struct dq_error *err)
{
    (void)worker;
    struct walk *walk = context;
    struct listed_folder *listed = &walk->round[item];
    DQ_TRY(progress_check(walk->request->progress, err));
    return vfs_list(walk->inventory->vfs, &listed->arena, listed->folder.path, NULL,
                    &listed->entries, err);
}

static dq_status take_round(struct walk *walk, struct dq_error *err)
{
    size_t count = 0;
    for (; count < FOLDERS_IN_A_ROUND && walk->waiting.size > 0; count++) {
        walk->waiting.size -= sizeof(struct folder);
        memcpy(&walk->round[count].folder, walk->waiting.data + walk->waiting.size,
               sizeof(struct folder));
    }
    size_t workers = path_is_url(walk->round[0].folder.path) ? REQUESTS_AT_ONCE : 1;
    dq_status rc = parallel_for(count, workers, list_one, walk, err);
    for (size_t i = 0; i < count; i++) {
        if (rc == DQ_OK)
            rc = add_entries(walk, &walk->round[i], err);
        arena_free(&walk->round[i].arena);
    }
    return rc;
}

/* A file of this machine that cannot be looked at is reported when it is read. */
static dq_status add_named(struct walk *walk, const char *path, struct dq_error *err)
{
    struct inventory *inventory = walk->inventory;
    struct vfs_entry entry;
    DQ_TRY(path_absolute(&inventory->arena, NULL, path, &path, err));
    dq_status rc = vfs_look(inventory->vfs, &inventory->arena, path, &entry, err);
    if (rc != DQ_OK && (rc != DQ_IO || path_is_url(path)))
        return rc;
    if (entry.kind != ENTRY_FOLDER)
        return add_file(walk, &entry, true, err);
    DQ_TRY(add_folder(walk, path, 0, err));
    while (walk->waiting.size > 0)
        DQ_TRY(take_round(walk, err));
    return DQ_OK;
}

dq_status inventory_walk(struct inventory *inventory, struct history *history,
                         const struct import_request *request, struct dq_error *err)
{
    struct walk walk = {.inventory = inventory, .history = history, .request = request};
    dq_status rc = DQ_OK;
    for (size_t i = 0; rc == DQ_OK && i < request->n_paths; i++)
        rc = add_named(&walk, request->paths[i], err);
    buffer_free(&walk.waiting);
    if (rc == DQ_OK && inventory_count(inventory) + walk.n_known == 0)
        return dq_fail(err, "%s: there is no file to import", request->paths[0]);
    return rc;
}
