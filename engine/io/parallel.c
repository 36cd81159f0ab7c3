#include "engine/io/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

enum { WORKER_LIMIT = 256 };

struct work_queue {
    size_t count;
    parallel_task *task;
    void *context;
    atomic_size_t next;
};

struct worker {
    struct work_queue *job;
    size_t number, failed_item;
    pthread_t thread;
    dq_status status;
    struct dq_error error;
};

dq_status progress_begin_part(struct progress *progress, size_t part, size_t parts,
                              struct dq_error *err)
{
    if (progress) {
        progress->done = progress->total = 0;
        progress->part = (int64_t)part;
        progress->parts = (int64_t)parts;
    }
    return progress_check(progress, err);
}

double progress_share(const struct progress *progress)
{
    int64_t done = progress->done, total = progress->total, part = progress->part,
            parts = progress->parts;
    double of_part = total > 0 ? (double)DQ_MIN(done, total) / (double)total : 0;
    return DQ_MIN(((double)part + of_part) / (double)DQ_MAX(parts, 1), 1.0);
}

dq_status progress_check_contact(struct progress *progress, const char *host, struct dq_error *err)
{
    if (!progress || !progress->may_contact || progress->may_contact(progress, host))
        return progress_check(progress, err);
    dq_error_set(err, "%s was not contacted", host ? host : "the database");
    return DQ_CANCELLED;
}

int progress_is_cancelled(void *progress)
{
    return progress && atomic_load(&((struct progress *)progress)->cancel);
}

dq_status progress_check(struct progress *progress, struct dq_error *err)
{
    return progress_is_cancelled(progress) ? dq_cancelled(err) : DQ_OK;
}

size_t parallel_workers(size_t threads)
{
    cpu_set_t allowed;
    if (threads == 0)
        threads = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    return DQ_MIN(threads, (size_t)WORKER_LIMIT);
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    struct work_queue *job = worker->job;
    for (size_t item; (item = atomic_fetch_add(&job->next, 1)) < job->count;) {
        worker->status = job->task(job->context, worker->number, item, &worker->error);
        if (worker->status != DQ_OK) {
            worker->failed_item = item;
            atomic_store(&job->next, job->count);
        }
    }
    return NULL;
}

static dq_status first_failure(const struct worker *workers, size_t count, struct dq_error *err)
{
    const struct worker *first = NULL;
    for (size_t i = 0; i < count; i++) {
        if (workers[i].status != DQ_OK && (!first || workers[i].failed_item < first->failed_item))
            first = &workers[i];
    }
    if (!first)
        return DQ_OK;
    *err = first->error;
    return first->status;
}

dq_status parallel_for(size_t count, size_t workers, parallel_task *task, void *context,
                       struct dq_error *err)
{
    workers = DQ_MAX(DQ_MIN(workers, count), 1);
    struct work_queue job = {.count = count, .task = task, .context = context};
    struct worker *crew = calloc(workers, sizeof *crew);
    if (!crew)
        return dq_no_memory(err);
    for (size_t i = 0; i < workers; i++)
        crew[i] = (struct worker){.job = &job, .number = i};
    size_t started = 1; /* a thread that cannot start only leaves more work to the others */
    while (started < workers && !pthread_create(&crew[started].thread, NULL, work, &crew[started]))
        started++;
    work(&crew[0]);
    for (size_t i = 1; i < started; i++)
        pthread_join(crew[i].thread, NULL);
    dq_status rc = first_failure(crew, started, err);
    free(crew);
    return rc;
}
