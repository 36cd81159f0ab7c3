/* Partitions that were due and are not there. */
#pragma once

#include "model/triage/incident.h"
#include "model/triage/label.h"
#include "model/triage/schedule.h"

/* Absent partitions, by the times of the first and the last. The schedule says which were due. */
struct gap {
    int64_t first, last, step; /* all 0 for none */
    int64_t waiver;            /* that accepted them, or 0 */
};

struct gap_list {
    struct gap *items;
    size_t count;
};

/* The gap between two neighbours on one beat of `step`. */
struct gap gap_between(struct time_span earlier, struct time_span later, int64_t step);

/* The same where `later` may be off the beat, and then stands for the beat that is nearest. */
struct gap gap_near_beat(struct time_span earlier, struct time_span later, int64_t step);

/* What is left of `gap` between two neighbours, wherever they fall. */
struct gap gap_left_between(struct gap gap, struct time_span earlier, struct time_span later);

/* The partitions of `gap` from one label to another; NULL leaves an end open. */
struct gap gap_within(struct gap gap, const char *first, const char *last);

/* Splits `gap` into what each of `accepted`, which are ordered by `first`, covers and what none
 * does. */
DQ_CHECKED dq_status gap_split(struct arena *arena, struct gap gap, struct gap_list accepted,
                               struct gap_list *out, struct dq_error *err);

/* The gap of an INCIDENT_MISSING or INCIDENT_LATE; none if it has no labels. */
struct gap gap_of(const struct incident *incident);

/* Gives `incident` the span, count and waiver of the partitions of `gap` that were due, which may
 * be none. Its labels are spelled as `example`. */
DQ_CHECKED dq_status gap_describe(struct arena *arena, const struct schedule *schedule,
                                  struct gap gap, const char *example, struct incident *incident,
                                  struct dq_error *err);

/* The labels of such an incident's partitions, from the one at `position` (the first is 0) on and
 * at most `most`. NULL if memory runs out. */
const char **gap_labels(struct arena *arena, const struct schedule *schedule,
                        const struct incident *incident, int64_t position, int64_t most,
                        size_t *count);
