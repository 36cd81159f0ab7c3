/* A partition's folded runs (struct partition_state), stored. The caller holds the transaction. */
#pragma once

#include "db/sql.h"
#include "model/triage/verdict.h"

/* For a query that joins `states`: state_read reads these, and returns the state's id. */
#define STATE_COLUMNS                                                                              \
    "states.id, states.run, time, status, partial, error, error_run, error_since, states.rows,"    \
    " failed_rows, schema, schema_since, schema_replaced, forbids_extra_columns, data, "           \
    "data_since, error_data, is_shared, own_rows, measured, states.anomalies, arrived, "           \
    "states.micros"
int64_t state_read(struct query *query, struct partition_state *partition);

DQ_CHECKED dq_status state_load_verdicts(struct history *history, struct arena *arena,
                                         int64_t state, struct partition_state *partition,
                                         struct dq_error *err);

/* The fields and the verdicts. */
DQ_CHECKED dq_status state_load(struct history *history, struct arena *arena, int64_t state,
                                struct partition_state *partition, struct dq_error *err);

/* Replaces the state `*state`, or if that is 0, adds one and sets it. */
DQ_CHECKED dq_status state_save(struct history *history, int64_t *state,
                                const struct partition_state *partition, struct dq_error *err);

/* Folds all of a partition's runs anew, from its checkpoint if it has one. */
DQ_CHECKED dq_status state_refold(struct history *history, const char *asset, const char *label,
                                  int64_t *state, struct dq_error *err);

/* Dates the partition's checkpoint, if it is later than `limit` or misdated, back to `time`. */
DQ_CHECKED dq_status state_redate(struct history *history, const char *asset, const char *label,
                                  int64_t limit, int64_t time, struct dq_error *err);

/* Makes `partition` stand for all of its runs so far, so that any of them can be dropped. */
DQ_CHECKED dq_status state_checkpoint(struct history *history, const char *asset,
                                      const struct partition_state *partition,
                                      struct dq_error *err);
