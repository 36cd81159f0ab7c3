/* Items start in order, so the lowest that has not ended never waits. It also sees a cancel. */
#include "engine/io/turns.h"

/* With the lock held. */
static dq_status await_unless(struct turn turn, const bool *is_done, struct dq_error *err)
{
    struct turns *turns = turn.turns;
    while (!*is_done && turns->current < turn.item && turns->failed > turn.item)
        pthread_cond_wait(&turns->moved, &turns->lock);
    return *is_done || turns->current == turn.item ? DQ_OK : dq_cancelled(err);
}

dq_status turn_await(struct turn turn, struct dq_error *err)
{
    if (!turn.turns)
        return DQ_OK;
    pthread_mutex_lock(&turn.turns->lock);
    dq_status rc = await_unless(turn, &(bool){false}, err);
    pthread_mutex_unlock(&turn.turns->lock);
    return rc;
}

dq_status turn_once(struct turn turn, bool *is_done, turn_step *step, void *context,
                    struct dq_error *err)
{
    struct turns alone = TURNS_INITIALIZER;
    if (!turn.turns)
        turn = (struct turn){&alone, 0};
    pthread_mutex_lock(&turn.turns->lock);
    dq_status rc = await_unless(turn, is_done, err);
    if (rc == DQ_OK && !*is_done) {
        rc = step(context, err);
        *is_done = rc == DQ_OK;
        pthread_cond_broadcast(&turn.turns->moved);
    }
    pthread_mutex_unlock(&turn.turns->lock);
    return rc;
}

dq_status turn_end(struct turn turn, dq_status rc, struct dq_error *err)
{
    struct turns *turns = turn.turns;
    if (!turns)
        return rc;
    if (rc == DQ_OK)
        rc = turn_await(turn, err);
    pthread_mutex_lock(&turns->lock);
    if (rc == DQ_OK)
        turns->current++;
    else
        turns->failed = DQ_MIN(turns->failed, turn.item);
    pthread_cond_broadcast(&turns->moved);
    pthread_mutex_unlock(&turns->lock);
    return rc;
}
