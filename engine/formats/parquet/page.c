#include "engine/formats/parquet/page.h"

#include <zlib.h>

#include "engine/formats/parquet/thrift.h"

/* A header is some dozens of bytes, unless it has the statistics of long values. */
enum { USUAL_HEADER = 256, HEADER_LIMIT = 16 << 20 };

void page_input_shrink(struct page_input *input)
{
    buffer_free(&input->stored);
    buffer_free(&input->passing);
}

void page_input_free(struct page_input *input)
{
    blob_reader_close(&input->reader);
    page_input_shrink(input);
    decompressor_free(&input->decompressor);
}

static dq_status read_bytes(struct page_input *input, int64_t start, size_t size,
                            struct buffer *out, struct dq_error *err)
{
    out->size = 0;
    char *space = buffer_reserve(out, size + PAGE_PADDING) ? buffer_extend(out, size) : NULL;
    if (!space)
        return dq_no_memory(err);
    return blob_read_at(&input->reader, start, space, size, err);
}

static bool get_size(const struct thrift_struct *fields, int field, size_t *out)
{
    *out = (size_t)thrift_number(fields, field, -1);
    return *out <= INT32_MAX;
}

static bool parse_details(const struct thrift_struct *fields, struct page_header *out)
{
    struct thrift_struct details;
    if (out->kind == PAGE_DATA_V2) {
        thrift_child(fields, HEADER_DATA_V2, &details);
        out->encoding = thrift_number(&details, V2_ENCODING, -1);
        out->is_compressed = thrift_number(&details, V2_IS_COMPRESSED, true);
        return get_size(&details, DATA_VALUES, &out->entries) &&
               get_size(&details, V2_REPETITION_SIZE, &out->repetition_size) &&
               get_size(&details, V2_DEFINITION_SIZE, &out->definition_size) &&
               out->repetition_size + out->definition_size <=
                   DQ_MIN(out->stored_size, out->plain_size);
    }
    if (out->kind != PAGE_DATA && out->kind != PAGE_DICTIONARY)
        return true;
    thrift_child(fields, out->kind == PAGE_DATA ? HEADER_DATA : HEADER_DICTIONARY, &details);
    out->encoding = thrift_number(&details, DATA_ENCODING, -1);
    out->definition_encoding = thrift_number(&details, DATA_DEFINITION_ENCODING, -1);
    out->repetition_encoding = thrift_number(&details, DATA_REPETITION_ENCODING, -1);
    return get_size(&details, DATA_VALUES, &out->entries);
}

static bool parse_header(const struct thrift_struct *fields, struct page_header *out)
{
    *out =
        (struct page_header){.kind = thrift_number(fields, HEADER_KIND, -1),
                             .has_checksum = fields->fields[HEADER_CHECKSUM].type != THRIFT_ABSENT,
                             .checksum = (uint32_t)thrift_number(fields, HEADER_CHECKSUM, 0),
                             .is_compressed = true};
    return out->kind >= 0 && get_size(fields, HEADER_STORED_SIZE, &out->stored_size) &&
           get_size(fields, HEADER_PLAIN_SIZE, &out->plain_size) && parse_details(fields, out);
}

dq_status page_read_header(struct page_input *input, int64_t start, struct page_header *out,
                           struct dq_error *err)
{
    size_t room = (size_t)(input->file->footer_start - start);
    for (size_t size = USUAL_HEADER; size <= HEADER_LIMIT; size *= 16) {
        DQ_TRY(read_bytes(input, start, DQ_MIN(size, room), &input->stored, err));
        struct bytes rest = buffer_bytes(&input->stored);
        struct thrift_struct fields;
        if (!thrift_take(&rest, &fields))
            continue;
        size_t header_size = input->stored.size - rest.size;
        if (!parse_header(&fields, out) || out->stored_size > room - header_size)
            break;
        out->start = start;
        out->body_start = start + (int64_t)header_size;
        return DQ_OK;
    }
    return dq_fail(err, "the page's header is damaged");
}

dq_status page_check_size(const struct page_header *header, struct dq_error *err)
{
    if (DQ_MAX(header->plain_size, header->stored_size) > PAGE_LIMIT)
        return dq_fail(err, "the page is larger than the limit of %d GiB", PAGE_LIMIT >> 30);
    return DQ_OK;
}

dq_status page_read_body(struct page_input *input, const struct page_header *header,
                         enum codec codec, struct buffer *out, struct dq_error *err)
{
    static const char padding[PAGE_PADDING];
    DQ_TRY(page_check_size(header, err));
    codec = header->is_compressed ? codec : CODEC_NONE;
    bool is_plain = codec == CODEC_NONE && header->stored_size == header->plain_size;
    struct buffer *first = is_plain ? out : &input->stored;
    DQ_TRY(read_bytes(input, header->body_start, header->stored_size, first, err));
    struct bytes stored = buffer_bytes(first);
    if (header->has_checksum &&
        crc32_z(0, (const Bytef *)stored.data, stored.size) != header->checksum)
        return dq_fail(err, WRONG_CHECKSUM);
    if (!is_plain) {
        size_t levels = header->repetition_size + header->definition_size; /* never compressed */
        out->size = 0;
        buffer_append(out, stored.data, levels);
        bytes_skip(&stored, levels);
        DQ_TRY(
            decompress(&input->decompressor, codec, stored, header->plain_size - levels, out, err));
    }
    buffer_append(out, padding, sizeof padding);
    out->size = header->plain_size;
    return buffer_status(out, err);
}
