#include "engine/formats/parquet/write_page.h"

#include <math.h>
#include <zlib.h>
#include <zstd.h>

#include "engine/formats/arrow/arrow_types.h"
#include "engine/formats/arrow/arrow_widen.h"
#include "engine/formats/parquet/rle.h"

enum { ZSTD_LEVEL = 1 };

/* Writes `values[rows[i]]` as the C type `stored`. */
#define NARROW(stored, values, rows, count, out)                                                   \
    for (size_t i_ = 0; i_ < (count); i_++) {                                                      \
        stored value_ = (stored)(values)[(rows)[i_]];                                              \
        memcpy((out) + i_ * sizeof value_, &value_, sizeof value_);                                \
    }

static void put_reals(const double *values, const uint32_t *rows, size_t count, size_t width,
                      char *out)
{
    if (width == sizeof(double))
        NARROW(double, values, rows, count, out)
    else if (width == sizeof(float))
        NARROW(float, values, rows, count, out)
    for (size_t i = 0; width == sizeof(uint16_t) && i < count; i++) {
        uint16_t half = half_from_double(values[rows[i]]);
        memcpy(out + i * width, &half, width);
    }
}

static dq_status put_integers(const struct vector *vector, const uint32_t *rows, size_t count,
                              size_t width, char *out, struct dq_error *err)
{
    if (width == sizeof(int64_t)) {
        NARROW(int64_t, vector->ints, rows, count, out)
        bool in_seconds = vector->type->unit == UNIT_SECOND;
        return in_seconds ? scale_integers((int64_t *)out, count, 1000, vector->type, err) : DQ_OK;
    }
    for (size_t i = 0; vector->type->id == TYPE_DATE && i < count; i++) {
        if (vector->ints[rows[i]] != (int32_t)vector->ints[rows[i]])
            return dq_fail(err, "a value is out of range for Date");
    }
    NARROW(uint32_t, vector->ints, rows, count, out)
    return DQ_OK;
}

static dq_status put_wides(const wide_int *values, const uint32_t *rows, size_t count,
                           struct written_type written, char *out, struct dq_error *err)
{
    wide_int limit = power_of_ten(written.precision);
    for (size_t i = 0; written.logical == LOGICAL_DECIMAL && i < count; i++) {
        if (values[rows[i]] >= limit || values[rows[i]] <= -limit)
            return dq_fail(err, "a value has more than %d digits", written.precision);
    }
    if (written.physical == PHYSICAL_INT64)
        NARROW(uint64_t, values, rows, count, out)
    for (size_t i = 0; written.physical == PHYSICAL_FIXED && i < count; i++) {
        wide_uint value = (wide_uint)values[rows[i]];
        uint64_t halves[] = {__builtin_bswap64((uint64_t)(value >> 64)),
                             __builtin_bswap64((uint64_t)value)};
        memcpy(out + i * sizeof halves, halves, sizeof halves);
    }
    return DQ_OK;
}

/* Most text is short, and two copies of a fixed size that overlap cost less than a call. */
static char *put_array(char *out, struct bytes value)
{
    enum { STEP = 16 };
    out = mempcpy(out, &(uint32_t){(uint32_t)value.size}, sizeof(uint32_t));
    if (value.size >= STEP && value.size - STEP <= STEP) {
        memcpy(out, value.data, STEP);
        memcpy(out + value.size - STEP, value.data + value.size - STEP, STEP);
    } else if (value.size > 0) {
        memcpy(out, value.data, value.size);
    }
    return out + value.size;
}

static void put_arrays(const struct bytes *values, const uint32_t *rows, size_t count,
                       struct buffer *buffer)
{
    size_t total = count * sizeof(uint32_t);
    for (size_t i = 0; i < count; i++)
        total += values[rows[i]].size;
    char *out = buffer_extend(buffer, total);
    for (size_t i = 0; out && i < count; i++)
        out = put_array(out, values[rows[i]]);
}

