#include "engine/formats/parquet/writer.h"

#include <glob.h>
#include <stdlib.h>

#include "model/base/hash.h"
#include "tests/support/reading.h"
#include "tests/support/typed_source.h"

static struct dq_error err;

static void copy_batches(const struct source *source, struct parquet_writer *writer)
{
    bool *wanted = memset(ARENA_NEW(test_arena(), bool, source->n_columns), 1, source->n_columns);
    struct cursor *cursor = NULL;
    assert_ok(source->ops->open_cursor(source, wanted, &cursor, &err));
    for (size_t piece = 0; piece < source->n_pieces; piece++) {
        assert_ok(source->ops->seek(cursor, piece, &err));
        for (struct batch batch = {.rows = 1}; batch.rows > 0;) {
            assert_ok(source->ops->next(cursor, &batch, &err));
            assert_ok(parquet_writer_add(writer, batch.columns, batch.rows, &err));
        }
    }
    source->ops->close_cursor(cursor);
}

static void copy_file(const char *from, const char *to)
{
    struct source *source = NULL;
    struct parquet_writer *writer = NULL;
    assert_ok(parquet_open(test_blob(from), &(struct source_request){0}, &source, &err));
    struct field *fields = ARENA_NEW(test_arena(), struct field, source->n_columns);
    for (size_t i = 0; i < source->n_columns; i++)
        fields[i] = (struct field){source->columns[i].name, source->columns[i].type};
    assert_ok(parquet_writer_open(NULL, to, (struct audience){0}, fields, source->n_columns,
                                  &writer, &err));
    copy_batches(source, writer);
    assert_ok(parquet_writer_commit(writer, &err));
    parquet_writer_close(writer);
    source_close(source);
}

