/* A Delta table, or some partitions of one, as a kind of location. */
#include <inttypes.h>
#include <stdio.h>

#include "engine/sources/delta/data_file.h"
#include "engine/sources/delta/paths.h"
#include "engine/sources/file_set.h"
#include "engine/sources/kind.h"

enum {
    REMOTE_WORKERS = 16,  /* that wait for deletion vectors */
    KEPT_COLUMNS = 20000, /* in all the footers that stay in memory, at about 1 KB each */
};

static bool claims(const struct location *location)
{
    return location->n_paths > 0 && !url_has_scheme(location->paths[0], URL_WEB);
}

static dq_status confirm(const struct source_request *request, bool *out, struct dq_error *err)
{
    struct arena arena = {0};
    const char *root = NULL, *filter = NULL;
    dq_status rc =
        delta_locate(request->vfs, &arena, request->location.paths[0], &root, &filter, err);
    struct vfs_entry entry = {.kind = ENTRY_ABSENT};
    /* A file may have = in its name. */
    if (rc == DQ_OK && root && !path_is_url(root))
        rc = vfs_look(request->vfs, &arena, request->location.paths[0], &entry, err);
    *out = root && entry.kind != ENTRY_FILE;
    arena_free(&arena);
    return rc;
}

/* Neither the version nor the table's own path is in it, so it outlasts other partitions' commits
 * and a move. */
static dq_status hash_selection(const struct selection *selection, struct fingerprint *out,
                                struct dq_error *err)
{
    struct hashing hashing;
    struct buffer text = {0};
    DQ_TRY(hashing_begin(&hashing, err));
    delta_schema_describe(&text, &selection->schema);
    hashing_add(&hashing, text.data, text.size);
    for (size_t i = 0; i < selection->count; i++) {
        const struct selected_file *file = &selection->files[i];
        text.size = 0;
        buffer_put_name(&text, delta_path_inside(selection->root, file->path));
        buffer_printf(&text, " %" PRId64 " ", file->size);
        for (size_t key = 0; key < selection->schema.n_keys; key++)
            dq_json_write_string(&text, file->values[key]);
        deletions_describe(&text, file->deletions);
        hashing_add(&hashing, text.data, text.size);
        hashing.size += DQ_MIN(file->size, INT64_MAX - hashing.size);
    }
    dq_status rc = hashing_end(&hashing, buffer_status(&text, err), out);
    buffer_free(&text);
    snprintf(out->table_version, sizeof out->table_version, "%" PRId64, selection->version);
    return rc;
}

/* What the sources of a selection's files borrow. */
struct open_table {
    struct vfs *vfs;
    struct progress *progress;
    struct selection selection;
    struct listed_file *files;
    struct source_column *columns;
    struct deletions *deletions; /* one for each file */
};

static void free_deletions(void *value)
{
    struct open_table *table = value;
    for (size_t i = 0; i < table->selection.count; i++)
        buffer_free(&table->deletions[i].bitmap);
}

static dq_status load_deletions(void *context, size_t worker, size_t number, struct dq_error *err)
{
    struct open_table *table = context;
    const struct selected_file *file = &table->selection.files[number];
    (void)worker;
    DQ_TRY(progress_check(table->progress, err));
    dq_status rc = file->deletions ? deletions_load(table->vfs, table->selection.root,
                                                    file->deletions, &table->deletions[number], err)
                                   : DQ_OK;
    if (rc == DQ_INVALID)
        dq_error_prefix(err, "%s: its deletion vector", file->path);
    return rc;
}

/* Fails if the file is not the one that the log describes. Else `err` stays as it is. */
static dq_status check_file(const struct open_table *table, const struct vfs_entry *listed,
                            struct dq_error *err)
{
    struct arena arena = {0};
    struct vfs_entry found;
    dq_status rc = vfs_look(table->vfs, &arena, listed->path, &found, err);
    arena_free(&arena);
    if (rc == DQ_OK && found.kind != ENTRY_FILE)
        return dq_fail(err,
                       "%s: version %" PRId64 " needs this file, but it is gone, as after a VACUUM",
                       listed->path, table->selection.version);
    if (rc == DQ_OK && found.size != listed->size)
        return dq_fail(err, "%s: the file has %" PRId64 " bytes, and the log says %" PRId64,
                       listed->path, found.size, listed->size);
    return rc;
}

/* A remote file is looked at only to explain a failure, since that costs a request. */
static dq_status open_file(void *context, size_t number, struct blob *blob, struct source **out,
                           struct dq_error *err)
{
    const struct open_table *table = context;
    const struct vfs_entry *entry = &table->files[number].entry;
    struct data_file file = {blob,
                             &table->selection.schema,
                             table->columns,
                             table->selection.files[number].values,
                             &table->deletions[number],
                             number * table->selection.schema.row.n_fields < KEPT_COLUMNS};
    if (!path_is_url(entry->path))
        DQ_TRY(check_file(table, entry, err));
    dq_status rc = vfs_blob(table->vfs, entry, blob, err);
    if (rc == DQ_OK)
        rc = data_file_open(&file, out, err);
    struct dq_error cause;
    if ((rc == DQ_IO || rc == DQ_INVALID) && check_file(table, entry, &cause) == DQ_INVALID)
        *err = cause;
    return rc;
}

