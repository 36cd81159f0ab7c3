/* What db/ derives from the runs and keeps beside them. Private to db/. */
#pragma once

#include "db/assets.h"
#include "db/schedules.h"
#include "db/sql.h"
#include "model/triage/findings.h"

/* Under which the column source_options also holds the version of the source. */
#define SOURCE_VERSION_KEY "version"

/* --- A partition's runs are its own, and the backfills that cover it. */

#define BACKFILLS_COVERING                                                                         \
    "SELECT runs.* FROM covers CROSS JOIN runs ON id = run"                                        \
    " WHERE covers.asset = ?1 AND covers.label = ?2"

#define NEWEST_FIRST " ORDER BY time DESC, micros DESC, id DESC"

/* For an UPDATE of runs or states: dates those later than ?3, and the misdated, back to ?4. */
#define REDATED " time = ?4, micros = min(micros, 0) WHERE time > iif(micros < 0, ?4, ?3)"

/* Those of the asset ?1 and the label ?2, as a table like `runs`. An ORDER BY walks the index only
 * if its terms are selected. */
#define PARTITION_RUNS                                                                             \
    " (SELECT * FROM runs WHERE asset = ?1 AND label IS ?2 AND NOT backfill"                       \
    " UNION ALL " BACKFILLS_COVERING ")"

/* The same, for a label that may also be what a backfill goes by. */
#define LABELLED_RUNS                                                                              \
    " (SELECT * FROM runs WHERE asset = ?1 AND label IS ?2 UNION ALL " BACKFILLS_COVERING ")"

/* A row for each run of each partition. */
#define RUNS_BY_PARTITION                                                                          \
    " (SELECT id, asset, label, time, micros FROM runs WHERE NOT backfill"                         \
    " UNION ALL SELECT id, covers.asset, covers.label, time, micros"                               \
    " FROM covers JOIN runs ON id = run)"

/* For an UPDATE of `partitions`. */
#define COUNT_OF_RUNS                                                                              \
    "(SELECT count(*) FROM runs WHERE asset = partitions.asset AND label IS partitions.label"      \
    " AND NOT backfill) +"                                                                         \
    " (SELECT count(*) FROM covers WHERE asset = partitions.asset AND label = partitions.label)"

#define RECOUNT_ASSETS "UPDATE assets SET runs = (SELECT count(*) FROM runs WHERE asset = name);"

/* Drops the backfills of the asset ?1 that count for no partition any more. */
#define DROP_SPENT_BACKFILLS                                                                       \
    "DELETE FROM runs INDEXED BY backfills WHERE asset = ?1 AND backfill"                          \
    " AND NOT EXISTS (SELECT 1 FROM covers WHERE run = runs.id)"

/* Whether the run `a` counts as made before the run `b`. That goes by their numbers, unless one
 * came from an outbox and so may have arrived late. Either may have been dropped. */
DQ_CHECKED dq_status stored_run_precedes(struct history *history, int64_t a, int64_t b, bool *out,
                                         struct dq_error *err);

/* As history_load_run with HISTORY_RESULTS, but without a backfill's labels: each of its partitions
 * loads it. */
DQ_CHECKED dq_status stored_run_read(struct history *history, int64_t id, struct run **out,
                                     struct dq_error *err);

/* --- The numbers of rules, which are stored when they are new. `position` is that in their run or
 * state. The caller holds the transaction. */

DQ_CHECKED dq_status stored_rule_of_result(struct history *history, size_t position,
                                           const struct rule_result *rule, int64_t *id,
                                           struct dq_error *err);
DQ_CHECKED dq_status stored_rule_of_verdict(struct history *history, size_t position,
                                            const struct verdict *verdict, int64_t *id,
                                            struct dq_error *err);

/* --- A run's sample rows and failing keys, compressed. The caller holds the transaction. */

DQ_CHECKED dq_status stored_evidence_write(struct history *history, const struct run *run,
                                           struct dq_error *err);

/* The run's rules are already loaded. */
DQ_CHECKED dq_status stored_evidence_read(struct history *history, struct run *run,
                                          enum history_depth depth, struct dq_error *err);

