#include "engine/formats/parquet/footer.h"

#include <stdlib.h>

#include "engine/formats/arrow/arrow_types.h"
#include "engine/formats/parquet/thrift.h"

#define ENCRYPTED "the file is encrypted, and encrypted Parquet is not supported"
#define COUNT_LIMIT (INT64_C(1) << 40) /* of rows, and of a chunk's entries or bytes */

/* The last bytes of a file. */
struct trailer {
    uint32_t footer_size;
    char magic[MAGIC_SIZE];
};

static bool is_count(int64_t number)
{
    return number >= 0 && number <= COUNT_LIMIT;
}

static struct bytes find_entry(const struct thrift_struct *footer, const char *key)
{
    struct bytes entries;
    struct thrift_struct entry;
    for (size_t left = thrift_list(footer, FILE_ENTRIES, &entries); left > 0; left--) {
        if (thrift_take(&entries, &entry) && bytes_are(thrift_binary(&entry, ENTRY_KEY), key))
            return thrift_binary(&entry, ENTRY_VALUE);
    }
    return (struct bytes){0};
}

static dq_status read_columns(const struct thrift_struct *footer, struct parquet_file *file,
                              struct source *source, struct dq_error *err)
{
    struct arrow_entry entry;
    struct arrow_field arrow;
    struct bytes elements;
    size_t count = thrift_list(footer, FILE_SCHEMA, &elements);
    dq_status rc = arrow_entry_open(&entry, find_entry(footer, ARROW_SCHEMA_KEY), &arrow, err);
    if (rc == DQ_OK)
        rc = parquet_schema_read(source, elements, count, arrow, &file->schema, err);
    if (rc == DQ_OK && entry.damaged)
        rc = dq_fail(err, "the footer's " ARROW_SCHEMA_KEY " entry is damaged");
    buffer_free(&entry.message);
    return rc == DQ_OK ? arrow_finish_columns(source, find_entry(footer, PANDAS_KEY), err) : rc;
}

static dq_status read_chunk(struct bytes *chunks, const struct parquet_file *file, size_t index,
                            struct row_group *group, struct dq_error *err)
{
    const struct leaf *leaf = &file->schema.leaves[index];
    struct thrift_struct fields, meta;
    if (!thrift_take(chunks, &fields) || !thrift_child(&fields, CHUNK_META, &meta) ||
        thrift_number(&meta, META_PHYSICAL, -1) != leaf->physical)
        return dq_fail(err, "its description in the footer is damaged");
    if (thrift_binary(&fields, CHUNK_FILE).size > 0)
        return dq_fail(err, "its pages are in another file, which is not supported");
    int64_t start = thrift_number(&meta, META_DATA_OFFSET, -1);
    int64_t dictionary = thrift_number(&meta, META_DICTIONARY_OFFSET, 0);
    int64_t size = thrift_number(&meta, META_STORED_SIZE, -1);
    int64_t plain_size = thrift_number(&meta, META_PLAIN_SIZE, -1);
    int64_t entries = thrift_number(&meta, META_VALUES, -1);
    int64_t codec = thrift_number(&meta, META_CODEC, -1);
    if (dictionary > 0 && dictionary < start)
        start = dictionary;
    if (start < MAGIC_SIZE || size < 0 || size > file->footer_start - start ||
        !is_count(plain_size))
        return dq_fail(err, "its pages are said to lie outside the file");
    if (!is_count(entries) ||
        (leaf->levels.repetition ? entries < group->rows : entries != group->rows))
        return dq_fail(err, "it has %lld values for %lld rows", (long long)entries,
                       (long long)group->rows);
    if (codec < CODEC_NONE || codec > CODEC_LZ4_RAW)
        return dq_fail(err, "compression codec %lld is not supported", (long long)codec);
    group->chunks[index] =
        (struct column_chunk){start, start + size, entries, plain_size, (enum codec)codec};
    group->row_size +=
        (size_t)((plain_size + entries * (int64_t)sizeof(struct bytes)) / group->rows);
    return DQ_OK;
}

