/* Work off the screen's thread. Every query, hash and validation is a job with its own thread and
 * its own handle on the history, so no key ever waits for a lock or for data. */
#pragma once

#include <pthread.h>

#include "db/history.h"
#include "engine/io/parallel.h"
#include "tui/browser/consent.h"

struct browser;
struct job;

enum job_access { JOB_READS, JOB_WRITES, JOB_OFFLINE /* gets no history */ };

struct job_ops {
    size_t size; /* of `data`, which starts zeroed */
    enum job_access access;
    /* On the job's thread. It touches nothing but the job. */
    dq_status (*work)(struct job *job, struct history *history, struct dq_error *err);
    /* On the screen's thread, whatever `status` is, unless the job was abandoned. */
    void (*finish)(struct job *job, struct browser *browser);
    void (*release)(struct job *job); /* optional: frees what is not in the arena */
};

struct job {
    const struct job_ops *ops;
    struct arena arena;
    void *data;
    struct progress progress;
    int64_t started_ms;
    dq_status status;
    struct dq_error error;

    /* The pool's. */
    struct job_pool *pool;
    struct job *next;
    pthread_t thread;
    atomic_bool done;
    bool abandoned;
};

struct job_pool {
    const char *history_path;
    struct history_cache *cache;
    int wake[2]; /* a pipe; wake[0] is readable when a job has ended or asks */
    struct job *jobs;
    struct consent consent;
};

DQ_CHECKED dq_status job_pool_open(struct job_pool *pool, const char *history_path,
                                   struct dq_error *err);

/* From a job's thread. */
void job_pool_wake(const struct job_pool *pool);

/* Cancels the jobs and waits for them. */
void job_pool_close(struct job_pool *pool);

/* Finishes and frees the jobs that have ended, but for `held`. */
void job_pool_collect(struct job_pool *pool, struct browser *browser, const struct job *held);

/* NULL if memory runs out. Fill its data, then start it or free it. */
struct job *job_new(const struct job_ops *ops);
void job_free(struct job *job);

/* Takes over the job. If its thread cannot start, it ends with that error. Unless its progress
 * has a `may_contact` of its own, the user is asked before it contacts a host. */
void job_start(struct job_pool *pool, struct job *job, int64_t now_ms);

/* Cancels it, and it is never finished. NULL is harmless. */
void job_abandon(struct job *job);
