/* What of an asset lies in a period, whatever its labels are like. */
#include "engine/workflows/report/gathering.h"
#include "model/triage/holes.h"
#include "model/triage/step.h"

dq_status period_read(struct gathering *gathering)
{
    const struct report *report = gathering->report;
    struct time_span from = {.first = INT64_MIN}, to = {.end = INT64_MAX};
    const char *stray = report->from && !label_span(report->from, &from) ? report->from
                        : report->to && !label_span(report->to, &to)     ? report->to
                                                                         : NULL;
    gathering->has_times = !stray;
    gathering->start = from.first;
    gathering->end = to.end;
    if (stray && !report->asset)
        return dq_fail(gathering->err,
                       "'%s' does not read as a time, such as 2026-12-01; to go by other labels, "
                       "name their asset",
                       stray);
    if (!stray && !report->focus && from.first > to.end)
        return dq_fail(gathering->err, "the period is empty: '%s' comes after '%s'", report->from,
                       report->to);
    return DQ_OK;
}

/* Whether the times that two labels name reach into the period. Where they name none, those from
 * `since` to `until` stand in. */
static bool overlaps(const struct gathering *gathering, const struct surveyed *asset,
                     const char *first, const char *last, int64_t since, int64_t until)
{
    struct time_span low, high;
    struct label_date low_date, high_date;
    if (asset->survey.timed && label_span(first, &low) && label_span(last, &high)) {
        since = low.first;
        until = high.end;
    } else if (asset->shown.basis == BASIS_LABELS) {
        return false; /* it stands aside from the asset's times */
    } else if (label_find_date(first, &low_date) && label_find_date(last, &high_date)) {
        since = DQ_MIN(low_date.seconds, high_date.seconds);
        until = DQ_MAX(low_date.seconds, high_date.seconds) + SECONDS_PER_DAY - 1;
    }
    return since <= gathering->end && until >= gathering->start;
}

/* Leaves `*out` for a NULL label. */
static dq_status find_place(struct gathering *gathering, bool timed, const char *label,
                            struct bytes *out)
{
    if (!label)
        return DQ_OK;
    *out = place_of_label(gathering->arena, label, timed);
    return out->data ? DQ_OK : dq_no_memory(gathering->err);
}

static bool places_meet(struct place_span a, struct place_span b)
{
    return bytes_compare(a.low, b.high) <= 0 && bytes_compare(a.high, b.low) >= 0;
}

static dq_status find_places(struct gathering *gathering, const struct surveyed *asset,
                             const struct incident *incident, struct place_span *out)
{
    *out = (struct place_span){0};
    DQ_TRY(find_place(gathering, asset->survey.timed, incident->first, &out->low));
    return find_place(gathering, asset->survey.timed, incident->last, &out->high);
}

dq_status period_spans_meet(struct gathering *gathering, const struct surveyed *asset,
                            const struct incident *a, const struct incident *b, bool *out)
{
    struct place_span first, second;
    DQ_TRY(find_places(gathering, asset, a, &first));
    DQ_TRY(find_places(gathering, asset, b, &second));
    *out = places_meet(first, second);
    return DQ_OK;
}

dq_status period_holds(struct gathering *gathering, const struct surveyed *asset,
                       const struct incident *incident, int64_t ended, bool *out)
{
    struct place_span own;
    if (!asset->by_place) {
        *out = asset->shown.basis == BASIS_WHOLE ||
               overlaps(gathering, asset, incident->first, incident->last, incident->opened, ended);
        return DQ_OK;
    }
    DQ_TRY(find_places(gathering, asset, incident, &own));
    *out = places_meet(own, asset->places);
    return DQ_OK;
}

/* A month's partition is in a period that starts within that month. */
static dq_status reach_back(struct gathering *gathering, const char *example, const char **from)
{
    struct buffer text = {0};
    int64_t step = label_step(example);
    if (!*from || step == 0)
        return DQ_OK;
    format_datetime(&text, step_forward(gathering->start, step, -1) + 1, UNIT_SECOND, true);
    const char *earlier = arena_take_text(gathering->arena, &text);
    *from = label_time(earlier, &(int64_t){0}) ? earlier : *from;
    return earlier ? DQ_OK : dq_no_memory(gathering->err);
}

static bool is_number(const char *end)
{
    return !end || label_is_number(end);
}

/* Sets the basis, and the range to survey. */
static dq_status choose_range(struct gathering *gathering, const struct asset_summary *summary,
                              struct surveyed *asset, struct label_range *out)
{
    const struct report *report = gathering->report;
    bool timed = false;
    *out = (struct label_range){summary->name, report->from, report->to};
    if (!report->from && !report->to)
        return DQ_OK;
    DQ_TRY(history_is_timed(gathering->history, summary->name, &timed, gathering->err));
    asset->shown.basis = BASIS_LABELS;
    asset->by_place = report->focus || !gathering->has_times ||
                      (report->asset && !timed && is_number(report->from) && is_number(report->to));
    if (asset->by_place) {
        asset->places.high = bytes_of("\xff");
        DQ_TRY(find_place(gathering, timed, report->from, &asset->places.low));
        return find_place(gathering, timed, report->to, &asset->places.high);
    }
    if (timed && label_time(summary->latest.label, &(int64_t){0}))
        return reach_back(gathering, summary->latest.label, &out->first);
    asset->shown.basis = BASIS_DATES;
    out->first = out->last = NULL;
    return DQ_OK;
}

