/* The browser without its terminal: keys and the time go in, a canvas comes out. tui/browser/loop.c
 * connects it to a terminal, and the screen tests to a script. */
#pragma once

#include <sys/stat.h>

#include "tui/browser/dialog.h"
#include "tui/browser/job.h"
#include "tui/browser/source_states.h"
#include "tui/browser/view.h"

enum { LIST_COUNT = 4 };

/* What fills the frame: it names no screen and no action itself. */
struct browser_setup {
    const struct view_ops *lists[LIST_COUNT], *help;
    const struct binding *actions; /* by key: what act_start calls */
};

struct browser {
    const struct browser_setup *setup;
    struct job_pool jobs;
    struct view *lists[LIST_COUNT]; /* on the keys 1 to 4; each keeps its place */
    struct view *view;              /* the top of the stack, whose bottom is one of the lists */
    struct dialog *dialog;
    struct job *task; /* the one job that the user asked for, and that Esc cancels */
    const char *task_name;
    struct sources sources;
    struct stat history_stamp;
    int key; /* the one being handled */
    int64_t marked_run;
    bool search_fruitless;       /* so far, and so whatever more is typed */
    size_t search_start;         /* where the cursor was before a search was typed */
    struct styled message;       /* until the next key */
    int64_t now_ms, last_key_ms; /* since 1970 */
    struct canvas canvas;

    /* For the terminal to carry out. */
    bool quit, suspend, repaint;
    struct job *guest; /* it needs the terminal for itself: see browser_run_guest */
    struct buffer clipboard;
    bool failed; /* memory ran out */
};

/* Starts loading the opening screen. Borrows the path. */
DQ_CHECKED dq_status browser_open(const struct browser_setup *setup, const char *history_path,
                                  int64_t now_ms, struct browser **out, struct dq_error *err);
void browser_close(struct browser *browser);

void browser_press(struct browser *browser, int key);

/* Takes in the jobs that have ended and the history's changes, and draws the canvas. */
void browser_update(struct browser *browser, int64_t now_ms, int width, int height);

/* Whether a job has ended or the history has changed, or time has changed what is shown. */
bool browser_needs_update(const struct browser *browser, int64_t now_ms);

/* The job whose end the next key is meant for: a screen's first load, or the task. */
const struct job *browser_awaited(const struct browser *browser);

/* For views and actions. */
void browser_push(struct browser *browser, const struct subject *subject);
void browser_pop(struct browser *browser);
void browser_replace(struct browser *browser, const struct subject *subject); /* the top one */
void browser_show_list(struct browser *browser, size_t number);
void browser_mark_stale(struct browser *browser);
void browser_say(struct browser *browser, unsigned style, const char *format, ...) DQ_PRINTF(3, 4);
int64_t browser_now(const struct browser *browser); /* in seconds */

/* The marked rows' subjects, else the cursor's, in `arena` but borrowing from the page. */
size_t browser_selection(struct browser *browser, struct arena *arena, struct subject **out);

/* A job to fill in and hand to browser_start_task; NULL, with a message, if one is under way. */
struct job *browser_new_task(struct browser *browser, const struct job_ops *ops);

/* `filled` is false if filling it ran out of memory. */
void browser_start_task(struct browser *browser, struct job *job, const char *name, bool filled);

/* Does the work of `guest` on this thread, without a history, and finishes it. */
void browser_run_guest(struct browser *browser);

/* What a task's `finish` calls first. If it failed, says why and returns false. */
bool browser_end_task(struct browser *browser, const struct job *job);

void browser_draw(struct browser *browser, int width, int height);
