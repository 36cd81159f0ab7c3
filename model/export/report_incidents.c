/* A report's tables of incidents. */
#include "model/export/export.h"
#include "model/export/report.h"

static const struct {
    const char *title, *lasted, *all_by;
} groups[GROUP_COUNT] = {
    [GROUP_OPEN] = {"Open incidents", ">Open for", "dqview status"},
    [GROUP_ANOMALIES] = {"Open anomalies", ">Open for", "dqview status"},
    [GROUP_WAIVED] = {"Waived incidents", ">Waived after", "dqview status --waived"},
    [GROUP_CLOSED] = {"Closed incidents", ">Closed after", "dqview events"},
};

static void write_duration(struct document *document, const struct report_incident *entry)
{
    int64_t minutes = (entry->ended - entry->incident.opened) / 60, hours = minutes / 60;
    if (minutes < 1)
        document_words(document, "under 1 min");
    else if (hours < 1)
        document_words(document, "%d min", (int)minutes);
    else if (hours < 24)
        document_words(document, "%d h %d min", (int)hours, (int)(minutes % 60));
    else
        document_words(document, "%s d %d h", format_count(hours / 24).text, (int)(hours % 24));
}

static void write_subject(struct document *document, const struct incident *incident,
                          enum report_group group, bool names_asset)
{
    struct badge badge = mark_badge(incident_mark(incident->kind));
    if (group == GROUP_WAIVED || group == GROUP_CLOSED)
        badge.shade = group == GROUP_WAIVED ? SHADE_WAIVED : SHADE_NONE;
    document_open(document, PART_CELL);
    document->markup->badge(document, badge);
    document_say(document, PART_ASIDE, "%s", incident_id_text(incident->id).text);
    document_open(document, PART_CELL);
    document_name(document, incident->rule ? incident->rule : incident->asset);
    if (incident->rule && names_asset) {
        document_say(document, PART_ASIDE, "in ");
        document_name(document, incident->asset);
    }
}

/* Of a closed incident, only a rule's counts can still be found. */
static void write_finding(struct document *document, const struct incident *incident,
                          bool is_closed)
{
    struct buffer text = {0};
    if (incident->kind == INCIDENT_RULE && incident->failed != COUNT_UNKNOWN) {
        format_counted(document->out, incident->failed, "failing row", "failing rows");
        document_words(document, "%s", incident->is_shared ? ", counting a whole backfill" : "");
    } else if (is_closed) {
        document_words(document, incident_is_absence(incident)     ? "no longer absent"
                                 : incident->kind == INCIDENT_RULE ? "failing rows not known"
                                                                   : "details not kept");
    } else if (incident->kind == INCIDENT_MISSING) {
        document_words(document, "due, and never validated");
    } else {
        incident_describe_finding(&text, incident);
        document_take_quote(document, &text);
    }
    if (incident->kind == INCIDENT_RULE && incident->expects && *incident->expects) {
        document_words(document, "; expected ");
        document_name(document, incident->expects);
    }
    if (json_array_size(incident->cause) == 0)
        return;
    cause_describe(&text, incident->cause);
    document_open(document, PART_ASIDE);
    document_words(document, "Cause: ");
    document_take_quote(document, &text);
}

static void write_waiver(struct document *document, const struct waiver *waiver)
{
    document_say(document, PART_ASIDE, "Waived on ");
    export_minute(document->out, waiver->time);
    if (waiver->who) {
        document_words(document, " by ");
        document_quote(document, waiver->who);
    }
    document_words(document, ": ");
    document_quote(document, waiver->reason);
}

static void write_row(struct document *document, const struct report *report,
                      enum report_group group, const struct report_incident *entry)
{
    const struct incident *incident = &entry->incident;
    document_open(document, PART_ROW);
    write_subject(document, incident, group, !report->asset);
    document_open(document, PART_CELL);
    if (incident->first && incident->partitions > 1) {
        document_words(document, "%s partitions", format_count(incident->partitions).text);
        document_open(document, PART_ASIDE);
    }
    report_write_span(document, incident->first, incident->last);
    document_open(document, PART_CELL);
    write_finding(document, incident, group == GROUP_CLOSED);
    if (incident->waiver.id)
        write_waiver(document, &incident->waiver);
    if (entry->successor) {
        document_open(document, PART_ASIDE);
        document_words(document, "Not repaired: it goes on as %s (%s)",
                       incident_id_text(entry->successor->id).text,
                       mark_name(incident_mark(entry->successor->kind)));
    }
    document_open(document, PART_NUMBER);
    write_duration(document, entry);
    document_say(document, PART_ASIDE, "from ");
    export_minute(document->out, incident->opened);
}

static void write_group(struct document *document, const struct report *report,
                        enum report_group group)
{
    const char *const headings[] = {"Kind and id",        "Subject", "Partitions", "Finding",
                                    groups[group].lasted, NULL};
    int64_t left = report->counts.incidents[group];
    document_say(document, PART_SECTION, "%s", groups[group].title);
    document_records(document, headings);
    for (size_t i = 0; i < report->n_assets; i++) {
        for (size_t j = 0; j < report->assets[i].groups[group].count; j++, left--)
            write_row(document, report, group, &report->assets[i].groups[group].items[j]);
    }
    if (left == 0)
        return;
    document_say(document, PART_NOTE, "Not listed: %s more. ", format_count(left).text);
    document_name(document, groups[group].all_by);
    document_words(document, " has them all.");
}

void report_write_shares(struct document *document, const struct report *report)
{
    if (report->shares.count < 2)
        return;
    document_say(document, PART_SECTION, "Its partitions");
    document_records(document, (const char *const[]){"Partition", "Finding", ">Run", NULL});
    for (size_t i = 0; i < report->shares.count; i++) {
        struct incident share = report->shares.items[i];
        share.expects = share.kind == INCIDENT_RULE ? NULL : share.expects;
        document_open(document, PART_ROW);
        document_open(document, PART_CELL);
        report_write_span(document, share.first, NULL);
        document_open(document, PART_CELL);
        write_finding(document, &share, false);
        document_say(document, PART_NUMBER, "%lld", (long long)share.run);
    }
    if (report->shares.count < report->all_shares)
        document_say(document, PART_NOTE, "These are the last %zu of %s.", report->shares.count,
                     format_count((int64_t)report->all_shares).text);
}

void report_write_incidents(struct document *document, const struct report *report)
{
    for (enum report_group group = 0; group < GROUP_COUNT; group++) {
        if (report->counts.incidents[group] > 0)
            write_group(document, report, group);
    }
}