dq_status leaf_writer_add_values(struct leaf_writer *leaf, const struct vector *vector,
                                 const uint32_t *rows, size_t count, struct dq_error *err)
{
    size_t width = leaf->is_coded ? sizeof(uint32_t) : leaf->written.width;
    enum storage storage = type_storage(vector->type);
    char *out = buffer_extend(&leaf->values, count * width);
    if (!out || leaf->repetitions.failed || leaf->definitions.failed)
        return dq_no_memory(err);
    if (leaf->is_coded) {
        codebook_encode(&leaf->book, vector, rows, count, (uint32_t *)out);
        return buffer_status(&leaf->book.plain, err);
    }
    if (storage == STORAGE_INT)
        return put_integers(vector, rows, count, width, out, err);
    if (storage == STORAGE_WIDE)
        return put_wides(vector->wides, rows, count, leaf->written, out, err);
    if (storage == STORAGE_REAL)
        put_reals(vector->reals, rows, count, width, out);
    else if (storage == STORAGE_BYTES)
        put_arrays(vector->texts, rows, count, &leaf->values);
    else
        NARROW(uint8_t, vector->booleans, rows, count, out)
    return buffer_status(&leaf->values, err);
}

size_t leaf_writer_pending(const struct leaf_writer *leaf)
{
    return leaf->repetitions.size + leaf->definitions.size + leaf->values.size;
}

/* Packs numbers of a byte each into `width` bits each, eight at a time. */
static void pack(struct buffer *out, struct bytes numbers, unsigned width)
{
    while (numbers.size > 0) {
        uint8_t eight[8] = {0};
        uint64_t word = 0;
        bytes_take(&numbers, eight, DQ_MIN(numbers.size, sizeof eight));
        for (size_t i = 0; i < sizeof eight; i++)
            word |= (uint64_t)eight[i] << i * width;
        buffer_append(out, &word, width);
    }
}

/* One run, repeated or packed. The compressor finds what lies between the two. */
static void put_levels(struct buffer *out, struct bytes levels, uint8_t greatest)
{
    uint32_t size = 0;
    size_t start = out->size;
    buffer_append(out, &size, sizeof size);
    if (memcmp(levels.data, levels.data + 1, levels.size - 1) == 0) {
        put_varint(out, levels.size * 2);
        buffer_putc(out, levels.data[0]);
    } else {
        put_varint(out, (levels.size + 7) / 8 * 2 + 1);
        pack(out, levels, bit_width(greatest));
    }
    size = (uint32_t)(out->size - start - sizeof size);
    if (!out->failed)
        memcpy(out->data + start, &size, sizeof size);
}

/* One packed run. Codes never straddle bytes, so that the compressor sees their repeats. */
static void put_codes(struct buffer *out, const struct leaf_writer *leaf)
{
    const uint32_t *codes = (const uint32_t *)leaf->values.data;
    size_t count = leaf->values.size / sizeof *codes, groups = (count + 7) / 8;
    unsigned width = 1;
    while (codebook_count(&leaf->book) > (size_t)1 << width)
        width += DQ_MIN(width, 8U);
    buffer_putc(out, (char)width);
    put_varint(out, groups * 2 + 1);
    char *packed = buffer_extend(out, groups * width + sizeof(uint64_t));
    if (!packed)
        return;
    memset(packed, 0, groups * width);
    out->size -= sizeof(uint64_t);
    uint64_t word = 0;
    for (size_t i = 0, filled = 0; i < count; i++) {
        word |= (uint64_t)codes[i] << filled;
        memcpy(packed, &word, sizeof word);
        filled += width;
        packed += filled / 8;
        word >>= filled / 8 * 8;
        filled %= 8;
    }
}

static dq_status compress_page(struct page_packer *packer, const struct buffer *plain,
                               struct dq_error *err)
{
    size_t bound = ZSTD_compressBound(plain->size);
    packer->stored.size = 0;
    if (plain->size > PAGE_LIMIT)
        return dq_fail(err, "a batch's values take more than 1 GiB");
    if (plain->failed || !buffer_reserve(&packer->stored, bound) ||
        (!packer->zstd && !(packer->zstd = ZSTD_createCCtx())))
        return dq_no_memory(err);
    size_t size = ZSTD_compressCCtx(packer->zstd, packer->stored.data, bound, plain->data,
                                    plain->size, ZSTD_LEVEL);
    if (ZSTD_isError(size))
        return dq_no_memory(err);
    packer->stored.size = size;
    return DQ_OK;
}

