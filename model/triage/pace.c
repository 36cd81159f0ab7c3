#include "model/triage/pace.h"

#include <stdlib.h>

#include "model/triage/step.h"

enum {
    MINUTE = 60,
    FEWEST_PARTITIONS = 3,
    FEWEST_INTERVALS = 4,
    /* No feed runs further behind than this many days, and as many of its periods. */
    LONGEST_LAG_DAYS = 90,
    LONGEST_LAG_STEPS = 4,
};

/* The partitions that came in one sitting. A lag is from the end of a period to its first run. */
struct timing {
    struct arrival latest;
    int64_t lag, longest_lag; /* of the latest, and of the earliest */
};

/* A partition that came well after a later one was a backfill, and is left out. */
static size_t list_deliveries(const struct arrival *arrivals, size_t count, int64_t step,
                              struct timing *out)
{
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        struct arrival own = arrivals[i];
        int64_t lag = own.time - step_forward(own.start, step, 1);
        int64_t sooner = found > 0 ? 2 * (out[found - 1].latest.time - own.time) : INT64_MAX;
        if (sooner >= step_length(step))
            out[found++] = (struct timing){own, lag, lag};
        else if (-sooner < step_length(step))
            out[found - 1].longest_lag = DQ_MAX(out[found - 1].longest_lag, lag);
    }
    return found;
}

/* The earliest delivery may be a backlog. After it, one that is prompt is enough; a feed that runs
 * behind must keep its distance twice. */
static bool is_live(const struct timing *deliveries, size_t count, int64_t length)
{
    int64_t longest = LONGEST_LAG_DAYS * SECONDS_PER_DAY + LONGEST_LAG_STEPS * length;
    int steady = 0;
    for (size_t i = 0; i + 1 < count; i++) {
        const struct timing *own = &deliveries[i], *before = own + 1;
        int64_t advance = own->latest.start - before->latest.start;
        if (own->lag <= length)
            return true;
        steady += own->lag <= longest && 2 * llabs(own->lag - before->lag) <= advance;
    }
    return steady >= 2;
}

static int compare_downwards(const void *a, const void *b)
{
    int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
    return (first < second) - (first > second);
}

/* The longest lag but for the worst eighth, so that catching up after an outage sets no habit. */
static int64_t usual_lag(const struct timing *deliveries, size_t count)
{
    int64_t lags[PACE_WINDOW] = {0};
    for (size_t i = 0; i < count; i++)
        lags[i] = deliveries[i].longest_lag;
    qsort(lags, count, sizeof *lags, compare_downwards);
    return lags[count < 3 ? 0 : DQ_MAX(count / 8, 1)];
}

void pace_of_partitions(const struct arrival *arrivals, size_t count, struct schedule *schedule)
{
    struct timing deliveries[PACE_WINDOW];
    int64_t step = schedule->step, length = step_length(step);
    schedule->within = step;
    schedule->is_live = false;
    if (step == 0 || count < FEWEST_PARTITIONS)
        return;
    size_t found = list_deliveries(arrivals, count, step, deliveries);
    schedule->is_live = is_live(deliveries, found, length);
    if (!schedule->is_live)
        return;
    int64_t lag =
        DQ_MIN(usual_lag(deliveries, found - 1), STEP_YEARS_LIMIT * 300 * SECONDS_PER_DAY);
    int64_t allowed = lag + DQ_MAX(length / 4, lag / 8);
    if (allowed > length)
        schedule->within = step_times(step, (allowed + length - 1) / length);
}

/* Whole days, hours or minutes, where it is near enough. */
static int64_t round_interval(int64_t interval)
{
    static const int64_t units[] = {SECONDS_PER_DAY, SECONDS_PER_HOUR, MINUTE};
    for (size_t i = 0; i < DQ_COUNT(units); i++) {
        int64_t rounded = (interval + units[i] / 2) / units[i] * units[i];
        if (10 * llabs(rounded - interval) <= interval)
            return rounded;
    }
    return interval;
}

/* The longest that a third of the intervals come near, which leaves out retries and outages. Runs
 * that are under a minute apart are one sitting. */
static int64_t usual_interval(const int64_t *times, size_t count)
{
    int64_t intervals[PACE_WINDOW];
    size_t found = 0;
    for (size_t i = 1; i < count; i++) {
        if (times[i - 1] - times[i] >= MINUTE - MINUTE / 10)
            intervals[found++] = times[i - 1] - times[i];
    }
    qsort(intervals, found, sizeof *intervals, compare_downwards);
    for (size_t first = 0, end = 0; first < found; first++) {
        while (end < found && 5 * intervals[end] >= 4 * intervals[first])
            end++;
        if (end - first >= FEWEST_INTERVALS && 3 * (end - first) >= found)
            return round_interval(intervals[(first + end) / 2]);
    }
    return 0;
}

struct schedule pace_of_runs(const int64_t *times, size_t count)
{
    struct weekday_tally tally = {0};
    int64_t step = usual_interval(times, count);
    for (size_t i = 1; step_is_within_day(step) && i < count; i++)
        weekdays_count(&tally, floor_divide(times[i], SECONDS_PER_DAY),
                       floor_divide(times[i - 1], SECONDS_PER_DAY), 1);
    return (struct schedule){
        .step = step, .within = step, .days_off = weekdays_off(&tally), .is_live = step != 0};
}
