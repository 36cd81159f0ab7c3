/* After a header, each row is a count of 2 bytes and its fields; a count of -1 ends them. A field
 * is a size of 4 bytes, -1 for null, and the value. A block of the spool is such rows. */
#include "engine/sources/databases/copy_rows.h"

#include <stdlib.h>

#include "engine/formats/arrow/arrow_types.h"
#include "engine/formats/reader.h"
#include "model/base/hash.h"

enum { DEPTH_LIMIT = 6 };

/* Room for a value of any storage. */
union slot {
    wide_int wide;
    struct bytes text;
};

/* `out->data` is NULL for null. */
static inline bool take_field(struct bytes *from, struct bytes *out)
{
    int64_t size = 0;
    if (!take_big_endian(from, 4, &size) || size < -1)
        return false;
    *out = size < 0 ? (struct bytes){0} : (struct bytes){from->data, (size_t)size};
    return bytes_skip(from, out->size);
}

static enum value_fate read_value(const struct copy_column *column, struct bytes value,
                                  const struct value_reading *reading)
{
    bool has_size = column->sent->size == 0 || column->sent->size == value.size;
    return has_size ? column->sent->read(value, reading) : VALUE_DAMAGED;
}

struct array {
    int depth; /* 0 if it is empty */
    int64_t lengths[DEPTH_LIMIT];
    int64_t count;
    struct bytes elements; /* as fields */
};

/* It has its depth, flags, the elements' type, and a length and a lower bound for each level. */
static bool parse_array(struct bytes value, struct array *out)
{
    int64_t depth = 0;
    if (!take_big_endian(&value, 4, &depth) || depth < 0 || depth > DEPTH_LIMIT ||
        !bytes_skip(&value, 8))
        return false;
    *out = (struct array){.depth = (int)depth, .count = depth > 0};
    for (int64_t *length = out->lengths; length < out->lengths + depth; length++) {
        if (!take_big_endian(&value, 4, length) || !bytes_skip(&value, 4) || *length < 1)
            return false;
        out->count *= *length;
        if (out->count > (int64_t)value.size / 4)
            return false;
    }
    out->elements = value;
    return true;
}

static dq_status fail_damaged(const struct copy_column *column, int64_t row, struct dq_error *err)
{
    return dq_fail(err, "row %lld, column '%s': the server sent a damaged %s", (long long)row + 1,
                   column->name, column->is_array ? "array" : column->sent->sent_as);
}

/* --- Decoding a block */

struct column_decoder {
    const struct copy_column *column;
    struct vector *vector;
    const struct type *type; /* of a value */
    int depth;
    size_t slot_size;
    struct buffer encoded; /* its arrays, as vector_encode writes them */
};

static enum value_fate encode_level(struct column_decoder *decoder, struct array *array, int level,
                                    struct buffer *original)
{
    enum value_fate fate = VALUE_READ;
    if (level < decoder->depth) {
        vector_encode_list_start(&decoder->encoded, (size_t)array->lengths[level]);
        for (int64_t i = 0; fate == VALUE_READ && i < array->lengths[level]; i++)
            fate = encode_level(decoder, array, level + 1, original);
        return fate;
    }
    struct bytes value;
    union slot slot = {0};
    if (!take_field(&array->elements, &value))
        return VALUE_DAMAGED;
    uint8_t is_valid = value.data != NULL;
    if (is_valid)
        fate = read_value(decoder->column, value,
                          &(struct value_reading){decoder->type, &slot, .original = original});
    vector_encode(
        &decoder->encoded,
        &(struct vector){.type = decoder->type, .length = 1, .valid = &is_valid, .values = &slot},
        0);
    return fate;
}

static enum value_fate decode_array(struct column_decoder *decoder, struct bytes value,
                                    struct buffer *original)
{
    struct array array;
    size_t start = decoder->encoded.size;
    enum value_fate fate = VALUE_UNREADABLE;
    if (!parse_array(value, &array))
        return VALUE_DAMAGED;
    if (array.depth == 0 || array.depth == decoder->depth)
        fate = encode_level(decoder, &array, 0, original);
    else
        buffer_printf(original, "a %d-dimensional array", array.depth);
    if (fate == VALUE_UNREADABLE) {
        decoder->encoded.size = start;
        vector_encode_unreadable(&decoder->encoded, buffer_bytes(original));
    }
    return fate == VALUE_DAMAGED ? fate : VALUE_READ;
}

static dq_status decode_field(const struct spooled_batch *batch, struct column_decoder *decoder,
                              size_t row, struct bytes value, struct buffer *original,
                              struct dq_error *err)
{
    struct vector *vector = decoder->vector;
    enum value_fate fate = VALUE_READ;
    original->size = 0;
    if (decoder->depth > 0 && !value.data) {
        buffer_putc(&decoder->encoded, 0);
    } else if (decoder->depth > 0) {
        fate = decode_array(decoder, value, original);
    } else if (value.data) {
        char *slot = (char *)vector->values + row * decoder->slot_size;
        fate = read_value(decoder->column, value,
                          &(struct value_reading){decoder->type, slot, .original = original});
        ((uint8_t *)vector->valid)[row] = fate == VALUE_READ;
    }
    if (fate == VALUE_DAMAGED)
        return fail_damaged(decoder->column, batch->first_row + (int64_t)row, err);
    if (fate == VALUE_READ)
        return DQ_OK;
    struct bytes text = {arena_copy(batch->arena, original->data, original->size), original->size};
    return text.data ? vector_mark_unreadable(batch->arena, vector, row, text, err)
                     : dq_no_memory(err);
}

