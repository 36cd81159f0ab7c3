/* Which incident after a change is which from before it. Incidents are sums that are worked out
 * again and again, so they are recognised by their series and by the partitions that they span. */
#pragma once

#include "model/triage/event.h"

struct incident_extent {
    const char *first, *last;
    int64_t partitions;
};

struct identity {
    struct incident incident;      /* as in struct event */
    struct incident_extent widest; /* that it, or what it split from, has had */
    struct bytes head;             /* with the series and the waiver, the key of its row */

    /* Set by identities_match: */
    struct bytes low, high;      /* the places of its ends */
    const struct identity *same; /* itself on the other side of the change, or NULL */
    const struct identity *kin;  /* failing that, what it split from or joined, or NULL */
};

struct identity_list {
    struct identity *items;
    size_t count;
};

/* Sorts and links both lists. Each of `after` takes over what it inherits; one that still has no id
 * then gets one from `salt`. `timed` is as for label_place. */
DQ_CHECKED dq_status identities_match(struct arena *arena, struct identity_list before,
                                      struct identity_list after, bool timed, uint64_t salt,
                                      struct dq_error *err);

/* What became of one of `after`, without a number or time; false if it merely goes on. */
bool identity_arrival(const struct identity *identity, struct event *out);

/* The closing of one of `before` that has no `same`. `is_last`: no open incident has its origin. */
struct event identity_departure(const struct identity *identity, bool is_last);
