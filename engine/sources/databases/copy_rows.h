/* The rows of a binary COPY as a source. They are spooled as they come, and only looked over for
 * what a column's type leaves open: the scale of a plain numeric, and the depth of an array. */
#pragma once

#include "engine/sources/databases/database.h"
#include "engine/sources/databases/postgres_values.h"

struct copy_column {
    const char *name;
    const struct postgres_type *sent;
    struct type type; /* of a value: that of `sent`, or with its precision or its labels */
    bool is_array;
    /* Private: what has been seen. */
    struct digit_counts digits;
    int least_depth, greatest_depth; /* 0 before the first array that has elements */
    bool has_unreadable;
};

struct copy_rows {
    struct spooled_source spooled;
    struct row_sum sum;
    /* Private. */
    struct copy_column *columns;
    bool keeps_rows, has_begun, has_ended;
    struct buffer block;
    size_t block_rows;
};

/* NULL if memory runs out. Close it as a source. Unless it `keeps_rows`, it only hashes them. */
struct copy_rows *copy_rows_new(bool keeps_rows);

/* Once, before any data. It borrows `columns`, which are best kept in the source's arena. */
DQ_CHECKED dq_status copy_rows_describe(struct copy_rows *rows, struct copy_column *columns,
                                        size_t count, struct dq_error *err);

/* Takes one message, in which no row is cut. */
DQ_CHECKED dq_status copy_rows_add(struct copy_rows *rows, struct bytes message,
                                   struct dq_error *err);

/* Sets the request's fingerprint, and the columns' final types. With `structure_only` there need
 * have been no data; else all of it must have come. */
DQ_CHECKED dq_status copy_rows_finish(struct copy_rows *rows, const struct source_request *request,
                                      struct dq_error *err);
