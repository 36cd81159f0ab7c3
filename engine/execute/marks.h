/* A bit for each row of the source. */
#pragma once

#include "engine/execute/pass.h"

/* By the row's number, once the rows are counted. Any worker may set any. */
struct marks {
    _Atomic uint64_t *words;
};

DQ_CHECKED dq_status marks_init(struct marks *marks, int64_t rows, struct dq_error *err);
void marks_free(struct marks *marks);

static inline void marks_set(const struct marks *marks, int64_t row_number)
{
    atomic_fetch_or_explicit(&marks->words[row_number / 64], UINT64_C(1) << row_number % 64,
                             memory_order_relaxed);
}

/* Spreads the chunk's bits over `space` and returns it; NULL if none is set. */
uint8_t *marks_read(const struct marks *marks, const struct chunk *chunk, uint8_t *space);

/* By the row's place in its piece, for the pass that also counts them. Only the piece's reader sets
 * them. Zeroed, it has none. */
struct piece_marks {
    struct buffer *pieces; /* each ends with its last mark */
    size_t n_pieces;
};

DQ_CHECKED dq_status piece_marks_init(struct piece_marks *marks, struct arena *arena,
                                      size_t n_pieces, struct dq_error *err);
void piece_marks_free(struct piece_marks *marks);

/* Marks the chunk's rows where `mask` is 1. */
DQ_CHECKED dq_status piece_marks_put(const struct piece_marks *marks, const struct chunk *chunk,
                                     const uint8_t *mask, struct dq_error *err);

static inline bool piece_marks_have(const struct piece_marks *marks, size_t piece, size_t row)
{
    const struct buffer *bits = &marks->pieces[piece];
    return row / 8 < bits->size && (uint8_t)bits->data[row / 8] >> row % 8 & 1;
}

/* Sets them all in `into`. `piece_starts` has the rows before each piece. */
void piece_marks_copy(const struct piece_marks *marks, const int64_t *piece_starts,
                      const struct marks *into);
