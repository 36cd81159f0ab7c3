/* What the translators of other libraries' schemas share. */
#pragma once

#include "model/base/json.h"
#include "model/base/nearest.h"

/* Copies the member `key`, unless it is absent or null. */
DQ_CHECKED dq_status translate_copy(json_t *to, const json_t *from, const char *key,
                                    struct dq_error *err);

/* A member that must be true or false. `*out` is left alone if it is absent or null. */
DQ_CHECKED dq_status translate_flag(const json_t *object, const char *key, bool *out,
                                    struct dq_error *err);

/* A member that was renamed between releases. */
json_t *either_member(const json_t *object, const char *key, const char *older_key);

/* `words` ends with NULL. */
bool is_among(const char *word, const char *const *words);
void nearest_offer_all(struct nearest *nearest, const char *const *words);

/* Whether an unknown name is a slip of the hand, rather than the name of a user's own check. */
bool nearest_is_slip(const struct nearest *nearest);

/* Refuses the first key of `object` that is not among `known`, naming the nearest. */
DQ_CHECKED dq_status translate_known_keys(const json_t *object, const char *const *known,
                                          struct dq_error *err);

/* A release such as "1.2.6" as a number that sorts; VERSION_CURRENT if there is none to read. */
#define VERSION(major, minor, patch) ((major)*1000000 + (minor)*1000 + (patch))
enum { VERSION_CURRENT = VERSION(1000, 0, 0) };
int translate_version(const json_t *text);
