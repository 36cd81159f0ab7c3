#include "engine/sources/sqlite_query.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine/io/sqlite_link.h"
#include "engine/sources/databases/query_text.h"
#include "engine/sources/databases/tables.h"

enum { DEFAULT_TIMEOUT = 60 };

static bool may_write(const char *path)
{
    return faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0;
}

/* Reading a database in WAL mode takes a log and an index beside it. SQLite creates them if it
 * must, but only a connection that may write can take the lock under which they are removed. */
static dq_status choose_guard(struct sqlite_query *query, struct dq_error *err)
{
    char real[PATH_MAX];
    if (sqlite_kind_of(query->link.path) != SQLITE_WITH_LOG || !realpath(query->link.path, real))
        return DQ_OK;
    query->log = sqlite3_mprintf("%s-wal", real);
    query->index = sqlite3_mprintf("%s-shm", real);
    if (!query->log || !query->index)
        return dq_no_memory(err);
    bool can_tidy = may_write(real) && may_write(dirname(real));
    if (access(query->log, F_OK) != 0)
        query->guard = can_tidy ? GUARD_OWN_LOG : GUARD_NO_LOG;
    else if (can_tidy && access(query->index, F_OK) != 0)
        query->guard = GUARD_OWN_INDEX;
    return DQ_OK;
}

