/* The columns that a query reads are copied to a temporary database, which stays on disk but for a
 * bounded cache. Unlike a virtual table, that gives joins and subqueries their indexes. */
#include <stdlib.h>

#include "engine/execute/task.h"
#include "engine/rules/sql_sandbox.h"

enum {
    STEPS_BETWEEN_CANCEL_CHECKS = 10000,
    ROWS_OBSERVED = 5,
    LONGEST_OBSERVED_TEXT = 200,
};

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
        DQ_TRY(sandbox_status(task->state, code ? code : sqlite3_step(loading->insert), err));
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
    return sandbox_status(sandbox, code, err);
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
    DQ_TRY(sandbox_status(sandbox, sqlite3_exec(sandbox->db, "BEGIN", NULL, NULL, NULL), err));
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
    dq_status rc = sandbox_status(sandbox, code, err);
    if (rc == DQ_INVALID && sensitive)
        return dq_fail(err, "the query failed; the message could quote a sensitive value");
    return rc;
}

static dq_status resolve(struct task *task, struct dq_error *err)
{
    struct sandbox *sandbox = task->state;
    sandbox_guard(sandbox, false);
    dq_status rc = load(task, err);
    sandbox_guard(sandbox, true);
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