/* The keys of one row of evidence, whose `capped` is left out; replacing can only set that. */
DQ_CHECKED dq_status stored_keys_read(struct history *history, struct arena *arena, int64_t run,
                                      int64_t position, struct key_set *out, struct dq_error *err);
DQ_CHECKED dq_status stored_keys_replace(struct history *history, int64_t run, int64_t position,
                                         const struct key_set *keys, struct dq_error *err);

/* The lowest id among the runs whose keys history_failed_keys gave for `run`, or 0. */
DQ_CHECKED dq_status stored_evidence_first_watched(struct history *history, const struct run *run,
                                                   int64_t *id, struct dq_error *err);

/* --- Findings as rows, and incidents as their sums. The caller holds the transaction. */

/* Replaces the findings at one place. Appends the series of the old and the new to `series`. */
DQ_CHECKED dq_status findings_replace(struct history *history, const char *asset,
                                      struct bytes place, const struct findings *findings,
                                      struct buffer *series, struct dq_error *err);

/* Adds up again the incidents of one series that reach into `changed`. */
DQ_CHECKED dq_status incidents_add_up(struct history *history, const char *asset, uint64_t series,
                                      struct place_range changed, struct dq_error *err);

/* As findings_replace, but moves the incidents by the difference, and so needs no incidents_add_up.
 * Call it in partition order. Appends to `series` those that then need ledger_join (db/sums.h). */
DQ_CHECKED dq_status findings_update(struct history *history, struct arena *arena,
                                     const char *asset, struct bytes place,
                                     const struct findings *findings, struct buffer *series,
                                     struct dq_error *err);

/* Equal streaks give equal text; NULL if memory runs out. */
const char *streaks_pack(struct arena *arena, const struct streak_list *streaks);
DQ_CHECKED dq_status streaks_unpack(const struct history *history, struct arena *arena,
                                    const char *text, struct streak_list *out,
                                    struct dq_error *err);

/* --- Keeps an asset's findings and incidents true to its partitions' states and its waivers. The
 * caller holds the transaction. */

/* After a run of the partition at `place`, looks at it and at as many later ones as that can
 * affect. */
DQ_CHECKED dq_status rescan_partition(struct history *history, const struct asset_row *asset,
                                      struct bytes place, struct dq_error *err);

/* The same after a change to many partitions: adds up whole each incident that it touches. */
DQ_CHECKED dq_status rescan_range(struct history *history, const struct asset_row *asset,
                                  struct place_range changed, struct dq_error *err);

/* From scratch: after the order or the rhythm changed. */
DQ_CHECKED dq_status rescan_asset(struct history *history, const struct asset_row *asset,
                                  struct dq_error *err);

/* What a rescan would hold a run of so many rows against if that is thin, else 0. */
DQ_CHECKED dq_status sizing_of_new_run(struct history *history, const struct asset_row *asset,
                                       const char *label, int64_t rows, int64_t *usual_rows,
                                       struct dq_error *err);

/* Whether newer runs under the same schema answer for a partition: a range A..B around it that
 * passed, or if it is such a range, a whole run of each partition in it. */
DQ_CHECKED dq_status ranges_overtake(struct history *history, struct arena *arena,
                                     const struct asset_row *asset,
                                     const struct partition_state *partition, bool *out,
                                     struct dq_error *err);

/* Rescans the ranges that did not pass, begin up to the place `high` and reach the time `from`. */
DQ_CHECKED dq_status ranges_rescan(struct history *history, struct arena *arena,
                                   const struct asset_row *asset, int64_t from, struct bytes high,
                                   struct dq_error *err);

/* --- Incidents' ids and events. The caller holds the transaction. */

/* The row of `incidents` with this key was written or deleted. */
void identities_note(struct history *history, uint64_t series, struct bytes head, int64_t waiver);

/* The same for the series, head and waiver of each row that `sql` gives. */
DQ_CHECKED dq_status identities_note_all(struct history *history, struct sql sql,
                                         struct dq_error *err);

/* Reads the columns from the id to `partitions`, which `identities` and `events` share. */
void identity_read(struct query *query, struct incident *out);

