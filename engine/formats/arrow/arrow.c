/* A frame, given as an Arrow stream, as a source. Its arrays are kept until the source is closed,
 * so that a piece can be read again. */
#include <stdlib.h>

#include "engine/formats/arrow/arrow_vector.h"
#include "engine/formats/formats.h"

enum { PIECE_ROWS = 16 * BATCH_ROWS };

struct frame_part {
    struct ArrowArray array;
    int64_t first_row;
};

struct arrow_source {
    struct source base;
    struct ArrowArrayStream stream;
    struct layout layout;
    size_t n_dictionaries;
    struct buffer parts; /* of struct frame_part; none is empty */
};

struct arrow_cursor {
    struct cursor base;
    const bool *wanted;
    struct arena scratch; /* for one batch */
    const struct frame_part *part;
    int64_t row, end;
    struct kept_dictionary dictionaries[];
};

static dq_status open_cursor(const struct source *source, const bool *wanted, struct cursor **out,
                             struct dq_error *err)
{
    size_t n_dictionaries = ((const struct arrow_source *)source)->n_dictionaries;
    struct arrow_cursor *cursor =
        calloc(1, sizeof *cursor + n_dictionaries * sizeof *cursor->dictionaries);
    *out = NULL;
    if (!cursor)
        return dq_no_memory(err);
    cursor->base.source = source;
    cursor->wanted = wanted;
    *out = &cursor->base;
    return DQ_OK;
}

static int compare_row_to_part(const void *key, const void *item)
{
    int64_t row = *(const int64_t *)key;
    const struct frame_part *part = item;
    return (row >= part->first_row + part->array.length) - (row < part->first_row);
}

/* Pieces are ranges of rows, however the producer cut its arrays. */
static dq_status seek(struct cursor *base, size_t piece, struct dq_error *err)
{
    struct arrow_cursor *cursor = (struct arrow_cursor *)base;
    const struct buffer *parts = &((const struct arrow_source *)base->source)->parts;
    (void)err;
    cursor->row = (int64_t)piece * PIECE_ROWS;
    cursor->end = DQ_MIN(cursor->row + PIECE_ROWS, base->source->rows);
    cursor->part = bsearch(&cursor->row, parts->data, parts->size / sizeof(struct frame_part),
                           sizeof(struct frame_part), compare_row_to_part);
    return DQ_OK;
}

static dq_status read_columns(struct arrow_cursor *cursor, struct arrow_slice table,
                              struct batch *batch, struct dq_error *err)
{
    const struct source *source = cursor->base.source;
    struct arrow_converter converter = {&cursor->scratch, cursor->dictionaries, err};
    arena_reset(&cursor->scratch);
    struct vector *columns = ARENA_NEW(&cursor->scratch, struct vector, source->n_columns);
    if (!(batch->columns = columns))
        return dq_no_memory(err);
    DQ_TRY(arrow_find_nulls(&converter, &table));
    for (size_t i = 0; i < source->n_columns; i++) {
        if (!cursor->wanted[i])
            continue;
        dq_status rc = arrow_to_vector(&converter, arrow_struct_field(table, i), &columns[i]);
        if (rc != DQ_OK) {
            dq_error_prefix(err, "the frame: column '%s', rows %lld to %lld",
                            source->columns[i].name, (long long)cursor->row + 1,
                            (long long)cursor->row + (long long)table.count);
            return rc;
        }
    }
    return DQ_OK;
}

static dq_status next(struct cursor *base, struct batch *batch, struct dq_error *err)
{
    struct arrow_cursor *cursor = (struct arrow_cursor *)base;
    const struct arrow_source *source = (const struct arrow_source *)base->source;
    *batch = (struct batch){.n_columns = source->base.n_columns, .first_place = cursor->row + 1};
    if (cursor->row == cursor->end)
        return DQ_OK;
    if (cursor->row == cursor->part->first_row + cursor->part->array.length)
        cursor->part++;
    const struct ArrowArray *array = &cursor->part->array;
    int64_t start = cursor->row - cursor->part->first_row;
    int64_t left = DQ_MIN(cursor->end - cursor->row, array->length - start);
    struct arrow_slice table = {&source->layout, array, (size_t)start,
                                (size_t)DQ_MIN(left, BATCH_ROWS), NULL};
    DQ_TRY(read_columns(cursor, table, batch, err));
    batch->rows = table.count;
    cursor->row += (int64_t)table.count;
    return DQ_OK;
}

