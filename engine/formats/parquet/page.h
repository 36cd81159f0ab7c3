/* Reading a chunk's pages from the file, one at a time. */
#pragma once

#include "engine/formats/parquet/codec.h"
#include "engine/formats/parquet/footer.h"

/* One thread's way into a file, shared by all its columns. */
struct page_input {
    const struct parquet_file *file;
    struct dictionary_shelf *shelf;
    struct read_ahead *ahead; /* or NULL */
    struct blob_reader reader;
    struct buffer stored;
    struct buffer passing; /* for a page that is not needed once it is decoded */
    struct decompressor decompressor;
};

/* Gives up its buffers, after a page that needed more room than others are likely to. */
void page_input_shrink(struct page_input *input);
void page_input_free(struct page_input *input);

struct page_header {
    int64_t kind; /* enum page_kind, or one that is newer */
    int64_t start, body_start;
    size_t stored_size, plain_size;
    bool has_checksum, is_compressed;
    uint32_t checksum;
    size_t entries;
    int64_t encoding;
    int64_t repetition_encoding, definition_encoding; /* version 1 */
    size_t repetition_size, definition_size;          /* version 2 */
};

DQ_CHECKED dq_status page_read_header(struct page_input *input, int64_t start,
                                      struct page_header *out, struct dq_error *err);

DQ_CHECKED dq_status page_check_size(const struct page_header *header, struct dq_error *err);

#define WRONG_CHECKSUM "the page does not match its checksum"

/* Replaces the contents of `out` with the page, checked and decompressed, and pads it. */
DQ_CHECKED dq_status page_read_body(struct page_input *input, const struct page_header *header,
                                    enum codec codec, struct buffer *out, struct dq_error *err);
