/* A frame, given as an Arrow stream, as a source. A stream cannot rewind, so its arrays are kept
 * until the source is closed, or else copied to a spool and released one by one. */
#include <stdlib.h>

#include "engine/formats/arrow/arrow_stream.h"
#include "engine/formats/arrow/arrow_vector.h"
#include "engine/formats/reader.h"

enum { PIECE_ROWS = 16 * BATCH_ROWS };

struct frame_part {
    struct ArrowArray array;
    int64_t first_row;
};

struct arrow_source {
    struct spooled_source spooled; /* only its base, if the arrays are held */
    struct ArrowArrayStream taken;
    struct arrow_stream stream;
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
    size_t n_dictionaries = ((const struct arrow_source *)source)->stream.n_dictionaries;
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
            return arrow_fail_in(cursor->base.source->columns[i].name, cursor->row, table.count, rc,
                                 err);
    }
    return DQ_OK;
}

static dq_status next(struct cursor *base, struct batch *batch, struct dq_error *err)
{
    struct arrow_cursor *cursor = (struct arrow_cursor *)base;
    const struct arrow_source *source = (const struct arrow_source *)base->source;
    *batch = (struct batch){.n_columns = base->source->n_columns, .first_place = cursor->row + 1};
    if (cursor->row == cursor->end)
        return DQ_OK;
    if (cursor->row == cursor->part->first_row + cursor->part->array.length)
        cursor->part++;
    const struct ArrowArray *array = &cursor->part->array;
    int64_t start = cursor->row - cursor->part->first_row;
    int64_t left = DQ_MIN(cursor->end - cursor->row, array->length - start);
    struct arrow_slice table = {&source->stream.layout, array, (size_t)start,
                                (size_t)DQ_MIN(left, BATCH_ROWS), NULL};
    arena_reset(&cursor->scratch);
    struct vector *columns = ARENA_NEW(&cursor->scratch, struct vector, batch->n_columns);
    if (!(batch->columns = columns))
        return dq_no_memory(err);
    DQ_TRY(read_held(cursor, table, columns, err));
    batch->rows = table.count;
    cursor->row += (int64_t)table.count;
    return DQ_OK;
}

static void close_cursor(struct cursor *base)
{
    struct arrow_cursor *cursor = (struct arrow_cursor *)base;
    for (size_t i = 0; i < ((const struct arrow_source *)base->source)->stream.n_dictionaries; i++)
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
}

static const struct source_ops arrow_ops = {
    .open_cursor = open_cursor,
    .seek = seek,
    .next = next,
    .close_cursor = close_cursor,
    .close = close_source,
};

static dq_status hold_arrays(struct arrow_source *source, struct dq_error *err)
{
    struct source *base = &source->spooled.base;
    for (;;) {
        struct frame_part part = {.first_row = source->stream.rows};
        if (!buffer_reserve(&source->parts, sizeof part))
            return dq_no_memory(err);
        DQ_TRY(arrow_stream_next(&source->stream, &part.array, err));
        if (!part.array.release)
            break;
        buffer_append(&source->parts, &part, sizeof part);
    }
    base->rows = source->stream.rows;
    base->n_pieces = (size_t)((base->rows + PIECE_ROWS - 1) / PIECE_ROWS);
    return DQ_OK;
}

static dq_status spool_block(void *source, const struct arrow_block *block, struct dq_error *err)
{
    return spooled_add(source, block->bytes, block->rows, err);
}

static void release_stream(void *stream)
{
    ((struct ArrowArrayStream *)stream)->release(stream);
}

static dq_status take_stream(struct arrow_source *source, const struct source_request *request,
                             struct dq_error *err)
{
    struct source *base = &source->spooled.base;
    if (!arena_adopt(&base->arena, &source->taken, release_stream))
        return dq_no_memory(err);
    DQ_TRY(arrow_stream_describe(&source->stream, base, err));
    if (request->structure_only)
        return DQ_OK;
    if (!request->location.spools)
        return hold_arrays(source, err);
    base->rows = 0;
    spooled_begin(&source->spooled, arrow_block_decode, NULL, NULL);
    return arrow_stream_encode(&source->stream,
                               &(struct block_sink){.take = spool_block, .context = source}, err);
}

dq_status arrow_open(const struct source_request *request, struct source **out,
                     struct dq_error *err)
{
    *out = NULL;
    if (!request->location.stream->release)
        return dq_fail(err, "the frame: its Arrow stream has already been read");
    struct arrow_source *source = malloc(sizeof *source);
    if (!source) {
        release_stream(request->location.stream);
        return dq_no_memory(err);
    }
    *source =
        (struct arrow_source){.spooled.base = {.ops = &arrow_ops, .rows = -1},
                              .taken = *request->location.stream,
                              .stream = {.from = &source->taken, .progress = request->progress}};
    request->location.stream->release = NULL;
    dq_status rc = take_stream(source, request, err);
    if (rc != DQ_OK)
        dq_error_prefix(err, "the frame");
    return source_finish(&source->spooled.base, rc, out);
}
