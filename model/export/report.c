/* A report as a document: the verdict first, then health, incidents, and each asset's detail. */
#include "model/export/report.h"

#include "model/export/export.h"

enum { LONGEST_TEXT = 400 };

void report_write_span(struct document *document, const char *first, const char *last)
{
    if (first)
        document_name(document, first);
    else
        document_words(document, "the whole table");
    if (!last || text_equal(first, last))
        return;
    document_words(document, " to ");
    document_name(document, last);
}

static void write_title(struct document *document, const struct report *report)
{
    document_open(document, PART_TITLE);
    if (report->focus) {
        document_words(document, "Incident: ");
        document_name(document, incident_title(report->focus));
        document_words(document, " in ");
    } else {
        document_words(document, report->asset ? "Data quality of " : "Data quality report");
    }
    if (report->asset)
        document_name(document, report->asset);
    document_open(document, PART_NOTE);
    if (report->from || report->to) {
        document_words(document, report->from && report->to ? "Covers "
                                 : report->from             ? "Covers all from "
                                                            : "Covers all up to ");
        report_write_span(document, report->from ? report->from : report->to, report->to);
    } else {
        document_words(document,
                       report->focus ? "Covers the whole table" : "Covers the whole history");
    }
    document_words(document, ", as it stood on ");
    export_minute(document->out, report->time);
    document_words(document, " UTC.");
}

static void write_verdict(struct document *document, const struct report *report)
{
    struct badge badge = mark_badge(report->mark);
    struct buffer caveats = {0};
    document->shade = badge.shade;
    document_open(document, PART_VERDICT);
    document_say(document, PART_STRONG, "%s ", badge.sign);
    report_describe_verdict(document->out, report);
    report_describe_caveats(&caveats, report);
    if (caveats.size > 0)
        document_say(document, PART_ASIDE, "%s", buffer_text(&caveats));
    document->out->failed |= caveats.failed;
    buffer_free(&caveats);
}

static void write_figures(struct document *document, const struct report_counts *counts)
{
    static const struct {
        const char *one, *many;
        enum shade shade;
    } figures[GROUP_COUNT] = {
        [GROUP_OPEN] = {"open incident", "open incidents", SHADE_BAD},
        [GROUP_ANOMALIES] = {"open anomaly", "open anomalies", SHADE_WARN},
        [GROUP_WAIVED] = {"waived", "waived", SHADE_WAIVED},
        [GROUP_CLOSED] = {"closed", "closed", SHADE_NONE},
    };
    int64_t due = counts->partitions + counts->unseen;
    document_open(document, PART_FIGURES);
    document->shade = SHADE_NONE;
    if (due > 0) {
        document_open(document, PART_FIGURE);
        document_open(document, PART_STRONG);
        document_words(
            document, "%s",
            format_percent((double)counts->marks[MARK_PASSED] / (double)due, "under ").text);
        document_close(document);
        document_words(document, " of partitions passed");
    }
    for (enum report_group group = 0; group < GROUP_COUNT; group++) {
        int64_t count = counts->incidents[group];
        document->shade = count > 0 ? figures[group].shade : SHADE_NONE;
        document_open(document, PART_FIGURE);
        document_say(document, PART_STRONG, "%s", format_count(count).text);
        document_close(document);
        document_words(document, " %s", count == 1 ? figures[group].one : figures[group].many);
    }
}

