/* Waiting for another writer, up to a limit or a cancel. */
#pragma once

#include "engine/io/parallel.h"

struct patience {
    int64_t seconds;
    struct progress *progress;
};

/* Sleeps briefly after a failed try; false if it is time to give up. It fits sqlite3_busy_handler:
 * `patience` is a struct patience, and `tries` counts from 0. */
int patience_wait(void *patience, int tries);

/* Why the wait for `what` ended. */
DQ_CHECKED dq_status patience_fail(const struct patience *patience, const char *what,
                                   struct dq_error *err);
