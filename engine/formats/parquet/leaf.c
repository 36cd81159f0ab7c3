#include "engine/formats/parquet/leaf.h"

#include "engine/formats/parquet/codings.h"

enum { NEAR_ENTRIES = 1 << 16 }; /* the texts of more are seldom in the cache when a rule asks */

/* The part of a batch that comes from one page. */
struct stretch {
    size_t length, present; /* values, and those of them that are not null */
    uint8_t *valid;
};

/* Moves the `present` values at the front to their rows, and zeroes the others. Inlined, so that
 * `size` is a constant. */
static inline __attribute__((always_inline)) void spread_sized(char *values, size_t size,
                                                               struct stretch stretch)
{
    static const char zeros[sizeof(wide_int)];
    for (size_t row = stretch.length, left = stretch.present; row > left;) {
        uint8_t valid = stretch.valid[--row];
        left -= valid;
        memmove(values + row * size, valid ? values + left * size : zeros, size);
    }
}

static void spread(void *values, size_t size, struct stretch stretch)
{
    if (size == 1)
        spread_sized(values, 1, stretch);
    else if (size == 4)
        spread_sized(values, 4, stretch);
    else if (size == 8)
        spread_sized(values, 8, stretch);
    else
        spread_sized(values, 16, stretch);
}

static void look_up(const char *restrict dictionary, size_t size, const uint32_t *codes,
                    size_t count, char *restrict out)
{
    if (size == 8) {
        for (size_t i = 0; i < count; i++)
            memcpy(out + i * 8, dictionary + (size_t)codes[i] * 8, 8);
    } else {
        for (size_t i = 0; i < count; i++)
            memcpy(out + i * 16, dictionary + (size_t)codes[i] * 16, 16);
    }
}

static dq_status read_codes(struct leaf_reader *reader, struct stretch stretch, size_t size,
                            void *out, struct dq_error *err)
{
    const struct dictionary_hold *dictionary = &reader->pages.dictionary;
    uint32_t *codes = buffer_extend(&reader->codes, stretch.length * sizeof *codes);
    if (!codes)
        return dq_no_memory(err);
    size_t entries = dictionary->outsized ? outsized_entries(dictionary->outsized)
                     : dictionary->vector ? dictionary->vector->length
                                          : 0;
    if (entries == 0)
        return dq_fail(err, "the page refers to a dictionary that is missing");
    if (!runs_read(&reader->pages.runs, stretch.present, (uint32_t)entries - 1, codes))
        return dq_fail(err, "the page's dictionary codes are damaged");
    if (reader->scouts_for)
        excerpt_want(reader->scouts_for, codes, stretch.present);
    if (reader->needs_no_values) {
        memset(out, 0, stretch.length * size);
        return DQ_OK;
    }
    if (dictionary->outsized && !excerpt_recode(&reader->excerpt, codes, stretch.present))
        return dq_fail(err, "the file changed while it was read");
    spread(codes, sizeof *codes, stretch);
    look_up(dictionary->outsized ? reader->excerpt.values.data : dictionary->vector->values, size,
            codes, stretch.length, out);
    bool is_far = entries > NEAR_ENTRIES && type_storage(reader->pages.leaf->type) == STORAGE_BYTES;
    for (const struct bytes *text = out; is_far && text < (struct bytes *)out + stretch.length;
         text++) {
        __builtin_prefetch(text->data);
        __builtin_prefetch(text->data + text->size);
    }
    return DQ_OK;
}

static dq_status read_values(struct leaf_reader *reader, struct stretch stretch,
                             struct dq_error *err)
{
    struct chunk_reader *pages = &reader->pages;
    size_t size = storage_size(type_storage(pages->leaf->type));
    void *out = buffer_extend(&reader->values, stretch.length * size);
    if (!out)
        return dq_no_memory(err);
    if (size == 0) { /* type Null, whatever the levels say */
        memset(stretch.valid, 0, stretch.length);
        return DQ_OK;
    }
    if (pages->kind == VALUES_CODES && stretch.present > 0)
        return read_codes(reader, stretch, size, out, err);
    reader->is_all_codes &= stretch.length == 0;
    if (pages->kind != VALUES_BOOLEANS)
        DQ_TRY(plain_take(pages->leaf, &pages->plain, stretch.present, out, err));
    else if (!runs_read_bytes(&pages->runs, stretch.present, 1, out))
        return dq_fail(err, TOO_FEW_VALUES);
    spread(out, size, stretch);
    return DQ_OK;
}

/* A column of one leaf has the definition levels 0 and 1 only, which are its mask. */
static bool read_flat_levels(struct chunk_reader *pages, struct stretch *stretch)
{
    if (pages->leaf->levels.defined == 0 ||
        runs_skip_repeated(&pages->definitions, stretch->length, 1)) {
        memset(stretch->valid, 1, stretch->length);
        return true;
    }
    if (!runs_read_bytes(&pages->definitions, stretch->length, 1, stretch->valid))
        return false;
    stretch->present = mask_count(stretch->valid, stretch->length);
    return true;
}

