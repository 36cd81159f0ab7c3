/* Keeping a rejected partition, so that it can be validated again once its source is gone. */
#pragma once

#include "engine/batch/source.h"
#include "model/run/run.h"

/* Copies the failed run's source, which `request` names, to FOLDER/ASSET/PARTITION.HASH.parquet
 * and sets the run's extra "quarantine". The copy, even one that is there already, ends up no more
 * readable than the source. Where that cannot be done, as when a column is sensitive, a note says
 * why: only a cancel or a lack of memory is an error. */
DQ_CHECKED dq_status quarantine_keep(const char *folder, const struct source_request *request,
                                     struct run *run, struct dq_error *err);

/* The run's quarantined copy; NULL if it has none, or it is no longer a file. */
const char *quarantine_path(const struct run *run);
