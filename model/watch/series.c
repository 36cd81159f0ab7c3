#include "model/watch/series.h"

#include <math.h>

enum { ADOPT_AFTER = 7 }; /* lasting partitions, which are then the baseline */

/* A number may be this many scatters from its centre, or this many deviations of chance. With
 * hundreds of numbers in a partition, and real data's long tails, less gives alarms daily. */
static const double scatters = 3, chief_scatters = 2.5, noises = 3.5, beyond_seen = 1.3;

const struct standing *series_standing(const struct series *series, size_t position)
{
    const struct measures *measures = series->baseline->earlier[position].measures;
    const struct standing *standings = measures->standings;
    if (series->column)
        standings = series->columns[position] ? series->columns[position]->standings : NULL;
    return standings && standings[series->detector].state != STANDING_FAILED
               ? &standings[series->detector]
               : NULL;
}

enum lane { LANE_RECENT, LANE_PEERS, LANE_WEEKDAY, LANE_COUNT };

static bool is_in_lane(const struct series *series, size_t position, enum lane lane)
{
    const struct observation *earlier = &series->baseline->earlier[position];
    if (!series_standing(series, position))
        return false;
    if (lane == LANE_RECENT)
        return earlier->is_recent;
    return earlier->is_peer &&
           (lane == LANE_PEERS || earlier->weekday == series->baseline->now.weekday);
}

/* Where the newest step that has lasted begins in a lane, and where it ends; 0 if there is none. */
static size_t find_adopted(const struct series *series, enum lane lane, size_t *end)
{
    size_t lasting = 0, start = 0;
    *end = series->baseline->count;
    for (size_t at = *end; at-- > 0;) {
        if (!is_in_lane(series, at, lane))
            continue;
        if (series_standing(series, at)->state != STANDING_USUAL) {
            lasting += series_standing(series, at)->state == STANDING_LASTING;
            start = at;
        } else if (lasting < ADOPT_AFTER) {
            lasting = 0;
            *end = at;
        } else {
            break;
        }
    }
    *end = lasting < ADOPT_AFTER ? 0 : *end;
    return lasting < ADOPT_AFTER ? 0 : start;
}

/* Marks the usual partitions in a lane, and counts them. */
static size_t mark_usual(const struct series *series, enum lane lane, bool *usual)
{
    size_t step_end = 0, start = find_adopted(series, lane, &step_end), reported = 0, count = 0;
    for (size_t at = start; at < series->baseline->count; at++)
        reported +=
            is_in_lane(series, at, lane) && series_standing(series, at)->state == STANDING_REPORTED;
    for (size_t at = start; at < series->baseline->count; at++) {
        if (!is_in_lane(series, at, lane))
            continue;
        int state = series_standing(series, at)->state;
        usual[at] = state == STANDING_USUAL || reported >= GIVE_IN_AFTER ||
                    (state == STANDING_LASTING && at < step_end);
        count += usual[at];
    }
    return count;
}

/* A change may hold for every partition, for one hour of each day, or for one day of each week. A
 * step outlasts a few quiet hours that have too few rows to show it. */
static void mark_streak(const struct series *series, const bool *usual, bool *streak)
{
    enum { QUIET_HOURS = 8 };
    for (int lane = 0; lane < LANE_COUNT; lane++) {
        size_t quiet = 0;
        for (size_t at = series->baseline->count; at-- > 0;) {
            if (!is_in_lane(series, at, lane))
                continue;
            int state = series_standing(series, at)->state;
            if (state == STANDING_USUAL && !series->baseline->earlier[at].is_peer &&
                ++quiet <= QUIET_HOURS)
                continue;
            if (usual[at] || state == STANDING_USUAL || (quiet > 0 && state != STANDING_LASTING))
                break;
            quiet = 0;
            streak[at] = true;
        }
    }
}

bool series_prepare(struct series *series)
{
    const struct baseline *baseline = series->baseline;
    bool usual[BASELINE_LIMIT] = {0}, streak[BASELINE_LIMIT] = {0};
    if (baseline->is_pair) {
        usual[0] = true;
    } else if (mark_usual(series, LANE_PEERS, usual) < WARM_UP) {
        bool recent[BASELINE_LIMIT] = {0};
        mark_usual(series, LANE_RECENT, recent);
        for (size_t i = 0; i < baseline->count; i++)
            usual[i] |= recent[i];
    }
    mark_streak(series, usual, streak);
    series->n_usual = series->n_streak = series->n_peers = 0;
    for (size_t i = 0; i < baseline->count; i++) {
        if (usual[i])
            series->usual[series->n_usual++] = (uint8_t)i;
        series->n_peers += usual[i] && baseline->earlier[i].is_peer;
        if (streak[i])
            series->streak[series->n_streak++] = (uint8_t)i;
    }
    return baseline->is_pair || series->n_usual >= WARM_UP;
}

static struct point point_of(const struct observation *observation, double value)
{
    return (struct point){observation->at, observation->weekday, value};
}

