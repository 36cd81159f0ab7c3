/* A first native schema from a profile. The profiled data passes it.
 *
 * It states only what is likely to hold for the next partition too: types, nulls, a key, signs and
 * short lists of categories, but no observed range. */
#pragma once

#include "engine/workflows/profile.h"

/* `name` is optional. The caller owns the document; NULL if memory runs out. */
json_t *infer_schema(const struct profile *profile, const char *name);
