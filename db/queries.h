/* Questions to a history. Each answer is of one moment, lives in the caller's arena, and leaves no
 * statement open. An asset that the history does not know is an error that names the nearest. */
#pragma once

#include "db/history.h"
#include "model/triage/compare.h"
#include "model/triage/incident.h"
#include "model/triage/schedule.h"

struct partition_list {
    struct partition_state *items; /* in partition order, with the missing ones in their places */
    size_t count;
};

enum { RECENT_LIMIT = 120 };

struct recent_partition {
    enum mark mark;
};

struct asset_summary {
    const char *name;
    enum mark mark; /* its worst open incident, else that of its last partition */
    int64_t runs, partitions;
    int64_t failing;              /* partitions with an open incident of a rule or an error */
    int64_t incidents, anomalies; /* open ones */
    int64_t run, time;            /* of its newest run; 0 if it has only a schedule so far */
    /* The end of its last partition's period; if no label is a time, when its last data came. */
    int64_t fresh_at;
    bool is_late;
    struct partition_state latest; /* the last in partition order, without verdicts */
    struct {
        struct recent_partition *items; /* in partition order, with the missing ones */
        size_t count;
    } recent;
};

struct asset_list {
    struct asset_summary *items; /* worst first, then by name */
    size_t count;
};

/* `recent`, up to RECENT_LIMIT, is how many partitions each asset brings. */
DQ_CHECKED dq_status history_assets(struct history *history, struct arena *arena, size_t recent,
                                    struct asset_list *out, struct dq_error *err);

/* The asset's last `limit` partitions (0: all) with their verdicts. Of a gap, only the last
 * GAP_LISTED_LIMIT partitions are listed. */
enum { GAP_LISTED_LIMIT = 1000 };
DQ_CHECKED dq_status history_partitions(struct history *history, struct arena *arena,
                                        const char *asset, size_t limit, struct partition_list *out,
                                        struct dq_error *err);

/* Appends those that are late, of each incident the first GAP_LISTED_LIMIT. `*is_late` also tells
 * of an asset whose labels are no times. */
DQ_CHECKED dq_status history_add_late(struct history *history, struct arena *arena,
                                      const char *asset, struct partition_list *partitions,
                                      bool *is_late, struct dq_error *err);

struct run_filter {
    const char *asset; /* NULL: all */
    bool one_partition;
    const char *partition; /* if `one_partition`; NULL is the unnamed one */
    int64_t schema;        /* a version's number; 0: all */
    int64_t older_than;    /* the last run of the page before; 0 for the first page */
    size_t limit;          /* 0: all */
};

struct run_summary {
    int64_t id;
    const char *asset, *partition;
    int64_t time, duration_ms;
    enum run_status status;
    bool partial;
    int64_t rows, failed_rows; /* or COUNT_UNKNOWN */
    const char *error;
    const char *failing_rules; /* their ids with ", " between; NULL if none */
    int64_t schema;            /* its version's number, or 0 */
};

struct run_list {
    struct run_summary *items; /* newest first: by time, then by id */
    size_t count;
};

DQ_CHECKED dq_status history_runs(struct history *history, struct arena *arena,
                                  const struct run_filter *filter, struct run_list *out,
                                  struct dq_error *err);

/* One schema as one asset used it. Pruning does not forget a use. */
struct schema_version {
    const char *asset;
    int64_t schema;  /* its number in the whole history, as in struct partition_state */
    int64_t version; /* from 1 within the asset, by first use */
    const char *path;
    int64_t runs, first_time, last_time;
    int64_t last_run; /* it holds the metadata, unless it was pruned */
};

struct schema_version_list {
    struct schema_version *items; /* by asset, then newest version first */
    size_t count;
};

/* A NULL `asset` means all. */
DQ_CHECKED dq_status history_schema_versions(struct history *history, struct arena *arena,
                                             const char *asset, struct schema_version_list *out,
                                             struct dq_error *err);

/* The native schema that has the number `schema`. */
DQ_CHECKED dq_status history_schema(struct history *history, struct arena *arena, int64_t schema,
                                    json_t **out, struct dq_error *err);

struct incident_filter {
    const char *asset; /* NULL: all */
    bool with_waived, with_anomalies;
    bool rules_only; /* those that are about a rule */
};

/* By asset; open first; worst kind first; then the latest first. */
DQ_CHECKED dq_status history_incidents(struct history *history, struct arena *arena,
                                       const struct incident_filter *filter,
                                       struct incident_list *out, struct dq_error *err);

struct label_list {
    const char **items; /* in partition order; NULL is the unnamed partition */
    size_t count;
};

/* A span of an asset's partitions, both ends included. NULL leaves an end open. */
struct label_range {
    const char *asset, *first, *last;
};

/* What the history holds of a range. */
struct range_survey {
    /* Those that ran, without verdicts; also the ranges A..B that reach into it. */
    struct partition_list partitions;
    struct incident_list
        incidents; /* one for each partition that it is on; waived ones and anomalies too */
    struct incident_list gaps; /* missing, then late; cut to the range; waived ones too */
    struct schedule schedule;  /* that they go by; it borrows from the history */
    bool timed;                /* the labels that read as times are such */
    int64_t step;              /* at which they are due (model/triage/step.h), or 0 */
    bool step_is_guess;        /* it rests on a few distances, of which no two agree */
    bool has_store;            /* the last project that named the asset gave it one */
};

DQ_CHECKED dq_status history_survey(struct history *history, struct arena *arena,
                                    const struct label_range *range, struct range_survey *out,
                                    struct dq_error *err);

/* The last `limit` runs (0: all) of an asset's unnamed partition, oldest first, for those who take
 * them in place of partitions. Each has no label, but the run's id, time, status, counts and
 * anomalies; `data` is of its source's content alone, and 0 if that is not known. */
DQ_CHECKED dq_status history_runs_as_partitions(struct history *history, struct arena *arena,
                                                const char *asset, size_t limit,
                                                struct partition_list *out, struct dq_error *err);

/* The partitions that an incident is on; of a gap, at most GAP_LISTED_LIMIT. */
DQ_CHECKED dq_status history_incident_partitions(struct history *history, struct arena *arena,
                                                 const struct incident *incident,
                                                 struct label_list *out, struct dq_error *err);

/* The partitions where a rule fails, was changed or lost its rows, or the newest run could not
 * finish. A waiver does not take a partition off this list. */
DQ_CHECKED dq_status history_failing_partitions(struct history *history, struct arena *arena,
                                                const char *asset, struct label_list *out,
                                                struct dq_error *err);

/* Those that an asset's summary counts as failing. If there are none, those where a rule was
 * changed or lost its rows without a waiver. */
DQ_CHECKED dq_status history_troubled_partitions(struct history *history, struct arena *arena,
                                                 const char *asset, struct label_list *out,
                                                 struct dq_error *err);

/* MARK_MISSING if it never ran. The asset need not be known. */
DQ_CHECKED dq_status history_partition_mark(struct history *history, const char *asset,
                                            const char *partition, enum mark *out,
                                            struct dq_error *err);

/* Two runs and their comparison. A zeroed one is safe to free. */
struct compared_runs {
    struct run *before, *after;
    struct comparison comparison; /* in the arena of `after` */
};

DQ_CHECKED dq_status history_compare(struct history *history, int64_t before, int64_t after,
                                     struct compared_runs *out, struct dq_error *err);
void compared_runs_free(struct compared_runs *compared);
