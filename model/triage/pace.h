/* What the times of an asset's first runs say: whether it arrives live or is an archive, and how
 * long it usually takes. */
#pragma once

#include "model/triage/schedule.h"

/* The latest partitions, or runs, that it goes by. */
enum { PACE_WINDOW = 120 };

struct arrival {
    int64_t start; /* of the partition's period */
    int64_t time;  /* of its first run */
};

/* Sets `is_live` and `within` of an inferred schedule that has its step. The latest partition comes
 * first, and there are at most PACE_WINDOW. */
void pace_of_partitions(const struct arrival *arrivals, size_t count, struct schedule *schedule);

/* Infers the whole schedule of an asset whose labels name no time. The latest run comes first. */
struct schedule pace_of_runs(const int64_t *times, size_t count);
