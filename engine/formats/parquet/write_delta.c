/* The encoding DELTA_BINARY_PACKED: the steps from each integer to the next, in blocks. A block has
 * its least step, and what each step has beyond that, packed in miniblocks of their own widths. */
#include "engine/formats/parquet/write_page.h"

enum { BLOCK = 128, MINIBLOCKS = 4, MINIBLOCK = BLOCK / MINIBLOCKS };

static void put_signed(struct buffer *out, int64_t value)
{
    put_varint(out, (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0));
}

static int64_t integer_at(const char *values, size_t width, size_t index)
{
    int32_t narrow = 0;
    int64_t wide = 0;
    if (width == sizeof narrow)
        memcpy(&narrow, values + index * sizeof narrow, sizeof narrow);
    else
        memcpy(&wide, values + index * sizeof wide, sizeof wide);
    return narrow + wide;
}

/* Returns the bits that each number took. */
static uint8_t put_miniblock(struct buffer *out, const uint64_t *numbers)
{
    uint64_t all = 0, word = 0, words[MINIBLOCK + 1];
    for (size_t i = 0; i < MINIBLOCK; i++)
        all |= numbers[i];
    if (all == 0)
        return 0;
    unsigned bits = 64 - (unsigned)__builtin_clzll(all), filled = 0;
    size_t n_words = 0;
    for (size_t i = 0; i < MINIBLOCK; i++) {
        word |= numbers[i] << filled;
        filled += bits;
        if (filled >= 64) {
            words[n_words++] = word;
            filled -= 64;
            word = numbers[i] >> 1 >> (bits - filled - 1);
        }
    }
    words[n_words] = word;
    buffer_append(out, words, (size_t)bits * MINIBLOCK / 8);
    return (uint8_t)bits;
}

/* The `count` steps from `values` on. They wrap around at the integers' own width. */
static void put_block(struct buffer *out, const char *values, size_t width, size_t count)
{
    uint64_t steps[BLOCK];
    int64_t least = INT64_MAX;
    for (size_t i = 0; i < count; i++) {
        uint64_t step =
            (uint64_t)integer_at(values, width, i + 1) - (uint64_t)integer_at(values, width, i);
        int64_t wrapped = width == sizeof(int32_t) ? (int32_t)step : (int64_t)step;
        steps[i] = (uint64_t)wrapped;
        least = DQ_MIN(least, wrapped);
    }
    for (size_t i = 0; i < BLOCK; i++)
        steps[i] = i < count ? steps[i] - (uint64_t)least : 0;
    put_signed(out, least);
    size_t widths_at = out->size;
    uint8_t widths[MINIBLOCKS];
    buffer_extend(out, sizeof widths);
    for (size_t i = 0; i < MINIBLOCKS; i++)
        widths[i] = put_miniblock(out, steps + i * MINIBLOCK);
    if (!out->failed)
        memcpy(out->data + widths_at, widths, sizeof widths);
}

void delta_put(struct buffer *out, const char *values, size_t width, size_t count)
{
    put_varint(out, BLOCK);
    put_varint(out, MINIBLOCKS);
    put_varint(out, count);
    put_signed(out, integer_at(values, width, 0));
    for (size_t done = 0; done + 1 < count; done += BLOCK)
        put_block(out, values + done * width, width, DQ_MIN(count - 1 - done, (size_t)BLOCK));
}