/* Entries that stand for an empty or null list are no values of the leaf. */
static bool read_nested_levels(struct chunk_reader *pages, uint8_t *definitions,
                               struct stretch *stretch)
{
    struct levels levels = pages->leaf->levels;
    size_t entries = stretch->length, length = 0;
    if (levels.defined == 0)
        memset(definitions, 0, entries);
    else if (!runs_read_bytes(&pages->definitions, entries, levels.defined, definitions))
        return false;
    for (size_t i = 0; i < entries; i++) {
        stretch->valid[length] = definitions[i] == levels.defined;
        length += definitions[i] >= levels.exists;
    }
    stretch->length = length;
    stretch->present = mask_count(stretch->valid, length);
    return true;
}

static dq_status read_entries(struct leaf_reader *reader, size_t entries, struct dq_error *err)
{
    struct chunk_reader *pages = &reader->pages;
    if (reader->entries + entries > ENTRY_LIMIT)
        return dq_fail(err, "a few rows have more than %d list elements", ENTRY_LIMIT);
    struct stretch stretch = {entries, entries, buffer_extend(&reader->valid, entries)};
    uint8_t *definitions =
        reader->keeps_levels ? buffer_extend(&reader->definitions, entries) : NULL;
    if (pages->leaf->levels.repetition > 0) {
        buffer_append(&reader->repetitions, pages->repetitions, entries);
        pages->repetitions += entries;
    }
    if (!stretch.valid || reader->definitions.failed || reader->repetitions.failed)
        return dq_no_memory(err);
    if (definitions ? !read_nested_levels(pages, definitions, &stretch)
                    : !read_flat_levels(pages, &stretch))
        return dq_fail(err, DAMAGED_LEVELS);
    reader->valid.size -= entries - stretch.length;
    reader->has_nulls |= stretch.present < stretch.length;
    reader->entries += entries;
    pages->entries -= entries;
    return read_values(reader, stretch, err);
}

/* Copies the batch's text out of the page that is about to be replaced. */
static dq_status keep_texts(struct leaf_reader *reader, struct arena *scratch, struct dq_error *err)
{
    struct bytes *texts = (struct bytes *)reader->values.data;
    size_t total = 0;
    for (size_t i = reader->first_in_page; i < reader->valid.size; i++)
        total += texts[i].size;
    char *copy = arena_alloc_raw(scratch, total, 1);
    if (!copy)
        return dq_no_memory(err);
    for (size_t i = reader->first_in_page; i < reader->valid.size; i++) {
        struct bytes text = texts[i];
        texts[i].data = copy;
        bytes_take(&text, copy, text.size);
        copy += texts[i].size;
    }
    return DQ_OK;
}

static dq_status turn_page(struct leaf_reader *reader, struct page_input *input,
                           struct arena *scratch, struct dq_error *err)
{
    size_t skip = 0;
    if (type_storage(reader->pages.leaf->type) == STORAGE_BYTES &&
        reader->pages.kind == VALUES_PLAIN)
        DQ_TRY(keep_texts(reader, scratch, err));
    reader->first_in_page = reader->valid.size;
    return chunk_reader_next_page(&reader->pages, input, &skip, err);
}

/* How many of the page's entries come before row `*rows` + 1 starts. Takes off the rows begun. */
static size_t count_entries(const struct chunk_reader *pages, size_t *rows)
{
    size_t entries = 0, left = *rows;
    if (pages->leaf->levels.repetition == 0) {
        entries = DQ_MIN(left, pages->entries);
        left -= entries;
    } else {
        for (; entries < pages->entries && (left > 0 || pages->repetitions[entries]); entries++)
            left -= pages->repetitions[entries] == 0;
    }
    *rows = left;
    return entries;
}

static void start_batch(struct leaf_reader *reader)
{
    reader->entries = reader->first_in_page = 0;
    reader->repetitions.size = reader->definitions.size = 0;
    reader->values.size = reader->valid.size = reader->codes.size = 0;
    reader->has_nulls = reader->pages.leaf->type->id == TYPE_NULL;
    reader->is_all_codes = true;
}

/* Results kept for a long list of entries that seldom repeat cost more than they save. */
static bool dictionary_saves_work(const struct chunk_reader *pages)
{
    if (!pages->dictionary.vector)
        return false;
    size_t length = pages->dictionary.vector->length;
    return length <= BATCH_ROWS || (int64_t)length <= pages->chunk->entries / 4;
}

