/* The delta encodings, BYTE_STREAM_SPLIT and ALP, which are read by rewriting the page as PLAIN. */
#pragma once

#include "engine/formats/parquet/file_schema.h"

/* Replaces the contents of `plain` with the values of `encoded`, which is padded as a page is and
 * has at most `entries` of them. Any other encoding is refused. */
DQ_CHECKED dq_status transcode_to_plain(const struct leaf *leaf, int64_t encoding,
                                        struct bytes encoded, size_t entries, struct buffer *plain,
                                        struct dq_error *err);
