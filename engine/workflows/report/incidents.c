/* The incidents of a report: which there are, and which of them it lists. */
#include <stdlib.h>

#include "engine/workflows/report/gathering.h"

static int compare_endings(const void *a, const void *b)
{
    const struct event *first = a, *second = b;
    int order = strcmp(first->incident.asset, second->incident.asset);
    return order ? order : (first->number < second->number) - (first->number > second->number);
}

/* Events have no index by asset, so they are read once for all. */
dq_status incidents_read_endings(struct gathering *gathering)
{
    struct event_list *endings = &gathering->endings;
    struct event_filter filter = {
        .asset = gathering->report->asset, .limit = INT64_MAX, .only_endings = true};
    DQ_TRY(history_events(gathering->history, gathering->arena, &filter, endings, gathering->err));
    if (endings->count > 1)
        qsort(endings->items, endings->count, sizeof *endings->items, compare_endings);
    return DQ_OK;
}

static dq_status find_closed(struct gathering *gathering, struct surveyed *asset)
{
    struct event_list all = gathering->endings;
    size_t at = 0;
    for (size_t end = all.count; at < end;) {
        size_t middle = at + (end - at) / 2;
        if (strcmp(all.items[middle].incident.asset, asset->shown.name) < 0)
            at = middle + 1;
        else
            end = middle;
    }
    for (; at < all.count && text_equal(all.items[at].incident.asset, asset->shown.name); at++) {
        bool is_held = false;
        DQ_TRY(
            period_holds(gathering, asset, &all.items[at].incident, all.items[at].time, &is_held));
        if (!asset->closed.items)
            asset->closed.items = &all.items[at];
        if (is_held)
            asset->closed.items[asset->closed.count++] = all.items[at];
    }
    asset->shown.counts.incidents[GROUP_CLOSED] = (int64_t)asset->closed.count;
    return DQ_OK;
}

static enum report_group group_of(const struct incident *incident)
{
    return incident->waiver.id                  ? GROUP_WAIVED
           : incident->kind == INCIDENT_ANOMALY ? GROUP_ANOMALIES
                                                : GROUP_OPEN;
}

static bool is_wanted(const struct incident *incident, const struct incident *focus)
{
    return !focus || (incident->series == focus->series && incident->waiver.id == focus->waiver.id);
}

dq_status incidents_find(struct gathering *gathering, struct surveyed *asset)
{
    struct report_asset *shown = &asset->shown;
    struct incident_list all;
    struct incident_filter filter = {
        .asset = shown->name, .with_waived = true, .with_anomalies = true};
    DQ_TRY(history_incidents(gathering->history, gathering->arena, &filter, &all, gathering->err));
    for (enum report_group group = 0; group < GROUP_CLOSED; group++) {
        if (!(asset->found[group].items = ARENA_RAW(gathering->arena, struct incident, all.count)))
            return dq_no_memory(gathering->err);
    }
    for (const struct incident *incident = all.items; all.count-- > 0; incident++) {
        struct incident_list *list = &asset->found[group_of(incident)];
        bool is_held = false;
        if (is_wanted(incident, gathering->report->focus))
            DQ_TRY(period_holds(gathering, asset, incident, INT64_MAX, &is_held));
        shown->counts.left_out += !is_held && group_of(incident) == GROUP_OPEN;
        if (!is_held)
            continue;
        list->items[list->count++] = *incident;
        shown->counts.incidents[group_of(incident)]++;
        shown->mark = DQ_MAX(shown->mark, incident_current_mark(incident));
    }
    return find_closed(gathering, asset);
}

/* The worst kind first, then the largest, then the latest. */
static int compare_weights(const void *a, const void *b)
{
    const struct incident *first = a, *second = b;
    if (first->kind != second->kind)
        return first->kind < second->kind ? -1 : 1;
    if (first->failed != second->failed)
        return first->failed > second->failed ? -1 : 1;
    if (first->partitions != second->partitions)
        return first->partitions > second->partitions ? -1 : 1;
    if (first->opened != second->opened)
        return first->opened > second->opened ? -1 : 1;
    return strcmp(second->first ? second->first : "", first->first ? first->first : "");
}

