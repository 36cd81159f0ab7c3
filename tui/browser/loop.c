/* The browser's loop, between the terminal and tui/browser/state.h. */
#include "tui/browser/loop.h"

#include <poll.h>
#include <signal.h>
#include <time.h>

#include "tui/browser/state.h"
#include "tui/widgets/terminal.h"

enum {
    IDLE_TICK_MS = 1000, /* one stat of the history */
    BUSY_TICK_MS = 100,  /* a progress bar's frame */
    /* A screen that loads within this time appears whole, and gets the keys typed ahead of it. */
    PATIENCE_MS = 200,
    OPENING_PATIENCE_MS = 1000,
};

static int64_t clock_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Updates until the awaited job has ended, or is older than `patience`. */
static void settle(struct browser *browser, int width, int height, int patience)
{
    for (;;) {
        browser_update(browser, clock_ms(), width, height);
        const struct job *job = browser_awaited(browser);
        int64_t age = job ? browser->now_ms - job->started_ms : patience;
        if (age < 0 || age >= patience)
            return;
        poll(&(struct pollfd){.fd = browser->jobs.wake[0], .events = POLLIN}, 1,
             patience - (int)age);
    }
}

static void carry_out_requests(struct browser *browser)
{
    if (browser->clipboard.size > 0)
        terminal_copy(buffer_bytes(&browser->clipboard));
    if (browser->suspend)
        terminal_suspend();
    if (browser->repaint)
        terminal_forget();
    buffer_free(&browser->clipboard);
    browser->suspend = browser->repaint = false;
}

static void interact(struct browser *browser)
{
    bool shown = false;
    while (!browser->quit && !browser->failed && !terminal_end_signal()) {
        int width = 0, height = 0, key = terminal_key();
        terminal_size(&width, &height);
        bool resized = width != browser->canvas.width || height != browser->canvas.height;
        if (key != PRESS_NONE) {
            browser->now_ms = clock_ms();
            browser_press(browser, key);
            carry_out_requests(browser);
        }
        if (key != PRESS_NONE || resized || browser_needs_update(browser, clock_ms())) {
            settle(browser, width, height, PATIENCE_MS);
            shown = false;
        }
        if (browser->guest) {
            terminal_lend();
            browser_run_guest(browser);
            terminal_reclaim();
            settle(browser, width, height, PATIENCE_MS);
        }
        if (key != PRESS_NONE)
            continue;
        if (!shown || terminal_was_disturbed())
            terminal_show(&browser->canvas);
        shown = true;
        terminal_wait(browser->jobs.wake[0], browser->task ? BUSY_TICK_MS : IDLE_TICK_MS);
    }
}

/* No one would hear the program's own handlers yet, and a load leaves nothing to clear away, so a
 * signal ends the process at once. */
static void await_opening_screen(struct browser *browser)
{
    static const int stopping[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction earlier[DQ_COUNT(stopping)];
    for (size_t i = 0; i < DQ_COUNT(stopping); i++) {
        sigaction(stopping[i], NULL, &earlier[i]);
        if (earlier[i].sa_handler != SIG_IGN)
            signal(stopping[i], SIG_DFL);
    }
    settle(browser, 0, 0, OPENING_PATIENCE_MS);
    for (size_t i = 0; i < DQ_COUNT(stopping); i++)
        sigaction(stopping[i], &earlier[i], NULL);
}

dq_status browser_run(const struct browser_setup *setup, const char *history_path,
                      struct dq_error *err)
{
    struct browser *browser = NULL;
    DQ_TRY(browser_open(setup, history_path, clock_ms(), &browser, err));
    await_opening_screen(browser);
    dq_status rc = DQ_OK;
    int end_signal = 0;
    if (browser->view->error.message[0])
        rc = dq_fail(err, "%s", browser->view->error.message);
    else
        rc = terminal_open(err);
    if (rc == DQ_OK) {
        interact(browser);
        end_signal = terminal_end_signal();
        terminal_close();
    }
    if (browser->failed)
        rc = dq_no_memory(err);
    browser_close(browser);
    if (end_signal) {
        signal(end_signal, SIG_DFL);
        raise(end_signal);
    }
    return rc;
}
