#include "tui/browser/state.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "tui/browser/keymap.h"

enum { AGE_STEP_MS = 20000 };

/* Zeroed if the file is not there. */
static struct stat stamp_history(const struct browser *browser)
{
    struct stat stamp;
    return stat(browser->jobs.history_path, &stamp) == 0 ? stamp : (struct stat){0};
}

static bool is_known_stamp(const struct browser *browser, const struct stat *stamp)
{
    const struct stat *known = &browser->history_stamp;
    return stamp->st_ino == known->st_ino && stamp->st_size == known->st_size &&
           stamp->st_ctim.tv_sec == known->st_ctim.tv_sec &&
           stamp->st_ctim.tv_nsec == known->st_ctim.tv_nsec;
}

dq_status browser_open(const struct browser_setup *setup, const char *history_path, int64_t now_ms,
                       struct browser **out, struct dq_error *err)
{
    struct browser *browser = calloc(1, sizeof *browser);
    if (!browser)
        return dq_no_memory(err);
    dq_status rc = job_pool_open(&browser->jobs, history_path, err);
    if (rc != DQ_OK) {
        free(browser);
        return rc;
    }
    for (size_t i = 0; i < LIST_COUNT; i++) {
        browser->lists[i] = view_new(browser, &(struct subject){.view = setup->lists[i]});
        if (!browser->lists[i]) {
            browser_close(browser);
            return dq_no_memory(err);
        }
    }
    browser->setup = setup;
    browser->now_ms = now_ms;
    browser->history_stamp = stamp_history(browser);
    browser->view = browser->lists[0];
    view_refresh(browser->view);
    *out = browser;
    return DQ_OK;
}

void browser_close(struct browser *browser)
{
    browser_show_list(browser, 0);
    for (size_t i = 0; i < LIST_COUNT; i++)
        view_free(browser->lists[i]);
    sources_forget(&browser->sources);
    job_pool_close(&browser->jobs);
    job_free(browser->guest);
    dialog_free(browser->dialog);
    styled_free(&browser->message);
    canvas_free(&browser->canvas);
    buffer_free(&browser->clipboard);
    free(browser);
}

void browser_press(struct browser *browser, int key)
{
    browser->key = key;
    browser->last_key_ms = browser->now_ms;
    styled_clear(&browser->message);
    if (browser->dialog && key != CONTROL('Z') && key != CONTROL('L')) {
        dialog_press(browser, key);
        return;
    }
    const struct binding *binding = keymap_find(browser->view->ops, key);
    if (binding)
        binding->run(browser);
}

void browser_update(struct browser *browser, int64_t now_ms, int width, int height)
{
    browser->now_ms = now_ms;
    /* A task that ends opens a screen, which must not happen under a prompt. */
    job_pool_collect(&browser->jobs, browser, browser->dialog ? browser->task : NULL);
    struct stat stamp = stamp_history(browser);
    if (!is_known_stamp(browser, &stamp))
        browser_mark_stale(browser);
    browser->history_stamp = stamp;
    if (!browser->task || !browser->view->page)
        view_refresh(browser->view);
    if (browser->view->page && browser->view->ops->advance)
        browser->view->ops->advance(browser->view);
    consent_advance(browser);
    browser_draw(browser, width, height);
    sources_advance(browser);
    browser->failed |= browser->canvas.failed;
}

bool browser_needs_update(const struct browser *browser, int64_t now_ms)
{
    struct stat stamp = stamp_history(browser);
    return browser->jobs.jobs || now_ms / AGE_STEP_MS != browser->now_ms / AGE_STEP_MS ||
           !is_known_stamp(browser, &stamp);
}

const struct job *browser_awaited(const struct browser *browser)
{
    return browser->view->page ? browser->task : browser->view->loading;
}

void browser_push(struct browser *browser, const struct subject *subject)
{
    struct view *view = view_new(browser, subject);
    browser->failed |= !view;
    if (view) {
        view->below = browser->view;
        browser->view = view;
    }
}

void browser_pop(struct browser *browser)
{
    struct view *view = browser->view;
    browser->view = view->below;
    view_free(view);
}

void browser_replace(struct browser *browser, const struct subject *subject)
{
    struct view *old = browser->view;
    browser_push(browser, subject);
    if (browser->view == old)
        return;
    browser->view->below = old->below;
    view_free(old);
}

void browser_show_list(struct browser *browser, size_t number)
{
    while (browser->view && browser->view->below)
        browser_pop(browser);
    browser->view = browser->lists[number];
}

void browser_mark_stale(struct browser *browser)
{
    for (size_t i = 0; i < LIST_COUNT; i++)
        browser->lists[i]->stale = true;
    for (struct view *view = browser->view; view; view = view->below)
        view->stale = true;
}

void browser_say(struct browser *browser, unsigned style, const char *format, ...)
{
    struct dq_error line;
    va_list args;
    va_start(args, format);
    vsnprintf(line.message, sizeof line.message, format, args);
    va_end(args);
    styled_clear(&browser->message);
    styled_add(&browser->message, style, line.message);
}

int64_t browser_now(const struct browser *browser)
{
    return browser->now_ms / 1000;
}

size_t browser_selection(struct browser *browser, struct arena *arena, struct subject **out)
{
    const struct table *table = view_focus(browser->view);
    size_t marks = table_count_marks(table), count = 0;
    struct subject *subjects = *out = ARENA_NEW(arena, struct subject, marks + 1);
    browser->failed |= !subjects;
    if (!subjects)
        return 0;
    for (size_t index = 0; count < marks && index < table->source.n_rows; index++) {
        if (table_is_marked(table, index))
            subjects[count++] = view_subject_at(browser->view, index);
    }
    if (count == 0)
        subjects[count++] = view_current_subject(browser->view);
    return subjects[0].asset ? count : 0;
}

struct job *browser_new_task(struct browser *browser, const struct job_ops *ops)
{
    if (browser->task) {
        browser_say(browser, STYLE_BOLD, "%s is still under way; Esc cancels it.",
                    browser->task_name);
        return NULL;
    }
    struct job *job = job_new(ops);
    browser->failed |= !job;
    return job;
}

void browser_start_task(struct browser *browser, struct job *job, const char *name, bool filled)
{
    if (!filled) {
        job_free(job);
        browser->failed = true;
        return;
    }
    browser->task = job;
    browser->task_name = name;
    job_start(&browser->jobs, job, browser->now_ms);
}

void browser_run_guest(struct browser *browser)
{
    struct job *job = browser->guest;
    browser->guest = NULL;
    job->status = job->ops->work(job, NULL, &job->error);
    job->ops->finish(job, browser);
    job_free(job);
}

bool browser_end_task(struct browser *browser, const struct job *job)
{
    browser->task = NULL;
    styled_clear(&browser->message);
    if (job->ops->access == JOB_WRITES)
        browser_mark_stale(browser);
    if (job->status == DQ_CANCELLED)
        browser_say(browser, STYLE_BOLD, "Cancelled; nothing was written.");
    else if (job->status != DQ_OK)
        browser_say(browser, STYLE_BAD, "%s", job->error.message);
    return job->status == DQ_OK;
}
