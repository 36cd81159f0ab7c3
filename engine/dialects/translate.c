#include "engine/dialects/translate.h"

#include <ctype.h>

dq_status translate_copy(json_t *to, const json_t *from, const char *key, struct dq_error *err)
{
    json_t *value = dq_json_member(from, key);
    return value ? dq_json_put(to, key, json_incref(value), err) : DQ_OK;
}

dq_status translate_flag(const json_t *object, const char *key, bool *out, struct dq_error *err)
{
    const json_t *value = dq_json_member(object, key);
    if (value && !json_is_boolean(value))
        return dq_fail(err, "'%s' must be true or false", key);
    if (value)
        *out = json_is_true(value);
    return DQ_OK;
}

json_t *either_member(const json_t *object, const char *key, const char *older_key)
{
    json_t *value = dq_json_member(object, key);
    return value ? value : dq_json_member(object, older_key);
}

bool is_among(const char *word, const char *const *words)
{
    while (*words && strcmp(*words, word) != 0)
        words++;
    return *words != NULL;
}

void nearest_offer_all(struct nearest *nearest, const char *const *words)
{
    for (; *words; words++)
        nearest_offer(nearest, *words);
}

bool nearest_is_slip(const struct nearest *nearest)
{
    return nearest->best && nearest->distance <= 2;
}

dq_status translate_known_keys(const json_t *object, const char *const *known, struct dq_error *err)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach ((json_t *)object, key, value) {
        if (is_among(key, known))
            continue;
        struct nearest nearest = {.typed = key};
        nearest_offer_all(&nearest, known);
        return nearest_fail(&nearest, "key", err);
    }
    return DQ_OK;
}

int translate_version(const json_t *text)
{
    const char *at = dq_json_text(text);
    int parts[3] = {0};
    if (!at || !isdigit((unsigned char)*at))
        return VERSION_CURRENT;
    for (size_t i = 0; i < DQ_COUNT(parts); i++) {
        for (; isdigit((unsigned char)*at); at++)
            parts[i] = DQ_MIN(parts[i] * 10 + (*at - '0'), 999);
        at += *at == '.';
    }
    int version = VERSION(parts[0], parts[1], parts[2]);
    return version > 0 ? version : VERSION_CURRENT; /* a build from source says 0.0.0+dev0 */
}
