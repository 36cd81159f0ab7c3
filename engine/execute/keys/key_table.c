#include "engine/execute/keys/key_table.h"

#include <stdlib.h>

enum { FIRST_SLOTS = 64, SLOTS_PER_KEY = 4 };

/* The slot that holds the key, or the empty one where it belongs. */
static inline uint32_t *probe(const struct key_table *table, uint64_t hash, struct bytes body)
{
    bool are_bare = body.size == 0 && table->bodies.size == 0;
    for (size_t at = hash;; at++) {
        uint32_t *slot = &table->slots[at & (table->n_slots - 1)];
        if (*slot == 0 || (table->entries[*slot - 1].hash == hash &&
                           (are_bare || bytes_equal(key_table_body(table, *slot - 1), body))))
            return slot;
    }
}

struct key_entry *key_table_find(const struct key_table *table, uint64_t hash, struct bytes body)
{
    uint32_t found = table->count ? *probe(table, hash, body) : 0;
    return found ? &table->entries[found - 1] : NULL;
}

static bool reserve(struct key_table *table, size_t n_slots)
{
    if (n_slots <= table->capacity)
        return true;
    struct key_entry *entries = realloc(table->entries, n_slots / SLOTS_PER_KEY * sizeof *entries);
    if (!entries)
        return false;
    table->entries = entries;
    uint32_t *slots = realloc(table->slots, n_slots * sizeof *slots);
    if (!slots)
        return false;
    table->slots = slots;
    table->capacity = n_slots;
    return true;
}

static bool grow(struct key_table *table)
{
    size_t n_slots = DQ_MAX(2 * table->n_slots, (size_t)FIRST_SLOTS);
    if (n_slots > UINT32_MAX || !reserve(table, n_slots))
        return false;
    table->n_slots = n_slots;
    memset(table->slots, 0, n_slots * sizeof *table->slots);
    for (size_t i = 0; i < table->count; i++) {
        size_t at = table->entries[i].hash;
        while (table->slots[at & (n_slots - 1)])
            at++;
        table->slots[at & (n_slots - 1)] = (uint32_t)i + 1;
    }
    return true;
}

static inline struct key_entry *add(struct key_table *table, uint64_t hash, struct bytes body)
{
    if (SLOTS_PER_KEY * table->count >= table->n_slots && !grow(table))
        return NULL;
    uint32_t *slot = probe(table, hash, body);
    if (*slot == 0) {
        if (body.size > 0)
            buffer_append(&table->bodies, body.data, body.size);
        if (table->bodies.failed)
            return NULL;
        table->entries[table->count++] =
            (struct key_entry){.hash = hash, .body_end = table->bodies.size};
        *slot = (uint32_t)table->count;
    }
    return &table->entries[*slot - 1];
}

struct key_entry *key_table_add(struct key_table *table, uint64_t hash, struct bytes body)
{
    return add(table, hash, body);
}

/* Numbers the keys that are in their first slot, which most are, and lists the others. It has no
 * branch that depends on a key, so that its loads overlap. */
static size_t try_first_slots(const struct key_table *table, const struct batch_keys *keys,
                              uint32_t *restrict numbers, uint32_t *restrict others)
{
    size_t n_others = 0, mask = table->n_slots - 1;
    if (keys->bodies || table->bodies.size > 0 || table->count == 0) {
        for (; n_others < keys->count; n_others++)
            others[n_others] = (uint32_t)n_others;
        return n_others;
    }
    for (size_t i = 0; i < keys->count; i++) {
        uint32_t slot = table->slots[keys->hashes[i] & mask], number = slot - (slot != 0);
        numbers[batch_key_row(keys, i)] = number;
        others[n_others] = (uint32_t)i;
        n_others += table->entries[number].hash != keys->hashes[i];
    }
    return n_others;
}

bool key_table_number(struct key_table *table, const struct batch_keys *keys, uint32_t *numbers)
{
    uint32_t others[BATCH_ROWS];
    for (size_t i = 0, count = try_first_slots(table, keys, numbers, others); i < count; i++) {
        size_t at = others[i];
        const struct key_entry *entry = add(table, keys->hashes[at], batch_key_body(keys, at));
        if (!entry)
            return false;
        numbers[batch_key_row(keys, at)] = (uint32_t)(entry - table->entries);
    }
    return true;
}

size_t key_table_look_up(const struct key_table *table, const struct batch_keys *keys,
                         uint32_t *numbers)
{
    uint32_t others[BATCH_ROWS];
    size_t absent = 0;
    for (size_t i = 0, count = try_first_slots(table, keys, numbers, others); i < count; i++) {
        size_t at = others[i];
        uint32_t slot =
            table->count ? *probe(table, keys->hashes[at], batch_key_body(keys, at)) : 0;
        numbers[batch_key_row(keys, at)] = slot - 1;
        absent += slot == 0;
    }
    return absent;
}

void key_table_clear(struct key_table *table)
{
    /* The next keys are usually about as many, so the slots shrink only when they were sparse. */
    while (table->n_slots > FIRST_SLOTS && table->n_slots > 4 * SLOTS_PER_KEY * table->count)
        table->n_slots /= 2;
    if (table->slots)
        memset(table->slots, 0, table->n_slots * sizeof *table->slots);
    table->count = table->bodies.size = 0;
}

void key_table_free(struct key_table *table)
{
    free(table->entries);
    free(table->slots);
    buffer_free(&table->bodies);
    *table = (struct key_table){0};
}
