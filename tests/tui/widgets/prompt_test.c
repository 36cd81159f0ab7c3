#include <locale.h>
#include <stdlib.h>

#include "tests/support/support.h"
#include "tui/widgets/press.h"
#include "tui/widgets/prompt.h"

static struct prompt prompt;

/* The text after the keys, with | at the cursor. */
static const char *edited(const char *initial, const int *keys)
{
    prompt_start(&prompt, "Path: ", initial, true);
    for (; *keys; keys++)
        assert_int_equal(prompt_press(&prompt, *keys), PROMPT_EDITING);
    return test_printf("%.*s|%s", (int)prompt.cursor, prompt.text, prompt.text + prompt.cursor);
}

#define EDITED(initial, ...) edited(initial, (const int[]){__VA_ARGS__, 0})

static void editing_goes_by_characters(void)
{
    assert_string_equal(EDITED("aé漢", PRESS_LEFT, PRESS_BACKSPACE, 0xDF), "aß|漢");
    assert_string_equal(EDITED("é漢b", PRESS_HOME, PRESS_RIGHT, PRESS_DELETE), "é|b");
    assert_string_equal(EDITED("", PRESS_BACKSPACE, PRESS_DELETE, PRESS_LEFT, PRESS_UP), "|");
    assert_string_equal(EDITED("a/b c/d/", CONTROL('W')), "a/b c/|");
    assert_string_equal(EDITED("abc", PRESS_LEFT, CONTROL('U')), "|c");
    assert_string_equal(EDITED("abc", CONTROL('A'), PRESS_RIGHT, CONTROL('K'), PRESS_END), "a|");
}

static void tab_completes_what_all_names_share(void)
{
    test_write("data [1]/orders-01.csv", "");
    test_write("data [1]/orders-02.csv", "");
    assert_int_equal(setenv("HOME", test_path(""), 1), 0);
    assert_string_equal(EDITED("~/da", PRESS_TAB), "~/data [1]/|");
    assert_string_equal(EDITED("~/da", PRESS_TAB, PRESS_TAB), "~/data [1]/orders-0|");
    assert_string_equal(buffer_text(&prompt.hint.text), "orders-01.csv  orders-02.csv  ");
    assert_string_equal(EDITED("~/data [1]/orders-02", PRESS_TAB), "~/data [1]/orders-02.csv|");
    assert_string_equal(EDITED("~/x", PRESS_TAB), "~/x|");
}

static void the_cursor_stays_in_sight(void)
{
    assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
    struct canvas canvas = {0};
    canvas_reset(&canvas, 20, 1);
    EDITED("a/very/long/path/that/does/not/fit", '!');
    prompt_draw(&prompt, &canvas, 0);
    assert_in_range(canvas.cursor_x, 10, 19);
    assert_int_equal(canvas_at(&canvas, canvas.cursor_x - 1, 0)->text[0], '!');
    canvas_free(&canvas);
}

static void a_full_line_takes_no_more(void)
{
    prompt_start(&prompt, "", NULL, false);
    for (int i = 0; i < PROMPT_SIZE; i++)
        prompt_press(&prompt, 0xE9);
    assert_int_equal(strlen(prompt.text), PROMPT_SIZE - 2);
}

TESTS(TEST(editing_goes_by_characters), TEST(tab_completes_what_all_names_share),
      TEST(the_cursor_stays_in_sight), TEST(a_full_line_takes_no_more))
