/* Whether downstream work may start on a range of an asset's partitions. */
#pragma once

#include "db/queries.h"
#include "engine/io/parallel.h"

struct gate_request {
    struct label_range range;
    const char *every; /* how often a partition is due, such as "1h"; NULL to infer it */
    bool anomalies_block;
};

struct gate_blocker {
    const char *partition; /* the first one that it is about */
    /* An incident's kind, or "partial", "skipped", "changed", "unreachable", "not_stored" or
     * "unjudged". */
    const char *kind;
    const char *rule; /* or NULL */
    const char *description;
    int64_t partitions; /* more than 1 only if they are missing */
};

/* A database has no cheap version, so its rows are read again and their hash is compared. */
struct gate_reading {
    const char *source;
    const char *table; /* or NULL */
    int64_t runs;      /* that were held against it */
    int64_t rows;      /* COUNT_UNKNOWN if one changed, was filtered or was a lookup */
};

struct gate_verdict {
    struct label_range range; /* as it was asked for */
    bool is_open;             /* there is no blocker */
    struct gate_blocker *blockers;
    size_t n_blockers;
    struct gate_reading *readings;
    size_t n_readings;
    size_t partitions; /* that ran, in the range */
    /* Each counts once for every partition that it is on. */
    int64_t problems; /* the blockers */
    int64_t waived;   /* the incidents that a waiver let through */
};

/* Hashes each partition's source, so it takes as long as reading them. The verdict is in `arena`.
 */
DQ_CHECKED dq_status gate_check(struct history *history, struct arena *arena,
                                const struct gate_request *request, struct progress *progress,
                                struct gate_verdict *out, struct dq_error *err);

/* "read 1,200 rows of ... again, and compared their hash" */
void gate_reading_describe(struct buffer *out, const struct gate_reading *reading);

/* Owned by the caller; NULL if memory runs out. */
json_t *gate_verdict_to_json(const struct gate_verdict *verdict);
