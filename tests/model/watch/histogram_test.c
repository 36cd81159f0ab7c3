#include "model/watch/histogram.h"

#include <math.h>

#include "tests/support/support.h"

static struct column_at spread_evenly(double low, double high)
{
    struct column_measures *column = ARENA_NEW(test_arena(), struct column_measures, 1);
    assert_non_null(column);
    *column =
        (struct column_measures){.kind = VALUES_NUMBER, .has_quantiles = true, .sampled = 100};
    for (size_t i = 0; i < QUANTILES; i++)
        column->quantiles[i] = low * (1 - quantile_rank(i)) + high * quantile_rank(i);
    return (struct column_at){.column = column};
}

static double share_in(const struct histograms *histograms, size_t side, size_t from, size_t to)
{
    double sum = 0;
    for (size_t i = from; i < to; i++)
        sum += histograms->bins[i].shares[side];
    return sum;
}

static void both_sides_share_one_scale(void)
{
    struct histograms histograms;
    struct column_at then[] = {spread_evenly(0, 100), {0}, spread_evenly(0, 100)};
    histograms_make(then, DQ_COUNT(then), spread_evenly(100, 200), 10, &histograms);
    assert_float_equal(histograms.low, 1, 1e-6);
    assert_float_equal(histograms.high, 199, 1e-6);
    assert_float_equal(share_in(&histograms, HISTOGRAM_THEN, 0, 5), 1, 1e-6);
    assert_float_equal(share_in(&histograms, HISTOGRAM_NOW, 5, 10), 1, 1e-6);
    assert_float_equal(histograms.bins[2].shares[HISTOGRAM_THEN], 0.198, 1e-6);
}

static void no_value_is_lost_whatever_the_range(void)
{
    static const double ranges[][2] = {{5, 5}, {0, 0}, {-1e308, 1e308}, {1e-300, 2e-300}, {1, 1e9}};
    for (size_t i = 0; i < DQ_COUNT(ranges) * DQ_COUNT(ranges); i++) {
        const double *a = ranges[i / DQ_COUNT(ranges)], *b = ranges[i % DQ_COUNT(ranges)];
        struct column_at then = spread_evenly(a[0], a[1]);
        struct histograms histograms;
        histograms_make(&then, 1, spread_evenly(b[0], b[1]), 18, &histograms);
        for (size_t side = 0; side < HISTOGRAMS; side++)
            assert_true(fabs(share_in(&histograms, side, 0, histograms.count) - 1) < 1e-6);
    }
}

TESTS(TEST(both_sides_share_one_scale), TEST(no_value_is_lost_whatever_the_range))
