#include "engine/expr/value_set.h"

#include "engine/expr/value.h"
#include "model/base/hash.h"

dq_status value_set_init(struct value_set *set, struct arena *arena, size_t capacity,
                         struct dq_error *err)
{
    size_t slots = 4;
    while (slots < 3 * capacity)
        slots *= 2;
    *set = (struct value_set){.members = ARENA_RAW(arena, struct bytes, capacity),
                              .slots = ARENA_NEW(arena, uint32_t, slots),
                              .mask = slots - 1};
    return set->members && set->slots ? DQ_OK : dq_no_memory(err);
}

/* The key's slot, or the free one where it belongs. */
static uint32_t *find_slot(const struct value_set *set, struct bytes key)
{
    size_t at = hash_bytes(key) & set->mask;
    while (set->slots[at] && !bytes_equal(set->members[set->slots[at] - 1], key))
        at = (at + 1) & set->mask;
    return &set->slots[at];
}

bool value_set_add(struct value_set *set, struct bytes key)
{
    uint32_t *slot = find_slot(set, key);
    if (*slot)
        return false;
    set->members[set->count++] = key;
    *slot = (uint32_t)set->count;
    return true;
}

size_t value_set_find(const struct value_set *set, struct bytes key)
{
    uint32_t slot = *find_slot(set, key);
    return slot ? slot - 1 : NOT_A_MEMBER;
}

dq_status row_keys(struct arena *arena, struct buffer *scratch, const struct vector *vectors,
                   size_t n_vectors, size_t rows, const struct bytes **out, struct dq_error *err)
{
    struct bytes *keys = ARENA_RAW(arena, struct bytes, rows);
    if (!keys)
        return dq_no_memory(err);
    scratch->size = 0;
    for (size_t row = 0; row < rows; row++) {
        size_t start = scratch->size;
        for (size_t i = 0; i < n_vectors; i++)
            vector_encode(scratch, &vectors[i], operand_row(&vectors[i], row));
        keys[row].size = scratch->size - start;
    }
    const char *data = scratch->failed ? NULL : arena_copy(arena, scratch->data, scratch->size);
    if (!data)
        return dq_no_memory(err);
    for (size_t row = 0; row < rows; data += keys[row++].size)
        keys[row].data = data;
    *out = keys;
    return DQ_OK;
}
