/* From the columns that a data file stores to those of its table's schema. */
#pragma once

#include "engine/batch/source.h"
#include "engine/sources/delta/schema.h"

/* Mirrors a type of the table: a child for each of its fields. */
struct field_origin {
    size_t from; /* its number among the file's fields; NAME_UNKNOWN if the file lacks it */
    struct field_origin *children;
};

/* `*out` has one for each column; a partition column is never taken from the file. Refuses a
 * Parquet `file` that stores a column as another kind of value. */
DQ_CHECKED dq_status conform_prepare(struct arena *arena, const struct delta_schema *schema,
                                     const struct source *file, struct field_origin **out,
                                     struct dq_error *err);

/* `length` rows of `type`, from those of the file's `fields` that `origin` names. */
DQ_CHECKED dq_status conform_field(struct arena *arena, const struct type *type,
                                   const struct field_origin *origin, const struct vector *fields,
                                   size_t length, struct vector *out, struct dq_error *err);
