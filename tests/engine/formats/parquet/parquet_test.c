/* Files from real writers; tests/data/parquet/generate.py makes them. */
#include <glob.h>

#include "model/base/encodings.h"
#include "tests/support/reading.h"
#include "tests/support/typed_source.h"

static struct dq_error err;

static const char *fixture(const char *name)
{
    return test_printf("tests/data/parquet/%s.parquet", name);
}

static void check_file(const char *name, const char *types, const char *values)
{
    json_t *read_types = NULL, *read_values = NULL;
    assert_ok(parquet_values(fixture(name), &read_types, &read_values, &err));
    assert_json(read_types, types);
    assert_json(read_values, values);
}

static struct source *open_file(const char *path)
{
    struct source *source = NULL;
    assert_ok(parquet_open(test_blob(path), &(struct source_request){0}, &source, &err));
    return source;
}

static void every_flat_type_keeps_its_extremes(void)
{
    check_file("types",
               "{'null': 'Null', 'bool': 'Boolean', 'i8': 'Int8', 'u16': 'UInt16', 'u32': 'UInt32',"
               " 'i64': 'Int64', 'u64': 'UInt64', 'f16': 'Float16', 'f32': 'Float32',"
               " 'd5': 'Decimal(precision=5, scale=2)', 'd38': 'Decimal(precision=38, scale=0)',"
               " 'd50': 'Decimal(precision=38, scale=1)', 'text': 'String', 'fixed': 'Binary',"
               " 'date': 'Date', 'date64': 'Datetime(time_unit=`ms`, time_zone=None)',"
               " 'time': 'Time', 'seconds': 'Datetime(time_unit=`ms`, time_zone=`Etc/GMT-1`)',"
               " 'duration': 'Duration(time_unit=`ms`)'}",
               "{'null': [null, null, null], 'bool': [true, null, false], 'i8': [-128, null, 127],"
               " 'u16': [0, null, 65535], 'u32': [1, null, 4294967295],"
               " 'i64': [-9223372036854775808, null, 9223372036854775807],"
               " 'u64': [1, null, 18446744073709551615], 'f16': [-1.5, null, 6.103515625e-05],"
               " 'f32': [0.1, null, -2.5], 'd5': [-999.99, null, 0.01],"
               " 'd38': [-99999999999999999999999999999999999999, null, 1],"
               " 'd50': [-1.5, null, 2.5], 'text': ['', null, 'é'],"
               " 'fixed': ['00ff', null, '6162'], 'date': ['1969-12-31', null, '2026-12-01'],"
               " 'date64': ['1969-12-31T00:00:00', null, '2026-12-01T00:00:00'],"
               " 'time': ['00:00:00', null, '23:59:59'],"
               " 'seconds': ['1970-01-01T00:00:00Z', null, '1970-01-01T00:01:00Z'],"
               " 'duration': ['-1s', null, '1d']}");
}

static void nested_columns_tell_null_from_empty(void)
{
    const char *types = "{'lists': 'List(List(Int64))',"
                        " 'point': 'Struct({`x`: Int32, `tags`: List(String)})',"
                        " 'map': 'List(Struct({`key`: String, `value`: Int8}))'}";
    const char *values = "{'lists': [[[1, null], [], null], null, [], [[2]]],"
                         " 'point': [{'x': 1, 'tags': ['a', 'b']}, null,"
                         "           {'x': null, 'tags': null}, {'x': null, 'tags': []}],"
                         " 'map': [[{'key': 'a', 'value': 1}, {'key': 'b', 'value': null}], [],"
                         "         null, [{'key': 'c', 'value': 3}]]}";
    check_file("nested", types, values);
    check_file("nested-v2", types, values);
    check_file("empty", types, "{'lists': [], 'point': [], 'map': []}");
}

static json_t *series(void)
{
    json_t *table = test_json("{'small': [], 'large': [], 'real': [], 'text': [], 'flag': []}");
    for (json_int_t i = 0; i < 150; i++) {
        json_int_t fourth = i * i * i * i;
        json_t *row = json_pack("{sI sI sf ss sb}", "small", i % 11 - 5, "large",
                                (i % 2 ? -fourth : fourth) * fourth, "real", (double)i / 4, "text",
                                test_printf("é%d", (int)i / 4), "flag", i % 3 == 0);
        const char *name = NULL;
        json_t *value = NULL;
        json_object_foreach (row, name, value)
            json_array_append(json_object_get(table, name), i % 7 == 3 ? json_null() : value);
        json_decref(row);
    }
    return table;
}

static void every_codec_and_encoding_gives_the_same_table(void)
{
    static const char *const variants[] = {"snappy",   "gzip", "brotli", "lz4",
                                           "fallback", "v2",   "delta",  "split"};
    for (size_t i = 0; i < DQ_COUNT(variants); i++) {
        json_t *values = NULL;
        assert_ok(
            parquet_values(fixture(test_printf("series-%s", variants[i])), NULL, &values, &err));
        assert_true(json_equal(values, series()));
    }
}

static void polars_types_come_from_the_arrow_entry(void)
{
    check_file("polars",
               "{'size': 'Enum(categories=[`é;`, `m`, `l`])', 'city': 'Categorical',"
               " 'pair': 'Array(Int16, shape=(2,))',"
               " 'at': 'Datetime(time_unit=`ns`, time_zone=`Asia/Tokyo`)'}",
               "{'size': ['m', null, 'é;'], 'city': ['Oslo', 'Oslo', null],"
               " 'pair': [[1, 2], null, [3, null]],"
               " 'at': ['1970-01-01T00:00:00Z', null, '1970-01-01T00:00:00.000000001Z']}");
}

