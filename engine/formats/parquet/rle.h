/* The RLE encoding of levels, dictionary codes and booleans: runs of one repeated number, between
 * runs of bit-packed ones. The input must be followed by PAGE_PADDING bytes. */
#pragma once

#include "model/base/buffer.h"
#include "model/base/number.h"

struct runs {
    struct bytes rest;
    unsigned width; /* bits a number, at most 32 */
    size_t left;    /* in the current run */
    uint32_t repeated;
    const char *packed; /* NULL in a run of `repeated` */
    size_t position;    /* among the packed numbers */
    bool high_bit_first;
};

/* The bits that numbers up to `greatest` need. */
static inline unsigned bit_width(uint32_t greatest)
{
    return greatest ? 32 - (unsigned)__builtin_clz(greatest) : 0;
}

/* Number `index` among those packed in `bits` bits each, up to 64, lowest bit first. */
static inline uint64_t unpack_wide(const char *packed, size_t index, size_t bits)
{
    wide_uint word = 0;
    memcpy(&word, packed + index * bits / 8, sizeof word);
    return (uint64_t)(word >> index * bits % 8) & (uint64_t)(((wide_uint)1 << bits) - 1);
}

static inline struct runs runs_of(struct bytes encoded, unsigned width)
{
    return (struct runs){.rest = encoded, .width = width};
}

/* One packed run with no header: plain booleans, or with `high_bit_first` BIT_PACKED levels. */
static inline struct runs runs_of_packed(struct bytes packed, unsigned width, bool high_bit_first)
{
    return (struct runs){.width = width,
                         .left = packed.size * 8 / width,
                         .packed = packed.data,
                         .high_bit_first = high_bit_first};
}

/* Each is false if there are fewer than `count` numbers, or one is above `greatest`. */
bool runs_read(struct runs *runs, size_t count, uint32_t greatest, uint32_t *out);
bool runs_read_bytes(struct runs *runs, size_t count, uint8_t greatest, uint8_t *out);

/* If the next `count` numbers are one run of `number`, moves past them. */
bool runs_skip_repeated(struct runs *runs, size_t count, uint32_t number);
