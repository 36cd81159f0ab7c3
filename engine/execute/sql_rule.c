/* The columns that a query reads are copied to a temporary database, which stays on disk but for a
 * bounded cache. Unlike a virtual table, that gives joins and subqueries their indexes. */
#include "engine/execute/sql_rule.h"

#include <stdlib.h>
#include <strings.h>

#include "engine/batch/sqlite_values.h"
#include "engine/execute/task.h"

enum {
    STEPS_BETWEEN_CANCEL_CHECKS = 10000,
    LONGEST_VALUE = 64 << 20,
    ROWS_OBSERVED = 5,
    LONGEST_OBSERVED_TEXT = 200,
};

struct sandbox {
    sqlite3 *db;
    sqlite3_stmt *query;
    const struct field *columns;
    size_t n_columns;
    bool *used; /* optional: set for each column that the query reads */
    bool denied;
};

static dq_status sqlite_status(const struct sandbox *sandbox, int code, struct dq_error *err)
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

/* Runs and frees the text. */
static dq_status run_built(struct sandbox *sandbox, sqlite3_str *text, struct dq_error *err)
{
    char *sql = sqlite3_str_finish(text);
    int code = sql ? sqlite3_exec(sandbox->db, sql, NULL, NULL, NULL) : SQLITE_NOMEM;
    sqlite3_free(sql);
    return sqlite_status(sandbox, code, err);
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
    DQ_TRY(sqlite_status(sandbox, code, err));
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
    sqlite3_set_authorizer(sandbox->db, authorize, sandbox);
    DQ_TRY(sqlite_status(sandbox, sqlite3_prepare_v2(sandbox->db, sql, -1, &sandbox->query, &rest),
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

/* Call sandbox_close whatever happens. */
static dq_status sandbox_open(struct sandbox *sandbox, const char *sql, size_t cache,
                              struct dq_error *err)
{
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    DQ_TRY(sqlite_status(sandbox, sqlite3_open_v2("", &sandbox->db, flags, NULL), err));
    /* Otherwise a misspelt "column" would silently be a text. */
    sqlite3_db_config(sandbox->db, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    sqlite3_limit(sandbox->db, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_limit(sandbox->db, SQLITE_LIMIT_LENGTH, LONGEST_VALUE);
    DQ_TRY(create_table(sandbox, cache, err));
    return prepare_query(sandbox, sql, err);
}

static void sandbox_close(struct sandbox *sandbox)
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

static dq_status start(struct task *task, bool *used, struct dq_error *err)
{
    const struct plan *plan = task->setting->plan;
    const char *sql = task->rule->sql;
    struct sandbox *sandbox = task->state = ARENA_NEW(&task->arena, struct sandbox, 1);
    struct field *columns = ARENA_NEW(&task->arena, struct field, plan->n_columns);
    if (!sandbox || !columns)
        return dq_no_memory(err);
    /* The authorizer is not told which columns such joins compare. */
    bool reads_unseen = strcasestr(sql, "using") || strcasestr(sql, "natural");
    for (size_t i = 0; i < plan->n_columns; i++) {
        columns[i] = (struct field){plan->columns[i].name, plan->columns[i].type};
        used[i] = reads_unseen;
    }
    *sandbox = (struct sandbox){.columns = columns, .n_columns = plan->n_columns, .used = used};
    dq_status rc = sandbox_open(sandbox, sql, task->setting->spill.memory / 16, err);
    sandbox->used = NULL;
    return rc;
}

struct table_filling {
    struct task *task;
    sqlite3_stmt *insert;
    struct buffer text;
};

static dq_status insert_rows(void *context, const struct chunk *chunk, struct dq_error *err)
{
    struct table_filling *loading = context;
    struct task *task = loading->task;
    const uint8_t *rows = NULL;
    DQ_TRY(task_rows(task, chunk, &rows, err));
    for (size_t row = 0; row < chunk->batch.rows; row++) {
        if (rows && !rows[row])
            continue;
        int code = SQLITE_OK;
        for (size_t i = 0; code == SQLITE_OK && i < task->n_reads; i++)
            code = sqlite_bind_cell(loading->insert, (int)i + 1,
                                    &chunk->batch.columns[task->reads[i]], row, &loading->text);
        DQ_TRY(sqlite_status(task->state, code ? code : sqlite3_step(loading->insert), err));
        sqlite3_reset(loading->insert);
        task->tested++;
    }
    return DQ_OK;
}

static dq_status prepare_insert(const struct task *task, sqlite3_stmt **out, struct dq_error *err)
{
    struct sandbox *sandbox = task->state;
    sqlite3_str *text = sqlite3_str_new(sandbox->db);
    sqlite3_str_appendall(text, "INSERT INTO data VALUES (");
    for (size_t i = 0, next = 0; i < DQ_MAX(sandbox->n_columns, 1); i++) {
        bool is_read = next < task->n_reads && task->reads[next] == i;
        sqlite3_str_appendf(text, "%s%s", i ? ", " : "", is_read ? "?" : "NULL");
        next += is_read;
    }
    sqlite3_str_appendall(text, ")");
    char *sql = sqlite3_str_finish(text);
    int code = sql ? sqlite3_prepare_v2(sandbox->db, sql, -1, out, NULL) : SQLITE_NOMEM;
    sqlite3_free(sql);
    return sqlite_status(sandbox, code, err);
}

static dq_status load(struct task *task, struct dq_error *err)
{
    const struct task_setting *setting = task->setting;
    struct sandbox *sandbox = task->state;
    struct table_filling loading = {.task = task};
    bool *needed = ARENA_NEW(&task->arena, bool, setting->plan->n_columns);
    if (!needed)
        return dq_no_memory(err);
    task_mark_columns(task, needed);
    if (setting->spill.progress)
        atomic_fetch_add(&setting->spill.progress->total, (int64_t)setting->source->n_pieces);
    DQ_TRY(sqlite_status(sandbox, sqlite3_exec(sandbox->db, "BEGIN", NULL, NULL, NULL), err));
    DQ_TRY(prepare_insert(task, &loading.insert, err));
    dq_status rc = pass_run(&(struct pass){.plan = setting->plan,
                                           .source = setting->source,
                                           .needed = needed,
                                           .piece_starts = setting->piece_starts,
                                           .workers = 1,
                                           .progress = setting->spill.progress,
                                           .visit = insert_rows,
                                           .context = &loading},
                            err);
    sqlite3_finalize(loading.insert);
    buffer_free(&loading.text);
    return rc;
}

static json_t *returned_value(sqlite3_stmt *query, int column)
{
    int type = sqlite3_column_type(query, column);
    if (type == SQLITE_NULL)
        return json_null();
    if (type == SQLITE_INTEGER)
        return json_integer(sqlite3_column_int64(query, column));
    if (type == SQLITE_FLOAT)
        return dq_json_from_double(sqlite3_column_double(query, column));
    const char *data = sqlite3_column_blob(query, column);
    size_t size = (size_t)sqlite3_column_bytes(query, column);
    if (size <= LONGEST_OBSERVED_TEXT)
        return dq_json_from_bytes((struct bytes){data ? data : "", data ? size : 0});
    return json_sprintf("(%s bytes)", format_count((int64_t)size).text);
}

/* The rows that a query returns need not be the source's, so they are no evidence. The first few
 * are shown as what the rule observed. */
static dq_status observe_row(struct task *task, sqlite3_stmt *query, struct dq_error *err)
{
    json_t *row = json_object();
    if (!task->observed)
        task->observed = json_array();
    bool failed = json_array_append_new(task->observed, row) != 0;
    for (int i = 0; !failed && i < sqlite3_column_count(query); i++) {
        json_t *name = dq_json_from_text(sqlite3_column_name(query, i));
        failed = !dq_json_text(name) ||
                 json_object_set_new(row, dq_json_text(name), returned_value(query, i)) != 0;
        json_decref(name);
    }
    return failed ? dq_no_memory(err) : DQ_OK;
}

static dq_status count_returned(struct task *task, struct dq_error *err)
{
    struct sandbox *sandbox = task->state;
    bool sensitive = false;
    for (size_t i = 0; i < task->n_reads; i++)
        sensitive |= task->setting->plan->columns[task->reads[i]].sensitive;
    sqlite3_progress_handler(sandbox->db, STEPS_BETWEEN_CANCEL_CHECKS, progress_is_cancelled,
                             task->setting->spill.progress);
    int code = SQLITE_OK;
    while ((code = sqlite3_step(sandbox->query)) == SQLITE_ROW) {
        if (task->failed++ < ROWS_OBSERVED && !sensitive)
            DQ_TRY(observe_row(task, sandbox->query, err));
    }
    dq_status rc = sqlite_status(sandbox, code, err);
    if (rc == DQ_INVALID && sensitive)
        return dq_fail(err, "the query failed; the message could quote a sensitive value");
    return rc;
}

static dq_status resolve(struct task *task, struct dq_error *err)
{
    struct sandbox *sandbox = task->state;
    sqlite3_set_authorizer(sandbox->db, NULL, NULL);
    dq_status rc = load(task, err);
    sqlite3_set_authorizer(sandbox->db, authorize, sandbox);
    if (rc == DQ_OK)
        rc = count_returned(task, err);
    sandbox_close(sandbox);
    return rc;
}

static void release(struct task *task)
{
    if (task->state)
        sandbox_close(task->state);
}

const struct primitive_ops sql_ops = {
    .needs_all_rows = "a sql rule cannot be distributed",
    .start = start,
    .resolve = resolve,
    .release = release,
};
