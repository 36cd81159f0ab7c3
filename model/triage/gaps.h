/* Partitions that were due and are not there. */
#pragma once

#include "model/triage/incident.h"
#include "model/triage/label.h"

/* Missing partitions, by the times of the first and the last. */
struct gap {
    int64_t first, last, step; /* all 0 for none */
    int64_t waiver;            /* that accepted them, or 0 */
};

/* The gap between two neighbours on one beat of `step`. */
struct gap gap_between(struct time_span earlier, struct time_span later, int64_t step);

/* What is left of `gap` between two neighbours, wherever they fall. */
struct gap gap_left_between(struct gap gap, struct time_span earlier, struct time_span later);

/* The partitions of `gap` from the time `from` to `to`. */
struct gap gap_cut(struct gap gap, int64_t from, int64_t to);

/* The gap of an INCIDENT_MISSING. */
struct gap gap_of(const struct incident *incident);

/* Makes `incident` stand for `gap`, with labels that are spelled as `example`. */
DQ_CHECKED dq_status gap_describe(struct arena *arena, struct gap gap, const char *example,
                                  struct incident *incident, struct dq_error *err);

/* The label of an INCIDENT_MISSING's partition at `position`, from 0; NULL if memory runs out. */
const char *gap_label(struct arena *arena, const struct incident *incident, int64_t position);
