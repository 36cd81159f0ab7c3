/* Reading the partitions before a run's own again, for the rules that look for its keys in them. */
#pragma once

#include "engine/run/validate.h"

/* In the SQLite store of a partitioned asset, it says whose each row is. */
#define PARTITION_COLUMN "_partition"

/* Sets `validation->execute.earlier`, if the plan has such a rule. */
DQ_CHECKED dq_status earlier_prepare(struct validation *validation, struct dq_error *err);

/* What stands in a run's "lookups" for the rows of an earlier partition, whose newest finished run
 * is `run`. That may be NULL. */
json_t *earlier_data_name(const struct run *run);
