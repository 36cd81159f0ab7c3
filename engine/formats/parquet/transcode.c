#include "engine/formats/parquet/codings.h"

#include "engine/formats/parquet/rle.h"
#include "engine/formats/parquet/thrift.h"

#define DAMAGED_DELTAS "the page's delta-encoded values are damaged"

/* Sums wrap around, as the writer's differences did. */
struct deltas {
    uint64_t miniblocks, miniblock_length;
    uint64_t last;
    size_t left;  /* values */
    size_t width; /* bytes of each in `out` */
    char *out;
};

static inline void put_value(struct deltas *deltas)
{
    if (deltas->width == 4)
        memcpy(deltas->out, &deltas->last, 4);
    else
        memcpy(deltas->out, &deltas->last, 8);
    deltas->out += deltas->width;
    deltas->left--;
}

static bool take_miniblock(struct bytes *from, struct deltas *deltas, uint64_t least, size_t bits)
{
    struct deltas local = *deltas; /* which stores through `out` cannot alias */
    size_t count = DQ_MIN(local.left, local.miniblock_length);
    if (bits > 64 || count * bits > from->size * 8)
        return false;
    for (size_t i = 0; i < count; i++) {
        local.last += least + unpack_wide(from->data, i, bits);
        put_value(&local);
    }
    *deltas = local;
    return bytes_skip(from, DQ_MIN(local.miniblock_length * bits / 8, from->size));
}

static bool take_block(struct bytes *from, struct deltas *deltas)
{
    int64_t least = 0;
    bool sound = take_zigzag(from, &least);
    const uint8_t *bits = (const uint8_t *)from->data;
    sound = sound && bytes_skip(from, deltas->miniblocks);
    for (size_t i = 0; sound && i < deltas->miniblocks && deltas->left > 0; i++)
        sound = take_miniblock(from, deltas, (uint64_t)least, bits[i]);
    return sound;
}

/* Appends the DELTA_BINARY_PACKED integers that start `from`, each in `width` bytes. */
static dq_status take_integers(struct bytes *from, size_t most, size_t width, struct buffer *out,
                               struct dq_error *err)
{
    uint64_t block_length = 0, miniblocks = 0, count = 0;
    int64_t first = 0;
    if (!take_varint(from, &block_length) || !take_varint(from, &miniblocks) ||
        !take_varint(from, &count) || !take_zigzag(from, &first) || count > most ||
        block_length == 0 || block_length > INT32_MAX || miniblocks == 0 ||
        miniblocks > block_length || block_length % (miniblocks * 8) != 0)
        return dq_fail(err, DAMAGED_DELTAS);
    if (count * width > PAGE_LIMIT)
        return dq_fail(err, PAGE_TOO_LARGE);
    struct deltas deltas = {miniblocks, block_length / miniblocks,        (uint64_t)first, count,
                            width,      buffer_extend(out, count * width)};
    if (!deltas.out)
        return dq_no_memory(err);
    if (count > 0)
        put_value(&deltas);
    while (deltas.left > 0) {
        if (!take_block(from, &deltas))
            return dq_fail(err, DAMAGED_DELTAS);
    }
    return DQ_OK;
}

/* Each value is the first `prefixes[i]` bytes of the one before it, if there are prefixes, and then
 * `lengths[i]` bytes of `suffixes`. */
static dq_status join_arrays(const struct leaf *leaf, const uint32_t *prefixes,
                             const uint32_t *lengths, size_t count, struct bytes suffixes,
                             struct buffer *plain, struct dq_error *err)
{
    size_t header = leaf->width ? 0 : sizeof(uint32_t), previous = 0;
    for (size_t i = 0; i < count; i++) {
        size_t prefix = prefixes ? prefixes[i] : 0, size = prefix + lengths[i];
        if (prefix > previous || lengths[i] > suffixes.size || (leaf->width && size != leaf->width))
            return dq_fail(err, DAMAGED_DELTAS);
        if (plain->size + size > PAGE_LIMIT)
            return dq_fail(err, PAGE_TOO_LARGE);
        char *value = buffer_extend(plain, header + size);
        if (!value)
            return dq_no_memory(err);
        memcpy(value, &size, header);
        memcpy(value + header, value - previous, prefix);
        bytes_take(&suffixes, value + header + prefix, lengths[i]);
        previous = size;
    }
    return DQ_OK;
}

static dq_status take_arrays(const struct leaf *leaf, bool has_prefixes, struct bytes encoded,
                             size_t most, struct buffer *plain, struct dq_error *err)
{
    struct buffer prefixes = {0}, lengths = {0};
    dq_status rc = DQ_OK;
    if (has_prefixes)
        rc = take_integers(&encoded, most, sizeof(uint32_t), &prefixes, err);
    if (rc == DQ_OK)
        rc = take_integers(&encoded, most, sizeof(uint32_t), &lengths, err);
    if (rc == DQ_OK && has_prefixes && prefixes.size != lengths.size)
        rc = dq_fail(err, DAMAGED_DELTAS);
    if (rc == DQ_OK)
        rc = join_arrays(leaf, (const uint32_t *)prefixes.data, (const uint32_t *)lengths.data,
                         lengths.size / sizeof(uint32_t), encoded, plain, err);
    buffer_free(&prefixes);
    buffer_free(&lengths);
    return rc;
}

static inline __attribute__((always_inline)) void
interleave(const char *restrict streams, size_t count, size_t width, char *restrict out)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t byte = 0; byte < width; byte++)
            out[i * width + byte] = streams[byte * count + i];
    }
}

static dq_status join_streams(struct bytes streams, size_t width, struct buffer *plain,
                              struct dq_error *err)
{
    if (streams.size % width != 0)
        return dq_fail(err, "the page's split values are damaged");
    char *out = buffer_extend(plain, streams.size);
    if (!out)
        return dq_no_memory(err);
    if (width == 4) /* a constant width lets the loop be vectorised */
        interleave(streams.data, streams.size / 4, 4, out);
    else if (width == 8)
        interleave(streams.data, streams.size / 8, 8, out);
    else
        interleave(streams.data, streams.size / width, width, out);
    return DQ_OK;
}

dq_status transcode_to_plain(const struct leaf *leaf, int64_t encoding, struct bytes encoded,
                             size_t entries, struct buffer *plain, struct dq_error *err)
{
    bool is_integer = leaf->physical == PHYSICAL_INT32 || leaf->physical == PHYSICAL_INT64;
    bool is_float = leaf->physical == PHYSICAL_FLOAT || leaf->physical == PHYSICAL_DOUBLE;
    bool is_array = leaf->physical == PHYSICAL_BYTE_ARRAY || leaf->physical == PHYSICAL_FIXED;
    bool has_prefixes = encoding == ENCODING_DELTA_BYTE_ARRAY;
    plain->size = 0;
    if (encoded.size == 0) /* a page of nulls */
        return DQ_OK;
    if (encoding == ENCODING_DELTA_BINARY_PACKED && is_integer)
        return take_integers(&encoded, entries, leaf->width, plain, err);
    if ((has_prefixes || encoding == ENCODING_DELTA_LENGTH_BYTE_ARRAY) && is_array)
        return take_arrays(leaf, has_prefixes, encoded, entries, plain, err);
    if (encoding == ENCODING_BYTE_STREAM_SPLIT && leaf->width > 0)
        return join_streams(encoded, leaf->width, plain, err);
    if (encoding == ENCODING_ALP && is_float)
        return alp_to_plain(encoded, leaf->width, entries, plain, err);
    return dq_fail(err, "encoding %lld is not supported for this type", (long long)encoding);
}
