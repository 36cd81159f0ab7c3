#include "engine/formats/parquet/rle.h"

#include "engine/batch/vector.h"
#include "engine/formats/arrow/arrow_widen.h"
#include "engine/formats/parquet/thrift.h"

static inline uint32_t unpack_one(const char *packed, size_t index, unsigned width)
{
    uint64_t word = 0;
    memcpy(&word, packed + index * width / 8, sizeof word);
    return (uint32_t)(word >> index * width % 8 & ((UINT64_C(1) << width) - 1));
}

/* Eight numbers fill whole bytes. Inlined for each width, every shift and mask is a constant. */
static inline __attribute__((always_inline)) void
unpack_eights_of(const char *restrict packed, size_t eights, unsigned width, uint32_t *restrict out)
{
    for (; eights > 0; eights--, packed += width, out += 8) {
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; i++)
            out[i] = unpack_one(packed, i, width);
    }
}

#define WIDTH(width)                                                                               \
    case width:                                                                                    \
        unpack_eights_of(packed, eights, width, out);                                              \
        break
#define FOUR_WIDTHS(first)                                                                         \
    WIDTH(first);                                                                                  \
    WIDTH((first) + 1);                                                                            \
    WIDTH((first) + 2);                                                                            \
    WIDTH((first) + 3)

static void unpack_eights(const char *packed, size_t eights, unsigned width, uint32_t *out)
{
    switch (width) {
        FOUR_WIDTHS(1);
        FOUR_WIDTHS(5);
        FOUR_WIDTHS(9);
        FOUR_WIDTHS(13);
        FOUR_WIDTHS(17);
    default: /* a dictionary of over a million entries */
        unpack_eights_of(packed, eights, width, out);
    }
}

static void unpack(const struct runs *runs, size_t count, uint32_t *out)
{
    size_t at = runs->position, end = at + count;
    for (; at < end && at % 8; at++)
        *out++ = unpack_one(runs->packed, at, runs->width);
    size_t eights = (end - at) / 8;
    unpack_eights(runs->packed + at / 8 * runs->width, eights, runs->width, out);
    for (at += 8 * eights, out += 8 * eights; at < end; at++)
        *out++ = unpack_one(runs->packed, at, runs->width);
}

static uint8_t unpack_high_bit_first(const char *packed, size_t index, unsigned width)
{
    uint16_t word = 0;
    memcpy(&word, packed + index * width / 8, sizeof word);
    return (uint16_t)(__builtin_bswap16(word) << index * width % 8) >> (16 - width);
}

static void unpack_bytes(const struct runs *runs, size_t count, uint8_t *out)
{
    if (runs->high_bit_first) {
        for (size_t i = 0; i < count; i++)
            out[i] = unpack_high_bit_first(runs->packed, runs->position + i, runs->width);
    } else if (runs->width == 1) {
        bits_to_mask(runs->packed, runs->position, count, out);
    } else {
        for (size_t i = 0; i < count; i++)
            out[i] = (uint8_t)unpack_one(runs->packed, runs->position + i, runs->width);
    }
}

/* Makes sure that the current run is not used up. */
static bool find_run(struct runs *runs)
{
    while (runs->left == 0) {
        uint64_t header = 0;
        if (!take_varint(&runs->rest, &header) || header > UINT32_MAX)
            return false;
        runs->packed = NULL;
        runs->position = runs->repeated = 0;
        if (header % 2 == 0) {
            if (!bytes_take(&runs->rest, &runs->repeated, (runs->width + 7) / 8))
                return false;
            runs->left = header / 2;
        } else if (runs->width == 0) {
            runs->left = header / 2 * 8;
        } else {
            /* Some writers leave out the padding of the last run. */
            size_t size = DQ_MIN(header / 2 * runs->width, runs->rest.size);
            runs->packed = runs->rest.data;
            runs->left = size * 8 / runs->width;
            bytes_skip(&runs->rest, size);
        }
    }
    return true;
}

static void advance(struct runs *runs, size_t count)
{
    runs->left -= count;
    runs->position += count;
}

WIDE_REGISTERS static uint32_t greatest_of(const uint32_t *numbers, size_t count)
{
    uint32_t greatest = 0;
    for (size_t i = 0; i < count; i++)
        greatest = DQ_MAX(greatest, numbers[i]);
    return greatest;
}

bool runs_read(struct runs *runs, size_t count, uint32_t greatest, uint32_t *out)
{
    for (size_t done = 0, step = 0; done < count; done += step, advance(runs, step)) {
        if (!find_run(runs))
            return false;
        step = DQ_MIN(count - done, runs->left);
        if (runs->packed) {
            unpack(runs, step, out + done);
            continue;
        }
        for (size_t i = 0; i < step; i++)
            out[done + i] = runs->repeated;
    }
    return greatest_of(out, count) <= greatest;
}

bool runs_read_bytes(struct runs *runs, size_t count, uint8_t greatest, uint8_t *out)
{
    for (size_t done = 0, step = 0; done < count; done += step, advance(runs, step)) {
        if (!find_run(runs))
            return false;
        step = DQ_MIN(count - done, runs->left);
        if (runs->packed)
            unpack_bytes(runs, step, out + done);
        else
            memset(out + done, (int)runs->repeated, step);
    }
    uint8_t seen = 0;
    for (size_t i = 0; i < count; i++)
        seen = DQ_MAX(seen, out[i]);
    return seen <= greatest;
}

bool runs_skip_repeated(struct runs *runs, size_t count, uint32_t number)
{
    struct runs ahead = *runs;
    if (!find_run(&ahead) || ahead.packed || ahead.repeated != number || ahead.left < count)
        return false;
    advance(&ahead, count);
    *runs = ahead;
    return true;
}
