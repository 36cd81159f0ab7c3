#include "engine/run/convoy.h"

#include <stdlib.h>

#include "engine/run/last_plan.h"
#include "model/base/stopwatch.h"

enum {
    MOST_SEATS = 16, /* one thread records what they all read */
    WINDOW = 256,    /* trips that have begun and not arrived */
    SMALLEST_BATCH = 16,
    USUAL_BATCH = 48, /* a much larger one keeps the seats from reading the history */
    GATHER_MS = 250,  /* how long a finished run waits for others to be recorded with */
    TICK_MS = 20,     /* between looks for a cancel */
};

/* A thread that makes one trip after another. */
struct seat {
    struct progress progress; /* first, so that it leads to its seat */
    atomic_bool has_given_way;
    struct road *road;
    pthread_t thread;
    struct history *history;
    struct standing_cache cache;
    struct last_plan last_plan;
};

struct slot {
    struct trip trip;
    enum { TRIP_UNDER_WAY, TRIP_FINISHED, TRIP_GAVE_WAY } state;
    struct run start; /* only its time */
    int64_t finished_ms;
    dq_status status;
    struct dq_error error;
};

struct road {
    const struct convoy *convoy;
    struct seat seats[MOST_SEATS];
    size_t n_seats, threads, memory;
    size_t alone_until, setback; /* items before this one are not tried side by side */

    pthread_mutex_t lock; /* for the rest. A slot is its seat's while it is under way */
    pthread_cond_t may_go, has_stopped;
    struct slot slots[WINDOW];
    size_t first, next; /* the items that have begun and not arrived */
    size_t busy;        /* threads, the caller's too */
    size_t held;        /* bytes, by finished trips */
    bool is_closed, has_ended;
};

static struct slot *slot_of(struct road *road, size_t item)
{
    return &road->slots[item % WINDOW];
}

static dq_status make_trip(const struct convoy *convoy, struct trip *trip, struct dq_error *err)
{
    struct standing_cache *cache = trip->cache;
    if (!cache->vfs)
        cache->vfs = vfs_new(&cache->arena, trip->context.vfs, trip->context.progress);
    trip->context.vfs = cache->vfs;
    trip->data = arena_alloc(&trip->arena, 1, convoy->ops->size);
    return trip->data && cache->vfs ? convoy->ops->work(convoy->job, trip, err) : dq_no_memory(err);
}

static dq_status record(const struct convoy *convoy, struct trip *trip, dq_status rc,
                        struct dq_error *err)
{
    return trip->request ? validate_record(trip->request, &convoy->context, trip->run, rc, err)
                         : rc;
}

dq_status trip_report(struct trip *trip, const struct run_listener *listener,
                      struct run_outcome outcome, dq_status rc, struct dq_error *err)
{
    struct run *run = trip->run;
    trip->run = NULL;
    return outcome_report(listener, outcome, run, rc, err);
}

static void trip_free(const struct convoy *convoy, struct trip *trip)
{
    if (trip->data && convoy->ops->release)
        convoy->ops->release(trip->data);
    run_free(trip->run);
    arena_free(&trip->arena);
}

size_t run_footprint(const struct run *run)
{
    enum { RULE = 1000, COLUMN = 2000, VALUE = 100 };
    size_t bytes =
        run ? run->n_rules * RULE + run->n_columns * COLUMN + run->gone.count * VALUE : 0;
    for (size_t i = 0; run && i < run->n_rules; i++) {
        const struct rule_evidence *evidence = run->rules[i].evidence;
        if (evidence)
            bytes += VALUE * (json_array_size(evidence->rows) * (run->n_columns + 8) +
                              evidence->keys.count + evidence->lost.count);
    }
    return bytes;
}

/* --- The seats */

static bool refuse_contact(struct progress *progress, const char *host)
{
    (void)host;
    ((struct seat *)progress)->has_given_way = true;
    return false;
}

dq_status convoy_give_way(struct progress *progress, struct dq_error *err)
{
    return progress && progress->may_contact == refuse_contact
               ? progress_check_contact(progress, NULL, err)
               : DQ_OK;
}

static bool has_room(const struct road *road)
{
    return !road->is_closed && road->next < road->convoy->count &&
           road->next - road->first < WINDOW && road->held <= road->memory / 8;
}

