#include "engine/sources/delta/selection.h"

#include <stdlib.h>

#include "engine/io/files.h"
#include "engine/sources/delta/key_filter.h"
#include "engine/sources/delta/paths.h"
#include "engine/sources/delta/snapshot.h"

dq_status delta_locate(struct vfs *vfs, struct arena *arena, const char *path, const char **root,
                       const char **filter, struct dq_error *err)
{
    const char *whole = NULL;
    *root = NULL;
    DQ_TRY(path_absolute(arena, NULL, path, &whole, err));
    char *folder = arena_strdup(arena, whole);
    if (!folder)
        return dq_no_memory(err);
    for (const char *name = ""; name && *folder; name = path_go_up(folder)) {
        bool is_table = false;
        if (*name && !strchr(name, '=') && !pattern_has_partition(name))
            break;
        if (*path_name(folder) && !pattern_has_partition(folder))
            DQ_TRY(vfs_holds(vfs, folder, LOG_FOLDER, &is_table, err));
        if (is_table) {
            *root = folder;
            *filter = whole + strlen(folder) + strspn(whole + strlen(folder), "/");
            break;
        }
    }
    return DQ_OK;
}

/* One look at a table, for all the paths of a location. */
struct selecting {
    struct arena *arena; /* of the answer */
    struct arena scratch;
    const struct location *location;
    const char **filters; /* one for each path */
    struct buffer found;  /* of struct selected_file */
    struct selection *out;
};

static dq_status locate_all(struct selecting *selecting, struct vfs *vfs, const char **root,
                            struct dq_error *err)
{
    const struct location *location = selecting->location;
    if (!(selecting->filters = ARENA_NEW(&selecting->scratch, const char *, location->n_paths)))
        return dq_no_memory(err);
    for (size_t i = 0; i < location->n_paths; i++) {
        const char *own = NULL;
        DQ_TRY(delta_locate(vfs, &selecting->scratch, location->paths[i], &own,
                            &selecting->filters[i], err));
        if (!own && i == 0)
            return dq_fail(err, "%s: the Delta table is gone", location->paths[0]);
        if (i > 0 && !text_equal(own, *root))
            return dq_fail(err,
                           "several paths must all be partitions of one Delta table; name %s "
                           "alone to read all of it, or leave out %s",
                           *root, location->paths[i]);
        *root = own;
    }
    return DQ_OK;
}

static dq_status ask(struct selecting *selecting, const struct source_request *request,
                     snapshot_visitor *visit, struct dq_error *err)
{
    const struct location *location = selecting->location = &request->location;
    const char *root = NULL, *at = location->at_version;
    int64_t version = VERSION_NEWEST;
    dq_status rc = locate_all(selecting, request->vfs, &root, err);
    if (rc == DQ_OK && (location->table || location->query))
        rc = dq_fail(err, "%s: a table was named, but this is a Delta table, not a database", root);
    if (rc == DQ_OK && at && (!parse_int64(bytes_of(at), &version) || version < 0))
        rc = dq_fail(err, "the option 'at_version' takes a number from 0, not '%s'", at);
    if (rc == DQ_OK)
        rc = snapshot_visit(request->vfs, request->progress, root, version, visit, selecting, err);
    arena_free(&selecting->scratch);
    buffer_free(&selecting->found);
    return rc;
}

static dq_status take_partition(struct selecting *selecting, const struct live_partition *partition,
                                struct dq_error *err)
{
    size_t n_keys = selecting->out->schema.n_keys;
    struct bytes *values = ARENA_NEW(selecting->arena, struct bytes, n_keys);
    for (size_t i = 0; values && i < n_keys; i++) {
        struct bytes value = partition->values[i];
        values[i] =
            (struct bytes){arena_copy(selecting->arena, value.data, value.size), value.size};
        selecting->found.failed |= !values[i].data;
    }
    for (const struct live_file *live = partition->files; live; live = live->next) {
        DQ_TRY(delta_path_check(selecting->out->root, live->path, err));
        struct selected_file file = {arena_strdup(selecting->arena, live->path), live->size,
                                     arena_keep(selecting->arena, json_incref(live->deletions)),
                                     values};
        selecting->found.failed |= !values || !file.path || (live->deletions && !file.deletions);
        buffer_append(&selecting->found, &file, sizeof file);
    }
    return buffer_status(&selecting->found, err);
}

