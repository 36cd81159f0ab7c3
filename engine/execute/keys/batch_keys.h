/* The keys of a batch's rows, each as a hash and a body that together tell it from all others.
 * A key that fits one word has no body, since no two words have the same hash. */
#pragma once

#include "engine/batch/vector.h"

struct key_columns {
    const struct vector *vectors;
    const size_t *positions; /* among `vectors` */
    size_t count;
};

struct batch_keys {
    size_t count;
    const uint32_t *rows; /* whose keys they are; NULL for 0, 1, 2 and so on */
    uint64_t *hashes;
    struct bytes *bodies; /* NULL if none has one */
};

/* The keys of those of `length` rows where `mask` is 1 (NULL: all). Bodies may borrow the text. */
DQ_CHECKED dq_status batch_keys_of(struct arena *arena, struct key_columns key, size_t length,
                                   const uint8_t *mask, struct batch_keys *out,
                                   struct dq_error *err);

static inline size_t batch_key_row(const struct batch_keys *keys, size_t i)
{
    return keys->rows ? keys->rows[i] : i;
}

static inline struct bytes batch_key_body(const struct batch_keys *keys, size_t i)
{
    return keys->bodies ? keys->bodies[i] : (struct bytes){0};
}

/* Makes `*columns` hold only the rows of `keys`. */
DQ_CHECKED dq_status batch_keys_narrow(struct arena *arena, const struct batch_keys *keys,
                                       struct key_columns *columns, struct dq_error *err);

/* For a key of a few dictionary entries: sets `firsts[i]` to the first row of `mask` (NULL: all)
 * that has the same entries as row i, which is in it, and else to i. False for any other key. */
bool key_first_rows(struct key_columns key, size_t length, const uint8_t *mask, uint32_t *firsts);

/* Sets `steps[i]` to 1, 0 or -1 as row i's key is above, equal to or below that of the row before.
 * `steps[0]` is 1. */
void key_steps(struct key_columns key, size_t length, int8_t *steps);
