#include <stdio.h>
#include <sys/resource.h>

#include "engine/formats/parquet/writer.h"
#include "engine/sources/location.h"
#include "tests/support/reading.h"

static void a_folder_is_its_files_in_order_with_columns_matched_by_name(void)
{
    test_write("parts/part-10.csv", "b,a\nz,3\n");
    test_write("parts/part-2.csv", "a,b\n1,x\n2,y\n");
    test_write("parts/part-3.csv", "a,b\n");
    test_write("parts/_SUCCESS", "");
    test_write("parts/outbox/20261201T040211Z-0.dqrun", "no data");
    test_write("parts/.part-2.csv.crc", "x");
    test_write("parts/_drafts/part-4.csv", "a,b\n9,z\n");
    struct table_read read = read_file(test_path("parts"), "");
    assert_rows(read, "[[1, 'x'], [2, 'y'], [3, 'z']]");
    assert_json(read.places, "[2, 3, 2]");
    assert_string_equal(dq_json_text(json_array_get(read.files, 2)),
                        test_path("parts/part-10.csv"));
}

static void folder_names_are_columns(void)
{
    test_write("lake/day=2024-03-13/city=K%C3%B6ln%2F1/n=1/a.csv", "a\n1\n");
    test_write("lake/day=2024-03-13/city=__HIVE_DEFAULT_PARTITION__/n=x/a.csv", "a\n2\n");
    assert_rows(read_file(test_path("lake"), "n Int8"),
                "[[1, '2024-03-13', 'Köln/1', 1], [2, '2024-03-13', null, {'unreadable': 'x'}]]");
    const char *day = test_path("lake/day=2024-03-13/");
    assert_string_equal(read_file(day, "").columns, "a Int64; city String; n String");
    assert_string_equal(read_file(day, "day Date").columns,
                        "a Int64; day Date; city String; n String");
}

static const char *file_that_lacks(const char *folder, size_t column)
{
    struct dq_error err;
    struct source *source = NULL;
    const char *path = test_path(folder);
    struct source_request request = {.location = {.paths = &path, .n_paths = 1}};
    assert_ok(source_open(&request, &source, &err));
    const char *file = source->columns[column].absent_from;
    file = test_printf("%s", file ? strrchr(file, '/') + 1 : "none");
    source_close(source);
    return file;
}

static void a_file_that_lacks_a_column_is_named(void)
{
    test_write("gaps/1.csv", "a,b\n1,1\n");
    test_write("gaps/2.csv", "a,c\n2,2\n");
    test_write_json("gaps/3.jsonl", "{'b': 3}");
    assert_rows(read_file(test_path("gaps"), ""), "[[1, 1, null], [2, null, 2], [null, 3, null]]");
    assert_string_equal(file_that_lacks("gaps", 0), "none");
    assert_string_equal(file_that_lacks("gaps", 1), "2.csv");
    assert_string_equal(file_that_lacks("gaps", 2), "1.csv");
}

/* One row of column a. */
static void write_parquet(const char *name, enum type_id id, int64_t value)
{
    struct dq_error err;
    struct parquet_writer *writer = NULL;
    struct field field = {"a", {.id = id}};
    struct vector column = {&field.type, 1, &(uint8_t){id != TYPE_NULL}, .ints = &value};
    assert_ok(
        parquet_writer_open(NULL, test_path(name), (struct audience){0}, &field, 1, &writer, &err));
    assert_ok(parquet_writer_add(writer, &column, 1, &err));
    assert_ok(parquet_writer_commit(writer, &err));
    parquet_writer_close(writer);
}

