#include "db/sql.h"

#include <assert.h>

/* About 30,000 years, so that arithmetic on a damaged time cannot overflow. */
#define TIME_LIMIT (INT64_C(1) << 40)

enum { PARSED_LIMIT = 256 << 10 }; /* bytes of text */

struct prepared {
    const char *text;
    sqlite3_stmt *statement;
};

struct sql_value sql_int(int64_t value)
{
    return (struct sql_value){.kind = VALUE_INTEGER, .integer = value};
}

struct sql_value sql_hash(uint64_t value)
{
    return sql_int((int64_t)value);
}

struct sql_value sql_count(int64_t count)
{
    return count == COUNT_UNKNOWN ? sql_text(NULL) : sql_int(count);
}

struct sql_value sql_id(int64_t id)
{
    return id == 0 ? sql_text(NULL) : sql_int(id);
}

struct sql_value sql_real(double value)
{
    return (struct sql_value){.kind = VALUE_REAL, .real = value};
}

struct sql_value sql_text(const char *text)
{
    return (struct sql_value){.kind = text ? VALUE_TEXT : VALUE_NULL,
                              .bytes = bytes_of(text ? text : "")};
}

struct sql_value sql_blob(struct bytes blob)
{
    return (struct sql_value){.kind = blob.data ? VALUE_BLOB : VALUE_NULL, .bytes = blob};
}

struct sql_value sql_json(const json_t *json)
{
    return (struct sql_value){.kind = json ? VALUE_JSON : VALUE_NULL, .json = json};
}

dq_status sql_damaged(const struct history *history, const char *what, struct dq_error *err)
{
    return dq_fail(err, "%s: the history is damaged: %s", history->path, what);
}

static const char *cause_of(const struct history *history, int code)
{
    int system_error = sqlite3_system_errno(history->db);
    if (code == SQLITE_READONLY_ROLLBACK)
        return "a write was interrupted, and undoing it needs write access to the file and its "
               "folder";
    if (code == SQLITE_READONLY_DIRECTORY)
        return "its folder is read-only";
    switch (code & 0xff) {
    case SQLITE_READONLY:
        return "the history is read-only";
    case SQLITE_BUSY:
        return "another process has kept the history locked for too long";
    case SQLITE_FULL:
        return "the disk is full";
    case SQLITE_CANTOPEN:
    case SQLITE_IOERR:
        return system_error ? strerror(system_error) : sqlite3_errstr(code);
    default:
        return sqlite3_errmsg(history->db);
    }
}

bool sql_is_cancelled(const struct history *history)
{
    return history->cancel && *history->cancel;
}

static dq_status word_failure(const struct history *history, int code, struct dq_error *err)
{
    int primary = code & 0xff;
    if (primary == SQLITE_NOMEM || code == SQLITE_IOERR_NOMEM)
        return dq_no_memory(err);
    if ((primary == SQLITE_BUSY || primary == SQLITE_INTERRUPT) && sql_is_cancelled(history))
        return dq_cancelled(err);
    if (primary == SQLITE_CORRUPT || primary == SQLITE_NOTADB)
        return sql_damaged(history, sqlite3_errmsg(history->db), err);
    dq_error_set(err, "%s: %s", history->path, cause_of(history, code));
    return DQ_IO;
}

dq_status sql_outcome(struct history *history, int code, struct dq_error *err)
{
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE)
        return DQ_OK;
    /* Another reader of a private copy could free SQLite's message meanwhile. */
    sqlite3_mutex *turn = history->copy ? sqlite3_db_mutex(history->db) : NULL;
    sqlite3_mutex_enter(turn);
    dq_status status = word_failure(history, code, err);
    sqlite3_mutex_leave(turn);
    return status;
}

static int prepare(struct history *history, const char *text, sqlite3_stmt **out)
{
    const struct prepared *known = (const struct prepared *)history->statements.data;
    for (size_t i = 0; i < history->statements.size / sizeof *known; i++) {
        if (known[i].text == text) {
            *out = known[i].statement;
            return SQLITE_OK;
        }
    }
    if (!buffer_reserve(&history->statements, sizeof *known))
        return SQLITE_NOMEM;
    int code = sqlite3_prepare_v2(history->db, text, -1, out, NULL);
    if (code == SQLITE_OK)
        buffer_append(&history->statements, &(struct prepared){text, *out}, sizeof *known);
    return code;
}

