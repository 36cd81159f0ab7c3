#include "engine/formats/parquet/chunk.h"

#include "engine/formats/parquet/codings.h"
#include "engine/formats/parquet/read_ahead.h"

void chunk_reader_start(struct chunk_reader *reader, const struct column_chunk *chunk)
{
    reader->chunk = chunk;
    reader->page_start = reader->next_page = chunk->start;
    reader->entries_ahead = chunk->entries;
    reader->entries = 0;
    dictionary_drop(&reader->dictionary);
}

struct chunk_reader chunk_reader_borrow(const struct chunk_reader *reader)
{
    struct chunk_reader copy = *reader;
    copy.dictionary = (struct dictionary_hold){.vector = reader->dictionary.vector,
                                               .outsized = reader->dictionary.outsized};
    copy.page = copy.transcoded = copy.repetition_levels = (struct buffer){0};
    return copy;
}

static dq_status load_dictionary(struct chunk_reader *reader, struct page_input *input,
                                 const struct page_header *header, struct dq_error *err)
{
    const struct leaf *leaf = reader->leaf;
    if (leaf->type->id == TYPE_NULL)
        return DQ_OK;
    if (reader->page_start != reader->chunk->start || leaf->physical == PHYSICAL_BOOLEAN ||
        (header->encoding != ENCODING_PLAIN && header->encoding != ENCODING_PLAIN_DICTIONARY))
        return dq_fail(err, "the dictionary page is out of place or has an unknown encoding");
    return dictionary_take(&reader->dictionary, input, leaf, reader->chunk, header, err);
}

static bool take_part(struct bytes *from, size_t size, struct bytes *part)
{
    *part = (struct bytes){from->data, size};
    return bytes_skip(from, size);
}

static bool take_sized_runs(struct bytes *from, unsigned width, struct runs *out)
{
    uint32_t size = 0;
    *out = runs_of((struct bytes){0}, width);
    return bytes_take(from, &size, sizeof size) && take_part(from, size, &out->rest);
}

static bool take_levels(struct bytes *body, const struct page_header *header, int64_t encoding,
                        size_t size, uint8_t greatest, struct runs *out)
{
    unsigned width = bit_width(greatest);
    *out = runs_of((struct bytes){0}, width);
    if (header->kind == PAGE_DATA_V2)
        return take_part(body, size, &out->rest);
    if (greatest == 0)
        return true;
    if (encoding == ENCODING_RLE)
        return take_sized_runs(body, width, out);
    struct bytes packed;
    bool taken = take_part(body, (header->entries * width + 7) / 8, &packed);
    *out = runs_of_packed(packed, width, true);
    return taken && encoding == ENCODING_BIT_PACKED;
}

/* Repetition levels are decoded at once, because a batch must look ahead for the end of a row. */
static dq_status start_levels(struct chunk_reader *reader, const struct page_header *header,
                              struct bytes *body, struct dq_error *err)
{
    struct levels greatest = reader->leaf->levels;
    struct runs repetitions;
    if (!take_levels(body, header, header->repetition_encoding, header->repetition_size,
                     greatest.repetition, &repetitions) ||
        !take_levels(body, header, header->definition_encoding, header->definition_size,
                     greatest.defined, &reader->definitions))
        return dq_fail(err, DAMAGED_LEVELS);
    if (greatest.repetition == 0)
        return DQ_OK;
    if (header->entries > ENTRY_LIMIT)
        return dq_fail(err, "the page has more than %d list elements", ENTRY_LIMIT);
    reader->repetition_levels.size = 0;
    uint8_t *levels = buffer_extend(&reader->repetition_levels, header->entries);
    if (!levels)
        return dq_no_memory(err);
    reader->repetitions = levels;
    bool sound = runs_read_bytes(&repetitions, header->entries, greatest.repetition, levels);
    return sound ? DQ_OK : dq_fail(err, DAMAGED_LEVELS);
}

/* A page of nulls may have no bytes of values at all, so a lack of them shows only on reading. */
static dq_status start_values(struct chunk_reader *reader, const struct page_header *header,
                              struct bytes body, struct dq_error *err)
{
    int64_t encoding = header->encoding;
    bool is_boolean = reader->leaf->physical == PHYSICAL_BOOLEAN;
    reader->kind = is_boolean ? VALUES_BOOLEANS : VALUES_PLAIN;
    if (encoding == ENCODING_PLAIN) {
        reader->plain = body;
        reader->runs = runs_of_packed(body, 1, false);
    } else if (encoding == ENCODING_RLE && is_boolean) {
        if (!take_sized_runs(&body, 1, &reader->runs))
            reader->runs = (struct runs){0};
    } else if (encoding == ENCODING_RLE_DICTIONARY || encoding == ENCODING_PLAIN_DICTIONARY) {
        uint8_t width = 0;
        if (bytes_take(&body, &width, 1) && width > 32)
            return dq_fail(err, "the page's dictionary codes are said to have %d bits", width);
        reader->kind = VALUES_CODES;
        reader->runs = runs_of(body, width);
    } else {
        reader->runs = (struct runs){0};
        DQ_TRY(transcode_to_plain(reader->leaf, encoding, body, header->entries,
                                  &reader->transcoded, err));
        reader->plain = buffer_bytes(&reader->transcoded);
    }
    return DQ_OK;
}

static dq_status load_page(struct chunk_reader *reader, struct page_input *input,
                           const struct page_header *header, struct dq_error *err)
{
    struct bytes body;
    DQ_TRY(read_ahead_body(input, header, reader->chunk->codec, &reader->page, &body, err));
    DQ_TRY(start_levels(reader, header, &body, err));
    DQ_TRY(start_values(reader, header, body, err));
    reader->entries = header->entries;
    return DQ_OK;
}

dq_status chunk_reader_next_page(struct chunk_reader *reader, struct page_input *input,
                                 size_t *skip, struct dq_error *err)
{
    while (reader->entries_ahead > 0 && reader->next_page < reader->chunk->end) {
        struct page_header header;
        if (reader->next_page == reader->chunk->start)
            blob_expect(input->file->blob, reader->next_page,
                        reader->chunk->end - reader->next_page);
        reader->page_start = reader->next_page;
        DQ_TRY(page_read_header(input, reader->page_start, &header, err));
        reader->next_page = header.body_start + (int64_t)header.stored_size;
        if (header.kind == PAGE_DICTIONARY) {
            DQ_TRY(load_dictionary(reader, input, &header, err));
            continue;
        }
        if ((int64_t)header.entries > reader->entries_ahead)
            return dq_fail(err, "the pages have more values than the footer says");
        reader->entries_ahead -= (int64_t)header.entries;
        if (header.entries > *skip)
            return load_page(reader, input, &header, err);
        *skip -= header.entries;
    }
    return dq_fail(err, "the pages have fewer values than the footer says");
}

void chunk_reader_free(struct chunk_reader *reader)
{
    dictionary_free(&reader->dictionary);
    buffer_free(&reader->page);
    buffer_free(&reader->transcoded);
    buffer_free(&reader->repetition_levels);
}
