#include "engine/formats/arrow/arrow_vector.h"

#define HIGH_BITS UINT64_C(0x8080808080808080)

enum { INLINE_VIEW_LIMIT = 12 };

void arrow_widen(const void *buffer, size_t width, bool is_signed, size_t start, size_t count,
                 int64_t *restrict out)
{
    const char *from = (const char *)buffer + start * width;
    if (width == 8)
        memcpy(out, from, count * width);
    else if (width == 4 && is_signed)
        WIDEN(int32_t, from, count, out)
    else if (width == 4)
        WIDEN(uint32_t, from, count, out)
    else if (width == 2 && is_signed)
        WIDEN(int16_t, from, count, out)
    else if (width == 2)
        WIDEN(uint16_t, from, count, out)
    else if (is_signed)
        WIDEN(int8_t, from, count, out) // NOLINT(bugprone-signed-char-misuse): it is a number
    else
        WIDEN(uint8_t, from, count, out)
}

static size_t first_row(struct arrow_slice slice)
{
    return (size_t)slice.array->offset + slice.start;
}

static const char *first_value(struct arrow_slice slice)
{
    return (const char *)slice.array->buffers[1] + first_row(slice) * slice.layout->width;
}

static bool is_valid(struct arrow_slice slice, size_t row)
{
    return !slice.valid || slice.valid[row];
}

/* What lies under a null is arbitrary, and must not fail a check of range. */
static void clear_nulls(struct arrow_slice slice, void *values, size_t size)
{
    for (size_t i = 0; slice.valid && i < slice.count; i++) {
        if (!slice.valid[i])
            memset((char *)values + i * size, 0, size);
    }
}

static dq_status read_integers(struct arrow_slice slice, int64_t *out, struct dq_error *err)
{
    const struct layout *layout = slice.layout;
    arrow_widen(first_value(slice), layout->width, layout->kind == LAYOUT_SIGNED, 0, slice.count,
                out);
    if (layout->factor == 1 && layout->type->id != TYPE_TIME)
        return DQ_OK;
    clear_nulls(slice, out, sizeof *out);
    return scale_integers(out, slice.count, layout->factor, layout->type, err);
}

static dq_status read_intervals(struct arrow_slice slice, int64_t *out, struct dq_error *err)
{
    for (size_t i = 0; i < slice.count; i++) {
        struct {
            int32_t months, days;
            int64_t nanos;
        } interval = {0};
        if (is_valid(slice, i))
            memcpy(&interval, first_value(slice) + i * sizeof interval, sizeof interval);
        if (interval.months != 0)
            return dq_fail(err, "an interval has months, which have no fixed length");
        wide_int nanos =
            (wide_int)interval.days * SECONDS_PER_DAY * NANOS_PER_SECOND + interval.nanos;
        wide_int ticks = slice.layout->type->unit == UNIT_MICRO ? nanos / 1000 : nanos;
        out[i] = (int64_t)ticks;
        if (out[i] != ticks)
            return dq_fail(err, "a value is out of range for Duration");
    }
    return DQ_OK;
}

static dq_status read_wides(struct arrow_slice slice, wide_int *restrict out, struct dq_error *err)
{
    const char *from = first_value(slice);
    size_t width = slice.layout->width;
    if (slice.layout->kind == LAYOUT_UNSIGNED)
        WIDEN(uint64_t, from, slice.count, out)
    else if (width == 4)
        WIDEN(int32_t, from, slice.count, out)
    else if (width == 8)
        WIDEN(int64_t, from, slice.count, out)
    else if (width == 16)
        memcpy(out, from, slice.count * width);
    for (size_t i = 0; width == 32 && i < slice.count; i++) {
        wide_int halves[2];
        memcpy(halves, from + i * width, width);
        out[i] = halves[0];
        if (halves[1] != -(halves[0] < 0) && is_valid(slice, i))
            return dq_fail(err, DECIMAL_TOO_LONG);
    }
    clear_nulls(slice, out, sizeof *out);
    return slice.layout->type->id == TYPE_DECIMAL ? check_decimals(out, slice.count, err) : DQ_OK;
}

/* Of a text of at least 8 bytes. */
static inline uint64_t high_bits_of(struct bytes text)
{
    uint64_t seen = 0, word = 0;
    for (size_t at = 0; at < text.size - sizeof word; at += sizeof word) {
        memcpy(&word, text.data + at, sizeof word);
        seen |= word;
    }
    memcpy(&word, text.data + text.size - sizeof word, sizeof word);
    return (seen | word) & HIGH_BITS;
}

