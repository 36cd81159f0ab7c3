/* Where a number is expected next, from its own past. */
#pragma once

#include "model/base/status.h"

enum { BAND_POINTS = 64, NO_WEEKDAY = 0 };

struct point {
    double at; /* on any even scale of time */
    int weekday;
    double value;
};

struct band {
    double centre;
    /* How far from their own centres nine in ten earlier points were, and more if they are few. */
    double scatter;
    double rise;    /* the same for nineteen in twenty, counting only how far above */
    bool is_weekly; /* the centre is its weekday's */
};

/* `points` are oldest first, from 1 to BAND_POINTS of them; `next.value` is not read. Tries a
 * steady level, a moving one, a trend and a weekly pattern on them, and takes what has foretold
 * them best. */
struct band band_fit(const struct point *points, size_t count, struct point next);

/* The value that a share `rank` of the others lie under. Reorders them. */
double values_rank(double *values, size_t count, double rank);