/* The first of each series goes before any second, so that one noisy rule cannot crowd out the
 * others.  */
static dq_status choose_found(struct gathering *gathering, struct incident_list found, size_t most,
                              struct report_incident *out)
{
    bool *leads = ARENA_NEW(gathering->arena, bool, found.count);
    uint64_t *series = ARENA_NEW(gathering->arena, uint64_t, most);
    size_t n_leads = 0;
    if (!leads || !series)
        return dq_no_memory(gathering->err);
    qsort(found.items, found.count, sizeof *found.items, compare_weights);
    for (size_t i = 0; i < found.count && n_leads < most; i++) {
        uint64_t own =
            incident_is_absence(&found.items[i]) ? found.items[i].kind : found.items[i].series;
        leads[i] = true;
        for (size_t j = 0; j < n_leads; j++)
            leads[i] &= series[j] != own;
        if (leads[i])
            series[n_leads++] = own;
    }
    for (size_t i = 0, spare = most - n_leads; i < found.count; i++) {
        const struct incident *incident = &found.items[i];
        if (!leads[i] && spare == 0)
            continue;
        spare -= !leads[i];
        *out++ = (struct report_incident){*incident, .ended = incident->waiver.id
                                                                  ? incident->waiver.time
                                                                  : gathering->report->time};
    }
    return DQ_OK;
}

/* A rule's incident also closes when the rule is loosened or its rows are deleted. */
static dq_status find_successor(struct gathering *gathering, const struct surveyed *asset,
                                struct report_incident *closed)
{
    for (enum report_group group = 0; group < GROUP_CLOSED; group++) {
        for (size_t i = 0; i < asset->found[group].count && !closed->successor; i++) {
            const struct incident *other = &asset->found[group].items[i];
            bool follows = false;
            if ((other->kind == INCIDENT_RULE_CHANGED || other->kind == INCIDENT_ROWS_LOST) &&
                text_equal(other->rule, closed->incident.rule) && other->opened <= closed->ended)
                DQ_TRY(period_spans_meet(gathering, asset, &closed->incident, other, &follows));
            closed->successor = follows ? other : NULL;
        }
    }
    return DQ_OK;
}

static dq_status choose_closed(struct gathering *gathering, const struct surveyed *asset,
                               size_t most, struct report_incident *out)
{
    for (size_t i = 0; i < most; i++) {
        const struct event *ending = &asset->closed.items[i];
        out[i] = (struct report_incident){ending->incident, .ended = ending->time};
        out[i].incident.failed = COUNT_UNKNOWN;
        if (ending->incident.kind != INCIDENT_RULE)
            continue;
        DQ_TRY(history_recall_failures(gathering->history, gathering->arena, &out[i].incident,
                                       ending->time, gathering->err));
        DQ_TRY(find_successor(gathering, asset, &out[i]));
    }
    return DQ_OK;
}

dq_status incidents_choose(struct gathering *gathering, struct surveyed *asset,
                           enum report_group group, size_t most)
{
    size_t count = DQ_MIN(most, (size_t)asset->shown.counts.incidents[group]);
    struct report_incident *items = ARENA_NEW(gathering->arena, struct report_incident, count);
    if (!items)
        return dq_no_memory(gathering->err);
    DQ_TRY(group == GROUP_CLOSED ? choose_closed(gathering, asset, count, items)
                                 : choose_found(gathering, asset->found[group], count, items));
    for (size_t i = 0; i < count; i++)
        DQ_TRY(privacy_clean(&asset->privacy, gathering->history, gathering->arena,
                             &items[i].incident, gathering->err));
    asset->shown.groups[group].items = items;
    asset->shown.groups[group].count = count;
    return DQ_OK;
}
