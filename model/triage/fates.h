/* Following one rule's failing rows from one run to another, by primary key. */
#pragma once

#include "model/triage/compare.h"

enum obstacle {
    OBSTACLE_NONE,
    OBSTACLE_OTHER_PARTITION,
    OBSTACLE_NO_ROWS, /* the rule counts none */
    OBSTACLE_NO_KEY,
    OBSTACLE_OTHER_KEY,
    OBSTACLE_NO_SECRET, /* for a sensitive key, in either run */
    OBSTACLE_OTHER_SECRET,
    OBSTACLE_NO_EVIDENCE, /* the keys were pruned, or never kept */
};

/* Why a rule's keys cannot be followed. */
enum obstacle fates_obstacle(const struct comparison *comparison, const struct rule_change *rule);

/* Whether the later run looked for the earlier one's failing keys. */
bool fates_were_watched(const struct comparison *comparison);

/* The failing keys of a run's rules together. */
struct key_pool {
    struct key_set keys;
    size_t n_hiding; /* rules that failed or warned, and did not keep all their keys */
};

enum pooled { POOL_ALL, POOL_BROKEN /* the rules that failed or warned */ };

DQ_CHECKED dq_status fates_pool(struct arena *arena, const struct run *run, enum pooled which,
                                struct key_pool *out, struct dq_error *err);

/* Sets the rule's fates. There is no obstacle. `broken` is of the later run. */
DQ_CHECKED dq_status fates_follow(struct arena *arena, const struct comparison *comparison,
                                  const struct key_pool *broken, struct rule_change *rule,
                                  struct dq_error *err);

/* --- The sentences that keep a comparison from misleading. */

/* Sets the losses and the notes of two runs' finished comparison. */
DQ_CHECKED dq_status comparison_annotate(struct arena *arena, struct comparison *comparison,
                                         struct dq_error *err);

/* Renews a summary's notes after `one` was added to it. */
DQ_CHECKED dq_status comparison_annotate_sum(struct arena *arena, struct comparison *summary,
                                             const struct comparison *one, struct dq_error *err);
