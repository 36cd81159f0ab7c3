/* Whether a source is in the order of a key, found out as its pieces are read side by side. While
 * it is, equal keys are neighbours, and only those at the ends of a batch can recur in another. */
#pragma once

#include "engine/execute/keys/batch_keys.h"
#include "engine/execute/pass.h"

/* Zeroed, it is safe to free. */
struct key_order {
    pthread_mutex_t lock;
    struct key_span *spans;   /* one for each piece */
    size_t n_pieces, n_begun; /* no piece from `n_begun` on has a span yet */
};

DQ_CHECKED dq_status key_order_init(struct key_order *order, struct arena *arena, size_t n_pieces,
                                    struct dq_error *err);
void key_order_free(struct key_order *order);

/* Takes in a chunk that has rows. `*holds` says whether its keys rise, among themselves and with
 * all that were taken in. `steps` is set as by key_steps. */
DQ_CHECKED dq_status key_order_follow(struct key_order *order, const struct chunk *chunk,
                                      struct key_columns key, int8_t *steps, bool *holds,
                                      struct dq_error *err);
