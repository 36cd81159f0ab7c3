/* What a Delta table's `protocol` and `metaData` say: its columns, and how files store them. */
#pragma once

#include "engine/batch/vector.h"

enum column_mapping { MAPPING_NONE, MAPPING_BY_NAME, MAPPING_BY_ID };

/* Mirrors a type: a child for each of its fields. */
struct stored_field {
    const char *name; /* in files and partition values. NULL within a list or a map: by position */
    int64_t id;
    struct stored_field *children;
};

struct delta_schema {
    struct type row; /* a Struct */
    struct stored_field stored;
    enum column_mapping mapping;
    size_t *keys; /* the numbers of the partition columns, in the table's order of them */
    size_t n_keys;
};

/* Refuses a table that asks more of a reader than is done here. `out` is all in `arena`. */
DQ_CHECKED dq_status delta_schema_read(struct arena *arena, const json_t *protocol,
                                       const json_t *metadata, struct delta_schema *out,
                                       struct dq_error *err);

/* Appends all that decides what is read from a given file. */
void delta_schema_describe(struct buffer *out, const struct delta_schema *schema);

static inline const struct field *delta_key(const struct delta_schema *schema, size_t key)
{
    return &schema->row.fields[schema->keys[key]];
}

/* --- Partition values. Here as in the log, one that is empty is null. */

/* A vector of one row, which may borrow `text`. DQ_INVALID if that is no `type`; the message does
 * not quote it. */
DQ_CHECKED dq_status partition_value_read(struct arena *arena, const struct type *type,
                                          struct bytes text, struct vector *out,
                                          struct dq_error *err);

/* The same as a text in `arena`, which is the same for equal values. */
DQ_CHECKED dq_status partition_value_spell(struct arena *arena, const struct type *type,
                                           struct bytes text, struct bytes *out,
                                           struct dq_error *err);
