/* One aggregate's state, and what each kind of aggregate does with it. Used by aggregation.c. */
#pragma once

#include "engine/execute/keys/key_table.h"
#include "engine/execute/shuffle.h"
#include "engine/expr/expr.h"
#include "engine/expr/value.h"

/* What is known of one group, or, for the whole frame, of one piece. Zeroed, it is empty. */
struct cell {
    int64_t count; /* of values; for the kinds that look at distinct values, of those */
    union {
        wide_int exact_sum;
        struct {
            double sum, lost; /* `lost` is what rounding took from `sum` */
        } real;
        struct {
            long double shift, sum, squares; /* of the values less the first, which is `shift` */
        } moments;
        union value extreme;
        int64_t mode_count;
    };
    struct buffer bytes; /* the extreme's text, or the values of a list */
};

/* The distinct values that a worker has counted and not yet stored. */
struct recent {
    struct key_table counts;
    size_t added;
    size_t bypassing; /* batches that are still to go past the table */
    char apart[64];   /* keeps two workers out of one cache line */
};

struct aggregator {
    const struct expr_aggregate *aggregate;
    const struct aggregate_ops *ops;
    struct aggregator *owner; /* itself, or an earlier one whose state serves it too */
    enum storage storage;     /* of the argument */
    bool grouped;
    struct cell *cells;
    size_t n_cells;
    struct buffer cell_space;
    struct shuffle values; /* for the kinds that keep every value, in no order */
    struct recent *recent; /* for each worker */
};

/* Values that are not null, each with its cell: `cells[groups[i]]`. */
struct addition {
    size_t worker, count;
    const struct vector *values;
    const uint32_t *groups;
    struct cell *cells;
    struct arena *scratch;
};

struct aggregate_ops {
    bool keeps_values;
    dq_status (*add)(struct aggregator *aggregator, const struct addition *addition,
                     struct dq_error *err);
    /* Optional: stores what a worker has held back. */
    void (*store_held)(struct aggregator *aggregator, size_t worker);
    /* Optional: combines more than the counts. Neither cell is empty. */
    dq_status (*merge)(const struct aggregator *aggregator, struct cell *into,
                       const struct cell *from, struct dq_error *err);
    /* Optional: turns the kept values into cells, once. */
    dq_status (*settle)(struct aggregator *aggregator, struct dq_error *err);
    /* Sets the rows of `out`, which start as nulls, from the owner's cells. */
    dq_status (*finish)(const struct aggregator *aggregator, struct arena *arena,
                        struct vector *out, struct dq_error *err);
};

/* sums.c */
extern const struct aggregate_ops count_ops, exact_sum_ops, real_sum_ops, variance_ops, extreme_ops;
/* distinct.c */
extern const struct aggregate_ops distinct_count_ops, distinct_list_ops;
/* quantile.c */
extern const struct aggregate_ops quantile_ops;

/* Makes `value` the cell's extreme, with its own copy of a text. */
DQ_CHECKED dq_status extreme_set(const struct aggregator *aggregator, struct cell *cell,
                                 union value value, struct dq_error *err);

/* The distinct values of a whole frame with their counts, for another process to add to its own. */
DQ_CHECKED dq_status distinct_save(struct buffer *out, const struct aggregator *aggregator,
                                   struct dq_error *err);
DQ_CHECKED dq_status distinct_merge_saved(struct aggregator *aggregator, struct bytes *saved,
                                          struct dq_error *err);

/* Makes row `row` of a vector from vector_nulls hold `value`, which has its storage's `size`. */
static inline void result_set(struct vector *out, size_t row, const void *value, size_t size)
{
    memcpy((char *)out->values + row * size, value, size);
    ((uint8_t *)out->valid)[row] = 1;
}
