/* Columns of a few thousand values: what every reader yields and every rule reads.
 *
 * The layout is Arrow's in spirit, with two changes that keep the kernels plain loops. A mask has a
 * byte a row, not a bit, so that compilers vectorise it. Text is a pointer and a size, so that it
 * stays where the page, the CSV block or the caller's frame has it. */
#pragma once

#include "model/base/json.h"
#include "model/schema/type.h"

/* No batch has more rows. A list's elements and a dictionary may be more. */
enum { BATCH_ROWS = 4096 };

/* A function that is also compiled for wider vector registers, and chosen when the program loads.
 * Sanitized builds, and so the tests, run the portable one. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) &&                            \
    !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define WIDE_REGISTERS __attribute__((target_clones("avx2", "default")))
#else
#define WIDE_REGISTERS
#endif

/* A vector only borrows. Its maker says for how long. */
struct vector {
    const struct type *type;
    size_t length;
    const uint8_t *valid; /* 1 for a value, 0 for null; NULL if no row is null. Set for type Null */

    /* By type_storage. A null row holds some harmless value: text there can be read. */
    union {
        const void *values;
        const uint8_t *booleans;
        const int64_t *ints;
        const wide_int *wides;
        const double *reals;
        const struct bytes *texts;
        const int64_t *offsets; /* length + 1: row i is children[0] from [i] up to [i + 1] */
    };
    const struct vector *children; /* a list's elements, or a struct's fields */

    /* An optional shortcut for text: where row i is valid, texts[i] is dictionary->texts[codes[i]],
     * and every code is in range. Costly work can then run once for each entry. Within one cursor,
     * equal `dictionary_id`s mean the same dictionary. */
    const struct vector *dictionary;
    const uint32_t *codes;
    uint64_t dictionary_id;

    /* Optional: 1 where the row is null because it could not be read or cast as `type`, and what
     * the source held in those rows. */
    const uint8_t *unreadable;
    const struct bytes *originals;
};

/* Consecutive rows of one piece of a source. */
struct batch {
    size_t rows;
    const struct vector *columns; /* one for each column; those not asked for are zeroed */
    size_t n_columns;

    /* Where a row can be found again: line or row `places[i]`, else `first_place + i`, from 1. */
    const char *file; /* NULL for a frame; lives as long as the source */
    bool places_are_lines;
    int64_t first_place;
    const int64_t *places;
};

static inline bool vector_is_null(const struct vector *vector, size_t row)
{
    return vector->valid && !vector->valid[row];
}

static inline int64_t batch_place(const struct batch *batch, size_t row)
{
    return batch->places ? batch->places[row] : batch->first_place + (int64_t)row;
}

/* Bytes for one value; 0 for STORAGE_NONE and STORAGE_STRUCT. */
size_t storage_size(enum storage storage);

size_t mask_count(const uint8_t *mask, size_t length);

/* Writes the positions of the mask's 1s to `rows` and returns how many there are. */
size_t mask_select(const uint8_t *mask, size_t length, uint32_t *rows);

/* `length` nulls of any type. */
DQ_CHECKED dq_status vector_nulls(struct arena *arena, const struct type *type, size_t length,
                                  struct vector *out, struct dq_error *err);

/* For the maker of a vector, of a row that is null. It borrows `original`. */
DQ_CHECKED dq_status vector_mark_unreadable(struct arena *arena, struct vector *vector, size_t row,
                                            struct bytes original, struct dq_error *err);

/* The rows `rows[0..count)` of `vector`. Its text is still borrowed. */
DQ_CHECKED dq_status vector_take(struct arena *arena, const struct vector *vector,
                                 const uint32_t *rows, size_t count, struct vector *out,
                                 struct dq_error *err);

/* Appends a value's bytes, the same for equal values of one type and never a prefix of another's.
 * Null equals null, NaN equals NaN, and -0.0 equals 0.0. */
void vector_encode(struct buffer *out, const struct vector *vector, size_t row);

/* Puts the encodings of row i of `count` of `vectors`, by their `positions`, before `rows[i]`, for
 * each of the `length` rows where `mask` is 1 (NULL: all). The results are in `arena`. */
DQ_CHECKED dq_status vectors_encode(struct arena *arena, const struct vector *vectors,
                                    const size_t *positions, size_t count, const uint8_t *mask,
                                    size_t length, struct bytes *rows, struct dq_error *err);

/* What comes before the elements of a list that is not null. */
void vector_encode_list_start(struct buffer *out, size_t length);

/* In place of a value: one that is `unreadable` once it is decoded. */
void vector_encode_unreadable(struct buffer *out, struct bytes original);

/* A vector of the values that vector_encode wrote at the start of each `encoded[i]`, which it moves
 * past them. Text points into the encodings. */
DQ_CHECKED dq_status vector_decode(struct arena *arena, const struct type *type,
                                   struct bytes *encoded, size_t count, struct vector *out,
                                   struct dq_error *err);

/* The same of `count` values that follow each other in `encoded`. */
DQ_CHECKED dq_status vector_decode_run(struct arena *arena, const struct type *type,
                                       struct bytes encoded, size_t count, struct vector *out,
                                       struct dq_error *err);

/* A value as JSON, owned by the caller; NULL if memory runs out. Numbers are exact, times are ISO
 * text (in UTC with Z if zoned), durations are as 1d12h, and Binary is hexadecimal. */
json_t *vector_to_json(const struct vector *vector, size_t row);

/* The same as compact JSON text. */
void vector_write_json(struct buffer *out, const struct vector *vector, size_t row);

/* A value that is not null as plain text: as vector_write_json, but text and times are bare. */
void vector_write_text(struct buffer *out, const struct vector *vector, size_t row);
