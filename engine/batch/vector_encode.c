/* A value's bytes: 0 for null, 1 and then the value, or 2 and then the text of an unreadable one.
 * Text and lists start with a 32-bit length. Numbers are little-endian, so the bytes are the same
 * on every machine that builds dqview. */
#include <math.h>

#include "engine/batch/vector.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are copied as they are");

enum { MARK_UNREADABLE = 2, TEXT_HEADER = sizeof(uint32_t) };

/* NAN's sign is the machine's choice. */
static const uint64_t one_nan = 0x7FF8000000000000;

static void encode_length(struct buffer *out, size_t length)
{
    buffer_append(out, &(uint32_t){(uint32_t)length}, sizeof(uint32_t));
}

static size_t nested_size(const struct vector *vector, size_t row);
static char *put_nested(char *at, const struct vector *vector, size_t row);

/* These two are inlined, so that a loop over one column asks for its storage once. */
static inline __attribute__((always_inline)) size_t encoded_size(const struct vector *vector,
                                                                 enum storage storage, size_t row)
{
    switch (vector_is_null(vector, row) ? STORAGE_NONE : storage) {
    case STORAGE_NONE:
        return 1;
    case STORAGE_BOOLEAN:
        return 1 + sizeof(uint8_t);
    case STORAGE_INT:
    case STORAGE_REAL:
        return 1 + sizeof(int64_t);
    case STORAGE_WIDE:
        return 1 + sizeof(wide_int);
    case STORAGE_BYTES:
        return 1 + TEXT_HEADER + vector->texts[row].size;
    default:
        return 1 + nested_size(vector, row);
    }
}

static inline char *put_bytes(char *at, const void *data, size_t size)
{
    return size > 0 ? (char *)memcpy(at, data, size) + size : at;
}

/* Returns the end of what it has written. */
static inline __attribute__((always_inline)) char *put(char *at, const struct vector *vector,
                                                       enum storage storage, size_t row)
{
    bool is_null = vector_is_null(vector, row);
    *at++ = (char)!is_null;
    switch (is_null ? STORAGE_NONE : storage) {
    case STORAGE_NONE:
        return at;
    case STORAGE_BOOLEAN:
        return put_bytes(at, &vector->booleans[row], 1);
    case STORAGE_INT:
        return put_bytes(at, &vector->ints[row], sizeof(int64_t));
    case STORAGE_WIDE:
        return put_bytes(at, &vector->wides[row], sizeof(wide_int));
    case STORAGE_REAL:
        return isnan(vector->reals[row])
                   ? put_bytes(at, &one_nan, sizeof one_nan)
                   : put_bytes(at, &(double){vector->reals[row] + 0.0}, sizeof(double));
    case STORAGE_BYTES:
        at = put_bytes(at, &(uint32_t){(uint32_t)vector->texts[row].size}, TEXT_HEADER);
        return put_bytes(at, vector->texts[row].data, vector->texts[row].size);
    default:
        return put_nested(at, vector, row);
    }
}

static size_t nested_size(const struct vector *vector, size_t row)
{
    bool is_list = type_storage(vector->type) == STORAGE_LIST;
    size_t size = is_list ? TEXT_HEADER : 0;
    size_t first = is_list ? (size_t)vector->offsets[row] : row;
    size_t end = is_list ? (size_t)vector->offsets[row + 1] : row + 1;
    for (size_t i = 0; i < vector->type->n_fields; i++) {
        const struct vector *child = &vector->children[i];
        for (size_t at = first; at < end; at++)
            size += encoded_size(child, type_storage(child->type), at);
    }
    return size;
}

static char *put_nested(char *at, const struct vector *vector, size_t row)
{
    bool is_list = type_storage(vector->type) == STORAGE_LIST;
    size_t first = is_list ? (size_t)vector->offsets[row] : row;
    size_t end = is_list ? (size_t)vector->offsets[row + 1] : row + 1;
    if (is_list)
        at = put_bytes(at, &(uint32_t){(uint32_t)(end - first)}, TEXT_HEADER);
    for (size_t i = 0; i < vector->type->n_fields; i++) {
        const struct vector *child = &vector->children[i];
        for (size_t j = first; j < end; j++)
            at = put(at, child, type_storage(child->type), j);
    }
    return at;
}

