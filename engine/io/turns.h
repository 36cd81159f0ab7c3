/* Lets the items of a parallel_for work side by side, and yet hand over what they make in order. */
#pragma once

#include <pthread.h>

#include "model/base/status.h"

struct turns {
    pthread_mutex_t lock;
    pthread_cond_t moved;
    size_t current; /* every item before it has ended well */
    size_t failed;  /* the lowest item that has failed */
};

#define TURNS_INITIALIZER                                                                          \
    {                                                                                              \
        PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0, SIZE_MAX                           \
    }

/* One item's place in the line. Without `turns` there is no line, and nothing waits. */
struct turn {
    struct turns *turns;
    size_t item;
};

/* Waits until every earlier item has ended. From then until its own end, no other item gets past
 * this call. It fails if an earlier item has, whose error parallel_for then prefers. */
DQ_CHECKED dq_status turn_await(struct turn turn, struct dq_error *err);

typedef dq_status turn_step(void *context, struct dq_error *err);

/* Of all the items that call this with one `*is_done`, the lowest runs `step` in its turn. The
 * others wait for that step, and not for their own turns. */
DQ_CHECKED dq_status turn_once(struct turn turn, bool *is_done, turn_step *step, void *context,
                               struct dq_error *err);

/* Every item that has started must end with this, whatever its result `rc`. */
DQ_CHECKED dq_status turn_end(struct turn turn, dq_status rc, struct dq_error *err);