/* It is held until the connection closes. */
static int lock_file(const struct sqlite_query *query, int level)
{
    sqlite3_file *file = NULL;
    sqlite3_file_control(query->link.db, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    return file && file->pMethods ? file->pMethods->xLock(file, level) : SQLITE_CANTOPEN;
}

static dq_status set_guard(struct sqlite_query *query, struct dq_error *err)
{
    struct sqlite_link *link = &query->link;
    int code = SQLITE_OK;
    if (query->guard == GUARD_OWN_INDEX) /* the log is not ours to fold into the database */
        sqlite3_db_config(link->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    for (int tries = 0; query->guard == GUARD_NO_LOG; tries++) {
        code = lock_file(query, SQLITE_LOCK_SHARED);
        if (code != SQLITE_BUSY || !patience_wait(&link->patience, tries))
            break;
    }
    DQ_TRY(link_status(link, code, err));
    return link_run(link, err, "PRAGMA query_only = 1");
}

static dq_status connect_to(struct sqlite_query *query, struct dq_error *err)
{
    struct sqlite_link *link = &query->link;
    struct buffer uri = {0};
    DQ_TRY(choose_guard(query, err));
    buffer_puts(&uri, *link->path == '/' ? "file://" : "file:./");
    for (const char *c = link->path; *c; c++)
        buffer_printf(&uri, strchr("%?#", *c) ? "%%%02X" : "%c", *c);
    buffer_puts(&uri, query->guard == GUARD_NO_LOG ? "?immutable=1" : "");
    bool tidies = query->guard == GUARD_OWN_LOG || query->guard == GUARD_OWN_INDEX;
    int flags = (tidies ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY) | SQLITE_OPEN_URI;
    dq_status rc = uri.failed ? dq_no_memory(err) : link_open(link, buffer_text(&uri), flags, err);
    buffer_free(&uri);
    DQ_TRY(rc);
    sqlite3_db_config(link->db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_limit(link->db, SQLITE_LIMIT_ATTACHED, 0);
    return set_guard(query, err);
}

/* Words the code that a statement ended with, which means nothing if a writer came. */
static dq_status ending_status(const struct sqlite_query *query, int code, struct dq_error *err)
{
    if (query->guard == GUARD_NO_LOG && access(query->log, F_OK) == 0)
        return dq_fail(err, "%s: the database changed while it was read", query->link.path);
    return link_status(&query->link, code, err);
}

static dq_status prepare(struct sqlite_query *query, const char *sql, struct dq_error *err)
{
    const char *rest = NULL;
    sqlite3_finalize(query->rows);
    int code = sqlite3_prepare_v2(query->link.db, sql, -1, &query->rows, &rest);
    DQ_TRY(ending_status(query, code, err));
    if (!query->rows || !sqlite3_stmt_readonly(query->rows) ||
        sqlite3_column_count(query->rows) == 0 || rest[strspn(rest, " \t\r\n;")])
        return dq_fail(err, "%s: the query must be one SELECT", query->link.path);
    return DQ_OK;
}

static dq_status list_tables(struct sqlite_query *query, json_t *tables, struct dq_error *err)
{
    DQ_TRY(prepare(query,
                   "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')"
                   " AND name NOT LIKE 'sqlite\\_%' ESCAPE '\\' ORDER BY name",
                   err));
    for (;;) {
        bool has_row = false;
        struct bytes name;
        DQ_TRY(sqlite_query_step(query, &has_row, err));
        if (!has_row)
            return DQ_OK;
        DQ_TRY(sqlite_query_bytes(query, 0, &name, err));
        DQ_TRY(dq_json_push(tables, json_pack("[o]", dq_json_from_bytes(name)), err));
    }
}

static dq_status name_database(const struct sqlite_query *query, dq_status rc, struct dq_error *err)
{
    if (rc == DQ_INVALID)
        dq_error_prefix(err, "%s", query->link.path);
    return rc;
}

static dq_status prepare_table(struct sqlite_query *query, struct arena *arena, const char *asked,
                               struct dq_error *err)
{
    json_t *tables = arena_keep(arena, json_array());
    const json_t *table = NULL;
    DQ_TRY(tables ? list_tables(query, tables, err) : dq_no_memory(err));
    DQ_TRY(name_database(query, table_choose(tables, asked, &table, err), err));
    const char *sql = table_statement(arena, table);
    return sql ? prepare(query, sql, err) : dq_no_memory(err);
}

static dq_status prepare_query(struct sqlite_query *query, struct arena *arena,
                               const struct location *location, struct dq_error *err)
{
    struct query_text text;
    struct buffer written = {0};
    DQ_TRY(name_database(query, query_text_read(arena, location, SQL_SQLITE, &text, err), err));
    query_text_write(&written, &text, "?", "");
    const char *sql = arena_take_text(arena, &written);
    /* Otherwise a misspelt "column" would silently be a text. */
    sqlite3_db_config(query->link.db, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    DQ_TRY(sql ? prepare(query, sql, err) : dq_no_memory(err));
    for (size_t i = 0; i < text.n_values; i++) {
        int code = sqlite3_bind_text(query->rows, (int)i + 1, text.values[i], -1, SQLITE_TRANSIENT);
        DQ_TRY(link_status(&query->link, code, err));
    }
    return DQ_OK;
}

dq_status sqlite_query_open(struct sqlite_query *query, const char *path,
                            const struct source_request *request, struct dq_error *err)
{
    struct patience patience = {request->timeout ? request->timeout : DEFAULT_TIMEOUT,
                                request->progress};
    *query = (struct sqlite_query){.link = {.path = path, .patience = patience}};
    DQ_TRY(connect_to(query, err));
    struct arena arena = {0};
    dq_status rc = request->location.query
                       ? prepare_query(query, &arena, &request->location, err)
                       : prepare_table(query, &arena, request->location.table, err);
    arena_free(&arena);
    return rc;
}

dq_status sqlite_query_step(struct sqlite_query *query, bool *has_row, struct dq_error *err)
{
    int code = sqlite3_step(query->rows);
    *has_row = code == SQLITE_ROW;
    return *has_row ? DQ_OK : ending_status(query, code, err);
}

dq_status sqlite_query_bytes(struct sqlite_query *query, int column, struct bytes *out,
                             struct dq_error *err)
{
    bool is_blob = sqlite3_column_type(query->rows, column) == SQLITE_BLOB;
    out->data = is_blob ? sqlite3_column_blob(query->rows, column)
                        : (const char *)sqlite3_column_text(query->rows, column);
    if (!out->data && sqlite3_errcode(query->link.db) == SQLITE_NOMEM)
        return dq_no_memory(err);
    out->size = (size_t)sqlite3_column_bytes(query->rows, column);
    return DQ_OK;
}

void sqlite_query_close(struct sqlite_query *query)
{
    sqlite3_finalize(query->rows);
    /* Every other connection holds a shared lock. */
    if (query->guard == GUARD_OWN_INDEX && query->link.db &&
        lock_file(query, SQLITE_LOCK_SHARED) == SQLITE_OK &&
        lock_file(query, SQLITE_LOCK_EXCLUSIVE) == SQLITE_OK)
        unlink(query->index);
    sqlite3_close(query->link.db);
    sqlite3_free(query->log);
    sqlite3_free(query->index);
    *query = (struct sqlite_query){0};
}
