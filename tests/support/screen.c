#include "tests/support/screen.h"

#include <locale.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

#include "model/base/encodings.h"
#include "tui/actions/actions.h"

static struct {
    struct browser *browser;
    int width, height;
    int64_t waited; /* seconds since SCREEN_NOW */
} screen;

static void close_browser(void)
{
    if (screen.browser)
        browser_close(screen.browser);
    screen.browser = NULL;
}

static void update(void)
{
    browser_update(screen.browser, (SCREEN_NOW + screen.waited) * 1000, screen.width,
                   screen.height);
    assert_false(screen.browser->failed);
}

static void settle(void)
{
    for (update(); screen.browser->jobs.jobs || screen.browser->guest; update()) {
        const struct dialog *dialog = screen.browser->dialog;
        if (dialog && dialog->cancelled && screen.browser->jobs.consent.shown)
            return; /* a job waits for the answer */
        if (screen.browser->guest) {
            browser_run_guest(screen.browser);
            continue;
        }
        struct pollfd ended = {.fd = screen.browser->jobs.wake[0], .events = POLLIN};
        assert_int_equal(poll(&ended, 1, -1), 1);
    }
}

void screen_wait(int64_t seconds)
{
    screen.waited += seconds;
    settle();
}

struct browser *screen_open(const char *history, int width, int height)
{
    static bool opened_before;
    struct dq_error err;
    close_browser();
    screen.waited = 0;
    assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
    assert_ok(browser_open(&history_browser, history, SCREEN_NOW * 1000, &screen.browser, &err));
    if (!opened_before)
        atexit(close_browser);
    opened_before = true;
    screen_resize(width, height);
    settle();
    return screen.browser;
}

void screen_resize(int width, int height)
{
    screen.width = width;
    screen.height = height;
    update();
}

static int key_named(struct bytes name)
{
    for (int key = 1; key <= PRESS_F1; key = key == PRESS_BACKSPACE ? PRESS_UP : key + 1) {
        if (bytes_equal(name, bytes_of(key_label(key).text)))
            return key;
    }
    fail_with(test_printf("no key is called %.*s", (int)name.size, name.data), __FILE__, __LINE__);
}

static int take_key(const char **script)
{
    const char *start = *script, *end = *start == '<' ? strchr(start, '>') : NULL;
    uint32_t code = 0;
    *script = end ? end + 1 : start + utf8_decode(bytes_of(start), &code);
    return end ? key_named((struct bytes){start + 1, end - start - 1}) : (int)code;
}

const char *screen_press_key(int key)
{
    browser_press(screen.browser, key);
    settle();
    return screen_text();
}

const char *screen_press(const char *keys)
{
    for (settle(); *keys; settle())
        browser_press(screen.browser, take_key(&keys));
    return screen_text();
}

const char *screen_type(const char *keys)
{
    for (update(); *keys; update())
        browser_press(screen.browser, take_key(&keys));
    return screen_text();
}

/* From column `x` on, the glyphs that have all the bits of `style`. */
static const char *read_line(int x, int y, unsigned style)
{
    struct buffer line = {0};
    for (; x < screen.width; x++) {
        const struct glyph *glyph = canvas_at(&screen.browser->canvas, x, y);
        for (const wchar_t *code = glyph->text; (glyph->style & style) == style && *code; code++)
            utf8_append(&line, (uint32_t)*code);
    }
    while (line.size > 0 && line.data[line.size - 1] == ' ')
        line.size--;
    return arena_take_text(test_arena(), &line);
}

const char *screen_text(void)
{
    struct buffer text = {0};
    bool after_blank = false;
    for (int y = 0; y < screen.height; y++) {
        const char *line = read_line(0, y, 0);
        if (*line || !after_blank)
            buffer_printf(&text, "%s\n", line);
        after_blank = !*line;
    }
    return arena_take_text(test_arena(), &text);
}

static int find_line(const char *text)
{
    for (int y = 0; y < screen.height; y++) {
        if (strstr(read_line(0, y, 0), text))
            return y;
    }
    fail_with(test_printf("no '%s' on this screen:\n%s", text, screen_text()), __FILE__, __LINE__);
}

const char *screen_line(const char *text)
{
    return read_line(0, find_line(text), 0);
}

unsigned screen_style(const char *text)
{
    int x = 0, y = find_line(text);
    while (strncmp(read_line(x, y, 0), text, strlen(text)) != 0)
        x++;
    return canvas_at(&screen.browser->canvas, x, y)->style;
}

const char *screen_cursor(void)
{
    for (int y = 1; y < screen.height; y++) {
        const char *reversed = read_line(0, y, STYLE_REVERSE);
        if (*reversed)
            return reversed + strspn(reversed, " ");
    }
    return "";
}

void check_screen(const char *expected, const char *file, int line)
{
    const char *found = screen_text();
    if (strcmp(found, expected) == 0)
        return;
    fprintf(stderr, "Expected this screen:\n%sFound:\n%s", expected, found);
    fail_with("the screens differ", file, line);
}
