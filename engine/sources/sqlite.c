/* In the spool a value is a byte for SQLite's type, then for a number its 8 bytes, and for a text
 * or a blob its size in 4 bytes and its content. Rows follow each other, a batch to a block. */
#include "engine/sources/sqlite.h"

#include <stdlib.h>

#include "engine/formats/cells/cells.h"
#include "engine/formats/reader.h"
#include "engine/formats/spooled.h"
#include "engine/io/files.h"
#include "engine/sources/sqlite_query.h"
#include "model/base/encodings.h"

bool file_is_sqlite(const char *path)
{
    return !path_is_standard_input(path) && sqlite_kind_of(path) != NOT_SQLITE;
}

/* --- Scanning */

struct table_scan {
    struct sqlite_query query;
    struct hashing *hashing;
    struct spooled_source *source; /* NULL if the rows are only hashed */
    struct buffer values;          /* of the block that is being filled */
    size_t rows;                   /* in it */
};

static dq_status scan_value(struct table_scan *scan, int column, struct dq_error *err)
{
    sqlite3_stmt *rows = scan->query.rows;
    int64_t head[2] = {sqlite3_column_type(rows, column)}; /* then a value or a size */
    bool is_number = head[0] == SQLITE_INTEGER || head[0] == SQLITE_FLOAT;
    struct bytes bytes = {0};
    if (head[0] == SQLITE_INTEGER) {
        head[1] = sqlite3_column_int64(rows, column);
    } else if (head[0] == SQLITE_FLOAT) {
        memcpy(&head[1], &(double){sqlite3_column_double(rows, column)}, sizeof(double));
    } else if (head[0] != SQLITE_NULL) {
        DQ_TRY(sqlite_query_bytes(&scan->query, column, &bytes, err));
        head[1] = (int64_t)bytes.size;
    }
    hashing_add(scan->hashing, head, sizeof head);
    hashing_add(scan->hashing, bytes.data, bytes.size);
    scan->hashing->size += (int64_t)(bytes.size + sizeof head[1]);
    if (!scan->source)
        return DQ_OK;
    buffer_putc(&scan->values, (char)head[0]);
    if (is_number) {
        buffer_append(&scan->values, &head[1], sizeof head[1]);
    } else if (head[0] != SQLITE_NULL) {
        buffer_append(&scan->values, &(uint32_t){(uint32_t)bytes.size}, sizeof(uint32_t));
        buffer_append(&scan->values, bytes.data, bytes.size);
    }
    return DQ_OK;
}

static dq_status end_block(struct table_scan *scan, struct dq_error *err)
{
    DQ_TRY(buffer_status(&scan->values, err));
    if (scan->source)
        DQ_TRY(spooled_add(scan->source, buffer_bytes(&scan->values), scan->rows, err));
    scan->values.size = scan->rows = 0;
    return DQ_OK;
}

static dq_status scan_rows(struct table_scan *scan, struct dq_error *err)
{
    int count = sqlite3_column_count(scan->query.rows);
    for (int i = 0; i < count; i++) {
        const char *name = sqlite3_column_name(scan->query.rows, i);
        if (!name)
            return dq_no_memory(err);
        hashing_add(scan->hashing, name, strlen(name) + 1);
    }
    for (;;) {
        bool has_row = false;
        DQ_TRY(sqlite_query_step(&scan->query, &has_row, err));
        /* The first step prepares the statement again if the table was altered meanwhile. */
        if (sqlite3_column_count(scan->query.rows) != count)
            return dq_fail(err, "%s: the table changed while it was read", scan->query.link.path);
        if (!has_row)
            return end_block(scan, err);
        for (int i = 0; i < count; i++)
            DQ_TRY(scan_value(scan, i, err));
        if (spooled_is_full(++scan->rows, (size_t)count, scan->values.size))
            DQ_TRY(end_block(scan, err));
    }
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

static dq_status scan_table(struct table_scan *scan, const char *path,
                            const struct source_request *request, struct dq_error *err)
{
    dq_status rc = sqlite_query_open(&scan->query, path, request, err);
    if (rc == DQ_OK && scan->source)
        rc = name_columns(&scan->source->base, &scan->query, err);
    if (rc == DQ_OK)
        rc = scan_rows(scan, err);
    sqlite_query_close(&scan->query);
    buffer_free(&scan->values);
    return rc;
}

dq_status sqlite_hash(const char *path, const struct source_request *request,
                      struct hashing *hashing, struct dq_error *err)
{
    return scan_table(&(struct table_scan){.hashing = hashing}, path, request, err);
}

/* --- Reading the copy */

/* Returns SQLite's type, and in `content` the number's bytes or the text. */
static int take_value(struct bytes *values, struct bytes *content)
{
    uint8_t type = SQLITE_NULL;
    bytes_take(values, &type, 1);
    uint32_t size = type == SQLITE_NULL ? 0 : sizeof(int64_t);
    if (type == SQLITE_TEXT || type == SQLITE_BLOB)
        bytes_take(values, &size, sizeof size);
    *content = (struct bytes){values->data, size};
    bytes_skip(values, size);
    return type;
}

static dq_status set_cell(struct arena *arena, struct buffer *spelled, int type,
                          struct bytes content, struct cells cells, size_t row,
                          struct dq_error *err)
{
    if (type != SQLITE_INTEGER && type != SQLITE_FLOAT) {
        bool is_text = type == SQLITE_TEXT && utf8_valid_prefix(content) == content.size;
        cells.kinds[row] = type == SQLITE_NULL ? CELL_NULL : is_text ? CELL_STRING : CELL_BLOB;
        cells.texts[row] = content;
        return DQ_OK;
    }
    union {
        int64_t whole;
        double real;
    } number = {0};
    bytes_take(&content, &number, sizeof number);
    spelled->size = 0;
    if (type == SQLITE_INTEGER)
        format_wide(spelled, number.whole);
    else
        format_double(spelled, number.real);
    DQ_TRY(buffer_status(spelled, err));
    return cells_copy(arena, cells, row, CELL_NUMBER, buffer_bytes(spelled), err);
}

static dq_status decode_block(const struct spooled_batch *batch, struct dq_error *err)
{
    size_t count = batch->source->base.n_columns;
    struct cells *cells = ARENA_NEW(batch->arena, struct cells, count);
    if (!cells)
        return dq_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        if (!batch->wanted[i])
            continue;
        DQ_TRY(cells_new(batch->arena, batch->rows, &cells[i], err));
        batch->columns[i] = cells_vector(cells[i], batch->rows);
    }
    struct bytes values = batch->block, content;
    struct buffer spelled = {0};
    dq_status rc = DQ_OK;
    for (size_t row = 0; rc == DQ_OK && row < batch->rows; row++) {
        for (size_t i = 0; rc == DQ_OK && i < count; i++) {
            int type = take_value(&values, &content);
            if (batch->wanted[i])
                rc = set_cell(batch->arena, &spelled, type, content, cells[i], row, err);
        }
    }
    buffer_free(&spelled);
    return rc;
}

dq_status sqlite_open(const char *path, const struct source_request *request, struct spool *spool,
                      struct source **out, struct dq_error *err)
{
    struct spooled_source *source = calloc(1, sizeof *source);
    if (!source)
        return dq_no_memory(err);
    struct hashing hashing;
    struct table_scan scan = {.hashing = &hashing, .source = source};
    spooled_begin(source, decode_block, path, spool);
    dq_status rc = hashing_begin(&hashing, err);
    if (rc == DQ_OK)
        rc = hashing_end(&hashing, scan_table(&scan, path, request, err), request->fingerprint);
    return source_finish(&source->base, rc, out);
}
