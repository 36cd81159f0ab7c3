/* An asset's row, and the places of its partitions. The caller holds the transaction. */
#pragma once

#include "db/queries.h"
#include "db/sql.h"
#include "model/triage/gaps.h"
#include "model/triage/label.h"

struct asset_row {
    const char *name;
    bool timed;        /* false if the labels that read as times are numbers among other numbers */
    int64_t step;      /* the rhythm of its times (model/triage/step.h), or 0 */
    int64_t open_step; /* the finest of its open gaps, or 0: that one is still due */
};

/* Before the first place, and after the last. */
#define PLACE_LOWEST ((struct bytes){"", 0})
#define PLACE_HIGHEST ((struct bytes){"\xff", 1})
#define PLACE_BEFORE_TIMES ((struct bytes){(const char[]){PLACE_TIMED}, 1})

struct place_range {
    struct bytes low, high; /* both included */
};

/* The ranges A..B of the asset ?1 that reach to the time ?2, and have a place before ?3. */
#define RANGES_REACHING                                                                            \
    " FROM partitions INDEXED BY ranges JOIN states ON states.id = state"                          \
    " WHERE asset = ?1 AND reach >= ?2 AND place < ?3"

#define PLACES_ALL ((struct place_range){PLACE_LOWEST, PLACE_HIGHEST})

/* An unknown name is an error that offers the nearest. */
DQ_CHECKED dq_status asset_find(struct history *history, const char *name, struct asset_row *out,
                                struct dq_error *err);

DQ_CHECKED dq_status asset_place(struct arena *arena, const struct asset_row *asset,
                                 const char *label, struct bytes *out, struct dq_error *err);

/* The places of the labels that begin from the time `from` to `to`. */
DQ_CHECKED dq_status places_of_times(struct arena *arena, int64_t from, int64_t to,
                                     struct place_range *out, struct dq_error *err);

/* With an end that is a time, the range holds times alone. Refuses ends that are the wrong way
 * round, and where there are times, one that is neither a time nor a partition. */
DQ_CHECKED dq_status asset_range(struct history *history, struct arena *arena,
                                 const struct asset_row *asset, const struct label_range *range,
                                 struct place_range *out, struct dq_error *err);

/* The first column of each row. */
DQ_CHECKED dq_status labels_read(struct history *history, struct arena *arena, struct sql sql,
                                 struct label_list *out, struct dq_error *err);

/* Makes sure of the asset's row. */
DQ_CHECKED dq_status asset_admit(struct history *history, const char *name, struct asset_row *out,
                                 struct dq_error *err);

/* Adds a partition with no runs yet. That may change `asset->step`, and `asset->timed` with all its
 * places. */
DQ_CHECKED dq_status asset_add_partition(struct history *history, struct arena *arena,
                                         struct asset_row *asset, const char *label, int64_t state,
                                         struct dq_error *err);

/* A step (model/triage/step.h) as the row's next column. */
int64_t query_step(struct query *query);

/* --- db/rhythm.c */

/* Counts the distances around the new partition at `place`, and updates `asset->step`. */
DQ_CHECKED dq_status rhythm_add(struct history *history, struct arena *arena,
                                struct asset_row *asset, const char *label, struct bytes place,
                                struct dq_error *err);

/* The gap between two neighbours. It is kept, and outlasts the rhythm that showed it. */
DQ_CHECKED dq_status rhythm_find_gap(struct history *history, const struct asset_row *asset,
                                     const char *before, const char *after, struct gap *out,
                                     struct dq_error *err);