void vector_encode(struct buffer *out, const struct vector *vector, size_t row)
{
    enum storage storage = type_storage(vector->type);
    char *at = buffer_extend(out, encoded_size(vector, storage, row));
    if (at)
        put(at, vector, storage, row);
}

dq_status vectors_encode(struct arena *arena, const struct vector *vectors, const size_t *positions,
                         size_t count, const uint8_t *mask, size_t length, struct bytes *rows,
                         struct dq_error *err)
{
    size_t *ends = ARENA_NEW(arena, size_t, length), total = 0; /* sizes at first */
    if (!ends)
        return dq_no_memory(err);
    for (size_t column = 0; column < count; column++) {
        const struct vector vector = vectors[positions[column]];
        enum storage storage = type_storage(vector.type);
        for (size_t i = 0; i < length; i++)
            ends[i] += !mask || mask[i] ? encoded_size(&vector, storage, i) : 0;
    }
    for (size_t i = 0; i < length; i++)
        total += ends[i] + rows[i].size;
    char *space = ARENA_RAW(arena, char, total), *at = space;
    if (!space)
        return dq_no_memory(err);
    for (size_t i = 0; i < length; i++) {
        char *end = put_bytes(at + ends[i], rows[i].data, rows[i].size);
        rows[i] = (struct bytes){at, (size_t)(end - at)};
        ends[i] = (size_t)(at - space);
        at = end;
    }
    for (size_t column = 0; column < count; column++) {
        const struct vector vector = vectors[positions[column]];
        enum storage storage = type_storage(vector.type);
        for (size_t i = 0; i < length; i++) {
            if (!mask || mask[i])
                ends[i] = (size_t)(put(space + ends[i], &vector, storage, i) - space);
        }
    }
    return DQ_OK;
}

void vector_encode_list_start(struct buffer *out, size_t length)
{
    buffer_putc(out, 1);
    encode_length(out, length);
}

void vector_encode_unreadable(struct buffer *out, struct bytes original)
{
    buffer_putc(out, MARK_UNREADABLE);
    encode_length(out, original.size);
    buffer_append(out, original.data, original.size);
}

/* Moves past one value. */
static bool skip_value(const struct type *type, struct bytes *encoded)
{
    uint8_t valid = 0;
    uint32_t length = 0;
    enum storage storage = type_storage(type);
    if (!bytes_take(encoded, &valid, 1))
        return false;
    if (!valid)
        return true;
    storage = valid == MARK_UNREADABLE ? STORAGE_BYTES : storage;
    if (storage != STORAGE_BYTES && storage != STORAGE_LIST && storage != STORAGE_STRUCT)
        return bytes_skip(encoded, storage_size(storage));
    if (storage != STORAGE_STRUCT && !bytes_take(encoded, &length, sizeof length))
        return false;
    if (storage == STORAGE_BYTES)
        return bytes_skip(encoded, length);
    bool whole = true;
    for (size_t i = 0; whole && i < (storage == STORAGE_LIST ? length : type->n_fields); i++)
        whole = skip_value(&type->fields[storage == STORAGE_LIST ? 0 : i].type, encoded);
    return whole;
}

/* Each `cells[i]` is past its value's first byte. A null list has no elements. */
static dq_status decode_lists(struct arena *arena, struct bytes *cells, struct vector *out,
                              struct dq_error *err)
{
    const struct type *element = &out->type->fields[0].type;
    int64_t *offsets = (int64_t *)out->offsets;
    for (size_t i = 0; i < out->length; i++) {
        uint32_t length = 0;
        if (out->valid[i])
            bytes_take(&cells[i], &length, sizeof length);
        offsets[i + 1] = offsets[i] + length;
    }
    size_t total = (size_t)offsets[out->length];
    struct bytes *inner = ARENA_RAW(arena, struct bytes, total);
    if (!inner)
        return dq_no_memory(err);
    for (size_t i = 0; i < out->length; i++) {
        for (int64_t j = offsets[i]; j < offsets[i + 1]; j++) {
            inner[j] = cells[i];
            skip_value(element, &cells[i]);
        }
    }
    return vector_decode(arena, element, inner, total, (struct vector *)out->children, err);
}

