/* Numbers, times or lengths that have moved.
 *
 * A quantile of a column with two humps, or few values, jumps between them by chance. So each is
 * held against the usual quantiles a little to either side of it, and is unusual only if a real
 * share of the values has moved a real distance. */
#include <math.h>

#include "model/watch/detectors.h"

enum { LOW_DECILE = 3, HIGH_DECILE = QUANTILES - 1 - LOW_DECILE };

/* From the middle outwards, which is from the most rows to the fewest. */
static const size_t held[] = {MEDIAN, 6, 16, LOW_DECILE, HIGH_DECILE, 2, 20, 1, 21};

static const double *quantiles_of(const struct track *track, size_t position)
{
    const struct column_measures *column = track->columns[position];
    return column && column->has_quantiles && column->kind == track->column->kind
               ? column->quantiles
               : NULL;
}

static double origin_of(const struct track *track, const struct observation *observation)
{
    return track->column->kind == VALUES_TIME ? (double)observation->origin : 0;
}

/* Counted from its partition's label, if it is a time. NaN if that has none. */
static double earlier_quantile(const struct track *track, size_t position, size_t quantile)
{
    const double *quantiles = quantiles_of(track, position);
    return quantiles ? quantiles[quantile] - origin_of(track, &track->baseline->earlier[position])
                     : NAN;
}

/* The median of a quantile over the last week of usual partitions. */
static double usual_quantile(const struct track *track, size_t quantile)
{
    double values[WARM_UP];
    size_t count = 0;
    for (size_t i = track->n_usual; i-- > 0 && count < WARM_UP;) {
        values[count] = earlier_quantile(track, track->usual[i], quantile);
        count += !isnan(values[count]);
    }
    return values_rank(values, count, 0.5);
}

/* The size of a small usual value; for a column that is mostly zero, of its largest. */
static double find_knee(const struct track *track)
{
    double largest = 0;
    double size = usual_quantile(track, 2) > 0 ? usual_quantile(track, 6) / 2
                                               : usual_quantile(track, HIGH_DECILE) / 2 -
                                                     usual_quantile(track, LOW_DECILE) / 2;
    for (size_t i = 0; !(size > 0) && i < track->n_usual; i++)
        largest = fmax(largest, fmax(-earlier_quantile(track, track->usual[i], 0),
                                     earlier_quantile(track, track->usual[i], QUANTILES - 1)));
    return size > 0 ? size : largest > 0 ? largest : 1;
}

/* An id or a clock rises by uneven steps. Gives how far it has risen over the usual partitions; 0
 * for a column that is no such counter. */
static double counter_span(const struct track *track, struct scale scale)
{
    double first = NAN, last = NAN;
    for (size_t i = 0; i < track->n_usual; i++) {
        if (earlier_quantile(track, track->usual[i], LOW_DECILE) <= last)
            return 0;
        last = fmax(last, earlier_quantile(track, track->usual[i], MEDIAN));
        first = fmin(first, last);
    }
    return isnan(first) ? 0 : scale_apply(scale, last) - scale_apply(scale, first);
}

/* Sets all but the readings. */
static void prepare_probe(const struct track *track, struct probe *probe)
{
    enum { SLACK_SECONDS = 600, SUMMER_TIME = 5400 };
    enum value_kind kind = track->column->kind;
    struct scale scale = {.knee = kind == VALUES_TIME ? 0 : find_knee(track)};
    double width = scale_apply(scale, usual_quantile(track, HIGH_DECILE)) -
                   scale_apply(scale, usual_quantile(track, LOW_DECILE));
    double least = kind == VALUES_TIME     ? fmax(SLACK_SECONDS, fmin(width / 5, SUMMER_TIME))
                   : kind == VALUES_NUMBER ? 0.03 + fmin(1.0 / track->column->sampled, 0.25)
                                           : 0.15;
    *probe = (struct probe){.scale = scale,
                            .least = fmax(fmax(least, 0.08 * width), counter_span(track, scale))};
}

/* The quantile as far to one side as chance may move the rank of this one in a sample. */
static size_t beside(size_t position, int side, double sampled)
{
    double rank = quantile_rank(position), slack = 1.5 * sqrt(rank * (1 - rank) / sampled);
    size_t at = position;
    while (at > 0 && at < QUANTILES - 1 && fabs(quantile_rank(at) - rank) < slack)
        at += (size_t)side;
    return at;
}

