/* A type that outlives the schema or source that it came from. */
#pragma once

#include "model/schema/type.h"

DQ_CHECKED dq_status type_copy(struct arena *arena, const struct type *type, struct type *out,
                               struct dq_error *err);
