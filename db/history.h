/* The history: one SQLite file of runs. A handle is for one thread at a time. */
#pragma once

#include <stdatomic.h>

#include "model/run/run.h"

struct history;

/* A time is in the future once it is this many seconds ahead. */
enum { CLOCK_SKEW = 2 };

/* The `micros` of a run that came from the future. It stays before all others of its partition. */
enum { MICROS_MISDATED = -1 };

enum history_mode {
    HISTORY_READ,   /* never creates or changes the file; of an older one, upgrades a copy */
    HISTORY_WRITE,  /* the file must exist; upgrades it, whole or not at all */
    HISTORY_CREATE, /* as HISTORY_WRITE, and creates the file if there is none */
};

/* A file that is no history, or is from a newer version, is refused untouched. */
DQ_CHECKED dq_status history_open(const char *path, enum history_mode mode, struct history **out,
                                  struct dq_error *err);

/* The same, but an upgrade, and any wait for another process, now or later, ends with DQ_CANCELLED
 * once `*cancel` is set. `cancel` may be NULL. */
DQ_CHECKED dq_status history_open_cancellable(const char *path, enum history_mode mode,
                                              const atomic_bool *cancel, struct history **out,
                                              struct dq_error *err);
void history_close(struct history *history);

/* One more handle, for another thread to read what is committed while `history` is in use. */
DQ_CHECKED dq_status history_open_beside(const struct history *history, const atomic_bool *cancel,
                                         struct history **out, struct dq_error *err);

/* For one who opens a history again and again, from any threads: keeps an older history's upgraded
 * copy while the file stays as it is. NULL if memory runs out. */
struct history_cache *history_cache_new(void);
void history_cache_free(struct history_cache *cache);
DQ_CHECKED dq_status history_open_cached(const char *path, enum history_mode mode,
                                         const atomic_bool *cancel, struct history_cache *cache,
                                         struct history **out, struct dq_error *err);

const char *history_path(const struct history *history); /* absolute */
bool history_was_created(const struct history *history); /* by this handle */

/* Stores all of `run` or nothing, and sets its id. A backfill is one run of each partition that it
 * covers. `replace` drops the partition's earlier runs in the same transaction. Waits for other
 * writers. A run whose origin (see history_find_import) is already there adds nothing, and gets the
 * id of the first. The run gains a note if it lost failing rows, or if its time is in the future,
 * which is then set back. */
DQ_CHECKED dq_status history_record(struct history *history, struct run *run, bool replace,
                                    struct dq_error *err);

/* The same, and tells whether it added the run: another process may have been quicker. */
DQ_CHECKED dq_status history_record_once(struct history *history, struct run *run, bool replace,
                                         bool *is_new, struct dq_error *err);

/* The runs that are recorded in between are committed together, or with a `status` other than DQ_OK
 * not at all; it must be such after a run that failed to be. End a batch once it has no time left,
 * since other writers wait for it. */
DQ_CHECKED dq_status history_begin_batch(struct history *history, struct dq_error *err);
bool history_batch_has_time(const struct history *history);
DQ_CHECKED dq_status history_end_batch(struct history *history, dq_status status,
                                       struct dq_error *err);

enum history_depth {
    HISTORY_HEADER,   /* without schema, metadata, rules and columns: their size costs nothing */
    HISTORY_SUMMARY,  /* without rules and columns */
    HISTORY_RESULTS,  /* all but `evidence` and `gone` */
    HISTORY_ROWS,     /* and the evidence without its keys */
    HISTORY_KEYS,     /* or the evidence without its rows */
    HISTORY_EVIDENCE, /* everything */
};

/* The caller frees `*out`. An id that is not there is an error. Its schema, its metadata and its
 * rules' definitions and columns may be shared with other runs, and must not be changed. */
DQ_CHECKED dq_status history_load_run(struct history *history, int64_t id, enum history_depth depth,
                                      struct run **out, struct dq_error *err);

/* The id of the partition's newest run that is older than the run `before` (0: of all); 0 if there
 * is none. Age goes by time to the microsecond, then by id. A NULL `partition` is the asset's
 * unnamed partition. A backfill is found by each partition that it covers, and by the FIRST..LAST
 * that it goes by. */
DQ_CHECKED dq_status history_newest_run(struct history *history, const char *asset,
                                        const char *partition, int64_t before, int64_t *id,
                                        struct dq_error *err);

/* The id of the newest run that goes by `partition` and read its rows; 0 if there is none. */
DQ_CHECKED dq_status history_newest_full_run(struct history *history, const char *asset,
                                             const char *partition, int64_t *id,
                                             struct dq_error *err);

/* The number under which the history holds `schema`; 0 if it does not. Schemas share a number if
 * their JSON is the same, with keys in the same order. A schema keeps its number for good. */
DQ_CHECKED dq_status history_find_schema(struct history *history, const json_t *schema,
                                         int64_t *number, struct dq_error *err);

/* The number of the schema of the run `id`, without reading that schema; 0 if there is no such run,
 * or it has no schema. */
DQ_CHECKED dq_status history_run_schema(struct history *history, int64_t id, int64_t *number,
                                        struct dq_error *err);

/* The id of the asset's newest run that has a schema, in any partition; 0 if there is none. */
DQ_CHECKED dq_status history_newest_schema_run(struct history *history, const char *asset,
                                               int64_t *id, struct dq_error *err);

/* The same for one that shows where the data of a partition with a label lies. */
DQ_CHECKED dq_status history_newest_sourced_run(struct history *history, const char *asset,
                                                int64_t *id, struct dq_error *err);

/* The id of the partition's newest run whose `extra` has "stored"; 0 if there is none. */
DQ_CHECKED dq_status history_newest_stored_run(struct history *history, const char *asset,
                                               const char *partition, int64_t *id,
                                               struct dq_error *err);

/* The id of the run with this run_origin, even if it has been dropped since; 0 if there was none.
 */
DQ_CHECKED dq_status history_find_import(struct history *history, const char *origin, int64_t *id,
                                         struct dq_error *err);

/* Notes whether a project stores the asset, so that the gate asks for stored partitions. */
DQ_CHECKED dq_status history_set_store(struct history *history, const char *asset, bool has_store,
                                       struct dq_error *err);

/* Sets one key of a recorded run's `extra`. Borrows `value`. */
DQ_CHECKED dq_status history_set_extra(struct history *history, int64_t id, const char *key,
                                       json_t *value, struct dq_error *err);

/* The keys that failed any rule, or were lost, in the partition's last few failing runs under the
 * primary key `key` (see struct run); `*through` is the highest of those runs' ids, or 0. */
DQ_CHECKED dq_status history_failed_keys(struct history *history, const char *asset,
                                         const char *partition, const json_t *key,
                                         struct arena *arena, struct key_set *out, int64_t *through,
                                         struct dq_error *err);