static void finish_batch(struct leaf_reader *reader)
{
    const struct type *type = reader->pages.leaf->type;
    reader->vector =
        (struct vector){.type = type,
                        .length = reader->valid.size,
                        .valid = reader->has_nulls ? (uint8_t *)reader->valid.data : NULL,
                        .values = reader->values.data};
    if (reader->is_all_codes && reader->codes.size > 0 && type_is_text(type) &&
        dictionary_saves_work(&reader->pages)) {
        reader->vector.dictionary = reader->pages.dictionary.vector;
        reader->vector.codes = (const uint32_t *)reader->codes.data;
        reader->vector.dictionary_id = reader->dictionary_id;
    }
}

/* Reads `rows` rows, but not the dictionary's values for them. Resets `scratch`. */
static dq_status pass_rows(struct leaf_reader *reader, struct page_input *input,
                           struct arena *scratch, size_t rows, struct dq_error *err)
{
    enum { STEP = 1024 };
    dq_status rc = DQ_OK;
    reader->needs_no_values = true;
    for (; rc == DQ_OK && rows > 0; rows -= DQ_MIN(rows, STEP)) {
        arena_reset(scratch);
        rc = leaf_reader_read(reader, input, scratch, DQ_MIN(rows, STEP), err);
    }
    reader->needs_no_values = false;
    return rc;
}

/* A scout goes ahead of the reader, from its place and with its dictionary, to see which entries
 * the next rows use. */
static dq_status renew_excerpt(struct leaf_reader *reader, struct page_input *input, size_t least,
                               struct dq_error *err)
{
    struct outsized *outsized = reader->pages.dictionary.outsized;
    size_t most = outsized_entries_in(outsized, input->shelf->held_limit / 2);
    size_t rows = DQ_MAX(DQ_MIN(reader->rows_wanted, most), least);
    struct arena scratch = {0};
    struct leaf_reader scout = {.pages = chunk_reader_borrow(&reader->pages),
                                .keeps_levels = reader->keeps_levels,
                                .scouts_for = &reader->excerpt};
    DQ_TRY(excerpt_restart(&reader->excerpt, outsized, err));
    dq_status rc = pass_rows(&scout, input, &scratch, rows, err);
    if (rc != DQ_OK)
        reader->pages.page_start = scout.pages.page_start;
    bool is_last = scout.pages.entries == 0 && scout.pages.entries_ahead == 0;
    leaf_reader_free(&scout);
    arena_free(&scratch);
    DQ_TRY(rc);
    reader->rows_excerpted = rows;
    rc = excerpt_fetch(&reader->excerpt, outsized, input, is_last, err);
    if (rc != DQ_OK)
        reader->pages.page_start = reader->pages.chunk->start;
    return rc;
}

void leaf_reader_start(struct leaf_reader *reader, const struct column_chunk *chunk)
{
    chunk_reader_start(&reader->pages, chunk);
    reader->rows_excerpted = 0;
    /* An address also tells it from the dictionaries of a folder's other files. */
    reader->dictionary_id = (uintptr_t)chunk;
}

dq_status leaf_reader_read(struct leaf_reader *reader, struct page_input *input,
                           struct arena *scratch, size_t rows, struct dq_error *err)
{
    struct chunk_reader *pages = &reader->pages;
    bool in_list = pages->leaf->levels.repetition > 0;
    start_batch(reader);
    if (rows > 0 && pages->entries == 0)
        DQ_TRY(turn_page(reader, input, scratch, err));
    if (pages->dictionary.outsized && !reader->needs_no_values) {
        if (reader->rows_excerpted < rows)
            DQ_TRY(renew_excerpt(reader, input, rows, err));
        reader->rows_excerpted -= rows;
    }
    /* A list may go on in the next page. */
    while (rows > 0 || (in_list && pages->entries == 0 && pages->entries_ahead > 0)) {
        if (pages->entries == 0)
            DQ_TRY(turn_page(reader, input, scratch, err));
        if (in_list && reader->entries == 0 && pages->repetitions[0] != 0)
            return dq_fail(err, DAMAGED_LEVELS);
        DQ_TRY(read_entries(reader, count_entries(pages, &rows), err));
    }
    finish_batch(reader);
    return DQ_OK;
}

dq_status leaf_reader_skip(struct leaf_reader *reader, struct page_input *input,
                           struct arena *scratch, size_t rows, struct dq_error *err)
{
    struct chunk_reader *pages = &reader->pages;
    reader->rows_excerpted -= DQ_MIN(reader->rows_excerpted, rows);
    /* Within a list, a page's header does not tell its rows. */
    if (pages->leaf->levels.repetition == 0 && rows >= pages->entries) {
        rows -= pages->entries;
        DQ_TRY(chunk_reader_next_page(pages, input, &rows, err));
    }
    return pass_rows(reader, input, scratch, rows, err);
}

void leaf_reader_free(struct leaf_reader *reader)
{
    chunk_reader_free(&reader->pages);
    buffer_free(&reader->repetitions);
    buffer_free(&reader->definitions);
    buffer_free(&reader->values);
    buffer_free(&reader->valid);
    buffer_free(&reader->codes);
    excerpt_free(&reader->excerpt);
}
