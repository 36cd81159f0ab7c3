#include "model/base/members.h"

#include "model/base/nearest.h"

static const char *const kind_words[] = {
    [MEMBER_TEXT] = "text",
    [MEMBER_FLAG] = "true or false",
    [MEMBER_NUMBER] = "a number",
    [MEMBER_LIST] = "a list",
    [MEMBER_TEXTS] = "a list of texts",
    [MEMBER_OBJECT] = "an object",
    [MEMBER_COUNT] = "a whole number",
    [MEMBER_PAIRS] = "an object of texts",
};

static bool holds_only_texts(const json_t *object)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach ((json_t *)object, key, value) {
        if (!dq_json_is_text(value))
            return false;
    }
    return json_is_object(object);
}

bool member_is(const json_t *value, enum member_kind kind)
{
    switch (kind) {
    case MEMBER_TEXT:
        return dq_json_is_text(value) && strlen(dq_json_text(value)) == json_string_length(value);
    case MEMBER_FLAG:
        return json_is_boolean(value);
    case MEMBER_NUMBER:
        return dq_json_is_numeric(value);
    case MEMBER_TEXTS:
        for (size_t i = 0; i < json_array_size(value); i++) {
            if (!member_is(json_array_get(value, i), MEMBER_TEXT))
                return false;
        }
        return json_is_array(value);
    case MEMBER_COUNT:
        return json_is_integer(value) && json_integer_value(value) >= 0;
    case MEMBER_PAIRS:
        return holds_only_texts(value);
    case MEMBER_LIST:
        return json_is_array(value);
    case MEMBER_OBJECT:
        return json_is_object(value);
    default:
        return true;
    }
}

static int choice_position(const char *const *choices, const char *text, int fallback)
{
    for (int i = 0; text && choices[i]; i++) {
        if (strcmp(choices[i], text) == 0)
            return i;
    }
    return fallback;
}

dq_status choice_find(const char *const *choices, const char *text, const char *kind, int *position,
                      struct dq_error *err)
{
    *position = choice_position(choices, text, -1);
    if (*position >= 0)
        return DQ_OK;
    struct nearest nearest = {.typed = text};
    for (; *choices; choices++)
        nearest_offer(&nearest, *choices);
    return nearest_fail(&nearest, kind, err);
}

bool members_include(const struct member *members, const char *key)
{
    while (members->key && strcmp(members->key, key) != 0)
        members++;
    return members->key != NULL;
}

static dq_status unknown_key(const char *typed, const struct member *members, const json_t *more,
                             struct dq_error *err)
{
    struct nearest nearest = {.typed = typed};
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach ((json_t *)more, key, value)
        nearest_offer(&nearest, key);
    for (; members->key; members++)
        nearest_offer(&nearest, members->key);
    return nearest_fail(&nearest, "key", err);
}

dq_status member_check(const json_t *value, const struct member *member, struct dq_error *err)
{
    int position = 0;
    if (!value)
        return member->required ? dq_fail(err, "the key '%s' is missing", member->key) : DQ_OK;
    if (!member_is(value, member->kind))
        return dq_fail(err, "'%s' must be %s", member->key, kind_words[member->kind]);
    if (member->choices)
        return choice_find(member->choices, dq_json_text(value), member->key, &position, err);
    return DQ_OK;
}

dq_status members_check(const json_t *object, const struct member *members, const json_t *more,
                        struct dq_error *err)
{
    const char *key = NULL;
    json_t *value = NULL;
    if (!json_is_object(object))
        return dq_fail(err, "expected a JSON object");
    json_object_foreach ((json_t *)object, key, value) {
        if (!members_include(members, key) && !json_object_get(more, key))
            return unknown_key(key, members, more, err);
    }
    for (; members->key; members++)
        DQ_TRY(member_check(dq_json_member(object, members->key), members, err));
    return DQ_OK;
}

const char *member_text(const json_t *object, const char *key)
{
    return dq_json_text(json_object_get(object, key));
}

bool member_flag(const json_t *object, const char *key, bool fallback)
{
    const json_t *value = dq_json_member(object, key);
    return value ? json_is_true(value) : fallback;
}

int member_choice(const json_t *object, const char *key, const char *const *choices, int fallback)
{
    return choice_position(choices, member_text(object, key), fallback);
}
