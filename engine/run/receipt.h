/* Whether a store still holds what a run says that it stored: its extra "stored", the receipt. */
#pragma once

#include "db/history.h"
#include "engine/io/vfs/vfs.h"

/* Whether the Parquet file at `path` still seems to be the one that was stored with `receipt`. */
DQ_CHECKED dq_status receipt_fits_file(struct vfs *vfs, const json_t *receipt, const char *path,
                                       bool *out, struct dq_error *err);

/* Whether the data of a partition's newest run is what was last stored, and that store is there. A
 * run that found no data leaves nothing to store. */
DQ_CHECKED dq_status run_is_stored(struct history *history, struct vfs *vfs, const struct run *run,
                                   bool *out, struct dq_error *err);
