/* Reading a leaf in batches of whole rows, wherever its pages end. */
#pragma once

#include "engine/formats/parquet/chunk.h"

struct leaf_reader {
    struct chunk_reader pages;
    uint64_t dictionary_id;

    /* For an outsized dictionary. */
    size_t rows_wanted;    /* set by its user: how many it will go on to read */
    size_t rows_excerpted; /* the next so many have their entries in `excerpt` */
    struct excerpt excerpt;
    bool needs_no_values;       /* of codes; they are then zero */
    struct excerpt *scouts_for; /* optional, with that: where to want their entries */

    /* The last batch. */
    struct vector vector;
    size_t entries;
    bool keeps_levels; /* of every entry, to assemble the lists and structs above the leaf */
    struct buffer repetitions, definitions;
    struct buffer values, valid, codes;
    bool has_nulls, is_all_codes;
    size_t first_in_page; /* the values from here on came from the current page */
};

/* Moves to the start of `chunk`. */
void leaf_reader_start(struct leaf_reader *reader, const struct column_chunk *chunk);

/* Reads the next `rows` rows. The batch lasts until the next call or until `scratch` is reset. */
DQ_CHECKED dq_status leaf_reader_read(struct leaf_reader *reader, struct page_input *input,
                                      struct arena *scratch, size_t rows, struct dq_error *err);

/* Passes over `rows` rows, which are not the chunk's last. Resets `scratch`. */
DQ_CHECKED dq_status leaf_reader_skip(struct leaf_reader *reader, struct page_input *input,
                                      struct arena *scratch, size_t rows, struct dq_error *err);

void leaf_reader_free(struct leaf_reader *reader);
