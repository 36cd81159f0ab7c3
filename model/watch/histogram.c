#include "model/watch/histogram.h"

#include <math.h>

enum { MOST_NUMBERS_LISTED = 8, LOW = 1, HIGH = QUANTILES - 2, LOW_DECILE = 3, HIGH_DECILE = 19 };

/* Whether it is better told by its common values than by its quantiles. */
static bool column_has_categories(const struct column_measures *column)
{
    const struct common_list *values = &column->values;
    size_t listed = 0;
    for (size_t i = 0; i < values->count; i++)
        listed += values->items[i].count;
    if (listed == 0 || column->kind == VALUES_TIME)
        return false;
    if (column->kind == VALUES_NUMBER)
        return listed == column->sampled && values->count <= MOST_NUMBERS_LISTED;
    return !column->has_quantiles || 3 * listed >= column->sampled;
}

double column_quantile(struct column_at at, size_t position)
{
    if (!at.column || !at.column->has_quantiles || !isfinite(at.column->quantiles[position]))
        return NAN;
    return at.column->quantiles[position] -
           (at.column->kind == VALUES_TIME ? (double)at.origin : 0);
}

enum unit column_unit(struct column_at at)
{
    if (!at.column || at.column->kind != VALUES_TIME)
        return UNIT_OF_NUMBER;
    return at.origin ? UNIT_OF_OFFSET : UNIT_OF_MOMENT;
}

double column_share(const struct column_measures *column, uint32_t hash)
{
    const struct common_value *value = common_find(&column->values, hash);
    if (column->sampled == 0 ||
        (!value && (column->values.cutoff > 0 || column->values.count == 0)))
        return NAN;
    return value ? fmin((double)value->count / column->sampled, 1) : 0;
}

struct scale scale_for_sizes(double small, double largest)
{
    enum { MOST_TIMES = 8 };
    return (struct scale){.knee =
                              small > 0 && largest > MOST_TIMES * small ? small / MOST_TIMES : 0};
}

struct sides {
    const struct column_at *items[HISTOGRAMS];
    size_t counts[HISTOGRAMS];
    const struct column_measures *model; /* whose kind the others must have */
};

static bool takes_part(const struct sides *sides, struct column_at at, bool has_categories)
{
    if (!at.column || at.column->sampled == 0)
        return false;
    if (has_categories)
        return at.column->values.count > 0 || at.column->has_quantiles;
    return at.column->kind == sides->model->kind && !isnan(column_quantile(at, LOW)) &&
           !isnan(column_quantile(at, HIGH));
}

/* --- Categories */

static double mean_share(const struct sides *sides, size_t side, uint32_t hash)
{
    double sum = 0, count = 0;
    for (size_t i = 0; i < sides->counts[side]; i++) {
        struct column_at at = sides->items[side][i];
        if (!takes_part(sides, at, true))
            continue;
        sum += fmax(column_share(at.column, hash), 0);
        count++;
    }
    return count > 0 ? sum / count : 0;
}

static double interest_of(const struct histogram_bin *bin)
{
    double then = bin->shares[HISTOGRAM_THEN], now = bin->shares[HISTOGRAM_NOW];
    return fmax(then, now) + 4 * fabs(sqrt(then) - sqrt(now));
}

/* Keeps the bins in order of interest. */
static void offer_value(const struct sides *sides, struct common_value value, size_t limit,
                        struct histograms *out)
{
    for (size_t i = 0; i < out->count; i++) {
        if (out->bins[i].value.hash == value.hash)
            return;
    }
    struct histogram_bin bin = {{mean_share(sides, HISTOGRAM_THEN, value.hash),
                                 mean_share(sides, HISTOGRAM_NOW, value.hash)},
                                value};
    size_t at = out->count;
    out->count = DQ_MIN(out->count + 1, limit);
    for (; at > 0 && interest_of(&out->bins[at - 1]) < interest_of(&bin); at--) {
        if (at < limit)
            out->bins[at] = out->bins[at - 1];
    }
    if (at < limit)
        out->bins[at] = bin;
}

static void bin_categories(const struct sides *sides, size_t limit, struct histograms *out)
{
    for (size_t side = 0; side < HISTOGRAMS; side++) {
        for (size_t i = 0; i < sides->counts[side]; i++) {
            const struct column_measures *column = sides->items[side][i].column;
            for (size_t k = 0; column && k < column->values.count; k++)
                offer_value(sides, column->values.items[k], limit, out);
        }
    }
}

