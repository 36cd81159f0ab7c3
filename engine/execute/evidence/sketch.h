/* What no sample can tell, from a hash of every value: how many are distinct, how many rows are
 * copies, and a sum that ignores their order. Sketches of parts merge, in any order, into that of
 * the whole. */
#pragma once

#include "engine/rules/plan.h"

enum { BUCKET_BITS = 10, BUCKETS = 1 << BUCKET_BITS };

/* A hash's first bits choose a bucket, which keeps the greatest of its last 32: the more values,
 * the nearer the top. The standard error is 3%. */
struct value_sketch {
    uint64_t sum;
    uint32_t greatest[BUCKETS];
};

struct row_count {
    uint64_t hash;
    int64_t count; /* 0 in a free slot */
};

/* Start with sketch_init. */
struct sketch {
    const struct plan *plan;
    struct arena arena, scratch;
    struct value_sketch *columns; /* for each of the plan's */
    /* Every different row whose hash starts with `level` zero bits, at the lowest level where they
     * fit. So a row's copies are all in, or all out. */
    struct row_count *rows;
    size_t n_rows;
    int level;
};

DQ_CHECKED dq_status sketch_init(struct sketch *sketch, const struct plan *plan,
                                 struct dq_error *err);
void sketch_free(struct sketch *sketch);

DQ_CHECKED dq_status sketch_add(struct sketch *sketch, const struct batch *batch,
                                struct dq_error *err);
void sketch_merge(struct sketch *into, const struct sketch *from);

void sketch_save(struct buffer *out, const struct sketch *sketch);
DQ_CHECKED dq_status sketch_merge_saved(struct sketch *into, struct bytes *saved,
                                        struct dq_error *err);

/* An estimate, in which null counts as a value. */
int64_t sketch_distinct(const struct value_sketch *column);

/* Of `rows`, those that are copies of another; exact up to some thousands of different rows. */
int64_t sketch_repeated_rows(const struct sketch *sketch, int64_t rows);
