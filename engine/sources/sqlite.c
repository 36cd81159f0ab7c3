/* A SQLite table, view or query as cells. A column's declared type binds no value, so it is not
 * looked at. The rows are one piece: a view cannot be entered in the middle. */
#include <stdlib.h>

#include "engine/formats/cells/cells.h"
#include "engine/formats/reader.h"
#include "engine/sources/sqlite_query.h"
#include "model/base/encodings.h"

enum { BATCH_CELLS = 256 * 1024, BATCH_BYTES = 8 << 20 };

struct sqlite_source {
    struct source base;
    const char *path;
    const struct source_request *request;
};

struct sqlite_cursor {
    struct cursor base;
    const bool *wanted;
    struct sqlite_query query;
    int64_t rows_read;
    bool at_end;
    size_t batch_bytes;
    struct buffer number;
    struct arena arena; /* of one batch */
};

static dq_status open_cursor(const struct source *base, const bool *wanted, struct cursor **out,
                             struct dq_error *err)
{
    struct sqlite_cursor *cursor = malloc(sizeof *cursor);
    if (!cursor)
        return dq_no_memory(err);
    *cursor = (struct sqlite_cursor){.base = {base}, .wanted = wanted};
    *out = &cursor->base;
    return DQ_OK;
}

static void close_cursor(struct cursor *base)
{
    struct sqlite_cursor *cursor = (struct sqlite_cursor *)base;
    sqlite_query_close(&cursor->query);
    buffer_free(&cursor->number);
    arena_free(&cursor->arena);
    free(cursor);
}

static dq_status seek(struct cursor *base, size_t piece, struct dq_error *err)
{
    (void)piece;
    struct sqlite_cursor *cursor = (struct sqlite_cursor *)base;
    const struct sqlite_source *source = (const struct sqlite_source *)base->source;
    cursor->rows_read = 0;
    cursor->at_end = false;
    sqlite_query_close(&cursor->query);
    DQ_TRY(sqlite_query_open(&cursor->query, source->path, source->request, err));
    if ((size_t)sqlite3_column_count(cursor->query.rows) != source->base.n_columns)
        return dq_fail(err, "%s: the table changed while it was read", source->path);
    return DQ_OK;
}

static dq_status read_cell(struct sqlite_cursor *cursor, int column, struct cells cells, size_t row,
                           struct dq_error *err)
{
    sqlite3_stmt *rows = cursor->query.rows;
    int type = sqlite3_column_type(rows, column);
    enum cell_kind kind = type == SQLITE_NULL ? CELL_NULL : CELL_NUMBER;
    cursor->number.size = 0;
    if (type == SQLITE_INTEGER)
        format_wide(&cursor->number, sqlite3_column_int64(rows, column));
    else if (type == SQLITE_FLOAT)
        format_double(&cursor->number, sqlite3_column_double(rows, column));
    DQ_TRY(buffer_status(&cursor->number, err));
    struct bytes text = buffer_bytes(&cursor->number);
    if (type == SQLITE_TEXT || type == SQLITE_BLOB) {
        DQ_TRY(sqlite_query_bytes(&cursor->query, column, &text, err));
        kind =
            type == SQLITE_TEXT && utf8_valid_prefix(text) == text.size ? CELL_STRING : CELL_BLOB;
    }
    cursor->batch_bytes += text.size;
    return cells_copy(&cursor->arena, cells, row, kind, text, err);
}

static dq_status read_rows(struct sqlite_cursor *cursor, struct cells *cells, size_t capacity,
                           struct batch *batch, struct dq_error *err)
{
    cursor->batch_bytes = 0;
    while (!cursor->at_end && batch->rows < capacity && cursor->batch_bytes < BATCH_BYTES) {
        bool has_row = false;
        DQ_TRY(sqlite_query_step(&cursor->query, &has_row, err));
        cursor->at_end = !has_row;
        for (size_t i = 0; has_row && i < batch->n_columns; i++) {
            if (cursor->wanted[i])
                DQ_TRY(read_cell(cursor, (int)i, cells[i], batch->rows, err));
        }
        batch->rows += has_row;
    }
    cursor->rows_read += (int64_t)batch->rows;
    return DQ_OK;
}

static dq_status next(struct cursor *base, struct batch *batch, struct dq_error *err)
{
    struct sqlite_cursor *cursor = (struct sqlite_cursor *)base;
    size_t count = base->source->n_columns;
    size_t capacity = DQ_MIN(BATCH_CELLS / count + 1, (size_t)BATCH_ROWS);
    arena_reset(&cursor->arena);
    struct cells *cells = ARENA_NEW(&cursor->arena, struct cells, count);
    struct vector *columns = ARENA_NEW(&cursor->arena, struct vector, count);
    if (!cells || !columns)
        return dq_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        if (cursor->wanted[i])
            DQ_TRY(cells_new(&cursor->arena, capacity, &cells[i], err));
    }
    *batch = (struct batch){.columns = columns,
                            .n_columns = count,
                            .file = cursor->query.link.path,
                            .first_place = cursor->rows_read + 1};
    DQ_TRY(read_rows(cursor, cells, capacity, batch, err));
    for (size_t i = 0; i < count; i++) {
        if (cursor->wanted[i])
            columns[i] = cells_vector(cells[i], batch->rows);
    }
    return DQ_OK;
}

static dq_status name_columns(struct source *source, const struct sqlite_query *query,
                              struct dq_error *err)
{
    source->n_columns = (size_t)sqlite3_column_count(query->rows);
    if (!(source->columns = ARENA_NEW(&source->arena, struct source_column, source->n_columns)))
        return dq_no_memory(err);
    for (size_t i = 0; i < source->n_columns; i++) {
        const char *name = sqlite3_column_name(query->rows, (int)i);
        if (!name || !(name = arena_strdup(&source->arena, name)))
            return dq_no_memory(err);
        if (utf8_valid_prefix(bytes_of(name)) != strlen(name))
            return dq_fail(err, "%s: the name of column %zu is not UTF-8", query->link.path, i + 1);
        source->columns[i] = (struct source_column){.name = name, .untyped = true};
    }
    return DQ_OK;
}

dq_status sqlite_open(const char *path, const struct source_request *request, struct source **out,
                      struct dq_error *err)
{
    static const struct source_ops ops = {open_cursor, seek, next, close_cursor, NULL, NULL};
    struct sqlite_source *source = malloc(sizeof *source);
    if (!source)
        return dq_no_memory(err);
    *source = (struct sqlite_source){{.ops = &ops, .n_pieces = 1, .rows = -1}, path, request};
    struct sqlite_query query;
    dq_status rc = sqlite_query_open(&query, path, request, err);
    if (rc == DQ_OK)
        rc = name_columns(&source->base, &query, err);
    sqlite_query_close(&query);
    return source_finish(&source->base, rc, out);
}
