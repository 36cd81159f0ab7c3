/* From rows of an Arrow array to a vector, which points into the array wherever it can. As in every
 * other format, a null list has no elements, and the fields of a null struct are null. */
#pragma once

#include "engine/formats/arrow/arrow_layout.h"
#include "engine/formats/arrow/arrow_widen.h"

#define ARROW_OUT_OF_BOUNDS "an offset or a code in its Arrow array is out of bounds"

/* A dictionary is converted once for all the batches that use it. */
struct kept_dictionary {
    const struct ArrowArray *array;
    struct arena arena;
    struct vector vector;
};

struct arrow_converter {
    struct arena *arena;
    struct kept_dictionary *dictionaries; /* one for each in the schema */
    struct dq_error *err;
};

struct arrow_slice {
    const struct layout *layout;
    const struct ArrowArray *array;
    size_t start, count;  /* `start` counts from the array's offset */
    const uint8_t *valid; /* optional: 0 where the row is null whatever the array says */
};

DQ_CHECKED dq_status arrow_to_vector(struct arrow_converter *converter, struct arrow_slice slice,
                                     struct vector *out);

/* The rows of `slice`, with its array's own nulls in `valid`. */
DQ_CHECKED dq_status arrow_find_nulls(struct arrow_converter *converter, struct arrow_slice *slice);

/* The same rows in the field `index` of a struct. */
struct arrow_slice arrow_struct_field(struct arrow_slice slice, size_t index);

/* --- The values of Arrow arrays that have no children. */

/* Sets `out->values`. The slice is not empty, and its nulls have been found. */
DQ_CHECKED dq_status arrow_read_values(struct arrow_converter *converter, struct arrow_slice slice,
                                       struct vector *out);

/* Widens `count` integers of `width` bytes, from the one at `start` on. */
void arrow_widen(const void *buffer, size_t width, bool is_signed, size_t start, size_t count,
                 int64_t *out);
