#include "engine/formats/stream_codec.h"

#include <zstd_errors.h>

static bool starts_with(struct bytes text, const char *magic, size_t size)
{
    return text.size >= size && memcmp(text.data, magic, size) == 0;
}

/* Takes over what a library has left of the input and of the room. */
static void advance(struct decoder *decoder, size_t in_left, size_t room_left)
{
    bytes_skip(&decoder->in, decoder->in.size - in_left);
    decoder->out += decoder->room - room_left;
    decoder->room = room_left;
}

static bool gzip_starts(struct bytes text)
{
    return starts_with(text, "\x1F\x8B", 2);
}

static enum decoded zlib_outcome(int code)
{
    if (code == Z_OK || code == Z_BUF_ERROR)
        return DECODED_SOME;
    if (code == Z_STREAM_END)
        return DECODED_STREAM;
    return code == Z_MEM_ERROR ? DECODED_NO_MEMORY : DECODED_DAMAGE;
}

static enum decoded gzip_begin(struct decoder *decoder)
{
    z_stream *stream = &decoder->zlib;
    return zlib_outcome(stream->state ? inflateReset(stream)
                                      : inflateInit2(stream, MAX_WBITS + 16));
}

static enum decoded zlib_step(struct decoder *decoder)
{
    z_stream *stream = &decoder->zlib;
    stream->next_in = (Bytef *)decoder->in.data;
    stream->avail_in = (unsigned)decoder->in.size;
    stream->next_out = (Bytef *)decoder->out;
    stream->avail_out = (unsigned)decoder->room;
    int code = inflate(stream, Z_NO_FLUSH);
    advance(decoder, stream->avail_in, stream->avail_out);
    return zlib_outcome(code);
}

static void zlib_close(struct decoder *decoder)
{
    inflateEnd(&decoder->zlib);
}

/* A frame of data, or one of the sixteen kinds that are skipped. */
static bool zstd_starts(struct bytes text)
{
    return starts_with(text, "\x28\xB5\x2F\xFD", 4) ||
           (text.size >= 4 && (*text.data & 0xF0) == 0x50 &&
            memcmp(text.data + 1, "\x2A\x4D\x18", 3) == 0);
}

static enum decoded zstd_failure(size_t code)
{
    ZSTD_ErrorCode cause = ZSTD_getErrorCode(code);
    if (cause == ZSTD_error_frameParameter_windowTooLarge)
        return DECODED_TOO_WIDE;
    return cause == ZSTD_error_memory_allocation ? DECODED_NO_MEMORY : DECODED_DAMAGE;
}

static enum decoded zstd_begin(struct decoder *decoder)
{
    if (!decoder->zstd && !(decoder->zstd = ZSTD_createDCtx()))
        return DECODED_NO_MEMORY;
    size_t code = ZSTD_DCtx_setParameter(decoder->zstd, ZSTD_d_windowLogMax, CODEC_MEMORY_LOG);
    return ZSTD_isError(code) ? zstd_failure(code) : DECODED_SOME;
}

static enum decoded zstd_step(struct decoder *decoder)
{
    ZSTD_inBuffer in = {.src = decoder->in.data, .size = decoder->in.size};
    ZSTD_outBuffer out = {.dst = decoder->out, .size = decoder->room};
    size_t code = ZSTD_decompressStream(decoder->zstd, &out, &in);
    if (ZSTD_isError(code))
        return zstd_failure(code);
    advance(decoder, in.size - in.pos, out.size - out.pos);
    return code == 0 ? DECODED_STREAM : DECODED_SOME;
}

static void zstd_close(struct decoder *decoder)
{
    ZSTD_freeDCtx(decoder->zstd);
}

/* A header may start with BZh, so the mark of a block or of the end must follow the level, as far
 * as the file goes. */
static bool bzip2_starts(struct bytes text)
{
    enum { HEAD = 4, MARK = 6 };
    if (text.size < HEAD || !starts_with(text, "BZh", 3) || text.data[3] < '1' ||
        text.data[3] > '9')
        return false;
    bytes_skip(&text, HEAD);
    size_t size = DQ_MIN(text.size, MARK);
    return starts_with(text, "\x31\x41\x59\x26\x53\x59", size) ||
           starts_with(text, "\x17\x72\x45\x38\x50\x90", size);
}

