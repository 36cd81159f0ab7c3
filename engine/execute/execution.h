/* One execution of a plan, in the steps that `execute` and the shares of share.h have in common. */
#pragma once

#include "engine/execute/evidence/evidence.h"
#include "engine/execute/tally.h"
#include "engine/execute/task.h"

/* What one worker gathers. The first one's ends up with everything. */
struct judge {
    struct tally tally;
    struct evidence *evidence;
    bool *idle; /* for each rule: it does not run in this pass, or it refused in this piece */
    struct verdicts verdicts;
    struct arena scratch; /* a chunk's arena, for as long as one rule has it */
};

struct execution {
    struct task_setting setting;
    struct execute_options options;
    bool is_share;
    size_t first_piece; /* added to the piece numbers that evidence sees */

    struct arena arena;
    struct task *tasks;
    size_t n_tasks;
    struct judge *judges; /* one for each worker */
    bool *runs;           /* for each rule: it takes part in the current pass */
    int64_t *piece_rows;
    size_t *hiding; /* the columns whose failed casts hide a row from all other rules */
    size_t n_hiding;
    pthread_mutex_t lock; /* for refusals */
};

/* `source` is NULL if tallies are only merged. Call execution_close whatever happens. */
DQ_CHECKED dq_status execution_open(struct execution *execution, const struct plan *plan,
                                    const struct source *source,
                                    const struct execute_options *options, bool is_share,
                                    struct dq_error *err);
void execution_close(struct execution *execution);

/* Every pass over the source. */
DQ_CHECKED dq_status execution_read(struct execution *execution, struct dq_error *err);

DQ_CHECKED dq_status execution_finish(struct execution *execution, struct run *run,
                                      struct dq_error *err);

DQ_CHECKED dq_status execution_open_evidence(const struct execution *execution, struct judge *judge,
                                             struct dq_error *err);
