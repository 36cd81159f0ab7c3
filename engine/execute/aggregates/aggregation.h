/* Computes the aggregates of a rule's expressions, over the whole frame or for each group. */
#pragma once

#include "engine/execute/pass.h"
#include "engine/execute/shuffle.h"

struct aggregation;

struct aggregation_request {
    const struct expr *first, *second; /* either may be NULL */
    struct spill *spill;
    bool grouped;
    size_t pieces; /* of the frame, which merge in their order; groups come by aggregation_grow */
};

DQ_CHECKED dq_status aggregation_new(const struct aggregation_request *request,
                                     struct aggregation **out, struct dq_error *err);
void aggregation_free(struct aggregation *aggregation);

/* Makes room for `groups` in all. */
DQ_CHECKED dq_status aggregation_grow(struct aggregation *aggregation, size_t groups,
                                      struct dq_error *err);

/* Whether no aggregate of `expr` keeps its values, so that aggregation_merge can take it. */
bool aggregates_merge(const struct expr *expr);

/* Adds each group `i` of `from` to the group `groups[i]` of `into`. */
DQ_CHECKED dq_status aggregation_merge(struct aggregation *into, const struct aggregation *from,
                                       const uint32_t *groups, struct dq_error *err);

/* About how many bytes each group takes. */
size_t aggregation_group_size(const struct expr *expr);

/* Adds the rows where `mask` is 1 (NULL: all), each to its group if there are `groups`. */
DQ_CHECKED dq_status aggregation_add(struct aggregation *aggregation, const struct chunk *chunk,
                                     const uint8_t *mask, const uint32_t *groups,
                                     struct dq_error *err);

/* One vector for each aggregate of `first` and then of `second`, with a row for each group or one
 * for the frame. They live as long as the aggregation. */
DQ_CHECKED dq_status aggregation_finish(struct aggregation *aggregation, const struct vector **out,
                                        struct dq_error *err);

/* The finished aggregates of `expr`, with each group's value repeated for the rows in that group.
 */
DQ_CHECKED dq_status aggregates_for_rows(struct arena *arena, const struct expr *expr,
                                         const struct vector *by_group, const uint32_t *groups,
                                         size_t rows, const struct vector **out,
                                         struct dq_error *err);

/* In place of finishing: a whole frame's state, for another process. Quantiles cannot be saved. */
DQ_CHECKED dq_status aggregation_save(struct buffer *out, struct aggregation *aggregation,
                                      struct dq_error *err);
DQ_CHECKED dq_status aggregation_merge_saved(struct aggregation *aggregation, struct bytes *saved,
                                             struct dq_error *err);

/* 0 for a NULL `expr`. */
size_t count_aggregates(const struct expr *expr);
