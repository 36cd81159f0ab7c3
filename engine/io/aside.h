/* Clearing away the half-written Parquet files of writers that were killed. */
#pragma once

#include "model/base/status.h"

/* Creates the folder of `path`, and removes such files from it unless someone is writing there.
 * The caller closes `*claim` once its own file is in place: until then no one removes any. */
DQ_CHECKED dq_status aside_claim_folder(const char *path, int *claim, struct dq_error *err);
