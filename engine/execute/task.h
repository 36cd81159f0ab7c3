/* A rule while it runs, and what each primitive does for it: docs/execution.md. */
#pragma once

#include "engine/execute/aggregates/aggregation.h"
#include "engine/execute/execute.h"
#include "engine/execute/keys/key_order.h"
#include "engine/execute/marks.h"

/* What all tasks of one execution share. */
struct task_setting {
    const struct plan *plan;
    const struct source *source;
    int64_t timeout;       /* as in struct execute_options */
    struct vfs *vfs;       /* the same */
    struct spill spill;    /* it has the number of workers and the progress too */
    int64_t *piece_starts; /* the rows before each piece, and then all; NULL until counted */
    struct earlier_reader earlier;
    size_t folded_aggregates; /* of all group rules that set out on WAY_FOLD */
};

static inline int64_t source_rows(const struct task_setting *setting)
{
    return setting->piece_starts[setting->source->n_pieces];
}

#define source_changed(err) dq_fail(err, "the source changed while it was read")

/* How a rule on a key meets its rows, the cheapest first. When the data rules one out, the task
 * goes on to the next, and the pieces that it has surveyed so far are surveyed again. */
enum way {
    WAY_UNSURVEYED, /* of a piece; and of a task that needs no survey after all */
    WAY_FOLD,       /* there are few keys */
    WAY_ORDER,      /* the keys rise from row to row */
    WAY_STORE,
};

struct task {
    const struct rule *rule;
    const struct primitive_ops *ops; /* NULL if the rule does not run */
    struct task_setting *setting;
    const size_t *reads; /* every column that it needs */
    size_t n_reads;
    const char *skipped;

    /* Why it could not be judged: the trouble in the earliest piece that had any. */
    struct dq_error *refusal;
    size_t refused_piece;

    struct aggregation *frame;         /* over the whole frame: the test's, then `observed`'s */
    const struct vector *frame_values; /* once they are finished */
    const struct vector *broadcast;    /* the test's, repeated for every row of a batch */

    _Atomic enum way way;
    uint8_t *piece_ways; /* how each piece was surveyed; NULL if the task keeps to its way */
    struct key_order order;
    struct shuffle records;
    struct piece_marks repeats; /* rows that were not stored, having the key of the row before */
    struct marks failing, untested;
    void *state; /* the primitive's own */
    int64_t failed, tested;
    int64_t extra_copies; /* of a key: the rows that repeat an earlier one */
    json_t *observed;     /* if the primitive itself has something to show */
    json_t *lookup;       /* its entry in the run's "lookups" */
    const char *finding;  /* words about its failing rows, for the result's `reason` */
    const char *unseen;   /* why more rows may fail than it found: it then cannot pass */
    bool is_broken;       /* its records could not be stored */
    struct arena arena;
};

/* One rule's view of one batch. Rows that take no part in the rule may hold either value. */
struct verdicts {
    const uint8_t *failed; /* NULL: none */
    const uint8_t *tested; /* NULL: all */
    uint8_t failed_space[BATCH_ROWS], tested_space[BATCH_ROWS];
};

/* Every hook is optional, and they are called in this order. DQ_INVALID fails the rule alone.
 * `rows` are those that take part, or NULL for all. */
struct primitive_ops {
    const char *needs_all_rows; /* why shares of a partition cannot judge it; NULL if they can */
    /* Also sets `used[i]` for the columns that it reads and the rule does not list. */
    dq_status (*start)(struct task *task, bool *used, struct dq_error *err);
    /* Before any pass, and only where rows are read. */
    dq_status (*prepare)(struct task *task, struct dq_error *err);
    /* The first pass, on any worker; it sees each piece's empty last chunk too. */
    dq_status (*survey)(struct task *task, const struct chunk *chunk, const uint8_t *rows,
                        struct dq_error *err);
    dq_status (*resolve)(struct task *task, struct dq_error *err);
    /* The last pass, on any worker. */
    dq_status (*judge)(struct task *task, const struct chunk *chunk, const uint8_t *rows,
                       struct verdicts *out, struct dq_error *err);
    void (*release)(struct task *task);
};

extern const struct primitive_ops cast_ops, row_ops, frame_row_ops, frame_ops; /* row_tests.c */
extern const struct primitive_ops unique_ops, foreign_key_ops, new_key_ops;
extern const struct primitive_ops group_ops, order_ops, sql_ops;

/* Chooses the primitive and starts it. In a share, rules that need all rows are skipped. */
DQ_CHECKED dq_status task_start(struct task *task, const struct rule *rule,
                                struct task_setting *setting, bool is_share, struct dq_error *err);
void task_free(struct task *task);

static inline bool task_is_live(const struct task *task)
{
    return task->ops && !task->refusal;
}

/* Turns DQ_INVALID into the task's refusal and DQ_OK. The caller keeps other threads out. */
DQ_CHECKED dq_status task_absorb(struct task *task, size_t piece, dq_status status,
                                 struct dq_error *err);

bool rule_uses_row_number(const struct rule *rule);
bool shaping_uses_row_number(const struct plan *plan);

/* Sets `needed[i]` for each column that it reads. */
void task_mark_columns(const struct task *task, bool *needed);

/* Clears in `*rows` (NULL: all) those where one of `columns` is unreadable, in the chunk's arena.
 */
DQ_CHECKED dq_status leave_out_unreadable(const struct chunk *chunk, const size_t *columns,
                                          size_t n_columns, const uint8_t **rows,
                                          struct dq_error *err);

/* The rows that take part in the rule: NULL for all. */
DQ_CHECKED dq_status task_rows(const struct task *task, const struct chunk *chunk,
                               const uint8_t **out, struct dq_error *err);

/* Fills in the status, counts, observed value and reason, once the last pass is over. */
DQ_CHECKED dq_status task_conclude(struct task *task, struct run *run, struct rule_result *result,
                                   struct dq_error *err);

/* For a `survey` hook that has stored nothing of the chunk: it rules its piece's way out. DQ_OK. */
dq_status task_leave_way(struct task *task, const struct chunk *chunk);

/* Whether a task that may change its way has yet to survey the piece on the one that it is on. */
static inline bool task_awaits_piece(const struct task *task, size_t piece)
{
    return task->piece_ways && task->piece_ways[piece] != task->way;
}

/* Calls the `survey` hook, unless the chunk's piece will be surveyed again. */
DQ_CHECKED dq_status task_survey(struct task *task, const struct chunk *chunk,
                                 struct dq_error *err);

/* From the Boolean result of a test. They borrow its mask. */
void verdicts_of_test(const struct vector *result, struct verdicts *out);

/* The number of the row that a record was written for. */
static inline int64_t record_row(const struct task *task, const struct record *record)
{
    return task->setting->piece_starts[record->piece] + record->tag;
}

/* A `judge` hook that reads the task's marks. */
dq_status judge_by_marks(struct task *task, const struct chunk *chunk, const uint8_t *rows,
                         struct verdicts *out, struct dq_error *err);
