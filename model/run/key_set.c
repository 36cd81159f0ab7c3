#include "model/run/key_set.h"

#include <stdlib.h>

void key_set_normalize(struct key_set *set)
{
    if (set->count < 2)
        return;
    qsort(set->keys, set->count, sizeof *set->keys, text_order);
    size_t distinct = 1;
    for (size_t i = 1; i < set->count; i++) {
        if (strcmp(set->keys[i], set->keys[distinct - 1]) != 0)
            set->keys[distinct++] = set->keys[i];
    }
    set->count = distinct;
}

bool key_set_contains(const struct key_set *set, const char *key)
{
    return set->count > 0 && bsearch(&key, set->keys, set->count, sizeof key, text_order);
}

void key_set_pack(struct buffer *out, const struct key_set *set)
{
    for (size_t i = 0; i < set->count; i++) {
        buffer_puts(out, set->keys[i]);
        buffer_putc(out, '\n');
    }
}

dq_status key_set_unpack(struct arena *arena, struct bytes packed, struct key_set *out,
                         struct dq_error *err)
{
    size_t count = 0;
    for (size_t i = 0; i < packed.size; i++)
        count += packed.data[i] == '\n';
    char *line = arena_copy(arena, packed.data, packed.size);
    const char **keys = ARENA_RAW(arena, const char *, count);
    if (!line || !keys)
        return dq_no_memory(err);
    const char *end = line + packed.size;
    for (size_t i = 0; i < count; i++) {
        char *newline = strchr(line, '\n');
        if (!newline)
            return dq_fail(err, "key %zu is damaged", i + 1);
        *newline = '\0';
        keys[i] = line;
        if (i > 0 && strcmp(keys[i - 1], line) >= 0)
            return dq_fail(err, "key %zu is out of order", i + 1);
        line = newline + 1;
    }
    if (line != end)
        return dq_fail(err, "the last key is cut short");
    out->keys = keys;
    out->count = count;
    return DQ_OK;
}
