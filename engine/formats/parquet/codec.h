/* Decompressing pages. */
#pragma once

#include "engine/formats/parquet/format.h"
#include "model/base/buffer.h"

/* Zero bytes after a page, so that bits can be unpacked with whole loads. */
enum { PAGE_PADDING = 16 };

/* What is worth keeping from page to page. A zeroed one is ready. */
struct decompressor {
    struct ZSTD_DCtx_s *zstd;
};

/* Appends exactly `size` bytes to `out`, with room for padding. Both sizes are at most INT32_MAX.
 */
DQ_CHECKED dq_status decompress(struct decompressor *decompressor, enum codec codec,
                                struct bytes stored, size_t size, struct buffer *out,
                                struct dq_error *err);

void decompressor_free(struct decompressor *decompressor);

const char *codec_name(enum codec codec);

#define page_is_damaged(codec, err) dq_fail(err, "the page's %s data is damaged", codec_name(codec))
