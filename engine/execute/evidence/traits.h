/* What one value is like, for a run's measures. */
#pragma once

#include "engine/batch/vector.h"
#include "model/watch/measures.h"

enum value_kind value_kind_of(const struct type *type);

/* What the kind's quantiles are of, for a value that is not null. Times count in seconds. */
double value_magnitude(const struct vector *vector, size_t row);

/* A bit for each enum trait, and TRAITS_PRESENT unless the value is null. */
enum { TRAITS_PRESENT = 1 << TRAIT_COUNT };
uint16_t value_traits(const struct vector *vector, size_t row);

/* Each run of capitals, small letters or digits as A, a or 9: "AB-12c" is "A-9a". Characters beyond
 * ASCII count as small letters. */
enum { SHAPE_LIMIT = 16 };
struct bytes text_shape(struct bytes text, char out[static SHAPE_LIMIT]);
