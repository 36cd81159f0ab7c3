#include "engine/formats/parquet/write_dictionary.h"

#include <stdlib.h>

#include "model/base/hash.h"

enum { LEAST_SLOTS = 256 };

static struct bytes entry_of(const struct codebook *book, size_t code)
{
    const char *start = book->plain.data + ((const size_t *)book->starts.data)[code];
    uint32_t size = 0;
    memcpy(&size, start, sizeof size);
    return (struct bytes){start + sizeof size, size};
}

static uint32_t *find_slot(const struct codebook *book, struct bytes value)
{
    for (size_t at = hash_bytes(value);; at++) {
        uint32_t *slot = &book->slots[at & (book->n_slots - 1)];
        if (*slot == 0 || bytes_equal(entry_of(book, *slot - 1), value))
            return slot;
    }
}

static bool grow(struct codebook *book)
{
    free(book->slots);
    book->n_slots = DQ_MAX(book->n_slots * 2, (size_t)LEAST_SLOTS);
    book->slots = calloc(book->n_slots, sizeof *book->slots);
    for (uint32_t code = 0; book->slots && code < codebook_count(book); code++)
        *find_slot(book, entry_of(book, code)) = code + 1;
    book->plain.failed |= !book->slots;
    return book->slots != NULL;
}

static uint32_t code_of(struct codebook *book, struct bytes value)
{
    if (book->plain.failed || (codebook_count(book) >= book->n_slots / 2 && !grow(book)))
        return 0;
    uint32_t *slot = find_slot(book, value), size = (uint32_t)value.size;
    if (*slot == 0) {
        buffer_append(&book->starts, &book->plain.size, sizeof book->plain.size);
        buffer_append(&book->plain, &size, sizeof size);
        buffer_append(&book->plain, value.data, value.size);
        book->plain.failed |= book->starts.failed;
        *slot = (uint32_t)codebook_count(book);
    }
    return *slot - 1;
}

void codebook_encode(struct codebook *book, const struct vector *vector, const uint32_t *rows,
                     size_t count, uint32_t *codes)
{
    if (!vector->dictionary || vector->dictionary->length > BATCH_ROWS) {
        for (size_t i = 0; i < count; i++)
            codes[i] = code_of(book, vector->texts[rows[i]]);
        return;
    }
    uint32_t known[BATCH_ROWS]; /* for each of the vector's codes: ours + 1, or 0 */
    memset(known, 0, vector->dictionary->length * sizeof *known);
    for (size_t i = 0; i < count; i++) {
        uint32_t *ours = &known[vector->codes[rows[i]]];
        if (*ours == 0)
            *ours = code_of(book, vector->texts[rows[i]]) + 1;
        codes[i] = *ours - 1;
    }
}

void codebook_adopt(struct codebook *book, const struct codebook *from, uint32_t *codes,
                    size_t count)
{
    uint32_t *ours = calloc(codebook_count(from) + 1, sizeof *ours);
    book->plain.failed |= !ours;
    for (size_t code = 0; ours && code < codebook_count(from); code++)
        ours[code] = code_of(book, entry_of(from, code));
    for (size_t i = 0; ours && i < count; i++)
        codes[i] = ours[codes[i]];
    free(ours);
}

void codebook_free(struct codebook *book)
{
    buffer_free(&book->plain);
    buffer_free(&book->starts);
    free(book->slots);
    *book = (struct codebook){0};
}
