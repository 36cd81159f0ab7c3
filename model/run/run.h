/* One validation of one partition, or of several together: what the engine produces and the history
 * keeps. Every pointer may be NULL for "none" or "unknown", and belongs to the run's arena. */
#pragma once

#include "model/base/json.h"
#include "model/run/key_set.h"

enum { COUNT_UNKNOWN = -1 }; /* null in JSON, never shown as zero */

/* Unknown if either is. */
static inline int64_t count_add(int64_t a, int64_t b)
{
    int64_t sum = 0;
    bool known = a != COUNT_UNKNOWN && b != COUNT_UNKNOWN && !__builtin_add_overflow(a, b, &sum);
    return known ? sum : COUNT_UNKNOWN;
}

/* RUN_INCOMPLETE: nothing failed, but a rule that was asked for could not run. */
enum run_status { RUN_PASSED, RUN_WARNED, RUN_FAILED, RUN_ERROR, RUN_SKIPPED, RUN_INCOMPLETE };
enum rule_status { RULE_PASSED, RULE_WARNED, RULE_FAILED, RULE_SKIPPED };

/* Whether the data breaks the rule, though that may only warn. */
static inline bool rule_broken(enum rule_status status)
{
    return status == RULE_FAILED || status == RULE_WARNED;
}

/* A warning is a pass. */
static inline bool run_succeeded(enum run_status status)
{
    return status == RUN_PASSED || status == RUN_WARNED;
}

/* Whether a run with this status judged its data. */
static inline bool run_finished(enum run_status status)
{
    return status != RUN_ERROR && status != RUN_SKIPPED;
}

/* What is kept of a rule's failing rows. */
struct rule_evidence {
    /* Up to 100, drawn uniformly, in the source's order:
     * {"file": PATH or null, "line" or "row": N, "values": [one for each of the run's columns]}.
     * A sensitive value is {"masked": true}; one that failed its cast is {"unreadable": TEXT}; one
     * that an imported run lacks is {"unknown": true}. Rules may share a row. */
    json_t *rows;
    json_t *values; /* the commonest offending values: [{"value": V, "share": 0.4}], estimated */
    struct key_set keys;
    struct key_set lost; /* see `lost` in struct rule_result */
};

struct rule_result {
    const char *id;      /* COLUMN|NAME, or NAME for the frame */
    const char *column;  /* NULL for a rule of the frame */
    const char *expects; /* a few words for people: "> 0" */
    json_t *columns;     /* the names of all the columns that it reads */
    json_t *definition;  /* all that decides its verdict, and nothing that does not */
    uint64_t definition_hash;
    enum rule_status status;
    bool inapplicable;  /* skipped on an absent optional column: the run is not partial for it */
    bool left_out;      /* skipped because the request's depth or tags say so; not stored */
    bool may_fail_more; /* it found failing rows, but could not look everywhere; not stored */
    int64_t failed, tested; /* rows, or COUNT_UNKNOWN */
    json_t *observed;
    const char *reason; /* why it was skipped or failed without a count, or where its keys were */
    /* What the failing rows share: [{"column", "value"} or {"column", "min", "max"}], all of
     * which hold together; the two shares are estimates. */
    json_t *cause;
    double cause_share_of_failures, cause_share_of_rows;
    json_t *second_cause; /* of the failing rows that `cause` leaves */
    /* Of the keys that failed it in the run `followed` or were lost by then, how many are gone, or
     * null where it reads. `followed` is 0 if keys could not tell. */
    int64_t followed, lost;
    struct rule_evidence *evidence; /* NULL if there is none, or it was pruned or not loaded */
};

/* Skipped though it applies, by request or not: this makes its run partial. */
static inline bool rule_is_unjudged(const struct rule_result *rule)
{
    return rule->status == RULE_SKIPPED && !rule->inapplicable;
}

struct column_profile {
    const char *name, *type;
    int64_t nulls;
    json_t *min, *max; /* nulls and NaN left out; NULL for a sensitive or nested column */
    bool sensitive;
};

/* Enough to read the same data again, and to tell whether it is still the same. */
struct source_record {
    json_t *paths;   /* absolute; NULL for a frame or standard input */
    json_t *options; /* those of OPTIONS_READER that were given */
    int64_t size;    /* bytes, or COUNT_UNKNOWN */
    const char *hash;
    const char *version; /* while the source still has this one, it has that hash too */
};

/* The partitions whose rows one run judged together. All zero for a run of one partition. */
struct backfill {
    int64_t count;
    uint64_t hash;  /* equal for the same partitions in any order, and never 0 */
    json_t *labels; /* array of texts; not loaded with HISTORY_HEADER */
    /* The run whose data it read again, or 0. A partition that has had a newer run since holds
     * other data, so this one does not count for it. Not stored. */
    int64_t repeats;
};

