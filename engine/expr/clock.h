/* The values of the temporal types as a wall clock shows them. */
#pragma once

#include "engine/expr/cast.h"
#include "model/base/period.h"
#include "model/base/zone.h"
#include "model/schema/type.h"

/* How a Date, Time, Datetime or Duration counts. */
struct clock {
    int64_t tick;            /* in nanoseconds */
    const struct zone *zone; /* NULL if it has none */
};

int64_t tick_of(const struct type *type);

DQ_CHECKED dq_status clock_of(struct arena *arena, const struct type *type, struct clock *out,
                              struct dq_error *err);

/* A Time or a Duration counts from 1970-01-01. */
struct moment clock_read(const struct clock *clock, int64_t ticks);

/* Floors to a tick. A moment without an offset is on the clock's wall; if the wall shows it twice,
 * it is the first. False if the ticks do not fit 64 bits. */
bool clock_ticks(const struct clock *clock, struct moment moment, int64_t *ticks);

static inline int64_t moment_days(struct moment moment)
{
    return floor_divide(moment.seconds, SECONDS_PER_DAY);
}

static inline int64_t moment_second_of_day(struct moment moment)
{
    return moment.seconds - moment_days(moment) * SECONDS_PER_DAY;
}

/* Refuses a type that names an unknown zone, at any depth. */
DQ_CHECKED dq_status zones_check(struct arena *arena, const struct type *type,
                                 struct dq_error *err);

/* --- The formats of strptime and strftime, with English names. cast.h declares the reader. */

/* Refuses a directive that is not known. `*has_offset` tells whether one is a UTC offset. */
DQ_CHECKED dq_status time_format_check(const char *format, bool *has_offset, struct dq_error *err);

void format_moment_as(struct buffer *out, struct moment moment, const char *format);
