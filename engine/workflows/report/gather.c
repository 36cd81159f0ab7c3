#include <stdlib.h>

#include "db/late.h"
#include "engine/workflows/report/gathering.h"

enum {
    MOST_ASSETS = 200,
    MOST_DETAILED = 12,
    MOST_LISTED = 100, /* incidents of a group, and partitions of an incident */
    LEAST_EACH = 5,    /* of those for an asset, while any room is left */
};

static void add_up(struct report *report, const struct report_asset *asset)
{
    struct report_counts *sum = &report->counts;
    sum->partitions += asset->counts.partitions;
    sum->unseen += asset->counts.unseen;
    sum->left_out += asset->counts.left_out;
    for (size_t i = 0; i < DQ_COUNT(sum->marks); i++)
        sum->marks[i] += asset->counts.marks[i];
    for (size_t i = 0; i < DQ_COUNT(sum->incidents); i++)
        sum->incidents[i] += asset->counts.incidents[i];
    report->mark = DQ_MAX(report->mark, asset->mark);
    report->with_incidents += asset->counts.incidents[GROUP_OPEN] > 0;
    report->healthy += asset->mark == MARK_PASSED;
    report->empty += asset->counts.partitions == 0;
    report->all_assets++;
}

static int compare_assets(const void *a, const void *b)
{
    const struct report_asset *first = &((const struct surveyed *)a)->shown;
    const struct report_asset *second = &((const struct surveyed *)b)->shown;
    return first->mark != second->mark ? (int)second->mark - (int)first->mark
                                       : strcmp(first->name, second->name);
}

/* `*out` has the report's `all_assets`, worst first. */
static dq_status survey_assets(struct gathering *gathering, struct surveyed **out)
{
    struct report *report = gathering->report;
    struct asset_list all;
    DQ_TRY(history_assets(gathering->history, gathering->arena, 0, &all, gathering->err));
    if (!(*out = ARENA_NEW(gathering->arena, struct surveyed, report->asset ? 1 : all.count)))
        return dq_no_memory(gathering->err);
    for (size_t i = 0; i < all.count; i++) {
        if (report->asset && strcmp(all.items[i].name, report->asset) != 0)
            continue;
        struct surveyed *asset = &(*out)[report->all_assets];
        DQ_TRY(progress_check(gathering->progress, gathering->err));
        DQ_TRY(period_survey(gathering, &all.items[i], asset));
        DQ_TRY(incidents_find(gathering, asset));
        add_up(report, &asset->shown);
    }
    qsort(*out, report->all_assets, sizeof **out, compare_assets);
    if (report->all_assets == 0)
        report->mark = MARK_PARTIAL;
    return DQ_OK;
}

/* The assets that have any share the room. */
static dq_status list_group(struct gathering *gathering, struct surveyed *assets,
                            enum report_group group)
{
    const struct report *report = gathering->report;
    size_t room = MOST_LISTED, sharing = 0;
    for (size_t i = 0; i < report->n_assets; i++)
        sharing += assets[i].shown.counts.incidents[group] > 0;
    for (size_t i = 0; i < report->n_assets && sharing > 0; i++) {
        bool all_fit = report->counts.incidents[group] <= MOST_LISTED;
        size_t most = all_fit ? room : DQ_MIN(room, DQ_MAX(room / sharing, LEAST_EACH));
        DQ_TRY(incidents_choose(gathering, &assets[i], group, most));
        room -= assets[i].shown.groups[group].count;
        sharing -= assets[i].shown.counts.incidents[group] > 0;
    }
    return DQ_OK;
}

/* A report of one incident is as bad as that is, whatever else its partitions suffer from. */
static dq_status add_focus(struct gathering *gathering, const struct surveyed *asset)
{
    struct report *report = gathering->report;
    const struct incident *focus = report->focus;
    struct incident_list shares;
    for (enum report_group group = 0; group < GROUP_CLOSED; group++) {
        for (size_t i = 0; i < asset->found[group].count; i++)
            report->all_shares += (size_t)asset->found[group].items[i].partitions;
    }
    if (report->all_shares == 0)
        return dq_fail(gathering->err, "the incident has closed or been waived meanwhile");
    report->mark = incident_current_mark(focus);
    DQ_TRY(history_incident_shares(gathering->history, gathering->arena, focus, &shares,
                                   gathering->err));
    for (; shares.count > MOST_LISTED; shares.count--)
        shares.items++;
    for (size_t i = 0; i < shares.count; i++)
        DQ_TRY(privacy_clean(&asset->privacy, gathering->history, gathering->arena,
                             &shares.items[i], gathering->err));
    report->shares = shares;
    return DQ_OK;
}

static dq_status gather(void *context)
{
    struct gathering *gathering = context;
    struct report *report = gathering->report;
    struct surveyed *assets = NULL;
    if (!report->focus)
        DQ_TRY(incidents_read_endings(gathering));
    DQ_TRY(survey_assets(gathering, &assets));
    report->n_assets = DQ_MIN(report->all_assets, MOST_ASSETS);
    if (!(report->assets = ARENA_NEW(gathering->arena, struct report_asset, report->n_assets)))
        return dq_no_memory(gathering->err);
    for (size_t i = 0; i < report->n_assets; i++)
        DQ_TRY(privacy_load(gathering->history, gathering->arena, assets[i].shown.name,
                            &assets[i].privacy, gathering->err));
    for (enum report_group group = 0; group < GROUP_COUNT; group++)
        DQ_TRY(list_group(gathering, assets, group));
    for (size_t i = 0; i < report->n_assets; i++) {
        if (i < MOST_DETAILED)
            DQ_TRY(detail_add(gathering, &assets[i]));
        report->assets[i] = assets[i].shown;
    }
    if (report->focus && report->n_assets == 0)
        return dq_fail(gathering->err, "the history no longer has the asset %s", report->asset);
    return report->focus ? add_focus(gathering, assets) : DQ_OK;
}

dq_status report_gather(struct history *history, struct arena *arena,
                        const struct report_request *request, struct progress *progress,
                        struct report *out, struct dq_error *err)
{
    const struct incident *focus = request->focus;
    struct gathering gathering = {
        .history = history, .arena = arena, .progress = progress, .err = err, .report = out};
    *out = (struct report){.time = history_now(history),
                           .asset = focus ? focus->asset : request->asset,
                           .from = focus ? focus->first : request->from,
                           .to = focus ? focus->last : request->to,
                           .focus = focus};
    DQ_TRY(period_read(&gathering));
    return history_ask_at_once(history, gather, &gathering, err);
}
