/* Findings as rows, and incidents as their sums. The caller holds the transaction. */
#pragma once

#include "db/assets.h"
#include "model/triage/findings.h"

/* Replaces the findings at one place. Appends the series of the old and the new to `series`. */
DQ_CHECKED dq_status findings_replace(struct history *history, const char *asset,
                                      struct bytes place, const struct findings *findings,
                                      struct buffer *series, struct dq_error *err);

/* Adds up again the incidents of one series that reach into `changed`. `appended`: the range only
 * holds new findings, after all others, so the sums so far stand. */
DQ_CHECKED dq_status incidents_add_up(struct history *history, const char *asset, uint64_t series,
                                      struct place_range changed, bool appended,
                                      struct dq_error *err);

/* Equal streaks give equal text; NULL if memory runs out. */
const char *streaks_pack(struct arena *arena, const struct streak_list *streaks);
DQ_CHECKED dq_status streaks_unpack(const struct history *history, struct arena *arena,
                                    const char *text, struct streak_list *out,
                                    struct dq_error *err);
