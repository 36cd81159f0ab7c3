#include "engine/workflows/import/inventory.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "engine/io/files.h"
#include "engine/workflows/import/readers.h"

enum { FOLDER_DEPTH_LIMIT = 64 };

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

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcasecmp(text + strlen(text) - strlen(end), end) == 0;
}

static dq_status classify(struct found_file *file, struct buffer *text, struct dq_error *err)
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
    } else if (rc == DQ_OK || (rc == DQ_INVALID && !ends_with(file->path, ".json"))) {
        file->kind = FOUND_OTHER;
        rc = dq_fail(err, "it is no validation result, schema metadata or failure report");
    }
    json_decref(document);
    if (rc != DQ_OK)
        dq_error_prefix(err, "%s", file->path);
    return rc;
}

/* In a folder, a file that is something else is passed over; one that was named is a mistake. */
static dq_status add_file(struct inventory *inventory, const char *path, int64_t written,
                          bool named, struct dq_error *err)
{
    struct found_file file = {.path = path, .kind = FOUND_BROKEN, .time = written};
    struct buffer text = {0};
    dq_status rc = file_read(path, IMPORTED_FILE_LIMIT, &text, err);
    if (rc == DQ_OK)
        rc = classify(&file, &text, err);
    buffer_free(&text);
    if (rc == DQ_NO_MEMORY)
        return rc;
    if (rc != DQ_OK) {
        bool is_other = file.kind == FOUND_OTHER || !ends_with(path, ".json");
        file.kind = is_other && !named ? FOUND_OTHER : FOUND_BROKEN;
        if (!(file.why = arena_strdup(&inventory->arena, err->message)))
            return dq_no_memory(err);
    }
    buffer_append(&inventory->files, &file, sizeof file);
    return buffer_status(&inventory->files, err);
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

/* Unlike a source's folder, a store has folders that start with an underscore: __none__. */
static dq_status add_path(struct inventory *inventory, const char *path, int depth,
                          struct progress *progress, struct dq_error *err)
{
    struct stat info = {0};
    DQ_TRY(progress_check(progress, err));
    if (stat(path, &info) != 0 || !S_ISDIR(info.st_mode)) {
        bool wanted = depth == 0 || (!path_is_stream(path) &&
                                     (ends_with(path, ".json") || ends_with(path, ".txt")));
        return wanted ? add_file(inventory, path, info.st_mtime, depth == 0, err) : DQ_OK;
    }
    if (depth == FOLDER_DEPTH_LIMIT)
        return dq_fail(err, "%s: folders are nested more than %d deep", path, FOLDER_DEPTH_LIMIT);
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_visible, NULL);
    dq_status rc = count < 0 ? dq_fail_errno(err, "%s", path) : DQ_OK;
    for (int i = 0; i < count; i++) {
        const char *inner = NULL;
        if (rc == DQ_OK)
            rc = path_absolute(&inventory->arena, path, entries[i]->d_name, &inner, err);
        if (rc == DQ_OK)
            rc = add_path(inventory, inner, depth + 1, progress, err);
        free(entries[i]);
    }
    free(entries);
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
        metadata->report = report->path;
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
        if (file->kind == FOUND_BROKEN && !ends_with(file->path, ".json"))
            DQ_TRY(hold_back_metadata(inventory, file, err));
    }
    return DQ_OK;
}

static int compare_files(const void *a, const void *b)
{
    const struct found_file *x = a, *y = b;
    return x->time != y->time ? (x->time > y->time) - (x->time < y->time)
                              : strcmp(x->path, y->path);
}

dq_status inventory_take(struct inventory *inventory, const struct import_request *request,
                         struct dq_error *err)
{
    for (size_t i = 0; i < request->n_paths; i++) {
        const char *path = NULL;
        DQ_TRY(path_absolute(&inventory->arena, NULL, request->paths[i], &path, err));
        DQ_TRY(add_path(inventory, path, 0, request->progress, err));
    }
    if (inventory_count(inventory) == 0)
        return dq_fail(err, "%s: there is no file to import", request->paths[0]);
    DQ_TRY(pair_reports(inventory, err));
    qsort(inventory->files.data, inventory_count(inventory), sizeof(struct found_file),
          compare_files);
    return DQ_OK;
}
