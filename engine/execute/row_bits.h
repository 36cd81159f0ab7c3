/* A batch's verdicts, turned from a mask for each rule into a set of rules for each row. */
#pragma once

#include "engine/batch/vector.h"

/* The bytes that a row takes. */
static inline size_t row_bits_size(size_t n_masks)
{
    return (n_masks + 7) / 8;
}

/* Writes the bits of each of `rows`, one row after another. A mask that is NULL has no row. */
void row_bits_gather(const uint8_t *const *masks, size_t n_masks, const uint32_t *rows,
                     size_t count, uint8_t *out);

static inline bool row_bits_have(struct bytes bits, size_t mask)
{
    return mask / 8 < bits.size && (uint8_t)bits.data[mask / 8] >> mask % 8 & 1;
}
