/* A block has, for each column, a size and then its values as vector_encode writes them. A negative
 * size is of the message why they cannot be read, which counts only if they are wanted. */
#include "engine/formats/arrow/arrow_stream.h"

#include <stdlib.h>

#include "engine/formats/arrow/arrow_vector.h"
#include "model/base/hash.h"

static dq_status producer_failed(struct ArrowArrayStream *stream, int code, struct dq_error *err)
{
    const char *cause = stream->get_last_error(stream);
    if (!cause)
        return dq_fail(err, "its Arrow stream failed with code %d", code);
    return dq_fail(err, "its Arrow stream failed: %.*s", (int)strcspn(cause, "\n"), cause);
}

static dq_status describe_columns(struct arrow_stream *stream, const struct ArrowSchema *schema,
                                  struct source *source, struct dq_error *err)
{
    DQ_TRY(
        arrow_layout_read(&source->arena, schema, &stream->layout, &stream->n_dictionaries, err));
    const struct type *table = stream->layout.type;
    if (!(source->columns = ARENA_NEW(&source->arena, struct source_column, table->n_fields)))
        return dq_no_memory(err);
    source->n_columns = table->n_fields;
    for (size_t i = 0; i < table->n_fields; i++) {
        source->columns[i] =
            (struct source_column){.name = table->fields[i].name, .type = table->fields[i].type};
    }
    return arrow_finish_columns(source, arrow_pandas_metadata(schema), err);
}

dq_status arrow_stream_describe(struct arrow_stream *stream, struct source *source,
                                struct dq_error *err)
{
    struct ArrowSchema schema = {0};
    int code = stream->from->get_schema(stream->from, &schema);
    if (code != 0)
        return producer_failed(stream->from, code, err);
    dq_status rc = describe_columns(stream, &schema, source, err);
    schema.release(&schema);
    return rc;
}

dq_status arrow_stream_next(struct arrow_stream *stream, struct ArrowArray *out,
                            struct dq_error *err)
{
    for (*out = (struct ArrowArray){0};;) {
        struct ArrowArray array = {0};
        DQ_TRY(progress_check(stream->progress, err));
        int code = stream->from->get_next(stream->from, &array);
        if (code != 0)
            return producer_failed(stream->from, code, err);
        if (!array.release)
            return DQ_OK;
        bool is_empty = array.length == 0;
        if (!is_empty && arrow_layout_fits(&stream->layout, &array)) {
            stream->rows += array.length;
            *out = array;
            return DQ_OK;
        }
        array.release(&array);
        if (!is_empty)
            return dq_fail(err, "row %lld: an array does not match the stream's schema",
                           (long long)stream->rows + 1);
    }
}

/* --- To blocks */

struct encoder {
    const struct block_sink *sink;
    struct arrow_converter converter;
    struct buffer block;
    uint64_t *hashes; /* NULL unless it is for a database */
    bool *has_unreadable;
};

/* The value of `row` is what follows `start` in the block. */
static void hash_value(struct encoder *encoder, size_t row, size_t start)
{
    const struct buffer *block = &encoder->block;
    if (encoder->hashes && !block->failed)
        encoder->hashes[row] = hash_mix(encoder->hashes[row]) +
                               hash_bytes((struct bytes){block->data + start, block->size - start});
}

/* Finds out which of the values were at fault. The cause stands in for each of those. */
static dq_status encode_one_by_one(struct encoder *encoder, struct arrow_slice values)
{
    for (size_t row = 0; row < values.count; row++) {
        struct arrow_slice one = {values.layout, values.array, values.start + row, 1,
                                  values.valid ? values.valid + row : NULL};
        struct vector value;
        size_t start = encoder->block.size;
        dq_status rc = arrow_to_vector(&encoder->converter, one, &value);
        DQ_TRY(rc == DQ_INVALID ? DQ_OK : rc);
        if (rc == DQ_OK)
            vector_encode(&encoder->block, &value, 0);
        else
            vector_encode_unreadable(&encoder->block, bytes_of(encoder->converter.err->message));
        hash_value(encoder, row, start);
    }
    return DQ_OK;
}

