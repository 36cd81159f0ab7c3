#include "model/watch/clumping.h"

#include <math.h>

/* The greatest share of values that lie under some number in one and over it in the other. */
static double rank_distance(const double *a, const double *b)
{
    double greatest = 0;
    for (size_t i = 1, below = 0, above = 0; i + 1 < QUANTILES; i++) {
        while (below + 1 < QUANTILES && b[below + 1] < a[i])
            below++;
        while (above + 1 < QUANTILES && b[above] <= a[i])
            above++;
        greatest = fmax(greatest, fmax(quantile_rank(below) - quantile_rank(i),
                                       quantile_rank(i) - quantile_rank(above)));
    }
    return greatest;
}

static bool is_steady(const struct column_measures *column)
{
    for (size_t i = 0; column && i < STANDINGS; i++) {
        if (column->standings[i].state == STANDING_REPORTED)
            return false;
    }
    return column && column->has_quantiles && column->kind == VALUES_NUMBER;
}

/* Nine times in ten, two samples of n independent values are within 1.22 sqrt(2 / n) of each other
 * (Kolmogorov and Smirnov). This reads n from the distances between neighbouring partitions. */
double clumping_discount(const struct baseline *baseline,
                         const struct column_measures *const *earlier,
                         const struct column_measures *column)
{
    double distances[BASELINE_LIMIT];
    const struct column_measures *before = NULL;
    size_t count = 0;
    for (size_t i = 0; i < baseline->count && column->kind == VALUES_NUMBER; i++) {
        if (!baseline->earlier[i].is_peer || !is_steady(earlier[i]))
            continue;
        if (before)
            distances[count++] = fmax(rank_distance(before->quantiles, earlier[i]->quantiles),
                                      rank_distance(earlier[i]->quantiles, before->quantiles));
        before = earlier[i];
    }
    double distance = count > 0 ? values_rank(distances, count, 0.9) : 0;
    return fmax(fmin(column->sampled, distance > 0 ? 3 / (distance * distance) : INFINITY), 1);
}
