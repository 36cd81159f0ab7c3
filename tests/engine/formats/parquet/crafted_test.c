/* Shapes that only old writers produce, and faults. */
#include "engine/formats/parquet/writer.h"
#include "tests/support/crafted_parquet.h"
#include "tests/support/failures.h"
#include "tests/support/reading.h"
#include "tests/support/typed_source.h"

#define INT(byte) byte "\0\0\0"

static struct dq_error err;

static void check_values(struct file file, const char *expected)
{
    json_t *values = NULL;
    assert_ok(parquet_values(craft(file), NULL, &values, &err));
    assert_json(json_object_get(values, "a"), expected);
}

static void check_refused(struct file file, const char *words)
{
    json_t *values = NULL;
    assert_refused(parquet_values(craft(file), NULL, &values, &err), words);
}

static struct file flat(struct page page)
{
    return (struct file){{{.name = "a"}}, .rows = page.entries, .pages = {page}};
}

/* Two rows, of the elements 1 and 2 and of none. */
static struct file list_of(struct node outer, struct node middle, struct node inner)
{
    struct page page = {3, .body = BYTES(INT("\2") "\3\2" INT("\2") "\3\3" INT("\1") INT("\2"))};
    return (struct file){{outer, middle, inner}, .rows = 2, .pages = {page}};
}

static void older_lists_follow_the_compatibility_rules(void)
{
    struct node list = {"a", REQUIRED, 1, .logical = LOGICAL_LIST}, x = {.name = "x"}, none = {0};
    const char *numbers = "[[1, 2], []]", *structs = "[[{'x': 1}, {'x': 2}], []]";
    check_values(list_of((struct node){"a", .repetition = REPEATED}, none, none), numbers);
    check_values(list_of(list, (struct node){"item", .repetition = REPEATED}, none), numbers);
    check_values(list_of(list, (struct node){"bag", REPEATED, .n_children = 1}, x), numbers);
    check_values(list_of(list, (struct node){"array", REPEATED, .n_children = 1}, x), structs);
    check_values(list_of(list, (struct node){"a_tuple", REPEATED, .n_children = 1}, x), structs);
    check_values(list_of((struct node){"a", REPEATED, .n_children = 1}, x, none), structs);
    list.logical = LOGICAL_MAP; /* with keys alone */
    check_values(list_of(list, (struct node){"key_value", REPEATED, .n_children = 1}, x), numbers);
}

static void a_list_may_go_on_in_the_next_page(void)
{
    struct page starts = {1, .body = BYTES(INT("\2") "\2\0" INT("\2") "\2\1" INT("\7"))};
    struct page goes_on = {1, .body = BYTES(INT("\2") "\2\1" INT("\2") "\2\1" INT("\5"))};
    struct file file = {{{"a", .repetition = REPEATED}},
                        .rows = 2,
                        .pages = {starts, goes_on, starts, goes_on, goes_on}};
    check_values(file, "[[7, 5], [7, 5, 5]]");
    file.rows = 1;
    check_refused(file, "more rows than the footer says");
    file.pages[0] = goes_on;
    check_refused(file, "levels are damaged");
}

static void bit_packed_levels_start_at_the_high_bit(void)
{
    struct file file =
        flat((struct page){3, BYTES("\xA0" INT("\1") INT("\2")), .old_levels = true});
    file.nodes[0].repetition = OPTIONAL;
    check_values(file, "[1, null, 2]");
}

static void lz4_comes_in_two_framings(void)
{
#define BLOCK(byte) "\0\0\0\4\0\0\0\5\x40" INT(byte)
    struct file file = flat((struct page){2, BYTES(BLOCK("\1") BLOCK("\2")), .plain_size = 8});
    file.codec = CODEC_LZ4;
    check_values(file, "[1, 2]");
    file.pages[0].body = (struct bytes)BYTES("\x80" INT("\3") INT("\4"));
    check_values(file, "[3, 4]");
}

static void unknown_or_unsuitable_logical_types_are_left_aside(void)
{
    struct file file = flat((struct page){1, .body = BYTES(INT("\7"))});
    file.nodes[0].logical = 9;
    check_values(file, "[7]");
    file.nodes[0].logical = LOGICAL_STRING;
    check_values(file, "[7]");
}

static void text_must_be_utf8_value_by_value(void)
{
    struct file file = flat((struct page){2, .body = BYTES(INT("\1") "\xC3" INT("\1") "\xA9")});
    file.physical = PHYSICAL_BYTE_ARRAY;
    check_values(file, "['c3', 'a9']");
    file.nodes[0].logical = LOGICAL_STRING;
    check_refused(file, "crafted.parquet: row group 1, column 'a', page at byte 4: a text value is "
                        "not valid UTF-8");
}

