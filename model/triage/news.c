/* The parts of a split incident have one origin, and to a listener they are one trouble. */
#include "model/triage/news.h"

#include <stdlib.h>

struct trouble {
    uint64_t origin;
    struct event_list events;    /* those that are news, oldest first */
    const struct event *opening; /* the last among them, or NULL */
    bool is_open;
};

static int compare_events(const void *a, const void *b)
{
    const struct event *first = a, *second = b;
    if (first->is_news != second->is_news)
        return first->is_news ? -1 : 1;
    if (first->incident.origin != second->incident.origin)
        return first->incident.origin < second->incident.origin ? -1 : 1;
    return (first->number > second->number) - (first->number < second->number);
}

static int compare_origin(const void *origin, const void *trouble)
{
    uint64_t first = *(const uint64_t *)origin, second = ((const struct trouble *)trouble)->origin;
    return (first > second) - (first < second);
}

static int compare_items(const void *a, const void *b)
{
    int64_t first = ((const struct news_item *)a)->event.number;
    int64_t second = ((const struct news_item *)b)->event.number;
    return (first > second) - (first < second);
}

static size_t group_by_origin(struct event_list events, struct trouble *out)
{
    size_t count = 0;
    if (events.count > 1)
        qsort(events.items, events.count, sizeof *events.items, compare_events);
    for (size_t i = 0; i < events.count && events.items[i].is_news; i++) {
        struct event *event = &events.items[i];
        if (count == 0 || out[count - 1].origin != event->incident.origin)
            out[count++] = (struct trouble){event->incident.origin, .events.items = event};
        out[count - 1].events.count++;
        if (event->type == EVENT_OPENED)
            out[count - 1].opening = event;
    }
    return count;
}

static void add_open(struct news *news, const struct incident *incident,
                     const struct event *opening)
{
    news->items[news->count++] =
        (struct news_item){.event = {.number = opening ? opening->number : 0,
                                     .time = opening ? opening->time : incident->opened,
                                     .type = EVENT_OPENED,
                                     .incident = *incident},
                           .is_open = true};
}

/* An opening undoes what came before it. One that is followed by nothing, and yet is not open,
 * joined an older incident. A closing is of the whole, though parts that close together all say so.
 */
static void add_endings(struct news *news, const struct trouble *trouble)
{
    const struct event *end = trouble->events.items + trouble->events.count;
    const struct event *event = trouble->opening ? trouble->opening + 1 : trouble->events.items;
    bool is_brief = trouble->opening && !trouble->is_open && event < end;
    if (is_brief)
        news->items[news->count++] = (struct news_item){*trouble->opening, .is_brief = true};
    for (; event < end; event++) {
        struct news_item item = {*event, .is_brief = is_brief};
        if (event->type == EVENT_CLOSED)
            item.event.incident.id = trouble->origin;
        if (event->type == EVENT_WAIVED || event + 1 == end)
            news->items[news->count++] = item;
    }
}

dq_status news_gather(struct arena *arena, const char *asset, struct event_list events,
                      struct incident_list open, bool is_first, struct news *out,
                      struct dq_error *err)
{
    struct trouble *troubles = ARENA_NEW(arena, struct trouble, events.count);
    *out = (struct news){.asset = asset,
                         .items = ARENA_NEW(arena, struct news_item, events.count + open.count)};
    if (!troubles || !out->items)
        return dq_no_memory(err);
    size_t count = group_by_origin(events, troubles);
    for (size_t i = 0; i < open.count; i++) {
        const struct incident *incident = &open.items[i];
        struct trouble *trouble =
            bsearch(&incident->origin, troubles, count, sizeof *troubles, compare_origin);
        const struct event *opening = trouble ? trouble->opening : NULL;
        ++*(incident->kind == INCIDENT_ANOMALY ? &out->open_anomalies : &out->open_incidents);
        if (trouble)
            trouble->is_open = true;
        if (is_first || opening)
            add_open(out, incident, opening);
    }
    size_t n_open = out->count;
    for (size_t i = 0; i < count; i++)
        add_endings(out, &troubles[i]);
    qsort(out->items + n_open, out->count - n_open, sizeof *out->items, compare_items);
    return DQ_OK;
}