struct run {
    struct arena arena;
    int64_t id;                    /* 0 until it is recorded */
    const char *asset, *partition; /* a backfill goes by FIRST..LAST */
    struct backfill backfill;
    int64_t time;   /* of its start, in seconds since 1970 UTC */
    int32_t micros; /* within that second, or MICROS_MISDATED */
    int64_t duration_ms;
    enum run_status status;
    bool partial; /* some rule did not run */
    /* A rule that was asked for did not run, and the request does not allow that. Not stored. */
    bool unchecked;
    int64_t rows, failed_rows;
    const char *error;   /* for RUN_ERROR, RUN_SKIPPED and RUN_INCOMPLETE */
    const char *version; /* of dqview */
    json_t *labels;      /* object of texts */
    json_t *notes;       /* array of texts */
    json_t *options;     /* those of OPTIONS_OF_RUN that were given */
    /* Optional facts, each under its own key, shown in the run's JSON as they are: "lookups" (the
     * tables and partitions that rules read), "dropped_rows", "extra_copies", "stored", "imported",
     * "outbox", "kept_in", "schema_origin", "table_version". */
    json_t *extra;

    json_t *schema; /* the native schema as run */
    const char *schema_path;
    json_t *metadata;   /* {"dataframely/schema": ...} or {"pandera/schema": ...} */
    const char *report; /* in the words of the schema's library; NULL if nothing failed */
    struct source_record source;

    struct rule_result *rules;
    size_t n_rules;
    struct measures *measures; /* model/watch/measures.h */
    struct column_profile *columns;
    size_t n_columns;
    /* What is unusual for its asset: [{"column", "measure", "value", "usual", "description"}]. */
    json_t *anomalies;

    /* The primary key, as model/run/key_set.h describes it; NULL without one. Keys of two runs can
     * be compared only if these are equal. */
    json_t *key;
    /* Of the keys that failed in this partition's runs up to the id `watched_through` (0: none was
     * looked for), those that the data no longer holds. */
    struct key_set gone;
    int64_t watched_through;
};

/* An empty run with unknown counts and empty labels, notes, options and extra; NULL if memory
 * runs out. */
struct run *run_new(void);
void run_free(struct run *run);

DQ_CHECKED dq_status run_add_note(struct run *run, struct dq_error *err, const char *format, ...)
    DQ_PRINTF(3, 4);

/* Makes it a backfill of `labels`, an array of distinct texts. One label is just its partition. */
DQ_CHECKED dq_status run_set_partitions(struct run *run, const json_t *labels,
                                        struct dq_error *err);

/* Whether both are of the same partition, or backfills of the same ones. */
bool runs_share_partition(const struct run *a, const struct run *b);

/* Dates its start to now. */
void run_start_clock(struct run *run);

struct rule_result *run_find_rule(const struct run *run, const char *id);
const struct column_profile *run_find_column(const struct run *run, const char *name);

/* Whether it failed, and on at least this share of the run's rows. */
static inline bool rule_fails_share(const struct run *run, const struct rule_result *rule,
                                    double share)
{
    return rule->status == RULE_FAILED && rule->failed > 0 &&
           (double)rule->failed >= share * (double)run->rows;
}

bool rule_reads(const struct rule_result *rule, const char *column);

/* Sets `status` and `partial` from the rules. */
void run_settle(struct run *run);

/* What was not checked has not passed. Sets `unchecked` of a settled run, and makes it
 * RUN_INCOMPLETE if it is so and nothing failed. */
DQ_CHECKED dq_status run_demand_every_rule(struct run *run, struct dq_error *err);

/* Replaces `*json` by what a history gives back for it: 19.90 returns as 19.9, and NaN as text.
 * Only in this form does a value of a run that was just made compare with a loaded one's. */
DQ_CHECKED dq_status run_value_as_recorded(struct arena *arena, json_t **json,
                                           struct dq_error *err);

/* Whether `run`, which may have just been made, has the schema of one from a history. */
DQ_CHECKED dq_status run_has_schema_of(struct arena *arena, const struct run *run,
                                       const struct run *loaded, bool *out, struct dq_error *err);

const char *run_status_name(enum run_status status);
const char *rule_status_name(enum rule_status status);

enum run_detail { RUN_SUMMARY /* without report, rules and columns */, RUN_WHOLE };

/* The JSON of docs/json.md, owned by the caller; NULL if memory runs out. */
json_t *run_to_json(const struct run *run, enum run_detail detail);

/* A row of struct rule_evidence with its values named; NULL if memory runs out. */
json_t *run_row_to_json(const struct run *run, const json_t *row);

/* What stands for a sensitive value, owned by the caller; NULL if memory runs out. */
json_t *masked_json(void);

/* A count as JSON: null if it is COUNT_UNKNOWN. */
json_t *count_to_json(int64_t count);

/* Seconds since 1970 as "2026-12-01T04:02:11Z". */
json_t *time_to_json(int64_t seconds);

/* "failed, 120 of 3,000 rows", "passed (partial), 12 rows", "error: WHY". */
void run_describe(struct buffer *out, const struct run *run);

/* "120 of 2,990 rows (4.0%)", "observed 17", or the reason; nothing if there is no more to say. */
void rule_describe(struct buffer *out, const struct rule_result *rule);

/* "platform = 'android' and created_at from A to B"; nothing if there is no cause. */
void cause_describe(struct buffer *out, const json_t *cause);
