/* Finds the items of an array by their hashes. The caller tells apart those that share a bucket. */
#pragma once

#include "model/base/arena.h"

#define NO_ITEM SIZE_MAX

struct hash_index {
    size_t *newest; /* for each bucket */
    size_t *older;  /* for each item: the one before it in its bucket, or NO_ITEM */
    size_t mask;
};

/* For positions under `room`. False if memory runs out. */
DQ_CHECKED static inline bool hash_index_init(struct hash_index *index, struct arena *arena,
                                              size_t room)
{
    size_t buckets = 1;
    while (buckets < room)
        buckets *= 2;
    *index = (struct hash_index){ARENA_RAW(arena, size_t, buckets), ARENA_RAW(arena, size_t, room),
                                 buckets - 1};
    for (size_t i = 0; index->newest && i < buckets; i++)
        index->newest[i] = NO_ITEM;
    return index->newest && index->older;
}

/* The item that was added last to the hash's bucket, or NO_ITEM. */
static inline size_t hash_index_newest(const struct hash_index *index, uint64_t hash)
{
    return index->newest[hash & index->mask];
}

static inline void hash_index_add(struct hash_index *index, uint64_t hash, size_t position)
{
    index->older[position] = hash_index_newest(index, hash);
    index->newest[hash & index->mask] = position;
}

#define hash_index_foreach(position, index, hash)                                                  \
    for (size_t position = hash_index_newest(index, hash); (position) != NO_ITEM;                  \
         (position) = (index)->older[position])
