/* What a rule's failing rows have in common, found from a sample of them and one of all rows.
 * docs/triage.md states the method. */
#pragma once

#include "engine/execute/evidence/packed_rows.h"

enum { CAUSE_MIN_ROWS = 5 }; /* fewer failing rows have no cause */

struct cause_search; /* what is worked out once about the sample of all rows */

DQ_CHECKED dq_status cause_search_new(struct arena *arena, const struct row_table *background,
                                      int64_t rows, struct cause_search **out,
                                      struct dq_error *err);

/* Sets the causes of the run's rule number `rule`, whose sample is `failing`. */
DQ_CHECKED dq_status cause_find(const struct cause_search *search, struct arena *scratch,
                                const struct row_table *failing, size_t rule, struct run *run,
                                struct dq_error *err);
