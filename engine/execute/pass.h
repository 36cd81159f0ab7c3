/* One reading of a source: its pieces are shaped on worker threads and handed to a visitor. */
#pragma once

#include "engine/io/turns.h"
#include "engine/rules/plan.h"

/* A batch of shaped rows, and the memory of the worker that holds it. */
struct chunk {
    struct batch batch;
    size_t worker, piece;
    int64_t first_row;  /* within the piece */
    int64_t row_number; /* within the source; right only if the pass was given `piece_starts` */
    const int64_t *row_numbers; /* in its place, for rows that are not consecutive */
    struct evaluator *evaluator;
    struct arena *arena; /* reset for each batch */
    struct turn turn;    /* its piece's */
};

/* Each piece ends with a chunk of no rows. */
typedef dq_status chunk_visitor(void *context, const struct chunk *chunk, struct dq_error *err);

struct pass {
    const struct plan *plan; /* only its columns are used */
    const struct source *source;
    const bool *needed;          /* for each of the plan's columns */
    const bool *pieces;          /* optional: a flag for each piece that is to be read */
    const int64_t *piece_starts; /* optional: the rows before each piece */
    size_t workers;              /* with 1, chunks arrive in the source's order */
    bool takes_turns;            /* with more, a visitor may await its chunk's turn */
    struct progress *progress;   /* each piece is one step */
    chunk_visitor *visit;
    void *context;
};

DQ_CHECKED dq_status pass_run(const struct pass *pass, struct dq_error *err);

static inline struct expr_input chunk_input(const struct chunk *chunk, const uint8_t *wanted)
{
    return (struct expr_input){.rows = chunk->batch.rows,
                               .columns = chunk->batch.columns,
                               .first_row = chunk->row_number,
                               .row_numbers = chunk->row_numbers,
                               .wanted = wanted};
}

/* Evaluates a condition for the rows of `within` (NULL: all). `*out` is 1 for those where it is
 * TRUE, and lives in the chunk's arena. */
DQ_CHECKED dq_status chunk_where(const struct chunk *chunk, const struct expr *condition,
                                 const uint8_t *within, const uint8_t **out, struct dq_error *err);

/* The rows that are in both masks, where NULL is every row. The result may be `space`. */
const uint8_t *masks_and(const uint8_t *a, const uint8_t *b, size_t rows, uint8_t *space);
