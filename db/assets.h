/* An asset's row, and the places of its partitions. The caller holds the transaction. */
#pragma once

#include "db/queries.h"
#include "db/sql.h"
#include "model/triage/gaps.h"
#include "model/triage/label.h"
#include "model/watch/quiet.h"

struct asset_row {
    const char *name;
    bool timed;        /* false if the labels that read as times are numbers among other numbers */
    int64_t step;      /* the rhythm of its times (model/triage/step.h), or 0 */
    int64_t open_step; /* the finest of its open gaps, or 0: that one is still due */
    unsigned days_off; /* that its times show, as in struct schedule */
    const struct schedule *declared; /* or NULL; the history's handle owns it */
};

/* What its labels show, and what gaps go by: the declared schedule, or else that. */
struct schedule asset_rhythm(const struct asset_row *asset);
struct schedule asset_schedule(const struct asset_row *asset);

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

/* Adds a partition with no runs yet. That may change its rhythm, and `asset->timed` with all its
 * places. */
DQ_CHECKED dq_status asset_add_partition(struct history *history, struct arena *arena,
                                         struct asset_row *asset, const char *label, int64_t state,
                                         struct dq_error *err);

/* A step (model/triage/step.h) as the row's next column. */
int64_t query_step(struct query *query);
unsigned query_days_off(struct query *query);

/* --- db/rhythm.c */

/* Counts the distances around the new partition at `place`, and updates `asset->step` and
 * `asset->days_off`. */
DQ_CHECKED dq_status rhythm_add(struct history *history, struct arena *arena,
                                struct asset_row *asset, const char *label, struct bytes place,
                                struct dq_error *err);

/* The gap between two neighbours. One that a rhythm showed is kept, and outlasts it. */
DQ_CHECKED dq_status rhythm_find_gap(struct history *history, const struct asset_row *asset,
                                     const char *before, const char *after, struct gap *out,
                                     struct dq_error *err);

/* The spans of waived gaps that reach into `gap`, ordered by `first`. */
DQ_CHECKED dq_status gaps_accepted(struct history *history, struct arena *arena, const char *asset,
                                   struct gap gap, struct gap_list *out, struct dq_error *err);

/* --- db/schedules.c */

/* Reads the JSON of a declared schedule. */
DQ_CHECKED dq_status schedules_parse(struct history *history, const char *asset, struct bytes text,
                                     const struct schedule **out, struct dq_error *err);

/* Notes in the asset's row what came last, and the pace of its `recent` partitions that ran. */
DQ_CHECKED dq_status schedules_infer(struct history *history, struct arena *arena,
                                     const struct asset_row *asset, struct partition_list recent,
                                     struct dq_error *err);

/* --- db/quiet.c */

/* After partitions from the time `resized.first` to `resized.last` were added or got other row
 * counts; ALL_TIMES after any other change. If `*changed`, every partition needs a rescan. */
#define ALL_TIMES ((struct time_span){INT64_MIN, INT64_MAX, INT64_MAX})
DQ_CHECKED dq_status quiet_update(struct history *history, const struct asset_row *asset,
                                  struct time_span resized, bool *changed, struct dq_error *err);

DQ_CHECKED dq_status quiet_load(struct history *history, const char *asset, struct quiet_week *out,
                                struct dq_error *err);

/* The `share` of a thin window. No rows are due on a day off. */
double quiet_share_of(const struct quiet_week *week, const struct schedule *schedule,
                      const char *label);
