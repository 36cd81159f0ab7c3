/* What a screen is about, and what its cursor is on. Keys such as v, c, s, w and e act on a
 * subject, so they mean the same on every screen. */
#pragma once

#include "engine/workflows/backtest/draft.h"

/* One partition's re-validation. */
struct attempt {
    const char *asset, *partition;
    int64_t before, after; /* runs, or 0 */
    const char *error;     /* why it did not finish */
};

/* Zero and NULL stand for "none in particular". */
struct subject {
    const struct view_ops *view; /* the screen that shows it */
    const char *asset;
    bool has_partition;
    const char *partition; /* NULL is the unnamed one */
    int64_t run, run_before;
    int64_t schema, schema_before; /* numbers in the history */
    const char *rule;
    size_t row; /* of the rule's sample */
    enum fate fate;
    const struct incident *incident;
    const struct attempt *attempts;
    size_t n_attempts;
    const char *column;
    const struct draft *draft;
    const char *text;             /* that the notes screen shows */
    const struct view_ops *about; /* the screen that help explains */
};

/* Copies all that it points to. False if memory runs out. */
DQ_CHECKED bool subject_copy(struct arena *arena, const struct subject *from, struct subject *to);
struct subject *subjects_copy(struct arena *arena, const struct subject *from, size_t count);

struct subject subject_of_run(const struct run *run);

/* A partition's label for people. */
const char *label_text(const char *label);
