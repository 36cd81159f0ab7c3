/* The ALP encoding of floats: each is an integer times a power of ten, or else kept as it is. */
#pragma once

#include "engine/formats/parquet/file_schema.h"

/* Appends the values of a page as PLAIN floats of `width` bytes, 4 or 8. `encoded` is padded as a
 * page is, and has at most `most` of them. */
DQ_CHECKED dq_status alp_to_plain(struct bytes encoded, size_t width, size_t most,
                                  struct buffer *plain, struct dq_error *err);
