/* zstd, for what dqview keeps for itself. Its checksum makes damage an error, never other bytes. */
#pragma once

#include "model/base/buffer.h"

enum { COMPRESSED_TEXT_LIMIT = 512 << 20 };

/* Both append to `out`, and refuse a text past the limit. Empty text appends nothing. */
DQ_CHECKED dq_status text_compress(struct bytes text, struct buffer *out, struct dq_error *err);
DQ_CHECKED dq_status text_expand(struct bytes frame, struct buffer *out, struct dq_error *err);
