/* The rows of `incidents`, kept true by taking single findings in and out. The caller holds the
 * transaction.
 *
 * Between calls, each row is the sum of one waiver's findings from its head up to the series' next
 * head. So a finding is subtracted after it is deleted, and added before it is inserted. */
#pragma once

#include "db/assets.h"

/* Findings of one series under one waiver, added up; perhaps just one. */
struct sum {
    int64_t waiver, kind;
    struct bytes first, last; /* places */
    int64_t partitions;
    int64_t failed;    /* COUNT_UNKNOWN if any finding's is */
    int64_t weight;    /* the most failing rows in a finding that has a cause, or NO_CAUSE */
    const char *cause; /* JSON, of the first finding with that weight */
};

enum { NO_CAUSE = -1 };

/* For a query of `findings`: sum_read reads these as the sum of one finding. */
#define FINDING_WEIGHT "iif(cause IS NULL, -1, coalesce(failed, 0))"
#define FINDING_AS_SUM "waiver, kind, place, place, partitions, failed, " FINDING_WEIGHT ", cause"
struct sum sum_read(struct query *query);

bool sums_equal(const struct sum *a, const struct sum *b);

/* The incidents of one series. */
struct ledger {
    struct history *history;
    struct arena *arena;
    const char *asset;
    uint64_t series;
    struct dq_error *err;
};

DQ_CHECKED dq_status ledger_subtract(const struct ledger *ledger, const struct sum *finding);

/* `starts`: the finding's place becomes a head, as by ledger_split. */
DQ_CHECKED dq_status ledger_add(const struct ledger *ledger, const struct sum *finding,
                                bool starts);

/* Makes `place` a head. It reads the shorter side of the incident that it cuts. */
DQ_CHECKED dq_status ledger_split(const struct ledger *ledger, struct bytes place);

/* Joins each incident whose head is in `range`, but no longer starts, to the one before. Call it
 * last: an incident that only lost its first partition would be joined, and then split again. */
DQ_CHECKED dq_status ledger_join(const struct ledger *ledger, struct place_range range);
