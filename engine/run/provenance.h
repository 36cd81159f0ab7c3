/* A request as its run records it, and back: enough to run it again from any folder. */
#pragma once

#include "engine/run/validate.h"

/* Sets the run's source paths, reader options, options and schema path. */
DQ_CHECKED dq_status provenance_record(const struct validate_request *request, struct run *run,
                                       struct dq_error *err);

/* The recorded paths and reader options. `out` borrows from `record` and `arena`. */
DQ_CHECKED dq_status provenance_source(struct arena *arena, const struct source_record *record,
                                       struct source_request *out, struct dq_error *err);

/* The recorded `where` and `keep_latest`, borrowed from the run. */
struct row_filter provenance_filter(const struct run *run);