static void faults_are_named(void)
{
    struct page one = {1, .body = BYTES(INT("\7"))};
    struct page codes = {1, BYTES("\1\2\1"), .encoding = ENCODING_RLE_DICTIONARY};
    struct node a = {.name = "a"};
    check_refused(flat((struct page){1, one.body, .checksum = 1}), "does not match its checksum");
    check_refused(flat((struct page){2, .body = one.body}), "fewer values than its header says");
    check_refused(flat((struct page){1, one.body, .encoding = 12}), "encoding 12 is not supported");
    check_refused(flat(codes), "dictionary that is missing");
    struct page dictionary = {1, one.body, .kind = PAGE_DICTIONARY};
    check_refused((struct file){{a}, .rows = 1, .pages = {dictionary, codes}}, "codes are damaged");
    dictionary.entries = INT32_MAX;
    check_refused((struct file){{a}, .rows = 1, .pages = {dictionary, codes}}, "fewer values");
    check_refused((struct file){{a}, .rows = 2, .pages = {one}}, "1 values for 2 rows");
    check_refused((struct file){{a}, .rows = 2, .entries = 2, .pages = {one}},
                  "fewer values than the footer");
    check_refused((struct file){{a}, .codec = CODEC_LZO, .rows = 1, .pages = {one}}, "LZO");
    one.plain_size = PAGE_LIMIT;
    check_refused((struct file){{a}, .codec = CODEC_ZSTD, .rows = 1, .pages = {one}},
                  "zstd data is damaged");
    check_refused((struct file){{{"a", .n_children = 9}}, .rows = 1},
                  "schema in the footer is damaged");
}

static void encrypted_files_are_refused_by_name(void)
{
    json_t *values = NULL;
    check_refused((struct file){{{.name = "a"}}, .encrypted = true}, "encrypted");
    const char *path =
        test_write_bytes("secret.parquet", (struct bytes)BYTES("PARE?" INT("\1") "PARE"));
    assert_refused(parquet_values(path, NULL, &values, &err),
                   "secret.parquet: the file is encrypted");
}

/* Each page repeats one code 200,000 times, so row r has the value r / 200,000. */
static void a_huge_row_group_is_read_in_pieces_in_any_order(void)
{
#define RUN(code)                                                                                  \
    {                                                                                              \
        200000, BYTES("\2\x80\xB5\x18" code), .encoding = ENCODING_RLE_DICTIONARY                  \
    }
    struct page dictionary = {4, BYTES(INT("\0") INT("\1") INT("\2") INT("\3")),
                              .kind = PAGE_DICTIONARY};
    struct file file = {{{.name = "a"}},
                        .rows = 800000,
                        .pages = {dictionary, RUN("\0"), RUN("\1"), RUN("\2"), RUN("\3")}};
    static const size_t order[] = {2, 0, 2, 1, 1, 2};
    struct source *source = NULL;
    struct cursor *cursor = NULL;
    const bool wanted = true;
    assert_ok(parquet_open(test_blob(craft(file)), &(struct source_request){0}, &source, &err));
    assert_int_equal(source->n_pieces, 3);
    assert_ok(source->ops->open_cursor(source, &wanted, &cursor, &err));
    int64_t rows = 0, wrong = 0;
    for (size_t i = 0; i < DQ_COUNT(order); i++) {
        assert_ok(source->ops->seek(cursor, order[i], &err));
        for (struct batch batch = {.rows = 1}; batch.rows > 0; rows += (int64_t)batch.rows) {
            assert_ok(source->ops->next(cursor, &batch, &err));
            for (size_t row = 0; row < batch.rows; row++)
                wrong += batch.columns[0].ints[row] != (batch_place(&batch, row) - 1) / 200000;
        }
    }
    assert_int_equal(wrong, 0);
    assert_int_equal(rows, 3 * 266667 + 3 * 266666);
    source->ops->close_cursor(cursor);
    source_close(source);
}

static struct cursor *read_first_batch(const struct source *source, struct batch *batch)
{
    static const bool wanted[] = {true};
    struct cursor *cursor = NULL;
    assert_ok(source->ops->open_cursor(source, wanted, &cursor, &err));
    assert_ok(source->ops->seek(cursor, 0, &err));
    assert_ok(source->ops->next(cursor, batch, &err));
    return cursor;
}

static void cursors_share_a_large_dictionary(void)
{
    enum { SIZE = 3 << 20 };
    static char entry[sizeof(uint32_t) + SIZE];
    memcpy(entry, &(uint32_t){SIZE}, sizeof(uint32_t));
    entry[sizeof entry - 1] = 'z';
    const char *path =
        craft((struct file){{{.name = "a"}},
                            PHYSICAL_BYTE_ARRAY,
                            .rows = 1,
                            .pages = {{1, {entry, sizeof entry}, .kind = PAGE_DICTIONARY},
                                      {1, BYTES("\1\2\0"), .encoding = ENCODING_RLE_DICTIONARY}}});
    struct source *source = NULL;
    struct batch first, second;
    assert_ok(parquet_open(test_blob(path), &(struct source_request){0}, &source, &err));
    struct cursor *early = read_first_batch(source, &first);
    struct cursor *late = read_first_batch(source, &second);
    assert_ptr_equal(first.columns[0].texts[0].data, second.columns[0].texts[0].data);
    source->ops->close_cursor(early);
    assert_int_equal(second.columns[0].texts[0].data[SIZE - 1], 'z');
    source->ops->close_cursor(late);
    source_close(source);
}

