#include "engine/workflows/infer/bounds.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { TELLING_STEPS = 5, SHORTEST_TREND = 12 };

#define EXACT_WHOLES 9e15

void series_add(struct series *series, double value)
{
    if (isfinite(value) && series->count < LEARN_MOST)
        series->items[series->count++] = value;
}

static int compare_numbers(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

struct stretch {
    double least, median, greatest;
};

static struct stretch stretch_of(const double *items, size_t count, size_t trimmed)
{
    double sorted[LEARN_MOST];
    if (count == 0)
        return (struct stretch){0};
    memcpy(sorted, items, count * sizeof *items);
    qsort(sorted, count, sizeof *sorted, compare_numbers);
    return (struct stretch){sorted[trimmed], sorted[count / 2], sorted[count - 1 - trimmed]};
}

double series_median(const struct series *series)
{
    return stretch_of(series->items, series->count, 0).median;
}

void series_trimmed(const struct series *series, double *least, double *greatest)
{
    struct stretch inner = stretch_of(series->items, series->count, (series->count + 7) / 10);
    *least = inner.least;
    *greatest = inner.greatest;
}

bool series_is_monotone(const struct series *series)
{
    size_t up = 0, down = 0;
    for (size_t i = 1; i < series->count; i++) {
        up += series->items[i] > series->items[i - 1];
        down += series->items[i] < series->items[i - 1];
    }
    return up + down >= TELLING_STEPS && DQ_MIN(up, down) * 10 <= up + down;
}

/* How far it would move in as long again; 0 unless its last third has left its first behind. */
static double trend_of(const struct series *series)
{
    size_t third = series->count / 3;
    if (series->count < SHORTEST_TREND)
        return 0;
    struct stretch first = stretch_of(series->items, third, 0);
    struct stretch last = stretch_of(series->items + series->count - third, third, 0);
    bool has_left = last.median > first.greatest || last.median < first.least;
    return has_left ? 1.5 * (last.median - first.median) : 0;
}

static struct bounds find_bounds(const struct series *series, bool is_size)
{
    struct stretch seen = stretch_of(series->items, series->count, 0);
    double doubt = 1 + 20 / (double)DQ_MAX(series->count, 1), trend = trend_of(series);
    double half = (seen.greatest - seen.least) / 2;
    struct bounds bounds = {
        seen.least, seen.greatest, .low = seen.least - doubt * fmax(seen.median - seen.least, half),
        .high = seen.greatest + doubt * fmax(seen.greatest - seen.median, half)};
    bounds.high += fmax(trend, 0);
    if (is_size && seen.least > 0) {
        double factor = fmax(seen.median / seen.least, sqrt(seen.greatest / seen.least));
        bounds.low = seen.least / pow(factor, doubt) / (1 - fmin(trend, 0) / seen.least);
    } else {
        bounds.low += fmin(trend, 0);
    }
    return bounds;
}

struct bounds bounds_around(const struct series *series)
{
    return find_bounds(series, false);
}

struct bounds bounds_around_size(const struct series *series)
{
    return find_bounds(series, true);
}

void bounds_widen(struct bounds *bounds, double margin)
{
    bounds->low = fmin(bounds->low, bounds->least - margin);
    bounds->high = fmax(bounds->high, bounds->greatest + margin);
}

/* Rounding adds less than half of the margin, and keeps two digits of a bound that is near zero. */
static double round_outward(double bound, double seen, bool is_whole, double (*outward)(double))
{
    double slack = fmin(fabs(bound - seen) / 2, fabs(bound) / 10);
    double unit = pow(10, floor(log10(slack)));
    if (is_whole && !(unit >= 1))
        return outward(bound);
    return isnormal(unit) ? outward(bound / unit) * unit : bound;
}

void bounds_round(struct bounds *bounds, bool is_whole)
{
    bounds->low = round_outward(bounds->low, bounds->least, is_whole, floor);
    bounds->high = round_outward(bounds->high, bounds->greatest, is_whole, ceil);
}

json_t *bound_to_json(double bound)
{
    char text[32];
    if (bound == floor(bound) && fabs(bound) < EXACT_WHOLES)
        return json_integer((json_int_t)bound);
    snprintf(text, sizeof text, "%.14g", bound);
    return dq_json_from_number_text(bytes_of(text));
}

struct amount_text amount_text(double amount)
{
    struct amount_text out;
    if (fabs(amount) >= 1000 && fabs(amount) < EXACT_WHOLES)
        snprintf(out.text, sizeof out.text, "%s", format_count(llround(amount)).text);
    else
        snprintf(out.text, sizeof out.text, "%.4g", amount);
    return out;
}
