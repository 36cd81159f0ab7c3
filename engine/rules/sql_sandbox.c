#include "engine/rules/sql_sandbox.h"

#include <stdlib.h>
#include <strings.h>

#include "model/base/calendar.h"

enum { LONGEST_VALUE = 64 << 20 };

dq_status sandbox_status(const struct sandbox *sandbox, int code, struct dq_error *err)
{
    code &= 0xFF;
    if (code == SQLITE_OK || code == SQLITE_DONE)
        return DQ_OK;
    if (code == SQLITE_NOMEM)
        return dq_no_memory(err);
    if (code == SQLITE_INTERRUPT)
        return dq_cancelled(err);
    if (sandbox->denied)
        return dq_fail(err, "the query may only read the table 'data'");
    dq_error_set(err, "%s", sqlite3_errmsg(sandbox->db));
    if (code != SQLITE_FULL && code != SQLITE_IOERR && code != SQLITE_CANTOPEN)
        return DQ_INVALID;
    dq_error_prefix(err, "the temporary database of a sql rule");
    return DQ_IO;
}

static bool may_read(struct sandbox *sandbox, const char *table, const char *column)
{
    if (strcasecmp(table, "data") == 0) {
        for (size_t i = 0; sandbox->used && i < sandbox->n_columns; i++)
            sandbox->used[i] |= strcmp(sandbox->columns[i].name, column) == 0;
        return true;
    }
    /* Counting a subquery's or a common table's rows shows as reading no column of it. */
    bool built_in = strncasecmp(table, "sqlite_", 7) == 0 || strncasecmp(table, "pragma_", 7) == 0;
    return strcasecmp(table, "json_each") == 0 || strcasecmp(table, "json_tree") == 0 ||
           (!*column && !built_in);
}

static int authorize(void *context, int action, const char *first, const char *second,
                     const char *database, const char *view)
{
    (void)database, (void)view;
    struct sandbox *sandbox = context;
    bool allowed = action == SQLITE_SELECT || action == SQLITE_RECURSIVE;
    if (action == SQLITE_READ)
        allowed = may_read(sandbox, first, second);
    if (action == SQLITE_FUNCTION)
        allowed = strcasecmp(second, "load_extension") != 0 && strncasecmp(second, "fts", 3) != 0;
    sandbox->denied |= !allowed;
    return allowed ? SQLITE_OK : SQLITE_DENY;
}

void sandbox_guard(struct sandbox *sandbox, bool guarded)
{
    sqlite3_set_authorizer(sandbox->db, guarded ? authorize : NULL, sandbox);
}

/* Runs and frees the text. */
static dq_status run_built(struct sandbox *sandbox, sqlite3_str *text, struct dq_error *err)
{
    char *sql = sqlite3_str_finish(text);
    int code = sql ? sqlite3_exec(sandbox->db, sql, NULL, NULL, NULL) : SQLITE_NOMEM;
    sqlite3_free(sql);
    return sandbox_status(sandbox, code, err);
}

/* Times compare as instants, so that a literal may have a space for the T, or an offset. */
static int compare_instants(void *unused, int a_size, const void *a_data, int b_size,
                            const void *b_data)
{
    (void)unused;
    struct bytes a = {a_data, (size_t)a_size}, b = {b_data, (size_t)b_size};
    struct moment first, second;
    if (!parse_moment(a, &first) || !parse_moment(b, &second))
        return bytes_compare(a, b);
    int64_t apart = (first.seconds - first.offset) - (second.seconds - second.offset);
    return apart != 0 ? (apart > 0) - (apart < 0) : first.nanos - second.nanos;
}

static dq_status create_table(struct sandbox *sandbox, size_t cache, struct dq_error *err)
{
    int code =
        sqlite3_create_collation(sandbox->db, "instant", SQLITE_UTF8, NULL, compare_instants);
    DQ_TRY(sandbox_status(sandbox, code, err));
    sqlite3_str *text = sqlite3_str_new(sandbox->db);
    /* SQLite sets up the JSON tables at first use, in a way that the authorizer would deny. */
    sqlite3_str_appendf(text,
                        "PRAGMA journal_mode = OFF; PRAGMA temp_store = FILE;"
                        "PRAGMA cache_size = -%lld; SELECT 1 FROM json_each('1'), json_tree('1');"
                        "CREATE TABLE data (",
                        (long long)DQ_MAX(cache / 1024, 64));
    for (size_t i = 0; i < sandbox->n_columns; i++)
        sqlite3_str_appendf(text, "%s\"%w\" %s%s", i ? ", " : "", sandbox->columns[i].name,
                            sqlite_affinity(&sandbox->columns[i].type),
                            sandbox->columns[i].type.id == TYPE_DATETIME ? " COLLATE instant" : "");
    sqlite3_str_appendall(text, sandbox->n_columns ? ")" : "\"\")");
    return run_built(sandbox, text, err);
}

static dq_status prepare_query(struct sandbox *sandbox, const char *sql, struct dq_error *err)
{
    const char *rest = NULL;
    sqlite3_stmt *second = NULL;
    sandbox_guard(sandbox, true);
    DQ_TRY(sandbox_status(sandbox, sqlite3_prepare_v2(sandbox->db, sql, -1, &sandbox->query, &rest),
                          err));
    if (!sandbox->query)
        return dq_fail(err, "the query is empty");
    int code = sqlite3_prepare_v2(sandbox->db, rest, -1, &second, NULL);
    bool alone = code == SQLITE_OK && !second;
    sqlite3_finalize(second);
    if (!alone)
        return code == SQLITE_NOMEM ? dq_no_memory(err)
                                    : dq_fail(err, "the query must be a single statement");
    if (!sqlite3_stmt_readonly(sandbox->query) || sqlite3_stmt_isexplain(sandbox->query) ||
        sqlite3_column_count(sandbox->query) == 0)
        return dq_fail(err, "the query must be a SELECT");
    if (sqlite3_bind_parameter_count(sandbox->query) > 0)
        return dq_fail(err, "the query cannot have parameters");
    return DQ_OK;
}

dq_status sandbox_open(struct sandbox *sandbox, const char *sql, size_t cache, struct dq_error *err)
{
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    DQ_TRY(sandbox_status(sandbox, sqlite3_open_v2("", &sandbox->db, flags, NULL), err));
    /* Otherwise a misspelt "column" would silently be a text. */
    sqlite3_db_config(sandbox->db, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    sqlite3_limit(sandbox->db, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_limit(sandbox->db, SQLITE_LIMIT_LENGTH, LONGEST_VALUE);
    DQ_TRY(create_table(sandbox, cache, err));
    return prepare_query(sandbox, sql, err);
}

void sandbox_close(struct sandbox *sandbox)
{
    sqlite3_finalize(sandbox->query);
    sqlite3_close(sandbox->db);
    sandbox->query = NULL;
    sandbox->db = NULL;
}

dq_status sql_rule_check(const char *sql, const char *const *columns, size_t n_columns,
                         struct dq_error *err)
{
    struct field *fields = calloc(n_columns + 1, sizeof *fields);
    if (!fields)
        return dq_no_memory(err);
    for (size_t i = 0; i < n_columns; i++)
        fields[i].name = columns[i];
    struct sandbox sandbox = {.columns = fields, .n_columns = n_columns};
    dq_status rc = sandbox_open(&sandbox, sql, 0, err);
    sandbox_close(&sandbox);
    free(fields);
    return rc;
}