/* False if it must be made again. Alone, a trip has more memory, and the caller's own history. */
static bool ride(struct seat *seat, struct slot *slot)
{
    const struct road *road = seat->road;
    const struct convoy *convoy = road->convoy;
    struct trip *trip = &slot->trip;
    if (convoy->context.history && !seat->history &&
        history_open_beside(convoy->context.history, &seat->progress.cancel, &seat->history,
                            &slot->error) != DQ_OK)
        return false;
    trip->context = convoy->context;
    trip->context.history = seat->history;
    trip->context.progress = &seat->progress;
    trip->context.vfs = NULL;
    trip->context.last_plan = &seat->last_plan;
    trip->cache = &seat->cache;
    trip->resources.threads = 1;
    trip->resources.memory = road->memory / road->threads + 1;
    seat->has_given_way = false;
    seat->progress.rows = 0;
    slot->status = make_trip(convoy, trip, &slot->error);
    if (seat->has_given_way || slot->status == DQ_CANCELLED || slot->status == DQ_NO_MEMORY)
        return false;
    if (trip->run) {
        /* Runs go by their times, which must be in order however the threads were scheduled. */
        trip->run->time = slot->start.time;
        trip->run->micros = slot->start.micros;
        trip->held += run_footprint(trip->run);
    }
    if (convoy->context.progress)
        convoy->context.progress->rows += seat->progress.rows;
    return true;
}

static void *drive(void *argument)
{
    struct seat *seat = argument;
    struct road *road = seat->road;
    pthread_mutex_lock(&road->lock);
    while (!road->has_ended) {
        if (!has_room(road) || road->busy >= road->threads) {
            pthread_cond_wait(&road->may_go, &road->lock);
            continue;
        }
        struct slot *slot = slot_of(road, road->next);
        *slot = (struct slot){.trip.item = road->next++};
        run_start_clock(&slot->start);
        road->busy++;
        pthread_mutex_unlock(&road->lock);
        bool is_finished = ride(seat, slot);
        pthread_mutex_lock(&road->lock);
        road->busy--;
        road->held += slot->trip.held;
        road->is_closed |= !is_finished;
        slot->state = is_finished ? TRIP_FINISHED : TRIP_GAVE_WAY;
        slot->finished_ms = monotonic_ms();
        pthread_cond_signal(&road->has_stopped);
    }
    pthread_mutex_unlock(&road->lock);
    return NULL;
}

/* --- The caller's thread */

/* A run that has gone to an outbox cannot be taken back, so it shares no transaction. */
static bool is_batch(struct road *road, size_t count)
{
    const struct run_context *context = &road->convoy->context;
    for (size_t i = 0; context->history && !context->outbox && i < count; i++) {
        if (slot_of(road, road->first + i)->trip.request)
            return true;
    }
    return false;
}

/* This and the next three hold the lock. */
static void cancel_seats(struct road *road, bool cancel)
{
    for (size_t i = 0; i < road->n_seats; i++)
        road->seats[i].progress.cancel = cancel;
}

static void await_a_seat(struct road *road)
{
    struct timespec deadline = monotonic_after(TICK_MS);
    pthread_cond_clockwait(&road->has_stopped, &road->lock, CLOCK_MONOTONIC, &deadline);
}

/* How many trips are to arrive now; 0 if the first has given way, or none can begin. */
static size_t await_batch(struct road *road)
{
    for (size_t count = 0;; await_a_seat(road)) {
        if (progress_is_cancelled(road->convoy->context.progress)) {
            road->is_closed = true;
            cancel_seats(road, true);
        }
        while (road->first + count < road->next &&
               slot_of(road, road->first + count)->state == TRIP_FINISHED)
            count++;
        size_t end = road->first + count;
        bool may_grow =
            end < road->next ? slot_of(road, end)->state == TRIP_UNDER_WAY : has_room(road);
        const struct slot *first = slot_of(road, road->first);
        /* Batches shrink towards the end, where nothing is left to read while they are recorded. */
        size_t enough = DQ_MAX(DQ_MIN(road->convoy->count - end, USUAL_BATCH), SMALLEST_BATCH);
        if (!may_grow || count >= enough ||
            (count > 0 &&
             (!is_batch(road, count) || monotonic_ms() - first->finished_ms >= GATHER_MS)))
            return count;
    }
}

/* Throws away every trip that has begun, since it may depend on the first. */
static void clear_road(struct road *road)
{
    road->is_closed = true;
    cancel_seats(road, true);
    while (road->busy > 0)
        await_a_seat(road);
    cancel_seats(road, false);
    for (; road->next > road->first; road->next--)
        trip_free(road->convoy, &slot_of(road, road->next - 1)->trip);
    road->held = 0;
}

/* Records as many of the first `*count` runs as one transaction has time for, or else none. */
static dq_status record_together(struct road *road, size_t *count, struct dq_error *err)
{
    struct history *history = road->convoy->context.history;
    dq_status rc = DQ_OK;
    size_t done = 0;
    DQ_TRY(history_begin_batch(history, err));
    do {
        struct slot *slot = slot_of(road, road->first + done++);
        slot->status = record(road->convoy, &slot->trip, slot->status, &slot->error);
        if (slot->trip.request && slot->trip.run && slot->trip.run->id == 0)
            rc = slot->status;
    } while (rc == DQ_OK && done < *count && history_batch_has_time(history));
    *count = done;
    return history_end_batch(history, rc, err);
}

