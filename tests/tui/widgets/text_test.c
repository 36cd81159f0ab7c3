#include <locale.h>

#include "tests/support/support.h"
#include "tui/widgets/text.h"

static const char *escaped(const char *locale, const char *text)
{
    assert_non_null(setlocale(LC_CTYPE, locale));
    struct buffer out = {0};
    text_escape(&out, bytes_of(text));
    return arena_take_text(test_arena(), &out);
}

static void nothing_that_a_terminal_obeys_survives(void)
{
    assert_string_equal(escaped("C.UTF-8", "a\x1b[2J\n\t\x7f"), "a\\x1b[2J\\n\\t\\x7f");
    assert_string_equal(escaped("C.UTF-8", "\xc2\x9b \xe2\x80\x8f \xff"), "\\u009b \\u200f \\xff");
    assert_string_equal(escaped("C.UTF-8", "é 漢 e\xcc\x81"), "é 漢 e\xcc\x81");
    assert_string_equal(escaped("C.UTF-8", "\xcc\x81"), "\\u0301");
}

static void an_ascii_locale_gets_ascii(void)
{
    assert_string_equal(escaped("C", "é😀"), "\\u00e9\\U0001f600");
    assert_string_equal(text_sign(SIGN_FAILED), "x");
}

static void wide_characters_are_never_split(void)
{
    struct bytes text = bytes_of(escaped("C.UTF-8", "漢字e\xcc\x81"));
    assert_int_equal(text_width(text), 5);
    struct buffer out = {0};
    assert_int_equal(text_fit(&out, text, 0), 0);
    assert_int_equal(text_fit(&out, text, 4), 3);
    assert_int_equal(text_fit(&out, text, 5), 5);
    assert_string_equal(arena_take_text(test_arena(), &out), "漢…漢字e\xcc\x81");
}

static void a_share_never_rounds_to_none_or_all(void)
{
    assert_string_equal(text_percent(552, 3080).text, "17.9%");
    assert_string_equal(text_percent(1, 1000000).text, "<0.1%");
    assert_string_equal(text_percent(999999, 1000000).text, "99.9%");
    assert_string_equal(text_percent(7, 7).text, "100%");
    assert_string_equal(text_percent(COUNT_UNKNOWN, 7).text, "");
}

static void phrases_pick_their_unit(void)
{
    assert_string_equal(text_ago(59, 61).text, "just now");
    assert_string_equal(text_ago(0, 240).text, "4m ago");
    assert_string_equal(text_ago(0, 90000).text, "1d ago");
    assert_string_equal(text_counted(14605, "row").text, "14,605 rows");
    assert_string_equal(text_count(COUNT_UNKNOWN).text, "-");
    assert_string_equal(text_duration(250000).text, "4m 10s");
    assert_string_equal(text_size(999999).text, "1.0 MB");
}

TESTS(TEST(nothing_that_a_terminal_obeys_survives), TEST(an_ascii_locale_gets_ascii),
      TEST(wide_characters_are_never_split), TEST(a_share_never_rounds_to_none_or_all),
      TEST(phrases_pick_their_unit))
