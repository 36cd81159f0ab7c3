/* Two histograms of a column on one scale: what it is like in one partition, beside what it is like
 * in others. They are worked out from measures, so they are estimates. */
#pragma once

#include "model/watch/detectors.h"

enum { BIN_LIMIT = 40 };

/* A column in one partition. */
struct column_at {
    const struct column_measures *column; /* NULL if it has none */
    int64_t origin;                       /* as in struct observation */
};

/* A time is counted from its partition's label, if that has one. NaN if there is none. */
double column_quantile(struct column_at at, size_t position);
enum unit column_unit(struct column_at at);

/* The share of its values that are this one. NaN if it is too rare to have been listed. */
double column_share(const struct column_measures *column, uint32_t hash);

enum { HISTOGRAM_THEN, HISTOGRAM_NOW, HISTOGRAMS };

struct histogram_bin {
    double shares[HISTOGRAMS];
    struct common_value value; /* of categories; it borrows from the measures */
};

struct histograms {
    bool is_known[HISTOGRAMS];
    bool has_categories; /* then a bin is a value, and those that differ most come first */
    enum unit unit;
    /* Else the bins are even on the scale, and the outer two also take the rare values beyond. */
    struct scale scale;
    double low, high;
    size_t count;
    struct histogram_bin bins[BIN_LIMIT];
};

/* HISTOGRAM_THEN is the mean of `then`. Makes at most `bins`, and none if there is nothing to show.
 */
void histograms_make(const struct column_at *then, size_t n_then, struct column_at now, size_t bins,
                     struct histograms *out);

/* For values up to the size `largest`, most of which are about the size `small` or less: even,
 * unless those would not be told apart on that. */
struct scale scale_for_sizes(double small, double largest);
