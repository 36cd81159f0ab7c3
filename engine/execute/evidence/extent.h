/* A column's nulls, least and greatest value. NaN is left out; nested values have no order. */
#pragma once

#include "engine/batch/vector.h"

/* A zeroed extent has seen nothing. All the vectors that it sees have one type. */
struct extent {
    int64_t nulls;
    bool has_values;
    union {
        wide_int whole; /* Boolean, integer and wide storage */
        double real;
    } least, greatest;
    struct buffer least_text, greatest_text;
};

DQ_CHECKED dq_status extent_add(struct extent *extent, const struct vector *vector,
                                struct dq_error *err);
DQ_CHECKED dq_status extent_merge(struct extent *into, const struct extent *from,
                                  const struct type *type, struct dq_error *err);

/* `arena` keeps the two values; both are NULL if there are none. */
DQ_CHECKED dq_status extent_to_json(const struct extent *extent, const struct type *type,
                                    struct arena *arena, json_t **min, json_t **max,
                                    struct dq_error *err);

void extent_save(struct buffer *out, const struct extent *extent);
DQ_CHECKED dq_status extent_merge_saved(struct extent *into, const struct type *type,
                                        struct bytes *saved, struct dq_error *err);
void extent_free(struct extent *extent);
