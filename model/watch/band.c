#include "model/watch/band.h"

#include <math.h>

enum { RECENT = 5, TREND_RECENT = 3, WEEKS = 4, FEWEST_ERRORS = 4 };

/* The points with the next one after them, and what the forecasts share. */
struct fit {
    struct point points[BAND_POINTS + 1];
    double weekly[BAND_POINTS + 1]; /* the median of its weekday in the weeks before, or NaN */
    double level, slope;
};

double values_rank(double *values, size_t count, double rank)
{
    for (size_t i = 1; i < count; i++) {
        double value = values[i];
        size_t at = i;
        for (; at > 0 && values[at - 1] > value; at--)
            values[at] = values[at - 1];
        values[at] = value;
    }
    if (count == 0)
        return NAN;
    double place = rank * (double)(count - 1);
    size_t below = (size_t)place;
    return values[below] + (place - (double)below) * (values[(size_t)ceil(place)] - values[below]);
}

/* Each foretells the point `i` from those before it; NaN if it cannot. */

static double by_level(const struct fit *fit, size_t i)
{
    (void)i;
    return fit->level;
}

static double along_slope(const struct fit *fit, size_t i, size_t most, double slope)
{
    double values[RECENT];
    size_t count = DQ_MIN(i, most);
    for (size_t back = 0; back < count; back++) {
        const struct point *earlier = &fit->points[i - 1 - back];
        values[back] = earlier->value + slope * (fit->points[i].at - earlier->at);
    }
    return values_rank(values, count, 0.5);
}

static double by_recent(const struct fit *fit, size_t i)
{
    return along_slope(fit, i, RECENT, 0);
}

static double by_trend(const struct fit *fit, size_t i)
{
    return along_slope(fit, i, TREND_RECENT, fit->slope);
}

static double by_weekday(const struct fit *fit, size_t i)
{
    return fit->weekly[i];
}

static double by_weekday_and_drift(const struct fit *fit, size_t i)
{
    double drifts[RECENT];
    size_t count = 0;
    for (size_t back = 1; back <= DQ_MIN(i, (size_t)RECENT); back++) {
        if (!isnan(fit->weekly[i - back]))
            drifts[count++] = fit->points[i - back].value - fit->weekly[i - back];
    }
    return fit->weekly[i] + values_rank(drifts, count, 0.5);
}

/* The simplest first: a later one must be clearly better. */
static double (*const forecasts[])(const struct fit *, size_t) = {by_level, by_weekday, by_recent,
                                                                  by_trend, by_weekday_and_drift};

static double weekday_median(const struct point *points, size_t i)
{
    double values[WEEKS];
    size_t count = 0;
    for (size_t at = i; at-- > 0 && count < WEEKS && points[i].weekday != NO_WEEKDAY;) {
        if (points[at].weekday == points[i].weekday)
            values[count++] = points[at].value;
    }
    return values_rank(values, count, 0.5);
}

static void prepare(struct fit *fit, size_t count)
{
    double values[BAND_POINTS];
    size_t slopes = 0;
    for (size_t i = 0; i <= count; i++)
        fit->weekly[i] = weekday_median(fit->points, i);
    for (size_t i = 0; i < count; i++)
        values[i] = fit->points[i].value;
    fit->level = values_rank(values, count, 0.5);
    for (const struct point *point = fit->points + 1; point < fit->points + count; point++) {
        if (point->at > point[-1].at)
            values[slopes++] = (point->value - point[-1].value) / (point->at - point[-1].at);
    }
    fit->slope = values_rank(values, slopes, 0.5);
}

static struct band try_forecast(const struct fit *fit, size_t count, size_t way)
{
    double errors[BAND_POINTS], sizes[BAND_POINTS];
    size_t tried = 0;
    for (size_t i = 0; i < count; i++) {
        errors[tried] = fit->points[i].value - forecasts[way](fit, i);
        sizes[tried] = fabs(errors[tried]);
        tried += !isnan(errors[tried]);
    }
    double doubt = way > 0 && tried < FEWEST_ERRORS ? NAN : 1 + 6 / (double)tried;
    return (struct band){.centre = forecasts[way](fit, count),
                         .scatter = values_rank(sizes, tried, 0.9) * doubt,
                         .rise = values_rank(errors, tried, 0.95) * doubt,
                         .is_weekly = forecasts[way] == by_weekday ||
                                      forecasts[way] == by_weekday_and_drift};
}

struct band band_fit(const struct point *points, size_t count, struct point next)
{
    struct fit fit;
    for (size_t i = 0; i <= count; i++)
        fit.points[i] = i < count ? points[i] : next;
    prepare(&fit, count);
    struct band best = try_forecast(&fit, count, 0);
    for (size_t way = 1; way < DQ_COUNT(forecasts); way++) {
        struct band band = try_forecast(&fit, count, way);
        if (!isnan(band.centre) && band.scatter < 0.85 * best.scatter)
            best = band;
    }
    return best;
}
