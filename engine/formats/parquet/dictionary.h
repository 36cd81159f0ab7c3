/* A chunk's dictionary. A large one is decoded once for all the threads that read its chunk. */
#pragma once

#include <pthread.h>

#include "engine/formats/parquet/outsized.h"

/* Zeroed, it is empty. */
struct dictionary {
    struct vector vector;
    struct buffer page, values;
};

/* The large dictionaries of one file that are in use. */
struct dictionary_shelf {
    pthread_mutex_t lock;
    struct shared_dictionary *first;
    size_t held_limit; /* bytes of a page; one that has more is outsized */
};

/* One reader's dictionary. Zeroed, it has none. */
struct dictionary_hold {
    const struct vector *vector; /* NULL if it has none, or if it is outsized */
    struct outsized *outsized;
    struct dictionary own;
    struct shared_dictionary *shared;
};

/* `header` is that of the first page of `chunk`. */
DQ_CHECKED dq_status dictionary_take(struct dictionary_hold *hold, struct page_input *input,
                                     const struct leaf *leaf, const struct column_chunk *chunk,
                                     const struct page_header *header, struct dq_error *err);

/* Keeps the buffers for the next. */
void dictionary_drop(struct dictionary_hold *hold);
void dictionary_free(struct dictionary_hold *hold);
