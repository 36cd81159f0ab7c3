#include "engine/batch/vector.h"

size_t storage_size(enum storage storage)
{
    static const size_t sizes[] = {
        [STORAGE_NONE] = 0,
        [STORAGE_BOOLEAN] = sizeof(uint8_t),
        [STORAGE_INT] = sizeof(int64_t),
        [STORAGE_WIDE] = sizeof(wide_int),
        [STORAGE_REAL] = sizeof(double),
        [STORAGE_BYTES] = sizeof(struct bytes),
        [STORAGE_LIST] = sizeof(int64_t),
        [STORAGE_STRUCT] = 0,
    };
    return sizes[storage];
}

/* Eight rows are summed side by side in a word, for as long as none of its bytes can overflow. */
size_t mask_count(const uint8_t *mask, size_t length)
{
    const uint64_t even_bytes = 0x00FF00FF00FF00FF, sums_halves = 0x0001000100010001;
    size_t count = 0, i = 0;
    while (i + 8 <= length) {
        uint64_t sums = 0;
        for (size_t end = DQ_MIN(i + 8 * (size_t)248, length / 8 * 8); i < end; i += 8) {
            uint64_t word = 0;
            memcpy(&word, mask + i, sizeof word);
            sums += word;
        }
        count += ((sums & even_bytes) + (sums >> 8 & even_bytes)) * sums_halves >> 48;
    }
    for (; i < length; i++)
        count += mask[i];
    return count;
}

size_t mask_select(const uint8_t *mask, size_t length, uint32_t *rows)
{
    size_t count = 0, i = 0;
    for (; i + 8 <= length; i += 8) {
        uint64_t word = 0;
        memcpy(&word, mask + i, sizeof word);
        for (; word; word &= word - 1)
            rows[count++] = (uint32_t)(i + (size_t)__builtin_ctzll(word) / 8);
    }
    for (; i < length; i++) {
        if (mask[i])
            rows[count++] = (uint32_t)i;
    }
    return count;
}

dq_status vector_nulls(struct arena *arena, const struct type *type, size_t length,
                       struct vector *out, struct dq_error *err)
{
    enum storage storage = type_storage(type);
    struct vector *children = ARENA_NEW(arena, struct vector, type->n_fields);
    *out = (struct vector){.type = type,
                           .length = length,
                           .valid = ARENA_NEW(arena, uint8_t, length),
                           .values = arena_alloc(arena, length + 1, storage_size(storage)),
                           .children = children};
    if (!out->valid || !out->values || !children)
        return dq_no_memory(err);
    for (size_t i = 0; i < type->n_fields; i++) {
        size_t inner_length = storage == STORAGE_LIST ? 0 : length;
        DQ_TRY(vector_nulls(arena, &type->fields[i].type, inner_length, &children[i], err));
    }
    return DQ_OK;
}

/* NULL for NULL `values`. Inlined, so that `size` is a constant in the loop. */
static inline __attribute__((always_inline)) const void *gather(struct arena *arena,
                                                                const void *values, size_t size,
                                                                const uint32_t *rows, size_t count,
                                                                bool *failed)
{
    char *taken = values ? arena_alloc_raw(arena, count, size) : NULL;
    *failed |= values && !taken;
    for (size_t i = 0; taken && i < count; i++)
        memcpy(taken + i * size, (const char *)values + rows[i] * size, size);
    return taken;
}

static dq_status take_lists(struct arena *arena, const struct vector *vector, const uint32_t *rows,
                            struct vector *out, struct dq_error *err)
{
    int64_t *offsets = ARENA_NEW(arena, int64_t, out->length + 1);
    struct vector *elements = ARENA_NEW(arena, struct vector, 1);
    if (!offsets || !elements)
        return dq_no_memory(err);
    for (size_t i = 0; i < out->length; i++)
        offsets[i + 1] = offsets[i] + vector->offsets[rows[i] + 1] - vector->offsets[rows[i]];
    size_t total = (size_t)offsets[out->length];
    uint32_t *inner = ARENA_RAW(arena, uint32_t, total);
    if (!inner)
        return dq_no_memory(err);
    for (size_t i = 0; i < out->length; i++) {
        for (int64_t j = offsets[i]; j < offsets[i + 1]; j++)
            inner[j] = (uint32_t)(vector->offsets[rows[i]] + j - offsets[i]);
    }
    out->offsets = offsets;
    out->children = elements;
    return vector_take(arena, &vector->children[0], inner, total, elements, err);
}

static dq_status take_structs(struct arena *arena, const struct vector *vector,
                              const uint32_t *rows, struct vector *out, struct dq_error *err)
{
    struct vector *fields = ARENA_NEW(arena, struct vector, vector->type->n_fields);
    if (!fields)
        return dq_no_memory(err);
    out->children = fields;
    for (size_t i = 0; i < vector->type->n_fields; i++)
        DQ_TRY(vector_take(arena, &vector->children[i], rows, out->length, &fields[i], err));
    return DQ_OK;
}

dq_status vector_take(struct arena *arena, const struct vector *vector, const uint32_t *rows,
                      size_t count, struct vector *out, struct dq_error *err)
{
    struct vector from = *vector; /* `out` may be `vector` */
    enum storage storage = type_storage(from.type);
    bool failed = false;
    *out = from;
    out->length = count;
    out->valid = gather(arena, from.valid, 1, rows, count, &failed);
    out->codes = gather(arena, from.codes, sizeof *from.codes, rows, count, &failed);
    out->unreadable = gather(arena, from.unreadable, 1, rows, count, &failed);
    out->originals = gather(arena, from.originals, sizeof *from.originals, rows, count, &failed);
    if (storage == STORAGE_BOOLEAN)
        out->values = gather(arena, from.values, 1, rows, count, &failed);
    else if (storage == STORAGE_INT || storage == STORAGE_REAL)
        out->values = gather(arena, from.values, sizeof(int64_t), rows, count, &failed);
    else if (storage == STORAGE_WIDE)
        out->values = gather(arena, from.values, sizeof(wide_int), rows, count, &failed);
    else if (storage == STORAGE_BYTES)
        out->values = gather(arena, from.values, sizeof(struct bytes), rows, count, &failed);
    if (failed)
        return dq_no_memory(err);
    if (storage == STORAGE_LIST)
        return take_lists(arena, &from, rows, out, err);
    return storage == STORAGE_STRUCT ? take_structs(arena, &from, rows, out, err) : DQ_OK;
}
