/* Failing rows that went away unrepaired: they were deleted, filtered out or turned to null.
 *
 * A run that could follow the earlier one's keys says how many (struct rule_result). Without keys,
 * as many count as lost as the data has shrunk by. */
#pragma once

#include "model/run/run.h"

/* How much a rule had to judge. Extra copies of a key do not count, so removing them loses none. */
struct volume {
    int64_t rows;   /* or COUNT_UNKNOWN */
    int64_t values; /* the rows, less the nulls in the rule's columns */
};

struct loss {
    int64_t by_key, by_count; /* rows */
    int64_t since;            /* the run that last lost one */
    struct volume owed;       /* what the data must have again; unknown if nothing is at stake */
    uint64_t backfill;        /* the hash of the one whose rows these are; 0: the partition's own */
};

#define NO_LOSS ((struct loss){.owed.rows = COUNT_UNKNOWN})

static inline int64_t loss_rows(const struct loss *loss)
{
    return loss->by_key + loss->by_count;
}

/* The rows that repeat another's key. It reads every rule, so ask once for a run. */
int64_t run_extra_copies(const struct run *run);

/* One judgement of a rule. */
struct loss_step {
    const struct run *run;
    int64_t extra_copies;           /* the run's */
    const struct rule_result *rule; /* NULL if its column has left the data */
    int64_t earlier_run;            /* that judged it before, or 0 */
    bool was_failing;
    int64_t failed_before; /* or COUNT_UNKNOWN */
};

/* Counts compare only among a partition's own runs, or among backfills of the same partitions. Rows
 * that it lost by itself stay lost through a backfill. */
struct loss loss_after(struct loss before, const struct loss_step *step);