static dq_status add_page(struct leaf_writer *leaf, enum page_kind kind, const struct buffer *plain,
                          size_t entries, struct page_packer *packer, struct dq_error *err)
{
    DQ_TRY(compress_page(packer, plain, err));
    struct thrift_writer header = {.out = leaf->pages};
    uLong checksum = crc32_z(0, (const Bytef *)packer->stored.data, packer->stored.size);
    thrift_put_number(&header, HEADER_KIND, THRIFT_I32, kind);
    thrift_put_number(&header, HEADER_PLAIN_SIZE, THRIFT_I32, (int64_t)plain->size);
    thrift_put_number(&header, HEADER_STORED_SIZE, THRIFT_I32, (int64_t)packer->stored.size);
    thrift_put_number(&header, HEADER_CHECKSUM, THRIFT_I32, (int32_t)checksum);
    thrift_begin(&header, kind == PAGE_DATA ? HEADER_DATA : HEADER_DICTIONARY);
    thrift_put_number(&header, DATA_VALUES, THRIFT_I32, (int64_t)entries);
    thrift_put_number(&header, DATA_ENCODING, THRIFT_I32, leaf_writer_encoding(leaf));
    if (kind == PAGE_DATA) {
        thrift_put_number(&header, DATA_DEFINITION_ENCODING, THRIFT_I32, ENCODING_RLE);
        thrift_put_number(&header, DATA_REPETITION_ENCODING, THRIFT_I32, ENCODING_RLE);
    }
    thrift_end(&header);
    thrift_end(&header);
    leaf->plain_size += (int64_t)(header.out.size - leaf->pages.size + plain->size);
    leaf->pages = header.out;
    buffer_append(&leaf->pages, packer->stored.data, packer->stored.size);
    return buffer_status(&leaf->pages, err);
}

dq_status leaf_writer_end_page(struct leaf_writer *leaf, struct page_packer *packer,
                               struct dq_error *err)
{
    size_t entries = leaf->definitions.size;
    if (entries == 0)
        return DQ_OK;
    packer->plain.size = 0;
    if (leaf->greatest_repetition > 0)
        put_levels(&packer->plain, buffer_bytes(&leaf->repetitions), leaf->greatest_repetition);
    put_levels(&packer->plain, buffer_bytes(&leaf->definitions), leaf->greatest_definition);
    if (leaf->is_coded)
        put_codes(&packer->plain, leaf);
    else if (leaf->written.physical == PHYSICAL_BOOLEAN)
        pack(&packer->plain, buffer_bytes(&leaf->values), 1);
    else
        buffer_append(&packer->plain, leaf->values.data, leaf->values.size);
    leaf->entries += (int64_t)entries;
    leaf->repetitions.size = leaf->definitions.size = leaf->values.size = 0;
    return add_page(leaf, PAGE_DATA, &packer->plain, entries, packer, err);
}

dq_status leaf_writer_end_dictionary(struct leaf_writer *leaf, struct leaf_writer *out,
                                     struct page_packer *packer, struct dq_error *err)
{
    out->is_coded = true;
    return add_page(out, PAGE_DICTIONARY, &leaf->book.plain, codebook_count(&leaf->book), packer,
                    err);
}

static bool move_bytes(struct buffer *to, struct buffer *from)
{
    buffer_append(to, from->data, from->size);
    from->size = 0;
    return !to->failed;
}

dq_status leaf_writer_take(struct leaf_writer *leaf, struct leaf_writer *from,
                           struct page_packer *packer, struct dq_error *err)
{
    if (from->entries > 0)
        DQ_TRY(leaf_writer_end_page(leaf, packer, err));
    if (leaf->is_coded)
        codebook_adopt(&leaf->book, &from->book, (uint32_t *)from->values.data,
                       from->values.size / sizeof(uint32_t));
    leaf->entries += from->entries;
    leaf->plain_size += from->plain_size;
    buffer_append(&leaf->pages, from->pages.data, from->pages.size);
    bool moved = !leaf->pages.failed && !leaf->book.plain.failed &&
                 move_bytes(&leaf->repetitions, &from->repetitions) &&
                 move_bytes(&leaf->definitions, &from->definitions) &&
                 move_bytes(&leaf->values, &from->values);
    leaf_writer_drop_pages(from);
    return moved ? DQ_OK : dq_no_memory(err);
}

void leaf_writer_drop_pages(struct leaf_writer *leaf)
{
    leaf->entries = leaf->plain_size = 0;
    codebook_free(&leaf->book);
    /* The next are usually about as large. */
    if (leaf->pages.capacity / 4 > leaf->pages.size)
        buffer_free(&leaf->pages);
    leaf->pages.size = 0;
}

void leaf_writer_free(struct leaf_writer *leaf)
{
    buffer_free(&leaf->repetitions);
    buffer_free(&leaf->definitions);
    buffer_free(&leaf->values);
    buffer_free(&leaf->pages);
    codebook_free(&leaf->book);
}

void page_packer_free(struct page_packer *packer)
{
    ZSTD_freeCCtx(packer->zstd);
    buffer_free(&packer->plain);
    buffer_free(&packer->stored);
}
