/* Which rows of a source are validated: `where`, and then `keep_latest`.
 *
 * Both see the shaped columns, and the undeclared ones as they are. A row with an unreadable value
 * in a column that they read is kept, so that a rule reports it. */
#pragma once

#include "engine/execute/execute.h"

/* Reads `source` once, and sets the run's extra "filtered". `*out` borrows `source` and yields the
 * chosen rows, each with its original place. It is NULL, with a note, if the filter needs a column
 * for which the plan already fails. */
DQ_CHECKED dq_status filter_apply(const struct row_filter *filter, const struct plan *plan,
                                  struct source *source, const struct execute_options *options,
                                  struct run *run, struct source **out, struct dq_error *err);
