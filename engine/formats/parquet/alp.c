/* A page is a header, the offset of each block of values, and the blocks, which the specification
 * calls vectors. */
#include "engine/formats/parquet/codings.h"

#include "engine/formats/parquet/rle.h"

#define DAMAGED_ALP "the page's ALP-encoded values are damaged"

/* Literals, and floats of their own, because a value comes back bit for bit only by these. */
static const double tens[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                              1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};
static const double tenths[] = {1e0,   1e-1,  1e-2,  1e-3,  1e-4,  1e-5,  1e-6,  1e-7,  1e-8, 1e-9,
                                1e-10, 1e-11, 1e-12, 1e-13, 1e-14, 1e-15, 1e-16, 1e-17, 1e-18};
static const float float_tenths[] = {1e0F,  1e-1F, 1e-2F, 1e-3F, 1e-4F, 1e-5F,
                                     1e-6F, 1e-7F, 1e-8F, 1e-9F, 1e-10F};

struct alp_block {
    size_t length, width; /* values, and the bytes of each */
    uint8_t exponent, factor, bits;
    uint16_t exceptions;
    uint64_t least;
};

static bool take_block_header(struct bytes *from, struct alp_block *block)
{
    size_t exponents = block->width == sizeof(float) ? DQ_COUNT(float_tenths) : DQ_COUNT(tenths);
    return bytes_take(from, &block->exponent, 1) && bytes_take(from, &block->factor, 1) &&
           bytes_take(from, &block->exceptions, sizeof block->exceptions) &&
           bytes_take(from, &block->least, block->width) && bytes_take(from, &block->bits, 1) &&
           block->exponent < exponents && block->factor <= block->exponent &&
           block->bits <= 8 * block->width;
}

static void scale_block(const char *packed, struct alp_block block, char *out)
{
    for (size_t i = 0; i < block.length; i++, out += block.width) {
        uint64_t integer = block.least + unpack_wide(packed, i, block.bits);
        if (block.width == sizeof(float)) {
            float value =
                (float)(int32_t)integer * (float)tens[block.factor] * float_tenths[block.exponent];
            memcpy(out, &value, sizeof value);
        } else {
            double value = (double)(int64_t)integer * tens[block.factor] * tenths[block.exponent];
            memcpy(out, &value, sizeof value);
        }
    }
}

/* All of their places come first, and then their values. */
static bool take_exceptions(struct bytes *from, struct alp_block block, char *out)
{
    struct bytes places = *from;
    bool sound = bytes_skip(from, block.exceptions * sizeof(uint16_t));
    for (size_t i = 0; sound && i < block.exceptions; i++) {
        uint16_t place = 0;
        sound = bytes_take(&places, &place, sizeof place) && place < block.length &&
                bytes_take(from, out + place * block.width, block.width);
    }
    return sound;
}

static bool take_block(struct bytes *from, struct alp_block block, char *out)
{
    if (!take_block_header(from, &block))
        return false;
    const char *packed = from->data;
    if (!bytes_skip(from, (block.length * block.bits + 7) / 8))
        return false;
    scale_block(packed, block, out);
    return take_exceptions(from, block, out);
}

/* Blocks follow each other without a gap, so their offsets only serve as a check. */
static dq_status take_blocks(struct bytes offsets, size_t count, struct alp_block block,
                             struct buffer *plain, struct dq_error *err)
{
    const char *start = offsets.data;
    struct bytes blocks = offsets;
    bool sound = bytes_skip(&blocks, (count + block.length - 1) / block.length * sizeof(uint32_t));
    for (; sound && count > 0; count -= block.length) {
        uint32_t offset = 0;
        block.length = DQ_MIN(block.length, count);
        char *out = buffer_extend(plain, block.length * block.width);
        if (!out)
            return dq_no_memory(err);
        sound = bytes_take(&offsets, &offset, sizeof offset) && offset == blocks.data - start &&
                take_block(&blocks, block, out);
    }
    return sound ? DQ_OK : dq_fail(err, DAMAGED_ALP);
}

dq_status alp_to_plain(struct bytes encoded, size_t width, size_t most, struct buffer *plain,
                       struct dq_error *err)
{
    enum { LEAST_LOG_LENGTH = 3, GREATEST_LOG_LENGTH = 15 };
    struct {
        uint8_t mode, integer_encoding, log_length;
    } header;
    uint32_t count = 0;
    if (!bytes_take(&encoded, &header, sizeof header))
        return dq_fail(err, DAMAGED_ALP);
    if (header.mode != 0 || header.integer_encoding != 0)
        return dq_fail(err, "ALP's mode %d with integer encoding %d is not supported", header.mode,
                       header.integer_encoding);
    if (!bytes_take(&encoded, &count, sizeof count) || count > most ||
        header.log_length < LEAST_LOG_LENGTH || header.log_length > GREATEST_LOG_LENGTH)
        return dq_fail(err, DAMAGED_ALP);
    if (count * width > PAGE_LIMIT)
        return dq_fail(err, PAGE_TOO_LARGE);
    struct alp_block full = {.length = (size_t)1 << header.log_length, .width = width};
    return take_blocks(encoded, count, full, plain, err);
}
