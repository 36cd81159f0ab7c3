#include "engine/workflows/import/inventory.h"

#include <pthread.h>
#include <stdlib.h>

#include "engine/io/files.h"
#include "engine/run/outbox/run_file.h"
#include "engine/workflows/import/readers.h"

enum { IMPORTED_FILE_LIMIT = 256 << 20, REQUESTS_AT_ONCE = 8 };

size_t inventory_count(const struct inventory *inventory)
{
    return inventory->files.size / sizeof(struct found_file);
}

struct found_file *inventory_file(const struct inventory *inventory, size_t position)
{
    return (struct found_file *)inventory->files.data + position;
}

void inventory_free(struct inventory *inventory)
{
    buffer_free(&inventory->files);
    spool_close(&inventory->spool);
    arena_free(&inventory->arena);
}

const json_t *metadata_schema(const json_t *document, const char **dialect)
{
    const json_t *pandera = dq_json_member(document, "pandera/schema");
    const json_t *dataframely = dq_json_member(document, "dataframely/schema");
    *dialect = pandera ? "pandera-metadata" : dataframely ? "native" : NULL;
    if (*dialect)
        return pandera ? pandera : dataframely;
    return json_is_array(dq_json_member(document, "columns")) ? document : NULL;
}

dq_status inventory_read(const struct inventory *inventory, const struct found_file *file,
                         struct buffer *out, struct dq_error *err)
{
    if (!path_is_url(file->path))
        return vfs_read(inventory->vfs, file->path, IMPORTED_FILE_LIMIT, out, err);
    void *space = buffer_extend(out, (size_t)file->size);
    return space ? spool_read_at(&inventory->spool, file->start, space, (size_t)file->size, err)
                 : dq_no_memory(err);
}

static dq_status date_run(struct found_file *file, struct bytes contents, struct dq_error *err)
{
    struct parcel parcel = {.run = run_new()};
    struct run_file_id id;
    dq_status rc = parcel.run ? run_file_read(contents, &parcel, &id, err) : dq_no_memory(err);
    file->kind = FOUND_RUN;
    if (rc == DQ_OK) {
        file->time = parcel.run->time;
        file->micros = parcel.run->micros;
    }
    run_free(parcel.run);
    return rc;
}

static dq_status classify_text(struct found_file *file, struct buffer *text, struct dq_error *err)
{
    json_t *document = NULL;
    const char *dialect = NULL;
    dq_status rc = dq_json_parse(buffer_bytes(text), &document, err);
    if (gx_is_result(document)) {
        file->kind = FOUND_RESULT;
        rc = gx_result_time(document, &file->time, err);
    } else if (metadata_schema(document, &dialect)) {
        file->kind = FOUND_METADATA;
    } else if (rc != DQ_NO_MEMORY && is_failure_report(buffer_text(text))) {
        file->kind = FOUND_REPORT;
        rc = DQ_OK;
    } else if (rc == DQ_OK || (rc == DQ_INVALID && !name_ends_with(file->path, ".json"))) {
        file->kind = FOUND_OTHER;
        rc = dq_fail(err, "it is no validation result, schema metadata or failure report");
    }
    json_decref(document);
    return rc;
}

static dq_status classify(struct found_file *file, struct buffer *text, struct dq_error *err)
{
    dq_status rc = file->kind == FOUND_RUN || is_run_file(buffer_bytes(text))
                       ? date_run(file, buffer_bytes(text), err)
                       : classify_text(file, text, err);
    if (rc != DQ_OK)
        dq_error_prefix(err, "%s", file->path);
    return rc;
}

/* In a folder, a file that is something else is passed over; one that was named is a mistake.
 * `rc` and `err` tell how its reading went. */
static dq_status sort_out(struct inventory *inventory, struct found_file *file, struct buffer *text,
                          dq_status rc, struct dq_error *err)
{
    file->kind = has_run_name(file->path) ? FOUND_RUN : FOUND_BROKEN;
    if (rc == DQ_OK)
        rc = classify(file, text, err);
    if (rc == DQ_OK && path_is_url(file->path)) {
        file->start = inventory->spool.size;
        file->size = (int64_t)text->size;
        return spool_append(&inventory->spool, buffer_bytes(text), err);
    }
    if (rc != DQ_INVALID && rc != DQ_IO)
        return rc;
    bool is_other = file->kind == FOUND_OTHER ||
                    (file->kind != FOUND_RUN && !name_ends_with(file->path, ".json"));
    file->kind = is_other && !file->is_named ? FOUND_OTHER : FOUND_BROKEN;
    file->why = arena_strdup(&inventory->arena, err->message);
    return file->why ? DQ_OK : dq_no_memory(err);
}

/* Each of many files would else wait through its own retries for a store that has gone away. */
static dq_status check_store(struct vfs *vfs, const char *path, struct dq_error *err)
{
    struct arena arena = {0};
    struct entry_list ignored;
    const char *folder = path_folder(&arena, path);
    dq_status rc = folder ? vfs_list(vfs, &arena, folder, "~", &ignored, err) : dq_no_memory(err);
    arena_free(&arena);
    return rc;
}

/* Files are fetched side by side and parsed in turn, since that takes many times their memory. */
struct fetching {
    struct inventory *inventory;
    struct progress *progress;
    pthread_mutex_t turn;
};