/* Reads a quantile of the run, and of each earlier partition the two given. */
static void read_quantiles(const struct track *track, size_t position, size_t below, size_t above,
                           struct probe *probe)
{
    probe->now =
        exactly(track->column->quantiles[position] - origin_of(track, &track->baseline->now));
    for (size_t i = 0; i < track->baseline->count; i++)
        probe->earlier[i] =
            (struct reading){earlier_quantile(track, i, below), earlier_quantile(track, i, above)};
}

/* Whether usual partitions have had a good share of their values out there. */
static bool is_within_usual(const struct track *track, double value)
{
    bool is_above_some = false, is_below_some = false;
    for (size_t i = 0; i < track->n_usual; i++) {
        is_above_some |= value >= earlier_quantile(track, track->usual[i], 2);
        is_below_some |= value <= earlier_quantile(track, track->usual[i], QUANTILES - 3);
    }
    return is_above_some && is_below_some;
}

static void describe(const struct track *track, size_t position, struct detection *out)
{
    const struct baseline *baseline = track->baseline;
    enum value_kind kind = track->column->kind;
    enum unit unit = kind != VALUES_TIME         ? UNIT_OF_NUMBER
                     : baseline->now.origin != 0 ? UNIT_OF_OFFSET
                                                 : UNIT_OF_MOMENT;
    struct probe probe;
    read_quantiles(track, position, position, position, &probe);
    double value = probe.now.low, rank = quantile_rank(position);
    const char *of = kind >= VALUES_TEXT ? " length" : kind == VALUES_TIME ? " time" : "";
    const char *from = unit == UNIT_OF_OFFSET ? " from the label" : "";
    struct reading usual = track_range(track, &probe);
    out->measure = kind >= VALUES_TEXT ? "length" : kind == VALUES_TIME ? "time" : "distribution";
    if (position == MEDIAN)
        detection_describe(out, unit, value, usual, "", "the median%s is %s%s", of,
                           figure_of(unit, value).text, from);
    else
        detection_describe(out, unit, value, usual, "", "the %ld%s percentile%s%s is %s%s",
                           lround(100 * rank), position == 1 ? "st" : "th", *of ? " of" : "", of,
                           figure_of(unit, value).text, from);
}

/* The fewer values have moved, the further they must have, to rule out a bad day or a stray row. */
static double doubt_of(size_t position, double deviation, double sampled)
{
    enum { FEW_MOVED = 3, FEW_SAMPLED = 12 };
    double moved = deviation > 0 ? 1 - quantile_rank(position) : quantile_rank(position);
    if (sampled < FEW_SAMPLED || round(moved * (sampled - 1)) + 1 < FEW_MOVED)
        return 4;
    return moved < 0.03 || moved > 0.97 ? 1.5 : 1;
}

void detect_distribution(const struct track *track, struct detection *out)
{
    const struct column_measures *column = track->column;
    struct surprise surprises[DQ_COUNT(held)] = {0};
    bool is_mix = true;
    if (!column->has_quantiles)
        return;
    struct probe probe;
    prepare_probe(track, &probe);
    for (size_t i = 0; i < DQ_COUNT(held); i++) {
        read_quantiles(track, held[i], beside(held[i], -1, track->independent),
                       beside(held[i], 1, track->independent), &probe);
        surprises[i] = track_probe(track, &probe);
        surprises[i].strength /= doubt_of(held[i], surprises[i].deviation, column->sampled);
        is_mix &= surprises[i].strength <= 1 || is_within_usual(track, probe.now.low);
    }
    /* Usual values in other proportions are more often a bad day than a fault. */
    for (size_t i = 0; i < DQ_COUNT(held); i++) {
        surprises[i].strength /= is_mix ? 2 : 1;
        surprises[i].is_news &= surprises[i].strength > 1;
        detection_offer(out, surprises[i]);
    }
    size_t told = 0;
    if (out->surprise.strength <= 1)
        return;
    while (surprises[told].is_news != out->surprise.is_news ||
           surprises[told].strength < fmax(1, out->surprise.strength / 3))
        told++;
    describe(track, held[told], out);
    out->reach =
        held[told] == MEDIAN ? 1 : fmin(quantile_rank(held[told]), 1 - quantile_rank(held[told]));
    out->mix = is_mix ? MIX_EFFECT : MIX_NONE;
}
