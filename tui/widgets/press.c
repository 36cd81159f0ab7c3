#include "tui/widgets/press.h"

#include <stdio.h>

struct phrase key_label(int key)
{
    static const struct {
        int key;
        struct phrase name;
    } names[] = {
        {' ', {"Space"}},          {PRESS_TAB, {"Tab"}},
        {PRESS_ENTER, {"Enter"}},  {PRESS_ESCAPE, {"Esc"}},
        {PRESS_UP, {"Up"}},        {PRESS_DOWN, {"Down"}},
        {PRESS_LEFT, {"Left"}},    {PRESS_RIGHT, {"Right"}},
        {PRESS_PAGE_UP, {"PgUp"}}, {PRESS_PAGE_DOWN, {"PgDn"}},
        {PRESS_HOME, {"Home"}},    {PRESS_END, {"End"}},
        {PRESS_DELETE, {"Del"}},   {PRESS_BACKSPACE, {"Backspace"}},
        {PRESS_F1, {"F1"}},
    };
    for (size_t i = 0; i < DQ_COUNT(names); i++) {
        if (names[i].key == key)
            return names[i].name;
    }
    struct phrase name = {{(char)key}};
    if (key < ' ')
        snprintf(name.text, sizeof name.text, "Ctrl-%c", key + 'A' - 1);
    return name;
}