/* A folder may be named after a column's physical name. */
static dq_status conceal_stored_keys(const struct delta_schema *schema, struct hint_index *hints,
                                     struct dq_error *err)
{
    for (size_t i = 0; i < schema->n_keys; i++) {
        size_t hint = name_find(hints->names, bytes_of(delta_key(schema, i)->name));
        if (hint != NAME_UNKNOWN && hints->hints[hint].sensitive)
            DQ_TRY(name_put(hints->names, bytes_of(schema->stored.children[schema->keys[i]].name),
                            hint, err));
    }
    return DQ_OK;
}

static dq_status describe_files(struct arena *arena, struct open_table *table, struct dq_error *err)
{
    const struct selection *selection = &table->selection;
    const struct type *row = &selection->schema.row;
    table->files = ARENA_NEW(arena, struct listed_file, selection->count);
    table->columns = ARENA_NEW(arena, struct source_column, row->n_fields);
    table->deletions = ARENA_NEW(arena, struct deletions, selection->count);
    if (!table->files || !table->columns || !table->deletions ||
        !arena_adopt(arena, table, free_deletions))
        return dq_no_memory(err);
    for (size_t i = 0; i < row->n_fields; i++)
        table->columns[i] =
            (struct source_column){.name = row->fields[i].name, .type = row->fields[i].type};
    size_t waits = 0;
    for (size_t i = 0; i < selection->count; i++) {
        const struct selected_file *file = &selection->files[i];
        table->files[i].entry = (struct vfs_entry){file->path, ENTRY_FILE, .size = file->size};
        waits += file->deletions && path_is_url(selection->root);
    }
    return parallel_for(selection->count, DQ_MAX(DQ_MIN(waits, (size_t)REMOTE_WORKERS), 1),
                        load_deletions, table, err);
}

static dq_status list_table(const struct source_request *request, struct file_table *out,
                            struct dq_error *err)
{
    struct open_table *table = ARENA_NEW(out->arena, struct open_table, 1);
    struct source_request reading = *request;
    if (!table)
        return dq_no_memory(err);
    *table = (struct open_table){.vfs = out->vfs, .progress = request->progress};
    reading.vfs = out->vfs;
    DQ_TRY(delta_select(out->arena, &reading, &table->selection, err));
    DQ_TRY(conceal_stored_keys(&table->selection.schema, out->hints, err));
    if (request->fingerprint)
        DQ_TRY(hash_selection(&table->selection, request->fingerprint, err));
    DQ_TRY(describe_files(out->arena, table, err));
    out->files = table->files;
    out->n_files = table->selection.count;
    out->columns = table->columns;
    out->n_columns = table->selection.schema.row.n_fields;
    out->open = open_file;
    out->context = table;
    return DQ_OK;
}

static dq_status open_selection(const struct source_request *request, struct source **out,
                                struct dq_error *err)
{
    return file_set_open_table(request, list_table, out, err);
}

/* A run reads one snapshot, whatever is committed meanwhile. Between runs the fingerprint tells,
 * for which only the log is read. */
static dq_status version(const struct source_request *request, struct location_version *out,
                         struct dq_error *err)
{
    (void)request, (void)err;
    *out = (struct location_version){.is_unknown = true};
    return DQ_OK;
}

static dq_status fingerprint(const struct source_request *request, struct fingerprint *out,
                             struct dq_error *err)
{
    struct arena arena = {0};
    struct selection selection;
    dq_status rc = delta_select(&arena, request, &selection, err);
    if (rc == DQ_OK)
        rc = hash_selection(&selection, out, err);
    arena_free(&arena);
    return rc;
}

static dq_status reach(const struct source_request *request, struct dq_error *err)
{
    return fingerprint(request, &(struct fingerprint){0}, err);
}

/* Only the log tells: a folder outlasts its rows, and a partition need not have one. */
static dq_status is_gone(const struct source_request *request, bool *out, struct dq_error *err)
{
    struct arena arena = {0};
    struct selection selection = {0};
    dq_status rc = delta_select(&arena, request, &selection, err);
    arena_free(&arena);
    *out = selection.is_absent;
    return *out ? DQ_OK : rc;
}

static dq_status audience(const struct source_request *request, struct audience *out,
                          struct dq_error *err)
{
    struct arena arena = {0};
    struct selection selection = {0};
    if (location_is_remote(&request->location))
        return DQ_OK;
    dq_status rc = delta_select(&arena, request, &selection, err);
    *out = (struct audience){.kind = selection.count ? AUDIENCE_ALL : AUDIENCE_OWNER};
    for (size_t i = 0; rc == DQ_OK && i < selection.count; i++)
        rc = audience_narrow(out, selection.files[i].path, err);
    arena_free(&arena);
    return rc;
}

const struct location_kind delta_kind = {
    .claims = claims,
    .confirm = confirm,
    .open = open_selection,
    .has_types = true,
    .is_hashed_on_open = true,
    .has_past = true,
    .resolve = location_resolve_paths,
    .version = version,
    .fingerprint = fingerprint,
    .reach = reach,
    .is_gone = is_gone,
    .audience = audience,
    .partitions = delta_partitions,
};
