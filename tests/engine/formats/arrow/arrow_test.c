#include <errno.h>

#include "engine/batch/arrow_abi.h"
#include "engine/formats/formats.h"
#include "tests/support/typed_source.h"

#define OF(type, ...) ((const type[]){__VA_ARGS__})

static struct dq_error err;

/* A column's schema and array together. */
struct node {
    const char *format;
    int64_t length;
    const void *buffers[4];
    int64_t offset;
    const struct node *children[2], *dictionary;
    const char *metadata;
};

/* Yields its one array `arrays_left` times. */
static struct {
    struct ArrowSchema schema;
    struct ArrowArray array;
    int arrays_left;
    int held; /* what has been handed out and not released */
    bool fails, is_spooled;
} producer;

static void release_schema(struct ArrowSchema *schema)
{
    schema->release = NULL;
    producer.held--;
}

static void release_array(struct ArrowArray *array)
{
    array->release = NULL;
    producer.held--;
}

static void release_stream(struct ArrowArrayStream *stream)
{
    stream->release = NULL;
    producer.held--;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    (void)stream;
    *out = producer.schema;
    producer.held++;
    return 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    (void)stream;
    *out = producer.arrays_left-- > 0 ? producer.array : (struct ArrowArray){0};
    producer.held += out->release != NULL;
    return !out->release && producer.fails ? EIO : 0;
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
    (void)stream;
    return "the query was interrupted\nTraceback";
}

static void build(const struct node *node, const char *name, struct ArrowSchema *schema,
                  struct ArrowArray *array)
{
    struct arena *arena = test_arena();
    int64_t count = (node->children[0] != NULL) + (node->children[1] != NULL);
    struct ArrowSchema *schemas = ARENA_NEW(arena, struct ArrowSchema, 2);
    struct ArrowArray *arrays = ARENA_NEW(arena, struct ArrowArray, 2);
    *schema = (struct ArrowSchema){node->format,
                                   name,
                                   node->metadata,
                                   .n_children = count,
                                   .children = ARENA_NEW(arena, struct ArrowSchema *, 2),
                                   .release = release_schema};
    *array = (struct ArrowArray){node->length,
                                 -1,
                                 node->offset,
                                 node->buffers[3] ? 4 : 3,
                                 count,
                                 (const void **)node->buffers,
                                 ARENA_NEW(arena, struct ArrowArray *, 2),
                                 .release = release_array};
    for (int64_t i = 0; i < count; i++)
        build(node->children[i], i ? "b" : "a", schema->children[i] = &schemas[i],
              array->children[i] = &arrays[i]);
    if (node->dictionary)
        build(node->dictionary, "", schema->dictionary = schemas, array->dictionary = arrays);
}

static dq_status open_table(const struct node *table, int arrays, struct source **out)
{
    struct ArrowArrayStream stream = {get_schema, get_next, get_last_error, release_stream, NULL};
    build(table, "", &producer.schema, &producer.array);
    producer.arrays_left = arrays;
    producer.held = 1;
    dq_status rc = arrow_open(
        &(struct source_request){.location = {.stream = &stream, .spools = producer.is_spooled}},
        out, &err);
    assert_null(stream.release);
    return rc;
}

static dq_status read_column(struct node column, bool spooled, json_t **types, json_t **values)
{
    struct node table = {"+s", column.length, .children = {&column}};
    struct source *source = NULL;
    producer.is_spooled = spooled;
    dq_status rc = open_table(&table, 1, &source);
    producer.is_spooled = false;
    if (rc == DQ_OK) {
        assert_int_equal(producer.held, spooled || column.length == 0 ? 1 : 2);
        *types = typed_source_types(source);
        rc = typed_source_values(source, values, &err);
        source_close(source);
    }
    assert_int_equal(producer.held, 0);
    return rc;
}

