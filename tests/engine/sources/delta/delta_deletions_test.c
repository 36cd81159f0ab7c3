#include <endian.h>
#include <zlib.h>

#include "tests/support/delta.h"

#define ROWS(...) delta_bitmap((const int[]){__VA_ARGS__, -1})

/* The protocol's own example of a name. */
#define CODED "ab^-aqEH.-t@S}K{vb[*k^"
#define NAMED "ab/deletion_vector_d2c639aa-8816-431a-aaf6-d3fe2512ff61.bin"

/* One file, whose n is its row's number from 1. */
static void write_table(int rows)
{
    delta_new();
    delta_commit(0, WITH_FEATURES("'deletionVectors'") ", %s, %s",
                 delta_metadata(COLUMN_N, "", "none"), delta_numbers("a.parquet", 1, rows, ""));
}

static struct table_read read_with(const char *vector)
{
    delta_commit(1, "%s, %s", delta_add("a.parquet", vector), delta_remove("a.parquet", ""));
    return delta_read("", NULL);
}

/* After another vector. `damaged` is the place of a byte to change, or negative. */
static const char *store(const char *kind, const char *place, struct bytes bitmap, int damaged)
{
    struct buffer file = {0};
    buffer_append(&file, "\1\0\0\0\1x....", 10);
    buffer_append(&file, &(uint32_t){htobe32((uint32_t)bitmap.size)}, 4);
    buffer_append(&file, bitmap.data, bitmap.size);
    buffer_append(
        &file, &(uint32_t){htobe32((uint32_t)crc32_z(0, (const Bytef *)bitmap.data, bitmap.size))},
        4);
    assert_non_null(file.data);
    if (damaged >= 0)
        file.data[damaged] ^= 2;
    test_write_bytes(delta_at(NAMED) + strlen(test_path("")), buffer_bytes(&file));
    buffer_free(&file);
    return test_printf("'deletionVector': {'storageType': '%s', 'pathOrInlineDv': '%s', 'offset': "
                       "10, 'sizeInBytes': %zu, 'cardinality': 2}",
                       kind, place, bitmap.size);
}

static void a_vector_is_inline_or_in_a_file(void)
{
    write_table(4);
    assert_rows(read_with(delta_inline(ROWS(0, 2), 2)), "[[2], [4]]");
    assert_rows(read_with(store("u", CODED, ROWS(1, 2), -1)), "[[1], [4]]");
    assert_rows(read_with(store("p", test_printf("file:%s", delta_at(NAMED)), ROWS(0, 3), -1)),
                "[[2], [3]]");
    assert_rows(read_with(delta_inline(ROWS(0, 1, 2, 3), 4)), "[]");
}

static void a_file_is_known_by_its_path_and_its_vector(void)
{
    const char *first = delta_inline(ROWS(0), 1), *second = delta_inline(ROWS(0, 1), 2);
    write_table(3);
    assert_rows(read_with(first), "[[2], [3]]");
    delta_commit(2, "%s, %s", delta_remove("a.parquet", first), delta_add("a.parquet", second));
    assert_rows(delta_read("", NULL), "[[3]]");
    delta_log("00000000000000000003.checkpoint.parquet",
              test_printf(WITH_FEATURES("'deletionVectors'") ", %s, %s",
                          delta_metadata(COLUMN_N, "", "none"), delta_add("a.parquet", second)));
    delta_commit(4, "%s", delta_remove("a.parquet", first));
    assert_rows(delta_read("", NULL), "[[3]]");
    delta_commit(5, "%s", delta_remove("a.parquet", second));
    assert_rows(delta_read("", NULL), "[]");
}

