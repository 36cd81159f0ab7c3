#include "engine/workflows/import/import.h"

#include "engine/io/files.h"
#include "engine/workflows/import/arrival.h"
#include "engine/workflows/import/readers.h"
#include "model/base/members.h"
#include "model/base/version.h"
#include "model/run/origin.h"
#include "model/triage/label.h"

struct import {
    struct history *history;
    const struct import_request *request;
    int64_t time; /* the request's, if it gives one */
    struct inventory inventory;
};

static dq_status read_text(const struct import *import, const struct found_file *file,
                           struct run *run, const char **out, struct dq_error *err)
{
    struct buffer text = {0};
    dq_status rc = inventory_read(&import->inventory, file, &text, err);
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
    return imported_set_origin(run, arena_printf(&run->arena, "%016llx", (unsigned long long)hash),
                               tool, path, err);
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
    const char *suite = member_text(run->labels, "suite");
    const char *other = member_text(earlier->schema, "name");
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
    const char *name = member_text(run->schema, "name");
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
        DQ_TRY(read_text(import, file->report, run, &report, err));
        dq_status rc = read_failure_report(report, run, err);
        if (rc != DQ_OK)
            dq_error_prefix(err, "with %s", file->report->path);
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

/* As a validation spells it, so that one name is one asset. False if memory runs out. */
static bool spell_name(struct run *run, const char **name)
{
    return !*name || (*name = dq_json_text(arena_keep(&run->arena, dq_json_from_text(*name))));
}

static dq_status read_foreign(const struct import *import, const struct found_file *file,
                              struct run *run, struct dq_error *err)
{
    const char *text = NULL;
    json_t *document = NULL;
    run->version = DQVIEW_VERSION;
    run->asset = import->request->asset;
    run->partition = import->request->partition;
    if (!spell_name(run, &run->asset) || !spell_name(run, &run->partition))
        return dq_no_memory(err);
    DQ_TRY(read_text(import, file, run, &text, err));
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

static dq_status read_parcel(const struct import *import, const struct found_file *file,
                             struct parcel *parcel, struct dq_error *err)
{
    if (file->kind != FOUND_RUN)
        return read_foreign(import, file, parcel->run, err);
    struct buffer contents = {0};
    dq_status rc = inventory_read(&import->inventory, file, &contents, err);
    if (rc == DQ_OK &&
        (rc = arrival_read(buffer_bytes(&contents), file, import->request, parcel, err)) != DQ_OK)
        dq_error_prefix(err, "%s", file->path);
    buffer_free(&contents);
    return rc;
}

/* A history that refuses one run may well take the next. */
static dq_status record(const struct import *import, const struct found_file *file,
                        struct parcel parcel, struct dq_error *err)
{
    const struct import_request *request = import->request;
    int64_t known = 0;
    bool is_new = false;
    const char *remark = NULL;
    DQ_TRY(history_find_import(import->history, run_origin(parcel.run), &known, err));
    dq_status rc =
        known ? DQ_OK
              : history_record_once(import->history, parcel.run, parcel.replace, &is_new, err);
    if (rc == DQ_INVALID) {
        struct dq_error fault = *err;
        dq_error_prefix(&fault, "%s: the run was not recorded", file->path);
        return request->listen(request->context, IMPORT_BROKEN, NULL, fault.message, err);
    }
    DQ_TRY(rc);
    if (!is_new)
        return request->listen(request->context, IMPORT_KNOWN, NULL, NULL, err);
    if (file->kind == FOUND_RUN)
        DQ_TRY(arrival_remark(import->history, file, parcel.run, &remark, err));
    return request->listen(request->context, IMPORT_ADDED, parcel.run, remark, err);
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
    struct parcel parcel = {.run = run_new()};
    struct dq_error fault;
    dq_status rc = parcel.run ? read_parcel(import, file, &parcel, &fault) : DQ_NO_MEMORY;
    if (rc == DQ_OK)
        rc = record(import, file, parcel, err);
    else if (rc == DQ_NO_MEMORY)
        rc = dq_no_memory(err);
    else
        rc = request->listen(request->context, IMPORT_BROKEN, NULL, fault.message, err);
    run_free(parcel.run);
    return rc;
}

dq_status import_results(struct history *history, const struct import_request *request,
                         struct dq_error *err)
{
    struct import import = {.history = history, .request = request};
    if (request->time && !label_time(request->time, &import.time))
        return dq_fail(err, "'%s' is no time such as 2026-12-01T04:05:00Z", request->time);
    struct inventory *inventory = &import.inventory;
    dq_status rc = inventory_take(inventory, history, request, err);
    for (size_t i = 0; rc == DQ_OK && i < inventory_count(inventory); i++)
        rc = import_file(&import, inventory_file(inventory, i), err);
    inventory_free(inventory);
    return rc;
}
