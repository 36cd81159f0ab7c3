/* What is wrong with an asset, over a span of its partitions. docs/triage.md defines the kinds. */
#pragma once

#include "model/triage/verdict.h"

/* Worst first. */
enum incident_kind {
    INCIDENT_RULE,
    INCIDENT_ERROR,
    INCIDENT_RULE_CHANGED,
    INCIDENT_ROWS_LOST,
    INCIDENT_THIN,
    INCIDENT_MISSING,
    INCIDENT_LATE,
    INCIDENT_ANOMALY, /* kept as the others are, but listed apart, and it blocks only if asked to */
};

struct waiver {
    int64_t id;
    const char *asset;
    const char *first, *last; /* labels, both included; NULL leaves that end open */
    const char *rule;         /* NULL: every incident in the range */
    const char *incident; /* not kept: the id of the one to accept, which sets the three above */
    uint64_t series;      /* not kept: unless it is 0, only incidents of this series */
    bool adopts; /* not kept: it also accepts that the series' rule has been redefined since */
    const char *reason, *who;
    int64_t time;
};

struct incident {
    /* All 0 in a single partition's share of one. */
    uint64_t id;
    uint64_t origin; /* the id of the incident that it split off from, however often; or its own */
    int64_t opened;

    const char *asset;
    enum incident_kind kind;
    const char *rule; /* NULL for an error, thinness and a gap; COLUMN|MEASURE for an anomaly */
    const char *first, *last; /* labels */
    int64_t partitions;       /* those that it is on: a thin pass in its span is not counted */
    int64_t failed;           /* rows that fail or are lost, or COUNT_UNKNOWN */
    bool is_shared;           /* a backfill gave counts, which are of all its partitions */
    json_t *cause;            /* of the partition with the most failing rows that has one */
    /* Of its last partition: */
    int64_t run;         /* 0 for an absence; --replace may have dropped it */
    const char *expects; /* what the rule expected when it failed */
    /* An error's text; what a changed rule expects now, NULL if removed; why lost rows cannot be
     * followed any more; since when a partition is overdue. */
    const char *detail;
    int64_t rows, usual_rows; /* for INCIDENT_THIN */
    json_t *anomaly; /* for INCIDENT_ANOMALY: its run's entry, whose description is `detail` */
    int64_t step;    /* from one missing partition to the next (step.h) */

    /* Of incidents_group: those that it stands for, the latest first. */
    const struct incident *members;
    size_t n_members;

    uint64_t series;      /* equal for the incidents of one kind and one rule's definition */
    struct waiver waiver; /* its id is 0 while the incident is open */
};

struct incident_list {
    struct incident *items;
    size_t count;
};

/* Whether it is about partitions that are not there. */
static inline bool incident_is_absence(const struct incident *incident)
{
    return incident->kind == INCIDENT_MISSING || incident->kind == INCIDENT_LATE;
}

/* Whether its runs failed its rule, and so may know the rows. */
static inline bool incident_has_failures(const struct incident *incident)
{
    return incident->kind == INCIDENT_RULE || incident->kind == INCIDENT_RULE_CHANGED;
}

const char *incident_kind_name(enum incident_kind kind);
enum mark incident_mark(enum incident_kind kind);
enum mark incident_current_mark(const struct incident *incident); /* that, unless it is waived */

/* The series of the kind's incidents about `subject`. Waivers hold it, so it never changes. */
uint64_t incident_series(enum incident_kind kind, uint64_t subject);

/* An id, never 0, from its asset, series and first label. */
uint64_t incident_new_id(const struct incident *incident, uint64_t salt);

enum { INCIDENT_ID_DIGITS = 10 };
struct incident_id_text {
    char text[INCIDENT_ID_DIGITS + 1];
};
struct incident_id_text incident_id_text(uint64_t id);
json_t *incident_id_to_json(uint64_t id); /* null for 0 */

/* The waiver, yet without a reason, that accepts it and nothing else. */
struct waiver waiver_of_incident(const struct incident *incident);

/* Makes one incident, with no id, of those that share their asset, series and waiver. It spans them
 * all, has the place of the first in the list, and is as the latest in what is not a sum. Absences
 * stay apart, since every partition in their span is absent. The list has the latest first. */
DQ_CHECKED dq_status incidents_group(struct arena *arena, struct incident_list *list,
                                     struct dq_error *err);

/* The rule's id, or the kind's name if there is no rule. */
const char *incident_title(const struct incident *incident);

/* "2026-12-02T08 to 2026-12-03T23, 40 partitions"; nothing for the unnamed partition. */
void incident_describe_span(struct buffer *out, const struct incident *incident);

/* All but the title and the cause: "2026-12-02T08 to 2026-12-03T23, 40 partitions, 14,605 rows". */
void incident_describe(struct buffer *out, const struct incident *incident);

/* The same without the span: "14,605 rows". Nothing for INCIDENT_MISSING. */
void incident_describe_finding(struct buffer *out, const struct incident *incident);

/* Owned by the caller; NULL if memory runs out. */
json_t *incident_to_json(const struct incident *incident);
json_t *incidents_to_json(const struct incident_list *incidents);
json_t *waiver_to_json(const struct waiver *waiver);
