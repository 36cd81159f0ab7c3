#include "tests/support/delta.h"

#include <endian.h>
#include <roaring/roaring.h>

#include "engine/expr/cast.h"
#include "engine/formats/parquet/writer.h"

#define PAIRS "List(Struct({'key': String, 'value': String}))"
#define FILE_ACTION                                                                                \
    "Struct({'stats': String, 'path': String, 'size': Int64, 'partitionValues': " PAIRS            \
    ", 'deletionVector': Struct({'storageType': String, 'pathOrInlineDv': String, 'offset': "      \
    "Int32, 'sizeInBytes': Int32, 'cardinality': Int64})})"

static const char checkpoint_type[] =
    "Struct({'add': " FILE_ACTION ", 'remove': " FILE_ACTION
    ", 'sidecar': Struct({'path': String}),"
    " 'protocol': Struct({'minReaderVersion': Int32, 'minWriterVersion': Int32, 'readerFeatures': "
    "List(String)}),"
    " 'metaData': Struct({'schemaString': String, 'partitionColumns': List(String), "
    "'configuration': " PAIRS "})})";

static int tables;

static const char *name_in_table(const char *name)
{
    return test_printf("delta%d/t%s%s", tables, *name ? "/" : "", name);
}

const char *delta_new(void)
{
    tables++;
    test_write(name_in_table("_delta_log/.keep"), "");
    return delta_at("");
}

const char *delta_at(const char *name)
{
    return test_path(name_in_table(name));
}

static void write_rows(const char *path, const char *type_text, const json_t *rows)
{
    struct dq_error err;
    struct type row;
    struct vector all;
    struct parquet_writer *writer = NULL;
    assert_ok(type_parse(test_arena(), type_text, &row, &err));
    assert_ok(parquet_writer_open(NULL, path, (struct audience){0}, row.fields, row.n_fields,
                                  &writer, &err));
    struct type list = {.id = TYPE_LIST, .fields = &(struct field){"item", row}, .n_fields = 1};
    assert_ok(cast_constant(test_arena(), rows, &list, 1, &all, &err));
    for (size_t start = 0; start < json_array_size(rows); start += BATCH_ROWS) {
        uint32_t some[BATCH_ROWS];
        size_t count = DQ_MIN(json_array_size(rows) - start, (size_t)BATCH_ROWS);
        struct vector batch;
        for (size_t i = 0; i < count; i++)
            some[i] = (uint32_t)(start + i);
        assert_ok(vector_take(test_arena(), all.children, some, count, &batch, &err));
        assert_ok(parquet_writer_add(writer, batch.children, count, &err));
    }
    assert_ok(parquet_writer_commit(writer, &err));
    parquet_writer_close(writer);
}

void delta_parquet(const char *name, const char *type, const char *rows)
{
    write_rows(test_write(name_in_table(name), ""), type, test_json(rows));
}

static void make_pairs(json_t *action, const char *field)
{
    json_t *map = json_object_get(action, field), *value = NULL;
    json_t *pairs = arena_keep(test_arena(), json_array());
    const char *key = NULL;
    json_object_foreach (map, key, value) {
        json_array_append_new(pairs, json_pack("{sssO}", "key", key, "value", value));
    }
    json_object_set(map ? action : NULL, field, pairs);
}

void delta_log(const char *name, const char *actions)
{
    const json_t *list = test_json(test_printf("[%s]", actions));
    bool is_parquet = strstr(name, ".parquet");
    struct buffer lines = {0};
    for (size_t i = 0; i < json_array_size(list); i++) {
        dq_json_write(&lines, json_array_get(list, i), DQ_JSON_COMPACT);
        buffer_putc(&lines, '\n');
        make_pairs(json_object_get(json_array_get(list, i), "add"), "partitionValues");
        make_pairs(json_object_get(json_array_get(list, i), "metaData"), "configuration");
    }
    const char *path = test_write(name_in_table(test_printf("_delta_log/%s", name)),
                                  arena_take_text(test_arena(), &lines));
    if (is_parquet)
        write_rows(path, checkpoint_type, list);
}

void delta_commit(int version, const char *format, ...)
{
    char *actions = NULL;
    va_list arguments;
    va_start(arguments, format);
    assert_true(vasprintf(&actions, format, arguments) >= 0);
    va_end(arguments);
    delta_log(test_printf("%020d.json", version), actions);
    free(actions);
}

const char *delta_metadata(const char *fields, const char *keys, const char *mapping)
{
    struct buffer schema = {0}, quoted = {0};
    dq_json_write(&schema, test_json(test_printf("{'type': 'struct', 'fields': [%s]}", fields)),
                  DQ_JSON_COMPACT);
    dq_json_write_string(&quoted, bytes_of(arena_take_text(test_arena(), &schema)));
    return test_printf("{'metaData': {'schemaString': %s, 'partitionColumns': [%s], "
                       "'configuration': {'delta.columnMapping.mode': '%s'}}}",
                       arena_take_text(test_arena(), &quoted), keys, mapping);
}

const char *delta_add(const char *name, const char *more)
{
    return test_printf("{'add': {'stats': '{}', 'path': '%s', 'size': %zu%s%s}}", name,
                       test_read(delta_at(name)).size, *more ? ", " : "", more);
}

const char *delta_remove(const char *name, const char *more)
{
    return test_printf("{'remove': {'path': '%s'%s%s}}", name, *more ? ", " : "", more);
}

const char *delta_numbers(const char *name, int first, int last, const char *values)
{
    struct buffer rows = {0};
    for (int n = first; n <= last; n++)
        buffer_printf(&rows, "%s{'n': %d}", n > first ? "," : "", n);
    delta_parquet(name, "Struct({'n': Int64})",
                  test_printf("[%s]", arena_take_text(test_arena(), &rows)));
    return delta_add(name, test_printf("'partitionValues': {%s}", values));
}

struct bytes delta_bitmap(const int *rows)
{
    static const char head[16] = "\xD1\xD3\x39\x64\x01"; /* the magic, one bucket, and its key */
    roaring_bitmap_t *bitmap = roaring_bitmap_create();
    for (; *rows >= 0; rows++)
        roaring_bitmap_add(bitmap, (uint32_t)*rows);
    roaring_bitmap_run_optimize(bitmap);
    size_t size = sizeof head + roaring_bitmap_portable_size_in_bytes(bitmap);
    char *data = ARENA_NEW(test_arena(), char, size);
    assert_non_null(data);
    memcpy(data, head, sizeof head);
    roaring_bitmap_portable_serialize(bitmap, data + sizeof head);
    roaring_bitmap_free(bitmap);
    return (struct bytes){data, size};
}

const char *delta_inline(struct bytes bitmap, int cardinality)
{
    static const char digits[] =
        "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";
    struct buffer text = {0};
    for (size_t at = 0; at < bitmap.size; at += 4) {
        uint32_t word = 0;
        memcpy(&word, bitmap.data + at, DQ_MIN(bitmap.size - at, sizeof word));
        for (uint32_t unit = 85 * 85 * 85 * 85; unit > 0; unit /= 85)
            buffer_putc(&text, digits[be32toh(word) / unit % 85]);
    }
    return test_printf("'deletionVector': {'storageType': 'i', 'pathOrInlineDv': '%s', "
                       "'sizeInBytes': %zu, 'cardinality': %d}",
                       arena_take_text(test_arena(), &text), bitmap.size, cardinality);
}

struct table_read delta_read(const char *path, const char *version)
{
    path = delta_at(path);
    return read_source(
        (struct source_request){.location = {.paths = &path, .n_paths = 1, .at_version = version}},
        "");
}
