/* A small hash set of byte strings, numbered in the order of their arrival. */
#pragma once

#include "engine/batch/vector.h"

#define NOT_A_MEMBER SIZE_MAX

struct value_set {
    struct bytes *members; /* borrowed */
    size_t count;
    uint32_t *slots; /* a member's number plus one; 0 if free */
    size_t mask;
};

/* An empty set with room for `capacity` members. */
DQ_CHECKED dq_status value_set_init(struct value_set *set, struct arena *arena, size_t capacity,
                                    struct dq_error *err);

/* False if it was there already. */
bool value_set_add(struct value_set *set, struct bytes key);

/* The member's number, or NOT_A_MEMBER. */
size_t value_set_find(const struct value_set *set, struct bytes key);

/* A key for each of `rows` rows of the `n_vectors` operands, the same where all are equal and null
 * equals null. `scratch` is any buffer. */
DQ_CHECKED dq_status row_keys(struct arena *arena, struct buffer *scratch,
                              const struct vector *vectors, size_t n_vectors, size_t rows,
                              const struct bytes **out, struct dq_error *err);
