/* Where a frame's producer stored it once it was validated: a run's extra "kept_in". It is not the
 * run's source, since nothing there was read, and so it has no hash and never goes stale. */
#pragma once

#include "model/run/request.h"

#define KEPT_IN "kept_in"

/* Checks a caller's `place`. `*out`, the arena's, is as it is recorded: absolute, and no secret. */
DQ_CHECKED dq_status kept_record(struct arena *arena, const json_t *place, json_t **out,
                                 struct dq_error *err);

/* Has `request` read from a recorded `place`. It then borrows from that and from `arena`. */
DQ_CHECKED dq_status kept_apply(struct arena *arena, const json_t *place, struct request *request,
                                struct dq_error *err);
