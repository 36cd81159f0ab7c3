/* Validating recorded partitions again: for `revalidate`, the browser, the API and `rows --all`. */
#pragma once

#include "db/queries.h"
#include "engine/run/outcome.h"
#include "engine/run/validate.h"

/* What differs from the record. The rest is as in each partition's newest run, but that a replay
 * leaves no rule out. A partition that never ran needs `source`, and takes the rest from the
 * asset's newest run. */
struct replay {
    const char *source;     /* one partition's data, or a pattern with {partition} */
    struct request changes; /* only its schema file, allow_skipped, labels and resources count */
    bool recorded_schema;   /* the stored schema, even if its file is still there */
    bool unrecorded;
    struct run_context context; /* needs a history */
    struct run_listener listener;
};

struct replay_target {
    const char *asset, *partition;
};

struct replay_targets {
    const struct replay_target *items;
    size_t count;
};

/* Which partitions of an asset. With nothing set, its only one. */
struct replay_choice {
    struct label_range range; /* with either end set, all that ran within it */
    const char *const *named;
    size_t n_named;
    bool all;
    bool failing; /* only those that fail now, which may be none */
};

/* As history_survey, but a range in which nothing ran is an error. */
DQ_CHECKED dq_status survey_some(struct history *history, struct arena *arena,
                                 const struct label_range *range, struct range_survey *out,
                                 struct dq_error *err);

DQ_CHECKED dq_status replay_choose(struct history *history, struct arena *arena,
                                   const struct replay_choice *choice, struct replay_targets *out,
                                   struct dq_error *err);

/* A run's notes say if its schema file has changed or is gone, and if a quarantined copy stood in
 * for a source that is gone. A source that cannot be reached is a failure without a run: nothing is
 * known of that data, so the partition's verdicts stay as they were. Partitions whose newest run is
 * one backfill get one run between them, unless `source` gives each its own data. */
DQ_CHECKED dq_status replay_run(const struct replay *replay, struct replay_targets targets,
                                struct dq_error *err);

/* `row` is as in struct rule_evidence. */
typedef dq_status row_visitor(void *context, const json_t *row, struct dq_error *err);

/* Every row that fails `rule_id`, read again from the run's source if that is unchanged, else from
 * its quarantined copy. `history` is the path of the one that holds the run. */
DQ_CHECKED dq_status replay_failing_rows(const struct run *run, const char *rule_id,
                                         const char *history, struct progress *progress,
                                         row_visitor *visit, void *context, struct dq_error *err);

/* Where the data of `partition` would be, going by another `run` of its asset. "" if that does not
 * tell; NULL if memory runs out. */
const char *replay_suggest_source(struct arena *arena, const struct run *run,
                                  const char *partition);