static dq_status fetch_one(void *context, size_t worker, size_t item, struct dq_error *err)
{
    (void)worker;
    struct fetching *fetching = context;
    struct inventory *inventory = fetching->inventory;
    struct found_file *file = inventory_file(inventory, item);
    struct buffer text = {0};
    struct dq_error cause;
    DQ_TRY(progress_check(fetching->progress, err));
    dq_status read = vfs_read(inventory->vfs, file->path, IMPORTED_FILE_LIMIT, &text, &cause);
    bool is_in_doubt = read == DQ_IO && path_is_url(file->path) && !file->is_named;
    dq_status rc = is_in_doubt ? check_store(inventory->vfs, file->path, err) : DQ_OK;
    if (rc == DQ_OK) {
        pthread_mutex_lock(&fetching->turn);
        rc = sort_out(inventory, file, &text, read, &cause);
        pthread_mutex_unlock(&fetching->turn);
        if (rc != DQ_OK)
            *err = cause;
    }
    buffer_free(&text);
    return rc;
}

static bool share_stem(const char *a, const char *b)
{
    const char *dot = strrchr(a, '.');
    return dot && strncmp(a, b, (size_t)(dot - a) + 1) == 0 && !strchr(b + (dot - a) + 1, '.');
}

/* A report goes with the metadata file of the same stem, or else with the only one. */
static struct found_file *metadata_of(const struct inventory *inventory,
                                      const struct found_file *report)
{
    struct found_file *only = NULL, *namesake = NULL;
    size_t candidates = 0;
    for (size_t i = 0; i < inventory_count(inventory); i++) {
        struct found_file *file = inventory_file(inventory, i);
        if (file->kind != FOUND_METADATA)
            continue;
        only = candidates++ == 0 ? file : NULL;
        namesake = share_stem(report->path, file->path) ? file : namesake;
    }
    return namesake ? namesake : only;
}

static dq_status pair_report(struct inventory *inventory, struct found_file *report,
                             struct dq_error *err)
{
    struct found_file *metadata = metadata_of(inventory, report);
    if (metadata && !metadata->report) {
        struct found_file *copy = ARENA_NEW(&inventory->arena, struct found_file, 1);
        if (!copy)
            return dq_no_memory(err);
        *copy = *report; /* the files are about to be sorted */
        metadata->report = copy;
        metadata->time = report->time;
        return DQ_OK;
    }
    report->kind = FOUND_BROKEN;
    report->why =
        arena_printf(&inventory->arena,
                     "%s: a failure report needs a metadata file of its own: name the two together",
                     report->path);
    return report->why ? DQ_OK : dq_no_memory(err);
}

/* Without the report that it was given with, metadata would record a failed run as one in which
 * nothing failed. */
static dq_status hold_back_metadata(struct inventory *inventory, const struct found_file *report,
                                    struct dq_error *err)
{
    struct found_file *metadata = metadata_of(inventory, report);
    if (!metadata || metadata->report)
        return DQ_OK;
    metadata->kind = FOUND_BROKEN;
    metadata->why = arena_printf(&inventory->arena, "%s: its failure report, %s, cannot be read",
                                 metadata->path, report->path);
    return metadata->why ? DQ_OK : dq_no_memory(err);
}

static dq_status pair_reports(struct inventory *inventory, struct dq_error *err)
{
    for (size_t i = 0; i < inventory_count(inventory); i++) {
        if (inventory_file(inventory, i)->kind == FOUND_REPORT)
            DQ_TRY(pair_report(inventory, inventory_file(inventory, i), err));
    }
    for (size_t i = 0; i < inventory_count(inventory); i++) {
        const struct found_file *file = inventory_file(inventory, i);
        if (file->kind == FOUND_BROKEN && !name_ends_with(file->path, ".json") &&
            !has_run_name(file->path))
            DQ_TRY(hold_back_metadata(inventory, file, err));
    }
    return DQ_OK;
}

static int compare_files(const void *a, const void *b)
{
    const struct found_file *x = a, *y = b;
    if (x->time != y->time)
        return x->time < y->time ? -1 : 1;
    return x->micros != y->micros ? x->micros - y->micros : strcmp(x->path, y->path);
}

dq_status inventory_take(struct inventory *inventory, struct history *history,
                         const struct import_request *request, struct dq_error *err)
{
    struct fetching fetching = {inventory, request->progress, PTHREAD_MUTEX_INITIALIZER};
    size_t workers = 1;
    if (!(inventory->vfs = vfs_new(&inventory->arena, NULL, request->progress)))
        return dq_no_memory(err);
    for (size_t i = 0; i < request->n_paths; i++)
        workers = path_is_url(request->paths[i]) ? REQUESTS_AT_ONCE : workers;
    DQ_TRY(inventory_walk(inventory, history, request, err));
    if (inventory_count(inventory) == 0)
        return DQ_OK;
    DQ_TRY(parallel_for(inventory_count(inventory), workers, fetch_one, &fetching, err));
    DQ_TRY(pair_reports(inventory, err));
    qsort(inventory->files.data, inventory_count(inventory), sizeof(struct found_file),
          compare_files);
    return DQ_OK;
}
