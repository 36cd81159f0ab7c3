/* The primary keys of failing rows, as a history keeps them.
 *
 * A key is the compact JSON of its values with commas between: `104233`, `"EWR",2013,1`. A
 * sensitive value is replaced by a string that holds its digest, which is keyed with a secret. */
#pragma once

#include "model/base/arena.h"
#include "model/base/buffer.h"

enum { KEYS_KEPT_LIMIT = 100000 };

struct key_set {
    const char **keys; /* distinct, in strcmp order */
    size_t count;
    bool capped; /* there were more: a key's absence proves nothing */
};

/* Sorts the keys and removes repeats. */
void key_set_normalize(struct key_set *set);
bool key_set_contains(const struct key_set *set, const char *key);

/* The key's position, or the set's count. */
size_t key_set_find(const struct key_set *set, const char *key);

/* Moves `*key` past its first value and that value's comma. */
struct bytes key_take_value(const char **key);

void key_put_digest(struct buffer *out, uint64_t digest);
bool key_parse_digest(struct bytes value, uint64_t *digest);

/* One key a line. */
void key_set_pack(struct buffer *out, const struct key_set *set);
DQ_CHECKED dq_status key_set_unpack(struct arena *arena, struct bytes packed, struct key_set *out,
                                    struct dq_error *err);

/* --- A run's `key`, which says how its keys are spelled: [[name, type class]]. The class of a
 * sensitive column starts with KEY_CLASS_HASHED, and the id of the secret follows it as a third
 * item: null if there was none, and then no key was kept. */

#define KEY_CLASS_HASHED "hashed "

bool key_part_is_hashed(const json_t *key, size_t part);

/* Gives each hashed part its third item. `id` may be NULL. */
DQ_CHECKED dq_status key_name_secret(json_t *key, const char *id, struct dq_error *err);

/* That item; NULL if no part is hashed. */
const json_t *key_secret(const json_t *key);