/* How far `a` is above `b`; negative if it is below, and 0 if they overlap. */
static double distance(struct reading a, struct reading b)
{
    return a.low > b.high ? a.low - b.high : a.high < b.low ? a.high - b.low : 0;
}

/* Nearly every probe ends here, and is spared the fit: it is close to the last usual partition,
 * and to the last of its weekday. */
static bool is_plainly_usual(const struct series *series, const struct probe *probe)
{
    const struct baseline *baseline = series->baseline;
    for (size_t i = series->n_usual; i-- > 0;) {
        size_t at = series->usual[i];
        bool is_of_weekday = baseline->earlier[at].weekday == baseline->now.weekday;
        if ((is_of_weekday || i + 1 == series->n_usual) &&
            fabs(distance(probe->now, probe->earlier[at])) > (probe->least + probe->noise) / 2)
            return false;
        if (is_of_weekday)
            break;
    }
    return true;
}

/* The greatest value, or with a weekly pattern the greatest of the run's weekday. */
static double furthest_seen(const struct point *points, size_t count, int weekday)
{
    double furthest = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        if (weekday == NO_WEEKDAY || points[i].weekday == weekday)
            furthest = fmax(furthest, points[i].value);
    }
    return furthest;
}

/* On one side: `sign` is 1 for above, and -1 for below. */
static struct surprise probe_side(const struct series *series, const struct probe *probe,
                                  double sign)
{
    const struct baseline *baseline = series->baseline;
    struct point points[BASELINE_LIMIT];
    double now = sign > 0 ? probe->now.low : -probe->now.high, nearest = INFINITY;
    size_t count = 0;
    for (size_t i = 0; i < series->n_usual; i++) {
        struct reading earlier = probe->earlier[series->usual[i]];
        double value = sign > 0 ? earlier.high : -earlier.low;
        if (!isnan(value))
            points[count++] = point_of(&baseline->earlier[series->usual[i]], value);
        nearest = fmin(nearest, value);
    }
    if (count < (baseline->is_pair ? 1 : WARM_UP) || !(now > nearest + probe->least / 2))
        return (struct surprise){0};
    struct band band = band_fit(points, count, point_of(&baseline->now, NAN));
    double scatter = fmax(band.rise, band.scatter / 2);
    double allowed = probe->least + fmax((probe->is_chief ? chief_scatters : scatters) * scatter,
                                         noises * probe->noise);
    /* A number that has stopped falling has not risen. */
    double centre = fmax(band.centre, nearest);
    if (probe->allows_seen || series->n_peers < DQ_MIN(series->n_usual, (size_t)WARM_UP)) {
        double seen =
            furthest_seen(points, count, band.is_weekly ? baseline->now.weekday : NO_WEEKDAY);
        allowed = fmax(allowed, probe->least + beyond_seen * (seen - centre));
    }
    if (!(now > centre))
        return (struct surprise){0};
    return (struct surprise){.deviation = sign * (now - centre),
                             .strength = (now - centre) / allowed,
                             .allowed = allowed};
}

struct surprise series_probe(const struct series *series, const struct probe *probe)
{
    if (is_plainly_usual(series, probe))
        return (struct surprise){0};
    struct surprise above = probe_side(series, probe, 1), below = probe_side(series, probe, -1);
    struct surprise surprise = above.strength > below.strength ? above : below;
    /* Where little is allowed, a step may still be as uneven as it is large. */
    double alike = fmax(surprise.allowed, fabs(surprise.deviation) / 5);
    size_t count = 0;
    for (size_t i = 0; i < series->n_streak; i++) {
        struct reading earlier = probe->earlier[series->streak[i]];
        count += !isnan(earlier.low) && fabs(distance(probe->now, earlier)) <= alike;
    }
    surprise.is_news = surprise.strength > 1 && count < STEP_AFTER;
    return surprise;
}

size_t series_count_alike(const struct series *series, struct surprise surprise)
{
    size_t count = 0;
    for (size_t i = 0; i < series->n_streak; i++) {
        double earlier = series_standing(series, series->streak[i])->deviation;
        count += fabs(surprise.deviation - earlier) <= fmin(surprise.allowed, fabs(earlier) / 2);
    }
    return count;
}

struct reading series_range(const struct series *series, const double *values)
{
    const struct baseline *baseline = series->baseline;
    struct point points[BASELINE_LIMIT];
    struct reading seen = {INFINITY, -INFINITY};
    size_t count = 0;
    for (size_t i = 0; i < series->n_usual; i++) {
        double value = values[series->usual[i]];
        if (isnan(value))
            continue;
        points[count++] = point_of(&baseline->earlier[series->usual[i]], value);
        seen = (struct reading){fmin(seen.low, value), fmax(seen.high, value)};
    }
    if (count == 0)
        return exactly(NAN);
    struct band band = band_fit(points, count, point_of(&baseline->now, NAN));
    double centre = fmin(fmax(band.centre, seen.low), seen.high);
    return (struct reading){fmax(centre - band.scatter, seen.low),
                            fmin(centre + band.scatter, seen.high)};
}
