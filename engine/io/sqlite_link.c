#include "engine/io/sqlite_link.h"

#include <stdarg.h>

#include "engine/io/files.h"

dq_status link_status(const struct sqlite_link *link, int code, struct dq_error *err)
{
    code &= 0xFF;
    if (code == SQLITE_OK || code == SQLITE_DONE || code == SQLITE_ROW)
        return DQ_OK;
    if (code == SQLITE_NOMEM)
        return dq_no_memory(err);
    if (code == SQLITE_INTERRUPT)
        return dq_cancelled(err);
    if (code == SQLITE_BUSY)
        return patience_fail(&link->patience, link->path, err);
    if (code == SQLITE_READONLY && sqlite3_extended_errcode(link->db) == SQLITE_READONLY_ROLLBACK)
        return dq_fail(err,
                       "%s: a writer stopped in the middle of a transaction and left its journal; "
                       "query the database once with `sqlite3`, which rolls that back",
                       link->path);
    dq_error_set(err, "%s: %s", link->path, sqlite3_errmsg(link->db));
    return code == SQLITE_FULL || code == SQLITE_IOERR ? DQ_IO : DQ_INVALID;
}

dq_status link_open(struct sqlite_link *link, const char *file, int flags, struct dq_error *err)
{
    enum { STEPS_BETWEEN_CANCEL_CHECKS = 10000 };
    DQ_TRY(path_refuse_stream(link->path, err));
    int code = sqlite3_open_v2(file, &link->db, flags | SQLITE_OPEN_NOMUTEX, NULL);
    DQ_TRY(link_status(link, code, err));
    sqlite3_busy_handler(link->db, patience_wait, &link->patience);
    sqlite3_progress_handler(link->db, STEPS_BETWEEN_CANCEL_CHECKS, progress_is_cancelled,
                             link->patience.progress);
    return DQ_OK;
}

static dq_status prepare_formatted(const struct sqlite_link *link, sqlite3_stmt **out,
                                   const char *format, va_list args, struct dq_error *err)
{
    char *sql = sqlite3_vmprintf(format, args);
    int code = sql ? sqlite3_prepare_v2(link->db, sql, -1, out, NULL) : SQLITE_NOMEM;
    sqlite3_free(sql);
    return link_status(link, code, err);
}

dq_status link_prepare(const struct sqlite_link *link, sqlite3_stmt **out, struct dq_error *err,
                       const char *format, ...)
{
    va_list args;
    va_start(args, format);
    dq_status rc = prepare_formatted(link, out, format, args, err);
    va_end(args);
    return rc;
}

dq_status link_run(const struct sqlite_link *link, struct dq_error *err, const char *format, ...)
{
    sqlite3_stmt *statement = NULL;
    va_list args;
    va_start(args, format);
    dq_status rc = prepare_formatted(link, &statement, format, args, err);
    va_end(args);
    if (rc == DQ_OK)
        rc = link_status(link, sqlite3_step(statement), err);
    sqlite3_finalize(statement);
    return rc;
}

static json_t *value_to_json(sqlite3_stmt *statement, int column)
{
    int type = sqlite3_column_type(statement, column);
    if (type == SQLITE_NULL)
        return json_null();
    if (type == SQLITE_INTEGER)
        return json_integer(sqlite3_column_int64(statement, column));
    const char *text = (const char *)sqlite3_column_text(statement, column);
    return text ? dq_json_from_text(text) : NULL;
}

static dq_status collect(const struct sqlite_link *link, sqlite3_stmt *statement, json_t *rows,
                         struct dq_error *err)
{
    int code = SQLITE_OK;
    while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
        json_t *row = json_array();
        bool failed = json_array_append_new(rows, row) != 0;
        for (int i = 0; !failed && i < sqlite3_column_count(statement); i++)
            failed = json_array_append_new(row, value_to_json(statement, i)) != 0;
        if (failed)
            return dq_no_memory(err);
    }
    return link_status(link, code, err);
}

dq_status link_rows(const struct sqlite_link *link, struct arena *arena, const json_t **out,
                    struct dq_error *err, const char *format, ...)
{
    json_t *rows = arena_keep(arena, json_array());
    if (!(*out = rows))
        return dq_no_memory(err);
    sqlite3_stmt *statement = NULL;
    va_list args;
    va_start(args, format);
    dq_status rc = prepare_formatted(link, &statement, format, args, err);
    va_end(args);
    if (rc == DQ_OK)
        rc = collect(link, statement, rows, err);
    sqlite3_finalize(statement);
    return rc;
}

const char *rows_text(const json_t *rows, size_t row, size_t column)
{
    return dq_json_text(json_array_get(json_array_get(rows, row), column));
}

int64_t rows_number(const json_t *rows, size_t row, size_t column)
{
    return json_integer_value(json_array_get(json_array_get(rows, row), column));
}

void sql_put_names(struct buffer *out, const json_t *names)
{
    for (size_t i = 0; i < json_array_size(names); i++) {
        buffer_puts(out, i ? ", " : "");
        buffer_put_name(out, dq_json_text(json_array_get(names, i)));
    }
}