/* A partition that two paths select is read once. */
static dq_status take_matches(struct selecting *selecting, const struct snapshot *snapshot,
                              size_t path, bool *is_taken, struct dq_error *err)
{
    struct key_filter filter;
    bool matches_any = false;
    DQ_TRY(key_filter_parse(&selecting->scratch, snapshot, selecting->filters[path], &filter, err));
    for (size_t i = 0; i < snapshot->n_partitions; i++) {
        if (!key_filter_matches(&filter, snapshot->partitions[i].values))
            continue;
        if (!is_taken[i])
            DQ_TRY(take_partition(selecting, &snapshot->partitions[i], err));
        matches_any = is_taken[i] = true;
    }
    if (matches_any || filter.count == 0)
        return DQ_OK;
    selecting->out->is_absent = true;
    return dq_fail(err, "version %lld of the Delta table has no file in %s",
                   (long long)snapshot->version, selecting->location->paths[path]);
}

static int by_path(const void *a, const void *b)
{
    return text_order_naturally(&((const struct selected_file *)a)->path,
                                &((const struct selected_file *)b)->path);
}

static dq_status select_files(void *context, const struct snapshot *snapshot, struct dq_error *err)
{
    struct selecting *selecting = context;
    struct selection *out = selecting->out;
    bool *is_taken = ARENA_NEW(&selecting->scratch, bool, snapshot->n_partitions);
    *out = (struct selection){arena_strdup(selecting->arena, snapshot->root),
                              .version = snapshot->version};
    if (!is_taken || !out->root)
        return dq_no_memory(err);
    /* The snapshot's own may be gone before the files have been read. */
    DQ_TRY(delta_schema_read(selecting->arena, snapshot->protocol, snapshot->metadata, &out->schema,
                             err));
    for (size_t i = 0; i < selecting->location->n_paths; i++)
        DQ_TRY(take_matches(selecting, snapshot, i, is_taken, err));
    out->count = selecting->found.size / sizeof *out->files;
    if (!(out->files = (void *)arena_take_text(selecting->arena, &selecting->found)))
        return dq_no_memory(err);
    qsort(out->files, out->count, sizeof *out->files, by_path);
    return DQ_OK;
}

dq_status delta_select(struct arena *arena, const struct source_request *request,
                       struct selection *out, struct dq_error *err)
{
    return ask(&(struct selecting){.arena = arena, .out = out}, request, select_files, err);
}

struct label_search {
    struct selecting selecting;
    json_t *labels; /* as keys */
};

static dq_status find_labels(void *context, const struct snapshot *snapshot, struct dq_error *err)
{
    struct label_search *search = context;
    struct selecting *selecting = &search->selecting;
    for (size_t i = 0; i < selecting->location->n_paths; i++) {
        if (pattern_has_partition(selecting->filters[i]))
            DQ_TRY(key_filter_find_labels(snapshot, selecting->filters[i], search->labels, err));
    }
    return DQ_OK;
}

dq_status delta_partitions(struct arena *arena, const struct source_request *request,
                           enum pattern_reach reach, const char ***partitions, size_t *count,
                           struct dq_error *err)
{
    struct label_search search = {.labels = arena_keep(arena, json_object())};
    DQ_TRY(search.labels ? ask(&search.selecting, request, find_labels, err) : dq_no_memory(err));
    if (!(*partitions = ARENA_NEW(arena, const char *, json_object_size(search.labels))))
        return dq_no_memory(err);
    const char *label = NULL;
    json_t *unused = NULL;
    *count = 0;
    json_object_foreach (search.labels, label, unused) {
        DQ_TRY(pattern_check_name("partition", label, reach, err));
        (*partitions)[(*count)++] = label;
    }
    qsort(*partitions, *count, sizeof **partitions, text_order_naturally);
    return DQ_OK;
}
