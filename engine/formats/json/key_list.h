/* Numbers the keys of JSON records. A zeroed list is empty. */
#pragma once

#include "engine/formats/reader.h"

struct key_list {
    struct arena arena;
    json_t *numbers;
    struct buffer keys; /* of struct bytes, each a copy with a NUL after it */
};

static inline size_t key_list_count(const struct key_list *list)
{
    return list->keys.size / sizeof(struct bytes);
}

static inline struct bytes key_list_at(const struct key_list *list, size_t number)
{
    return ((const struct bytes *)list->keys.data)[number];
}

/* Records mostly keep their keys in one order, so the caller can tell the `likely` number. */
static inline size_t key_list_find(const struct key_list *list, struct bytes key, size_t likely)
{
    bool as_expected = likely < key_list_count(list) && bytes_equal(key_list_at(list, likely), key);
    return as_expected ? likely : name_find(list->numbers, key);
}

/* `key` is new. Past SOURCE_COLUMN_LIMIT, the error has no place. */
DQ_CHECKED dq_status key_list_add(struct key_list *list, struct bytes key, struct dq_error *err);
void key_list_free(struct key_list *list);
