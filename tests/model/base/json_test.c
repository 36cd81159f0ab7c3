#include <math.h>

#include <stdlib.h>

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

static int allocations_left;

static void *fail_once(size_t size)
{
    return allocations_left-- == 0 ? NULL : malloc(size);
}

static void a_copy_is_whole_or_fails(void)
{
    const json_t *whole = test_json("{'a': 1, 'b': 2, 'c': 3}");
    int failures = 0;
    for (int moment = 0; moment < 10; moment++) {
        json_t *target = json_object();
        allocations_left = moment;
        json_set_alloc_funcs(fail_once, free);
        json_t *copy = dq_json_copy(whole);
        bool added = dq_json_add_missing(target, whole);
        json_set_alloc_funcs(malloc, free);
        assert_true(!copy || json_equal(copy, whole));
        assert_int_equal(added, json_equal(target, whole));
        failures += !copy + !added;
        json_decref(copy);
        json_decref(target);
    }
    assert_true(failures >= 6);
}

TESTS(TEST(numbers_keep_their_value), TEST(infinity_is_read_and_written_as_valid_json),
      TEST(faults_name_their_place), TEST(text_cannot_pass_for_a_number_or_steer_a_terminal),
      TEST(the_hash_ignores_the_order_of_keys), TEST(a_copy_is_whole_or_fails))
