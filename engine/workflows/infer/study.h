/* What the steps of `learn_schema` share: choose the good partitions, gather their facts, propose
 * checks, and try those on the data. */
#pragma once

#include "engine/execute/keys/key_table.h"
#include "engine/run/validate.h"
#include "engine/workflows/infer/bounds.h"
#include "engine/workflows/infer/text_form.h"
#include "model/watch/measures.h"

enum { SET_LIMIT = 256 };
enum { QUANTILE_LOW = 2, QUANTILE_HIGH = QUANTILES - 3 }; /* the positions of 5% and 95% */

/* Why a partition teaches nothing. */
enum omission {
    OMITTED_FAILING,
    OMITTED_WAIVED,
    OMITTED_THIN,
    OMITTED_PARTIAL,
    OMITTED_WARNED,
    OMITTED_ANOMALOUS,
    OMITTED_UNLIKE,
    OMITTED_SHARED,
    OMITTED_FAILING_NOW,
    OMITTED_OLD,
    OMISSIONS
};

struct good_partition {
    const char *label; /* "run 12" in an asset without partitions */
    int64_t run, rows;
    const struct measures *recorded;
    bool is_left_out;
    bool was_read; /* else the history alone speaks for it */
};

struct value_count {
    size_t number; /* in its column's `values` */
    int64_t rows;
};

/* One column in one partition. */
struct column_facts {
    const struct good_partition *partition;
    int64_t nulls, values;
    json_t *min, *max;
    int64_t distinct;            /* an estimate, or COUNT_UNKNOWN */
    double quantiles[QUANTILES]; /* of a number; NaN if they are not known */
    bool is_sampled;             /* the quantiles are */
    bool is_calendar, may_hold_nan;
    bool is_whole;  /* every value has gone into the column's `values` and `form` */
    bool is_listed; /* or at least every value of a sample */
    struct value_count *counts;
    size_t n_counts;
    uint64_t pattern; /* a hash of the column's once this partition is in it */
};

struct studied_column {
    const char *name;
    const struct schema_column *declared; /* by this name; may be NULL */
    struct type type;                     /* TYPE_ANY if the partitions disagree on its kind */
    bool is_sensitive, has_prose;
    struct column_facts *facts; /* of the partitions that have it, in their order */
    size_t n_facts;
    struct key_table values; /* of a text or an integer, as text */
    bool has_many_values;    /* or long ones: `values` is then of no use */
    struct text_form form;
};

struct proposal {
    const struct studied_column *column; /* NULL for the frame */
    json_t *check;
    size_t key_width; /* of a guess at a key, which may well be wrong; else 0 */
    bool is_dropped;
};

struct study {
    const struct learn_request *request;
    struct arena arena;
    struct dq_error *err;
    json_t *notes;
    struct schema *schema; /* the asset's present one */
    struct good_partition *partitions;
    size_t n_partitions;
    size_t omitted[OMISSIONS];
    struct buffer columns;   /* of pointers to struct studied_column */
    json_t *positions;       /* among them, by name */
    struct buffer proposals; /* of struct proposal */
    bool has_learned_before; /* some proposal is in the schema already */
};

static inline struct studied_column **study_columns(const struct study *study, size_t *count)
{
    *count = study->columns.size / sizeof(struct studied_column *);
    return (void *)study->columns.data;
}

static inline struct proposal *study_proposals(const struct study *study, size_t *count)
{
    *count = study->proposals.size / sizeof(struct proposal);
    return (void *)study->proposals.data;
}

/* The partitions that are not left out. */
static inline size_t study_count(const struct study *study)
{
    size_t count = 0;
    for (size_t i = 0; i < study->n_partitions; i++)
        count += !study->partitions[i].is_left_out;
    return count;
}

static inline void study_leave_out(struct study *study, struct good_partition *partition,
                                   enum omission why)
{
    study->omitted[why] += !partition->is_left_out;
    partition->is_left_out = true;
}

/* A NULL `text` ran out of memory. */
DQ_CHECKED static inline dq_status study_note(struct study *study, const char *text)
{
    return dq_json_push(study->notes, text ? dq_json_from_text(text) : NULL, study->err);
}

/* --- good.c */

/* Sets `partitions`, from the history alone. */
DQ_CHECKED dq_status study_choose(struct study *study);

/* --- outliers.c */

/* A change that stayed. The anomalies tell of it only until they take it for the new level. */
struct lasting_change {
    const char *column; /* NULL for the table */
    const char *label;
    size_t next; /* the position of the first good partition after it */
    bool is_waived;
};

/* Sets each partition's `recorded`, and leaves out those that are unlike the others. */
DQ_CHECKED dq_status study_drop_outliers(struct study *study, const struct lasting_change *steps,
                                         size_t n_steps);

/* --- gather.c */

/* Sets `columns`, and leaves out the partitions that fail the present schema. */
DQ_CHECKED dq_status study_gather(struct study *study);

/* Validates the data of `recorded` under `schema`. `*out`, which the caller frees, is NULL if that
 * data has changed or cannot be read. `watch`, which may be NULL, can add a visitor. */
typedef dq_status validation_watcher(void *context, struct validation *validation);
DQ_CHECKED dq_status study_read(struct study *study, const struct run *recorded,
                                const struct schema *schema, validation_watcher *watch,
                                void *context, struct run **out);

/* --- propose.c */

DQ_CHECKED dq_status study_propose(struct study *study);

/* "in 172 good partitions, 2013-01-01 to 2013-06-30": those that a check rests on. */
struct witnesses {
    size_t count;
    const char *first, *last;
};
void witnesses_add(struct witnesses *witnesses, const struct good_partition *partition);

/* Proposes `check`, which it takes over, as learned_NAME, unless the schema has that already. Its
 * description is `evidence` and the witnesses. A NULL `check` or `evidence` ran out of memory. */
DQ_CHECKED dq_status propose(struct study *study, const struct studied_column *column,
                             const char *name, json_t *check, const struct witnesses *witnesses,
                             const char *evidence);

/* The schema's next check, from `*position` (0 at first), that is of this rule and holds every row
 * of the column to it. A NULL `column` is the frame. */
const struct schema_check *study_next_check(const struct study *study,
                                            const struct studied_column *column, const char *rule,
                                            size_t *position);
bool study_has_check(const struct study *study, const struct studied_column *column,
                     const char *rule);

/* --- propose_numbers.c */

DQ_CHECKED dq_status propose_rows(struct study *study);
DQ_CHECKED dq_status propose_nulls(struct study *study, const struct studied_column *column);
DQ_CHECKED dq_status propose_range(struct study *study, const struct studied_column *column);

/* What a change of unit breaks even if it stays within the range. */
DQ_CHECKED dq_status propose_scale(struct study *study, const struct studied_column *column);

/* --- propose_values.c */

/* `*is_closed` if the column has a list of all its values, now or already. */
DQ_CHECKED dq_status propose_set(struct study *study, const struct studied_column *column,
                                 bool *is_closed);
DQ_CHECKED dq_status propose_pattern(struct study *study, const struct studied_column *column);
DQ_CHECKED dq_status propose_keys(struct study *study);

/* --- verify.c */

/* Drops each proposal that a partition fails. `*out`, which the caller owns, has the others. */
DQ_CHECKED dq_status study_try(struct study *study, json_t **out);
