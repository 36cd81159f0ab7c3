/* What has happened to incidents, and how much of it each destination has had. */
#pragma once

#include "db/queries.h"
#include "model/triage/event.h"

struct event_filter {
    const char *asset; /* NULL: all */
    int64_t after;     /* an event's number, or 0 */
    int64_t limit;     /* only the first so many */
};

/* Oldest first. */
DQ_CHECKED dq_status history_events(struct history *history, struct arena *arena,
                                    const struct event_filter *filter, struct event_list *out,
                                    struct dq_error *err);
