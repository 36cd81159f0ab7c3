/* One partition on its way from source to store. */
#pragma once

#include "engine/workflows/materialize/store.h"

/* A hash of all but the data that decides what is stored, as text. Receipts hold it. */
DQ_CHECKED dq_status asset_definition(struct arena *arena, const struct asset *asset,
                                      const struct schema *schema, const char **out,
                                      struct dq_error *err);

/* Validates it and records the run; stores it if it is valid, and else quarantines it. The history
 * says "stored" only after the store's commit. Results are as for `validate`. */
DQ_CHECKED dq_status partition_store(const struct store_target *target,
                                     const struct request *request,
                                     const struct run_context *context, const char *definition,
                                     struct run **out, struct dq_error *err);

/* Whether the store holds what the source and `definition` would give now, and no run since
 * has failed or has tried to store anything else. */
DQ_CHECKED dq_status partition_is_current(const struct store_target *target,
                                          const struct request *request,
                                          const struct run_context *context, const char *definition,
                                          bool *out, struct dq_error *err);
