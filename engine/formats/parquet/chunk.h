/* A reader's way through the pages of a chunk: the dictionary, and one data page at a time. */
#pragma once

#include "engine/formats/parquet/dictionary.h"
#include "engine/formats/parquet/rle.h"

/* No more of a list's entries are held at once, in a page or in a batch. */
enum { ENTRY_LIMIT = 1 << 27 };

#define DAMAGED_LEVELS "the page's levels are damaged"

enum page_values { VALUES_PLAIN, VALUES_CODES, VALUES_BOOLEANS };

struct chunk_reader {
    const struct leaf *leaf;
    const struct column_chunk *chunk;
    int64_t page_start, next_page;
    int64_t entries_ahead; /* in the pages after this one */

    struct dictionary_hold dictionary;

    /* What is left of the current page. */
    size_t entries;
    const uint8_t *repetitions; /* for a leaf within a list */
    struct runs definitions;
    enum page_values kind;
    struct bytes plain;
    struct runs runs; /* codes or booleans */
    struct buffer page, transcoded, repetition_levels;
};

/* Moves to the start of `chunk`, and keeps the buffers. */
void chunk_reader_start(struct chunk_reader *reader, const struct column_chunk *chunk);

/* A reader that goes on from the same place, with buffers of its own. It is good for as long as
 * `reader` stays where it is. */
struct chunk_reader chunk_reader_borrow(const struct chunk_reader *reader);

/* Loads the next page that has entries. First it passes over whole pages, by their headers alone,
 * as long as they fit within `*skip` entries, and takes those off. */
DQ_CHECKED dq_status chunk_reader_next_page(struct chunk_reader *reader, struct page_input *input,
                                            size_t *skip, struct dq_error *err);

void chunk_reader_free(struct chunk_reader *reader);
