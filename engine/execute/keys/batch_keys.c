/* Each value of a key has a code: 0 for null, and for a small number or a short text a word of its
 * own. The key's word is the first code and then each other with its length in bits behind it, so
 * it could be taken apart again from its end. */
#include "engine/execute/keys/batch_keys.h"

#include "engine/expr/value.h"
#include "model/base/hash.h"

#define TOO_LONG UINT64_MAX /* as a code or a word */

enum { LENGTH_BITS = 6, LONGEST_TEXT = 7 };

static inline uint64_t integer_code(int64_t value)
{
    uint64_t folded = (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
    return folded >> 62 ? TOO_LONG : folded + 1;
}

/* Its bytes under a set bit. The loads may overlap, and read nothing past its end. */
static inline uint64_t text_code(struct bytes text)
{
    const uint8_t *bytes = (const uint8_t *)text.data;
    size_t size = text.size;
    uint32_t head = 0, tail = 0;
    if (size > LONGEST_TEXT)
        return TOO_LONG;
    uint64_t code = UINT64_C(1) << 8 * size;
    if (size >= sizeof head) {
        memcpy(&head, bytes, sizeof head);
        memcpy(&tail, bytes + size - sizeof tail, sizeof tail);
        return code | head | (uint64_t)tail << 8 * (size - sizeof tail);
    }
    return size == 0 ? code
                     : code | bytes[0] | (uint64_t)bytes[size / 2] << 8 * (size / 2) |
                           (uint64_t)bytes[size - 1] << 8 * (size - 1);
}

WIDE_REGISTERS static void find_codes(const struct vector *vector, size_t length,
                                      uint64_t *restrict codes)
{
    enum storage storage = type_storage(vector->type);
    if (storage == STORAGE_INT) {
        for (size_t i = 0; i < length; i++)
            codes[i] = integer_code(vector->ints[i]);
    } else if (storage == STORAGE_BYTES) {
        for (size_t i = 0; i < length; i++)
            codes[i] = text_code(vector->texts[i]);
    } else if (storage == STORAGE_WIDE) {
        for (size_t i = 0; i < length; i++) {
            int64_t narrow = (int64_t)vector->wides[i];
            codes[i] = narrow == vector->wides[i] ? integer_code(narrow) : TOO_LONG;
        }
    } else {
        for (size_t i = 0; i < length; i++)
            codes[i] = storage == STORAGE_BOOLEAN ? UINT64_C(1) + vector->booleans[i] : TOO_LONG;
    }
    for (size_t i = 0; vector->valid && i < length; i++)
        codes[i] = vector->valid[i] ? codes[i] : 0;
}

static void append_codes(const uint64_t *restrict codes, size_t length, uint64_t *restrict words)
{
    for (size_t i = 0; i < length; i++) {
        unsigned bits = 64 - (unsigned)__builtin_clzll(codes[i] | 1), shift = bits + LENGTH_BITS;
        bool fits = shift < 63 && words[i] >> (63 - shift) == 0;
        words[i] = fits ? words[i] << shift | codes[i] << LENGTH_BITS | bits : TOO_LONG;
    }
}

/* Sets `words`, and `is_long` for the rows that have none. An integer on its own is its word. */
WIDE_REGISTERS static void find_words(struct key_columns key, size_t length,
                                      uint64_t *restrict words, uint8_t *restrict is_long)
{
    const struct vector *first = &key.vectors[key.positions[0]];
    if (key.count == 1 && type_storage(first->type) == STORAGE_INT) {
        memcpy(words, first->ints, length * sizeof *words);
        memset(is_long, 0, length);
        for (size_t i = 0; first->valid && i < length; i++)
            is_long[i] = first->valid[i] ^ 1;
        return;
    }
    find_codes(first, length, words);
    for (size_t i = 1; i < key.count; i++) {
        uint64_t codes[BATCH_ROWS];
        find_codes(&key.vectors[key.positions[i]], length, codes);
        append_codes(codes, length, words);
    }
    for (size_t i = 0; i < length; i++)
        is_long[i] = words[i] == TOO_LONG;
}

WIDE_REGISTERS static void hash_words(uint64_t *words, size_t length)
{
    for (size_t i = 0; i < length; i++)
        words[i] = hash_mix(words[i]);
}

/* A text on its own is its body. */
static dq_status add_bodies(struct arena *arena, struct key_columns key, const uint8_t *is_long,
                            struct batch_keys *keys, struct dq_error *err)
{
    const struct vector *first = &key.vectors[key.positions[0]];
    bool is_text = key.count == 1 && type_storage(first->type) == STORAGE_BYTES;
    if (!(keys->bodies = ARENA_NEW(arena, struct bytes, keys->count)))
        return dq_no_memory(err);
    if (!is_text)
        DQ_TRY(vectors_encode(arena, key.vectors, key.positions, key.count, is_long, keys->count,
                              keys->bodies, err));
    for (size_t i = 0; i < keys->count; i++) {
        if (is_long[i] && is_text)
            keys->bodies[i] = first->texts[i];
        keys->hashes[i] = is_long[i] ? hash_bytes(keys->bodies[i]) : hash_mix(keys->hashes[i]);
    }
    return DQ_OK;
}

dq_status batch_keys_narrow(struct arena *arena, const struct batch_keys *keys,
                            struct key_columns *columns, struct dq_error *err)
{
    if (!keys->rows)
        return DQ_OK;
    struct vector *taken = ARENA_RAW(arena, struct vector, columns->count);
    size_t *positions = ARENA_RAW(arena, size_t, columns->count);
    if (!taken || !positions)
        return dq_no_memory(err);
    for (size_t i = 0; i < columns->count; i++) {
        positions[i] = i;
        DQ_TRY(vector_take(arena, &columns->vectors[columns->positions[i]], keys->rows, keys->count,
                           &taken[i], err));
    }
    *columns = (struct key_columns){taken, positions, columns->count};
    return DQ_OK;
}

dq_status batch_keys_of(struct arena *arena, struct key_columns key, size_t length,
                        const uint8_t *mask, struct batch_keys *out, struct dq_error *err)
{
    *out = (struct batch_keys){.count = length};
    if (mask && memchr(mask, 0, length)) {
        uint32_t *rows = ARENA_RAW(arena, uint32_t, length);
        if (!rows)
            return dq_no_memory(err);
        *out = (struct batch_keys){.count = mask_select(mask, length, rows), .rows = rows};
    }
    if (out->count == 0)
        return DQ_OK;
    DQ_TRY(batch_keys_narrow(arena, out, &key, err));
    uint8_t *is_long = ARENA_RAW(arena, uint8_t, out->count);
    if (!is_long || !(out->hashes = ARENA_RAW(arena, uint64_t, out->count)))
        return dq_no_memory(err);
    find_words(key, out->count, out->hashes, is_long);
    if (memchr(is_long, 1, out->count))
        return add_bodies(arena, key, is_long, out, err);
    hash_words(out->hashes, out->count);
    return DQ_OK;
}

bool key_first_rows(struct key_columns key, size_t length, const uint8_t *mask, uint32_t *firsts)
{
    uint16_t seen[BATCH_ROWS]; /* for each combination of entries and nulls, 1 + its first row */
    size_t combinations = 1;
    memset(firsts, 0, length * sizeof *firsts);
    for (size_t i = 0; i < key.count; i++) {
        const struct vector column = key.vectors[key.positions[i]];
        if (!column.dictionary || (combinations *= column.dictionary->length + 1) > length)
            return false;
        uint32_t null = (uint32_t)column.dictionary->length;
        for (size_t row = 0; row < length; row++)
            firsts[row] = firsts[row] * (null + 1) +
                          (vector_is_null(&column, row) ? null : column.codes[row]);
    }
    memset(seen, 0, combinations * sizeof *seen);
    for (uint32_t row = 0; row < length; row++) {
        bool counts = !mask || mask[row];
        if (counts && seen[firsts[row]] == 0)
            seen[firsts[row]] = (uint16_t)(row + 1);
        firsts[row] = counts ? seen[firsts[row]] - 1U : row;
    }
    return true;
}

WIDE_REGISTERS static void step_integers(const int64_t *restrict values, size_t length,
                                         int8_t *restrict steps)
{
    for (size_t i = 1; i < length; i++) {
        int8_t step = (int8_t)((values[i] > values[i - 1]) - (values[i] < values[i - 1]));
        steps[i] = (int8_t)(steps[i] ? steps[i] : step);
    }
}

void key_steps(struct key_columns key, size_t length, int8_t *steps)
{
    memset(steps, 0, length);
    steps[0] = 1;
    for (size_t i = 0; i < key.count; i++) {
        const struct vector *vector = &key.vectors[key.positions[i]];
        if (type_storage(vector->type) == STORAGE_INT &&
            !(vector->valid && memchr(vector->valid, 0, length))) {
            step_integers(vector->ints, length, steps);
            continue;
        }
        for (size_t row = 1; row < length; row++) {
            int order = steps[row] ? steps[row] : rows_compare(vector, row, vector, row - 1);
            steps[row] = (int8_t)((order > 0) - (order < 0));
        }
    }
}
