/* A rule while it runs, and what each primitive does for it: docs/execution.md. */
#pragma once

#include "engine/execute/aggregation.h"
#include "engine/execute/execute.h"

/* What all tasks of one execution share. */
struct task_setting {
    const struct plan *plan;
    const struct source *source;
    int64_t timeout;       /* as in struct execute_options */
    struct vfs *vfs;       /* the same */
    struct spill spill;    /* it has the number of workers and the progress too */
    int64_t *piece_starts; /* the rows before each piece, and then all; NULL until counted */
    struct earlier_reader earlier;
};

/* A bit for each row of the source, which any worker may set. */
struct marks {
    _Atomic uint64_t *words;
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

    struct shuffle records;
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
    /* The first pass, on any worker; it sees each piece's empty last chunk too. */
    dq_status (*survey)(struct task *task, const struct chunk *chunk, const uint8_t *rows,
                        struct dq_error *err);
    dq_status (*resolve)(struct task *task, struct dq_error *err);
    /* The last pass, on any worker. */
    dq_status (*judge)(struct task *task, const struct chunk *chunk, const uint8_t *rows,
                       struct verdicts *out, struct dq_error *err);
    void (*release)(struct task *task);
};

extern const struct primitive_ops cast_ops, row_ops, frame_row_ops, frame_ops; /* rows.c */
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

DQ_CHECKED dq_status marks_init(struct marks *marks, const struct task_setting *setting,
                                struct dq_error *err);

static inline void marks_set(const struct marks *marks, int64_t row_number)
{
    atomic_fetch_or_explicit(&marks->words[row_number / 64], UINT64_C(1) << row_number % 64,
                             memory_order_relaxed);
}

/* The number of the row that a record was written for. */
static inline int64_t record_row(const struct task *task, const struct record *record)
{
    return task->setting->piece_starts[record->piece] + record->tag;
}

/* A `judge` hook that reads the task's marks. */
dq_status judge_by_marks(struct task *task, const struct chunk *chunk, const uint8_t *rows,
                         struct verdicts *out, struct dq_error *err);
