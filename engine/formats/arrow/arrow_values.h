/* The values of Arrow arrays that have no children. */
#pragma once

#include "engine/formats/arrow/arrow_vector.h"
#include "engine/formats/arrow/arrow_widen.h"

/* Sets `out->values`. The slice is not empty, and its nulls have been found. */
DQ_CHECKED dq_status arrow_read_values(struct arrow_converter *converter, struct arrow_slice slice,
                                       struct vector *out);

/* Widens `count` integers of `width` bytes, from the one at `start` on. */
void arrow_widen(const void *buffer, size_t width, bool is_signed, size_t start, size_t count,
                 int64_t *out);
