#include "model/triage/identity.h"

#include <stdlib.h>

#include "model/triage/label.h"

/* Late partitions become a gap once a later one arrives, and a gap's series moves with its start.
 */
static uint64_t family_of(const struct identity *identity)
{
    return incident_is_absence(&identity->incident) ? incident_series(INCIDENT_LATE, 0)
                                                    : identity->incident.series;
}

static int64_t waiver_of(const struct identity *identity)
{
    return identity->incident.waiver.id;
}

static int compare_at(const struct identity *a, struct bytes in_a, const struct identity *b,
                      struct bytes in_b)
{
    uint64_t first = family_of(a), second = family_of(b);
    return first != second ? (first > second) - (first < second) : bytes_compare(in_a, in_b);
}

static int compare_starts(const void *a, const void *b)
{
    const struct identity *first = a, *second = b;
    return compare_at(first, first->low, second, second->low);
}

static bool ends_before(const struct identity *a, const struct identity *b)
{
    return compare_at(a, a->high, b, b->low) < 0;
}

static dq_status put_in_order(struct arena *arena, struct identity_list list, bool timed,
                              struct dq_error *err)
{
    for (size_t i = 0; i < list.count; i++) {
        struct identity *identity = &list.items[i];
        struct bytes first = place_of_label(arena, identity->incident.first, timed);
        struct bytes last = place_of_label(arena, identity->incident.last, timed);
        if (!first.data || !last.data)
            return dq_no_memory(err);
        bool is_turned = bytes_compare(first, last) > 0; /* the asset's order has changed */
        identity->low = is_turned ? last : first;
        identity->high = is_turned ? first : last;
        /* Lateness grows with the clock, past the end that it was last seen to have. */
        if (identity->incident.kind == INCIDENT_LATE && waiver_of(identity) == 0)
            identity->high = bytes_of("\xff");
    }
    if (list.count > 1)
        qsort(list.items, list.count, sizeof *list.items, compare_starts);
    return DQ_OK;
}

/* The ways to be linked, best first. An open incident's span may hold waived partitions, and the
 * reverse, so to overlap under another waiver says less. */
static const struct link {
    bool is_same, needs_same_waiver;
} links[] = {
    {.is_same = true, .needs_same_waiver = true},
    {.is_same = true},
    {.needs_same_waiver = true},
    {0},
};

/* Of those that join, the oldest lives on. Of the parts of one that splits, the first does. */
static void link_one(struct identity *now, struct identity_list before, struct link link)
{
    struct identity *best = NULL;
    for (size_t i = 0; i < before.count && !ends_before(now, &before.items[i]); i++) {
        struct identity *old = &before.items[i];
        bool has_same_waiver = waiver_of(old) == waiver_of(now);
        if (ends_before(old, now) || (link.needs_same_waiver && !has_same_waiver))
            continue;
        if (!link.is_same && !old->same && (has_same_waiver || waiver_of(now) == 0))
            old->kin = now;
        if (!(link.is_same && old->same) && (!best || old->incident.opened < best->incident.opened))
            best = old;
    }
    if (!best || now->same)
        return;
    if (link.is_same) {
        now->same = best;
        best->same = now;
    } else if (!now->kin) {
        now->kin = best;
    }
}

static void link_all(struct identity_list before, struct identity_list after, struct link link)
{
    for (size_t i = 0; i < after.count; i++) {
        for (; before.count > 0 && ends_before(before.items, &after.items[i]); before.count--)
            before.items++;
        link_one(&after.items[i], before, link);
    }
}

/* What fails anew where a waiver held is a trouble of its own. */
static const struct identity *parent_of(const struct identity *identity)
{
    const struct identity *kin = identity->kin;
    return kin && (waiver_of(kin) == 0 || waiver_of(identity) != 0) ? kin : NULL;
}

static void inherit(struct identity *now, uint64_t salt)
{
    struct incident *incident = &now->incident;
    const struct identity *from = now->same ? now->same : parent_of(now);
    if (now->same)
        incident->id = now->same->incident.id;
    else if (incident->id == 0 || (from && incident->id == from->incident.id))
        incident->id = incident_new_id(incident, salt);
    incident->origin = from ? from->incident.origin : incident->id;
    incident->opened = from ? from->incident.opened : incident->opened;
    now->widest =
        from && from->widest.partitions > incident->partitions
            ? from->widest
            : (struct incident_extent){incident->first, incident->last, incident->partitions};
}

dq_status identities_match(struct arena *arena, struct identity_list before,
                           struct identity_list after, bool timed, uint64_t salt,
                           struct dq_error *err)
{
    DQ_TRY(put_in_order(arena, before, timed, err));
    DQ_TRY(put_in_order(arena, after, timed, err));
    for (size_t i = 0; i < DQ_COUNT(links); i++)
        link_all(before, after, links[i]);
    for (size_t i = 0; i < after.count; i++)
        inherit(&after.items[i], salt);
    return DQ_OK;
}

bool identity_arrival(const struct identity *identity, struct event *out)
{
    const struct identity *parent = parent_of(identity);
    const struct identity *from = identity->same ? identity->same : parent;
    *out = (struct event){.type = waiver_of(identity) ? EVENT_WAIVED : EVENT_OPENED,
                          .is_news = !from || waiver_of(from) != waiver_of(identity),
                          .other = parent ? parent->incident.id : 0,
                          .incident = identity->incident};
    return out->is_news || !identity->same;
}

struct event identity_departure(const struct identity *identity, bool is_last)
{
    struct event event = {.type = EVENT_CLOSED,
                          .is_news = is_last && !identity->kin && waiver_of(identity) == 0,
                          .other = identity->kin ? identity->kin->incident.id : 0,
                          .incident = identity->incident};
    if (event.is_news) {
        event.incident.first = identity->widest.first;
        event.incident.last = identity->widest.last;
        event.incident.partitions = identity->widest.partitions;
    }
    return event;
}
