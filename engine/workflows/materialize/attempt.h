/* One partition on its way from source to store. */
#pragma once

#include "engine/workflows/materialize/store.h"

/* Validates it and records the run; stores it if it is valid, and else quarantines it. The history
 * says "stored" only after the store's commit. Results are as for `validate`. */
DQ_CHECKED dq_status partition_store(const struct store_target *target,
                                     const struct request *request,
                                     const struct run_context *context, struct run **out,
                                     struct dq_error *err);

/* Whether the store holds what the source and the context's schema would give now, and no run since
 * has failed or has tried to store anything else. */
DQ_CHECKED dq_status partition_is_current(const struct store_target *target,
                                          const struct request *request,
                                          const struct run_context *context, bool *out,
                                          struct dq_error *err);
