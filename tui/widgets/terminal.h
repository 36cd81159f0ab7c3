/* The real terminal: the only file that calls curses or handles signals. One at a time. */
#pragma once

#include "tui/widgets/canvas.h"

DQ_CHECKED dq_status terminal_open(struct dq_error *err);

/* Puts the terminal and the signal handlers back as they were. */
void terminal_close(void);

void terminal_size(int *width, int *height);
void terminal_show(const struct canvas *canvas);

/* Makes the next terminal_show paint everything. */
void terminal_forget(void);

/* Whether a resize or terminal_forget has left it in need of a terminal_show. */
bool terminal_was_disturbed(void);

/* The next key that has been typed, or PRESS_NONE. Never waits. */
int terminal_key(void);

/* Sleeps until a key, a signal, `fd` being readable, or the time. */
void terminal_wait(int fd, int milliseconds);

/* The signal that asks the program to end, SIGHUP if the terminal is gone, else 0. */
int terminal_end_signal(void);

/* Stops the program as Ctrl-Z does in a shell, and returns when it is continued. */
void terminal_suspend(void);

/* Between these two, the terminal and its keys' signals are another program's. */
void terminal_lend(void);
void terminal_reclaim(void);

/* Offers `text` to the clipboard with OSC 52. The terminal may ignore it. */
void terminal_copy(struct bytes text);
