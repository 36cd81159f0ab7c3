/* Checking the keys of a JSON object that a person wrote. A null member counts as absent. */
#pragma once

#include "model/base/json.h"

enum member_kind {
    MEMBER_ANY,
    MEMBER_TEXT,
    MEMBER_FLAG,
    MEMBER_NUMBER,
    MEMBER_COUNT, /* a whole number from 0 */
    MEMBER_LIST,
    MEMBER_TEXTS,
    MEMBER_OBJECT,
    MEMBER_PAIRS, /* an object of texts */
};

struct member {
    const char *key;
    enum member_kind kind;
    bool required;
    const char *const *choices; /* for text; ends with NULL */
};

/* `members` ends with {0}. The keys of `more` (optional) are allowed too, with any value. */
DQ_CHECKED dq_status members_check(const json_t *object, const struct member *members,
                                   const json_t *more, struct dq_error *err);

/* One member's `value`, which is NULL if it is absent. */
DQ_CHECKED dq_status member_check(const json_t *value, const struct member *member,
                                  struct dq_error *err);

bool members_include(const struct member *members, const char *key);
bool member_is(const json_t *value, enum member_kind kind);

/* The position of `text` among `choices`, which end with NULL; else an error with the nearest. */
DQ_CHECKED dq_status choice_find(const char *const *choices, const char *text, const char *kind,
                                 int *position, struct dq_error *err);

/* Readers for an object that was checked. */
const char *member_text(const json_t *object, const char *key); /* NULL if absent */
bool member_flag(const json_t *object, const char *key, bool fallback);
int member_choice(const json_t *object, const char *key, const char *const *choices, int fallback);
