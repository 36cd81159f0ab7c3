/* The real browser without a terminal: a script of keys goes in, and the screen comes out. */
#pragma once

#include "tests/support/support.h"
#include "tui/browser/state.h"

/* The browser's clock stands at 2020-03-01T12:00Z. */
#define SCREEN_NOW INT64_C(1583064000)

/* Opens the one browser that the functions below drive, closing any earlier one. */
struct browser *screen_open(const char *history, int width, int height);
void screen_resize(int width, int height);
void screen_wait(int64_t seconds); /* moves the clock on */

/* Presses each key, and waits for all the work that it starts. Keys are characters, or named as in
 * help: "jj<Enter><Ctrl-D>". Returns the screen. */
const char *screen_press(const char *keys);
const char *screen_press_key(int key);

/* The same without waiting. */
const char *screen_type(const char *keys);

/* The lines, without spaces at their ends; several blank ones count as one. */
const char *screen_text(void);

/* The first line that holds `text`, and the style of that text. Both fail if there is none. */
const char *screen_line(const char *text);
unsigned screen_style(const char *text);

/* The text in reverse video below the header: where the cursor is. */
const char *screen_cursor(void);

#define assert_screen(expected) check_screen(expected, __FILE__, __LINE__)
void check_screen(const char *expected, const char *file, int line);
