#include <stdlib.h>

#include "model/base/encodings.h"
#include "tests/support/support.h"

static void null_text_equals_only_null(void)
{
    assert_true(text_equal(NULL, NULL) && text_equal("a", "a"));
    assert_false(text_equal(NULL, "") || text_equal("", NULL) || text_equal("a", "b"));
}

static void words_are_compared_whole(void)
{
    assert_true(bytes_are_caseless(bytes_trim(bytes_of(" \tTrUe\n")), "true"));
    assert_false(bytes_are_caseless(bytes_of("tru"), "true"));
    assert_true(bytes_are_caseless((struct bytes){0}, ""));
    assert_true(dq_json_is_word(test_json("'a'"), "a"));
    assert_false(dq_json_is_word(test_json("'a\\u0000b'"), "a") || dq_json_is_word(NULL, ""));
}

static void numbers_in_names_sort_by_value(void)
{
    const char *names[] = {"p10", "p9"};
    qsort(names, DQ_COUNT(names), sizeof *names, text_order_naturally);
    assert_string_equal(names[0], "p9");
}

static void a_quote_inside_is_doubled(void)
{
    struct buffer text = {0};
    buffer_put_name(&text, "a\"b'");
    buffer_put_quoted(&text, bytes_of("a\"b'"), '\'');
    assert_string_equal(arena_take_text(test_arena(), &text), "\"a\"\"b'\"'a\"b'''");
}

static void base64_pads_and_reads_back(void)
{
    static const char *const pairs[][2] = {
        {"", ""}, {"f", "Zg=="}, {"fo", "Zm8="}, {"foo", "Zm9v"}, {"\xfb\xff", "+/8="}};
    struct buffer text = {0};
    for (size_t i = 0; i < DQ_COUNT(pairs); i++) {
        base64_encode(&text, bytes_of(pairs[i][0]));
        assert_string_equal(arena_take_text(test_arena(), &text), pairs[i][1]);
        assert_true(base64_decode(&text, bytes_of(pairs[i][1])));
        assert_string_equal(arena_take_text(test_arena(), &text), pairs[i][0]);
    }
    assert_false(base64_decode(&text, bytes_of("Z!")));
}

TESTS(TEST(null_text_equals_only_null), TEST(words_are_compared_whole),
      TEST(numbers_in_names_sort_by_value), TEST(a_quote_inside_is_doubled),
      TEST(base64_pads_and_reads_back))
