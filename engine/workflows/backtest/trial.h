/* One recorded run's data under another schema: a back-test's unit of work. */
#pragma once

#include "engine/run/standing.h"

struct trial_request {
    const struct schema *schema; /* or NULL, and `check` joins the schema that each run had */
    const json_t *check;         /* of the frame, in the native form */
    struct request resources;    /* only OPTIONS_RESOURCES count */
    struct history *history;
    struct progress *progress;
    struct standing_cache *lookups; /* lasts from trial to trial of this schema or check */
    struct last_plan *last_plan;    /* optional, as in struct run_context */
    /* Reads only the columns that the edited rules do. Then the effects have no evidence or cause,
     * and those that need sifting are left out. */
    bool only_counts;
};

enum trial_state { TRIAL_PENDING, TRIAL_TESTED, TRIAL_CHANGED, TRIAL_UNREADABLE, TRIAL_STATES };
enum side { BEFORE, AFTER, SIDES };

/* Each has the number of the side on which its rows fail. */
enum effect { LET_THROUGH = BEFORE, NEWLY_FAILING = AFTER, EFFECTS };

/* EDIT_AFFECTED: it reads as before, and yet has another result. */
enum edit { EDIT_NONE, EDIT_AFFECTED, EDIT_GONE, EDIT_NEW, EDIT_CHANGED };

/* Rows that fail a rule on one side only. */
struct trial_effect {
    int64_t rows; /* or COUNT_UNKNOWN */
    /* Their evidence and cause, if any, and the run whose columns that has. */
    const struct rule_result *rule;
    const struct run *run;
};

struct trial_rule {
    enum edit edit;
    const struct rule_result *sides[SIDES]; /* NULL where there is no such rule */
    struct trial_effect effects[EFFECTS];
};

struct trial {
    enum trial_state state;
    const char *reason; /* why it was not tested */
    struct run *recorded;
    /* If it was tested. BEFORE is `recorded`, unless that left rules out. AFTER may be an error,
     * and then there are no rules. */
    struct run *sides[SIDES];
    struct trial_rule *rules;
    size_t n_rules;
    /* Private. */
    const char *copy;
    const struct schema *tried; /* only while it runs */
    struct run *sifted[EFFECTS];
};

/* Data that is not to be had is a result. Call trial_free whatever happens. */
DQ_CHECKED dq_status trial_run(const struct trial_request *request, int64_t run, struct trial *out,
                               struct dq_error *err);
void trial_free(struct trial *trial);

/* A native `document` with one more check of the frame. */
DQ_CHECKED dq_status schema_with_check(const json_t *document, const json_t *check,
                                       struct schema **out, struct dq_error *err);

/* How hard a result stops data: 0 for no rule or a pass, 1 for a warning, 2 for a failure. */
static inline int rule_severity(const struct rule_result *rule)
{
    return !rule || rule->status == RULE_SKIPPED ? 0 : (int)rule->status;
}

/* Whether the rule is as severe on both sides, so that only its rows can tell its effects. */
bool trial_rule_needs_sifting(const struct trial_rule *rule);

/* As run_find_column, but quick if it is at the position `guess`. */
static inline const struct column_profile *find_column_near(const struct run *run, size_t guess,
                                                            const char *name)
{
    return guess < run->n_columns && strcmp(run->columns[guess].name, name) == 0
               ? &run->columns[guess]
               : run_find_column(run, name);
}

/* --- Between trial.c and sift.c. */

struct rerun;

/* Call rerun_end whatever happens. */
DQ_CHECKED dq_status trial_begin(const struct trial_request *request, const struct trial *trial,
                                 enum side side, struct rerun *rerun, struct dq_error *err);

/* Sets the effects of the rules that need it. */
DQ_CHECKED dq_status trial_sift(const struct trial_request *request, struct trial *trial,
                                struct dq_error *err);
