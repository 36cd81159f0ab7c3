/* What another schema would have made of an asset's recorded partitions: docs/backtest.md. It
 * records nothing. Trials are added one at a time, so that a screen can show it as it fills in. */
#pragma once

#include "db/queries.h"
#include "engine/workflows/backtest/trial.h"
#include "engine/workflows/privacy.h"
#include "model/schema/schema_diff.h"

enum { BACKTEST_SAMPLES = 100 };

struct tried_partition {
    enum trial_state state;
    enum run_status sides[SIDES]; /* if it was tested */
    const char *reason;           /* why it was not, or why the new schema could not judge it */
};

/* A rule in one partition where it did not simply pass on both sides. */
struct tried_cell {
    size_t partition;
    struct {
        enum rule_status status; /* RULE_PASSED where there is no such rule */
        int64_t failed, tested;
    } sides[SIDES];
};

struct tried_side {
    const char *expects;             /* NULL if the rule is on no partition's side */
    int64_t rows;                    /* that fail; COUNT_UNKNOWN for a rule that counts none */
    int64_t failed, warned, skipped; /* partitions */
};

struct tried_effect {
    int64_t rows, partitions; /* `rows` may be COUNT_UNKNOWN */
    /* Up to BACKTEST_SAMPLES rows, from the latest partitions, as the evidence of `rule`. Each also
     * has its "partition", and its values are in the order of the columns of `table`. */
    struct rule_result rule;
    struct run table;
    /* The cause in `rule` is from the partition with the most such rows that has one. */
    const char *cause_partition;
    int64_t cause_rows;
};

struct tried_rule {
    const char *id;
    enum edit edit;
    struct tried_side sides[SIDES];
    struct tried_effect effects[EFFECTS];
    struct buffer cells; /* of struct tried_cell */
};

/* Zeroed, it is safe to free. */
struct backtest {
    struct arena arena;
    const char *asset;
    struct range_survey recorded;  /* its partitions, and their incidents */
    struct tried_partition *tried; /* one for each of those partitions */
    size_t states[TRIAL_STATES];   /* how many are in each */
    size_t verdicts[EFFECTS];      /* how many would change theirs */
    struct schema_diff diff;       /* from the schema that the asset used last */
    size_t n_older;                /* partitions that were validated with another than that */
    struct buffer edited;          /* of struct tried_rule *: those whose edit is not EDIT_NONE */
    /* Private. */
    struct buffer rules;    /* of struct tried_rule * */
    json_t *positions;      /* in `rules`, by id */
    struct privacy privacy; /* with the columns that are sensitive on any side */
    json_t *backfills;      /* by a run's id, the places of all the partitions that share it */
};

/* Lists the partitions, and tests none. Of `request`, only the schema or check and the history are
 * read; a mistake in the check is an error. Call backtest_free whatever happens. */
DQ_CHECKED dq_status backtest_start(const struct trial_request *request,
                                    const struct label_range *range, struct backtest *out,
                                    struct dq_error *err);
void backtest_free(struct backtest *backtest);

/* Steps `*place`, which starts at the number of partitions, back to the next that needs a trial,
 * and returns its run; 0 if there is none. */
int64_t backtest_next(const struct backtest *backtest, size_t *place);

/* Borrows nothing from the trial, which is of the run that backtest_next gave for `place`. */
DQ_CHECKED dq_status backtest_add(struct backtest *backtest, size_t place,
                                  const struct trial *trial, struct dq_error *err);

/* Whether a trial that only counted must be made in full before it is added. */
bool backtest_wants_rows(const struct backtest *backtest, const struct trial *trial);

/* --- finish.c */

/* Tests all that are left, the latest first. */
DQ_CHECKED dq_status backtest_finish(struct backtest *backtest, const struct trial_request *request,
                                     struct dq_error *err);

static inline size_t backtest_count_edited(const struct backtest *backtest)
{
    return backtest->edited.size / sizeof(struct tried_rule *);
}

static inline const struct tried_rule *backtest_edited(const struct backtest *backtest, size_t i)
{
    return ((struct tried_rule *const *)backtest->edited.data)[i];
}

static inline size_t backtest_count_untested(const struct backtest *backtest)
{
    return backtest->states[TRIAL_CHANGED] + backtest->states[TRIAL_UNREADABLE];
}

static inline bool tried_effect_is_any(const struct tried_effect *effect)
{
    return effect->rows != 0 || effect->partitions > 0;
}

/* How its verdict would change; EFFECTS if it would not. A warning is a pass. */
enum effect tried_partition_effect(const struct tried_partition *partition);

/* The schema of the asset's newest run that has one. Having none is an error. */
DQ_CHECKED dq_status asset_last_schema(struct history *history, struct arena *arena,
                                       const char *asset, int64_t *number, json_t **document,
                                       struct dq_error *err);

/* The check that tries an expression, named after it. The caller owns it; NULL if memory runs out.
 */
json_t *check_of_expression(const char *expression);

/* --- samples.c, for backtest.c */

/* Whether the evidence of `one` could add to `sum`, which may be NULL. Once false, it stays so. */
bool tried_effect_wants(const struct tried_effect *sum, const struct trial_effect *one);

/* Adds the rows and the cause of a trial's effect, less what is private. */
DQ_CHECKED dq_status tried_effect_sample(struct arena *arena, struct tried_effect *sum,
                                         const struct trial_effect *one, const char *partition,
                                         const struct privacy *privacy, struct dq_error *err);

/* --- output.c */

const char *edit_name(enum edit edit);

/* "40 partitions tested: 1 would newly fail. Not tested: 2 whose data has changed." */
void backtest_describe(struct buffer *out, const struct backtest *backtest);

/* "let through", and in full "45 rows let through, in 3 partitions". */
const char *tried_effect_words(const struct tried_rule *rule, enum effect effect);
void tried_effect_describe(struct buffer *out, const struct tried_rule *rule, enum effect effect);

/* "failed -> passed", "not tested: WHY" */
void tried_partition_describe(struct buffer *out, const struct tried_partition *partition,
                              const char *arrow);

/* Its failing partitions: "3", "0 (3 warned)", "2 (5 not run)", or "-" where there is no such rule.
 */
void tried_side_describe(struct buffer *out, const struct tried_side *side);

/* Owned by the caller; NULL if memory runs out. */
json_t *backtest_to_json(const struct backtest *backtest);
