#include "engine/execute/marks.h"

#include <stdlib.h>

dq_status marks_init(struct marks *marks, int64_t rows, struct dq_error *err)
{
    marks->words = calloc((size_t)rows / 64 + 1, sizeof *marks->words);
    return marks->words ? DQ_OK : dq_no_memory(err);
}

void marks_free(struct marks *marks)
{
    free((void *)marks->words);
    marks->words = NULL;
}

uint8_t *marks_read(const struct marks *marks, const struct chunk *chunk, uint8_t *space)
{
    size_t first = (size_t)chunk->row_number, end = first + chunk->batch.rows;
    uint8_t *mask = NULL;
    for (size_t word = first / 64; marks->words && word * 64 < end; word++) {
        uint64_t bits = atomic_load_explicit(&marks->words[word], memory_order_relaxed);
        for (; bits; bits &= bits - 1) {
            size_t row = word * 64 + (size_t)__builtin_ctzll(bits);
            if (row < first || row >= end)
                continue;
            if (!mask)
                mask = memset(space, 0, chunk->batch.rows);
            mask[row - first] = 1;
        }
    }
    return mask;
}

dq_status piece_marks_init(struct piece_marks *marks, struct arena *arena, size_t n_pieces,
                           struct dq_error *err)
{
    if (!(marks->pieces = ARENA_NEW(arena, struct buffer, n_pieces)))
        return dq_no_memory(err);
    marks->n_pieces = n_pieces;
    return DQ_OK;
}

void piece_marks_free(struct piece_marks *marks)
{
    for (size_t i = 0; i < marks->n_pieces; i++)
        buffer_free(&marks->pieces[i]);
    *marks = (struct piece_marks){0};
}

dq_status piece_marks_put(const struct piece_marks *marks, const struct chunk *chunk,
                          const uint8_t *mask, struct dq_error *err)
{
    const uint64_t gathers_bytes = 0x0102040810204080; /* eight 0s and 1s into its top byte */
    struct buffer *bits = &marks->pieces[chunk->piece];
    size_t first = (size_t)chunk->first_row, rows = chunk->batch.rows, i = 0;
    if (!memchr(mask, 1, rows))
        return DQ_OK;
    size_t more = (first + rows + 7) / 8 - bits->size;
    char *added = buffer_extend(bits, more);
    if (!added)
        return dq_no_memory(err);
    memset(added, 0, more);
    for (uint8_t *bytes = (uint8_t *)bits->data; i < rows;) {
        uint64_t eight = mask[i];
        bool is_whole = (first + i) % 8 == 0 && i + 8 <= rows;
        if (is_whole)
            memcpy(&eight, mask + i, sizeof eight);
        bytes[(first + i) / 8] |= (uint8_t)(eight * gathers_bytes >> 56 << (first + i) % 8);
        i += is_whole ? 8 : 1;
    }
    return DQ_OK;
}

void piece_marks_copy(const struct piece_marks *marks, const int64_t *piece_starts,
                      const struct marks *into)
{
    for (size_t piece = 0; piece < marks->n_pieces; piece++) {
        const struct buffer *bits = &marks->pieces[piece];
        for (size_t i = 0; i < bits->size; i++) {
            for (unsigned byte = (uint8_t)bits->data[i]; byte; byte &= byte - 1)
                marks_set(into, piece_starts[piece] + 8 * (int64_t)i + __builtin_ctz(byte));
        }
    }
}