static dq_status decode_structs(struct arena *arena, struct bytes *cells, struct vector *out,
                                struct dq_error *err)
{
    for (size_t field = 0; field < out->type->n_fields; field++) {
        for (size_t i = 0; i < out->length; i++)
            cells[i] = out->valid[i] ? cells[i] : (struct bytes){"", 1}; /* a null field */
        DQ_TRY(vector_decode(arena, &out->type->fields[field].type, cells, out->length,
                             (struct vector *)&out->children[field], err));
    }
    return DQ_OK;
}

dq_status vector_mark_unreadable(struct arena *arena, struct vector *vector, size_t row,
                                 struct bytes original, struct dq_error *err)
{
    if (!vector->unreadable) {
        vector->unreadable = ARENA_NEW(arena, uint8_t, vector->length);
        vector->originals = ARENA_NEW(arena, struct bytes, vector->length);
    }
    if (!vector->unreadable || !vector->originals)
        return dq_no_memory(err);
    ((uint8_t *)vector->unreadable)[row] = 1;
    ((struct bytes *)vector->originals)[row] = original;
    return DQ_OK;
}

/* The usual case, with a constant `size`. False, with nothing done, unless there is a value. */
static inline bool take_number(struct bytes *encoded, size_t size, struct vector *out, size_t row)
{
    if (encoded->size <= size || *encoded->data != 1)
        return false;
    memcpy((char *)out->values + row * size, encoded->data + 1, size);
    ((uint8_t *)out->valid)[row] = 1;
    return bytes_skip(encoded, 1 + size);
}

dq_status vector_decode(struct arena *arena, const struct type *type, struct bytes *encoded,
                        size_t count, struct vector *out, struct dq_error *err)
{
    DQ_TRY(vector_nulls(arena, type, count, out, err));
    struct bytes *cells = ARENA_RAW(arena, struct bytes, count);
    if (!cells)
        return dq_no_memory(err);
    enum storage storage = type_storage(type);
    bool nested = storage == STORAGE_LIST || storage == STORAGE_STRUCT;
    for (size_t i = 0; i < count; i++) {
        const char *start = encoded[i].data;
        if (storage == STORAGE_WIDE ? take_number(&encoded[i], sizeof(wide_int), out, i)
                                    : (storage == STORAGE_INT || storage == STORAGE_REAL) &&
                                          take_number(&encoded[i], sizeof(int64_t), out, i))
            continue;
        if (!skip_value(type, &encoded[i]))
            return dq_fail(err, "an encoded value is cut short");
        cells[i] = (struct bytes){start + 1, (size_t)(encoded[i].data - start) - 1};
        ((uint8_t *)out->valid)[i] = *start && *start != MARK_UNREADABLE;
        struct bytes text = cells[i];
        bytes_skip(&text, TEXT_HEADER);
        if (*start == MARK_UNREADABLE)
            DQ_TRY(vector_mark_unreadable(arena, out, i, text, err));
        else if (*start && storage == STORAGE_BYTES)
            ((struct bytes *)out->texts)[i] = text;
        else if (*start && !nested)
            memcpy((char *)out->values + i * cells[i].size, cells[i].data, cells[i].size);
    }
    if (storage == STORAGE_LIST)
        return decode_lists(arena, cells, out, err);
    return nested ? decode_structs(arena, cells, out, err) : DQ_OK;
}

dq_status vector_decode_run(struct arena *arena, const struct type *type, struct bytes encoded,
                            size_t count, struct vector *out, struct dq_error *err)
{
    struct bytes *starts = ARENA_RAW(arena, struct bytes, count);
    if (!starts)
        return dq_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        starts[i] = encoded;
        skip_value(type, &encoded);
    }
    return vector_decode(arena, type, starts, count, out, err);
}