/* --- Quantiles */

static double mean_quantile(const struct sides *sides, size_t side, size_t position)
{
    double mean = NAN, count = 0;
    for (size_t i = 0; i < sides->counts[side]; i++) {
        struct column_at at = sides->items[side][i];
        if (!takes_part(sides, at, false))
            continue;
        count++;
        mean = (count > 1 ? mean * (1 - 1 / count) : 0) + column_quantile(at, position) / count;
    }
    return mean;
}

static void choose_scale(const struct sides *sides, struct histograms *out)
{
    double small = NAN;
    out->low = out->high = NAN;
    for (size_t side = 0; side < HISTOGRAMS; side++) {
        out->low = fmin(out->low, mean_quantile(sides, side, LOW));
        out->high = fmax(out->high, mean_quantile(sides, side, HIGH));
        small = fmin(small, fmax(fabs(mean_quantile(sides, side, LOW_DECILE)),
                                 fabs(mean_quantile(sides, side, HIGH_DECILE))));
    }
    if (out->unit == UNIT_OF_NUMBER)
        out->scale = scale_for_sizes(small, fmax(fabs(out->low), fabs(out->high)));
}

/* Its place among the bins, from 0 to their number. */
static double place_of(const struct histograms *histograms, double value)
{
    double low = scale_apply(histograms->scale, histograms->low);
    double span = scale_apply(histograms->scale, histograms->high) / 2 - low / 2;
    double count = (double)histograms->count;
    double place = (scale_apply(histograms->scale, value) / 2 - low / 2) / span * count;
    return isnan(place) ? count / 2 : fmin(fmax(place, 0), count - 1e-6);
}

/* The values between two quantiles are taken to be spread evenly. */
static void spread(struct column_at at, size_t side, double weight, struct histograms *out)
{
    for (size_t i = 0; i + 1 < QUANTILES; i++) {
        double from = place_of(out, column_quantile(at, DQ_MAX(i, (size_t)LOW)));
        double to = place_of(out, column_quantile(at, DQ_MIN(i + 1, (size_t)HIGH)));
        double share = weight * (quantile_rank(i + 1) - quantile_rank(i));
        if (to <= from)
            out->bins[(size_t)from].shares[side] += share;
        for (size_t bin = (size_t)from; to > from && bin <= (size_t)to; bin++)
            out->bins[bin].shares[side] +=
                share * (fmin(to, (double)bin + 1) - fmax(from, (double)bin)) / (to - from);
    }
}

void histograms_make(const struct column_at *then, size_t n_then, struct column_at now, size_t bins,
                     struct histograms *out)
{
    struct column_at model = now;
    for (size_t i = 0; i < n_then && !(model.column && model.column->sampled > 0); i++)
        model = then[i];
    struct sides sides = {{then, &now}, {n_then, 1}, model.column};
    size_t counts[HISTOGRAMS] = {0};
    *out = (struct histograms){.unit = column_unit(model)};
    if (!model.column || bins == 0)
        return;
    out->has_categories = column_has_categories(model.column);
    for (size_t i = 0; i < n_then && model.column->kind == VALUES_NUMBER; i++)
        out->has_categories &= !then[i].column || then[i].column->sampled == 0 ||
                               column_has_categories(then[i].column);
    for (size_t side = 0; side < HISTOGRAMS; side++) {
        for (size_t i = 0; i < sides.counts[side]; i++)
            counts[side] += takes_part(&sides, sides.items[side][i], out->has_categories);
        out->is_known[side] = counts[side] > 0;
    }
    if (out->has_categories) {
        bin_categories(&sides, DQ_MIN(bins, (size_t)BIN_LIMIT), out);
        return;
    }
    out->count = counts[HISTOGRAM_THEN] + counts[HISTOGRAM_NOW] > 0 ? DQ_MIN(bins, BIN_LIMIT) : 0;
    choose_scale(&sides, out);
    for (size_t side = 0; side < HISTOGRAMS; side++) {
        for (size_t i = 0; i < sides.counts[side]; i++) {
            if (takes_part(&sides, sides.items[side][i], false))
                spread(sides.items[side][i], side, 1 / (double)counts[side], out);
        }
    }
}