static dq_status read_bytes(struct arrow_converter *converter, struct arrow_slice slice,
                            struct bytes *restrict out)
{
    int64_t *offsets = ARENA_RAW(converter->arena, int64_t, slice.count + 1);
    if (!offsets)
        return dq_no_memory(converter->err);
    arrow_widen(first_value(slice), slice.layout->width, true, 0, slice.count + 1, offsets);
    const char *data = slice.array->buffers[2] ? slice.array->buffers[2] : "";
    uint64_t negative = (uint64_t)offsets[0];
    for (size_t i = 0; i < slice.count; i++) {
        out[i] = (struct bytes){data + offsets[i], (size_t)offsets[i + 1] - (size_t)offsets[i]};
        negative |= out[i].size;
    }
    struct bytes whole = {out[0].data, (size_t)offsets[slice.count] - (size_t)offsets[0]};
    if (negative >> 63 || (whole.size > 0 && !slice.array->buffers[2]))
        return dq_fail(converter->err, ARROW_OUT_OF_BOUNDS);
    if (!type_is_text(slice.layout->type) || (whole.size >= 8 && !high_bits_of(whole)))
        return DQ_OK;
    clear_nulls(slice, out, sizeof *out);
    return check_texts(out, slice.count, converter->err);
}

/* A view is a size and then either the bytes, or a prefix, a buffer's number and an offset. The
 * array's last buffer has the sizes of the ones that views point into. */
static dq_status read_views(struct arrow_slice slice, struct bytes *restrict out,
                            struct dq_error *err)
{
    const char *view = first_value(slice);
    const char *const *buffers = (const char *const *)slice.array->buffers + 2;
    size_t n_buffers = (size_t)slice.array->n_buffers - 3;
    const int64_t *sizes = slice.array->buffers[slice.array->n_buffers - 1];
    uint64_t high_bits = 0;
    for (size_t i = 0; i < slice.count; i++, view += 16) {
        uint32_t words[4];
        memcpy(words, view, sizeof words);
        size_t size = is_valid(slice, i) ? words[0] : 0;
        if (size <= INLINE_VIEW_LIMIT) {
            out[i] = (struct bytes){view + sizeof words[0], size};
            high_bits |= words[1] | words[2] | words[3];
        } else if (words[2] < n_buffers && (int64_t)(words[3] + size) <= sizes[words[2]]) {
            out[i] = (struct bytes){buffers[words[2]] + words[3], size};
            high_bits |= high_bits_of(out[i]);
        } else {
            return dq_fail(err, ARROW_OUT_OF_BOUNDS);
        }
    }
    bool needs_check = type_is_text(slice.layout->type) && (high_bits & HIGH_BITS);
    return needs_check ? check_texts(out, slice.count, err) : DQ_OK;
}

static void read_fixed_bytes(struct arrow_slice slice, struct bytes *out)
{
    size_t width = slice.layout->width;
    for (size_t i = 0; i < slice.count; i++)
        out[i] = (struct bytes){width ? first_value(slice) + i * width : NULL, width};
}

/* Whether the array holds its values just as a vector does. */
static bool can_borrow(struct arrow_slice slice, enum storage storage)
{
    const struct layout *layout = slice.layout;
    return (storage == STORAGE_INT || storage == STORAGE_REAL) && layout->width == 8 &&
           layout->factor == 1 && layout->type->id != TYPE_TIME &&
           (uintptr_t)first_value(slice) % 8 == 0;
}

dq_status arrow_read_values(struct arrow_converter *converter, struct arrow_slice slice,
                            struct vector *out)
{
    enum storage storage = type_storage(slice.layout->type);
    if (can_borrow(slice, storage)) {
        out->values = first_value(slice);
        return DQ_OK;
    }
    void *values = arena_alloc_raw(converter->arena, slice.count, storage_size(storage));
    if (!(out->values = values))
        return dq_no_memory(converter->err);
    switch (slice.layout->kind) {
    case LAYOUT_BITS:
        bits_to_mask(slice.array->buffers[1], first_row(slice), slice.count, values);
        return DQ_OK;
    case LAYOUT_REAL:
        widen_reals(first_value(slice), slice.layout->width, slice.count, values);
        return DQ_OK;
    case LAYOUT_FIXED_BYTES:
        read_fixed_bytes(slice, values);
        return DQ_OK;
    case LAYOUT_BYTES:
        return read_bytes(converter, slice, values);
    case LAYOUT_BYTE_VIEWS:
        return read_views(slice, values, converter->err);
    case LAYOUT_INTERVAL:
        return read_intervals(slice, values, converter->err);
    default:
        return storage == STORAGE_WIDE ? read_wides(slice, values, converter->err)
                                       : read_integers(slice, values, converter->err);
    }
}
