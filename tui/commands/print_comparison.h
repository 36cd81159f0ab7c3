#pragma once

#include "model/triage/compare.h"

/* Before and after as text, for one pair of runs or a summary of several. */
DQ_CHECKED dq_status print_comparison(const struct comparison *comparison, struct dq_error *err);
