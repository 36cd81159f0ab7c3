#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "tui/commands/print.h"

enum { TICK_MS = 100, QUIET_TICKS = 4, BAR_WIDTH = 20 };

struct progress_bar {
    struct progress *progress;
    pthread_t thread;
    sem_t stop;
    pthread_mutex_t line; /* held by whoever writes to the terminal */
    int64_t ticks;
};

static bool stops_within_a_tick(struct progress_bar *bar)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    int64_t nanos = deadline.tv_nsec + TICK_MS * 1000000L;
    deadline.tv_sec += nanos / 1000000000;
    deadline.tv_nsec = nanos % 1000000000;
    return sem_timedwait(&bar->stop, &deadline) == 0;
}

static void draw(const struct progress *progress, int64_t ticks)
{
    int64_t rows = progress->rows, part = progress->part, parts = progress->parts;
    char bar[BAR_WIDTH + 1] = {0};
    memset(bar, '.', BAR_WIDTH);
    memset(bar, '#', (size_t)(progress_share(progress) * BAR_WIDTH));
    fprintf(stderr, "\r[%s] ", bar);
    if (parts > 1)
        fprintf(stderr, "%s/%s, ", format_count(part + 1).text, format_count(parts).text);
    fprintf(stderr, "%s rows, %s a second\x1b[K", format_count(rows).text,
            format_count(rows * 1000 / (ticks * TICK_MS)).text);
}

void progress_bar_hide(struct progress_bar *bar)
{
    if (!bar)
        return;
    pthread_mutex_lock(&bar->line);
    if (bar->ticks > QUIET_TICKS)
        fputs("\r\x1b[K", stderr);
}

void progress_bar_show(struct progress_bar *bar)
{
    if (!bar)
        return;
    if (bar->ticks > QUIET_TICKS)
        draw(bar->progress, bar->ticks);
    pthread_mutex_unlock(&bar->line);
}

static void *animate(void *argument)
{
    struct progress_bar *bar = argument;
    while (!stops_within_a_tick(bar)) {
        pthread_mutex_lock(&bar->line);
        bar->ticks++;
        progress_bar_show(bar);
    }
    return NULL;
}

struct progress_bar *progress_bar_start(struct progress *progress)
{
    struct progress_bar *bar = progress && isatty(STDERR_FILENO) ? malloc(sizeof *bar) : NULL;
    if (!bar)
        return NULL;
    progress->rows = progress->done = progress->total = 0;
    *bar = (struct progress_bar){.progress = progress, .line = PTHREAD_MUTEX_INITIALIZER};
    if (sem_init(&bar->stop, 0, 0) == 0 && pthread_create(&bar->thread, NULL, animate, bar) == 0)
        return bar;
    free(bar);
    return NULL;
}

void progress_bar_stop(struct progress_bar *bar)
{
    if (!bar)
        return;
    sem_post(&bar->stop);
    pthread_join(bar->thread, NULL);
    if (bar->ticks > QUIET_TICKS)
        fputs("\r\x1b[K", stderr);
    sem_destroy(&bar->stop);
    free(bar);
}