/* The survey may have reached further. A table without partitions has only its present state. */
static void keep_period(const struct gathering *gathering, struct surveyed *asset)
{
    struct partition_list *ran = &asset->survey.partitions;
    struct incident_list *gaps = &asset->survey.gaps;
    size_t n_ran = ran->count, n_gaps = gaps->count;
    ran->count = gaps->count = 0;
    for (size_t i = 0; i < n_ran; i++) {
        const struct partition_state *partition = &ran->items[i];
        if (overlaps(gathering, asset, partition->label, partition->label, partition->arrived,
                     partition->label ? partition->time : INT64_MAX))
            ran->items[ran->count++] = *partition;
    }
    for (size_t i = 0; i < n_gaps; i++) {
        const struct incident *gap = &gaps->items[i];
        if (overlaps(gathering, asset, gap->first, gap->last, gap->opened, INT64_MAX))
            gaps->items[gaps->count++] = *gap;
    }
}

/* What was due between an end of the period and the nearest partition. In a period that is still
 * under way, only lateness says what is due at its end. */
static dq_status count_unseen(struct gathering *gathering, struct surveyed *asset)
{
    const struct range_survey *survey = &asset->survey;
    const struct report *report = gathering->report;
    struct holes holes;
    struct hole_search search = {.from = report->from,
                                 .to = gathering->end < report->time ? report->to : NULL,
                                 .ran = survey->partitions.items,
                                 .n_ran = survey->partitions.count,
                                 .gaps = survey->gaps.items,
                                 .n_gaps = survey->gaps.count,
                                 .step = survey->step,
                                 .schedule = survey->schedule};
    if (search.step == 0 || survey->step_is_guess)
        search.step = label_step(asset->shown.last);
    if (search.step == 0 || asset->shown.counts.partitions == 0)
        return DQ_OK;
    if (!step_is_within_day(search.step))
        search.schedule.days_off = 0;
    DQ_TRY(holes_find(gathering->arena, &search, &holes, gathering->err));
    for (size_t i = 0; i < holes.count; i++) {
        if (!holes.items[i].before || !holes.items[i].after)
            asset->shown.counts.unseen += holes.items[i].partitions;
    }
    return DQ_OK;
}

static void count_marks(struct report_asset *asset, enum mark mark, int64_t partitions)
{
    asset->counts.partitions += partitions;
    asset->counts.marks[mark] += partitions;
    asset->mark = DQ_MAX(asset->mark, mark);
}

static void count_partitions(struct surveyed *asset)
{
    struct report_asset *shown = &asset->shown;
    struct partition_list ran = asset->survey.partitions;
    struct incident_list gaps = asset->survey.gaps;
    for (size_t i = 0; i < ran.count; i++)
        count_marks(shown, ran.items[i].mark, 1);
    for (size_t i = 0; i < gaps.count; i++)
        count_marks(shown, incident_current_mark(&gaps.items[i]), gaps.items[i].partitions);
    shown->first = shown->timeline.labels[0];
    shown->last = ran.count > 0 ? ran.items[ran.count - 1].label : NULL;
    const char *last_absent = gaps.count > 0 ? gaps.items[gaps.count - 1].last : NULL;
    if (last_absent && !label_is_earlier(last_absent, shown->last))
        shown->last = last_absent;
}

dq_status period_survey(struct gathering *gathering, const struct asset_summary *summary,
                        struct surveyed *out)
{
    struct label_range range;
    struct range_survey *survey = &out->survey;
    out->shown.name = summary->name;
    DQ_TRY(choose_range(gathering, summary, out, &range));
    DQ_TRY(history_survey(gathering->history, gathering->arena, &range, survey, gathering->err));
    if (out->shown.basis != BASIS_WHOLE && !out->by_place)
        keep_period(gathering, out);
    struct timeline_source source = {survey->partitions.items, survey->partitions.count,
                                     survey->gaps, &survey->schedule};
    DQ_TRY(timeline_lay(gathering->arena, &source, &out->shown.timeline, gathering->err));
    count_partitions(out);
    if (out->shown.basis == BASIS_LABELS && !out->by_place)
        DQ_TRY(count_unseen(gathering, out));
    if (out->shown.counts.partitions == 0 || out->shown.counts.unseen > 0)
        out->shown.mark = DQ_MAX(out->shown.mark, MARK_PARTIAL);
    return DQ_OK;
}