static void files_that_disagree_on_a_type_are_cast_and_named(void)
{
    write_parquet("widths/1.parquet", TYPE_NULL, 0);
    write_parquet("widths/2.parquet", TYPE_INT8, 7);
    write_parquet("widths/3.parquet", TYPE_INT64, 300);
    const char *path = test_path("widths");
    assert_rows(read_file(path, "a Integer"), "[[null], [7], [300]]");
    assert_rows(read_file(path, "a Int8"), "[[null], [7], [{'unreadable': '300'}]]");
    struct dq_error err;
    struct source *source = NULL;
    struct source_request request = {.location = {.paths = &path, .n_paths = 1}};
    assert_ok(source_open(&request, &source, &err));
    assert_int_equal(source->columns[0].type.id, TYPE_INT64);
    assert_int_equal(source->columns[0].other_type.id, TYPE_INT8);
    assert_string_equal(source->columns[0].other_type_in, test_path("widths/2.parquet"));
    source_close(source);
}

static void one_file_settles_a_convention_for_all(void)
{
    test_write("days/1.csv", "day,n\n03/04/2024,1\n");
    test_write("days/2.csv", "day,n\n13/04/2024,2\n");
    assert_rows(read_file(test_path("days"), "day Date"), "[['2024-04-03', 1], ['2024-04-13', 2]]");
}

static void files_may_outnumber_descriptors(void)
{
    enum { FILES = 300 };
    for (int i = 0; i < FILES; i++)
        test_write(test_printf("many/%d.csv", i), "a\n1\n");
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, usual.rlim_max}), 0);
    const char *path = test_path("many");
    struct table_read plain = read_file(path, "");
    struct table_read spooled = read_source(
        (struct source_request){.location = {.paths = &path, .n_paths = 1, .encoding = "latin1"}},
        "");
    setrlimit(RLIMIT_NOFILE, &usual);
    assert_int_equal(json_array_size(plain.rows), FILES);
    assert_int_equal(json_array_size(spooled.rows), FILES);
}

static void an_empty_folder_and_a_repeated_file_are_refused(void)
{
    test_write("nothing/_SUCCESS", "");
    assert_contains(read_file(test_path("nothing"), "").error, "the folder holds no data files");
    const char *paths[] = {test_write("twice/a.csv", "a\n1\n"), test_path("twice")};
    assert_contains(
        read_source((struct source_request){.location = {.paths = paths, .n_paths = 2}}, "").error,
        "the file is in the partition twice");
}

static void a_folder_without_a_value_holds_the_empty_text(void)
{
    test_write("blank/k=/a.csv", "v\n1\n");
    assert_rows(read_file(test_path("blank"), "k String"), "[[1, '']]");
    assert_rows(read_file(test_path("blank"), "k Int64"), "[[1, null]]");
}

static void a_stored_number_is_cast_by_the_format(void)
{
    write_parquet("epoch.parquet", TYPE_INT64, 1735689599);
    test_write_json("epoch.json",
                    "{'columns': [{'name': 'a', 'type': 'Datetime', 'cast': true,"
                    " 'format': '%s', 'checks': [{'name': 'is', 'expr': 'year(a) = 2024'}]}]}");
    assert_int_equal(
        test_shell("dqview validate epoch.parquet --schema epoch.json --no-record").code, 0);
}

static void a_finished_job_may_have_parts_of_no_bytes(void)
{
    const char *empty = test_write("job/k=a/part-00000.json", "");
    test_write_json("job/k=a/part-00001.json", "{'n': 1}");
    assert_int_equal(test_shell("gzip < /dev/null > job/k=a/part-00002.json.gz").code, 0);
    assert_contains(read_file(test_path("job"), "").error, "part-00000.json: the file is empty");
    test_write("job/_SUCCESS", "");
    assert_rows(read_file(test_path("job"), ""), "[[1, 'a']]");
    assert_rows(read_file(test_path("job/k=a"), ""), "[[1]]");
    assert_rows(read_file(empty, "n Int8"), "[]");
    assert_string_equal(read_file(empty, "n Int8").columns, "n Int8");
    static const char *const damaged[] = {"part-00003.snappy.parquet", "orders.csv"};
    for (size_t i = 0; i < DQ_COUNT(damaged); i++) {
        const char *path = test_write(test_printf("job/%s", damaged[i]), "");
        assert_contains(read_file(test_path("job"), "").error, "the file is empty");
        assert_int_equal(remove(path), 0);
    }
}

