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

struct scale {
    const struct track *track;
    double knee;  /* numbers count by their ratios above this, and by differences below */
    double least; /* as in struct probe */
};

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

static double on_scale(const struct scale *scale, const struct observation *observation,
                       double value)
{
    value -= origin_of(scale->track, observation);
    return scale->knee > 0 ? asinh(value / scale->knee) : value;
}

/* The median, over the usual partitions, of the distance between two quantiles. */
static double usual_width(const struct scale *scale, size_t low, size_t high)
{
    const struct track *track = scale->track;
    double widths[BASELINE_LIMIT];
    size_t count = 0;
    for (size_t i = 0; i < track->n_usual; i++) {
        const struct observation *earlier = &track->baseline->earlier[track->usual[i]];
        const double *quantiles = quantiles_of(track, track->usual[i]);
        if (quantiles)
            widths[count++] = on_scale(scale, earlier, quantiles[high]) -
                              on_scale(scale, earlier, quantiles[low]);
    }
    return count > 0 ? values_rank(widths, count, 0.5) : 0;
}

/* The size of a usual value; for a column that is mostly zero, of its largest. */
static double find_knee(const struct track *track)
{
    double sizes[BASELINE_LIMIT], largest = 0;
    size_t count = 0;
    for (size_t i = 0; i < track->n_usual; i++) {
        const double *quantiles = quantiles_of(track, track->usual[i]);
        if (!quantiles)
            continue;
        sizes[count++] = quantiles[LOW_DECILE] > 0 && quantiles[2] > 0
                             ? quantiles[6] / 2
                             : (quantiles[HIGH_DECILE] - quantiles[LOW_DECILE]) / 2;
        largest = fmax(largest, fmax(-quantiles[0], quantiles[QUANTILES - 1]));
    }
    double size = values_rank(sizes, count, 0.5);
    return size > 0 ? size : largest > 0 ? largest : 1;
}

/* An id or a clock rises by uneven steps. Gives how far it has risen over the usual partitions; 0
 * for a column that is no such counter. */
static double counter_span(const struct scale *scale)
{
    const struct track *track = scale->track;
    double first = NAN, last = NAN;
    for (size_t i = 0; i < track->n_usual; i++) {
        const struct observation *earlier = &track->baseline->earlier[track->usual[i]];
        const double *quantiles = quantiles_of(track, track->usual[i]);
        if (!quantiles)
            continue;
        if (on_scale(scale, earlier, quantiles[LOW_DECILE]) <= last)
            return 0;
        last = on_scale(scale, earlier, quantiles[MEDIAN]);
        first = isnan(first) ? last : first;
    }
    return isnan(first) ? 0 : last - first;
}

static struct scale find_scale(const struct track *track)
{
    enum { SLACK_SECONDS = 600, SUMMER_TIME = 5400 };
    enum value_kind kind = track->column->kind;
    struct scale scale = {.track = track, .knee = kind == VALUES_TIME ? 0 : find_knee(track)};
    double width = usual_width(&scale, LOW_DECILE, HIGH_DECILE);
    double least = kind == VALUES_TIME     ? fmax(SLACK_SECONDS, fmin(width / 5, SUMMER_TIME))
                   : kind == VALUES_NUMBER ? 0.03 + fmin(1.0 / track->column->sampled, 0.25)
                                           : 0.15;
    scale.least = fmax(fmax(least, 0.08 * width), counter_span(&scale));
    return scale;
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

static struct surprise hold_quantile(const struct scale *scale, size_t position)
{
    const struct track *track = scale->track;
    const struct column_measures *column = track->column;
    size_t below = beside(position, -1, track->independent),
           above = beside(position, 1, track->independent);
    struct probe probe = {
        .now = exactly(on_scale(scale, &track->baseline->now, column->quantiles[position])),
        .least = scale->least,
        .allows_seen = true};
    for (size_t i = 0; i < track->baseline->count; i++) {
        const struct observation *earlier = &track->baseline->earlier[i];
        const double *quantiles = quantiles_of(track, i);
        probe.earlier[i] = quantiles ? (struct reading){on_scale(scale, earlier, quantiles[below]),
                                                        on_scale(scale, earlier, quantiles[above])}
                                     : exactly(NAN);
    }
    return track_probe(track, &probe);
}

/* Whether usual partitions have had a good share of their values out there. */
static bool is_within_usual(const struct track *track, double value)
{
    bool is_above_some = false, is_below_some = false;
    for (size_t i = 0; i < track->n_usual; i++) {
        const double *quantiles = quantiles_of(track, track->usual[i]);
        double origin = origin_of(track, &track->baseline->earlier[track->usual[i]]);
        is_above_some |= quantiles && value >= quantiles[2] - origin;
        is_below_some |= quantiles && value <= quantiles[QUANTILES - 3] - origin;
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
    double value = track->column->quantiles[position] - origin_of(track, &baseline->now);
    double earlier[BASELINE_LIMIT];
    for (size_t i = 0; i < baseline->count; i++) {
        const double *quantiles = quantiles_of(track, i);
        earlier[i] =
            quantiles ? quantiles[position] - origin_of(track, &baseline->earlier[i]) : NAN;
    }
    double rank = quantile_rank(position);
    const char *of = kind >= VALUES_TEXT ? " length" : kind == VALUES_TIME ? " time" : "";
    const char *from = unit == UNIT_OF_OFFSET ? " from the label" : "";
    struct reading usual = track_range(track, earlier);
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
    struct scale scale = find_scale(track);
    for (size_t i = 0; i < DQ_COUNT(held); i++) {
        surprises[i] = hold_quantile(&scale, held[i]);
        surprises[i].strength /= doubt_of(held[i], surprises[i].deviation, column->sampled);
        is_mix &= surprises[i].strength <= 1 ||
                  is_within_usual(track, column->quantiles[held[i]] -
                                             origin_of(track, &track->baseline->now));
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