static void every_fixture_survives_a_round_trip(void)
{
    glob_t files;
    assert_int_equal(glob("tests/data/parquet/*.parquet", 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        json_t *types[2], *values[2];
        copy_file(files.gl_pathv[i], test_path("copy.parquet"));
        assert_ok(parquet_values(files.gl_pathv[i], &types[0], &values[0], &err));
        assert_ok(parquet_values(test_path("copy.parquet"), &types[1], &values[1], &err));
        assert_true(json_equal(types[0], types[1]));
        assert_true(json_equal(values[0], values[1]));
    }
    globfree(&files);
}

/* Writes `vector` as the column 'a', `times` times over. */
static dq_status write_column(const char *path, const struct vector *vector, size_t times)
{
    struct field column = {"a", *vector->type};
    struct parquet_writer *writer = NULL;
    dq_status rc = parquet_writer_open(NULL, path, (struct audience){0}, &column, 1, &writer, &err);
    for (size_t i = 0; rc == DQ_OK && i < times; i++)
        rc = parquet_writer_add(writer, vector, vector->length, &err);
    if (rc == DQ_OK)
        rc = parquet_writer_commit(writer, &err);
    parquet_writer_close(writer);
    return rc;
}

/* The batches written are shorter than those read, so that pages end within a batch. */
static void many_rows_make_several_pages_and_row_groups(void)
{
    enum { ROWS = 1000, TIMES = 270 };
    static struct bytes texts[ROWS];
    static uint8_t valid[ROWS];
    for (size_t i = 0; i < ROWS; i++) {
        texts[i] = bytes_of(test_printf("row %zu", i));
        valid[i] = i % 9 != 0;
    }
    struct vector vector = {&(struct type){.id = TYPE_STRING}, ROWS, valid, .texts = texts};
    struct source *source = NULL;
    json_t *values = NULL, *value = NULL;
    size_t row = 0, wrong = 0;
    assert_ok(write_column(test_path("many.parquet"), &vector, TIMES));
    assert_ok(parquet_open(test_blob(test_path("many.parquet")), &(struct source_request){0},
                           &source, &err));
    assert_int_equal(source->n_pieces, 2);
    assert_ok(typed_source_values(source, &values, &err));
    json_array_foreach (json_object_get(values, "a"), row, value)
        wrong += valid[row % ROWS] ? !bytes_equal(dq_json_bytes(value), texts[row % ROWS])
                                   : !json_is_null(value);
    assert_int_equal(row, ROWS * TIMES);
    assert_int_equal(wrong, 0);
    source_close(source);
}

/* Writes `vector`, which has no children, as the column 'a', in parts that end at `ends`. */
static void write_in_parts(const char *path, const struct vector *vector, const size_t *ends)
{
    struct field column = {"a", *vector->type};
    struct parquet_writer *writer = NULL;
    struct parquet_part part = {0};
    assert_ok(parquet_writer_open(NULL, path, (struct audience){0}, &column, 1, &writer, &err));
    for (size_t start = 0; start < vector->length; start = *ends++) {
        struct vector some = {vector->type, *ends - start, vector->valid + start,
                              .values = (const char *)vector->values +
                                        start * storage_size(type_storage(vector->type))};
        some.dictionary = vector->dictionary;
        some.codes = vector->codes ? vector->codes + start : NULL;
        if (start == 0)
            assert_ok(parquet_writer_preview(writer, &some, NULL, some.length, &err));
        assert_ok(parquet_part_add(&part, writer, &some, NULL, some.length, &err));
        assert_ok(parquet_writer_take(writer, &part, (struct turn){0}, &err));
    }
    assert_ok(parquet_writer_commit(writer, &err));
    parquet_part_free(&part);
    parquet_writer_close(writer);
}

static void assert_same_values(const char *a, const char *b)
{
    json_t *types = NULL, *values[2];
    assert_ok(parquet_values(test_path(a), &types, &values[0], &err));
    assert_ok(parquet_values(test_path(b), &types, &values[1], &err));
    assert_true(json_equal(values[0], values[1]));
}

/* The first part has few values, and the others so many that codes take each width. */
static void parts_of_any_size_keep_their_values(void)
{
    enum { ROWS = 80000, FEW = 2000 };
    static const size_t entries[] = {1, 3, 16, 17, 257, SIZE_MAX};
    static struct bytes names[ROWS], texts[ROWS];
    static int64_t numbers[ROWS];
    static uint8_t valid[ROWS];
    for (size_t i = 0; i < ROWS; i++) {
        names[i] = bytes_of(i ? test_printf("%zx", i) : "");
        valid[i] = i % 11 != 0;
    }
    for (size_t way = 0; way <= DQ_COUNT(entries); way++) {
        bool is_text = way < DQ_COUNT(entries);
        size_t rows = is_text && entries[way] > ROWS ? ROWS : 6 * FEW;
        for (size_t i = 0; i < rows; i++) {
            numbers[i] = (int64_t)(i < FEW ? i % 3 : i * 7 % ROWS);
            texts[i] = names[is_text ? (size_t)numbers[i] % entries[way] : 0];
        }
        struct vector vector = {&(struct type){.id = is_text ? TYPE_STRING : TYPE_INT64}, rows,
                                valid, .values = is_text ? (void *)texts : numbers};
        assert_ok(write_column(test_path("whole.parquet"), &vector, 1));
        write_in_parts(test_path("parts.parquet"), &vector,
                       (size_t[]){FEW, FEW + 3, FEW + 30, rows / 2, rows - 5, rows});
        assert_same_values("whole.parquet", "parts.parquet");
    }
}

/* Three values take two bits a row, whether or not the vector has codes of its own. */
static void the_first_rows_choose_a_dictionary(void)
{
    enum { ROWS = 40000 };
    static struct bytes names[] = {{"open", 4}, {"closed", 6}, {"refunded", 8}}, texts[ROWS];
    static uint32_t codes[ROWS];
    static uint8_t valid[ROWS];
    for (size_t i = 0; i < ROWS; i++) {
        texts[i] = names[codes[i] = (uint32_t)(hash_mix(i) % 3)];
        valid[i] = 1;
    }
    struct vector vector = {&(struct type){.id = TYPE_STRING}, ROWS, valid, .texts = texts};
    write_in_parts(test_path("plain.parquet"), &vector, (size_t[]){10, ROWS});
    write_in_parts(test_path("hashed.parquet"), &vector, (size_t[]){2000, ROWS});
    vector.dictionary = &(struct vector){vector.type, 3, .texts = names};
    vector.codes = codes;
    write_in_parts(test_path("coded.parquet"), &vector, (size_t[]){2000, ROWS});
    struct bytes coded = test_read(test_path("coded.parquet"));
    assert_in_range(coded.size, 1, ROWS / 4);
    assert_true(test_read(test_path("plain.parquet")).size > ROWS / 2);
    assert_true(bytes_equal(coded, test_read(test_path("hashed.parquet"))));
    assert_same_values("plain.parquet", "coded.parquet");
}

static void a_part_takes_only_the_rows_named(void)
{
    struct field item = {"item", {.id = TYPE_INT64}};
    struct field fields[] = {{"a", item.type},
                             {"b", {.id = TYPE_LIST, .fields = &item, .n_fields = 1}}};
    struct vector flat = {&item.type, 4, (uint8_t[]){1, 0, 1, 1}, .ints = (int64_t[]){1, 2, 3, 4}};
    struct vector columns[] = {
        flat, {&fields[1].type, 4, .offsets = (int64_t[]){0, 1, 3, 3, 4}, .children = &flat}};
    struct parquet_writer *writer = NULL;
    struct parquet_part part = {0};
    json_t *types = NULL, *values = NULL;
    const char *path = test_path("some.parquet");
    assert_ok(parquet_writer_open(NULL, path, (struct audience){0}, fields, 2, &writer, &err));
    assert_ok(parquet_part_add(&part, writer, columns, (uint32_t[]){1, 3}, 2, &err));
    assert_ok(parquet_writer_take(writer, &part, (struct turn){0}, &err));
    assert_ok(parquet_writer_commit(writer, &err));
    parquet_part_free(&part);
    parquet_writer_close(writer);
    assert_ok(parquet_values(path, &types, &values, &err));
    assert_json(values, "{'a': [null, 4], 'b': [[null, 3], [4]]}");
}

enum { WIDE_ROWS = 5000, WIDE_COLUMNS = 72, WIDE_TEXT = 240 };

/* Text columns of over a megabyte each, and a last one of integers. */
static const struct vector *write_wide_table(const char *path)
{
    static struct field fields[WIDE_COLUMNS];
    static struct vector columns[WIDE_COLUMNS];
    static struct bytes texts[WIDE_ROWS + WIDE_COLUMNS];
    static uint8_t valid[WIDE_ROWS + WIDE_COLUMNS];
    static int64_t numbers[WIDE_ROWS];
    for (size_t i = 0; i < DQ_COUNT(texts); i++) {
        texts[i] = bytes_of(test_printf("%*zu", WIDE_TEXT + (int)i % 5, i));
        valid[i] = i % 50 != 0;
        numbers[i % WIDE_ROWS] = (int64_t)i;
    }
    for (size_t i = 0; i < WIDE_COLUMNS; i++) {
        bool is_last = i == WIDE_COLUMNS - 1;
        fields[i] =
            (struct field){test_printf("c%zu", i), {.id = is_last ? TYPE_INT64 : TYPE_BINARY}};
        columns[i] = (struct vector){&fields[i].type, WIDE_ROWS, valid + i,
                                     .values = is_last ? (void *)numbers : texts + i};
    }
    struct parquet_writer *writer = NULL;
    assert_ok(
        parquet_writer_open(NULL, path, (struct audience){0}, fields, WIDE_COLUMNS, &writer, &err));
    assert_ok(parquet_writer_add(writer, columns, WIDE_ROWS, &err));
    assert_ok(parquet_writer_commit(writer, &err));
    parquet_writer_close(writer);
    return columns;
}

static size_t count_differences(const struct vector *read, const struct vector *written,
                                size_t first)
{
    size_t wrong = 0;
    for (size_t i = 0; i < read->length; i++) {
        if (vector_is_null(read, i) || vector_is_null(written, first + i))
            wrong += vector_is_null(read, i) != vector_is_null(written, first + i);
        else if (read->type->id == TYPE_INT64)
            wrong += read->ints[i] != written->ints[first + i];
        else
            wrong += !bytes_equal(read->texts[i], written->texts[first + i]);
    }
    return wrong;
}

static void columns_past_the_page_budget_go_through_a_temporary_file(void)
{
    const struct vector *written = write_wide_table(test_path("wide.parquet"));
    struct source *source = NULL;
    struct cursor *cursor = NULL;
    struct batch batch;
    bool wanted[WIDE_COLUMNS];
    memset(wanted, true, sizeof wanted);
    assert_ok(parquet_open(test_blob(test_path("wide.parquet")), &(struct source_request){0},
                           &source, &err));
    assert_ok(source->ops->open_cursor(source, wanted, &cursor, &err));
    setenv("TMPDIR", test_path("missing"), 1);
    assert_ok(source->ops->seek(cursor, 0, &err));
    assert_refused(source->ops->next(cursor, &batch, &err), "cannot create a temporary file");
    setenv("TMPDIR", test_path("."), 1);
    assert_ok(source->ops->seek(cursor, 0, &err));
    for (size_t first = 0; first < WIDE_ROWS; first += batch.rows) {
        assert_ok(source->ops->next(cursor, &batch, &err));
        assert_in_range(batch.rows, 1, BATCH_ROWS / 2);
        for (size_t i = 0; i < WIDE_COLUMNS; i++)
            assert_int_equal(count_differences(&batch.columns[i], &written[i], first), 0);
    }
    source->ops->close_cursor(cursor);
    source_close(source);
}

static void seconds_are_written_as_milliseconds(void)
{
    struct type type = {.id = TYPE_DURATION, .unit = UNIT_SECOND};
    struct vector vector = {&type, 1, .ints = (int64_t[]){90}};
    json_t *types = NULL, *values = NULL;
    assert_ok(write_column(test_path("seconds.parquet"), &vector, 1));
    assert_ok(parquet_values(test_path("seconds.parquet"), &types, &values, &err));
    assert_json(types, "{'a': 'Duration(time_unit=`ms`)'}");
    assert_json(values, "{'a': ['1m30s']}");
}

static void a_failed_write_leaves_the_old_file_and_nothing_else(void)
{
    const char *path = test_write("store/part.parquet", "old");
    struct type type = {.id = TYPE_DECIMAL, .precision = 2};
    struct vector vector = {&type, 1, .wides = (wide_int[]){100}};
    assert_refused(write_column(path, &vector, 1),
                   "part.parquet: column 'a': a value has more than 2 digits");
    type = (struct type){.id = TYPE_STRUCT};
    assert_refused(write_column(path, &vector, 0), "no Struct without fields");
    assert_string_equal(test_read(path).data, "old");
    assert_string_equal(test_shell("ls -A store").out, "part.parquet\n");
}

static void written_pages_have_checksums(void)
{
    struct vector vector = {&(struct type){.id = TYPE_INT64}, 1, .ints = (int64_t[]){0x4142434445}};
    json_t *values = NULL;
    assert_ok(write_column(test_path("sum.parquet"), &vector, 1));
    struct bytes file = test_read(test_path("sum.parquet"));
    char *value = memmem(file.data, file.size, "EDCBA", 5);
    assert_non_null(value);
    *value = 'F';
    assert_refused(parquet_values(test_write_bytes("sum.parquet", file), NULL, &values, &err),
                   "checksum");
}

TESTS(TEST(every_fixture_survives_a_round_trip), TEST(many_rows_make_several_pages_and_row_groups),
      TEST(parts_of_any_size_keep_their_values), TEST(the_first_rows_choose_a_dictionary),
      TEST(a_part_takes_only_the_rows_named),
      TEST(columns_past_the_page_budget_go_through_a_temporary_file),
      TEST(seconds_are_written_as_milliseconds),
      TEST(a_failed_write_leaves_the_old_file_and_nothing_else), TEST(written_pages_have_checksums))
