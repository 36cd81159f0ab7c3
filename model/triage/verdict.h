/* What is known of one partition now: its runs, folded oldest first. */
#pragma once

#include "model/triage/losses.h"

/* What became of a rule that was failing or had lost rows. Unless it was removed, the partition
 * then has a second verdict on it. */
enum supersession {
    NOT_SUPERSEDED,
    SUPERSEDED,         /* it was redefined or removed */
    SUPERSEDED_IN_PLACE /* it reads as before, but fails less of the same data under a new schema */
};

/* The newest word on one rule. */
struct verdict {
    const char *rule, *expects;
    uint64_t definition;     /* as in struct rule_identity */
    enum rule_status status; /* RULE_SKIPPED if no run has evaluated it, or it does not apply */
    int64_t failed, tested;  /* or COUNT_UNKNOWN */
    bool is_shared;          /* its run was a backfill, and these are of all its partitions */
    json_t *observed, *cause;
    enum supersession superseded;
    int64_t run;    /* that gave it; --replace may have dropped that run since */
    int64_t schema; /* the number of that run's schema */
    /* The runs that began and ended its latest spell of failing; 0 for none, and for not ended. */
    int64_t failing_since, failing_until;
    uint64_t fingerprint; /* equal only for the same failure of the same data */
    struct loss loss;
};

/* A partition in one sign, from best to worst. */
enum mark {
    MARK_PASSED,
    MARK_WAIVED, /* every incident on it has a waiver */
    MARK_WARNED,
    MARK_ANOMALY,
    MARK_PARTIAL, /* nothing failed, but its newest run left rules out, or was skipped */
    MARK_THIN,
    MARK_MISSING,
    MARK_LATE,
    MARK_ROWS_LOST,
    MARK_RULE_CHANGED,
    MARK_ERROR,
    MARK_FAILED,
};

const char *mark_name(enum mark mark);

/* Whether a failing rule or an error is open. */
static inline bool mark_is_failing(enum mark mark)
{
    return mark >= MARK_ERROR;
}

struct partition_state {
    const char *label; /* NULL for an asset's unnamed partition */
    enum mark mark;
    bool thin;      /* even if `mark` tells of something worse */
    bool overtaken; /* it is or lies in a range A..B, and newer runs answer for it: db/ranges.c */
    int64_t runs;   /* how many the history holds; 0 for a missing partition, which has no more */

    int64_t run, time; /* of its newest run */
    int32_t micros;
    int64_t arrived; /* the time of its first, which may have been dropped since */
    enum run_status status;
    bool partial;

    const char *error; /* of a run that could not finish or check all, until a later one does */
    int64_t error_run, error_since;
    uint64_t error_data; /* a hash of what that run read, or 0 */

    /* From the newest run that finished. */
    int64_t rows, failed_rows;    /* or COUNT_UNKNOWN */
    bool is_shared;               /* it was a backfill, and `rows` is the mean, rounded up */
    int64_t own_rows;             /* then those of its last run alone; else COUNT_UNKNOWN */
    uint64_t data;                /* as run_rows_hash gives it */
    int64_t data_since;           /* the first of the latest runs that had it */
    int64_t schema, schema_since; /* its number (0: none), and the first run here that used it */
    bool schema_replaced;         /* an earlier run here used another */
    bool forbids_extra_columns;
    int64_t measured;  /* the newest run that read its rows, or 0 */
    json_t *anomalies; /* as in struct run */
    struct verdict *verdicts;
    size_t n_verdicts;
};

/* A partition that no run has seen. */
struct partition_state partition_unseen(const char *label);

/* Takes in the partition's next run, whose schema has the number `schema`. A rule that the run did
 * not evaluate keeps its verdict. The result borrows from `run` and `arena`. */
DQ_CHECKED dq_status partition_absorb(struct arena *arena, struct partition_state *partition,
                                      const struct run *run, int64_t schema, struct dq_error *err);

/* The verdict on `rule`: a superseded one only if there is no other; NULL if there is none. */
const struct verdict *partition_verdict(const struct partition_state *partition, const char *rule);
