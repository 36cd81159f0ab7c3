/* What a schema tells a source that has no types of its own. */
#pragma once

#include "engine/batch/source.h"
#include "model/schema/schema.h"

/* How a source should read the schema's columns. */
DQ_CHECKED dq_status schema_hints(struct arena *arena, const struct schema *schema,
                                  struct source_request *request, struct dq_error *err);
