/* The table of codecs that a whole file may be compressed with. */
#pragma once

#include <bzlib.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include "model/base/buffer.h"

enum {
    CODEC_MAGIC_SIZE = 10, /* as many bytes tell any codec */
    CODEC_MEMORY_LOG = 28, /* a decoder may look back 2^28 bytes */
};

enum decoded {
    DECODED_SOME,
    DECODED_STREAM, /* to its end, and its checksum is right */
    DECODED_DAMAGE,
    DECODED_TOO_WIDE, /* it looks back further than the limit */
    DECODED_NO_MEMORY,
};

/* Zeroed, it holds nothing. */
struct decoder {
    struct bytes in; /* a step moves both on */
    char *out;
    size_t room;
    union {
        z_stream zlib;
        bz_stream bzip2;
        lzma_stream xz;
        ZSTD_DCtx *zstd;
    };
};

/* A file is one or more streams, which gzip calls members and zstd frames. */
struct stream_codec {
    const char *name;
    const char *extensions; /* each between spaces */
    const char *program;    /* that unpacks what is too wide */
    bool (*starts)(struct bytes text);
    bool is_padded;       /* zeros may follow a stream */
    struct bytes preface; /* how a stream starts that only announces the next */
    enum decoded (*begin)(struct decoder *decoder); /* before each stream */
    enum decoded (*step)(struct decoder *decoder);
    void (*close)(struct decoder *decoder);
};

/* Each gives NULL for none. `start` has CODEC_MAGIC_SIZE bytes, unless the file has fewer, and
 * `word` is an extension between spaces. */
const struct stream_codec *stream_codec_by_magic(struct bytes start);
const struct stream_codec *stream_codec_by_extension(const char *word);
