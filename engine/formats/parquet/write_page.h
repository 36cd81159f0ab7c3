/* Gathering one leaf's levels and values, and compressing them into pages. */
#pragma once

#include "engine/batch/vector.h"
#include "engine/formats/parquet/write_schema.h"

struct leaf_writer {
    struct written_type written;
    const char **path; /* the names of the elements that lead to it */
    size_t path_length;
    uint8_t greatest_repetition, greatest_definition;

    /* The page in the making. Levels and booleans take a byte each. */
    struct buffer repetitions, definitions, values;

    /* The finished pages of the row group. */
    struct buffer pages;
    int64_t entries, plain_size;
};

/* What serves page after page. A zeroed one is ready. */
struct page_packer {
    struct ZSTD_CCtx_s *zstd;
    struct buffer plain, stored;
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

void leaf_writer_free(struct leaf_writer *leaf);
void page_packer_free(struct page_packer *packer);
