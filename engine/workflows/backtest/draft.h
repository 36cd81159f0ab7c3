/* A schema that is being changed. It lives in memory, and its file is untouched until it is
 * adopted.
 */
#pragma once

#include "engine/run/replay.h"
#include "engine/workflows/backtest/backtest.h"

struct draft {
    const char *asset;
    const char *path;      /* the file that it would replace; NULL if it cannot be adopted */
    const char *why_not;   /* then: "The schema lives in Python: Orders in shop.py" */
    const char *dialect;   /* NULL: from its content */
    struct bytes original; /* the file as it was read; without one, the recorded schema */
    struct bytes text;
    size_t line; /* where an editor should open it, from 1 */
    /* An expression that is being tried. It alone is back-tested, though `text` may hold it too. */
    const char *expression;
    const char *notes; /* lines for people, on what was learned */
};

/* The schema that the asset used last, with `line` at `rule`, which may be NULL. */
DQ_CHECKED dq_status draft_open(struct history *history, struct arena *arena, const char *asset,
                                const char *rule, struct draft *out, struct dq_error *err);

/* NULL if memory runs out. */
struct draft *draft_copy(struct arena *arena, const struct draft *from);

static inline bool draft_is_changed(const struct draft *draft)
{
    return !bytes_equal(draft->text, draft->original);
}

/* Sets `expression`, and writes its check into the text if that is a native schema in JSON. A
 * mistake in it is an error. */
DQ_CHECKED dq_status draft_try(struct history *history, struct arena *arena, struct draft *draft,
                               const char *expression, struct dq_error *err);

/* Adds the checks that the good partitions suggest; none is an error. A file that is no native
 * schema in JSON gives way to its translation, which cannot be adopted. */
DQ_CHECKED dq_status draft_learn(struct history *history, struct arena *arena, struct draft *draft,
                                 struct progress *progress, struct dq_error *err);

/* Runs $VISUAL or $EDITOR, on this process's terminal, on a private copy of the text, and takes
 * what it leaves. An editor that fails is an error, and the draft is then as it was. */
DQ_CHECKED dq_status draft_edit(struct arena *arena, struct draft *draft, struct dq_error *err);

DQ_CHECKED dq_status draft_load(const struct draft *draft, struct schema **out,
                                struct dq_error *err);

/* The line that a message of draft_load is about; if it does not tell, the first that was changed.
 */
size_t draft_find_mistake(const struct draft *draft, const char *message);

/* That message without the file's name. */
const char *draft_strip_path(const struct draft *draft, const char *message);

/* --- adopt.c */

/* What adopting a draft takes beside replacing its file. A rule that is redefined while it fails
 * raises incidents of its own, so the partitions where it does are validated again. */
struct adoption {
    struct replay_targets targets;
    json_t *rules;    /* by the id of each such rule, whether it may be looser */
    json_t *loosened; /* the series of the incidents of those that may */
    json_t *columns;  /* each column and partition where one fails, if the data is the same */
    const char *reason;
    /* Results. */
    bool is_replaced;
    size_t n_validated, n_still_failing;
    int64_t n_waived; /* incidents */
};

/* Borrows nothing from the back-test, which need not have finished. */
DQ_CHECKED dq_status adoption_plan(struct arena *arena, const struct backtest *backtest,
                                   struct adoption *out, struct dq_error *err);

/* Else it only replaces the file, and needs no history. */
static inline bool adoption_needs_reason(const struct adoption *adoption)
{
    return adoption->targets.count > 0 || json_object_size(adoption->loosened) > 0;
}

/* Replaces the file, unless it is no longer the draft's original: the draft is then saved in
 * $TMPDIR. Waives what the change lets through, and leaves open what fails the new schema too. */
DQ_CHECKED dq_status draft_adopt(const struct draft *draft, struct adoption *adoption,
                                 const struct run_context *context, struct dq_error *err);