void sql_forget(struct history *history)
{
    const struct prepared *known = (const struct prepared *)history->statements.data;
    for (size_t i = 0; i < history->statements.size / sizeof *known; i++)
        sqlite3_finalize(known[i].statement);
    buffer_free(&history->statements);
    json_decref(history->parsed);
    history->parsed = NULL;
}

static int bind_json(sqlite3_stmt *statement, int at, const json_t *json)
{
    struct buffer text = {0};
    dq_json_write(&text, json, DQ_JSON_COMPACT);
    int code = text.failed ? SQLITE_NOMEM
                           : sqlite3_bind_text64(statement, at, text.data, text.size,
                                                 SQLITE_TRANSIENT, SQLITE_UTF8);
    buffer_free(&text);
    return code;
}

static int bind_value(sqlite3_stmt *statement, int at, const struct sql_value *value)
{
    switch (value->kind) {
    case VALUE_INTEGER:
        return sqlite3_bind_int64(statement, at, value->integer);
    case VALUE_REAL:
        return sqlite3_bind_double(statement, at, value->real);
    case VALUE_TEXT:
        return sqlite3_bind_text64(statement, at, value->bytes.data, value->bytes.size,
                                   SQLITE_STATIC, SQLITE_UTF8);
    case VALUE_BLOB:
        return sqlite3_bind_blob64(statement, at, value->bytes.data, value->bytes.size,
                                   SQLITE_STATIC);
    case VALUE_JSON:
        return bind_json(statement, at, value->json);
    default:
        return sqlite3_bind_null(statement, at);
    }
}

struct query query_start(struct history *history, struct arena *arena, struct sql sql,
                         struct dq_error *err)
{
    struct query query = {.history = history, .arena = arena, .err = err};
    int code = prepare(history, sql.text, &query.statement);
    for (size_t i = 0; code == SQLITE_OK && i < sql.n_values; i++)
        code = bind_value(query.statement, (int)i + 1, &sql.values[i]);
    query.status = sql_outcome(history, code, err);
    return query;
}

bool query_next(struct query *query)
{
    if (query->status != DQ_OK)
        return false;
    int code = sqlite3_step(query->statement);
    query->status = sql_outcome(query->history, code, query->err);
    query->column = 0;
    return code == SQLITE_ROW;
}

dq_status query_end(struct query *query)
{
    if (query->statement) {
        int code = sqlite3_reset(query->statement);
        sqlite3_clear_bindings(query->statement);
        if (query->status == DQ_OK)
            query->status = sql_outcome(query->history, code, query->err);
    }
    buffer_free(&query->items);
    return query->status;
}

static void fail_on_memory(struct query *query)
{
    if (query->status == DQ_OK)
        query->status = dq_no_memory(query->err);
}

static void fail_on_value(struct query *query)
{
    if (query->status == DQ_OK)
        query->status = sql_damaged(query->history, "it holds an impossible value", query->err);
}

static bool skip_null(struct query *query)
{
    bool null = sqlite3_column_type(query->statement, query->column) == SQLITE_NULL;
    query->column += null;
    return null;
}

int64_t query_int(struct query *query)
{
    return sqlite3_column_int64(query->statement, query->column++);
}

uint64_t query_hash(struct query *query)
{
    return (uint64_t)query_int(query);
}

int64_t query_within(struct query *query, int64_t lowest, int64_t highest)
{
    int64_t value = query_int(query);
    if (value >= lowest && value <= highest)
        return value;
    fail_on_value(query);
    return 0;
}

int64_t query_count(struct query *query)
{
    return skip_null(query) ? COUNT_UNKNOWN : query_within(query, 0, INT64_MAX);
}

int query_enum(struct query *query, int last)
{
    return (int)query_within(query, 0, last);
}

int64_t query_time(struct query *query)
{
    return query_within(query, -TIME_LIMIT, TIME_LIMIT);
}

int32_t query_micros(struct query *query)
{
    return (int32_t)query_within(query, MICROS_MISDATED, 999999);
}

double query_real(struct query *query)
{
    return sqlite3_column_double(query->statement, query->column++);
}

/* Valid until the next row; `data` is NULL for NULL. */
static struct bytes borrow(struct query *query)
{
    if (skip_null(query))
        return (struct bytes){0};
    const char *data = sqlite3_column_blob(query->statement, query->column);
    if (!data && sqlite3_errcode(query->history->db) == SQLITE_NOMEM)
        fail_on_memory(query);
    size_t size = (size_t)sqlite3_column_bytes(query->statement, query->column++);
    return data ? (struct bytes){data, size} : bytes_of("");
}

