/* A first native schema from a profile. The profiled data passes it.
 *
 * It states only what is likely to hold for the next partition too: types, nulls, a key, signs and
 * short lists of categories, but no observed range. */
#pragma once

#include "engine/workflows/profile.h"

/* `name` is optional. The caller owns `*out`. A key of two columns takes one more reading of the
 * profile's source. */
DQ_CHECKED dq_status infer_schema(const struct profile *profile, const char *name, json_t **out,
                                  struct dq_error *err);