static enum decoded bzip2_outcome(int code)
{
    if (code == BZ_OK || code == BZ_STREAM_END)
        return code == BZ_OK ? DECODED_SOME : DECODED_STREAM;
    return code == BZ_MEM_ERROR ? DECODED_NO_MEMORY : DECODED_DAMAGE;
}

static void bzip2_close(struct decoder *decoder)
{
    BZ2_bzDecompressEnd(&decoder->bzip2);
}

static enum decoded bzip2_begin(struct decoder *decoder)
{
    bzip2_close(decoder);
    return bzip2_outcome(BZ2_bzDecompressInit(&decoder->bzip2, 0, 0));
}

static enum decoded bzip2_step(struct decoder *decoder)
{
    bz_stream *stream = &decoder->bzip2;
    stream->next_in = (char *)decoder->in.data;
    stream->avail_in = (unsigned)decoder->in.size;
    stream->next_out = decoder->out;
    stream->avail_out = (unsigned)decoder->room;
    int code = BZ2_bzDecompress(stream);
    advance(decoder, stream->avail_in, stream->avail_out);
    return bzip2_outcome(code);
}

static bool xz_starts(struct bytes text)
{
    return starts_with(text, "\xFD\x37zXZ", 5);
}

static enum decoded xz_outcome(lzma_ret code)
{
    if (code == LZMA_OK || code == LZMA_BUF_ERROR)
        return DECODED_SOME;
    if (code == LZMA_STREAM_END)
        return DECODED_STREAM;
    if (code == LZMA_MEMLIMIT_ERROR)
        return DECODED_TOO_WIDE;
    return code == LZMA_MEM_ERROR ? DECODED_NO_MEMORY : DECODED_DAMAGE;
}

/* liblzma counts its own state against the limit. */
static enum decoded xz_begin(struct decoder *decoder)
{
    const uint64_t limit = (UINT64_C(1) << CODEC_MEMORY_LOG) + (1 << 20);
    return xz_outcome(lzma_stream_decoder(&decoder->xz, limit, LZMA_TELL_UNSUPPORTED_CHECK));
}

static enum decoded xz_step(struct decoder *decoder)
{
    lzma_stream *stream = &decoder->xz;
    stream->next_in = (const uint8_t *)decoder->in.data;
    stream->avail_in = decoder->in.size;
    stream->next_out = (uint8_t *)decoder->out;
    stream->avail_out = decoder->room;
    lzma_ret code = lzma_code(stream, LZMA_RUN);
    advance(decoder, stream->avail_in, stream->avail_out);
    return xz_outcome(code);
}

static void xz_close(struct decoder *decoder)
{
    lzma_end(&decoder->xz);
}

static const struct stream_codec codecs[] = {
    {"gzip", " gz gzip ", .starts = gzip_starts, .is_padded = true, .begin = gzip_begin,
     .step = zlib_step, .close = zlib_close},
    /* pzstd writes the size of each frame in one that is skipped. */
    {"zstd", " zst zstd ", .program = "zstd -dc --long=31", .starts = zstd_starts,
     .preface = {"\x50\x2A\x4D\x18\x04\0\0\0", 8}, .begin = zstd_begin, .step = zstd_step,
     .close = zstd_close},
    {"bzip2", " bz2 bzip2 ", .starts = bzip2_starts, .begin = bzip2_begin, .step = bzip2_step,
     .close = bzip2_close},
    {"xz", " xz ", .program = "xz -dc", .starts = xz_starts, .is_padded = true, .begin = xz_begin,
     .step = xz_step, .close = xz_close},
};

const struct stream_codec *stream_codec_by_magic(struct bytes start)
{
    for (size_t i = 0; i < DQ_COUNT(codecs); i++) {
        if (codecs[i].starts(start))
            return &codecs[i];
    }
    return NULL;
}

const struct stream_codec *stream_codec_by_extension(const char *word)
{
    for (size_t i = 0; i < DQ_COUNT(codecs); i++) {
        if (strcasestr(codecs[i].extensions, word))
            return &codecs[i];
    }
    return NULL;
}
