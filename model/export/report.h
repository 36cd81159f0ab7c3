/* The facts of a period, or of one incident, as docs/report.md describes them. Every list is
 * bounded, and has beside it the count of all that there is. */
#pragma once

#include "model/export/document.h"
#include "model/triage/timeline.h"

enum report_group { GROUP_OPEN, GROUP_ANOMALIES, GROUP_WAIVED, GROUP_CLOSED, GROUP_COUNT };

/* What tells whether an asset's partition lies in the period. */
enum report_basis {
    BASIS_WHOLE, /* the period has no ends */
    BASIS_LABELS,
    BASIS_DATES, /* the date within its label, else the times of its runs */
};

/* A few of the rows that failed an incident's rule, in the partition where most did. */
struct report_sample {
    const char *partition;
    int64_t run, failed, tested;
    json_t *observed;
    json_t *columns, *rows; /* names, and for each row an array of values */
    size_t all_columns;
};

struct report_incident {
    struct incident
        incident;  /* of a closed one, what is no longer known is NULL or COUNT_UNKNOWN */
    int64_t ended; /* when it closed or was waived; else the report's time */
    const struct report_sample *sample; /* or NULL */
    /* Of a closed one: a changed rule or lost rows, open or waived, that stand in its place; or
     * NULL. */
    const struct incident *successor;
};

struct report_counts {
    int64_t partitions, marks[MARK_FAILED + 1]; /* the absent ones too */
    int64_t unseen; /* due in the period, but before the first or after the last that is known */
    int64_t incidents[GROUP_COUNT];
    int64_t left_out; /* open incidents that the report is not about */
};

struct report_asset {
    const char *name;
    enum mark mark; /* the worst; MARK_PARTIAL at best if any of the period was not validated */
    enum report_basis basis;
    const char *first, *last; /* labels */
    struct report_counts counts;
    struct {
        struct report_incident *items;
        size_t count;
    } groups[GROUP_COUNT];
    struct timeline timeline;

    bool is_detailed; /* else it has no lines and no samples */
    struct {
        struct timeline_line *items;
        size_t count, all;
    } heat_map, trends;
    size_t unsampled; /* listed rules for whose rows there was no room */
};

struct report {
    int64_t time;
    const char *asset, *from, *to; /* as they were asked for; NULL for all */
    const struct incident *focus;  /* the one that it is about, or NULL */
    struct incident_list shares;   /* of that, one for each of its last partitions */
    size_t all_shares;

    enum mark mark;
    struct report_counts counts;
    struct report_asset *assets; /* worst first */
    size_t n_assets, all_assets;
    size_t with_incidents, healthy, empty; /* of all assets */
};

void export_report(struct buffer *out, const struct markup *markup, const struct report *report);

/* Owned by the caller; NULL if memory runs out. */
json_t *report_to_json(const struct report *report);

/* --- In the project's own words alone */

/* "7 open incidents in 2 of 5 assets", and what must be said beside it. */
void report_describe_verdict(struct buffer *out, const struct report *report);
void report_describe_caveats(struct buffer *out, const struct report *report);

/* "41 failed, 2 missing": the partitions that did not pass. */
void report_describe_trouble(struct buffer *out, const struct report_counts *counts);

struct badge report_asset_badge(const struct report_asset *asset);

/* --- Parts of export_report */

void report_write_incidents(struct document *document, const struct report *report);
void report_write_shares(struct document *document, const struct report *report);
void report_write_asset(struct document *document, const struct report *report,
                        const struct report_asset *asset);
void report_write_legend(struct document *document, const struct report_counts *counts);
void report_write_status(struct document *document, const struct timeline *timeline);
void report_write_span(struct document *document, const char *first, const char *last);