/* One row, at one second past 1970. */
static const char *craft_legacy_time(const char *name, enum repetition repetition)
{
    struct page flat_page = {1, .body = BYTES("\xE8\3\0\0\0\0\0\0")};
    struct page list_page = {1, .body = BYTES(INT("\2") "\2\0" INT("\2") "\2\1"
                                                                         "\xE8\3\0\0\0\0\0\0")};
    struct file file = {{{"a", repetition, .converted = CONVERTED_TIMESTAMP_MILLIS}},
                        PHYSICAL_INT64,
                        .rows = 1,
                        .pages = {repetition == REPEATED ? list_page : flat_page}};
    return test_write_bytes(name, test_read(craft(file)));
}

static json_t *failures_as(const char *path, const char *type)
{
    return test_failures(path, test_printf("{'columns': [{'name': 'a', 'type': '%s'}]}", type));
}

static void a_legacy_timestamp_is_in_utc_or_naive(void)
{
    const char *path = craft_legacy_time("times/legacy.parquet", REQUIRED);
    assert_rows(read_file(path, ""), "[['1970-01-01T00:00:01Z']]");
    assert_json(failures_as(path, "Datetime(`ms`, `UTC`)"), "{}");
    assert_json(failures_as(path, "Datetime(`ms`)"), "{}");
    assert_non_null(json_object_get(failures_as(path, "Datetime(`us`)"), "a|dtype"));
    assert_non_null(json_object_get(failures_as(path, "Datetime(`ms`, `Asia/Tokyo`)"), "a|dtype"));
    assert_json(failures_as(craft_legacy_time("list.parquet", REPEATED), "List(Datetime(`ms`))"),
                "{}");
    /* Rules see the type that was declared. */
    assert_json(test_failures(path,
                              "{'columns': [{'name': 'a', 'type': 'Datetime(`ms`)', 'checks':"
                              " [{'name': 'naive', 'expr': 'strftime(a, `%S%z`) = `01`'}]}]}"),
                "{}");
}

static const char *write_time(const char *name, const char *zone)
{
    struct parquet_writer *writer = NULL;
    struct field field = {"a", {TYPE_DATETIME, UNIT_MILLI, .zone = zone}};
    struct vector column = {&field.type, 1, .ints = &(int64_t){0}};
    assert_ok(
        parquet_writer_open(NULL, test_path(name), (struct audience){0}, &field, 1, &writer, &err));
    assert_ok(parquet_writer_add(writer, &column, 1, &err));
    assert_ok(parquet_writer_commit(writer, &err));
    parquet_writer_close(writer);
    return test_path(name);
}

static void a_legacy_timestamp_excuses_no_other_file(void)
{
    craft_legacy_time("with-utc/1.parquet", REQUIRED);
    write_time("with-utc/2.parquet", "UTC");
    assert_json(failures_as(test_path("with-utc"), "Datetime(`ms`, `UTC`)"), "{}");
    assert_non_null(
        json_object_get(failures_as(test_path("with-utc"), "Datetime(`ms`)"), "a|dtype"));
    craft_legacy_time("with-naive/1.parquet", REQUIRED);
    write_time("with-naive/2.parquet", NULL);
    assert_json(failures_as(test_path("with-naive"), "Datetime(`ms`)"), "{}");
    assert_non_null(
        json_object_get(failures_as(test_path("with-naive"), "Datetime(`ms`, `UTC`)"), "a|dtype"));
}

static void a_naive_time_is_written_with_the_legacy_annotation_too(void)
{
    /* The element's name, and two fields on, the converted type in zigzag. */
    const char annotated[] = {1, 'a', 0x25, 2 * CONVERTED_TIMESTAMP_MILLIS};
    const char *path = write_time("naive.parquet", NULL);
    assert_non_null(
        memmem(test_read(path).data, test_read(path).size, annotated, sizeof annotated));
    assert_rows(read_file(path, ""), "[['1970-01-01T00:00:00']]");
}

TESTS(TEST(cursors_share_a_large_dictionary), TEST(older_lists_follow_the_compatibility_rules),
      TEST(a_list_may_go_on_in_the_next_page), TEST(bit_packed_levels_start_at_the_high_bit),
      TEST(lz4_comes_in_two_framings), TEST(unknown_or_unsuitable_logical_types_are_left_aside),
      TEST(text_must_be_utf8_value_by_value), TEST(faults_are_named),
      TEST(encrypted_files_are_refused_by_name),
      TEST(a_huge_row_group_is_read_in_pieces_in_any_order),
      TEST(a_legacy_timestamp_is_in_utc_or_naive), TEST(a_legacy_timestamp_excuses_no_other_file),
      TEST(a_naive_time_is_written_with_the_legacy_annotation_too))
