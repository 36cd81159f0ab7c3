#include "tui/browser/job.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "db/late.h"

dq_status job_pool_open(struct job_pool *pool, const char *history_path, struct dq_error *err)
{
    *pool =
        (struct job_pool){.history_path = history_path, .consent.lock = PTHREAD_MUTEX_INITIALIZER};
    if (!(pool->cache = history_cache_new()))
        return dq_no_memory(err);
    if (pipe2(pool->wake, O_NONBLOCK | O_CLOEXEC) == 0)
        return DQ_OK;
    dq_status rc = dq_fail_errno(err, "cannot start the browser");
    history_cache_free(pool->cache);
    return rc;
}

struct job *job_new(const struct job_ops *ops)
{
    struct job *job = calloc(1, sizeof *job);
    if (!job)
        return NULL;
    job->ops = ops;
    job->data = arena_alloc(&job->arena, 1, ops->size);
    if (job->data)
        return job;
    free(job);
    return NULL;
}

void job_free(struct job *job)
{
    if (!job)
        return;
    if (job->ops->release)
        job->ops->release(job);
    arena_free(&job->arena);
    free(job);
}

void job_pool_wake(const struct job_pool *pool)
{
    /* It fails only if the pipe is full, and then the screen is awake already. */
    ssize_t written = write(pool->wake[1], "", 1);
    (void)written;
}

static void announce_end(struct job *job)
{
    job->done = true;
    job_pool_wake(job->pool);
}

static void *run_job(void *argument)
{
    struct job *job = argument;
    struct history *history = NULL;
    enum job_access access = job->ops->access;
    if (access != JOB_OFFLINE)
        job->status = history_open_cached(
            job->pool->history_path, access == JOB_WRITES ? HISTORY_WRITE : HISTORY_READ,
            &job->progress.cancel, job->pool->cache, &history, &job->error);
    if (history)
        history_set_clock(history, job->started_ms / 1000);
    if (job->status == DQ_OK)
        job->status = job->ops->work(job, history, &job->error);
    if (history)
        history_close(history);
    announce_end(job);
    return NULL;
}

void job_start(struct job_pool *pool, struct job *job, int64_t now_ms)
{
    job->pool = pool;
    job->started_ms = now_ms;
    job->next = pool->jobs;
    pool->jobs = job;
    if (!job->progress.may_contact)
        job->progress.may_contact = consent_await;

    /* The user's signals are for the screen's thread. */
    static const int signals[] = {SIGHUP, SIGINT, SIGTERM, SIGQUIT, SIGTSTP, SIGCONT, SIGWINCH};
    sigset_t blocked, earlier;
    sigemptyset(&blocked);
    for (size_t i = 0; i < DQ_COUNT(signals); i++)
        sigaddset(&blocked, signals[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &earlier);
    int failure = pthread_create(&job->thread, NULL, run_job, job);
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
    if (failure) {
        errno = failure;
        job->status = dq_fail_errno(&job->error, "cannot start a thread");
        job->thread = pthread_self();
        announce_end(job);
    }
}

void job_abandon(struct job *job)
{
    if (job) {
        job->abandoned = true;
        job->progress.cancel = true;
    }
}

static void join(const struct job *job)
{
    if (!pthread_equal(job->thread, pthread_self()))
        pthread_join(job->thread, NULL);
}

static struct job *take_ended(struct job_pool *pool, const struct job *held)
{
    for (struct job **link = &pool->jobs; *link; link = &(*link)->next) {
        struct job *job = *link;
        if (job->done && job != held) {
            *link = job->next;
            return job;
        }
    }
    return NULL;
}

void job_pool_collect(struct job_pool *pool, struct browser *browser, const struct job *held)
{
    char drained[64];
    while (read(pool->wake[0], drained, sizeof drained) > 0)
        continue;
    for (struct job *job; (job = take_ended(pool, held));) {
        join(job);
        if (!job->abandoned)
            job->ops->finish(job, browser);
        job_free(job);
    }
}

void job_pool_close(struct job_pool *pool)
{
    for (struct job *job = pool->jobs; job; job = job->next)
        job_abandon(job);
    while (pool->jobs) {
        struct job *job = pool->jobs;
        pool->jobs = job->next;
        join(job);
        job_free(job);
    }
    consent_free(&pool->consent);
    history_cache_free(pool->cache);
    close(pool->wake[0]);
    close(pool->wake[1]);
}
