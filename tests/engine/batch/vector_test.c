#include <math.h>

#include "engine/batch/vector.h"
#include "tests/support/support.h"

static const struct type text_type = {.id = TYPE_STRING}, real_type = {.id = TYPE_FLOAT64};
static const struct field point_fields[] = {{"name", {.id = TYPE_STRING}},
                                            {"x", {.id = TYPE_FLOAT64}}};
static const struct field point[] = {
    {"item", {.id = TYPE_STRUCT, .fields = point_fields, .n_fields = 2}}};
static const struct type points_type = {.id = TYPE_LIST, .fields = point, .n_fields = 1};

static const struct vector point_columns[] = {
    {.type = &text_type,
     .length = 3,
     .texts = (const struct bytes[]){{"a", 1}, {"", 0}, {"c\"", 2}}},
    {.type = &real_type,
     .length = 3,
     .valid = (const uint8_t[]){1, 1, 0},
     .reals = (const double[]){0.1, 2, 3}},
};
static const struct vector point_vector = {.type = &point[0].type,
                                           .length = 3,
                                           .valid = (const uint8_t[]){1, 0, 1},
                                           .children = point_columns};
static const struct vector points = {.type = &points_type,
                                     .length = 4,
                                     .valid = (const uint8_t[]){1, 0, 1, 1},
                                     .offsets = (const int64_t[]){0, 2, 2, 2, 3},
                                     .children = &point_vector};
static const char *const points_json[] = {"[{'name': 'a', 'x': 0.1}, null]", "null", "[]",
                                          "[{'name': 'c\\'', 'x': null}]"};

static json_t *cell(const struct vector *vector, size_t row)
{
    return arena_keep(test_arena(), vector_to_json(vector, row));
}

static struct bytes encoded(const struct vector *vector, size_t row)
{
    struct buffer out = {0};
    vector_encode(&out, vector, row);
    size_t size = out.size;
    return (struct bytes){arena_take_text(test_arena(), &out), size};
}

static void nested_values_survive_encoding(void)
{
    struct dq_error err;
    struct bytes cells[4];
    for (size_t i = 0; i < 4; i++)
        cells[i] = encoded(&points, i);
    struct vector decoded;
    assert_ok(vector_decode(test_arena(), &points_type, cells, 4, &decoded, &err));
    for (size_t i = 0; i < 4; i++) {
        assert_json(cell(&decoded, i), points_json[i]);
        assert_int_equal(cells[i].size, 0);
    }
}

static void a_cut_encoding_is_refused(void)
{
    struct dq_error err;
    struct vector decoded;
    struct bytes whole = encoded(&points, 0);
    for (size_t size = 0; size < whole.size; size++) {
        struct bytes cut = {whole.data, size};
        assert_refused(vector_decode(test_arena(), &points_type, &cut, 1, &decoded, &err),
                       "cut short");
    }
}

static void equal_floats_encode_alike(void)
{
    struct vector reals = {
        .type = &real_type, .length = 4, .reals = (double[]){0.0, -0.0, NAN, -NAN}};
    assert_true(bytes_equal(encoded(&reals, 0), encoded(&reals, 1)));
    assert_true(bytes_equal(encoded(&reals, 2), encoded(&reals, 3)));
    assert_false(bytes_equal(encoded(&reals, 0), encoded(&reals, 2)));
}

static void the_bytes_are_the_same_on_every_machine(void)
{
    struct vector reals = {.type = &real_type, .length = 2, .reals = (double[]){1.0, -NAN}};
    struct vector ints = {
        .type = &(struct type){.id = TYPE_INT64}, .length = 1, .ints = (int64_t[]){258}};
    struct vector texts = {.type = &(struct type){.id = TYPE_STRING},
                           .length = 1,
                           .texts = (struct bytes[]){{"ab", 2}}};
    assert_true(bytes_equal(encoded(&reals, 0), (struct bytes){"\1\0\0\0\0\0\0\xF0\x3F", 9}));
    assert_true(bytes_equal(encoded(&reals, 1), (struct bytes){"\1\0\0\0\0\0\0\xF8\x7F", 9}));
    assert_true(bytes_equal(encoded(&ints, 0), (struct bytes){"\1\2\1\0\0\0\0\0\0", 9}));
    assert_true(bytes_equal(encoded(&texts, 0), (struct bytes){"\1\2\0\0\0ab", 7}));
}

static void take_reorders_nested_rows(void)
{
    struct dq_error err;
    const uint32_t rows[] = {3, 1, 0, 3};
    struct vector taken;
    assert_ok(vector_take(test_arena(), &points, rows, 4, &taken, &err));
    for (size_t i = 0; i < 4; i++)
        assert_json(cell(&taken, i), points_json[rows[i]]);
}

static void masks_count_and_select(void)
{
    uint8_t mask[1003];
    uint32_t rows[1003];
    for (size_t i = 0; i < sizeof mask; i++)
        mask[i] = i < 600 || i == 1002;
    assert_int_equal(mask_count(mask, sizeof mask), 601);
    assert_int_equal(mask_select(mask, sizeof mask, rows), 601);
    assert_true(rows[599] == 599 && rows[600] == 1002);
}

TESTS(TEST(nested_values_survive_encoding), TEST(a_cut_encoding_is_refused),
      TEST(equal_floats_encode_alike), TEST(the_bytes_are_the_same_on_every_machine),
      TEST(take_reorders_nested_rows), TEST(masks_count_and_select))
