/* The primary keys of failing rows, as a history keeps them.
 *
 * A key is the compact JSON of its values with commas between: `104233`, `"EWR",2013,1`. A
 * sensitive value is replaced by a string that holds its hash. */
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

/* One key a line. */
void key_set_pack(struct buffer *out, const struct key_set *set);
DQ_CHECKED dq_status key_set_unpack(struct arena *arena, struct bytes packed, struct key_set *out,
                                    struct dq_error *err);
