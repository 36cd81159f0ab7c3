/* One column through an asset's partitions, from the measures in the history: docs/columns.md. */
#pragma once

#include "db/queries.h"
#include "engine/io/parallel.h"
#include "model/watch/histogram.h"

enum { USUAL_LIMIT = 28, USUAL_LEAST = 3 };

struct column_point {
    struct column_at at;
    int64_t run, rows;
    const json_t *anomaly; /* as in struct run: one that is about this column, or NULL */
    bool fails;            /* a rule of the column does, or one that reads it on 1% of the rows */
    size_t last_usual;     /* 1 + the place of the nearest usual point before it, or 0 */
};

struct column_series {
    const char *asset, *name;
    const struct column_measures *model; /* the latest that has values, else the latest */
    bool is_sensitive;                   /* then no point has quantiles or values */
    /* Oldest first. An asset without partitions has its runs in their place, labelled by time. */
    struct partition_list partitions;
    struct column_point *points;
    size_t first; /* of those that were asked for; the ones before say what is usual */
    bool is_of_runs, has_several_a_day;
    struct label_list names; /* of all the columns that the asset has now */
};

struct column_request {
    struct label_range range;
    /* NULL: that of `rule` in `run`, or of the worst that is wrong with that run, or with the
     * asset. `rule` may be an anomaly's id. */
    const char *column, *rule;
    int64_t run;
    size_t most;        /* points, or 0 for all: the latest, or those around `anchor` */
    const char *anchor; /* a label */
    struct progress *progress;
};

DQ_CHECKED dq_status column_series_read(struct history *history, struct arena *arena,
                                        const struct column_request *request,
                                        struct column_series *out, struct dq_error *err);

/* --- column_gauges.c */

/* The points that `place` is held against, the latest first: those before it that were not thin,
 * failing or reported, and of its hour of the day if there are enough. */
size_t column_usual_at(const struct column_series *series, size_t place,
                       struct column_at out[USUAL_LIMIT]);

/* What can be drawn of each point. */
struct gauge {
    enum gauge_kind { GAUGE_SPREAD, GAUGE_SHARE, GAUGE_NULLS, GAUGE_DISTINCT } kind;
    struct common_value value; /* of GAUGE_SHARE */
};

enum { GAUGE_LIMIT = 12 };

/* Those that suit the column; the first is the one that tells most at `place`. */
size_t column_gauges(const struct column_series *series, size_t place,
                     struct gauge out[GAUGE_LIMIT]);

enum unit gauge_unit(const struct column_series *series, struct gauge gauge);

/* The 5th, 25th, 50th, 75th and 95th percentile; a single number is all five. NaN if not known. */
enum { SPREAD_POINTS = 5 };
struct gauge_reading {
    double values[SPREAD_POINTS];
    struct reading usual; /* the range of the usual points; of a spread, of nine in ten tails */
};

struct gauge_reading gauge_read(const struct column_series *series, struct gauge gauge,
                                size_t place);

/* One of those five alone. */
double gauge_value(const struct column_series *series, struct gauge gauge, size_t place,
                   size_t position);

/* What GAUGE_SPREAD is of. An offset is a time's distance from its partition's label. */
enum spread { SPREAD_OF_VALUES, SPREAD_OF_LENGTHS, SPREAD_OF_OFFSETS };
enum spread column_spread(const struct column_series *series);

/* In words, or for a sensitive column only its measure; NULL if there is none. */
const char *column_point_anomaly(const struct column_series *series, size_t place);

/* "EWR 36%, JFK 33%", of those that have 2% or more. `column` may be NULL. */
void column_describe_common(struct buffer *out, const struct column_measures *column, size_t most);

/* Owned by the caller; NULL if memory runs out. */
json_t *column_series_to_json(const struct column_series *series);
