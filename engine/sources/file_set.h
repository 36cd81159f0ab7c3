/* A request's files as one source, with their columns matched by name. */
#pragma once

#include "engine/batch/source.h"

/* Its vectors are as each file yields them: cells, a type other than the column's, or Null where
 * a file lacks the column. A column that only cells fill has the type Any. */
DQ_CHECKED dq_status file_set_open(const struct source_request *request, struct source **out,
                                   struct dq_error *err);
