/* A DuckDB file as a kind of location. */
#include <stdlib.h>
#include <unistd.h>

#include "engine/formats/arrow/arrow_stream.h"
#include "engine/formats/reader.h"
#include "engine/io/apart.h"
#include "engine/io/files.h"
#include "engine/sources/databases/duckdb_scan.h"
#include "engine/sources/file_versions.h"
#include "engine/sources/signature.h"
#include "model/base/url.h"

enum { DEFAULT_TIMEOUT = 10, FIRST_MEMORY = 64 << 20, MEMORY_FACTOR = 4 };

/* A name spares the look inside, which would drop the locks that this process has on the file. */
static dq_status confirm(const struct source_request *request, bool *out, struct dq_error *err)
{
    (void)err;
    const char *path = request->location.paths[0], *extension = strrchr(path_name(path), '.');
    struct stat about;
    if (extension && strcasecmp(extension, ".duckdb") == 0)
        *out = stat(path, &about) != 0 || !S_ISDIR(about.st_mode);
    else
        *out = file_signature(request->vfs, path) == SIGNED_DUCKDB;
    return DQ_OK;
}

static dq_status take_version(const struct source_request *request, struct location_version *out,
                              struct dq_error *err)
{
    const char *path = request->location.paths[0];
    if (path_is_url(path))
        return dq_fail(err, "%s: a DuckDB file must be on this machine", path);
    *out = (struct location_version){0};
    return file_add_to_version(path, ".wal", out, err);
}

/* --- Reading */

struct receiving {
    struct duckdb_scan scan;
    struct spooled_source *source;
    struct buffer columns; /* of struct source_column */
    struct row_sum sum;
};

static dq_status add_column(struct receiving *receiving, const char *message, struct dq_error *err)
{
    struct arena *arena = &receiving->source->base.arena;
    struct source_column column = {.name = arena_strdup(arena, message)};
    DQ_TRY(type_parse(arena, message + strlen(message) + 1, &column.type, err));
    buffer_append(&receiving->columns, &column, sizeof column);
    return column.name ? buffer_status(&receiving->columns, err) : dq_no_memory(err);
}

static dq_status receive(void *context, uint32_t tag, struct bytes message, struct dq_error *err)
{
    struct receiving *receiving = context;
    size_t column = 0;
    switch (tag) {
    case DUCKDB_COLUMN:
        return add_column(receiving, message.data, err);
    case DUCKDB_UNREADABLE:
        bytes_take(&message, &column, sizeof column);
        ((struct source_column *)receiving->columns.data)[column].has_unreadable = true;
        return DQ_OK;
    case DUCKDB_SUM:
        bytes_take(&message, &receiving->sum, sizeof receiving->sum);
        return DQ_OK;
    default:
        return spooled_add(receiving->source, message, tag, err);
    }
}

static dq_status read_once(const struct duckdb_scan *scan, const struct source_request *request,
                           struct source **out, struct dq_error *err)
{
    struct receiving receiving = {.scan = *scan, .source = calloc(1, sizeof *receiving.source)};
    if (!receiving.source)
        return dq_no_memory(err);
    struct source *source = &receiving.source->base;
    spooled_begin(receiving.source, arrow_block_decode, request->location.paths[0], NULL);
    dq_status rc = apart_run(
        &(struct apart_call){duckdb_scan_send, receive, &receiving, request->progress}, err);
    source->n_columns = receiving.columns.size / sizeof *source->columns;
    source->columns =
        (void *)arena_copy(&source->arena, receiving.columns.data, receiving.columns.size);
    buffer_free(&receiving.columns);
    if (rc == DQ_OK && !source->columns)
        rc = dq_no_memory(err);
    if (rc == DQ_OK && scan->reads_rows)
        rc = row_sum_finish(&receiving.sum, source, request->fingerprint, err);
    if (!scan->reads_rows)
        source->rows = -1;
    return source_finish(source, rc == DQ_OK ? database_finish_columns(source, request, err) : rc,
                         out);
}

/* DuckDB keeps what it has read for as long as its limit allows, so that starts low. Only a wide
 * table or a hungry query is read again with more. */
static dq_status read_within_memory(struct duckdb_scan *scan, const struct source_request *request,
                                    struct source **out, struct dq_error *err)
{
    size_t machine = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    for (scan->setting.memory = FIRST_MEMORY;; scan->setting.memory *= MEMORY_FACTOR) {
        dq_status rc = read_once(scan, request, out, err);
        if (rc != DQ_INVALID || !strstr(err->message, "Out of Memory Error") ||
            scan->setting.memory * MEMORY_FACTOR > machine)
            return rc;
    }
}

static bool may_quote_value(const char *message)
{
    return strstr(message, "Conversion Error") || strstr(message, "Invalid Input Error") ||
           strstr(message, "Out of Range Error");
}

static dq_status read_table(const struct source_request *request, bool sends_rows,
                            struct source **out, struct dq_error *err)
{
    const char *path = request->location.paths[0], *marker = NULL;
    struct arena arena = {0};
    DQ_TRY(take_version(request, &(struct location_version){0}, err));
    DQ_TRY(progress_check_contact(request->progress, NULL, err));
    char *real = realpath(path, NULL);
    struct duckdb_scan scan = {
        .setting = {.path = real,
                    .patience = {request->timeout ? request->timeout
                                                  : database_timeout(DEFAULT_TIMEOUT),
                                 NULL}},
        .location = &request->location,
        .reads_rows = !request->structure_only,
        .sends_rows = sends_rows};
    dq_status rc = real ? database_check_location(&request->location, err) : dq_no_memory(err);
    if (rc == DQ_OK)
        rc = file_write_private(&arena, "duckdb", bytes_of(""), &marker, err);
    scan.setting.scratch = marker ? path_folder(&arena, marker) : NULL;
    if (rc == DQ_OK)
        rc = read_within_memory(&scan, request, out, err);
    file_remove_private(marker);
    if (rc == DQ_INVALID && !database_may_quote(request) && may_quote_value(err->message))
        dq_error_set(err, "a value does not suit the query");
    if (rc == DQ_INVALID || rc == DQ_IO)
        dq_error_prefix(err, "%s", path);
    arena_free(&arena);
    free(real);
    return rc;
}

static dq_status open_table(const struct source_request *request, struct source **out,
                            struct dq_error *err)
{
    return read_table(request, true, out, err);
}

static dq_status take_fingerprint(const struct source_request *request, struct fingerprint *out,
                                  struct dq_error *err)
{
    return database_survey(read_table, request, out, err);
}

static dq_status reach(const struct source_request *request, struct dq_error *err)
{
    return database_survey(read_table, request, NULL, err);
}

const struct location_kind duckdb_kind = {
    .claims = location_is_one_path,
    .confirm = confirm,
    .open = open_table,
    .has_types = true,
    .is_hashed_on_open = true,
    .resolve = location_resolve_paths,
    .version = take_version,
    .fingerprint = take_fingerprint,
    .reach = reach,
    .audience = files_audience,
    .partitions = database_partitions,
};