struct bytes query_blob(struct query *query)
{
    struct bytes stored = borrow(query);
    if (!stored.data)
        return stored;
    const char *copy = arena_copy(query->arena, stored.data, stored.size);
    if (!copy)
        fail_on_memory(query);
    return (struct bytes){copy, copy ? stored.size : 0};
}

const char *query_text(struct query *query)
{
    return query_blob(query).data;
}

const char *query_name(struct query *query)
{
    const char *text = query_text(query);
    if (!text)
        fail_on_value(query);
    return text ? text : "";
}

dq_status sql_parse_json(const struct history *history, struct arena *arena, struct bytes text,
                         json_t **out, struct dq_error *err)
{
    json_t *json = NULL;
    dq_status status = dq_json_parse(text, &json, err);
    if (status == DQ_INVALID)
        return sql_damaged(history, "it holds broken JSON", err);
    DQ_TRY(status);
    *out = arena_keep(arena, json);
    return *out ? DQ_OK : dq_no_memory(err);
}

json_t *query_json(struct query *query)
{
    struct bytes text = borrow(query);
    json_t *json = NULL;
    if (text.data && query->status == DQ_OK)
        query->status = sql_parse_json(query->history, query->arena, text, &json, query->err);
    return json;
}

/* Without memory to keep it, it is only parsed again. */
static void keep_parsed(struct history *history, struct bytes text, json_t *json)
{
    if (!history->parsed || history->parsed_size > PARSED_LIMIT) {
        json_decref(history->parsed);
        history->parsed = json_object();
        history->parsed_size = 0;
    }
    history->parsed_size += text.size;
    json_object_setn_nocheck(history->parsed, text.data, text.size, json);
}

json_t *query_shared_json(struct query *query)
{
    struct history *history = query->history;
    struct bytes text = borrow(query);
    if (!text.data || query->status != DQ_OK)
        return NULL;
    json_t *json = json_object_getn(history->parsed, text.data, text.size);
    if (!json) {
        query->status = sql_parse_json(history, query->arena, text, &json, query->err);
        keep_parsed(history, text, json);
    } else if (!(json = arena_keep(query->arena, json_incref(json)))) {
        fail_on_memory(query);
    }
    return json;
}

void query_add(struct query *query, const void *item, size_t size)
{
    buffer_append(&query->items, item, size);
    if (query->items.failed)
        fail_on_memory(query);
}

void *query_take(struct query *query, size_t size, size_t *count)
{
    void *items = arena_alloc_raw(query->arena, query->items.size / size, size);
    if (!items)
        fail_on_memory(query);
    else if (query->items.size > 0)
        memcpy(items, query->items.data, query->items.size);
    *count = query->status == DQ_OK ? query->items.size / size : 0;
    return items;
}

dq_status sql_number(struct history *history, struct sql sql, int64_t *out, struct dq_error *err)
{
    struct query query = query_start(history, NULL, sql, err);
    *out = query_next(&query) ? query_int(&query) : 0;
    return query_end(&query);
}

dq_status sql_run(struct history *history, struct sql sql, struct dq_error *err)
{
    int64_t ignored = 0;
    return sql_number(history, sql, &ignored, err);
}

dq_status sql_script(struct history *history, const char *script, struct dq_error *err)
{
    return sql_outcome(history, sqlite3_exec(history->db, script, NULL, NULL, NULL), err);
}

static dq_status begin(struct history *history, const char *statement, struct dq_error *err)
{
    if (history->depth == 0)
        DQ_TRY(sql_run(history, PLAIN_SQL(statement), err));
    history->depth++;
    return DQ_OK;
}

dq_status sql_begin_reading(struct history *history, struct dq_error *err)
{
    return begin(history, "BEGIN", err);
}

dq_status sql_begin_writing(struct history *history, struct dq_error *err)
{
    return begin(history, "BEGIN IMMEDIATE", err);
}

dq_status sql_finish(struct history *history, dq_status status, struct dq_error *err)
{
    if (--history->depth > 0)
        return status;
    assert(status != DQ_OK || history->moved.size == 0);
    buffer_free(&history->moved);
    arena_free(&history->known.arena);
    memset(&history->known, 0, sizeof history->known);
    if (status == DQ_OK)
        status = sql_run(history, PLAIN_SQL("COMMIT"), err);
    if (!sqlite3_get_autocommit(history->db))
        sqlite3_exec(history->db, "ROLLBACK", NULL, NULL, NULL);
    return status;
}
