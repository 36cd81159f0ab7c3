#include "engine/formats/parquet/writer.h"

#include <stdlib.h>

#include "engine/formats/parquet/codings.h"
#include "engine/io/aside.h"
#include "engine/io/files.h"
#include "model/base/version.h"

/* A page or a row group ends with the batch that takes it past these. */
enum { PAGE_BYTES = 512 << 10, GROUP_MEMORY = 32 << 20, GROUP_ROW_LIMIT = 1 << 18 };

struct parquet_writer {
    const char *path;
    struct staged_file file;
    struct vfs *vfs; /* for an address, in place of `file`: the spool is sent there at the end */
    struct spool spool;
    int64_t size; /* of the file so far */
    const struct field *columns;
    size_t n_columns;
    struct arena arena, scratch;
    struct leaf_writer *leaves;
    size_t n_leaves;
    struct page_packer packer;
    int64_t rows, group_rows;
    struct thrift_writer groups; /* the items of the footer's list */
    size_t n_groups;
};

static size_t count_leaves(const struct field *fields, size_t count)
{
    size_t leaves = 0;
    for (size_t i = 0; i < count; i++) {
        const struct type *type = &fields[i].type;
        leaves += type->n_fields ? count_leaves(type->fields, type->n_fields) : 1;
    }
    return leaves;
}

/* `leaf` has the path and the levels of the field's parent. */
static dq_status plan_field(struct parquet_writer *writer, const char *name,
                            const struct type *type, struct leaf_writer leaf, int depth,
                            struct dq_error *err)
{
    enum storage storage = type_storage(type);
    if (depth >= TYPE_DEPTH_LIMIT)
        return dq_fail(err, "it is nested more than %d deep", TYPE_DEPTH_LIMIT);
    if (storage >= STORAGE_LIST && type->n_fields == 0)
        return dq_fail(err, "Parquet has no %s without fields", type_name(type->id));
    const char **path = ARENA_NEW(&writer->arena, const char *, leaf.path_length + 2);
    if (!path)
        return dq_no_memory(err);
    for (size_t i = 0; i < leaf.path_length; i++)
        path[i] = leaf.path[i];
    leaf.path = path;
    path[leaf.path_length++] = name;
    leaf.greatest_definition++;
    if (storage == STORAGE_LIST) {
        path[leaf.path_length++] = LIST_GROUP_NAME;
        leaf.greatest_definition++;
        leaf.greatest_repetition++;
        return plan_field(writer, LIST_ELEMENT_NAME, &type->fields[0].type, leaf, depth + 1, err);
    }
    for (size_t i = 0; i < type->n_fields; i++)
        DQ_TRY(
            plan_field(writer, type->fields[i].name, &type->fields[i].type, leaf, depth + 1, err));
    if (type->n_fields == 0) {
        leaf.written = written_type_of(type);
        writer->leaves[writer->n_leaves++] = leaf;
    }
    return DQ_OK;
}

static dq_status in_column(const struct parquet_writer *writer, const char *name, dq_status rc,
                           struct dq_error *err)
{
    if (rc != DQ_OK)
        dq_error_prefix(err, "cannot write %s: column '%s'", writer->path, name);
    return rc;
}

static dq_status put_bytes(struct parquet_writer *writer, struct bytes bytes, struct dq_error *err)
{
    writer->size += (int64_t)bytes.size;
    return writer->vfs ? spool_append(&writer->spool, bytes, err)
                       : file_write_all(writer->file.fd, writer->path, bytes.data, bytes.size, err);
}