static dq_status read_group(struct bytes *groups, const struct parquet_file *file,
                            struct source *source, struct row_group *group, struct dq_error *err)
{
    struct thrift_struct fields;
    struct bytes chunks;
    bool parsed = thrift_take(groups, &fields);
    size_t count = thrift_list(&fields, GROUP_CHUNKS, &chunks);
    *group = (struct row_group){.first_row = source->rows,
                                .rows = thrift_number(&fields, GROUP_ROWS, -1)};
    if (!parsed || !is_count(group->rows) || !is_count(source->rows + group->rows) ||
        count != file->schema.n_leaves)
        return dq_fail(err, "its description in the footer is damaged");
    source->rows += group->rows;
    if (!(group->chunks = ARENA_NEW(&source->arena, struct column_chunk, count)))
        return dq_no_memory(err);
    for (size_t i = 0; group->rows > 0 && i < count; i++) {
        dq_status rc = read_chunk(&chunks, file, i, group, err);
        if (rc != DQ_OK) {
            dq_error_prefix(err, "column '%s'",
                            source->columns[file->schema.leaves[i].column].name);
            return rc;
        }
    }
    return DQ_OK;
}

static dq_status parse_footer(struct bytes text, struct parquet_file *file, struct source *source,
                              struct dq_error *err)
{
    struct thrift_struct footer;
    struct bytes groups;
    if (!thrift_take(&text, &footer) || footer.fields[FILE_GROUPS].type != THRIFT_LIST)
        return dq_fail(err, "byte %lld: the footer is damaged", (long long)file->footer_start);
    if (footer.fields[FILE_ENCRYPTION].type != THRIFT_ABSENT)
        return dq_fail(err, ENCRYPTED);
    DQ_TRY(read_columns(&footer, file, source, err));
    file->n_groups = thrift_list(&footer, FILE_GROUPS, &groups);
    if (!(file->groups = ARENA_RAW(&source->arena, struct row_group, file->n_groups)))
        return dq_no_memory(err);
    for (size_t i = 0; i < file->n_groups; i++) {
        dq_status rc = read_group(&groups, file, source, &file->groups[i], err);
        if (rc != DQ_OK) {
            dq_error_prefix(err, "row group %zu", i + 1);
            return rc;
        }
    }
    int64_t rows = thrift_number(&footer, FILE_ROWS, 0); /* some writers leave it 0 */
    if (rows != 0 && rows != source->rows)
        return dq_fail(err, "the footer counts %lld rows, but its row groups have %lld",
                       (long long)rows, (long long)source->rows);
    return DQ_OK;
}

static dq_status find_footer(struct blob_reader *reader, struct parquet_file *file, size_t *size,
                             struct dq_error *err)
{
    char head[MAGIC_SIZE] = "";
    struct trailer trailer = {0};
    int64_t end = file->blob->size - (int64_t)sizeof trailer;
    DQ_TRY(blob_read_at(reader, 0, head, sizeof head, err));
    if (end >= MAGIC_SIZE)
        DQ_TRY(blob_read_at(reader, end, &trailer, sizeof trailer, err));
    if (memcmp(head, PARQUET_ENCRYPTED_MAGIC, MAGIC_SIZE) == 0)
        return dq_fail(err, "%s: " ENCRYPTED, file->blob->name);
    if (memcmp(head, PARQUET_MAGIC, MAGIC_SIZE) != 0)
        return dq_fail(err, "%s: not a Parquet file: it does not start with PAR1",
                       file->blob->name);
    if (memcmp(trailer.magic, PARQUET_MAGIC, MAGIC_SIZE) != 0)
        return dq_fail(err,
                       "%s: byte %lld: no Parquet footer: the file is truncated or still being "
                       "written",
                       file->blob->name, (long long)file->blob->size);
    *size = trailer.footer_size;
    file->footer_start = end - trailer.footer_size;
    if (file->footer_start < MAGIC_SIZE)
        return dq_fail(err, "%s: byte %lld: the footer is said to be longer than the file",
                       file->blob->name, (long long)end);
    return DQ_OK;
}

dq_status parquet_footer_read(struct blob_reader *reader, struct parquet_file *file,
                              struct source *source, struct dq_error *err)
{
    size_t size = 0;
    DQ_TRY(find_footer(reader, file, &size, err));
    char *text = malloc(size + 1);
    if (!text)
        return dq_no_memory(err);
    dq_status rc = blob_read_at(reader, file->footer_start, text, size, err);
    if (rc == DQ_OK) {
        rc = parse_footer((struct bytes){text, size}, file, source, err);
        if (rc != DQ_OK)
            dq_error_prefix(err, "%s", file->blob->name);
    }
    free(text);
    return rc;
}
