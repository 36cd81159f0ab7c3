/* What a report says in words, in a document and on the terminal alike. */
#include "model/export/report.h"

struct badge report_asset_badge(const struct report_asset *asset)
{
    struct badge badge = mark_badge(asset->mark);
    if (asset->mark == MARK_PARTIAL && asset->counts.marks[MARK_PARTIAL] == 0)
        badge.words = asset->counts.partitions > 0 ? "incomplete" : "no data";
    return badge;
}

void report_describe_trouble(struct buffer *out, const struct report_counts *counts)
{
    static const char *const leads[MARK_FAILED + 1] = {
        [MARK_ERROR] = "with an ", [MARK_RULE_CHANGED] = "with a ", [MARK_ROWS_LOST] = "with "};
    size_t start = out->size;
    for (enum mark mark = MARK_FAILED; mark > MARK_PASSED; mark--) {
        if (counts->marks[mark] > 0)
            buffer_printf(out, "%s%s %s%s", out->size > start ? ", " : "",
                          format_count(counts->marks[mark]).text, leads[mark] ? leads[mark] : "",
                          mark_name(mark));
    }
    if (counts->unseen > 0)
        buffer_printf(out, "%s%s never validated", out->size > start ? ", " : "",
                      format_count(counts->unseen).text);
}

static void describe_focus(struct buffer *out, const struct report *report)
{
    const int64_t *incidents = report->counts.incidents;
    if (report->focus->waiver.id)
        buffer_puts(out, "Waived, not repaired,");
    else if (report->focus->kind == INCIDENT_ANOMALY)
        format_counted(out, incidents[GROUP_ANOMALIES], "open anomaly", "open anomalies");
    else
        format_counted(out, incidents[GROUP_OPEN], "open incident", "open incidents");
    buffer_puts(out, " on ");
    format_counted(out, (int64_t)report->all_shares, "partition", "partitions");
}

static void describe_assets(struct buffer *out, const struct report *report, size_t some)
{
    if (report->all_assets > 1)
        buffer_printf(out, " in %s of %s assets", format_count((int64_t)some).text,
                      format_count((int64_t)report->all_assets).text);
}

void report_describe_verdict(struct buffer *out, const struct report *report)
{
    const struct report_counts *counts = &report->counts;
    if (report->focus) {
        describe_focus(out, report);
    } else if (counts->incidents[GROUP_OPEN] > 0) {
        format_counted(out, counts->incidents[GROUP_OPEN], "open incident", "open incidents");
        describe_assets(out, report, report->with_incidents);
    } else if (counts->partitions == 0) {
        buffer_puts(out, "Nothing was validated");
    } else if (report->mark != MARK_PASSED) {
        buffer_puts(out, "No open incident, but not all is well");
        describe_assets(out, report, report->all_assets - report->healthy);
    } else {
        buffer_puts(out, "Every partition passed");
    }
}

void report_describe_caveats(struct buffer *out, const struct report *report)
{
    const struct report_counts *counts = &report->counts;
    int64_t due = counts->partitions + counts->unseen, passed = counts->marks[MARK_PASSED];
    size_t start = out->size;
    if (!report->focus && due > 0) {
        buffer_printf(out, "%s of ", format_count(passed).text);
        format_counted(out, due, "partition passed", "partitions passed");
        buffer_puts(out, passed < due ? "; " : "");
        report_describe_trouble(out, counts);
        buffer_putc(out, '.');
    }
    if (due > 0 && report->empty > 0) {
        buffer_putc(out, ' ');
        format_counted(out, (int64_t)report->empty, "asset has no data.", "assets have no data.");
    }
    if (counts->left_out == 0)
        return;
    buffer_puts(out, out->size > start ? " " : "");
    format_counted(out, counts->left_out, "other incident is", "other incidents are");
    buffer_puts(out, report->focus ? " open in this asset." : " open, outside the period.");
}