static dq_status start_file(struct parquet_writer *writer, const char *path,
                            struct audience audience, struct dq_error *err)
{
    if (!(writer->path = arena_strdup(&writer->arena, path)))
        return dq_no_memory(err);
    if (!writer->vfs)
        DQ_TRY(staged_file_open(&writer->file, path, audience, err));
    writer->leaves = ARENA_NEW(&writer->arena, struct leaf_writer,
                               count_leaves(writer->columns, writer->n_columns));
    if (!writer->leaves)
        return dq_no_memory(err);
    for (size_t i = 0; i < writer->n_columns; i++) {
        const struct field *column = &writer->columns[i];
        dq_status rc =
            plan_field(writer, column->name, &column->type, (struct leaf_writer){0}, 0, err);
        DQ_TRY(in_column(writer, column->name, rc, err));
    }
    return put_bytes(writer, bytes_of(PARQUET_MAGIC), err);
}

dq_status parquet_writer_open(struct vfs *vfs, const char *path, struct audience audience,
                              const struct field *columns, size_t n_columns,
                              struct parquet_writer **out, struct dq_error *err)
{
    struct parquet_writer *writer = malloc(sizeof *writer);
    *out = NULL;
    if (!writer)
        return dq_no_memory(err);
    *writer = (struct parquet_writer){
        .vfs = path_is_url(path) ? vfs : NULL, .columns = columns, .n_columns = n_columns};
    dq_status rc = start_file(writer, path, audience, err);
    if (rc == DQ_OK)
        *out = writer;
    else
        parquet_writer_close(writer);
    return rc;
}

static void describe_chunk(struct thrift_writer *groups, const struct leaf_writer *leaf,
                           int64_t start)
{
    thrift_begin(groups, THRIFT_ITEM);
    thrift_put_number(groups, CHUNK_OFFSET, THRIFT_I64, 0);
    thrift_begin(groups, CHUNK_META);
    thrift_put_number(groups, META_PHYSICAL, THRIFT_I32, leaf->written.physical);
    thrift_put_list(groups, META_ENCODINGS, THRIFT_I32, 2);
    thrift_put_number(groups, THRIFT_ITEM, THRIFT_I32, ENCODING_PLAIN);
    thrift_put_number(groups, THRIFT_ITEM, THRIFT_I32, ENCODING_RLE);
    thrift_put_list(groups, META_PATH, THRIFT_BINARY, leaf->path_length);
    for (size_t i = 0; i < leaf->path_length; i++)
        thrift_put_text(groups, THRIFT_ITEM, leaf->path[i]);
    thrift_put_number(groups, META_CODEC, THRIFT_I32, CODEC_ZSTD);
    thrift_put_number(groups, META_VALUES, THRIFT_I64, leaf->entries);
    thrift_put_number(groups, META_PLAIN_SIZE, THRIFT_I64, leaf->plain_size);
    thrift_put_number(groups, META_STORED_SIZE, THRIFT_I64, (int64_t)leaf->pages.size);
    thrift_put_number(groups, META_DATA_OFFSET, THRIFT_I64, start);
    thrift_end(groups);
    thrift_end(groups);
}

static dq_status end_page(struct parquet_writer *writer, struct leaf_writer *leaf,
                          struct dq_error *err)
{
    return in_column(writer, leaf->path[0], leaf_writer_end_page(leaf, &writer->packer, err), err);
}

static dq_status end_group(struct parquet_writer *writer, struct dq_error *err)
{
    int64_t plain_size = 0;
    thrift_begin(&writer->groups, THRIFT_ITEM);
    thrift_put_list(&writer->groups, GROUP_CHUNKS, THRIFT_STRUCT, writer->n_leaves);
    for (size_t i = 0; i < writer->n_leaves; i++) {
        struct leaf_writer *leaf = &writer->leaves[i];
        DQ_TRY(end_page(writer, leaf, err));
        describe_chunk(&writer->groups, leaf, writer->size);
        DQ_TRY(put_bytes(writer, buffer_bytes(&leaf->pages), err));
        plain_size += leaf->plain_size;
        leaf->entries = leaf->plain_size = 0;
        buffer_free(&leaf->pages);
    }
    thrift_put_number(&writer->groups, GROUP_BYTES, THRIFT_I64, plain_size);
    thrift_put_number(&writer->groups, GROUP_ROWS, THRIFT_I64, writer->group_rows);
    thrift_end(&writer->groups);
    writer->n_groups++;
    writer->group_rows = 0;
    return buffer_status(&writer->groups.out, err);
}

