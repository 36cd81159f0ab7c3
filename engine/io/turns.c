/* Items start in order, so the lowest that has not ended never waits. It also sees a cancel. */
#include "engine/io/turns.h"

dq_status turn_await(struct turn turn, struct dq_error *err)
{
    struct turns *turns = turn.turns;
    if (!turns)
        return DQ_OK;
    pthread_mutex_lock(&turns->lock);
    while (turns->current < turn.item && turns->failed > turn.item)
        pthread_cond_wait(&turns->moved, &turns->lock);
    bool has_come = turns->current == turn.item;
    pthread_mutex_unlock(&turns->lock);
    return has_come ? DQ_OK : dq_cancelled(err);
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
