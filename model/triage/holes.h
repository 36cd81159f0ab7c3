/* Whether every partition that is due in a range is accounted for. Unlike a gap, a hole need not
 * lie on the history's beat, or between two of its partitions. */
#pragma once

#include "model/triage/incident.h"
#include "model/triage/schedule.h"

struct hole_search {
    const char *from, *to;             /* the range's ends; NULL leaves one open */
    const struct partition_state *ran; /* in partition order */
    size_t n_ran;
    const struct incident *gaps; /* in the same order; they are accounted for, waived or not */
    size_t n_gaps;
    int64_t step;             /* at which partitions are due (step.h), or 0 */
    struct schedule schedule; /* for its days off */
    bool is_exact;            /* they keep its beat, so that one off the beat stands for none */
};

struct hole {
    const char *first;          /* the label that was due */
    const char *before, *after; /* its neighbours; NULL beyond an end of the range */
    int64_t partitions;
};

struct holes {
    struct hole *items;
    size_t count;
    bool is_unjudged; /* the step is unknown, and there is room between two times */
};

/* Looks only at labels that are times. The result is in `arena`. */
DQ_CHECKED dq_status holes_find(struct arena *arena, const struct hole_search *search,
                                struct holes *out, struct dq_error *err);

/* For ends that hold dates but are no times: whether every label that ran, such as "2026-12-02|eu",
 * also ran for each other day that the range takes in. Never so if one holds an hour too. */
DQ_CHECKED dq_status holes_find_none_among_dates(struct arena *arena,
                                                 const struct hole_search *search, bool *out,
                                                 struct dq_error *err);
