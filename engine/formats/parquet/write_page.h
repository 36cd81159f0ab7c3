/* Gathering one leaf's levels and values, and compressing them into pages. */
#pragma once

#include "engine/batch/vector.h"
#include "engine/formats/parquet/write_dictionary.h"
#include "engine/formats/parquet/write_schema.h"

struct leaf_writer {
    struct written_type written;
    const char **path; /* the names of the elements that lead to it */
    size_t path_length;
    uint8_t greatest_repetition, greatest_definition;
    bool is_coded; /* its values are uint32_t codes of `book` */
    struct codebook book;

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

/* Of all its pages. A dictionary's own has the same name in version 1 of the format. */
static inline enum encoding leaf_writer_encoding(const struct leaf_writer *leaf)
{
    return leaf->is_coded ? ENCODING_PLAIN_DICTIONARY : ENCODING_PLAIN;
}

/* Adds the values, none of them null, in the rows `rows[0..count)` of `vector`. */
DQ_CHECKED dq_status leaf_writer_add_values(struct leaf_writer *leaf, const struct vector *vector,
                                            const uint32_t *rows, size_t count,
                                            struct dq_error *err);

/* The size of the page in the making. */
size_t leaf_writer_pending(const struct leaf_writer *leaf);

/* Moves that page, if it has any entries, to `leaf->pages`. */
DQ_CHECKED dq_status leaf_writer_end_page(struct leaf_writer *leaf, struct page_packer *packer,
                                          struct dq_error *err);

/* Moves all that `from` holds to the end of `leaf`. If it is coded, it must have no pages. */
DQ_CHECKED dq_status leaf_writer_take(struct leaf_writer *leaf, struct leaf_writer *from,
                                      struct page_packer *packer, struct dq_error *err);

/* Makes a coded leaf's dictionary the only page of `out`, an empty leaf. */
DQ_CHECKED dq_status leaf_writer_end_dictionary(struct leaf_writer *leaf, struct leaf_writer *out,
                                                struct page_packer *packer, struct dq_error *err);

/* Lets go of the finished pages, and of the dictionary. */
void leaf_writer_drop_pages(struct leaf_writer *leaf);

void leaf_writer_free(struct leaf_writer *leaf);
void page_packer_free(struct page_packer *packer);