static dq_status encode_column(struct encoder *encoder, struct arrow_slice table, size_t index)
{
    struct buffer *out = &encoder->block;
    struct arrow_slice values = arrow_struct_field(table, index);
    struct vector column = {0};
    int64_t size = 0;
    buffer_append(out, &size, sizeof size);
    size_t start = out->size;
    dq_status rc = arrow_to_vector(&encoder->converter, values, &column);
    for (size_t row = 0, at = start; rc == DQ_OK && row < table.count; row++, at = out->size) {
        vector_encode(out, &column, row);
        hash_value(encoder, row, at);
    }
    if (rc == DQ_INVALID && encoder->sink->is_database) {
        encoder->has_unreadable[index] = true;
        rc = encode_one_by_one(encoder, values);
    }
    DQ_TRY(rc == DQ_INVALID ? DQ_OK : rc);
    buffer_puts(out, rc == DQ_OK ? "" : encoder->converter.err->message);
    DQ_TRY(buffer_status(out, encoder->converter.err));
    size = (int64_t)(out->size - start) * (rc == DQ_OK ? 1 : -1);
    memcpy(out->data + start - sizeof size, &size, sizeof size);
    return DQ_OK;
}

static dq_status encode_block(struct encoder *encoder, struct arrow_slice table)
{
    struct arrow_converter *converter = &encoder->converter;
    encoder->block.size = 0;
    arena_reset(converter->arena);
    if (encoder->sink->is_database &&
        !(encoder->hashes = ARENA_NEW(converter->arena, uint64_t, table.count)))
        return dq_no_memory(converter->err);
    DQ_TRY(arrow_find_nulls(converter, &table));
    for (size_t i = 0; i < table.layout->type->n_fields; i++)
        DQ_TRY(encode_column(encoder, table, i));
    struct arrow_block block = {buffer_bytes(&encoder->block), table.count, encoder->hashes,
                                encoder->has_unreadable};
    return encoder->sink->take(encoder->sink->context, &block, converter->err);
}

/* `array` is the one that the stream has just given. */
static dq_status encode_array(struct encoder *encoder, const struct arrow_stream *stream,
                              const struct ArrowArray *array)
{
    for (size_t i = 0; i < stream->n_dictionaries; i++)
        encoder->converter.dictionaries[i].array = NULL; /* it went with the last array */
    for (int64_t at = 0, rows = 0; at < array->length; at += rows) {
        int64_t first_row = stream->rows - array->length + at;
        rows = DQ_MIN(array->length - at, BATCH_ROWS - first_row % BATCH_ROWS);
        DQ_TRY(progress_check(stream->progress, encoder->converter.err));
        DQ_TRY(encode_block(
            encoder, (struct arrow_slice){&stream->layout, array, (size_t)at, (size_t)rows, NULL}));
    }
    return DQ_OK;
}

dq_status arrow_stream_encode(struct arrow_stream *stream, const struct block_sink *sink,
                              struct dq_error *err)
{
    struct arena scratch = {0};
    struct kept_dictionary *dictionaries = calloc(stream->n_dictionaries + 1, sizeof *dictionaries);
    struct encoder encoder = {.sink = sink,
                              .converter = {&scratch, dictionaries, err},
                              .has_unreadable =
                                  calloc(stream->layout.n_children + 1, sizeof(bool))};
    struct ArrowArray array;
    dq_status rc = dictionaries && encoder.has_unreadable ? DQ_OK : dq_no_memory(err);
    while (rc == DQ_OK && (rc = arrow_stream_next(stream, &array, err)) == DQ_OK && array.release) {
        rc = encode_array(&encoder, stream, &array);
        array.release(&array);
    }
    for (size_t i = 0; dictionaries && i < stream->n_dictionaries; i++)
        arena_free(&dictionaries[i].arena);
    free(dictionaries);
    free(encoder.has_unreadable);
    buffer_free(&encoder.block);
    arena_free(&scratch);
    return rc;
}

/* --- From blocks */

dq_status arrow_fail_in(const char *column, int64_t first_row, size_t rows, dq_status rc,
                        struct dq_error *err)
{
    dq_error_prefix(err, "the frame: column '%s', rows %lld to %lld", column,
                    (long long)first_row + 1, (long long)first_row + (long long)rows);
    return rc;
}

dq_status arrow_block_decode(const struct spooled_batch *batch, struct dq_error *err)
{
    const struct source *source = &batch->source->base;
    struct bytes rest = batch->block;
    for (size_t i = 0; i < source->n_columns; i++) {
        int64_t size = 0;
        bytes_take(&rest, &size, sizeof size);
        struct bytes values = {rest.data, (size_t)llabs(size)};
        bytes_skip(&rest, values.size);
        if (batch->wanted[i] && size < 0)
            return arrow_fail_in(source->columns[i].name, batch->first_row, batch->rows,
                                 dq_fail(err, "%.*s", (int)values.size, values.data), err);
        if (batch->wanted[i])
            DQ_TRY(vector_decode_run(batch->arena, &source->columns[i].type, values, batch->rows,
                                     &batch->columns[i], err));
    }
    return DQ_OK;
}
