/* Numbers distinct keys from 0, in the order in which they are first seen. A key is a hash and a
 * body, which may be empty. A zeroed table is empty. */
#pragma once

#include "engine/execute/keys/batch_keys.h"

struct key_entry {
    uint64_t hash;
    size_t body_end; /* in `bodies`; it starts where the entry before ends */
    int64_t value;   /* the caller's; 0 at first */
};

struct key_table {
    struct key_entry *entries;
    size_t count;
    uint32_t *slots; /* an entry's number plus 1, or 0 */
    size_t n_slots;  /* in use: a power of two, and at least four times `count` */
    size_t capacity; /* the slots allocated; there is room for a quarter as many entries */
    struct buffer bodies;
};

/* NULL if the key is absent. An entry stays in place until the next key is added. */
struct key_entry *key_table_find(const struct key_table *table, uint64_t hash, struct bytes body);

/* Finds or adds the key; NULL if memory runs out. */
struct key_entry *key_table_add(struct key_table *table, uint64_t hash, struct bytes body);

/* Finds or adds each key, and sets `numbers[row]` to its number; false if memory runs out. */
bool key_table_number(struct key_table *table, const struct batch_keys *keys, uint32_t *numbers);

/* The same without adding. A key that is absent gets KEY_ABSENT; returns how many do. */
size_t key_table_look_up(const struct key_table *table, const struct batch_keys *keys,
                         uint32_t *numbers);
#define KEY_ABSENT UINT32_MAX

static inline struct bytes key_table_body(const struct key_table *table, size_t number)
{
    size_t start = number ? table->entries[number - 1].body_end : 0;
    size_t size = table->entries[number].body_end - start;
    return (struct bytes){size ? table->bodies.data + start : NULL, size};
}

/* The bytes that its keys take. */
static inline size_t key_table_size(const struct key_table *table)
{
    return table->count * sizeof *table->entries + table->n_slots * sizeof *table->slots +
           table->bodies.size;
}

/* Forgets the keys but keeps the memory. */
void key_table_clear(struct key_table *table);
void key_table_free(struct key_table *table);
