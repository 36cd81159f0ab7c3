/* Every batch of a source, on worker threads. */
#pragma once

#include "engine/batch/source.h"

/* A worker sees its pieces, and their batches, in the source's order. */
typedef dq_status scan_visitor(void *context, size_t worker, size_t piece,
                               const struct batch *batch, struct dq_error *err);

struct scan {
    const bool *wanted; /* a flag for each column */
    size_t workers;     /* at least 1 */
    bool only_first_batch;
    struct progress *progress; /* only watched for a cancel */
    scan_visitor *visit;
    void *context;
};

/* How many workers can be kept busy; `threads` is as for parallel_workers. */
size_t scan_workers(const struct source *source, size_t threads);

DQ_CHECKED dq_status scan_source(const struct source *source, const struct scan *scan,
                                 struct dq_error *err);
