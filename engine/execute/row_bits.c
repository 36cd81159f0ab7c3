#include "engine/execute/row_bits.h"

/* Mask by mask: thousands of them do not stay in cache from one row to the next. */
void row_bits_gather(const uint8_t *const *masks, size_t n_masks, const uint32_t *rows,
                     size_t count, uint8_t *out)
{
    size_t size = row_bits_size(n_masks);
    uint8_t eight[BATCH_ROWS];
    for (size_t byte = 0; byte < size; byte++) {
        memset(eight, 0, count);
        for (size_t bit = 0; bit < 8 && byte * 8 + bit < n_masks; bit++) {
            const uint8_t *mask = masks[byte * 8 + bit];
            for (size_t i = 0; mask && i < count; i++)
                eight[i] |= (uint8_t)(mask[rows[i]] << bit);
        }
        for (size_t i = 0; i < count; i++)
            out[i * size + byte] = eight[i];
    }
}
