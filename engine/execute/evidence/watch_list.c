#include "engine/execute/evidence/watch_list.h"

#include "engine/execute/evidence/row_keys.h"

struct watch_slot {
    uint64_t hash;
    size_t key; /* from 1; 0 marks an empty slot */
};

static uint64_t filter_bits(uint64_t hash)
{
    return UINT64_C(1) << (hash >> 58) | UINT64_C(1) << (hash >> 52 & 63);
}

dq_status watch_list_init(struct watch_list *list, struct arena *arena, const struct plan *plan,
                          const struct key_set *keys, struct dq_error *err)
{
    size_t slots = 64;
    while (slots < keys->count + keys->count / 2)
        slots *= 2;
    *list = (struct watch_list){.keys = keys,
                                .seen = ARENA_NEW(arena, uint8_t, keys->count),
                                .filter = ARENA_NEW(arena, uint64_t, slots / 4),
                                .filter_mask = slots / 4 - 1,
                                .slots = ARENA_NEW(arena, struct watch_slot, slots),
                                .slot_mask = slots - 1};
    if (!list->seen || !list->filter || !list->slots)
        return dq_no_memory(err);
    for (size_t i = 0; i < keys->count; i++) {
        uint64_t hash = 0;
        DQ_TRY(row_key_hash_spelled(plan, keys->keys[i], &hash, err));
        list->filter[hash & list->filter_mask] |= filter_bits(hash);
        size_t at = hash & list->slot_mask;
        while (list->slots[at].key)
            at = (at + 1) & list->slot_mask;
        list->slots[at] = (struct watch_slot){hash, i + 1};
    }
    return DQ_OK;
}

static void see_key(struct watch_list *list, size_t key, const struct batch *batch, size_t row)
{
    list->seen[key] = 1;
    for (size_t i = 0; i < list->n_columns; i++)
        list->nulls[key] |=
            vector_is_null(&batch->columns[list->columns[i]], row) ? watch_bit(i) : 0;
}

/* Filtering comes first and has no branch, so that its loads overlap; so do those of the slots. */
void watch_list_see(struct watch_list *list, const uint64_t *hashes, const struct batch *batch)
{
    uint32_t passed[BATCH_ROWS] = {0};
    size_t n_passed = 0;
    for (uint32_t row = 0; row < batch->rows; row++) {
        uint64_t hash = hashes[row], bits = filter_bits(hash);
        passed[n_passed] = row;
        n_passed += (list->filter[hash & list->filter_mask] & bits) == bits;
    }
    for (size_t i = 0; i < n_passed; i++)
        __builtin_prefetch(&list->slots[hashes[passed[i]] & list->slot_mask]);
    for (size_t i = 0; i < n_passed; i++) {
        uint64_t hash = hashes[passed[i]];
        for (size_t at = hash & list->slot_mask; list->slots[at].key;
             at = (at + 1) & list->slot_mask) {
            if (list->slots[at].hash == hash)
                see_key(list, list->slots[at].key - 1, batch, passed[i]);
        }
    }
}

dq_status watch_list_gone(const struct watch_list *list, struct arena *arena, struct key_set *out,
                          struct dq_error *err)
{
    size_t count = list->keys->count;
    *out = (struct key_set){.capped = list->keys->capped};
    out->keys = ARENA_RAW(arena, const char *, count - mask_count(list->seen, count));
    if (!out->keys)
        return dq_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        if (!list->seen[i] && !(out->keys[out->count++] = arena_strdup(arena, list->keys->keys[i])))
            return dq_no_memory(err);
    }
    return DQ_OK;
}
