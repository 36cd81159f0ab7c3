#include "engine/workflows/materialize/staged_table.h"

#include <stdlib.h>

struct table_handle {
    sqlite3_vtab base;
    const struct staged_rows *rows;
};

struct table_cursor {
    sqlite3_vtab_cursor base;
    struct staged_reader reader;
    int64_t row;
};

static int connect_table(sqlite3 *db, void *context, int n_arguments, const char *const *arguments,
                         sqlite3_vtab **out, char **message)
{
    (void)n_arguments, (void)arguments, (void)message;
    const struct staged_table *table = context;
    char *sql = sqlite3_mprintf("CREATE TABLE staged (%s)", table->names);
    int code = sql ? sqlite3_declare_vtab(db, sql) : SQLITE_NOMEM;
    sqlite3_free(sql);
    if (code != SQLITE_OK)
        return code;
    struct table_handle *handle = calloc(1, sizeof *handle);
    if (!handle)
        return SQLITE_NOMEM;
    handle->rows = &table->rows;
    *out = &handle->base;
    return SQLITE_OK;
}

static int disconnect_table(sqlite3_vtab *table)
{
    free(table);
    return SQLITE_OK;
}

/* There is only the scan of every row. */
static int plan_scan(sqlite3_vtab *table, sqlite3_index_info *plan)
{
    (void)table, (void)plan;
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **out)
{
    (void)table;
    struct table_cursor *cursor = calloc(1, sizeof *cursor);
    *out = (sqlite3_vtab_cursor *)cursor;
    return cursor ? SQLITE_OK : SQLITE_NOMEM;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
    staged_reader_close(&((struct table_cursor *)base)->reader);
    free(base);
    return SQLITE_OK;
}

static int code_of(sqlite3_vtab *table, dq_status rc, const struct dq_error *err)
{
    if (rc == DQ_OK || rc == DQ_NO_MEMORY)
        return rc == DQ_OK ? SQLITE_OK : SQLITE_NOMEM;
    sqlite3_free(table->zErrMsg);
    table->zErrMsg = sqlite3_mprintf("%s", err->message);
    return SQLITE_IOERR;
}

static int first_row(sqlite3_vtab_cursor *base, int plan, const char *plan_text, int n_values,
                     sqlite3_value **values)
{
    (void)plan, (void)plan_text, (void)n_values, (void)values;
    struct table_cursor *cursor = (struct table_cursor *)base;
    const struct staged_rows *rows = ((struct table_handle *)base->pVtab)->rows;
    struct dq_error err;
    staged_reader_close(&cursor->reader);
    cursor->row = 0;
    return code_of(base->pVtab, staged_reader_open(&cursor->reader, rows, &err), &err);
}

static int next_row(sqlite3_vtab_cursor *base)
{
    struct table_cursor *cursor = (struct table_cursor *)base;
    struct dq_error err;
    cursor->row++;
    return code_of(base->pVtab, staged_reader_next(&cursor->reader, &err), &err);
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
    return !((struct table_cursor *)base)->reader.cells;
}

static int give_cell(sqlite3_vtab_cursor *base, sqlite3_context *out, int column)
{
    const struct sqlite_cell *cell = &((struct table_cursor *)base)->reader.cells[column];
    if (cell->kind == SQLITE_INTEGER)
        sqlite3_result_int64(out, cell->integer);
    else if (cell->kind == SQLITE_FLOAT)
        sqlite3_result_double(out, cell->real);
    else if (cell->kind == SQLITE_TEXT)
        sqlite3_result_text(out, cell->bytes.data, (int)cell->bytes.size, SQLITE_STATIC);
    else if (cell->kind == SQLITE_BLOB)
        sqlite3_result_blob(out, cell->bytes.data, (int)cell->bytes.size, SQLITE_STATIC);
    return SQLITE_OK;
}

static int give_row_number(sqlite3_vtab_cursor *base, sqlite3_int64 *out)
{
    *out = ((struct table_cursor *)base)->row;
    return SQLITE_OK;
}

/* Without xCreate, a module is itself a table. */
static const sqlite3_module staged_module = {
    .xConnect = connect_table,
    .xDisconnect = disconnect_table,
    .xBestIndex = plan_scan,
    .xOpen = open_cursor,
    .xClose = close_cursor,
    .xFilter = first_row,
    .xNext = next_row,
    .xEof = is_at_end,
    .xColumn = give_cell,
    .xRowid = give_row_number,
};

dq_status staged_table_offer(struct staged_table *table, const struct sqlite_link *link,
                             struct dq_error *err)
{
    return link_status(link, sqlite3_create_module(link->db, "staged", &staged_module, table), err);
}
