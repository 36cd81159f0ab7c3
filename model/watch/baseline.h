/* A run beside the partitions before it: what the detectors are given. */
#pragma once

#include "model/watch/band.h"
#include "model/watch/measures.h"

enum {
    BASELINE_LIMIT = 56, /* eight weeks of days */
    WARM_UP = 7,         /* usual partitions, before anything is judged */
    GIVE_IN_AFTER = 14,  /* reports on one measure: then it is the measure's way, and no one-off */
    BASELINE_DAYS = 28   /* of a feed with several partitions a day, at the run's hour */
};

/* How far a column is from that of the run before it, which every later run would work out again.
 */
struct column_step {
    int64_t from; /* that run; 0 if none is known */
    double distance;
};

struct observation {
    const char *label;
    const struct measures *measures;
    double at;      /* its label's time in days, else its place in the order */
    int64_t origin; /* the second that its times are counted from */
    int weekday;
    bool is_recent; /* no partition between it and the run is left out */
    bool is_peer;   /* of the run's hour of the day, or its like */
    /* Optional: its run, and for each of its columns a place where clumping.c keeps its work. */
    int64_t run;
    struct column_step *steps;
};

struct baseline {
    const struct run *run; /* for its failed rules; may be NULL */
    struct observation now;
    struct observation earlier[BASELINE_LIMIT]; /* oldest first; none is thin */
    size_t count;
    int64_t thin_against; /* the usual rows if the run is thin, else 0 */
    bool is_pair;         /* a comparison: the one earlier run is all that is usual */
};
