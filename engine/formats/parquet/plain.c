#include "engine/formats/parquet/codings.h"

#include "engine/formats/arrow/arrow_widen.h"

enum { JULIAN_DAY_OF_1970 = 2440588 };

static bool take_array(struct bytes *from, struct bytes *out)
{
    uint32_t size = 0;
    if (!bytes_take(from, &size, sizeof size))
        return false;
    *out = (struct bytes){from->data, size};
    return bytes_skip(from, size);
}

static dq_status take_arrays(struct bytes *from, size_t count, bool is_text,
                             struct bytes *restrict out, struct dq_error *err)
{
    const char *at = from->data, *end = at + from->size;
    uint32_t size_bits = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t size = 0;
        if ((size_t)(end - at) < sizeof size)
            return dq_fail(err, TOO_FEW_VALUES);
        memcpy(&size, at, sizeof size);
        at += sizeof size;
        if ((size_t)(end - at) < size)
            return dq_fail(err, TOO_FEW_VALUES);
        out[i] = (struct bytes){at, size};
        at += size;
        size_bits |= size;
    }
    struct bytes whole = {from->data, (size_t)(at - from->data)};
    bytes_skip(from, whole.size);
    if (!is_text)
        return DQ_OK;
    /* Lengths whose bytes are ASCII keep the values apart, so that one pass checks them all. */
    return size_bits & 0x80808080 ? check_texts(out, count, err) : check_texts(&whole, 1, err);
}

/* Two's complement, big-endian. False if it needs more than 128 bits. */
static bool wide_from_bytes(struct bytes stored, wide_int *out)
{
    char sign = stored.size > 0 && (stored.data[0] & 0x80) ? '\xFF' : '\0';
    for (; stored.size > sizeof *out; bytes_skip(&stored, 1)) {
        if (stored.data[0] != sign || ((stored.data[1] ^ sign) & 0x80))
            return false;
    }
    uint64_t halves[2];
    memset(halves, sign, sizeof halves);
    memcpy((char *)halves + sizeof halves - stored.size, stored.data, stored.size);
    *out = (wide_int)((wide_uint)__builtin_bswap64(halves[0]) << 64 | __builtin_bswap64(halves[1]));
    return true;
}

static dq_status take_long_wides(const struct leaf *leaf, struct bytes *from, size_t count,
                                 wide_int *out, struct dq_error *err)
{
    for (size_t i = 0; i < count; i++) {
        struct bytes stored = {from->data, leaf->width};
        if (leaf->width ? !bytes_skip(from, leaf->width) : !take_array(from, &stored))
            return dq_fail(err, TOO_FEW_VALUES);
        if (!wide_from_bytes(stored, &out[i]))
            return dq_fail(err, DECIMAL_TOO_LONG);
    }
    return leaf->type->id == TYPE_DECIMAL ? check_decimals(out, count, err) : DQ_OK;
}

static void convert_wides(const struct leaf *leaf, const char *from, size_t count,
                          wide_int *restrict out)
{
    if (leaf->physical == PHYSICAL_INT32)
        WIDEN(int32_t, from, count, out)
    else if (leaf->type->id == TYPE_UINT64)
        WIDEN(uint64_t, from, count, out)
    else
        WIDEN(int64_t, from, count, out)
}

/* Nanoseconds of the day, then the Julian day. Spark lets the far future wrap around when it
 * writes them, and wrapping here undoes that. */
static void convert_int96(enum time_unit unit, const char *from, size_t count, int64_t *out)
{
    int64_t per_second = ticks_per_second(unit), tick = NANOS_PER_SECOND / per_second;
    for (size_t i = 0; i < count; i++, from += 12) {
        int64_t nanos = 0;
        int32_t day = 0;
        memcpy(&nanos, from, sizeof nanos);
        memcpy(&day, from + sizeof nanos, sizeof day);
        uint64_t days = (uint64_t)day - JULIAN_DAY_OF_1970;
        out[i] = (int64_t)(days * (uint64_t)(SECONDS_PER_DAY * per_second) +
                           (uint64_t)(tick == 1 ? nanos : nanos / tick));
    }
}

static dq_status convert_integers(const struct leaf *leaf, const char *from, size_t count,
                                  int64_t *restrict out, struct dq_error *err)
{
    enum type_id id = leaf->type->id;
    if (leaf->physical == PHYSICAL_INT96) {
        convert_int96(leaf->type->unit, from, count, out);
        return DQ_OK;
    }
    if (leaf->physical == PHYSICAL_INT64)
        memcpy(out, from, count * sizeof *out);
    else if (id == TYPE_UINT32)
        WIDEN(uint32_t, from, count, out)
    else
        WIDEN(int32_t, from, count, out)
    bool is_narrow = id == TYPE_INT8 || id == TYPE_INT16 || id == TYPE_UINT8 || id == TYPE_UINT16;
    if (leaf->factor > 1 || is_narrow || id == TYPE_TIME)
        return scale_integers(out, count, leaf->factor, leaf->type, err);
    return DQ_OK;
}

static dq_status convert_fixed_arrays(const struct leaf *leaf, const char *from, size_t count,
                                      struct bytes *out, struct dq_error *err)
{
    for (size_t i = 0; i < count; i++)
        out[i] = (struct bytes){from + i * leaf->width, leaf->width};
    return type_is_text(leaf->type) ? check_texts(out, count, err) : DQ_OK;
}

dq_status plain_take(const struct leaf *leaf, struct bytes *from, size_t count, void *out,
                     struct dq_error *err)
{
    enum storage storage = type_storage(leaf->type);
    if (count == 0)
        return DQ_OK;
    if (from->size == 0)
        return dq_fail(err, TOO_FEW_VALUES);
    if (storage == STORAGE_WIDE && leaf->physical >= PHYSICAL_BYTE_ARRAY)
        return take_long_wides(leaf, from, count, out, err);
    if (leaf->physical == PHYSICAL_BYTE_ARRAY)
        return take_arrays(from, count, type_is_text(leaf->type), out, err);
    const char *values = from->data;
    if (!bytes_skip(from, count * leaf->width))
        return dq_fail(err, TOO_FEW_VALUES);
    if (storage == STORAGE_INT)
        return convert_integers(leaf, values, count, out, err);
    if (storage == STORAGE_BYTES)
        return convert_fixed_arrays(leaf, values, count, out, err);
    if (storage == STORAGE_WIDE)
        convert_wides(leaf, values, count, out);
    else
        widen_reals(values, leaf->width, count, out);
    return DQ_OK;
}
