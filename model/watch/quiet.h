/* The hours of the week in which an asset usually has few rows, such as nights and weekends. */
#pragma once

#include "model/base/calendar.h"

enum { HOURS_PER_DAY = 24, QUIET_DAYS = 5 * DAYS_PER_WEEK };

/* In how many weeks something must happen on a day (Monday is 0) to be a habit. */
static inline int weeks_to_learn(int weekday)
{
    return weekday >= 5 ? 2 : 3;
}

/* For each hour from Monday 00:00, by how many quarters of a halving it falls short of a busy one.
 * A zeroed one has no quiet hour. */
struct quiet_week {
    uint8_t depths[DAYS_PER_WEEK * HOURS_PER_DAY];
};

/* The sizes of the partitions in QUIET_DAYS days. Times are what the clock on the wall shows. */
struct quiet_sample {
    int64_t first_day; /* since 1970 */
    bool is_daily;     /* a partition stands for every hour of its day */
    struct {
        double rows;
        int count;
    } hours[QUIET_DAYS][HOURS_PER_DAY];
};

/* Ignores a time outside its days. */
void quiet_sample_add(struct quiet_sample *sample, int64_t time, int64_t rows);

/* An hour is quiet if, week after week, it has under half the rows of the busy hours around it. So
 * an outage, which has none around it, teaches nothing. */
struct quiet_week quiet_learn(const struct quiet_sample *sample);

/* The share of a busy hour's rows that is usual at a time: 1 unless that is quiet. */
double quiet_share(const struct quiet_week *week, int64_t time);
