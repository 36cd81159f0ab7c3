/* A file's schema: the types of its columns, and how each is spread over leaves and levels.
 *
 * Every value of a leaf comes with two levels. Its definition level counts how many optional or
 * repeated fields on its path are present, and its repetition level tells at which list it starts a
 * new element, where 0 starts a row. */
#pragma once

#include "engine/batch/source.h"
#include "engine/formats/parquet/arrow_entry.h"
#include "engine/formats/parquet/format.h"

/* Which of a leaf's entries are values of some vector on its path, and which of those are null. */
struct levels {
    uint8_t repetition; /* the greatest at which an entry starts a value */
    uint8_t exists;     /* the least definition at which it does: below, a list above is empty */
    uint8_t defined;    /* the least at which the value is not null */
};

/* A run of primitive values in every row group. */
struct leaf {
    struct type *type; /* within its column's type */
    size_t column;
    struct levels levels;
    enum physical physical;
    size_t width;    /* the bytes of a plain value; 0 for booleans and byte arrays */
    int64_t factor;  /* from stored integers to those of `type` */
    bool is_dropped; /* its column's type no longer holds it */
};

#define NO_FIELD_ID INT64_MIN

/* Mirrors a type: a child for each of its fields. */
struct nesting {
    struct levels levels;
    size_t first_leaf;
    int64_t field_id; /* of a column, or of a struct's field */
    struct nesting *children;
};

struct parquet_schema {
    struct nesting *shapes; /* one for each column */
    struct leaf *leaves;
    size_t n_leaves;
};

/* Reads the footer's `count` schema elements, and sets the columns of `source`, whose arena owns
 * the result. */
DQ_CHECKED dq_status parquet_schema_read(struct source *source, struct bytes elements, size_t count,
                                         struct arrow_field arrow, struct parquet_schema *out,
                                         struct dq_error *err);