dq_status parquet_writer_add(struct parquet_writer *writer, const struct vector *columns,
                             size_t rows, struct dq_error *err)
{
    struct leaf_writer *leaves = writer->leaves;
    for (size_t i = 0; rows > 0 && i < writer->n_columns; i++) {
        arena_reset(&writer->scratch);
        dq_status rc = shred(&writer->scratch, &columns[i], rows, &leaves, err);
        DQ_TRY(in_column(writer, writer->columns[i].name, rc, err));
    }
    size_t held = 0;
    for (size_t i = 0; i < writer->n_leaves; i++) {
        struct leaf_writer *leaf = &writer->leaves[i];
        if (leaf_writer_pending(leaf) >= PAGE_BYTES)
            DQ_TRY(end_page(writer, leaf, err));
        held += leaf_writer_pending(leaf) + leaf->pages.size;
    }
    writer->rows += (int64_t)rows;
    writer->group_rows += (int64_t)rows;
    bool is_full = held >= GROUP_MEMORY || writer->group_rows >= GROUP_ROW_LIMIT;
    return is_full ? end_group(writer, err) : DQ_OK;
}

static void write_footer(const struct parquet_writer *writer, struct thrift_writer *footer)
{
    struct buffer arrow = {0};
    write_arrow_entry(&arrow, writer->columns, writer->n_columns);
    thrift_put_number(footer, FILE_VERSION, THRIFT_I32, 1);
    write_schema_elements(footer, writer->columns, writer->n_columns);
    thrift_put_number(footer, FILE_ROWS, THRIFT_I64, writer->rows);
    thrift_put_list(footer, FILE_GROUPS, THRIFT_STRUCT, writer->n_groups);
    buffer_append(&footer->out, writer->groups.out.data, writer->groups.out.size);
    thrift_put_list(footer, FILE_ENTRIES, THRIFT_STRUCT, 1);
    thrift_begin(footer, THRIFT_ITEM);
    thrift_put_text(footer, ENTRY_KEY, ARROW_SCHEMA_KEY);
    thrift_put_text(footer, ENTRY_VALUE, buffer_text(&arrow));
    thrift_end(footer);
    thrift_put_text(footer, FILE_CREATED_BY, "dqview version " DQVIEW_VERSION);
    thrift_end(footer);
    uint32_t size = (uint32_t)footer->out.size;
    buffer_append(&footer->out, &size, sizeof size);
    buffer_puts(&footer->out, PARQUET_MAGIC);
    footer->out.failed |= arrow.failed;
    buffer_free(&arrow);
}

dq_status parquet_writer_commit(struct parquet_writer *writer, struct dq_error *err)
{
    if (writer->group_rows > 0)
        DQ_TRY(end_group(writer, err));
    struct thrift_writer footer = {0};
    write_footer(writer, &footer);
    dq_status rc = buffer_status(&footer.out, err);
    if (rc == DQ_OK)
        rc = put_bytes(writer, buffer_bytes(&footer.out), err);
    buffer_free(&footer.out);
    DQ_TRY(rc);
    struct blob whole = spool_blob(&writer->spool, 0, writer->path);
    return writer->vfs ? vfs_write(writer->vfs, writer->path, &whole, (struct audience){0}, err)
                       : staged_file_commit(&writer->file, err);
}

void parquet_writer_close(struct parquet_writer *writer)
{
    if (!writer)
        return;
    for (size_t i = 0; i < writer->n_leaves; i++)
        leaf_writer_free(&writer->leaves[i]);
    staged_file_close(&writer->file);
    spool_close(&writer->spool);
    page_packer_free(&writer->packer);
    buffer_free(&writer->groups.out);
    arena_free(&writer->arena);
    arena_free(&writer->scratch);
    free(writer);
}
