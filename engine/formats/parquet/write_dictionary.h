/* The distinct byte arrays of a leaf, with codes from 0 in the order in which they first came. */
#pragma once

#include "engine/batch/vector.h"

/* A zeroed one is empty. A failed allocation sets `plain.failed`, and codes then mean nothing. */
struct codebook {
    struct buffer plain;  /* the entries, as a dictionary page has them */
    struct buffer starts; /* a size_t for each: its place in `plain` */
    uint32_t *slots;      /* a code + 1, or 0 */
    size_t n_slots;
};

static inline size_t codebook_count(const struct codebook *book)
{
    return book->starts.size / sizeof(size_t);
}

/* About the memory that it takes. */
static inline size_t codebook_size(const struct codebook *book)
{
    return book->plain.size + book->starts.size + book->n_slots * sizeof *book->slots;
}

/* Writes the codes of the rows `rows[0..count)` of `vector`, none of them null. */
void codebook_encode(struct codebook *book, const struct vector *vector, const uint32_t *rows,
                     size_t count, uint32_t *codes);

/* Changes `count` codes of `from` into those of `book`. */
void codebook_adopt(struct codebook *book, const struct codebook *from, uint32_t *codes,
                    size_t count);

/* Leaves it empty. */
void codebook_free(struct codebook *book);
