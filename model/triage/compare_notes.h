/* The sentences that keep a comparison from misleading. */
#pragma once

#include "model/triage/compare.h"

/* Sets the losses and the notes of two runs' finished comparison. */
DQ_CHECKED dq_status comparison_annotate(struct arena *arena, struct comparison *comparison,
                                         struct dq_error *err);

/* Renews a summary's notes after `one` was added to it. */
DQ_CHECKED dq_status comparison_annotate_sum(struct arena *arena, struct comparison *summary,
                                             const struct comparison *one, struct dq_error *err);
