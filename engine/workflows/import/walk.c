/* Finding the files of an import. */
#include <time.h>

#include "engine/io/files.h"
#include "engine/run/outbox/run_file.h"
#include "engine/workflows/import/inventory.h"

enum { FOLDER_DEPTH_LIMIT = 64 };

struct walk {
    struct inventory *inventory;
    struct history *history;
    const struct import_request *request;
    size_t n_known;
};

bool name_ends_with(const char *name, const char *end)
{
    return strlen(name) >= strlen(end) && strcasecmp(name + strlen(name) - strlen(end), end) == 0;
}

bool has_run_name(const char *path)
{
    return strcasestr(path_name(path), RUN_FILE_SUFFIX) != NULL;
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
    /* A web server need not say when. */
    int64_t written =
        entry->modified == 0 && path_is_url(entry->path) ? time(NULL) : entry->modified;
    struct found_file file = {.path = arena_strdup(&inventory->arena, entry->path),
                              .is_named = is_named,
                              .written = written,
                              .time = written};
    buffer_append(&inventory->files, &file, sizeof file);
    return file.path ? buffer_status(&inventory->files, err) : dq_no_memory(err);
}

static bool may_hold_results(const struct vfs_entry *entry)
{
    const char *name = path_name(entry->path);
    return entry->kind != ENTRY_STREAM &&
           (name_ends_with(name, ".json") || name_ends_with(name, ".txt") || has_run_name(name));
}

/* Unlike a source's folder, a store has folders that start with an underscore: __none__. */
static dq_status add_folder(struct walk *walk, const struct vfs_entry *folder, int depth,
                            struct dq_error *err)
{
    if (depth == FOLDER_DEPTH_LIMIT)
        return dq_fail(err, "%s: folders are nested more than %d deep", folder->path,
                       FOLDER_DEPTH_LIMIT);
    struct arena arena = {0};
    struct entry_list entries;
    dq_status rc = vfs_enter(walk->inventory->vfs, &arena, folder, &entries, err);
    for (size_t i = 0; rc == DQ_OK && i < entries.count; i++) {
        const struct vfs_entry *entry = &entries.items[i];
        rc = progress_check(walk->request->progress, err);
        if (rc != DQ_OK || *path_name(entry->path) == '.')
            continue;
        if (entry->kind == ENTRY_FOLDER)
            rc = add_folder(walk, entry, depth + 1, err);
        else if (may_hold_results(entry))
            rc = add_file(walk, entry, false, err);
    }
    arena_free(&arena);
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
    return entry.kind == ENTRY_FOLDER ? add_folder(walk, &entry, 0, err)
                                      : add_file(walk, &entry, true, err);
}

dq_status inventory_walk(struct inventory *inventory, struct history *history,
                         const struct import_request *request, struct dq_error *err)
{
    struct walk walk = {.inventory = inventory, .history = history, .request = request};
    for (size_t i = 0; i < request->n_paths; i++)
        DQ_TRY(add_named(&walk, request->paths[i], err));
    if (inventory_count(inventory) + walk.n_known == 0)
        return dq_fail(err, "%s: there is no file to import", request->paths[0]);
    return DQ_OK;
}
