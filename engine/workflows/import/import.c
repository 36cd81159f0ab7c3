#include "engine/workflows/import/import.h"

#include "engine/io/files.h"
#include "engine/workflows/import/inventory.h"
#include "engine/workflows/import/readers.h"
#include "model/base/version.h"
#include "model/triage/label.h"

struct import {
    struct history *history;
    const struct import_request *request;
    int64_t time; /* the request's, if it gives one */
};

static dq_status read_text(struct run *run, const char *path, const char **out,
                           struct dq_error *err)
{
    struct buffer text = {0};
    dq_status rc = file_read(path, IMPORTED_FILE_LIMIT, &text, err);
    *out = arena_take_text(&run->arena, &text);
    return rc == DQ_OK && !*out ? dq_no_memory(err) : rc;
}

/* The same content is the same run, wherever its file has been copied to. Takes over `content`. */
static dq_status set_origin(struct run *run, const char *tool, const char *path, json_t *content,
                            struct dq_error *err)
{
    uint64_t hash = 0;
    dq_status rc = content ? dq_json_hash(content, &hash, err) : dq_no_memory(err);
    json_decref(content);
    DQ_TRY(rc);
    json_t *origin =
        json_pack("{so ss so}", "id", json_sprintf("%016llx", (unsigned long long)hash), "from",
                  tool, "file", dq_json_from_text(path));
    return dq_json_put(run->extra, "imported", origin, err);
}

/* Two suites under one asset would read as rules that are removed and added again, run by run. */
static dq_status keep_suites_apart(struct history *history, struct run *run, struct dq_error *err)
{
    int64_t id = 0;
    struct run *earlier = NULL;
    DQ_TRY(history_newest_schema_run(history, run->asset, &id, err));
    if (id == 0)
        return DQ_OK;
    DQ_TRY(history_load_run(history, id, HISTORY_RESULTS, &earlier, err));
    const char *suite = dq_json_text(dq_json_member(run->labels, "suite"));
    const char *other = dq_json_text(dq_json_member(earlier->schema, "name"));
    bool is_suite =
        dq_json_is_word(dq_json_member(earlier->schema, "library"), "great_expectations");
    if (is_suite && other && strcmp(suite, other) != 0)
        run->asset = arena_printf(&run->arena, "%s:%s", run->asset, suite);
    run_free(earlier);
    return run->asset ? DQ_OK : dq_no_memory(err);
}

static dq_status read_result(const struct import *import, const struct found_file *file,
                             json_t *document, struct run *run, struct dq_error *err)
{
    DQ_TRY(gx_read_origin(document, file->path, run, err));
    DQ_TRY(gx_read_rules(document, run, err));
    if (!import->request->asset)
        DQ_TRY(keep_suites_apart(import->history, run, err));
    return set_origin(run, "great_expectations", file->path, json_incref(document), err);
}

/* rivers puts "Asset 'NAME' returned" before the library's report. */
static dq_status name_asset(const struct found_file *file, const char *report, struct run *run,
                            struct dq_error *err)
{
    static const char opening[] = "Asset '";
    const char *start = report ? strstr(report, opening) : NULL;
    start = start ? start + strlen(opening) : NULL;
    const char *end = start ? strstr(start, "' returned a value") : NULL;
    const char *name = dq_json_text(dq_json_member(run->schema, "name"));
    if (end && end > start)
        run->asset = dq_json_text(arena_keep(
            &run->arena, dq_json_from_bytes((struct bytes){start, (size_t)(end - start)})));
    else
        run->asset = name && *name ? name : path_stem(&run->arena, file->path);
    return run->asset ? DQ_OK : dq_no_memory(err);
}

static dq_status read_metadata(const struct import *import, const struct found_file *file,
                               json_t *document, struct run *run, struct dq_error *err)
{
    const char *dialect = NULL, *report = NULL;
    const json_t *schema = metadata_schema(document, &dialect);
    DQ_TRY(imported_set_schema(run, schema, dialect, err));
    run_settle(run);
    if (file->report) {
        DQ_TRY(read_text(run, file->report, &report, err));
        dq_status rc = read_failure_report(report, run, err);
        if (rc != DQ_OK)
            dq_error_prefix(err, "with %s", file->report);
        DQ_TRY(rc);
    }
    if (!run->asset)
        DQ_TRY(name_asset(file, report, run, err));
    run->time = import->request->time ? import->time : file->time;
    return set_origin(run, "metadata", file->path,
                      json_pack("[O o o o I]", document, dq_json_from_text(report),
                                dq_json_from_text(run->asset), dq_json_from_text(run->partition),
                                (json_int_t)import->time),
                      err);
}

static dq_status read_run(const struct import *import, const struct found_file *file,
                          struct run *run, struct dq_error *err)
{
    const char *text = NULL;
    json_t *document = NULL;
    run->version = DQVIEW_VERSION;
    run->asset = import->request->asset;
    run->partition = import->request->partition;
    DQ_TRY(read_text(run, file->path, &text, err));
    dq_status rc = dq_json_parse(bytes_of(text), &document, err);
    if (rc == DQ_OK && !arena_keep(&run->arena, document))
        return dq_no_memory(err);
    if (rc == DQ_OK)
        rc = (file->kind == FOUND_RESULT ? read_result : read_metadata)(import, file, document, run,
                                                                        err);
    if (rc != DQ_OK)
        dq_error_prefix(err, "%s", file->path);
    return rc;
}

static dq_status record(const struct import *import, struct run *run, struct dq_error *err)
{
    const struct import_request *request = import->request;
    int64_t known = 0;
    DQ_TRY(history_find_import(
        import->history, dq_json_text(dq_json_member(dq_json_member(run->extra, "imported"), "id")),
        &known, err));
    if (known)
        return request->listen(request->context, IMPORT_KNOWN, NULL, NULL, err);
    DQ_TRY(history_record(import->history, run, false, err));
    return request->listen(request->context, IMPORT_ADDED, run, NULL, err);
}

static dq_status import_file(const struct import *import, const struct found_file *file,
                             struct dq_error *err)
{
    const struct import_request *request = import->request;
    DQ_TRY(progress_check(request->progress, err));
    if (file->kind == FOUND_REPORT)
        return DQ_OK;
    if (file->why)
        return request->listen(request->context,
                               file->kind == FOUND_OTHER ? IMPORT_PASSED_OVER : IMPORT_BROKEN, NULL,
                               file->why, err);
    struct run *run = run_new();
    struct dq_error fault;
    dq_status rc = run ? read_run(import, file, run, &fault) : DQ_NO_MEMORY;
    if (rc == DQ_OK)
        rc = record(import, run, err);
    else if (rc == DQ_NO_MEMORY)
        rc = dq_no_memory(err);
    else
        rc = request->listen(request->context, IMPORT_BROKEN, NULL, fault.message, err);
    run_free(run);
    return rc;
}

dq_status import_results(struct history *history, const struct import_request *request,
                         struct dq_error *err)
{
    struct import import = {.history = history, .request = request};
    if (request->time && !label_time(request->time, &import.time))
        return dq_fail(err, "'%s' is no time such as 2026-12-01T04:05:00Z", request->time);
    struct inventory inventory = {0};
    dq_status rc = inventory_take(&inventory, request, err);
    for (size_t i = 0; rc == DQ_OK && i < inventory_count(&inventory); i++)
        rc = import_file(&import, inventory_file(&inventory, i), err);
    inventory_free(&inventory);
    return rc;
}
