/* Before and after: two runs, rule by rule and key by key. Losing rows or loosening a rule never
 * reads as "fixed", and what cannot be known is said. */
#pragma once

#include "model/run/run.h"

/* In the order in which they are shown. */
enum change {
    CHANGE_NEW, /* it passed before */
    CHANGE_WORSE,
    CHANGE_RULE_CHANGED, /* redefined, added or removed */
    CHANGE_IMPROVED,
    CHANGE_FIXED, /* none fail, none gone */
    CHANGE_UNCHANGED,
    CHANGE_NOT_COMPARED, /* it did not run on one side */
};

/* What became of a primary key. The first four divide the keys that failed before. One that is
 * null where the rule reads is gone too. */
enum fate { FATE_FIXED, FATE_STILL, FATE_OTHER, FATE_GONE, FATE_NEW, FATE_COUNT };

struct fate_count {
    int64_t count;       /* of the keys that surely had this fate */
    bool open_ended;     /* there may be more: show "at least", or "?" for 0 */
    struct key_set keys; /* empty in a summary */
};

/* What a rule was on one side, also in a summary. */
struct rule_presence {
    bool exists, ran;
    bool is_partial;        /* it did not run in some partitions, so its count is a lower bound */
    int64_t failed, warned; /* partitions */
};

struct rule_change {
    const char *id;
    enum change change;
    const struct rule_result *before, *after; /* NULL if that run lacks it, and in a summary */
    int64_t failed_before, failed_after;      /* or COUNT_UNKNOWN */
    struct rule_presence sides[2];            /* before, after */
    bool quiet;                               /* the same rule, and it passed in both */
    bool has_fates;                           /* keys could be followed */
    struct fate_count fates[FATE_COUNT];
};

/* A column that was added (`before` is NULL), removed, or has changed. */
struct column_change {
    const char *name;
    const struct column_profile *before, *after;
    const char *shift; /* what its measures say, in words; NULL if they differ only by chance */
    bool shows_bounds; /* its type, nulls and range are worth telling exactly */
    double rank;       /* the greatest come first, and equal ones by position */
    size_t position;
};

enum answer { ANSWER_NO, ANSWER_YES, ANSWER_UNKNOWN };

struct comparison {
    const struct run *before, *after; /* NULL in a summary */
    size_t pairs;                     /* of runs: 1, or as many as a summary adds up */
    bool same_partition;
    enum answer data_changed, schema_changed;
    bool filter_changed;             /* `where` or `keep_latest` */
    bool lookups_changed;            /* a table that a foreign key looked up */
    int64_t extra_copies[2];         /* of each run: model/triage/losses.h */
    int64_t rows_before, rows_after; /* or COUNT_UNKNOWN */
    struct rule_change *rules;       /* in the order of enum change; the quiet ones last */
    size_t n_rules, n_quiet;
    struct column_change *columns; /* none in a summary */
    size_t n_columns;
    /* Sentences, as texts: rows that are gone, values that became null, rules that changed, and
     * what cannot be known and why. Show them all. */
    json_t *notes;
    size_t n_own_notes; /* the first, of `losses` and partial runs: a summary words those anew */
    struct {
        size_t count;
        const char *named; /* the first few */
    } partial;             /* of a summary: the partitions with such a run on either side */
    struct {
        int64_t gone;   /* distinct keys that failed before and are no longer in the data */
        int64_t nulled; /* more nulls in the columns of the rules that got better */
    } losses;
};

/* Whether both runs are known to have judged the same rows. */
static inline bool comparison_has_same_rows(const struct comparison *comparison)
{
    return comparison->data_changed == ANSWER_NO && !comparison->filter_changed;
}

/* Borrows the runs: `before` as it was loaded with its keys, `after` so or as it was just made. */
DQ_CHECKED dq_status compare_runs(struct arena *arena, const struct run *before,
                                  const struct run *after, struct comparison *out,
                                  struct dq_error *err);

/* A step of compare_runs, after the rules. */
DQ_CHECKED dq_status comparison_find_columns(struct arena *arena, struct comparison *all,
                                             struct dq_error *err);

/* Adds one comparison to a summary, which starts zeroed. It borrows nothing from `one`, so each
 * pair of runs can be freed before the next is loaded. */
DQ_CHECKED dq_status comparison_add(struct arena *arena, struct comparison *summary,
                                    const struct comparison *one, struct dq_error *err);

const char *change_name(enum change change); /* as in JSON: "rule_changed" */
const char *fate_name(enum fate fate);       /* as in JSON: "still_failing" */

/* "Data changed, same schema. Rows 3,080 -> 3,049 (-31)". `arrow` is what the terminal can show. */
void comparison_describe(struct buffer *out, const struct comparison *comparison,
                         const char *arrow);

/* "'LGA' is gone (was 31% of rows)", "min -912.00 -> -44.10, nulls 10 -> 562" */
void column_change_describe(struct buffer *out, const struct column_change *column,
                            const char *arrow);

/* As change_name for people, but "rule added" and "rule removed" are told from "rule changed". */
const char *change_words(const struct rule_change *rule);

/* Before (0) or after (1): "495", "495+", "-" if there is no such rule; and of one that counts no
 * rows or did not run, "passed", "failed", "3 failed" or "skipped". */
void rule_change_describe_side(struct buffer *out, const struct rule_change *rule, size_t side);

/* "495", "495+" if there may be more, "?" if nothing is known, "-" if keys were not followed. */
void fate_describe(struct buffer *out, const struct rule_change *rule, enum fate fate);

/* The JSON of `dqview diff`, owned by the caller; NULL if memory runs out. */
json_t *comparison_to_json(const struct comparison *comparison);
