/* What happened to an incident. docs/notify.md says when each is written. */
#pragma once

#include "model/triage/incident.h"

enum event_type { EVENT_OPENED, EVENT_CLOSED, EVENT_WAIVED };

struct event {
    int64_t number, time;
    enum event_type type;
    bool is_news;   /* and not just the same trouble, cut up in another way */
    uint64_t other; /* the incident that it split from; of one that closed, that it joined; or 0 */
    struct incident incident; /* only its ids, opening time, asset, kind, rule, span and waiver */
};

struct event_list {
    struct event *items;
    size_t count;
};

const char *event_type_name(enum event_type type);

/* Its incident's title, and the kind where that does not say it: "amount|min (rows_lost)". */
void event_describe_subject(struct buffer *out, const struct event *event);

/* All but the type and the subject: "2026-12-02T08 to 2026-12-02T09, 2 partitions; split from ...".
 */
void event_describe(struct buffer *out, const struct event *event);

/* Owned by the caller; NULL if memory runs out. */
json_t *event_to_json(const struct event *event);
json_t *events_to_json(const struct event_list *events);
