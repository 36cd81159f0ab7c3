/* One element of a footer's schema, and the type of those that are leaves. */
#pragma once

#include "engine/formats/parquet/file_schema.h"
#include "engine/formats/parquet/thrift.h"

/* Its logical type, whether it was written as one or as a converted type. */
struct annotation {
    enum logical logical;
    enum time_unit unit;
    bool is_utc, is_signed;
    bool may_be_naive; /* the specification says UTC, and polars reads no zone */
    int64_t bits, precision, scale;
};

struct element {
    struct bytes name;
    int64_t repetition, physical, length, n_children, field_id;
    struct annotation annotation;
};

/* False if it is malformed. */
bool element_take(struct bytes *from, struct element *out);

/* Sets `*leaf->type`, and how the leaf's values are stored. `arrow` is what the ARROW:schema entry
 * says. An annotation that is unknown, or does not suit the physical type, is left aside. */
DQ_CHECKED dq_status element_describe_leaf(const struct element *element, const struct type *arrow,
                                           struct leaf *leaf, struct dq_error *err);
