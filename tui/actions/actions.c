#include "tui/actions/actions.h"

static const struct binding actions[] = {
    {.keys = {'v'}, .run = start_revalidate},
    {.keys = {'V'}, .run = start_revalidate_with},
    {.keys = {'w'}, .run = start_waive},
    {.keys = {'e'}, .run = start_export},
    {.keys = {'E', PRESS_ENTER}, .run = start_edit},
    {.keys = {':'}, .run = start_try},
    {.keys = {'I'}, .run = start_learning},
    {.keys = {'A'}, .run = start_adopt},
    {.run = NULL},
};

const struct browser_setup history_browser = {
    .lists = {&assets_view, &runs_view, &schemas_view, &failing_view},
    .help = &help_view,
    .actions = actions,
};
