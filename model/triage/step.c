#include "model/triage/step.h"

#include "model/base/period.h"

/* No change first. Lord Howe Island moves by half an hour. */
static const int64_t clock_changes[] = {0, SECONDS_PER_HOUR, -SECONDS_PER_HOUR,
                                        SECONDS_PER_HOUR / 2, -SECONDS_PER_HOUR / 2};

static struct civil_date date_of(int64_t time)
{
    return civil_from_days(floor_divide(time, SECONDS_PER_DAY));
}

static int64_t clock_of(int64_t time)
{
    return time - floor_divide(time, SECONDS_PER_DAY) * SECONDS_PER_DAY;
}

static int64_t month_of(int64_t time)
{
    struct civil_date date = date_of(time);
    return date.year * 12 + date.month - 1;
}

static int64_t first_day_of(int64_t month)
{
    int64_t year = floor_divide(month, 12);
    return days_from_civil((struct civil_date){year, (int)(month - year * 12) + 1, 1});
}

static bool ends_month(int64_t time)
{
    return date_of(time + SECONDS_PER_DAY).day == 1;
}

static int64_t months_in(int64_t step)
{
    return step < STEP_MONTH_ENDS ? STEP_MONTH_ENDS - step : -step;
}

int64_t step_between(int64_t earlier, int64_t later)
{
    for (size_t i = 0; i < DQ_COUNT(clock_changes); i++) {
        int64_t moved = later + clock_changes[i], months = month_of(moved) - month_of(earlier);
        if (moved <= earlier || clock_of(moved) != clock_of(earlier))
            continue;
        if (ends_month(earlier) && ends_month(moved))
            return STEP_MONTH_ENDS - months;
        return date_of(earlier).day == date_of(moved).day ? -months : moved - earlier;
    }
    return later - earlier;
}

int64_t step_forward(int64_t time, int64_t step, int64_t count)
{
    if (step >= 0)
        return time + step * count;
    int64_t month = month_of(time) + months_in(step) * count, day = first_day_of(month + 1) - 1;
    if (step > STEP_MONTH_ENDS || !ends_month(time))
        day = DQ_MIN(day, first_day_of(month) + date_of(time).day - 1);
    return day * SECONDS_PER_DAY + clock_of(time);
}

int64_t steps_within(int64_t earlier, int64_t later, int64_t step)
{
    if (step > 0)
        return floor_divide(later - earlier, step);
    int64_t count = floor_divide(month_of(later) - month_of(earlier), DQ_MAX(months_in(step), 1));
    return count - (step_forward(earlier, step, count) > later);
}

int64_t step_slack(int64_t step)
{
    return step < 0 || step % SECONDS_PER_DAY == 0 ? SECONDS_PER_HOUR : 0;
}

bool steps_keep_beat(int64_t earlier, int64_t later, int64_t step)
{
    if (step == 0)
        return false;
    int64_t slack = step_slack(step);
    int64_t beat = step_forward(earlier, step, steps_within(earlier, later + slack, step));
    for (size_t i = 0; i < (slack ? DQ_COUNT(clock_changes) : 1); i++) {
        if (beat == later + clock_changes[i])
            return true;
    }
    return false;
}

int64_t step_length(int64_t step)
{
    return step >= 0 ? step : months_in(step) * 2629746;
}

int64_t steps_skipped(int64_t earlier, int64_t later, int64_t step)
{
    if (step == 0)
        return 0;
    return DQ_MAX(steps_within(earlier, later - step_length(step) / 2 - 1, step), 0);
}

bool step_is_finer(int64_t step, int64_t other)
{
    return step != 0 && (other == 0 || step_length(step) < step_length(other));
}

int64_t step_times(int64_t step, int64_t count)
{
    return step >= 0 ? step * count : step - months_in(step) * (count - 1);
}

bool step_parse(const char *text, int64_t *out)
{
    struct period period = {0};
    if ((strcmp(text, "0") != 0 && !parse_period(bytes_of(text), &period)) || *text == '-' ||
        (period.months > 0 && period.nanos > 0) || period.nanos % NANOS_PER_SECOND != 0 ||
        period.months > STEP_YEARS_LIMIT * 12 ||
        period.nanos / NANOS_PER_SECOND > STEP_YEARS_LIMIT * 366 * SECONDS_PER_DAY)
        return false;
    *out = period.months ? -period.months : (int64_t)(period.nanos / NANOS_PER_SECOND);
    return true;
}

dq_status step_read(const char *text, int64_t *out, struct dq_error *err)
{
    if (!step_parse(text, out) || *out == 0)
        return dq_fail(err, "'%s' is no period, such as 15m, 1h, 1d, 1w or 1mo", text);
    return DQ_OK;
}

void step_describe(struct buffer *out, int64_t step)
{
    static const struct {
        int64_t length;
        const char *name;
    } units[] = {{DAYS_PER_WEEK * SECONDS_PER_DAY, "w"},
                 {SECONDS_PER_DAY, "d"},
                 {SECONDS_PER_HOUR, "h"},
                 {60, "m"},
                 {1, "s"}};
    size_t unit = step == 0 ? DQ_COUNT(units) - 1 : 0;
    while (step % units[unit].length != 0)
        unit++;
    if (step < 0)
        buffer_printf(out, "%lldmo", (long long)months_in(step));
    else
        buffer_printf(out, "%lld%s", (long long)(step / units[unit].length), units[unit].name);
}
