/* Finding incidents, one partition at a time in partition order. A partition's findings depend only
 * on its own verdicts and on what the one before hands on, so after a new run a history looks again
 * from that partition until nothing differs. */
#pragma once

#include "model/triage/gaps.h"
#include "model/watch/thin.h"

/* An incident's share of one partition, or of the gap before it. */
struct finding {
    struct incident incident;
    bool starts;          /* it does not continue the series' previous finding */
    uint64_t fingerprint; /* what a waiver must have accepted */
};

/* What a partition hands on to the next about one series. */
struct streak {
    enum incident_kind kind;
    uint64_t series;
    bool unbroken; /* a finding in the next partition continues the incident */
    /* A rule whose change is an incident, if `rule` is not NULL: one that was made between the runs
     * `since` and `until` (0: at any time after). */
    const char *rule, *expects;
    uint64_t definition;
    int64_t schema, since, until;
};

struct streak_list {
    struct streak *items;
    size_t count;
};

/* In place of a finding's: the waiver also accepts that later partitions have another rule. */
#define FINGERPRINT_OF_ADOPTION UINT64_C(0x61646f70746564)

/* A finding that a waiver accepted. */
struct acceptance {
    int64_t waiver;
    uint64_t series, fingerprint;
};

/* A partition's size beside those before it. */
struct sizing {
    int64_t usual_rows; /* their median if it is thin, else 0; an empty backfill is always thin */
    /* A backfill adds no count of its own to the window, but leaves in it the one that the
     * partition had alone, unless that was thin. Else COUNT_UNKNOWN. */
    int64_t kept_rows;
};

struct surroundings {
    struct streak_list streaks; /* from the partition before */
    struct sizing sizing;
    const struct acceptance *accepted;
    size_t n_accepted;
    struct schedule schedule;
    struct gap gap;                /* before it */
    const char *previous;          /* the label before that gap */
    struct gap_list accepted_gaps; /* ordered by `first` */
    /* Whether one run was made before another. Without it, their numbers tell. */
    bool (*precedes)(void *context, int64_t run, int64_t other);
    void *context;
};

struct findings {
    struct finding *items;
    size_t count;
    struct streak_list streaks; /* for the next partition */
    enum mark mark;
    /* What it adds to the row counts that later partitions are held against, or COUNT_UNKNOWN. */
    int64_t baseline_rows;
};

/* `window` holds the `baseline_rows` of partitions that are at no quiet time. */
struct sizing partition_sizing(const struct partition_state *partition, struct thin_window window);

/* The result borrows from the arguments. */
DQ_CHECKED dq_status findings_of(struct arena *arena, const struct partition_state *partition,
                                 const struct surroundings *around, struct findings *out,
                                 struct dq_error *err);
