/* What the history says of a project's partition, before any work on it. */
#pragma once

#include "engine/run/standing.h"
#include "engine/workflows/materialize/store.h"

/* Why nothing may build on it, such as "failed"; `*what` is NULL if there is no reason. */
DQ_CHECKED dq_status partition_find_fault(struct history *history, struct vfs *vfs,
                                          const struct asset *asset, const char *partition,
                                          const char **what, struct dq_error *err);

/* Whether the store holds what the source and `definition` would give now, no run since has judged
 * less or other data or has tried to store any, and the lookups are the same. */
DQ_CHECKED dq_status partition_is_current(const struct store_target *target,
                                          const struct request *request,
                                          const struct run_context *context, const char *definition,
                                          struct standing_cache *cache, bool *out,
                                          struct dq_error *err);
