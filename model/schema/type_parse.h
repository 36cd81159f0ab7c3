/* Types as polars prints them, with or without keywords: docs/schema.md. */
#pragma once

#include "model/schema/type.h"

/* Reads the type that starts `*text` and moves past it. What `*out` points to is in `arena`. An
 * unknown name is refused with the nearest one. */
DQ_CHECKED dq_status type_take(struct arena *arena, struct bytes *text, struct type *out,
                               struct dq_error *err);

/* The same for text that holds one type and nothing else. */
DQ_CHECKED dq_status type_parse(struct arena *arena, const char *text, struct type *out,
                                struct dq_error *err);
