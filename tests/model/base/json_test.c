#include <math.h>

#include "tests/support/support.h"

static const char *written(const json_t *json, enum dq_json_layout layout)
{
    struct buffer text = {0};
    dq_json_write(&text, json, layout);
    return arena_take_text(test_arena(), &text);
}

static void numbers_keep_their_value(void)
{
    const char *text = "{\"b\":[1,0.1,18446744073709551615,\"7 NaN\"],\"a\":"
                       "{\"x\":1234567890123456789012345678.0000000002,\"y\":1e-07}}";
    json_t *json = test_json(text);
    assert_string_equal(written(json, DQ_JSON_COMPACT), text);
    assert_true(dq_json_is_numeric(json_array_get(dq_json_member(json, "b"), 2)));
    assert_false(dq_json_is_text(json_array_get(dq_json_member(json, "b"), 2)));
}

static void infinity_is_read_and_written_as_valid_json(void)
{
    json_t *json = test_json("[-Infinity, NaN, 1e999]");
    assert_true(dq_json_to_double(json_array_get(json, 0)) == -INFINITY);
    assert_string_equal(written(json, DQ_JSON_COMPACT), "[-1e999,\"NaN\",1e999]");
}

static void faults_name_their_place(void)
{
    struct dq_error err;
    json_t *json = NULL;
    assert_refused(dq_json_parse(bytes_of("{\"a\": 1,\n \"a\": 2}"), &json, &err), "line 2");
    assert_refused(dq_json_parse(bytes_of("[012345678901234567890]"), &json, &err), "line 1");
    assert_refused(dq_json_parse(bytes_of("[Inf]"), &json, &err), "line 1");
    assert_refused(dq_json_parse(bytes_of(""), &json, &err), "line 1");
    assert_refused(dq_json_parse(bytes_of("1, 2"), &json, &err), "end of file expected");
    char deep[DQ_JSON_DEPTH_LIMIT + 1];
    memset(deep, '[', sizeof deep);
    assert_refused(dq_json_parse((struct bytes){deep, sizeof deep}, &json, &err),
                   "nested more than");
}

static void text_cannot_pass_for_a_number_or_steer_a_terminal(void)
{
    json_t *json = arena_keep(test_arena(), dq_json_from_text("\xff"
                                                              "12\x1b\xc2\x9b"));
    assert_true(dq_json_is_text(json));
    assert_string_equal(written(json, DQ_JSON_COMPACT), "\"\\\\xff12\\u001b\\u009b\"");
}

static void the_hash_ignores_the_order_of_keys(void)
{
    struct dq_error err;
    uint64_t a = 0, b = 0, c = 0;
    assert_ok(dq_json_hash(test_json("{'x': 1, 'y': [2, 3]}"), &a, &err));
    assert_ok(dq_json_hash(test_json("{'y': [2, 3], 'x': 1}"), &b, &err));
    assert_ok(dq_json_hash(test_json("{'y': [3, 2], 'x': 1}"), &c, &err));
    assert_true(a == b && b != c);
}

TESTS(TEST(numbers_keep_their_value), TEST(infinity_is_read_and_written_as_valid_json),
      TEST(faults_name_their_place), TEST(text_cannot_pass_for_a_number_or_steer_a_terminal),
      TEST(the_hash_ignores_the_order_of_keys))
