/* Single values of vectors, and what the evaluator does to vectors of any type. */
#pragma once

#include "engine/batch/vector.h"

#define WIDE_MAX ((wide_int)(~(wide_uint)0 >> 1))

/* A value of flat storage. */
union value {
    wide_int wide;
    uint8_t boolean;
    int64_t integer;
    double real;
    struct bytes text;
};

/* A constant is a vector of one row, which stands for every row. */
static inline size_t operand_row(const struct vector *operand, size_t row)
{
    return operand->length == 1 ? 0 : row;
}

static inline union value value_load(const void *values, enum storage storage, size_t row)
{
    switch (storage) {
    case STORAGE_BOOLEAN:
        return (union value){.boolean = ((const uint8_t *)values)[row]};
    case STORAGE_INT:
        return (union value){.integer = ((const int64_t *)values)[row]};
    case STORAGE_WIDE:
        return (union value){.wide = ((const wide_int *)values)[row]};
    case STORAGE_REAL:
        return (union value){.real = ((const double *)values)[row]};
    case STORAGE_BYTES:
        return (union value){.text = ((const struct bytes *)values)[row]};
    default:
        return (union value){0};
    }
}

static inline void value_store(void *values, enum storage storage, size_t row, union value value)
{
    if (storage == STORAGE_BOOLEAN)
        ((uint8_t *)values)[row] = value.boolean;
    else if (storage == STORAGE_INT)
        ((int64_t *)values)[row] = value.integer;
    else if (storage == STORAGE_WIDE)
        ((wide_int *)values)[row] = value.wide;
    else if (storage == STORAGE_REAL)
        ((double *)values)[row] = value.real;
    else if (storage == STORAGE_BYTES)
        ((struct bytes *)values)[row] = value.text;
}

static inline bool storage_is_nested(enum storage storage)
{
    return storage == STORAGE_LIST || storage == STORAGE_STRUCT;
}

/* The digits after the point of an integer or Decimal type. */
static inline int scale_of(const struct type *type)
{
    return type->id == TYPE_DECIMAL ? type->scale : 0;
}

/* A type without parameters, which lives for ever. */
const struct type *plain_type(enum type_id id);

/* `value / divisor`, with a half rounded to the even side. */
wide_int divide_to_even(wide_int value, wide_int divisor);

/* A total order of the values of one type: null first, NaN last. */
int rows_compare(const struct vector *a, size_t a_row, const struct vector *b, size_t b_row);

/* The rows where both masks are 1, a NULL mask being all 1s. `*out` may be one of the two. */
DQ_CHECKED dq_status mask_both(struct arena *arena, const uint8_t *a, const uint8_t *b,
                               size_t length, const uint8_t **out, struct dq_error *err);

/* A constant as `length` rows; a vector of that length as it is. */
DQ_CHECKED dq_status vector_spread(struct arena *arena, const struct vector *operand, size_t length,
                                   struct vector *out, struct dq_error *err);

/* Where a row of vector_pick comes from. */
struct pick {
    uint32_t source, row;
};
enum { PICK_NULL = INT32_MAX }; /* as a source: the row is null */

/* One vector from the rows of several that are all stored as `type`. */
DQ_CHECKED dq_status vector_pick(struct arena *arena, const struct type *type,
                                 const struct vector *sources, const struct pick *picks,
                                 size_t count, struct vector *out, struct dq_error *err);
