/* What someone who last heard of an asset some events ago should be told now. */
#pragma once

#include "model/triage/event.h"

struct news_item {
    struct event event; /* its number is 0 for what was open before the listener came */
    bool is_open;       /* the event's incident is whole, and as it stands now */
    bool is_brief;      /* its opening and its end are both among the items */
};

struct news {
    const char *asset;
    struct news_item *items; /* the open ones first, in the order given */
    size_t count;
    int64_t open_incidents, open_anomalies; /* told of or not */
};

/* `events` are the asset's since then, and get another order. `open` are its open incidents, which
 * are all news if `is_first`. The result borrows from both. */
DQ_CHECKED dq_status news_gather(struct arena *arena, const char *asset, struct event_list events,
                                 struct incident_list open, bool is_first, struct news *out,
                                 struct dq_error *err);
