/* All of a back-test's trials, as a convoy. Few have rows or a cause that is shown, so a trial
 * first only counts. */
#include "engine/run/convoy.h"
#include "engine/workflows/backtest/backtest.h"

struct finishing {
    const struct trial_request *request;
    size_t *places;
    pthread_mutex_t lock; /* for the back-test's sums */
    struct backtest *backtest;
    atomic_bool wanted_rows; /* of the last trial; then the next is made in full at once */
};

static bool wants_rows(struct finishing *finishing, const struct trial *trial)
{
    pthread_mutex_lock(&finishing->lock);
    bool wants = backtest_wants_rows(finishing->backtest, trial);
    pthread_mutex_unlock(&finishing->lock);
    finishing->wanted_rows = wants;
    return wants;
}

static dq_status try_one(void *job, struct trip *trip, struct dq_error *err)
{
    struct finishing *finishing = job;
    struct trial *trial = trip->data;
    int64_t run = finishing->backtest->recorded.partitions.items[finishing->places[trip->item]].run;
    struct trial_request request = {.schema = finishing->request->schema,
                                    .check = finishing->request->check,
                                    .resources = trip->resources,
                                    .history = trip->context.history,
                                    .progress = trip->context.progress,
                                    .lookups = trip->cache,
                                    .last_plan = trip->context.last_plan,
                                    .only_counts = !finishing->wanted_rows};
    DQ_TRY(trial_run(&request, run, trial, err));
    if (wants_rows(finishing, trial) && request.only_counts) {
        trial_free(trial);
        request.only_counts = false;
        DQ_TRY(trial_run(&request, run, trial, err));
    }
    trip->held = run_footprint(trial->sides[BEFORE]) + run_footprint(trial->sides[AFTER]) +
                 run_footprint(trial->sifted[BEFORE]) + run_footprint(trial->sifted[AFTER]);
    return DQ_OK;
}

static dq_status add_one(void *job, struct trip *trip, dq_status rc, struct dq_error *err)
{
    struct finishing *finishing = job;
    DQ_TRY(rc);
    pthread_mutex_lock(&finishing->lock);
    rc = backtest_add(finishing->backtest, finishing->places[trip->item], trip->data, err);
    pthread_mutex_unlock(&finishing->lock);
    return rc;
}

static void release(void *trial)
{
    trial_free(trial);
}

dq_status backtest_finish(struct backtest *backtest, const struct trial_request *request,
                          struct dq_error *err)
{
    static const struct convoy_ops ops = {sizeof(struct trial), try_one, add_one, release};
    size_t place = backtest->recorded.partitions.count;
    struct finishing finishing = {.request = request,
                                  .places = ARENA_RAW(&backtest->arena, size_t, place),
                                  .lock = PTHREAD_MUTEX_INITIALIZER,
                                  .backtest = backtest};
    struct convoy convoy = {.ops = &ops,
                            .job = &finishing,
                            .context = {.history = request->history, .progress = request->progress},
                            .cache = request->lookups,
                            .resources = &request->resources};
    if (!finishing.places)
        return dq_no_memory(err);
    while (backtest_next(backtest, &place))
        finishing.places[convoy.count++] = place;
    return convoy_run(&convoy, err);
}