/* Few rows make an array container, many a bitmap, and a stretch of them a run. */
static void rows_keep_their_places_in_every_kind_of_container(void)
{
    enum { COUNT = 3 * BATCH_ROWS };
    static int deleted[COUNT + 1];
    uint64_t seed = 17;
    write_table(COUNT);
    for (int kind = 0; kind < 3; kind++) {
        int count = 0;
        json_t *kept = test_json("[]");
        for (int row = 0; row < COUNT; row++) {
            if (kind == 2 ? row > 9 && row < 2 * BATCH_ROWS + 9
                          : test_random(&seed) % (kind ? 2 : 500) == 0)
                deleted[count++] = row;
            else
                json_array_append_new(kept, json_integer(row + 1));
        }
        deleted[count] = -1;
        struct table_read read = read_with(delta_inline(delta_bitmap(deleted), count));
        assert_true(json_equal(read.places, kept));
        for (size_t i = 0; i < json_array_size(kept); i++)
            assert_true(json_equal(json_array_get(json_array_get(read.rows, i), 0),
                                   json_array_get(kept, i)));
    }
}

static void a_failing_row_is_named_by_its_place_in_its_file(void)
{
    write_table(5);
    read_with(delta_inline(ROWS(0, 3), 2));
    test_write_json("small.json",
                    "{'columns': [{'name': 'n', 'type': 'Int64', 'checks': ['max=3']}]}");
    assert_contains(test_shell("dqview validate %s --schema small.json", delta_at("")).out,
                    "1 of 3 rows");
    const char *expected =
        test_printf("[{'file': '%s', 'row': 5, 'values': {'n': 5}}]", delta_at("a.parquet"));
    assert_json(outcome_json(test_shell("dqview rows 1 'n|max' --format json")), expected);
    assert_json(outcome_json(test_shell("dqview rows 1 'n|max' --all --format json")), expected);
}

static struct bytes with_byte(struct bytes bitmap, size_t at, char value)
{
    char *copy = arena_copy(test_arena(), bitmap.data, bitmap.size);
    assert_non_null(copy);
    copy[at] = value;
    return (struct bytes){copy, bitmap.size};
}

static void a_damaged_vector_is_an_error(void)
{
    struct bytes two = ROWS(0, 2);
    write_table(4);
    assert_contains(read_with(store("u", CODED, two, 0)).error, "does not read format 3");
    assert_contains(read_with(store("u", CODED, two, 13)).error,
                    "its size is not the one in the log");
    assert_contains(read_with(store("u", CODED, two, 46)).error, "its checksum is wrong");
    assert_contains(read_with(store("u", "x" CODED, two, -1)).error, "the file is gone");
    assert_contains(read_with(store("u", "short", two, -1)).error,
                    "the name of its file is damaged");
    assert_contains(read_with(store("p", "dbfs:/a", two, -1)).error, "not on this machine");
    assert_contains(read_with(store("z", CODED, two, -1)).error, "the storage type 'z'");
    assert_contains(read_with(delta_inline(two, 1)).error,
                    "a.parquet: its deletion vector: it has more rows than the log says");
    assert_contains(read_with(delta_inline(two, 3)).error, "fewer rows than the log says");
    assert_contains(read_with(delta_inline(two, 5)).error, "more rows than the file");
    assert_contains(read_with(delta_inline(ROWS(0, 4), 2)).error,
                    "a row that the file does not have");
    assert_contains(read_with(delta_inline(with_byte(two, 0, 0), 2)).error, "no portable Roaring");
    assert_contains(read_with(delta_inline(with_byte(two, 12, 1), 2)).error, "past the limit");
    assert_contains(read_with(delta_inline(with_byte(two, 23, '\x80'), 2)).error, "it is damaged");
    assert_contains(read_with(delta_inline(with_byte(two, 34, 0), 2)).error, "it is damaged");
    for (size_t size = 1; size < two.size; size++)
        assert_contains(read_with(delta_inline((struct bytes){two.data, size}, 2)).error,
                        "its deletion vector");
}

TESTS(TEST(a_vector_is_inline_or_in_a_file), TEST(a_file_is_known_by_its_path_and_its_vector),
      TEST(rows_keep_their_places_in_every_kind_of_container),
      TEST(a_failing_row_is_named_by_its_place_in_its_file), TEST(a_damaged_vector_is_an_error))
