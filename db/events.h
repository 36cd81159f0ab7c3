/* What has happened to incidents. */
#pragma once

#include "db/queries.h"
#include "model/triage/event.h"

struct event_filter {
    const char *asset; /* NULL: all */
    int64_t after;     /* an event's number, or 0 */
    int64_t limit;     /* only the first so many */
    bool only_endings; /* the closing of a trouble's last part, or of a part that was waived */
};

/* Oldest first. */
DQ_CHECKED dq_status history_events(struct history *history, struct arena *arena,
                                    const struct event_filter *filter, struct event_list *out,
                                    struct dq_error *err);

/* Writes the events of each asset that has become late. Needs a history that is open for writing.
 */
DQ_CHECKED dq_status history_look_for_late(struct history *history, struct dq_error *err);
