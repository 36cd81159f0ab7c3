/* Time that only goes forward, for durations and deadlines. */
#pragma once

#include <stdint.h>
#include <time.h>

static inline int64_t monotonic_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* For a wait by CLOCK_MONOTONIC. */
static inline struct timespec monotonic_after(int64_t ms)
{
    int64_t then = monotonic_ms() + ms;
    return (struct timespec){then / 1000, then % 1000 * 1000000};
}
