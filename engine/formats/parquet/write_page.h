/* Gathering one leaf's levels and values, and compressing them into pages. */
#pragma once

#include "engine/batch/vector.h"
#include "engine/formats/parquet/write_schema.h"

struct leaf_writer {
    struct written_type written;
    const char **path; /* the names of the elements that lead to it */
    size_t path_length;
    uint8_t greatest_repetition, greatest_definition;

    /* The page in the making. Levels and booleans take a byte each. Byte arrays follow each other
     * in `values`, and have their `sizes` as uint32_t. */
    struct buffer repetitions, definitions, values, sizes;

    /* The finished pages of the row group. */
    struct buffer pages;
    int64_t entries, plain_size;
    unsigned encodings; /* a bit for each that their values have */
};

/* What serves page after page. A zeroed one is ready. */
struct page_packer {
    struct ZSTD_CCtx_s *zstd;
    struct buffer plain, stored;
    bool tries_deltas; /* otherwise every page is PLAIN */
};

/* Adds the values, none of them null, in the rows `rows[0..count)` of `vector`. */
DQ_CHECKED dq_status leaf_writer_add_values(struct leaf_writer *leaf, const struct vector *vector,
                                            const uint32_t *rows, size_t count,
                                            struct dq_error *err);

/* The size of the page in the making. */
size_t leaf_writer_pending(const struct leaf_writer *leaf);

/* Moves that page, if it has any entries, to `leaf->pages`. */
DQ_CHECKED dq_status leaf_writer_end_page(struct leaf_writer *leaf, struct page_packer *packer,
                                          struct dq_error *err);

/* Moves all that `from` holds to the end of `leaf`. */
DQ_CHECKED dq_status leaf_writer_take(struct leaf_writer *leaf, struct leaf_writer *from,
                                      struct page_packer *packer, struct dq_error *err);

/* Lets go of the finished pages. */
void leaf_writer_drop_pages(struct leaf_writer *leaf);

void leaf_writer_free(struct leaf_writer *leaf);
void page_packer_free(struct page_packer *packer);

/* Appends `count` integers, at least one, of `width` bytes, 4 or 8, as DELTA_BINARY_PACKED. */
void delta_put(struct buffer *out, const char *values, size_t width, size_t count);
