/* A report in the making. Private to this folder. */
#pragma once

#include "db/events.h"
#include "db/reporting.h"
#include "engine/workflows/privacy.h"
#include "engine/workflows/report/gather.h"
#include "model/triage/label.h"

struct gathering {
    struct history *history;
    struct arena *arena;
    struct progress *progress;
    struct dq_error *err;
    struct report *report;
    bool has_times;            /* each end that the period has is a time */
    int64_t start, end;        /* then its first and last second */
    struct event_list endings; /* by asset, the latest first */
};

struct place_span {
    struct bytes low, high; /* as label_place gives them */
};

/* One asset in the period. */
struct surveyed {
    struct report_asset shown;
    struct range_survey survey;
    bool by_place;            /* the ends are two of its labels, and not a span of time */
    struct place_span places; /* then their places */
    struct privacy privacy;   /* once its incidents are chosen */
    struct incident_list found[GROUP_CLOSED]; /* all that are in the period, by group */
    struct event_list closed;
};

/* --- period.c */

/* Reads the ends of the report's period. */
DQ_CHECKED dq_status period_read(struct gathering *gathering);

/* Finds the asset's partitions in the period, counts them and lays out their timeline. */
DQ_CHECKED dq_status period_survey(struct gathering *gathering, const struct asset_summary *summary,
                                   struct surveyed *out);

/* Whether an incident that lasted until the time `ended` reaches into the period. */
DQ_CHECKED dq_status period_holds(struct gathering *gathering, const struct surveyed *asset,
                                  const struct incident *incident, int64_t ended, bool *out);

/* Whether the spans of two of the asset's incidents have a partition in common. */
DQ_CHECKED dq_status period_spans_meet(struct gathering *gathering, const struct surveyed *asset,
                                       const struct incident *a, const struct incident *b,
                                       bool *out);

/* --- incidents.c */

DQ_CHECKED dq_status incidents_read_endings(struct gathering *gathering);

/* Finds and counts those of the period. */
DQ_CHECKED dq_status incidents_find(struct gathering *gathering, struct surveyed *asset);

/* Gives the report at most `most` of a group, without their sensitive values. */
DQ_CHECKED dq_status incidents_choose(struct gathering *gathering, struct surveyed *asset,
                                      enum report_group group, size_t most);

/* --- detail.c */

/* Adds the heat map, the trends and the samples. */
DQ_CHECKED dq_status detail_add(struct gathering *gathering, struct surveyed *asset);
