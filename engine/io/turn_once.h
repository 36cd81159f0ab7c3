/* A decision that all the items of a line follow, and that the first of them makes. */
#pragma once

#include "engine/io/turns.h"

typedef dq_status turn_step(void *context, struct dq_error *err);

/* Of all the items that call this with one `*is_done`, the lowest runs `step` in its turn. The
 * others wait for that step, and not for their own turns. */
DQ_CHECKED dq_status turn_once(struct turn turn, bool *is_done, turn_step *step, void *context,
                               struct dq_error *err);
