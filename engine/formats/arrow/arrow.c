/* A frame, given as an Arrow stream, as a source. A stream cannot rewind, so its arrays are kept
 * until the source is closed, or else copied to a spool and released one by one.
 *
 * A spooled part has, for each column, a size and then its values as vector_encode writes them. A
 * negative size is of the message why they cannot be read, which counts only if they are wanted. */
#include <stdlib.h>

#include "engine/formats/arrow/arrow_vector.h"
#include "engine/formats/formats.h"

enum { PIECE_ROWS = 16 * BATCH_ROWS };

struct frame_part {
    struct ArrowArray array; /* of a spooled part, only the length */
    int64_t first_row;
    int64_t start, size; /* in the spool */
};

struct arrow_source {
    struct source base;
    struct ArrowArrayStream stream;
    struct layout layout;
    size_t n_dictionaries;
    struct buffer parts; /* of struct frame_part; none is empty */
    struct spool spool;
    struct blob spooled;
};

struct arrow_cursor {
    struct cursor base;
    const bool *wanted;
    struct arena scratch; /* for one batch */
    const struct frame_part *part;
    int64_t row, end;
    struct blob_reader reader;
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
    cursor->reader.blob = &((const struct arrow_source *)source)->spooled;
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

static dq_status fail_in(const struct arrow_cursor *cursor, size_t column, size_t rows,
                         dq_status rc, struct dq_error *err)
{
    dq_error_prefix(err, "the frame: column '%s', rows %lld to %lld",
                    cursor->base.source->columns[column].name, (long long)cursor->row + 1,
                    (long long)cursor->row + (long long)rows);
    return rc;
}

static dq_status read_held(struct arrow_cursor *cursor, struct arrow_slice table,
                           struct vector *columns, struct dq_error *err)
{
    struct arrow_converter converter = {&cursor->scratch, cursor->dictionaries, err};
    DQ_TRY(arrow_find_nulls(&converter, &table));
    for (size_t i = 0; i < cursor->base.source->n_columns; i++) {
        dq_status rc = cursor->wanted[i]
                           ? arrow_to_vector(&converter, arrow_struct_field(table, i), &columns[i])
                           : DQ_OK;
        if (rc != DQ_OK)
            return fail_in(cursor, i, table.count, rc, err);
    }
    return DQ_OK;
}

static dq_status read_spooled(struct arrow_cursor *cursor, struct vector *columns,
                              struct dq_error *err)
{
    const struct source *source = cursor->base.source;
    size_t rows = (size_t)cursor->part->array.length, total = (size_t)cursor->part->size;
    char *data = ARENA_RAW(&cursor->scratch, char, total);
    DQ_TRY(data ? blob_read_at(&cursor->reader, cursor->part->start, data, total, err)
                : dq_no_memory(err));
    struct bytes rest = {data, total};
    for (size_t i = 0; i < source->n_columns; i++) {
        int64_t size = 0;
        bytes_take(&rest, &size, sizeof size);
        struct bytes values = {rest.data, (size_t)llabs(size)};
        bytes_skip(&rest, values.size);
        if (cursor->wanted[i] && size < 0)
            return fail_in(cursor, i, rows, dq_fail(err, "%.*s", (int)values.size, values.data),
                           err);
        if (cursor->wanted[i])
            DQ_TRY(vector_decode_run(&cursor->scratch, &source->columns[i].type, values, rows,
                                     &columns[i], err));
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
    arena_reset(&cursor->scratch);
    struct vector *columns = ARENA_NEW(&cursor->scratch, struct vector, batch->n_columns);
    if (!(batch->columns = columns))
        return dq_no_memory(err);
    DQ_TRY(array->release ? read_held(cursor, table, columns, err)
                          : read_spooled(cursor, columns, err));
    batch->rows = table.count;
    cursor->row += (int64_t)table.count;
    return DQ_OK;
}

static void close_cursor(struct cursor *base)
{
    struct arrow_cursor *cursor = (struct arrow_cursor *)base;
    for (size_t i = 0; i < ((const struct arrow_source *)base->source)->n_dictionaries; i++)
        arena_free(&cursor->dictionaries[i].arena);
    blob_reader_close(&cursor->reader);
    arena_free(&cursor->scratch);
    free(cursor);
}

static void close_source(struct source *base)
{
    struct arrow_source *source = (struct arrow_source *)base;
    struct frame_part *parts = (struct frame_part *)source->parts.data;
    for (size_t i = 0; i < source->parts.size / sizeof *parts; i++) {
        if (parts[i].array.release)
            parts[i].array.release(&parts[i].array);
    }
    spool_close(&source->spool);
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

static dq_status encode_rows(struct arrow_converter *converter, struct arrow_slice table,
                             struct buffer *out)
{
    DQ_TRY(arrow_find_nulls(converter, &table));
    for (size_t i = 0; i < table.layout->type->n_fields; i++) {
        struct vector column = {0};
        int64_t size = 0;
        buffer_append(out, &size, sizeof size);
        size_t start = out->size;
        dq_status rc = arrow_to_vector(converter, arrow_struct_field(table, i), &column);
        DQ_TRY(rc == DQ_INVALID ? DQ_OK : rc);
        for (size_t row = 0; rc == DQ_OK && row < table.count; row++)
            vector_encode(out, &column, row);
        buffer_puts(out, rc == DQ_OK ? "" : converter->err->message);
        DQ_TRY(buffer_status(out, converter->err));
        size = (int64_t)(out->size - start) * (rc == DQ_OK ? 1 : -1);
        memcpy(out->data + start - sizeof size, &size, sizeof size);
    }
    return DQ_OK;
}

/* A spooled part is one batch, and ends where a piece might. */
static dq_status spool_array(struct arrow_source *source, const struct frame_part *whole,
                             struct progress *progress, struct dq_error *err)
{
    struct arena scratch = {0};
    struct buffer encoded = {0};
    struct kept_dictionary *dictionaries = calloc(source->n_dictionaries + 1, sizeof *dictionaries);
    struct arrow_converter converter = {&scratch, dictionaries, err};
    dq_status rc = dictionaries ? DQ_OK : dq_no_memory(err);
    for (int64_t at = 0, rows = 0; rc == DQ_OK && at < whole->array.length; at += rows) {
        struct frame_part part = {.first_row = whole->first_row + at, .start = source->spool.size};
        rows = part.array.length =
            DQ_MIN(whole->array.length - at, BATCH_ROWS - part.first_row % BATCH_ROWS);
        encoded.size = 0;
        arena_reset(&scratch);
        rc = encode_rows(
            &converter,
            (struct arrow_slice){&source->layout, &whole->array, (size_t)at, (size_t)rows, NULL},
            &encoded);
        if (rc == DQ_OK)
            rc = spool_append(&source->spool, buffer_bytes(&encoded), err);
        part.size = (int64_t)encoded.size;
        buffer_append(&source->parts, &part, sizeof part);
        if (rc == DQ_OK)
            rc = source->parts.failed ? dq_no_memory(err) : progress_check(progress, err);
    }
    for (size_t i = 0; dictionaries && i < source->n_dictionaries; i++)
        arena_free(&dictionaries[i].arena);
    free(dictionaries);
    buffer_free(&encoded);
    arena_free(&scratch);
    return rc;
}

/* Takes over the part's array. There is room for it among the parts. */
static dq_status take_array(struct arrow_source *source, struct frame_part *part,
                            const struct source_request *request, struct dq_error *err)
{
    dq_status rc = DQ_OK;
    if (part->array.length != 0 && !arrow_layout_fits(&source->layout, &part->array))
        rc = dq_fail(err, "row %lld: an array does not match the stream's schema",
                     (long long)part->first_row + 1);
    else
        source->base.rows += part->array.length;
    if (rc == DQ_OK && request->location.spools)
        rc = spool_array(source, part, request->progress, err);
    if (rc == DQ_OK && !request->location.spools && part->array.length > 0)
        buffer_append(&source->parts, part, sizeof *part);
    else
        part->array.release(&part->array);
    return rc;
}

static dq_status take_arrays(struct arrow_source *source, const struct source_request *request,
                             struct dq_error *err)
{
    for (source->base.rows = 0;;) {
        struct frame_part part = {.first_row = source->base.rows};
        DQ_TRY(progress_check(request->progress, err));
        if (!buffer_reserve(&source->parts, sizeof part))
            return dq_no_memory(err);
        int code = source->stream.get_next(&source->stream, &part.array);
        if (code != 0)
            return producer_failed(&source->stream, code, err);
        if (!part.array.release)
            break;
        DQ_TRY(take_array(source, &part, request, err));
    }
    source->spooled = spool_blob(&source->spool, 0, "the frame's copy in $TMPDIR");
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
        rc = take_arrays(source, request, err);
    if (rc != DQ_OK) {
        dq_error_prefix(err, "the frame");
        source_close(&source->base);
        return rc;
    }
    *out = &source->base;
    return DQ_OK;
}
