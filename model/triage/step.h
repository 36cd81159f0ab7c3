/* A step is the distance from one partition to the next: seconds if positive, calendar months if
 * negative, and unknown if 0. Times are seconds since 1970 UTC. */
#pragma once

#include "model/base/calendar.h"

/* Added to months that go from one month's last day to another's. */
enum { STEP_MONTH_ENDS = -100000 };

enum { STEP_YEARS_LIMIT = 300 }; /* of one that is written */

/* Reads whole seconds or months, as in 15m, 1d or 1mo. Only step_parse takes 0. */
bool step_parse(const char *text, int64_t *out);
DQ_CHECKED dq_status step_read(const char *text, int64_t *out, struct dq_error *err);
void step_describe(struct buffer *out, int64_t step);

/* In seconds, with a month as its average. */
int64_t step_length(int64_t step);

int64_t step_times(int64_t step, int64_t count);

static inline bool step_is_within_day(int64_t step)
{
    return step > 0 && step <= SECONDS_PER_DAY;
}

/* A day is a day even if the clocks changed during it. */
int64_t step_between(int64_t earlier, int64_t later);

int64_t step_forward(int64_t time, int64_t step, int64_t count);

/* How many whole steps fit from `earlier` to `later`. */
int64_t steps_within(int64_t earlier, int64_t later, int64_t step);

/* How far a change of the clock can move a time off its beat. */
int64_t step_slack(int64_t step);

/* Whether `later` is a whole number of steps after `earlier`, but for a change of the clock. */
bool steps_keep_beat(int64_t earlier, int64_t later, int64_t step);

/* How many partitions were due between two times, on the beat or off it: none up to one and a half
 * steps apart. */
int64_t steps_skipped(int64_t earlier, int64_t later, int64_t step);

/* Whether `step` is known, and `other` is longer or unknown. */
bool step_is_finer(int64_t step, int64_t other);
