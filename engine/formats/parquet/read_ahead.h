/* Where a partition has too few pieces for its threads, those to spare decompress a file's first
 * pages before they are needed. The pages are kept, so every pass finds them. */
#pragma once

#include "engine/formats/parquet/page.h"

/* Starts up to `threads` threads on the leaves that `wanted` flags. `*out` is NULL if there is too
 * little to do. Borrows `file`. */
DQ_CHECKED dq_status read_ahead_start(const struct parquet_file *file, const bool *wanted,
                                      size_t threads, struct read_ahead **out,
                                      struct dq_error *err);

/* Like page_read_body, but `*out` is the kept page if there is one, and else the contents of
 * `space`. A damaged page is never kept, so no message depends on the threads. */
DQ_CHECKED dq_status read_ahead_body(struct page_input *input, const struct page_header *header,
                                     enum codec codec, struct buffer *space, struct bytes *out,
                                     struct dq_error *err);

/* Ends the threads and frees the pages. Takes NULL. */
void read_ahead_stop(struct read_ahead *ahead);
