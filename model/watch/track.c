#include "model/watch/track.h"

#include <math.h>

enum { ADOPT_AFTER = 7 }; /* lasting partitions, which are then the baseline */

/* A number may be this many scatters from its centre, or this many deviations of chance. With
 * hundreds of numbers in a partition, and real data's long tails, less gives alarms daily. */
static const double scatters = 3, chief_scatters = 2.5, noises = 3.5, beyond_seen = 1.3;

const struct rating *track_rating(const struct track *track, size_t position)
{
    const struct measures *measures = track->baseline->earlier[position].measures;
    const struct rating *ratings = measures->ratings;
    if (track->column)
        ratings = track->columns[position] ? track->columns[position]->ratings : NULL;
    return ratings ? &ratings[track->detector] : NULL;
}

enum lane { LANE_RECENT, LANE_PEERS, LANE_WEEKDAY, LANE_COUNT };

static bool is_in_lane(const struct track *track, size_t position, enum lane lane)
{
    const struct observation *earlier = &track->baseline->earlier[position];
    if (!track_rating(track, position))
        return false;
    if (lane == LANE_RECENT)
        return earlier->is_recent;
    return earlier->is_peer &&
           (lane == LANE_PEERS || earlier->weekday == track->baseline->now.weekday);
}

/* Where the newest step that has lasted begins in a lane, and where it ends; 0 if there is none. */
static size_t find_adopted(const struct track *track, enum lane lane, size_t *end)
{
    size_t lasting = 0, start = 0;
    *end = track->baseline->count;
    for (size_t at = *end; at-- > 0;) {
        if (!is_in_lane(track, at, lane))
            continue;
        if (track_rating(track, at)->state != RATING_USUAL) {
            lasting += track_rating(track, at)->state == RATING_LASTING;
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
static size_t mark_usual(const struct track *track, enum lane lane, bool *usual)
{
    size_t step_end = 0, start = find_adopted(track, lane, &step_end), reported = 0, count = 0;
    for (size_t at = start; at < track->baseline->count; at++)
        reported +=
            is_in_lane(track, at, lane) && track_rating(track, at)->state == RATING_REPORTED;
    for (size_t at = start; at < track->baseline->count; at++) {
        if (!is_in_lane(track, at, lane))
            continue;
        int state = track_rating(track, at)->state;
        usual[at] = state == RATING_USUAL || reported >= GIVE_IN_AFTER ||
                    (state == RATING_LASTING && at < step_end);
        count += usual[at];
    }
    return count;
}

/* A change may hold for every partition, for one hour of each day, or for one day of each week. A
 * step outlasts a few quiet hours that have too few rows to show it. */
static void mark_streak(const struct track *track, const bool *usual, bool *streak)
{
    enum { QUIET_HOURS = 8 };
    for (int lane = 0; lane < LANE_COUNT; lane++) {
        size_t quiet = 0;
        for (size_t at = track->baseline->count; at-- > 0;) {
            if (!is_in_lane(track, at, lane))
                continue;
            int state = track_rating(track, at)->state;
            if (state == RATING_USUAL && !track->baseline->earlier[at].is_peer &&
                ++quiet <= QUIET_HOURS)
                continue;
            if (usual[at] || state == RATING_USUAL || (quiet > 0 && state != RATING_LASTING))
                break;
            quiet = 0;
            streak[at] = true;
        }
    }
}

bool track_prepare(struct track *track)
{
    const struct baseline *baseline = track->baseline;
    bool usual[BASELINE_LIMIT] = {0}, streak[BASELINE_LIMIT] = {0};
    if (baseline->is_pair) {
        usual[0] = true;
    } else if (mark_usual(track, LANE_PEERS, usual) < WARM_UP) {
        bool recent[BASELINE_LIMIT] = {0};
        mark_usual(track, LANE_RECENT, recent);
        for (size_t i = 0; i < baseline->count; i++)
            usual[i] |= recent[i];
    }
    mark_streak(track, usual, streak);
    track->n_usual = track->n_streak = track->n_peers = 0;
    for (size_t i = 0; i < baseline->count; i++) {
        if (usual[i])
            track->usual[track->n_usual++] = (uint8_t)i;
        track->n_peers += usual[i] && baseline->earlier[i].is_peer;
        if (streak[i])
            track->streak[track->n_streak++] = (uint8_t)i;
    }
    track->n_closest = 0;
    for (size_t i = 0; i < track->n_usual; i++) {
        if (i + 1 == track->n_usual ||
            baseline->earlier[track->usual[i]].weekday == baseline->now.weekday)
            track->closest[track->n_closest++] = track->usual[i];
    }
    return baseline->is_pair || track->n_usual >= WARM_UP;
}

static struct point point_of(const struct observation *observation, double value)
{
    return (struct point){observation->at, observation->weekday, value};
}

/* How far `a` is above `b`; negative if it is below, and 0 if they overlap or one is unknown. */
static double distance(struct reading a, struct reading b)
{
    return a.low > b.high ? a.low - b.high : a.high < b.low ? a.high - b.low : 0;
}

double scale_apply(struct scale scale, double value)
{
    if (scale.is_of_shares)
        return asin(sqrt(value > 1 ? 1 : value));
    return scale.knee > 0 ? asinh(value / scale.knee) : value;
}

double scale_invert(struct scale scale, double scaled)
{
    return scale.knee > 0 ? sinh(scaled) * scale.knee : scaled;
}

static struct reading on_scale(const struct probe *probe, struct reading reading)
{
    double low = scale_apply(probe->scale, reading.low);
    return (struct reading){
        low, reading.high == reading.low ? low : scale_apply(probe->scale, reading.high)};
}

/* It is within what its weekday has seen, where that is allowed; or close to the last usual
 * partition and to the last of its weekday. */
bool track_is_plainly_usual(const struct track *track, const struct probe *probe)
{
    if (track->n_usual == 0)
        return true;
    const struct baseline *baseline = track->baseline;
    struct reading now = on_scale(probe, probe->now), seen = {INFINITY, -INFINITY};
    size_t last = track->usual[track->n_usual - 1], last_of_weekday = last;
    for (size_t i = 0; i < track->n_closest; i++) {
        struct reading earlier = probe->earlier[track->closest[i]];
        if (baseline->earlier[track->closest[i]].weekday != baseline->now.weekday ||
            isnan(earlier.low))
            continue;
        seen = (struct reading){DQ_MIN(seen.low, earlier.low), DQ_MAX(seen.high, earlier.high)};
        last_of_weekday = track->closest[i];
    }
    if (!probe->is_chief && track->n_streak == 0 && seen.low <= seen.high &&
        fabs(distance(now, on_scale(probe, seen))) <= probe->least)
        return true;
    double close = (probe->least + probe->noise) / 2;
    return fabs(distance(now, on_scale(probe, probe->earlier[last]))) <= close &&
           fabs(distance(now, on_scale(probe, probe->earlier[last_of_weekday]))) <= close;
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

/* On one side: `sign` is 1 for above, and -1 for below. `now` is on the scale, times the sign. */
static struct surprise probe_side(const struct track *track, const struct probe *probe, double sign,
                                  double now)
{
    const struct baseline *baseline = track->baseline;
    struct point points[BASELINE_LIMIT];
    double nearest = INFINITY;
    size_t count = 0;
    for (size_t i = 0; i < track->n_usual; i++) {
        struct reading earlier = probe->earlier[track->usual[i]];
        double value = sign * scale_apply(probe->scale, sign > 0 ? earlier.high : earlier.low);
        if (!isfinite(value))
            continue;
        points[count++] = point_of(&baseline->earlier[track->usual[i]], value);
        nearest = DQ_MIN(nearest, value);
    }
    if (count < (baseline->is_pair ? 1 : WARM_UP) || !(now > nearest + probe->least / 2))
        return (struct surprise){0};
    struct band band = band_fit(points, count, point_of(&baseline->now, NAN));
    double scatter = fmax(band.rise, band.scatter / 2);
    double allowed = probe->least + fmax((probe->is_chief ? chief_scatters : scatters) * scatter,
                                         noises * probe->noise);
    /* A number that has stopped falling has not risen. */
    double centre = fmax(band.centre, nearest);
    if (!probe->is_chief || track->n_peers < DQ_MIN(track->n_usual, (size_t)WARM_UP)) {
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

struct surprise track_probe(const struct track *track, const struct probe *probe)
{
    if (track_is_plainly_usual(track, probe))
        return (struct surprise){0};
    struct reading now = on_scale(probe, probe->now);
    struct surprise above = probe_side(track, probe, 1, now.low),
                    below = probe_side(track, probe, -1, -now.high);
    struct surprise surprise = above.strength > below.strength ? above : below;
    /* Where little is allowed, a step may still be as uneven as it is large. */
    double alike = fmax(surprise.allowed, fabs(surprise.deviation) / 5);
    size_t count = 0;
    for (size_t i = 0; i < track->n_streak; i++) {
        struct reading earlier = on_scale(probe, probe->earlier[track->streak[i]]);
        count += !isnan(earlier.low) && fabs(distance(now, earlier)) <= alike;
    }
    surprise.is_news = surprise.strength > 1 && count < STEP_AFTER;
    return surprise;
}

size_t track_count_alike(const struct track *track, struct surprise surprise)
{
    size_t count = 0;
    for (size_t i = 0; i < track->n_streak; i++) {
        double earlier = track_rating(track, track->streak[i])->deviation;
        count += fabs(surprise.deviation - earlier) <= fmin(surprise.allowed, fabs(earlier) / 2);
    }
    return count;
}

struct reading track_range(const struct track *track, const struct probe *probe)
{
    const struct baseline *baseline = track->baseline;
    struct point points[BASELINE_LIMIT];
    struct reading seen = {INFINITY, -INFINITY};
    size_t count = 0;
    for (size_t i = 0; i < track->n_usual; i++) {
        double value = probe->earlier[track->usual[i]].low;
        if (isnan(value))
            continue;
        points[count++] = point_of(&baseline->earlier[track->usual[i]], value);
        seen = (struct reading){fmin(seen.low, value), fmax(seen.high, value)};
    }
    if (count == 0)
        return exactly(NAN);
    struct band band = band_fit(points, count, point_of(&baseline->now, NAN));
    double centre = fmin(fmax(band.centre, seen.low), seen.high);
    return (struct reading){fmax(centre - band.scatter, seen.low),
                            fmin(centre + band.scatter, seen.high)};
}