static void a_file_without_rows_vouches_for_no_column(void)
{
    write_parquet("beside/1.parquet", TYPE_INT64, 1);
    test_write("beside/2.json", "[]");
    assert_string_equal(read_file(test_path("beside"), "a String; b Int8").columns, "a Int64");
}

static void files_that_describe_another_are_no_data(void)
{
    test_write("result/q.csv", "a\n1\n");
    test_write("result/q.csv.metadata", "\n\x08query\xFF");
    test_write("result/q.csv.md5", "0cc175b9  q.csv\n");
    write_database("result/r.db", "PRAGMA journal_mode = PERSIST; CREATE TABLE t AS SELECT 2 a");
    test_write("result/sales", "a\n3\n");
    test_write("result/sales-journal", "a\n4\n");
    assert_rows(read_file(test_path("result"), ""), "[[1], [2], [3], [4]]");
}

static void write_manifest(const char *name, const char *first, const char *second)
{
    test_write_json(name,
                    test_printf("{'entries': [{'url': 's3://b/out/%s'}, {'url': 's3://b/out/%s'}]}",
                                first, second));
}

static void a_manifest_is_no_row_and_must_agree_with_its_folder(void)
{
    const char *folder = test_path("unload");
    test_write("unload/k=1/0000_part_00", "a\n1\n");
    write_manifest("unload/manifest", "k=1/0000_part_00.gz", "k=2/0000_part_00.gz");
    assert_contains(read_file(folder, "").error,
                    "lists s3://b/out/k=2/0000_part_00.gz, which the folder lacks");
    test_write("unload/k=2/0000_part_00", "");
    assert_rows(read_file(folder, ""), "[[1, 1]]");
    test_write("unload/k=2/0001_part_00", "a\n2\n");
    assert_contains(read_file(folder, "").error, "k=2/0001_part_00: the file is not in");
    test_write_json("cargo/ship_manifest", "{'entries': 3}\n{'entries': 4}\n");
    assert_rows(read_file(test_path("cargo"), ""), "[[3], [4]]");
}

static void a_stray_json_document_is_not_a_row_of_nulls(void)
{
    test_write_json("stray/1.json", "{'a': 1, 'extra': 1}");
    test_write_json("stray/2.json", "{'extra': 2}\n{}");
    assert_rows(read_file(test_path("stray"), "a Int8"), "[[1, 1], [null, 2], [null, null]]");
    test_write_json("stray/export.json", "{'exported_at': 3}");
    assert_contains(read_file(test_path("stray"), "a Int8").error,
                    "export.json: the file has none of the other files' columns");
    test_write("stray/3.csv", "a,extra\n");
    assert_contains(read_file(test_path("stray"), "").error, "export.json: the file has none");
}

TESTS(TEST(a_folder_is_its_files_in_order_with_columns_matched_by_name),
      TEST(folder_names_are_columns), TEST(a_file_that_lacks_a_column_is_named),
      TEST(files_that_disagree_on_a_type_are_cast_and_named),
      TEST(one_file_settles_a_convention_for_all), TEST(files_may_outnumber_descriptors),
      TEST(an_empty_folder_and_a_repeated_file_are_refused),
      TEST(a_folder_without_a_value_holds_the_empty_text),
      TEST(a_stored_number_is_cast_by_the_format), TEST(a_finished_job_may_have_parts_of_no_bytes),
      TEST(a_file_without_rows_vouches_for_no_column),
      TEST(files_that_describe_another_are_no_data),
      TEST(a_manifest_is_no_row_and_must_agree_with_its_folder),
      TEST(a_stray_json_document_is_not_a_row_of_nulls))
