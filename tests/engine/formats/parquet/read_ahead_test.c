#include <fcntl.h>
#include <unistd.h>

#include "engine/formats/parquet/writer.h"
#include "engine/formats/reader.h"
#include "tests/support/reading.h"
#include "tests/support/typed_source.h"

enum { ROWS = 150000, COLUMNS = 3 };

static struct dq_error err;

/* Row r of column c holds r + c. */
static const char *write_table(void)
{
    static int64_t numbers[ROWS + COLUMNS];
    struct field fields[COLUMNS];
    struct vector columns[COLUMNS];
    for (size_t i = 0; i < DQ_COUNT(numbers); i++)
        numbers[i] = (int64_t)i;
    for (size_t i = 0; i < COLUMNS; i++) {
        fields[i] = (struct field){test_printf("c%zu", i), {.id = TYPE_INT64}};
        columns[i] = (struct vector){&fields[i].type, ROWS, .ints = numbers + i};
    }
    struct parquet_writer *writer = NULL;
    assert_ok(parquet_writer_open(NULL, test_path("table.parquet"), (struct audience){0}, fields,
                                  COLUMNS, &writer, &err));
    assert_ok(parquet_writer_add(writer, columns, ROWS, &err));
    assert_ok(parquet_writer_commit(writer, &err));
    parquet_writer_close(writer);
    return test_path("table.parquet");
}

static struct source *open_table(const char *path, size_t spare_threads, const char *hinted)
{
    struct source *source = NULL;
    struct hint_index hints;
    struct source_request request = {.hints = &(struct column_hint){.name = hinted},
                                     .n_hints = hinted != NULL};
    assert_ok(parquet_open(test_blob(path), &request, &source, &err));
    assert_ok(hint_index_build(&source->arena, &request, &hints, &err));
    if (spare_threads > 0)
        assert_ok(source->ops->read_ahead(source, &hints, spare_threads, &err));
    return source;
}

static dq_status read_table(const char *path, size_t threads, json_t **values)
{
    struct source *source = open_table(path, threads - 1, NULL);
    dq_status rc = typed_source_values(source, values, &err);
    source_close(source);
    return rc;
}

static void spare_threads_change_no_value(void)
{
    json_t *alone = NULL, *helped = NULL;
    const char *path = write_table();
    assert_ok(read_table(path, 1, &alone));
    assert_ok(read_table(path, 4, &helped));
    assert_true(json_equal(alone, helped));
    assert_json(json_array_get(json_object_get(helped, "c2"), ROWS - 1), "150001");
}

static void spare_threads_change_no_message(void)
{
    json_t *values = NULL;
    struct bytes file = test_read(write_table());
    ((char *)file.data)[file.size / 2] ^= 1;
    ((char *)file.data)[file.size * 5 / 6] ^= 1;
    const char *path = test_write_bytes("damaged.parquet", file);
    assert_refused(read_table(path, 1, &values), "column 'c1'");
    struct dq_error alone = err;
    assert_refused(read_table(path, 4, &values), alone.message);
}

/* The damage keeps the file's size and time, so only reading a page again can find it. */
static void later_passes_find_the_hinted_columns_kept(void)
{
    json_t *values = NULL;
    const char *path = write_table();
    struct source *source = open_table(path, 1, "c0");
    assert_ok(typed_source_values(source, &values, &err));
    struct bytes file = test_read(path);
    ((char *)file.data)[file.size / 6] ^= 1;
    ((char *)file.data)[file.size * 5 / 6] ^= 1;
    test_write_bytes("damaged", file);
    test_shell("touch -r table.parquet damaged; cp -p damaged table.parquet");
    assert_refused(typed_source_values(source, &values, &err), "column 'c2'");
    source_close(source);
    assert_refused(read_table(path, 1, &values), "column 'c0'");
}

static void a_source_can_be_closed_before_its_pages_are_read(void)
{
    const char *path = write_table();
    int first_free = dup(0);
    close(first_free);
    source_close(open_table(path, 3, NULL));
    assert_int_equal(fcntl(first_free, F_GETFD), -1);
}

TESTS(TEST(spare_threads_change_no_value), TEST(spare_threads_change_no_message),
      TEST(later_passes_find_the_hinted_columns_kept),
      TEST(a_source_can_be_closed_before_its_pages_are_read))
