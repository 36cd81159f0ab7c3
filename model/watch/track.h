/* One detector's view of one column, or of the table, through the partitions before a run: which of
 * them are usual, and whether a number of the run's is. */
#pragma once

#include "model/watch/baseline.h"

/* After this many unusual partitions that are alike, the next such is not reported. */
enum { STEP_AFTER = 3 };

struct track {
    const struct baseline *baseline;
    size_t detector; /* its position in `ratings` */
    /* For each earlier partition; NULL for the table, and where it lacks the column. */
    const struct column_measures *const *columns;
    const struct column_measures *column; /* the run's */
    double independent; /* its sampled values are worth as many independent ones: clumping.h */

    /* Set by track_prepare. Positions in the baseline, oldest first. */
    uint8_t usual[BASELINE_LIMIT];
    uint8_t streak[BASELINE_LIMIT]; /* the unusual ones that lead up to the run */
    uint8_t
        closest[BASELINE_LIMIT]; /* the usual ones of the run's weekday, and the last usual one */
    size_t n_usual, n_streak, n_closest;
    size_t n_peers; /* among the usual; with too few, partitions of any hour stand in */
};

/* False if too few are usual to judge by. */
bool track_prepare(struct track *track);

/* How the detector found an earlier partition; NULL if that says nothing to it. */
const struct rating *track_rating(const struct track *track, size_t position);

/* A number that is known only to lie between two. NaN if it is not known at all. */
struct reading {
    double low, high;
};

static inline struct reading exactly(double value)
{
    return (struct reading){value, value};
}

/* Where equal distances are equally surprising. On the scale of shares, chance moves any share by
 * 0.5 / sqrt(n). Sizes count by their ratios above `knee`, and by differences below; with no knee,
 * by differences alone. */
struct scale {
    bool is_of_shares;
    double knee;
};

double scale_apply(struct scale scale, double value);
double scale_invert(struct scale scale, double scaled); /* not for shares */

/* The readings are as they were measured; `noise` and `least` are on the scale. */
struct probe {
    struct scale scale;
    struct reading now;
    struct reading earlier[BASELINE_LIMIT]; /* by position in the baseline */
    double noise; /* the standard deviation that chance alone gives `now` */
    double least; /* a change that is not worth telling */
    /* One of the few numbers, such as the rows, that are held more tightly. Of the others, no value
     * is unusual that a usual partition has had, whatever the trend. */
    bool is_chief;
};

struct surprise {
    double deviation; /* from what was expected */
    double strength;  /* as a share of what is allowed: over 1 is unusual */
    double allowed;
    bool is_news; /* unusual, and unlike the streak */
};

/* Whether track_probe would find no surprise at all, as it mostly does. Of the probe's earlier
 * readings, it needs only the track's `closest`. */
bool track_is_plainly_usual(const struct track *track, const struct probe *probe);

struct surprise track_probe(const struct track *track, const struct probe *probe);

/* How many of the streak were about this far from what was expected of them. */
size_t track_count_alike(const struct track *track, struct surprise surprise);

/* The range that a message gives as usual, from the low ends of the probe's readings. */
struct reading track_range(const struct track *track, const struct probe *probe);
