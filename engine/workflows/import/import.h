/* Runs from other machines, and results that other tools recorded, as runs in a history:
 * docs/import.md. */
#pragma once

#include "db/history.h"
#include "engine/io/parallel.h"

enum import_outcome { IMPORT_ADDED, IMPORT_KNOWN, IMPORT_PASSED_OVER, IMPORT_BROKEN };

/* Told of each file. `run` is set if it was added, and `why` if it was passed over, is broken, or
 * was added with a warning. */
typedef dq_status import_listener(void *context, enum import_outcome outcome, const struct run *run,
                                  const char *why, struct dq_error *err);

struct import_request {
    const char *const *paths; /* files and folders, here or in a bucket */
    size_t n_paths;
    const char *asset, *partition; /* NULL: from each file */
    const char *time; /* ISO 8601, for files that hold none; NULL: when they were written */
    struct progress *progress;
    import_listener *listen;
    void *context;
};

/* Records the runs oldest first. A broken file is reported and the rest go on; an error means that
 * nothing more could be done. */
DQ_CHECKED dq_status import_results(struct history *history, const struct import_request *request,
                                    struct dq_error *err);
