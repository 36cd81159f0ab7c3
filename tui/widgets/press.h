/* Keys, apart from curses: a character's code point, or one of these. */
#pragma once

#include "tui/widgets/text.h"

#define CONTROL(letter) ((letter) - 'A' + 1)

enum key {
    PRESS_NONE,
    PRESS_TAB = '\t',
    PRESS_ENTER = '\n',
    PRESS_ESCAPE = 0x1B,
    PRESS_BACKSPACE = 0x7F,
    PRESS_UP = 0x110000, /* the first that is no code point */
    PRESS_DOWN,
    PRESS_LEFT,
    PRESS_RIGHT,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_HOME,
    PRESS_END,
    PRESS_DELETE,
    PRESS_F1,
};

/* As help shows it: "j", "Enter", "Ctrl-D". Only for the keys above and ASCII. */
struct phrase key_label(int key);