static void close_cursor(struct cursor *base)
{
    struct arrow_cursor *cursor = (struct arrow_cursor *)base;
    for (size_t i = 0; i < ((const struct arrow_source *)base->source)->n_dictionaries; i++)
        arena_free(&cursor->dictionaries[i].arena);
    arena_free(&cursor->scratch);
    free(cursor);
}

static void close_source(struct source *base)
{
    struct arrow_source *source = (struct arrow_source *)base;
    struct frame_part *parts = (struct frame_part *)source->parts.data;
    for (size_t i = 0; i < source->parts.size / sizeof *parts; i++)
        parts[i].array.release(&parts[i].array);
    buffer_free(&source->parts);
    source->stream.release(&source->stream);
}

static const struct source_ops arrow_ops = {
    .open_cursor = open_cursor,
    .seek = seek,
    .next = next,
    .close_cursor = close_cursor,
    .close = close_source,
};

static dq_status producer_failed(struct ArrowArrayStream *stream, int code, struct dq_error *err)
{
    const char *cause = stream->get_last_error(stream);
    if (!cause)
        return dq_fail(err, "its Arrow stream failed with code %d", code);
    return dq_fail(err, "its Arrow stream failed: %.*s", (int)strcspn(cause, "\n"), cause);
}

static dq_status describe_columns(struct arrow_source *source, const struct ArrowSchema *schema,
                                  struct dq_error *err)
{
    struct source *base = &source->base;
    DQ_TRY(arrow_layout_read(&base->arena, schema, &source->layout, &source->n_dictionaries, err));
    const struct type *table = source->layout.type;
    if (!(base->columns = ARENA_NEW(&base->arena, struct source_column, table->n_fields)))
        return dq_no_memory(err);
    base->n_columns = table->n_fields;
    for (size_t i = 0; i < table->n_fields; i++) {
        base->columns[i] =
            (struct source_column){.name = table->fields[i].name, .type = table->fields[i].type};
    }
    return arrow_finish_columns(base, arrow_pandas_metadata(schema), err);
}

static dq_status take_schema(struct arrow_source *source, struct dq_error *err)
{
    struct ArrowSchema schema = {0};
    int code = source->stream.get_schema(&source->stream, &schema);
    if (code != 0)
        return producer_failed(&source->stream, code, err);
    dq_status rc = describe_columns(source, &schema, err);
    schema.release(&schema);
    return rc;
}

static dq_status take_arrays(struct arrow_source *source, struct progress *progress,
                             struct dq_error *err)
{
    for (source->base.rows = 0;;) {
        struct frame_part part = {.first_row = source->base.rows};
        DQ_TRY(progress_check(progress, err));
        if (!buffer_reserve(&source->parts, sizeof part))
            return dq_no_memory(err);
        int code = source->stream.get_next(&source->stream, &part.array);
        if (code != 0)
            return producer_failed(&source->stream, code, err);
        if (!part.array.release)
            break;
        if (part.array.length == 0) {
            part.array.release(&part.array);
            continue;
        }
        buffer_append(&source->parts, &part, sizeof part);
        if (!arrow_layout_fits(&source->layout, &part.array))
            return dq_fail(err, "row %lld: an array does not match the stream's schema",
                           (long long)part.first_row + 1);
        source->base.rows += part.array.length;
    }
    source->base.n_pieces = (size_t)((source->base.rows + PIECE_ROWS - 1) / PIECE_ROWS);
    return DQ_OK;
}

dq_status arrow_open(const struct source_request *request, struct source **out,
                     struct dq_error *err)
{
    *out = NULL;
    if (!request->location.stream->release)
        return dq_fail(err, "the frame: its Arrow stream has already been read");
    struct arrow_source *source = malloc(sizeof *source);
    if (!source) {
        request->location.stream->release(request->location.stream);
        return dq_no_memory(err);
    }
    *source = (struct arrow_source){.base = {.ops = &arrow_ops, .rows = -1},
                                    .stream = *request->location.stream};
    request->location.stream->release = NULL;
    dq_status rc = take_schema(source, err);
    if (rc == DQ_OK && !request->structure_only)
        rc = take_arrays(source, request->progress, err);
    if (rc != DQ_OK) {
        dq_error_prefix(err, "the frame");
        source_close(&source->base);
        return rc;
    }
    *out = &source->base;
    return DQ_OK;
}
