#include "model/watch/quiet.h"

#include <math.h>
#include <stdlib.h>

enum {
    DEPTH_PER_HALVING = 4,
    DAYS_AROUND = 3,  /* on each side */
    DAYS_TO_LEARN = 3 /* for an hour of the day, before there are weeks to go by */
};

static int hour_of(int64_t time)
{
    return (int)(floor_divide(time, SECONDS_PER_HOUR) -
                 floor_divide(time, SECONDS_PER_DAY) * HOURS_PER_DAY);
}

void quiet_sample_add(struct quiet_sample *sample, int64_t time, int64_t rows)
{
    int64_t day = floor_divide(time, SECONDS_PER_DAY) - sample->first_day;
    int hour = sample->is_daily ? 0 : hour_of(time);
    if (day < 0 || day >= QUIET_DAYS)
        return;
    sample->hours[day][hour].rows += (double)rows;
    sample->hours[day][hour].count++;
}

static int compare_sizes(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

/* The median of the sizes that reach half of the upper quartile, in the days within `reach` of one.
 * 0 if there is none. */
static double busy_size(const struct quiet_sample *sample, int day, int reach)
{
    double sizes[(2 * DAYS_AROUND + 1) * HOURS_PER_DAY];
    size_t count = 0, quiet = 0;
    for (int near = DQ_MAX(day - reach, 0); near <= day + reach && near < QUIET_DAYS; near++) {
        for (int hour = 0; hour < HOURS_PER_DAY; hour++) {
            if (sample->hours[near][hour].count > 0)
                sizes[count++] = sample->hours[near][hour].rows / sample->hours[near][hour].count;
        }
    }
    if (count == 0)
        return 0;
    qsort(sizes, count, sizeof *sizes, compare_sizes);
    while (2 * sizes[quiet] < sizes[count * 3 / 4])
        quiet++;
    return sizes[(quiet + count) / 2];
}

/* The size of an hour as a share of `busy`, on every so many days. */
struct shares {
    double items[QUIET_DAYS];
    int count;
};

static struct shares list_shares(const struct quiet_sample *sample, const double *busy, int day,
                                 int stride, int hour)
{
    struct shares shares = {0};
    for (; day < QUIET_DAYS; day += stride) {
        if (sample->hours[day][hour].count > 0 && busy[day] > 0)
            shares.items[shares.count++] =
                sample->hours[day][hour].rows / sample->hours[day][hour].count / busy[day];
    }
    qsort(shares.items, (size_t)shares.count, sizeof *shares.items, compare_sizes);
    return shares;
}

/* That of their median, if there are `fewest` and three in four are under a half. */
static uint8_t depth_of(const struct shares *shares, int fewest)
{
    if (shares->count < fewest || shares->items[(3 * shares->count - 1) / 4] >= 0.5)
        return 0;
    double median = shares->items[(shares->count - 1) / 2];
    return median > 0 ? (uint8_t)fmin(round(-DEPTH_PER_HALVING * log2(median)), UINT8_MAX)
                      : UINT8_MAX;
}

struct quiet_week quiet_learn(const struct quiet_sample *sample)
{
    struct quiet_week week = {0};
    double of_week[QUIET_DAYS], of_day[QUIET_DAYS];
    for (int day = 0; day < QUIET_DAYS; day++) {
        of_week[day] = busy_size(sample, day, DAYS_AROUND);
        of_day[day] = busy_size(sample, day, 0);
    }
    for (int hour = 0; hour < HOURS_PER_DAY; hour++) {
        int own = sample->is_daily ? 0 : hour;
        struct shares daily = list_shares(sample, of_day, 0, 1, own);
        for (int day = 0; day < DAYS_PER_WEEK; day++) {
            int weekday = iso_weekday(sample->first_day + day) - 1;
            struct shares weekly = list_shares(sample, of_week, day, DAYS_PER_WEEK, own);
            week.depths[weekday * HOURS_PER_DAY + hour] = weekly.count >= weeks_to_learn(weekday)
                                                              ? depth_of(&weekly, 1)
                                                              : depth_of(&daily, DAYS_TO_LEARN);
        }
    }
    return week;
}

double quiet_share(const struct quiet_week *week, int64_t time)
{
    int weekday = iso_weekday(floor_divide(time, SECONDS_PER_DAY)) - 1;
    int depth = week->depths[weekday * HOURS_PER_DAY + hour_of(time)];
    return depth == 0 ? 1 : exp2(-(double)depth / DEPTH_PER_HALVING);
}
