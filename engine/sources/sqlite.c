/* In the spool a value is a byte for SQLite's type, then for a number its 8 bytes, and for a text
 * or a blob its size in 4 bytes and its content. Rows follow each other, a batch to a block. */
#include "engine/sources/sqlite.h"

#include <stdlib.h>

#include "engine/formats/cells/cells.h"
#include "engine/formats/reader.h"
#include "engine/io/files.h"
#include "engine/sources/sqlite_query.h"
#include "model/base/encodings.h"

enum { BLOCK_CELLS = 256 * 1024, BLOCK_BYTES = 8 << 20, PIECE_BLOCKS = 16 };

struct block {
    int64_t start, first_row;
    size_t size, rows;
};

struct sqlite_source {
    struct source base;
    struct blob blob;
    struct buffer blocks; /* of struct block */
};

bool file_is_sqlite(const char *path)
{
    return !path_is_standard_input(path) && sqlite_kind_of(path) != NOT_SQLITE;
}

/* --- Scanning */

struct table_scan {
    struct sqlite_query query;
    struct hashing *hashing;
    struct sqlite_source *source; /* NULL if the rows are only hashed */
    struct spool *spool;
    struct block block;
    struct buffer values; /* of that block */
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
    struct block *block = &scan->block;
    if (!scan->source || block->rows == 0)
        return DQ_OK;
    DQ_TRY(buffer_status(&scan->values, err));
    DQ_TRY(spool_append(scan->spool, buffer_bytes(&scan->values), err));
    block->size = scan->values.size;
    buffer_append(&scan->source->blocks, block, sizeof *block);
    *block = (struct block){.start = block->start + (int64_t)block->size,
                            .first_row = block->first_row + (int64_t)block->rows};
    scan->values.size = 0;
    return buffer_status(&scan->source->blocks, err);
}

static dq_status scan_rows(struct table_scan *scan, struct dq_error *err)
{
    int count = sqlite3_column_count(scan->query.rows);
    size_t capacity = DQ_MIN(BLOCK_CELLS / (size_t)count + 1, (size_t)BATCH_ROWS);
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
        if (++scan->block.rows == capacity || scan->values.size >= BLOCK_BYTES)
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

struct sqlite_cursor {
    struct cursor base;
    const bool *wanted;
    struct blob_reader reader;
    size_t block, end; /* what is left of the piece */
    struct buffer number;
    struct arena arena; /* of one batch */
};

static size_t count_blocks(const struct sqlite_source *source)
{
    return source->blocks.size / sizeof(struct block);
}

static dq_status open_cursor(const struct source *base, const bool *wanted, struct cursor **out,
                             struct dq_error *err)
{
    const struct sqlite_source *source = (const struct sqlite_source *)base;
    struct sqlite_cursor *cursor = malloc(sizeof *cursor);
    if (!cursor)
        return dq_no_memory(err);
    *cursor =
        (struct sqlite_cursor){.base = {base}, .wanted = wanted, .reader.blob = &source->blob};
    *out = &cursor->base;
    return DQ_OK;
}

static void close_cursor(struct cursor *base)
{
    struct sqlite_cursor *cursor = (struct sqlite_cursor *)base;
    blob_reader_close(&cursor->reader);
    buffer_free(&cursor->number);
    arena_free(&cursor->arena);
    free(cursor);
}

static dq_status seek(struct cursor *base, size_t piece, struct dq_error *err)
{
    (void)err;
    struct sqlite_cursor *cursor = (struct sqlite_cursor *)base;
    cursor->block = piece * PIECE_BLOCKS;
    cursor->end = DQ_MIN(cursor->block + PIECE_BLOCKS,
                         count_blocks((const struct sqlite_source *)base->source));
    return DQ_OK;
}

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

static dq_status set_cell(struct sqlite_cursor *cursor, int type, struct bytes content,
                          struct cells cells, size_t row, struct dq_error *err)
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
    cursor->number.size = 0;
    if (type == SQLITE_INTEGER)
        format_wide(&cursor->number, number.whole);
    else
        format_double(&cursor->number, number.real);
    DQ_TRY(buffer_status(&cursor->number, err));
    return cells_copy(&cursor->arena, cells, row, CELL_NUMBER, buffer_bytes(&cursor->number), err);
}

static dq_status read_block(struct sqlite_cursor *cursor, const struct block *block,
                            struct vector *columns, struct dq_error *err)
{
    size_t count = cursor->base.source->n_columns;
    struct cells *cells = ARENA_NEW(&cursor->arena, struct cells, count);
    char *data = ARENA_RAW(&cursor->arena, char, block->size + CELL_PADDING);
    if (!cells || !data)
        return dq_no_memory(err);
    DQ_TRY(blob_read_at(&cursor->reader, block->start, data, block->size, err));
    memset(data + block->size, 0, CELL_PADDING);
    for (size_t i = 0; i < count; i++) {
        if (!cursor->wanted[i])
            continue;
        DQ_TRY(cells_new(&cursor->arena, block->rows, &cells[i], err));
        columns[i] = cells_vector(cells[i], block->rows);
    }
    struct bytes values = {data, block->size}, content;
    for (size_t row = 0; row < block->rows; row++) {
        for (size_t i = 0; i < count; i++) {
            int type = take_value(&values, &content);
            if (cursor->wanted[i])
                DQ_TRY(set_cell(cursor, type, content, cells[i], row, err));
        }
    }
    return DQ_OK;
}

static dq_status next(struct cursor *base, struct batch *batch, struct dq_error *err)
{
    struct sqlite_cursor *cursor = (struct sqlite_cursor *)base;
    const struct sqlite_source *source = (const struct sqlite_source *)base->source;
    arena_reset(&cursor->arena);
    struct vector *columns = ARENA_NEW(&cursor->arena, struct vector, source->base.n_columns);
    if (!columns)
        return dq_no_memory(err);
    *batch = (struct batch){
        .columns = columns, .n_columns = source->base.n_columns, .file = source->blob.name};
    if (cursor->block >= cursor->end)
        return DQ_OK;
    const struct block *block = (const struct block *)source->blocks.data + cursor->block++;
    batch->rows = block->rows;
    batch->first_place = block->first_row + 1;
    return read_block(cursor, block, columns, err);
}

static void close_source(struct source *base)
{
    buffer_free(&((struct sqlite_source *)base)->blocks);
}

dq_status sqlite_open(const char *path, const struct source_request *request, struct spool *spool,
                      struct source **out, struct dq_error *err)
{
    static const struct source_ops ops = {.open_cursor = open_cursor,
                                          .seek = seek,
                                          .next = next,
                                          .close_cursor = close_cursor,
                                          .close = close_source};
    struct sqlite_source *source = calloc(1, sizeof *source);
    if (!source)
        return dq_no_memory(err);
    struct hashing hashing;
    struct table_scan scan = {.hashing = &hashing, .source = source, .spool = spool};
    int64_t start = spool->size;
    source->base.ops = &ops;
    dq_status rc = hashing_begin(&hashing, err);
    if (rc == DQ_OK)
        rc = hashing_end(&hashing, scan_table(&scan, path, request, err), request->fingerprint);
    source->blob = spool_blob(spool, start, path);
    source->base.rows = scan.block.first_row;
    source->base.n_pieces = DQ_MAX((count_blocks(source) + PIECE_BLOCKS - 1) / PIECE_BLOCKS, 1);
    return source_finish(&source->base, rc, out);
}