/* `*count` becomes how many have arrived. If runs cannot be recorded together, all that are left
 * are made alone, so that each is recorded or has its own failure. */
static dq_status arrive(struct road *road, size_t *count, struct dq_error *err)
{
    const struct convoy *convoy = road->convoy;
    bool is_together = is_batch(road, *count);
    if (is_together && record_together(road, count, err) != DQ_OK) {
        road->alone_until = convoy->count;
        *count = 0;
    }
    for (size_t i = 0; i < *count; i++) {
        struct slot *slot = slot_of(road, road->first + i);
        if (!is_together)
            slot->status = record(convoy, &slot->trip, slot->status, &slot->error);
        dq_status rc = convoy->ops->arrive(convoy->job, &slot->trip, slot->status, &slot->error);
        if (rc != DQ_OK) {
            *err = slot->error;
            return rc;
        }
    }
    return DQ_OK;
}

/* Goes on until a trip gives way, or none is left. */
static dq_status go_side_by_side(struct road *road, struct dq_error *err)
{
    const struct convoy *convoy = road->convoy;
    dq_status rc = DQ_OK;
    pthread_mutex_lock(&road->lock);
    road->next = road->first;
    road->is_closed = false;
    pthread_cond_broadcast(&road->may_go);
    for (size_t count;
         rc == DQ_OK && road->first >= road->alone_until && (count = await_batch(road));) {
        size_t freed = 0;
        road->busy++;
        pthread_mutex_unlock(&road->lock);
        rc = arrive(road, &count, err);
        for (size_t i = 0; i < count; i++) {
            freed += slot_of(road, road->first + i)->trip.held;
            trip_free(convoy, &slot_of(road, road->first + i)->trip);
        }
        pthread_mutex_lock(&road->lock);
        road->busy--;
        road->held -= freed;
        road->first += count;
        road->setback = 0;
        if (rc == DQ_OK && road->first < convoy->count)
            rc = progress_begin_part(convoy->context.progress, road->first, convoy->count, err);
        pthread_cond_broadcast(&road->may_go);
    }
    clear_road(road);
    pthread_mutex_unlock(&road->lock);
    /* Where all give way, ever fewer are tried. */
    road->setback = 2 * road->setback + 1;
    road->alone_until = DQ_MAX(road->alone_until, road->first + road->setback);
    return rc;
}

static dq_status go_alone(const struct convoy *convoy, size_t item, struct dq_error *err)
{
    struct trip trip = {.item = item,
                        .context = convoy->context,
                        .cache = convoy->cache,
                        .resources = *convoy->resources};
    DQ_TRY(progress_begin_part(convoy->context.progress, item, convoy->count, err));
    dq_status rc = make_trip(convoy, &trip, err);
    if (trip.data)
        rc = convoy->ops->arrive(convoy->job, &trip, record(convoy, &trip, rc, err), err);
    trip_free(convoy, &trip);
    return rc;
}

/* A thread that cannot start only leaves more work to the others. */
static void start_seats(struct road *road)
{
    for (; road->n_seats < road->threads; road->n_seats++) {
        struct seat *seat = &road->seats[road->n_seats];
        seat->progress.may_contact = refuse_contact;
        seat->road = road;
        if (pthread_create(&seat->thread, NULL, drive, seat) != 0)
            break;
    }
}

static void stop_seats(struct road *road)
{
    pthread_mutex_lock(&road->lock);
    road->has_ended = true;
    pthread_cond_broadcast(&road->may_go);
    pthread_mutex_unlock(&road->lock);
    for (struct seat *seat = road->seats; seat < road->seats + road->n_seats; seat++) {
        pthread_join(seat->thread, NULL);
        history_close(seat->history);
        last_plan_free(&seat->last_plan);
        arena_free(&seat->cache.arena);
    }
}

dq_status convoy_run(const struct convoy *convoy, struct dq_error *err)
{
    const struct request *resources = convoy->resources;
    struct road *road = calloc(1, sizeof *road);
    if (!road)
        return dq_no_memory(err);
    road->convoy = convoy;
    road->threads = DQ_MIN(parallel_workers(resources->threads), DQ_MIN(convoy->count, MOST_SEATS));
    road->memory = resources->memory ? resources->memory : EXECUTE_DEFAULT_MEMORY;
    road->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    road->may_go = road->has_stopped = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    road->is_closed = true;
    if (convoy->count > 1 && !convoy->is_single_file)
        start_seats(road);
    dq_status rc = DQ_OK;
    while (rc == DQ_OK && road->first < convoy->count)
        rc = road->n_seats > 0 && road->first >= road->alone_until
                 ? go_side_by_side(road, err)
                 : go_alone(convoy, road->first++, err);
    stop_seats(road);
    free(road);
    return rc;
}