static void duckdb_needs_no_arrow_entry(void)
{
    check_file("duckdb",
               "{'d4': 'Decimal(precision=4, scale=1)', 'd12': 'Decimal(precision=12, scale=2)',"
               " 'u8': 'UInt8', 'stamp': 'Datetime(time_unit=`us`, time_zone=`UTC`)',"
               " 'list': 'List(Int32)'}",
               "{'d4': [1.5], 'd12': [-2.25], 'u8': [200], 'stamp': ['2026-12-01T12:00:00Z'],"
               " 'list': [[1, null]]}");
}

static void pandas_index_is_marked(void)
{
    check_file("pandas", "{'kind': 'Categorical', 'id': 'Int64'}",
               "{'kind': ['a', 'b'], 'id': [7, 3]}");
    struct source *source = open_file(fixture("pandas"));
    assert_false(source->columns[0].is_index);
    assert_true(source->columns[1].is_index);
    source_close(source);
}

static void int96_never_wraps_around(void)
{
    check_file("int96",
               "{'near': 'Datetime(time_unit=`ns`, time_zone=None)',"
               " 'far': 'Datetime(time_unit=`us`, time_zone=None)'}",
               "{'near': ['2026-12-01T12:00:00.250', null],"
               " 'far': ['2026-12-01T12:00:00.250', '9999-12-31T00:00:00']}");
    struct source *source = open_file(fixture("int96"));
    assert_int_equal(json_array_size(source->notes), 1);
    assert_contains(dq_json_text(json_array_get(source->notes, 0)), "'far'");
    source_close(source);
}

static void only_wanted_columns_are_read_and_text_keeps_its_dictionary(void)
{
    struct source *source = open_file(fixture("series-snappy"));
    struct cursor *cursor = NULL;
    struct batch batch;
    const bool wanted[5] = {[3] = true};
    assert_ok(source->ops->open_cursor(source, wanted, &cursor, &err));
    assert_ok(source->ops->seek(cursor, 0, &err));
    assert_ok(source->ops->next(cursor, &batch, &err));
    assert_null(batch.columns[0].values);
    assert_non_null(batch.columns[3].dictionary);
    assert_int_equal(batch.columns[3].dictionary->length, 38);
    source->ops->close_cursor(cursor);
    source_close(source);
}

static void a_file_replaced_after_opening_is_refused(void)
{
    struct source *source = open_file(test_write_bytes("a.parquet", test_read(fixture("nested"))));
    json_t *values = NULL;
    test_write_bytes("a.parquet", test_read(fixture("nested-v2")));
    assert_refused(typed_source_values(source, &values, &err), "changed while it was being read");
    source_close(source);
}

static void a_file_cut_anywhere_is_refused(void)
{
    struct bytes whole = test_read(fixture("duckdb"));
    for (size_t size = 0; size < whole.size; size += size < 16 ? 1 : 13) {
        json_t *values = NULL;
        const char *path = test_write_bytes("cut.parquet", (struct bytes){whole.data, size});
        assert_refused(parquet_values(path, NULL, &values, &err), "truncated");
        assert_contains(err.message, "cut.parquet: byte ");
    }
}

/* Without checksums some damage only changes values. The sanitizers watch the rest. */
static void damage_is_an_error_that_names_the_file(void)
{
    glob_t files;
    uint64_t seed = 1;
    size_t refused = 0, tried = 0;
    assert_int_equal(glob(fixture("*"), 0, NULL, &files), 0);
    for (; tried < 60 * files.gl_pathc; tried++) {
        struct bytes whole = test_read(files.gl_pathv[tried % files.gl_pathc]);
        char *copy = arena_copy(test_arena(), whole.data, whole.size);
        for (uint64_t left = 1 + test_random(&seed) % 3; left > 0; left--)
            copy[test_random(&seed) % whole.size] = (char)test_random(&seed);
        json_t *values = NULL;
        const char *path = test_write_bytes("bad.parquet", (struct bytes){copy, whole.size});
        dq_status rc = parquet_values(path, NULL, &values, &err);
        if (rc == DQ_OK)
            continue;
        refused++;
        assert_int_equal(rc, DQ_INVALID);
        assert_contains(err.message, "bad.parquet: ");
        assert_int_equal(utf8_valid_prefix(bytes_of(err.message)), strlen(err.message));
    }
    assert_true(refused > tried / 3);
    globfree(&files);
}

TESTS(TEST(every_flat_type_keeps_its_extremes), TEST(nested_columns_tell_null_from_empty),
      TEST(every_codec_and_encoding_gives_the_same_table),
      TEST(polars_types_come_from_the_arrow_entry), TEST(duckdb_needs_no_arrow_entry),
      TEST(pandas_index_is_marked), TEST(int96_never_wraps_around),
      TEST(only_wanted_columns_are_read_and_text_keeps_its_dictionary),
      TEST(a_file_replaced_after_opening_is_refused), TEST(a_file_cut_anywhere_is_refused),
      TEST(damage_is_an_error_that_names_the_file))