static dq_status begin_column(const struct spooled_batch *batch, size_t index,
                              struct column_decoder *decoder, struct dq_error *err)
{
    const struct type *whole = &batch->source->base.columns[index].type;
    decoder->column = &((const struct copy_rows *)batch->source)->columns[index];
    decoder->vector = &batch->columns[index];
    for (decoder->type = whole; decoder->type->id == TYPE_LIST; decoder->depth++)
        decoder->type = &decoder->type->fields[0].type;
    decoder->slot_size = storage_size(type_storage(decoder->type));
    return vector_nulls(batch->arena, whole, batch->rows, decoder->vector, err);
}

static dq_status end_arrays(const struct spooled_batch *batch, struct column_decoder *decoder,
                            struct dq_error *err)
{
    struct bytes encoded = {.size = decoder->encoded.size};
    if (!(encoded.data = arena_take_text(batch->arena, &decoder->encoded)))
        return dq_no_memory(err);
    return vector_decode_run(batch->arena, decoder->vector->type, encoded, batch->rows,
                             decoder->vector, err);
}

static dq_status decode_block(const struct spooled_batch *batch, struct dq_error *err)
{
    size_t count = batch->source->base.n_columns;
    struct column_decoder *decoders = ARENA_NEW(batch->arena, struct column_decoder, count);
    struct bytes rest = batch->block, value = {0};
    struct buffer original = {0};
    if (!decoders)
        return dq_no_memory(err);
    for (size_t i = 0; i < count; i++)
        DQ_TRY(batch->wanted[i] ? begin_column(batch, i, &decoders[i], err) : DQ_OK);
    dq_status rc = DQ_OK;
    for (size_t row = 0; rc == DQ_OK && row < batch->rows; row++) {
        bytes_skip(&rest, 2);
        for (size_t i = 0; rc == DQ_OK && i < count; i++) {
            take_field(&rest, &value);
            if (batch->wanted[i])
                rc = decode_field(batch, &decoders[i], row, value, &original, err);
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (rc == DQ_OK && decoders[i].depth > 0)
            rc = end_arrays(batch, &decoders[i], err);
        buffer_free(&decoders[i].encoded);
    }
    rc = rc == DQ_OK ? buffer_status(&original, err) : rc;
    buffer_free(&original);
    return rc;
}

/* --- Taking rows in. Each survey returns false for damage. */

static bool survey_value(struct copy_column *column, struct bytes value)
{
    union slot slot;
    if (!value.data || !column->sent->may_be_unreadable)
        return true;
    enum value_fate fate = read_value(
        column, value, &(struct value_reading){&column->type, &slot, .digits = &column->digits});
    column->has_unreadable |= fate == VALUE_UNREADABLE;
    return fate != VALUE_DAMAGED;
}

static bool survey_array(struct copy_column *column, struct bytes value)
{
    struct array array;
    if (!parse_array(value, &array))
        return false;
    if (array.depth > 0 && (column->least_depth == 0 || array.depth < column->least_depth))
        column->least_depth = array.depth;
    column->greatest_depth = DQ_MAX(column->greatest_depth, array.depth);
    bool is_whole = true;
    for (int64_t i = 0; is_whole && i < array.count; i++)
        is_whole = take_field(&array.elements, &value) && survey_value(column, value);
    return is_whole && array.elements.size == 0;
}

static dq_status end_block(struct copy_rows *rows, struct dq_error *err)
{
    DQ_TRY(buffer_status(&rows->block, err));
    DQ_TRY(spooled_add(&rows->spooled, buffer_bytes(&rows->block), rows->block_rows, err));
    rows->block.size = rows->block_rows = 0;
    return DQ_OK;
}

static dq_status add_row(struct copy_rows *rows, struct bytes *rest, struct dq_error *err)
{
    size_t count = rows->spooled.base.n_columns;
    struct bytes row = *rest, value;
    int64_t fields = 0;
    bool has_count = take_big_endian(rest, 2, &fields);
    if (!has_count || rows->has_ended || (fields != -1 && fields != (int64_t)count))
        return dq_fail(err, "row %lld: the server sent a damaged row",
                       (long long)rows->sum.rows + 1);
    rows->has_ended = fields == -1;
    if (rows->has_ended)
        return end_block(rows, err);
    for (struct copy_column *column = rows->columns; column < rows->columns + count; column++) {
        if (!take_field(rest, &value) ||
            !(column->is_array && value.data ? survey_array : survey_value)(column, value))
            return fail_damaged(column, rows->sum.rows, err);
    }
    row.size -= rest->size;
    row_sum_add(&rows->sum, hash_bytes(row));
    rows->sum.size += (int64_t)row.size;
    if (!rows->keeps_rows)
        return DQ_OK;
    buffer_append(&rows->block, row.data, row.size);
    return spooled_is_full(++rows->block_rows, count, rows->block.size) ? end_block(rows, err)
                                                                        : DQ_OK;
}

dq_status copy_rows_add(struct copy_rows *rows, struct bytes message, struct dq_error *err)
{
    static const char start[15] = "PGCOPY\n\377\r\n"; /* then a NUL, and flags that are all 0 */
    struct bytes extension;
    if (!rows->has_begun &&
        (message.size < sizeof start || memcmp(message.data, start, sizeof start) != 0 ||
         !bytes_skip(&message, sizeof start) || !take_field(&message, &extension)))
        return dq_fail(err, "what the server sent is no binary COPY");
    rows->has_begun = true;
    while (message.size > 0)
        DQ_TRY(add_row(rows, &message, err));
    return DQ_OK;
}

static void free_block(void *block)
{
    buffer_free(block);
}

struct copy_rows *copy_rows_new(bool keeps_rows)
{
    struct copy_rows *rows = calloc(1, sizeof *rows);
    if (!rows)
        return NULL;
    rows->keeps_rows = keeps_rows;
    spooled_begin(&rows->spooled, decode_block, NULL, NULL);
    if (arena_adopt(&rows->spooled.base.arena, &rows->block, free_block))
        return rows;
    source_close(&rows->spooled.base);
    return NULL;
}

/* --- Types */

static dq_status nest(struct arena *arena, struct type type, int depth, struct type *out,
                      struct dq_error *err)
{
    for (*out = type; depth > 0; depth--) {
        struct field *element = ARENA_NEW(arena, struct field, 1);
        if (!element)
            return dq_no_memory(err);
        *element = (struct field){"item", *out};
        *out = (struct type){.id = TYPE_LIST, .fields = element, .n_fields = 1};
    }
    return DQ_OK;
}

dq_status copy_rows_describe(struct copy_rows *rows, struct copy_column *columns, size_t count,
                             struct dq_error *err)
{
    struct source *source = &rows->spooled.base;
    if (!(source->columns = ARENA_NEW(&source->arena, struct source_column, count)))
        return dq_no_memory(err);
    rows->columns = columns;
    source->n_columns = count;
    for (size_t i = 0; i < count; i++) {
        source->columns[i].name = columns[i].name;
        DQ_TRY(nest(&source->arena, columns[i].type, columns[i].is_array, &source->columns[i].type,
                    err));
    }
    return arrow_finish_columns(source, (struct bytes){0}, err);
}

/* A plain numeric is what the schema says, or else has the most places that its values leave room
 * for. */
static void settle_decimal(struct type *type, const struct type *hint, struct digit_counts most)
{
    bool is_hinted = hint->id == TYPE_DECIMAL;
    type->precision = is_hinted && hint->precision ? hint->precision : DECIMAL_MAX_PRECISION;
    type->scale = is_hinted && hint->scale != SCALE_ANY
                      ? hint->scale
                      : DQ_MAX(DQ_MIN(most.shown, type->precision - most.whole), 0);
}

/* An array is as deep as the schema says, or else as its deepest value. */
static dq_status settle_column(struct arena *arena, const struct copy_column *column,
                               const struct type *hint, struct source_column *out,
                               struct dq_error *err)
{
    struct type type = column->type;
    int depth = 0;
    for (; hint->id == TYPE_LIST && hint->n_fields > 0 && depth < DEPTH_LIMIT; depth++)
        hint = &hint->fields[0].type;
    if (depth == 0 || hint->id == TYPE_ANY || hint->id == TYPE_LIST)
        depth = DQ_MAX(column->greatest_depth, 1);
    if (type.id == TYPE_DECIMAL && type.scale == SCALE_ANY)
        settle_decimal(&type, hint, column->digits);
    out->has_unreadable = column->has_unreadable ||
                          (column->greatest_depth > 0 &&
                           (column->least_depth != depth || column->greatest_depth != depth)) ||
                          column->digits.needed > type.scale ||
                          column->digits.whole > type.precision - type.scale;
    return nest(arena, type, column->is_array ? depth : 0, &out->type, err);
}

dq_status copy_rows_finish(struct copy_rows *rows, const struct source_request *request,
                           struct dq_error *err)
{
    struct source *source = &rows->spooled.base;
    struct hint_index hints;
    buffer_free(&rows->block);
    if (request->structure_only)
        source->rows = -1;
    else
        DQ_TRY(rows->has_ended ? row_sum_finish(&rows->sum, source, request->fingerprint, err)
                               : dq_fail(err, "the server's rows are cut short"));
    DQ_TRY(hint_index_build(&source->arena, request, &hints, err));
    for (size_t i = 0; i < source->n_columns; i++) {
        const struct column_hint *hint = hint_find(&hints, source->columns[i].name);
        DQ_TRY(settle_column(&source->arena, &rows->columns[i],
                             hint ? &hint->type : &(struct type){.id = TYPE_ANY},
                             &source->columns[i], err));
    }
    return database_finish_columns(source, request, err);
}
