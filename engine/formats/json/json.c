/* JSON Lines and JSON arrays as cells: a column for each key that any record has. */
#include <stdlib.h>

#include "engine/formats/json/outline.h"

enum { BATCH_CELLS = 256 * 1024, FEWEST_BATCH_ROWS = 16 };

struct jsonl_source {
    struct source base;
    const struct blob *blob;
    struct outline outline;
};

struct record_column {
    struct cells cells; /* zeroed unless it is wanted */
    uint64_t last_record;
};

struct jsonl_cursor {
    struct cursor base;
    const struct jsonl_source *source;
    struct records records;
    uint64_t records_read;
    int64_t row; /* the next one's number */
    size_t capacity;
    struct record_column *columns;
    struct vector *vectors;
    int64_t *lines;
    struct arena arena;
};

static void close_cursor(struct cursor *base)
{
    struct jsonl_cursor *cursor = (struct jsonl_cursor *)base;
    records_close(&cursor->records);
    arena_free(&cursor->arena);
    free(cursor);
}

static dq_status allocate_batch(struct jsonl_cursor *cursor, const bool *wanted,
                                struct dq_error *err)
{
    const struct source *source = cursor->base.source;
    size_t count = source->n_columns, rows = BATCH_CELLS / (count + 1);
    rows = DQ_MIN(DQ_MAX(rows, (size_t)FEWEST_BATCH_ROWS), (size_t)BATCH_ROWS);
    cursor->capacity = rows;
    cursor->columns = ARENA_NEW(&cursor->arena, struct record_column, count);
    cursor->vectors = ARENA_NEW(&cursor->arena, struct vector, count);
    cursor->lines = ARENA_RAW(&cursor->arena, int64_t, rows);
    if (!cursor->columns || !cursor->vectors || !cursor->lines)
        return dq_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        if (wanted[i])
            DQ_TRY(cells_new(&cursor->arena, rows, &cursor->columns[i].cells, err));
    }
    return DQ_OK;
}

static dq_status open_cursor(const struct source *base, const bool *wanted, struct cursor **out,
                             struct dq_error *err)
{
    const struct jsonl_source *source = (const struct jsonl_source *)base;
    struct jsonl_cursor *cursor = malloc(sizeof *cursor);
    if (!cursor)
        return dq_no_memory(err);
    *cursor = (struct jsonl_cursor){
        .base = {base},
        .source = source,
        .records.window = {.reader.blob = source->blob, .step = RECORDS_STEP}};
    dq_status rc = allocate_batch(cursor, wanted, err);
    if (rc == DQ_OK)
        *out = &cursor->base;
    else
        close_cursor(&cursor->base);
    return rc;
}

static dq_status seek(struct cursor *base, size_t number, struct dq_error *err)
{
    struct jsonl_cursor *cursor = (struct jsonl_cursor *)base;
    struct outline_piece piece =
        ((const struct outline_piece *)cursor->source->outline.pieces.data)[number];
    cursor->row = piece.first_row;
    return records_seek(&cursor->records, piece.text, piece.place, err);
}

static dq_status store_record(struct jsonl_cursor *cursor, size_t row, struct dq_error *err)
{
    const struct records *records = &cursor->records;
    const char *file = cursor->source->blob->name;
    uint64_t record = ++cursor->records_read;
    for (size_t i = 0, number = 0; i < records->n_members; i++, number++) {
        const struct record_member *member = &records->members[i];
        number = key_list_find(&cursor->source->outline.keys, member->key, number);
        if (number == NAME_UNKNOWN)
            return dq_fail(err, "%s: the file changed while it was read", file);
        struct record_column *column = &cursor->columns[number];
        if (column->last_record == record)
            return dq_fail(err, "%s: line %lld: a row has the key '%s' twice", file,
                           (long long)records->line, cursor->base.source->columns[number].name);
        column->last_record = record;
        if (!column->cells.kinds)
            continue;
        column->cells.kinds[row] = (uint8_t)member->kind;
        column->cells.texts[row] =
            member->value_has_escapes ? unescape_string(member->value) : member->value;
    }
    cursor->lines[row] = records->line;
    return DQ_OK;
}

static void finish_column(struct cells cells, size_t rows, struct vector *out)
{
    const uint8_t *end = cells.kinds + rows;
    for (const uint8_t *at = cells.kinds; (at = memchr(at, CELL_NULL, (size_t)(end - at))); at++)
        cells.texts[at - cells.kinds] = bytes_of("");
    *out = cells_vector(cells, rows);
}

static dq_status next(struct cursor *base, struct batch *batch, struct dq_error *err)
{
    struct jsonl_cursor *cursor = (struct jsonl_cursor *)base;
    size_t count = base->source->n_columns, rows = 0;
    for (size_t i = 0; i < count; i++) {
        if (cursor->columns[i].cells.kinds)
            memset(cursor->columns[i].cells.kinds, CELL_NULL, cursor->capacity);
    }
    for (; rows < cursor->capacity; rows++) {
        bool found = false;
        DQ_TRY(records_next(&cursor->records, rows > 0, &found, err));
        if (!found)
            break;
        DQ_TRY(store_record(cursor, rows, err));
    }
    for (size_t i = 0; i < count; i++) {
        if (cursor->columns[i].cells.kinds)
            finish_column(cursor->columns[i].cells, rows, &cursor->vectors[i]);
    }
    /* An array may be all on one line. */
    bool by_line = !cursor->source->outline.is_array;
    *batch = (struct batch){.rows = rows,
                            .columns = cursor->vectors,
                            .n_columns = count,
                            .file = cursor->source->blob->name,
                            .places_are_lines = by_line,
                            .first_place = cursor->row,
                            .places = by_line ? cursor->lines : NULL};
    cursor->row += (int64_t)rows;
    return DQ_OK;
}

static void close_source(struct source *base)
{
    outline_free(&((struct jsonl_source *)base)->outline);
}

static dq_status describe(struct jsonl_source *json, const struct source_request *request,
                          struct dq_error *err)
{
    struct source *source = &json->base;
    const struct outline *outline = &json->outline;
    DQ_TRY(outline_read(json->blob, request, &json->outline, err));
    source->rows = outline->rows;
    source->n_pieces = outline->rows > 0 ? outline->pieces.size / sizeof(struct outline_piece) : 0;
    source->n_columns = key_list_count(&outline->keys);
    if (!(source->columns = ARENA_NEW(&source->arena, struct source_column, source->n_columns)))
        return dq_no_memory(err);
    for (size_t i = 0; i < source->n_columns; i++) {
        source->columns[i].name = key_list_at(&outline->keys, i).data;
        source->columns[i].untyped = true;
    }
    return DQ_OK;
}

dq_status jsonl_open(const struct blob *blob, const struct source_request *request,
                     struct source **out, struct dq_error *err)
{
    static const struct source_ops ops = {.open_cursor = open_cursor,
                                          .seek = seek,
                                          .next = next,
                                          .close_cursor = close_cursor,
                                          .close = close_source};
    struct jsonl_source *source = malloc(sizeof *source);
    if (!source)
        return dq_no_memory(err);
    *source = (struct jsonl_source){.base.ops = &ops, .blob = blob};
    return source_finish(&source->base, describe(source, request, err), out);
}
