/* The keys of every screen, and the actions that screens bind for themselves. */
#pragma once

#include "tui/browser/view.h"

struct key_group {
    const char *name;
    const struct binding *keys;
};

extern const struct key_group common_keys[]; /* ends with {0} */

/* The screen's own binding for the key, else a common one, else NULL. */
const struct binding *keymap_find(const struct view_ops *view, int key);

void act_open(struct browser *browser);
void act_right(struct browser *browser);
void act_switch_pane(struct browser *browser);
void act_mark(struct browser *browser);
void act_search(struct browser *browser);

/* Calls the action that the browser's setup has for the key. */
void act_start(struct browser *browser);

/* Takes over `text` and offers it to the clipboard. */
void copy_to_clipboard(struct browser *browser, struct buffer *text, const char *what);

/* For keymap.c. */
void act_filter(struct browser *browser);
void act_find_next(struct browser *browser);
void act_find_previous(struct browser *browser);
void act_copy(struct browser *browser);
