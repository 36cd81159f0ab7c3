/* The partitions after an asset's last that should have come by now. */
#pragma once

#include "model/triage/gaps.h"

/* The last that came of an asset. */
struct last_arrival {
    /* The label that reaches furthest. If none is a time, it is NULL, and runs are what is due. */
    const char *label;
    int64_t time; /* then that of the last run, or else of the schedule's declaration */
    bool has_run;
};

/* The instant at which the period that its label names ended, or else its `time`. */
int64_t arrival_fresh_at(const struct schedule *schedule, struct last_arrival last);

struct overdue {
    struct gap gap;        /* none if nothing is late; it may have days off in it */
    int64_t next;          /* the time of the next that is due and not late yet, and ... */
    int64_t next_deadline; /* ... when it will be; INT64_MAX if there is none */
};

/* As a `now`, it makes `next` the first that is due. */
#define BEFORE_ANY_DEADLINE (-(INT64_C(1) << 40))

struct overdue overdue_at(const struct schedule *schedule, struct last_arrival last, int64_t now);

/* Whether a part of an overdue gap holds more than days off. */
bool overdue_is_due(const struct schedule *schedule, struct last_arrival last, struct gap part);

/* Makes `incident`, which has its asset, stand for such a part. */
DQ_CHECKED dq_status overdue_describe(struct arena *arena, const struct schedule *schedule,
                                      struct last_arrival last, struct gap part,
                                      struct incident *incident, struct dq_error *err);
