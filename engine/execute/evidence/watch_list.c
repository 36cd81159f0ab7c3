#include "engine/execute/evidence/watch_list.h"

#include "engine/execute/evidence/row_keys.h"
#include "model/base/hash.h"

struct watch_slot {
    uint64_t code;
    size_t key; /* from 1; 0 marks an empty slot */
};

static uint64_t scatter(uint64_t number)
{
    return number * UINT64_C(0x9E3779B97F4A7C15);
}

/* Neighbouring codes share a word, so rows in the order of their key touch few. */
static size_t filter_word(uint64_t code, int shift)
{
    return scatter(code >> 6) >> shift;
}

/* The first is the code's place among those neighbours. */
static uint64_t second_bit(uint64_t code)
{
    return scatter(code) >> 58;
}

static size_t first_slot(const struct watch_list *list, uint64_t code)
{
    return hash_mix(code) & list->slot_mask;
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
                                .filter_shift = 64 - __builtin_ctzll(slots / 4),
                                .slots = ARENA_NEW(arena, struct watch_slot, slots),
                                .slot_mask = slots - 1};
    if (!list->seen || !list->filter || !list->slots)
        return dq_no_memory(err);
    for (size_t i = 0; i < keys->count; i++) {
        uint64_t code = 0;
        DQ_TRY(row_key_code_spelled(plan, keys->keys[i], &code, err));
        list->filter[filter_word(code, list->filter_shift)] |=
            UINT64_C(1) << code % 64 | UINT64_C(1) << second_bit(code);
        size_t at = first_slot(list, code);
        while (list->slots[at].key)
            at = (at + 1) & list->slot_mask;
        list->slots[at] = (struct watch_slot){code, i + 1};
    }
    return DQ_OK;
}

/* The rows that may have a watched key. */
static size_t filter_rows(const struct watch_list *list, const uint64_t *codes, size_t rows,
                          uint32_t *passed)
{
    const uint64_t *filter = list->filter;
    int shift = list->filter_shift;
    size_t count = 0;
    for (size_t row = 0; row < rows; row++) {
        uint64_t code = codes[row], word = filter[filter_word(code, shift)];
        if ((word >> code % 64 & word >> second_bit(code) & 1) != 0) {
            __builtin_prefetch(&list->slots[first_slot(list, code)]);
            passed[count++] = (uint32_t)row;
        }
    }
    return count;
}

static void find_nulls(const struct watch_list *list, const struct batch *batch,
                       const uint32_t *rows, size_t count, uint64_t *nulls)
{
    memset(nulls, 0, count * sizeof *nulls);
    for (size_t position = 0; position < list->n_columns; position++) {
        const struct vector *column = &batch->columns[list->columns[position]];
        for (size_t i = 0; column->valid && i < count; i++)
            nulls[i] |= column->valid[rows[i]] ? 0 : watch_bit(position);
    }
}

void watch_list_see(struct watch_list *list, const uint64_t *codes, const struct batch *batch)
{
    uint32_t passed[BATCH_ROWS];
    uint64_t nulls[BATCH_ROWS];
    size_t count = filter_rows(list, codes, batch->rows, passed);
    find_nulls(list, batch, passed, count, nulls);
    for (size_t i = 0; i < count; i++) {
        uint64_t code = codes[passed[i]];
        for (size_t at = first_slot(list, code); list->slots[at].key;
             at = (at + 1) & list->slot_mask) {
            if (list->slots[at].code != code)
                continue;
            list->seen[list->slots[at].key - 1] = 1;
            if (nulls[i])
                list->nulls[list->slots[at].key - 1] |= nulls[i];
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
