#include "model/run/key_set.h"

#include <inttypes.h>
#include <stdlib.h>

#include "model/base/json.h"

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

size_t key_set_find(const struct key_set *set, const char *key)
{
    const char **found =
        set->count > 0 ? bsearch(&key, set->keys, set->count, sizeof key, text_order) : NULL;
    return found ? (size_t)(found - set->keys) : set->count;
}

bool key_set_contains(const struct key_set *set, const char *key)
{
    return key_set_find(set, key) < set->count;
}

/* A value ends at a comma outside quotes and brackets. */
struct bytes key_take_value(const char **key)
{
    const char *text = *key;
    size_t size = 0;
    int depth = 0;
    for (bool quoted = false; text[size] && (quoted || depth > 0 || text[size] != ','); size++) {
        char c = text[size];
        quoted ^= c == '"';
        size += c == '\\' && text[size + 1];
        depth += quoted ? 0 : (c == '[' || c == '{') - (c == ']' || c == '}');
    }
    *key += size + (text[size] == ',');
    return (struct bytes){text, size};
}

void key_put_digest(struct buffer *out, uint64_t digest)
{
    buffer_printf(out, "\"#%016" PRIx64 "\"", digest);
}

bool key_parse_digest(struct bytes value, uint64_t *digest)
{
    char digits[17] = "";
    bool is_digest = bytes_take_char(&value, '"') && bytes_take_char(&value, '#') &&
                     bytes_take(&value, digits, 16) && bytes_are(value, "\"") &&
                     strspn(digits, "0123456789abcdef") == 16;
    *digest = strtoull(digits, NULL, 16);
    return is_digest;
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

bool key_part_is_hashed(const json_t *key, size_t part)
{
    const char *class = dq_json_text(json_array_get(json_array_get(key, part), 1));
    return class && strncmp(class, KEY_CLASS_HASHED, strlen(KEY_CLASS_HASHED)) == 0;
}

dq_status key_name_secret(json_t *key, const char *id, struct dq_error *err)
{
    for (size_t part = 0; part < json_array_size(key); part++) {
        if (key_part_is_hashed(key, part))
            DQ_TRY(dq_json_push(json_array_get(key, part), dq_json_from_text(id), err));
    }
    return DQ_OK;
}

const json_t *key_secret(const json_t *key)
{
    for (size_t part = 0; part < json_array_size(key); part++) {
        if (key_part_is_hashed(key, part))
            return json_array_get(json_array_get(key, part), 2);
    }
    return NULL;
}
