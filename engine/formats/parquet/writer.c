#include "engine/formats/parquet/writer.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine/formats/parquet/codings.h"
#include "engine/io/aside.h"
#include "engine/io/files.h"
#include "model/base/version.h"

/* A page or a row group ends with the batch or the part that takes it past these. */
enum { PAGE_BYTES = 512 << 10, GROUP_MEMORY = 32 << 20, GROUP_ROW_LIMIT = 1 << 18 };

/* What is left of a part's leaf below this would compress badly, and joins the next part's. */
enum { LEAST_PAGE_BYTES = 32 << 10 };

/* Text gets dictionaries if its first batch has so many values, and so many for each entry. */
enum { LEAST_CODED_VALUES = 1000, LEAST_USES = 8 };

struct parquet_writer {
    const char *path;
    struct staged_file file;
    struct vfs *vfs; /* for an address, in place of `file`: the spool is sent there at the end */
    struct spool spool;
    int64_t size; /* of the file so far */
    const struct field *columns;
    size_t n_columns;
    struct arena arena;
    struct leaf_writer *leaves; /* always empty: each part starts with a copy */
    size_t n_leaves;
    struct parquet_part group;   /* the row group in the making */
    int64_t rows;                /* before it */
    struct thrift_writer groups; /* the items of the footer's list */
    size_t n_groups;
    pthread_t syncer; /* puts the file so far on disk, which leaves the commit less to wait for */
    bool is_syncing;
    int sync_error;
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

static dq_status start_part(struct parquet_part *part, const struct parquet_writer *writer,
                            struct dq_error *err)
{
    part->leaves = ARENA_NEW(&part->arena, struct leaf_writer, writer->n_leaves);
    if (!part->leaves || !(part->packer = ARENA_NEW(&part->arena, struct page_packer, 1)))
        return dq_no_memory(err);
    part->n_leaves = writer->n_leaves;
    memcpy(part->leaves, writer->leaves, writer->n_leaves * sizeof *part->leaves);
    return DQ_OK;
}

void parquet_part_free(struct parquet_part *part)
{
    for (size_t i = 0; i < part->n_leaves; i++)
        leaf_writer_free(&part->leaves[i]);
    if (part->packer)
        page_packer_free(part->packer);
    arena_free(&part->arena);
    arena_free(&part->scratch);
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
    DQ_TRY(start_part(&writer->group, writer, err));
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
                           const struct leaf_writer *dictionary, int64_t start)
{
    thrift_begin(groups, THRIFT_ITEM);
    thrift_put_number(groups, CHUNK_OFFSET, THRIFT_I64, 0);
    thrift_begin(groups, CHUNK_META);
    thrift_put_number(groups, META_PHYSICAL, THRIFT_I32, leaf->written.physical);
    thrift_put_list(groups, META_ENCODINGS, THRIFT_I32, 2);
    thrift_put_number(groups, THRIFT_ITEM, THRIFT_I32, leaf_writer_encoding(leaf));
    thrift_put_number(groups, THRIFT_ITEM, THRIFT_I32, ENCODING_RLE);
    thrift_put_list(groups, META_PATH, THRIFT_BINARY, leaf->path_length);
    for (size_t i = 0; i < leaf->path_length; i++)
        thrift_put_text(groups, THRIFT_ITEM, leaf->path[i]);
    thrift_put_number(groups, META_CODEC, THRIFT_I32, CODEC_ZSTD);
    thrift_put_number(groups, META_VALUES, THRIFT_I64, leaf->entries);
    thrift_put_number(groups, META_PLAIN_SIZE, THRIFT_I64,
                      dictionary->plain_size + leaf->plain_size);
    thrift_put_number(groups, META_STORED_SIZE, THRIFT_I64,
                      (int64_t)(dictionary->pages.size + leaf->pages.size));
    thrift_put_number(groups, META_DATA_OFFSET, THRIFT_I64,
                      start + (int64_t)dictionary->pages.size);
    if (leaf->is_coded)
        thrift_put_number(groups, META_DICTIONARY_OFFSET, THRIFT_I64, start);
    thrift_end(groups);
    thrift_end(groups);
}

/* Ends the pages in the making that have at least `least` bytes, and notes the part's size. Only
 * the row group knows the codes that its pages are to have. */
static dq_status end_pages(struct parquet_part *part, const struct parquet_writer *writer,
                           size_t least, struct dq_error *err)
{
    part->size = 0;
    for (struct leaf_writer *leaf = part->leaves; leaf < part->leaves + part->n_leaves; leaf++) {
        if (leaf_writer_pending(leaf) >= least && (!leaf->is_coded || part == &writer->group))
            DQ_TRY(in_column(writer, leaf->path[0], leaf_writer_end_page(leaf, part->packer, err),
                             err));
        part->size += leaf_writer_pending(leaf) + leaf->pages.size + codebook_size(&leaf->book);
    }
    return DQ_OK;
}

static dq_status end_chunk(struct parquet_writer *writer, struct leaf_writer *leaf,
                           int64_t *plain_size, struct dq_error *err)
{
    struct leaf_writer dictionary = {0};
    dq_status rc = DQ_OK;
    if (leaf->is_coded)
        rc = in_column(writer, leaf->path[0],
                       leaf_writer_end_dictionary(leaf, &dictionary, writer->group.packer, err),
                       err);
    describe_chunk(&writer->groups, leaf, &dictionary, writer->size);
    if (rc == DQ_OK && leaf->is_coded)
        rc = put_bytes(writer, buffer_bytes(&dictionary.pages), err);
    if (rc == DQ_OK)
        rc = put_bytes(writer, buffer_bytes(&leaf->pages), err);
    *plain_size += dictionary.plain_size + leaf->plain_size;
    leaf_writer_free(&dictionary);
    leaf_writer_drop_pages(leaf);
    return rc;
}

static dq_status end_group(struct parquet_writer *writer, struct dq_error *err)
{
    struct parquet_part *group = &writer->group;
    int64_t plain_size = 0;
    DQ_TRY(end_pages(group, writer, 0, err));
    thrift_begin(&writer->groups, THRIFT_ITEM);
    thrift_put_list(&writer->groups, GROUP_CHUNKS, THRIFT_STRUCT, group->n_leaves);
    for (struct leaf_writer *leaf = group->leaves; leaf < group->leaves + group->n_leaves; leaf++)
        DQ_TRY(end_chunk(writer, leaf, &plain_size, err));
    thrift_put_number(&writer->groups, GROUP_BYTES, THRIFT_I64, plain_size);
    thrift_put_number(&writer->groups, GROUP_ROWS, THRIFT_I64, group->rows);
    thrift_end(&writer->groups);
    writer->n_groups++;
    writer->rows += group->rows;
    group->rows = 0;
    return buffer_status(&writer->groups.out, err);
}

static void *sync_file(void *context)
{
    struct parquet_writer *writer = context;
    writer->sync_error = fdatasync(writer->file.fd) == 0 ? 0 : errno;
    return NULL;
}

/* The system reports a failed write to one sync only, so the commit's own would not see it. */
static dq_status await_sync(struct parquet_writer *writer, struct dq_error *err)
{
    if (writer->is_syncing)
        pthread_join(writer->syncer, NULL);
    writer->is_syncing = false;
    errno = writer->sync_error;
    return errno ? dq_fail_errno(err, "%s", writer->path) : DQ_OK;
}

static dq_status end_full_group(struct parquet_writer *writer, struct dq_error *err)
{
    if (writer->group.size < GROUP_MEMORY && writer->group.rows < GROUP_ROW_LIMIT)
        return DQ_OK;
    DQ_TRY(end_group(writer, err));
    DQ_TRY(await_sync(writer, err));
    writer->is_syncing =
        !writer->vfs && pthread_create(&writer->syncer, NULL, sync_file, writer) == 0;
    return DQ_OK;
}

dq_status parquet_part_add(struct parquet_part *part, const struct parquet_writer *writer,
                           const struct vector *columns, const uint32_t *rows, size_t count,
                           struct dq_error *err)
{
    if (!part->packer)
        DQ_TRY(start_part(part, writer, err));
    struct leaf_writer *leaves = part->leaves;
    for (size_t i = 0; count > 0 && i < writer->n_columns; i++) {
        arena_reset(&part->scratch);
        dq_status rc = shred(&part->scratch, &columns[i], rows, count, &leaves, err);
        DQ_TRY(in_column(writer, writer->columns[i].name, rc, err));
    }
    part->rows += (int64_t)count;
    return end_pages(part, writer, PAGE_BYTES, err);
}

/* The choice holds for the whole file. Where some of a text column's pages are PLAIN and others are
 * not, fastparquet reads the PLAIN ones as nulls. */
dq_status parquet_writer_preview(struct parquet_writer *writer, const struct vector *columns,
                                 const uint32_t *rows, size_t count, struct dq_error *err)
{
    struct parquet_part trial = {0};
    dq_status rc = start_part(&trial, writer, err);
    for (size_t i = 0; i < trial.n_leaves; i++)
        trial.leaves[i].is_coded = trial.leaves[i].written.physical == PHYSICAL_BYTE_ARRAY;
    if (rc == DQ_OK)
        rc = parquet_part_add(&trial, writer, columns, rows, count, err);
    for (size_t i = 0; rc == DQ_OK && i < trial.n_leaves; i++) {
        const struct leaf_writer *leaf = &trial.leaves[i];
        size_t values = leaf->values.size / sizeof(uint32_t);
        writer->leaves[i].is_coded = writer->group.leaves[i].is_coded =
            leaf->is_coded && values >= LEAST_CODED_VALUES &&
            values / LEAST_USES >= codebook_count(&leaf->book);
    }
    parquet_part_free(&trial);
    return rc;
}

dq_status parquet_writer_add(struct parquet_writer *writer, const struct vector *columns,
                             size_t rows, struct dq_error *err)
{
    DQ_TRY(parquet_part_add(&writer->group, writer, columns, NULL, rows, err));
    return end_full_group(writer, err);
}

dq_status parquet_writer_take(struct parquet_writer *writer, struct parquet_part *part,
                              struct turn turn, struct dq_error *err)
{
    struct parquet_part *group = &writer->group;
    if (part->rows == 0)
        return DQ_OK;
    DQ_TRY(end_pages(part, writer, LEAST_PAGE_BYTES, err));
    DQ_TRY(turn_await(turn, err));
    for (size_t i = 0; i < part->n_leaves; i++) {
        dq_status rc = leaf_writer_take(&group->leaves[i], &part->leaves[i], group->packer, err);
        DQ_TRY(in_column(writer, part->leaves[i].path[0], rc, err));
    }
    group->rows += part->rows;
    part->rows = 0;
    part->size = 0;
    DQ_TRY(end_pages(group, writer, PAGE_BYTES, err));
    return end_full_group(writer, err);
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
    if (writer->group.rows > 0)
        DQ_TRY(end_group(writer, err));
    DQ_TRY(await_sync(writer, err));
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
    if (writer->is_syncing)
        pthread_join(writer->syncer, NULL);
    parquet_part_free(&writer->group);
    staged_file_close(&writer->file);
    spool_close(&writer->spool);
    buffer_free(&writer->groups.out);
    arena_free(&writer->arena);
    free(writer);
}
