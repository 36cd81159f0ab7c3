/* A source whose batches are made from those of another, piece for piece. */
#pragma once

#include "engine/batch/source.h"

/* Where a cursor is in the inner source. */
struct derivation {
    const void *context;
    const bool *wanted;
    size_t piece;
    int64_t first_row;   /* within the piece */
    struct arena *arena; /* reset for each batch */
};

/* Rewrites an inner batch, whose vectors it may change in `columns`. It may leave no row. */
typedef dq_status batch_deriver(const struct derivation *at, struct batch *batch,
                                struct vector *columns, struct dq_error *err);

struct derived_source {
    struct source base;
    struct source *inner;
    bool owns_inner;
    batch_deriver *derive;
    const void *context;
};

/* Starts with a copy of the inner source's columns. The caller may then lower `n_columns`: those
 * past it are always read, for `derive` alone. NULL if memory runs out. */
struct derived_source *derived_source_new(struct source *inner, batch_deriver *derive);
