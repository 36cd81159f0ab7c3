/* One partition on its way from source to store. */
#pragma once

#include "engine/workflows/materialize/store.h"

/* A hash of all but the data that decides what is stored, as text. Receipts hold it. */
DQ_CHECKED dq_status asset_definition(struct arena *arena, const struct asset *asset,
                                      const struct schema *schema, const char **out,
                                      struct dq_error *err);

/* Validates it and records the run; quarantines it if it fails, and stores it if it is accepted.
 * The history says "stored" only after the store's commit. Results are as for `validate`. */
DQ_CHECKED dq_status partition_store(const struct store_target *target,
                                     const struct request *request,
                                     const struct run_context *context, const char *definition,
                                     struct run **out, struct dq_error *err);

/* Whether a run that was just recorded passed, or failed with every rule checked and every failure
 * waived. */
DQ_CHECKED dq_status run_is_accepted(struct history *history, const struct run *run, bool *out,
                                     struct dq_error *err);
