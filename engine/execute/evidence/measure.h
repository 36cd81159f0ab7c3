/* A run's measures (model/watch/measures.h), from its sample and its sketch. */
#pragma once

#include "engine/execute/evidence/extent.h"
#include "engine/execute/evidence/packed_rows.h"
#include "engine/execute/evidence/sketch.h"

/* Sets `run->measures`. `extents` are the plan's columns'. */
DQ_CHECKED dq_status measure_run(const struct row_table *sample, const struct sketch *sketch,
                                 const struct extent *extents, struct run *run,
                                 struct dq_error *err);
