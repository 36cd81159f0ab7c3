#include "engine/formats/arrow/arrow_widen.h"

#include <math.h>

#include "model/base/encodings.h"

static double half_to_double(uint16_t half)
{
    int exponent = half >> 10 & 0x1F, fraction = half & 0x3FF;
    double size = exponent == 0      ? fraction * 0x1p-24
                  : exponent == 0x1F ? (fraction ? NAN : INFINITY)
                                     : (fraction + 0x400) * 0x1p-25 * (1 << exponent);
    return half >> 15 ? -size : size;
}

void widen_reals(const char *from, size_t width, size_t count, double *restrict out)
{
    const uint8_t *byte = (const uint8_t *)from;
    if (width == sizeof(double))
        memcpy(out, from, count * width);
    else if (width == sizeof(float))
        WIDEN(float, from, count, out)
    for (size_t i = 0; width == sizeof(uint16_t) && i < count; i++)
        out[i] = half_to_double((uint16_t)(byte[2 * i] | byte[2 * i + 1] << 8));
}

dq_status check_texts(const struct bytes *texts, size_t count, struct dq_error *err)
{
    for (size_t i = 0; i < count; i++) {
        if (utf8_valid_prefix(texts[i]) < texts[i].size)
            return dq_fail(err, "a text value is not valid UTF-8");
    }
    return DQ_OK;
}

dq_status scale_integers(int64_t *values, size_t count, int64_t factor, const struct type *type,
                         struct dq_error *err)
{
    wide_int least = INT64_MIN, greatest = INT64_MAX;
    if (type_is_integer(type)) {
        type_integer_range(type, &least, &greatest);
    } else if (type->id == TYPE_TIME) {
        least = 0;
        greatest = SECONDS_PER_DAY * NANOS_PER_SECOND;
    }
    int64_t low = (int64_t)least / factor, high = (int64_t)greatest / factor;
    bool outside = false;
    for (size_t i = 0; i < count; i++) {
        outside |= (values[i] < low) | (values[i] > high);
        values[i] = (int64_t)((uint64_t)values[i] * (uint64_t)factor);
    }
    return outside ? dq_fail(err, "a value is out of range for %s", type_name(type->id)) : DQ_OK;
}

dq_status check_decimals(const wide_int *values, size_t count, struct dq_error *err)
{
    wide_int limit = power_of_ten(DECIMAL_MAX_PRECISION);
    bool outside = false;
    for (size_t i = 0; i < count; i++)
        outside |= (values[i] >= limit) | (values[i] <= -limit);
    return outside ? dq_fail(err, DECIMAL_TOO_LONG) : DQ_OK;
}

void bits_to_mask(const void *bits, size_t first, size_t count, uint8_t *mask)
{
    const uint8_t *byte = bits;
    size_t bit = first, end = first + count;
    for (; bit < end && bit % 8; bit++)
        *mask++ = byte[bit / 8] >> bit % 8 & 1;
    for (; bit + 8 <= end; bit += 8, mask += 8) {
        /* Byte i of the word keeps bit i, and the sum carries that to the byte's top. */
        uint64_t word = byte[bit / 8] * 0x0101010101010101U & 0x8040201008040201U;
        word = (word + 0x7F7F7F7F7F7F7F7FU) >> 7 & 0x0101010101010101U;
        memcpy(mask, &word, sizeof word);
    }
    for (; bit < end; bit++)
        *mask++ = byte[bit / 8] >> bit % 8 & 1;
}
