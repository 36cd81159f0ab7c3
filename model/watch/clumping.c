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
        greatest = DQ_MAX(greatest, quantile_rank(below) - quantile_rank(i));
        greatest = DQ_MAX(greatest, quantile_rank(i) - quantile_rank(above));
    }
    return greatest;
}

/* The most that a listed value of one surely exceeds its share in the other by. */
static double share_distance(const struct column_measures *a, const struct column_measures *b)
{
    double greatest = 0;
    for (size_t i = 0; i < a->values.count; i++) {
        double share = (double)a->values.items[i].count / a->sampled;
        if (share <= greatest)
            break;
        const struct common_value *same = common_find(&b->values, a->values.items[i].hash);
        greatest =
            fmax(greatest, share - (double)(same ? same->count : b->values.cutoff) / b->sampled);
    }
    return greatest;
}

/* Nine times in ten, two samples of n independent values differ by less than 1.7 / sqrt(n) in rank
 * (Kolmogorov and Smirnov), and by less than 1.15 / sqrt(n) in a share. This gives 1 / sqrt(n). */
static double distance(const struct column_measures *a, const struct column_measures *b)
{
    double by_share = fmax(share_distance(a, b), share_distance(b, a)) / 1.15;
    if (a->kind != VALUES_NUMBER || !a->has_quantiles || !b->has_quantiles)
        return by_share;
    return fmax(by_share, rank_distance(a->quantiles, b->quantiles) / 1.7);
}

/* Between the columns at two positions in the baseline. */
static double step_distance(const struct baseline *baseline,
                            const struct column_measures *const *earlier, size_t from, size_t to)
{
    const struct observation *later = &baseline->earlier[to];
    if (!later->steps)
        return distance(earlier[from], earlier[to]);
    struct column_step *step = &later->steps[earlier[to] - later->measures->columns];
    if (step->from != baseline->earlier[from].run)
        *step =
            (struct column_step){baseline->earlier[from].run, distance(earlier[from], earlier[to])};
    return step->distance;
}

static bool was_reported(const struct column_measures *column)
{
    for (size_t i = 0; i < RATINGS; i++) {
        if (column->ratings[i].state == RATING_REPORTED)
            return true;
    }
    return false;
}

/* A change that the next partition kept counts, though it was reported: a weekly code turns over
 * so. The two greatest distances do not, since they may be the start and end of one fault. */
double clumping_discount(const struct baseline *baseline,
                         const struct column_measures *const *earlier,
                         const struct column_measures *column)
{
    size_t peers[BASELINE_LIMIT];
    const size_t *before = NULL;
    double distances[BASELINE_LIMIT];
    size_t n_peers = 0, count = 0, reported = 0, in_season = 0;
    for (size_t i = 0; i < baseline->count; i++)
        in_season += baseline->earlier[i].is_peer;
    bool has_peers = in_season >= WARM_UP;
    for (size_t i = 0; i < baseline->count; i++) {
        if ((baseline->earlier[i].is_peer || !has_peers) && earlier[i] && earlier[i]->sampled > 0) {
            peers[n_peers++] = i;
            reported += was_reported(earlier[i]);
        }
    }
    for (size_t i = 0; i < n_peers; i++) {
        double moved = before ? step_distance(baseline, earlier, *before, peers[i]) : 0;
        if (reported < GIVE_IN_AFTER && was_reported(earlier[peers[i]]) &&
            (i + 1 == n_peers ||
             step_distance(baseline, earlier, peers[i], peers[i + 1]) > moved / 2))
            continue;
        if (before)
            distances[count++] = moved;
        before = &peers[i];
    }
    double usual = count < 3 ? 0 : values_rank(distances, count, 1 - 2 / (double)(count - 1));
    return fmax(fmin(column->sampled, usual > 0 ? 1 / (usual * usual) : INFINITY), 1);
}
