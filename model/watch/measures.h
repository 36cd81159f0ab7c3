/* The small profile of a run's data that later runs are held against: docs/anomalies.md.
 *
 * Rows, nulls and the digest are exact. Distinct values and repeated rows come from sketches of
 * every row, and the rest from a uniform sample. */
#pragma once

#include "model/base/arena.h"
#include "model/run/run.h"

enum {
    QUANTILES = 23,    /* the least, 1%, 5%, 10% and so on to 95%, 99%, and the greatest */
    MEDIAN = 11,       /* its position */
    COMMON_LIMIT = 32, /* values in a list */
    RATINGS = 8        /* at least as many as there are detectors of a column, or of a table */
};

/* What the quantiles are of: a number, seconds since 1970, or the length of a text or list. */
enum value_kind { VALUES_OTHER, VALUES_NUMBER, VALUES_TIME, VALUES_TEXT, VALUES_LIST };

/* What a single value can be like. A sensitive column keeps their counts too. */
enum trait {
    TRAIT_ZERO,
    TRAIT_NEGATIVE,
    TRAIT_FRACTION,
    TRAIT_NOT_FINITE,
    TRAIT_EMPTY,
    TRAIT_PADDED,
    TRAIT_UPPER,
    TRAIT_LOWER,
    TRAIT_DIGIT,
    TRAIT_NOT_ASCII,
    TRAIT_COUNT
};

struct trait_row {
    const char *measure;
    const char *words; /* after "40%" */
    enum value_kind kind;
};

extern const struct trait_row trait_rows[TRAIT_COUNT];

struct common_value {
    uint32_t hash;
    uint16_t count;    /* in the sample */
    struct bytes text; /* perhaps cut short */
};

/* The commonest first. */
struct common_list {
    struct common_value *items;
    uint8_t count;
    uint16_t cutoff; /* no value that was left out is commoner; 0 if none was */
};

/* How a detector found a partition when it was recorded. */
struct rating {
    enum {
        RATING_USUAL,    /* or not judged */
        RATING_REPORTED, /* it never enters a baseline */
        RATING_LASTING   /* unusual, but as the partitions just before it were */
    } state;
    float deviation; /* from what was expected, in the detector's scale */
};

struct column_measures {
    const char *name;
    const char *type; /* as the source has it; "" if that says nothing */
    enum value_kind kind;
    bool is_guessed;         /* the source has no types of its own */
    bool is_calendar;        /* it repeats a part of the label, such as its month */
    bool is_failing;         /* a rule that reads it failed on 1% of the rows or more */
    bool is_retyped;         /* and reported as that. Not stored */
    bool has_quantiles;      /* a sensitive column has none, and no lists */
    int64_t nulls, distinct; /* COUNT_UNKNOWN for a column that was not read */
    uint16_t sampled;        /* values that are not null */
    uint16_t traits[TRAIT_COUNT];
    double quantiles[QUANTILES];
    struct common_list values;
    struct common_list shapes; /* of texts, with each run of letters or digits as one: "A-9" */
    struct rating ratings[RATINGS];
};

struct measures {
    int64_t rows;
    int64_t repeated_rows; /* copies of another row, or COUNT_UNKNOWN */
    /* Of the values, whatever their order, less the columns that hold only one; 0 if there are too
     * few to tell deliveries apart. */
    uint64_t digest;
    bool is_repeat; /* an earlier partition has the same digest */
    /* False for a run that knows only its rows and the nulls of some columns: one that was
     * imported, or recorded in a history of version 1. */
    bool is_whole;
    struct column_measures *columns; /* the source's, in the order of their names' bytes */
    size_t n_columns;
    struct rating ratings[RATINGS];
};

/* The share of values up to a quantile. */
static inline double quantile_rank(size_t position)
{
    static const double ranks[QUANTILES] = {0,    0.01, 0.05, 0.1, 0.15, 0.2,  0.25, 0.3,
                                            0.35, 0.4,  0.45, 0.5, 0.55, 0.6,  0.65, 0.7,
                                            0.75, 0.8,  0.85, 0.9, 0.95, 0.99, 1};
    return ranks[position];
}

/* NULL if there is none. */
const struct column_measures *measures_column(const struct measures *measures, const char *name);

/* Puts the columns in their order. */
void measures_sort(struct measures *measures);

const struct common_value *common_find(const struct common_list *list, uint32_t hash);

/* What the view v_metrics shows: [[COLUMN or null, {MEASURE: VALUE}]]. Times are given from
 * `*origin`, unless that is NULL. Owned by the caller; NULL if memory runs out. */
json_t *measures_to_json(const struct measures *measures, const int64_t *origin);

/* --- model/watch/measures_pack.c: the form that a history keeps. */

void measures_pack(struct buffer *out, const struct measures *measures);

/* Borrows from `packed`, which may be damaged. */
DQ_CHECKED dq_status measures_unpack(struct arena *arena, struct bytes packed, struct measures *out,
                                     struct dq_error *err);