static void write_health_row(struct document *document, const struct report_asset *asset)
{
    const struct report_counts *counts = &asset->counts;
    int64_t due = counts->partitions + counts->unseen, passed = counts->marks[MARK_PASSED];
    document_open(document, PART_ROW);
    document_open(document, PART_CELL);
    document_name(document, asset->name);
    document_open(document, PART_CELL);
    document->markup->badge(document, report_asset_badge(asset));
    if (counts->incidents[GROUP_OPEN] > 0) {
        document_open(document, PART_ASIDE);
        format_counted(document->out, counts->incidents[GROUP_OPEN], "open incident",
                       "open incidents");
    }
    document_say(document, PART_CELL, "%s of %s passed", format_count(passed).text,
                 format_count(due).text);
    if (passed < due) {
        document_open(document, PART_ASIDE);
        report_describe_trouble(document->out, counts);
    }
    document_open(document, PART_CELL);
    if (counts->partitions == 0) {
        document_words(document, "nothing in the period");
        return;
    }
    report_write_status(document, &asset->timeline);
    document_open(document, PART_ASIDE);
    report_write_span(document, asset->first, asset->last);
    if (asset->basis == BASIS_DATES)
        document_words(document, asset->first ? " (labels that are no times)" : ", as it is now");
}

void report_write_legend(struct document *document, const struct report_counts *counts)
{
    document_open(document, PART_NOTE);
    for (int mark = MARK_FAILED; mark >= MARK_PASSED; mark--) {
        if (counts->marks[mark] == 0)
            continue;
        document->markup->badge(document, mark_badge(mark));
        document_words(document, ". ");
    }
    document_words(document, "A column of several partitions shows the worst.");
}

static void write_health(struct document *document, const struct report *report)
{
    static const char *const headings[] = {"Asset", "Status", "Partitions", "Timeline", NULL};
    if (report->n_assets == 0)
        return;
    document_say(document, PART_SECTION, report->asset ? "Health" : "Health by asset");
    document_records(document, headings);
    for (size_t i = 0; i < report->n_assets; i++)
        write_health_row(document, &report->assets[i]);
    if (report->counts.partitions > 0)
        report_write_legend(document, &report->counts);
    if (report->n_assets < report->all_assets)
        document_say(document, PART_NOTE, "These are the worst %zu of %s assets.", report->n_assets,
                     format_count((int64_t)report->all_assets).text);
}

static void write_notes(struct document *document, const struct report *report)
{
    size_t plain = report->all_assets - report->n_assets;
    bool goes_by_dates = false;
    for (size_t i = 0; i < report->n_assets; i++) {
        plain += !report->assets[i].is_detailed;
        goes_by_dates |= report->assets[i].basis == BASIS_DATES;
    }
    document_say(document, PART_SECTION, "About this report");
    document_say(document, PART_NOTE,
                 "Made by dqview from its history, without reading the data again. A partition "
                 "counts as its newest runs left it, so one that was repaired has passed. An "
                 "incident's figures are of the whole incident, also where it reaches beyond the "
                 "period. Times are in UTC. Values of sensitive columns are withheld.");
    if (goes_by_dates)
        document_say(document, PART_NOTE,
                     "A partition whose label is no time is in the period if the date in its label "
                     "is, or without a date, if it was validated then.");
    if (!report->focus)
        document_say(document, PART_NOTE,
                     "Closed incidents are those that the history saw close: not those from before "
                     "it kept events, nor lateness that ended before a notification or a waiver "
                     "looked. Their rows and causes are known while their failing runs are kept.");
    if (plain > 0)
        document_say(document, PART_NOTE,
                     "Only the worst %zu assets have a heat map, trends and rows here. The report "
                     "of one asset has them.",
                     report->all_assets - plain);
}

void export_report(struct buffer *out, const struct markup *markup, const struct report *report)
{
    struct buffer title = {0};
    buffer_printf(&title, "%s: ", report->asset ? report->asset : "Data quality");
    report_describe_verdict(&title, report);
    struct document document = document_begin(out, markup, buffer_text(&title));
    out->failed |= title.failed;
    buffer_free(&title);
    document.longest = LONGEST_TEXT;
    write_title(&document, report);
    write_verdict(&document, report);
    if (!report->focus) {
        write_figures(&document, &report->counts);
        write_health(&document, report);
    }
    report_write_incidents(&document, report);
    for (size_t i = 0; i < report->n_assets; i++)
        report_write_asset(&document, report, &report->assets[i]);
    report_write_shares(&document, report);
    write_notes(&document, report);
    document_end(&document);
}
