#include "engine/formats/parquet/codec.h"

#define ZLIB_CONST
#include <brotli/decode.h>
#include <lz4.h>
#include <snappy-c.h>
#include <zlib.h>
#include <zstd.h>

#include "engine/io/huge_pages.h"

struct inflation {
    struct decompressor *decompressor;
    struct bytes stored;
    char *plain;
    size_t size;
};

static dq_status status_of(bool done)
{
    return done ? DQ_OK : DQ_INVALID;
}

static dq_status run_copy(struct inflation job)
{
    return status_of(job.stored.size == job.size && bytes_take(&job.stored, job.plain, job.size));
}

static dq_status run_snappy(struct inflation job)
{
    size_t size = job.size;
    snappy_status status = snappy_uncompress(job.stored.data, job.stored.size, job.plain, &size);
    return status_of(status == SNAPPY_OK && size == job.size);
}

/* A page may be several gzip members in a row. */
static dq_status run_gzip(struct inflation job)
{
    enum { ANY_HEADER = 32 };
    z_stream stream = {.next_in = (const Bytef *)job.stored.data,
                       .avail_in = (uInt)job.stored.size,
                       .next_out = (Bytef *)job.plain,
                       .avail_out = (uInt)job.size};
    int status = inflateInit2(&stream, MAX_WBITS + ANY_HEADER);
    while (status == Z_OK) {
        status = inflate(&stream, Z_FINISH);
        if (status == Z_STREAM_END && stream.avail_out > 0)
            status = inflateReset(&stream);
    }
    inflateEnd(&stream);
    return status == Z_MEM_ERROR ? DQ_NO_MEMORY : status_of(status == Z_STREAM_END);
}

static dq_status run_brotli(struct inflation job)
{
    size_t size = job.size;
    BrotliDecoderResult result = BrotliDecoderDecompress(
        job.stored.size, (const uint8_t *)job.stored.data, &size, (uint8_t *)job.plain);
    return status_of(result == BROTLI_DECODER_RESULT_SUCCESS && size == job.size);
}

static dq_status run_lz4_raw(struct inflation job)
{
    int size = LZ4_decompress_safe(job.stored.data, job.plain, (int)job.stored.size, (int)job.size);
    return status_of(size == (int)job.size);
}

/* Hadoop puts each block behind its plain and its stored size, big-endian. */
static bool run_lz4_hadoop(struct inflation job)
{
    for (uint32_t sizes[2]; bytes_take(&job.stored, sizes, sizeof sizes);) {
        struct inflation block = {.stored = {job.stored.data, __builtin_bswap32(sizes[1])},
                                  .plain = job.plain,
                                  .size = __builtin_bswap32(sizes[0])};
        if (block.size > job.size || !bytes_skip(&job.stored, block.stored.size) ||
            run_lz4_raw(block) != DQ_OK)
            return false;
        job.plain += block.size;
        job.size -= block.size;
    }
    return job.stored.size == 0 && job.size == 0;
}

/* Writers used the one codec number for both framings. */
static dq_status run_lz4(struct inflation job)
{
    return run_lz4_hadoop(job) ? DQ_OK : run_lz4_raw(job);
}

static dq_status run_zstd(struct inflation job)
{
    ZSTD_DCtx **context = &job.decompressor->zstd;
    if (!*context && !(*context = ZSTD_createDCtx()))
        return DQ_NO_MEMORY;
    size_t size =
        ZSTD_decompressDCtx(*context, job.plain, job.size, job.stored.data, job.stored.size);
    return status_of(size == job.size);
}

static const struct {
    const char *name;
    dq_status (*run)(struct inflation job);
    size_t best_ratio; /* no stored byte yields more */
} codecs[] = {
    [CODEC_NONE] = {"uncompressed", run_copy, 1},     [CODEC_SNAPPY] = {"Snappy", run_snappy, 32},
    [CODEC_GZIP] = {"gzip", run_gzip, 1100},          [CODEC_LZO] = {"LZO", NULL, 0},
    [CODEC_BROTLI] = {"Brotli", run_brotli, 1 << 22}, [CODEC_LZ4] = {"LZ4", run_lz4, 256},
    [CODEC_ZSTD] = {"zstd", run_zstd, 1 << 16},       [CODEC_LZ4_RAW] = {"LZ4", run_lz4_raw, 256},
};

const char *codec_name(enum codec codec)
{
    return codecs[codec].name;
}

dq_status decompress(struct decompressor *decompressor, enum codec codec, struct bytes stored,
                     size_t size, struct buffer *out, struct dq_error *err)
{
    if (!codecs[codec].run)
        return dq_fail(err, "%s compression is not supported", codecs[codec].name);
    if (size == 0)
        return DQ_OK;
    dq_status rc = DQ_INVALID;
    if (size <= stored.size * codecs[codec].best_ratio) {
        char *plain = buffer_reserve(out, size + PAGE_PADDING) ? buffer_extend(out, size) : NULL;
        prefer_huge_pages(plain, size);
        rc = plain ? codecs[codec].run((struct inflation){decompressor, stored, plain, size})
                   : DQ_NO_MEMORY;
    }
    if (rc == DQ_INVALID)
        return page_is_damaged(codec, err);
    return rc == DQ_OK ? DQ_OK : dq_no_memory(err);
}

void decompressor_free(struct decompressor *decompressor)
{
    ZSTD_freeDCtx(decompressor->zstd);
}
