#include "tests/support/crafted_parquet.h"

#include "engine/formats/parquet/thrift.h"

static void put_page(struct thrift_writer *out, const struct page *page)
{
    enum encoding levels = page->old_levels ? ENCODING_BIT_PACKED : ENCODING_RLE;
    int64_t size = (int64_t)page->body.size;
    *out = (struct thrift_writer){.out = out->out};
    thrift_put_number(out, HEADER_KIND, THRIFT_I32, page->kind);
    thrift_put_number(out, HEADER_PLAIN_SIZE, THRIFT_I32,
                      page->plain_size ? page->plain_size : size);
    thrift_put_number(out, HEADER_STORED_SIZE, THRIFT_I32, size);
    if (page->checksum)
        thrift_put_number(out, HEADER_CHECKSUM, THRIFT_I32, page->checksum);
    thrift_begin(out, page->kind == PAGE_DICTIONARY ? HEADER_DICTIONARY : HEADER_DATA);
    thrift_put_number(out, DATA_VALUES, THRIFT_I32, page->entries);
    thrift_put_number(out, DATA_ENCODING, THRIFT_I32, page->encoding);
    thrift_put_number(out, DATA_DEFINITION_ENCODING, THRIFT_I32, levels);
    thrift_put_number(out, DATA_REPETITION_ENCODING, THRIFT_I32, levels);
    thrift_end(out);
    thrift_end(out);
    buffer_append(&out->out, page->body.data, page->body.size);
}

static void put_node(struct thrift_writer *out, struct node node, enum physical physical)
{
    thrift_begin(out, THRIFT_ITEM);
    if (node.n_children == 0)
        thrift_put_number(out, ELEMENT_PHYSICAL, THRIFT_I32, physical);
    thrift_put_number(out, ELEMENT_REPETITION, THRIFT_I32, node.repetition);
    thrift_put_text(out, ELEMENT_NAME, node.name);
    thrift_put_number(out, ELEMENT_CHILDREN, THRIFT_I32, node.n_children);
    if (node.converted)
        thrift_put_number(out, ELEMENT_CONVERTED, THRIFT_I32, node.converted);
    if (node.logical) {
        thrift_begin(out, ELEMENT_LOGICAL);
        thrift_begin(out, node.logical);
        thrift_end(out);
        thrift_end(out);
    }
    thrift_end(out);
}

static void put_group(struct thrift_writer *out, const struct file *file, int64_t entries,
                      int64_t size)
{
    thrift_begin(out, THRIFT_ITEM);
    thrift_put_list(out, GROUP_CHUNKS, THRIFT_STRUCT, 1);
    thrift_begin(out, THRIFT_ITEM);
    thrift_begin(out, CHUNK_META);
    thrift_put_number(out, META_PHYSICAL, THRIFT_I32, file->physical);
    thrift_put_number(out, META_CODEC, THRIFT_I32, file->codec);
    thrift_put_number(out, META_VALUES, THRIFT_I64, file->entries ? file->entries : entries);
    thrift_put_number(out, META_PLAIN_SIZE, THRIFT_I64, size);
    thrift_put_number(out, META_STORED_SIZE, THRIFT_I64, size);
    thrift_put_number(out, META_DATA_OFFSET, THRIFT_I64, MAGIC_SIZE);
    thrift_end(out);
    thrift_end(out);
    thrift_put_number(out, GROUP_ROWS, THRIFT_I64, file->rows);
    thrift_end(out);
}

const char *craft(struct file file)
{
    struct thrift_writer out = {0};
    int64_t entries = 0;
    size_t n_nodes = 0;
    file.physical = file.physical ? file.physical : PHYSICAL_INT32;
    buffer_puts(&out.out, PARQUET_MAGIC);
    for (const struct page *page = file.pages; page->body.data; page++) {
        put_page(&out, page);
        entries += page->kind == PAGE_DATA ? page->entries : 0;
    }
    size_t footer = out.out.size;
    out = (struct thrift_writer){.out = out.out};
    while (n_nodes < DQ_COUNT(file.nodes) && file.nodes[n_nodes].name)
        n_nodes++;
    thrift_put_list(&out, FILE_SCHEMA, THRIFT_STRUCT, 1 + n_nodes);
    put_node(&out, (struct node){"root", .n_children = 1}, file.physical);
    for (size_t i = 0; i < n_nodes; i++)
        put_node(&out, file.nodes[i], file.physical);
    thrift_put_list(&out, FILE_GROUPS, THRIFT_STRUCT, 1);
    put_group(&out, &file, entries, (int64_t)footer - MAGIC_SIZE);
    if (file.encrypted) {
        thrift_begin(&out, FILE_ENCRYPTION);
        thrift_end(&out);
    }
    thrift_end(&out);
    uint32_t size = (uint32_t)(out.out.size - footer);
    buffer_append(&out.out, &size, sizeof size);
    buffer_puts(&out.out, PARQUET_MAGIC);
    const char *path = test_write_bytes("crafted.parquet", buffer_bytes(&out.out));
    buffer_free(&out.out);
    return path;
}
