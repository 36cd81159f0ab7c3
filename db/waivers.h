/* Accepting incidents, and taking that back. */
#pragma once

#include "db/queries.h"

/* Accepts the incidents that are open now in the waiver's range, and no later failure. Sets its id.
 * `*accepted` gets those incidents, cut to the range; with none, nothing is recorded and the id is
 * 0. A NULL `who` becomes the user's name, and a `time` of 0 the present. Needs a history that was
 * opened for writing. */
DQ_CHECKED dq_status history_waive(struct history *history, struct arena *arena,
                                   struct waiver *waiver, struct incident_list *accepted,
                                   struct dq_error *err);

/* Takes back the waiver that has the `id` and `asset` of `revocation`, whose reason, `who` and time
 * are recorded with it, as above. `*reopened` gets the incidents that it still covered. */
DQ_CHECKED dq_status history_revoke(struct history *history, struct arena *arena,
                                    struct waiver *revocation, struct incident_list *reopened,
                                    struct dq_error *err);
