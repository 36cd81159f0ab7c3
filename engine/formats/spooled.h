/* Rows that cannot be read twice, as a source: they are copied to a spool a batch at a time, in
 * whatever form they came, and decoded whenever a cursor gets there. */
#pragma once

#include "engine/batch/source.h"
#include "engine/io/blob.h"

/* For a producer that fills blocks row by row: whether one must end now. */
static inline bool spooled_is_full(size_t rows, size_t columns, size_t bytes)
{
    enum { BLOCK_CELLS = 256 * 1024, BLOCK_BYTES = 8 << 20 };
    return rows == BATCH_ROWS || rows * columns > BLOCK_CELLS || bytes >= BLOCK_BYTES;
}

struct spooled_source;

/* One batch that is being decoded. */
struct spooled_batch {
    const struct spooled_source *source;
    struct bytes block; /* CELL_PADDING bytes after it may be read */
    size_t rows;
    int64_t first_row; /* from 0 */
    const bool *wanted;
    struct arena *arena;    /* lasts as long as the batch, like the block */
    struct vector *columns; /* to be set, where they are wanted */
};

typedef dq_status block_decoder(const struct spooled_batch *batch, struct dq_error *err);

/* A producer's own struct may start with this. All that it holds besides is in `base.arena`. */
struct spooled_source {
    struct source base;
    block_decoder *decode;
    const char *file; /* for the batches */
    /* Private. */
    struct spool *spool, own;
    struct blob blob;
    int64_t start;
    struct buffer blocks, pieces;
};

/* Makes a zeroed `source` one without rows. It borrows `file` and `shared`; without `shared` it has
 * a spool of its own. */
void spooled_begin(struct spooled_source *source, block_decoder *decode, const char *file,
                   struct spool *shared);

/* Adds a block of at most BATCH_ROWS rows. */
DQ_CHECKED dq_status spooled_add(struct spooled_source *source, struct bytes block, size_t rows,
                                 struct dq_error *err);