/* Held and spooled, a column reads the same. */
static void check(struct node column, const char *type, const char *expected)
{
    for (int spooled = 0; spooled < 2; spooled++) {
        json_t *types = NULL, *values = NULL;
        assert_ok(read_column(column, spooled, &types, &values));
        assert_string_equal(dq_json_text(json_object_get(types, "a")), type);
        assert_json(json_object_get(values, "a"), expected);
    }
}

static void check_refused(struct node column, const char *words)
{
    json_t *types = NULL, *values = NULL;
    assert_refused(read_column(column, false, &types, &values), words);
    assert_refused(read_column(column, true, &types, &values), words);
}

/* Two values after one that the offset passes over; the second is null. */
static struct node sliced(const char *format, const void *values)
{
    return (struct node){format, 2, {"\3", values}, .offset = 1};
}

static void flat_types_honour_offsets_and_ignore_what_is_under_a_null(void)
{
    check(sliced("n", NULL), "Null", "[null, null]");
    check(sliced("b", "\2"), "Boolean", "[true, null]");
    check(sliced("c", OF(int8_t, 0, -5, 9)), "Int8", "[-5, null]");
    check(sliced("S", OF(uint16_t, 0, 65535, 9)), "UInt16", "[65535, null]");
    check(sliced("l", OF(int64_t, 0, -5, 9)), "Int64", "[-5, null]");
    check(sliced("L", OF(uint64_t, 0, UINT64_MAX, 9)), "UInt64", "[18446744073709551615, null]");
    check(sliced("e", OF(uint16_t, 0, 0xBE00, 9)), "Float16", "[-1.5, null]");
    check(sliced("g", OF(double, 0, 0.1, 9)), "Float64", "[0.1, null]");
    check(sliced("d:5,1,32", OF(int32_t, 0, -15, 9)), "Decimal(precision=5, scale=1)",
          "[-1.5, null]");
    check(sliced("d:50,1,256", OF(wide_int, 0, 0, -15, -1, 9, 9)), "Decimal(precision=38, scale=1)",
          "[-1.5, null]");
    check(sliced("w:1", "abc"), "Binary", "['62', null]");
    check(sliced("tts", OF(int32_t, 0, 61, -1)), "Time", "['00:01:01', null]");
    check(sliced("tss:+00:00", OF(int64_t, 0, 60, INT64_MAX)),
          "Datetime(time_unit='ms', time_zone='UTC')", "['1970-01-01T00:01:00Z', null]");
    check(sliced("tin", OF(int32_t, 0, 0, 0, 0, 0, 2, 0, 0, 1, 0, 0, 0)),
          "Duration(time_unit='ns')", "['2d', null]");
}

static void text_comes_with_offsets_or_as_views(void)
{
    check((struct node){"u", 2, .buffers = {NULL, OF(int32_t, 1, 3, 3), "xé"}}, "String",
          "['é', '']");
    check((struct node){"Z", 1, .buffers = {NULL, OF(int64_t, 0, 1), "\xFF"}}, "Binary", "['ff']");
    const uint32_t views[] = {1, 'a', 0, 0, 13, 0, 0, 2, 99, 9, 9, 9};
    struct node column = {"vu", 3, .buffers = {"\3", views, "..thirteen long", OF(int64_t, 15)}};
    check(column, "String", "['a', 'thirteen long', null]");
    column.buffers[2] = "..thirteen lon\xFF";
    check_refused(column, "not valid UTF-8");
    column.buffers[0] = NULL;
    check_refused(column, "out of bounds");
    check_refused((struct node){"u", 2, .buffers = {NULL, OF(int32_t, 0, 1, 2), "é"}},
                  "the frame: column 'a', rows 1 to 2: a text value is not valid UTF-8");
}