/* Must follow an asset's rescans. Hands its incidents' ids on, and writes the events, as of `time`.
 * WITHOUT_EVENTS writes none, and dates a new incident by its first run. */
#define WITHOUT_EVENTS INT64_MIN
DQ_CHECKED dq_status identities_settle(struct history *history, const struct asset_row *asset,
                                       int64_t time, struct dq_error *err);

/* No write causes lateness, so it has events only from the moment that this looks for it. */
DQ_CHECKED dq_status identities_open_late(struct history *history, const struct asset_row *asset,
                                          struct dq_error *err);

/* Gives all the lateness of one asset the ids under which it was seen before. Only reads. */
DQ_CHECKED dq_status identities_recognise_late(struct history *history, struct arena *arena,
                                               struct incident_list late, struct dq_error *err);

/* --- Reading findings and incidents. The caller holds the transaction. */

/* Each row of `incidents` as `i`, with its `first` and `last` findings. */
#define INCIDENTS_WITH_ENDS                                                                        \
    " FROM incidents AS i CROSS JOIN findings AS first"                                            \
    " ON (first.asset, first.series, first.place) = (i.asset, i.series, first_place)"              \
    " CROSS JOIN findings AS last"                                                                 \
    " ON (last.asset, last.series, last.place) = (i.asset, i.series, last_place)"

#define WAIVER_COLUMNS                                                                             \
    "waivers.id, waivers.first_label, waivers.last_label, waivers.rule, reason, who, waivers.time"
void waiver_read(struct query *query, struct waiver *waiver);

/* Each finding in the range as an incident of its own, in partition order; no gaps. */
DQ_CHECKED dq_status findings_list(struct history *history, struct arena *arena, const char *asset,
                                   struct place_range range, struct incident_list *out,
                                   struct dq_error *err);

/* The same for those that have the asset, series and waiver of `like`. */
DQ_CHECKED dq_status findings_of_series(struct history *history, struct arena *arena,
                                        const struct incident *like, struct place_range range,
                                        struct incident_list *out, struct dq_error *err);

/* The asset's missing partitions, waived or not, cut to a range, in partition order. */
DQ_CHECKED dq_status gaps_list(struct history *history, struct arena *arena,
                               const struct asset_row *asset, const struct label_range *range,
                               struct incident_list *out, struct dq_error *err);

/* What is late in a range of the asset `range->asset`, as the parts that each waiver accepts or
 * none does; and the same as incidents, in time order. */
struct late_parts {
    struct asset_timing timing;
    struct gap_list gaps;
};
DQ_CHECKED dq_status late_parts(struct history *history, struct arena *arena,
                                const struct label_range *range, struct late_parts *out,
                                struct dq_error *err);
DQ_CHECKED dq_status late_in_range(struct history *history, struct arena *arena,
                                   const struct label_range *range, struct incident_list *out,
                                   struct dq_error *err);

DQ_CHECKED dq_status incidents_of_waiver(struct history *history, struct arena *arena,
                                         const struct waiver *waiver, struct incident_list *out,
                                         struct dq_error *err);

/* --- The small tables that every write keeps up, so that reading them costs the same however long
 * the history is. The caller holds the transaction. */

/* Takes in a run that was just inserted, for each of `labels`. `replace` drops their earlier runs.
 */
DQ_CHECKED dq_status summaries_add_run(struct history *history, struct run *run,
                                       struct label_list labels, int64_t schema, bool replace,
                                       struct dq_error *err);

/* Works them all out again from the runs, the checkpoints and the waivers. */
DQ_CHECKED dq_status summaries_rebuild(struct history *history, struct dq_error *err);

/* The same from each partition's state as it is, which is much faster. */
DQ_CHECKED dq_status summaries_rebuild_from_states(struct history *history, struct dq_error *err);

/* Stores the marks of the asset's last RECENT_LIMIT partitions in its row, and their pace, so
 * that listing the assets reads one row for each. The caller holds the transaction. */
DQ_CHECKED dq_status overview_update_recent(struct history *history, struct arena *arena,
                                            const char *asset, struct dq_error *err);