static void dictionaries_and_runs_are_expanded(void)
{
    struct node words = {"u", 3, .buffers = {"\3", OF(int32_t, 0, 1, 2, 2), "sm"}};
    struct node column = {"c", 4, {"\15", OF(int8_t, 1, -7, 0, 2)}, .dictionary = &words};
    check(column, "Categorical", "['m', null, 's', null]");
    column.metadata = "\1\0\0\0\20\0\0\0_PL_ENUM_VALUES2\6\0\0\0001;s1;m";
    check(column, "Enum(categories=['s', 'm'])", "['m', null, 's', null]");
    column.buffers[0] = NULL;
    check_refused(column, "out of bounds");
    struct node ends = {"s", 3, .buffers = {NULL, OF(int16_t, 1, 4, 5)}};
    check((struct node){"+r", 3, .offset = 2, .children = {&ends, &words}}, "String",
          "['m', 'm', null]");
}

static void lists_and_structs_hide_what_is_under_a_null(void)
{
    struct node numbers = {"i", 6, .buffers = {NULL, OF(int32_t, 1, 2, 3, 4, 5, 6)}};
    struct node list = {"+l", 3, {"\5", OF(int32_t, 1, 2, 4, 6)}, .children = {&numbers}};
    check(list, "List(Int32)", "[[2], null, [5, 6]]");
    check((struct node){"+w:2", 2, {"\4"}, 1, .children = {&numbers}}, "Array(Int32, shape=(2,))",
          "[null, [5, 6]]");
    check(
        (struct node){
            "+vl", 2, {NULL, OF(int32_t, 4, 0), OF(int32_t, 2, 1)}, .children = {&numbers}},
        "List(Int32)", "[[5, 6], [1]]");
    check((struct node){"+s", 2, {"\4"}, 1, .children = {&numbers, &list}},
          "Struct({'a': Int32, 'b': List(Int32)})", "[null, {'a': 3, 'b': [5, 6]}]");
    numbers.length = 5;
    check_refused(list, "out of bounds");
}

static void pieces_are_ranges_of_rows_across_arrays(void)
{
    enum { ROWS = 30000 };
    static int64_t numbers[ROWS];
    for (int64_t i = 0; i < ROWS; i++)
        numbers[i] = i;
    struct node column = {"l", ROWS, .buffers = {NULL, numbers}};
    struct node table = {"+s", ROWS, .children = {&column},
                         .metadata = "\1\0\0\0\6\0\0\0pandas\30\0\0\0{\"index_columns\": [\"a\"]}"};
    struct source *source = NULL;
    json_t *values = NULL, *value = NULL;
    size_t row = 0, wrong = 0;
    assert_ok(open_table(&table, 3, &source));
    assert_int_equal(source->n_pieces, 2);
    assert_true(source->columns[0].is_index);
    assert_ok(typed_source_values(source, &values, &err));
    json_array_foreach (json_object_get(values, "a"), row, value)
        wrong += json_integer_value(value) != (json_int_t)(row % ROWS);
    assert_int_equal(row, 3 * ROWS);
    assert_int_equal(wrong, 0);
    source_close(source);
    assert_int_equal(producer.held, 0);
}

static void what_cannot_be_read_is_named_and_released(void)
{
    check_refused((struct node){.format = "+ud:0"}, "column 'a': the Arrow type '+ud:0', a union,");
    check_refused((struct node){"l", .length = 1}, "does not match the stream's schema");
    check_refused(sliced("d:50,0,256", OF(wide_int, 0, 0, 0, 1, 0, 0)), "more than 38 digits");
    check_refused(sliced("tin", OF(int32_t, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0)), "has months");
    producer.fails = true;
    check_refused(sliced("b", "\2"),
                  "the frame: its Arrow stream failed: the query was interrupted");
    producer.fails = false;
    assert_lacks(err.message, "\n");
}

TESTS(TEST(flat_types_honour_offsets_and_ignore_what_is_under_a_null),
      TEST(text_comes_with_offsets_or_as_views), TEST(dictionaries_and_runs_are_expanded),
      TEST(lists_and_structs_hide_what_is_under_a_null),
      TEST(pieces_are_ranges_of_rows_across_arrays),
      TEST(what_cannot_be_read_is_named_and_released))
