/* SQL expressions, type-checked once and evaluated a batch at a time: docs/expressions.md. */
#pragma once

#include "engine/batch/vector.h"

struct expr; /* immutable once compiled, so threads share it */

/* What `{name}` stands for. It is bound as a node of the tree, never pasted in as text. */
struct expr_binding {
    const char *name;
    enum {
        BIND_VALUE,      /* a JSON value; an array serves IN and list functions; NULL is NULL */
        BIND_COLUMNS,    /* a column's name, or an array of names that spreads into arguments */
        BIND_EXPRESSION, /* an expression's text, parsed by itself: a field, a list's element */
    } kind;
    const json_t *value;
};

struct expr_scope {
    const struct field *columns; /* in the order of the batches that it will be given */
    size_t n_columns;
    const struct expr_binding *bindings;
    size_t n_bindings;
    const json_t *positions; /* optional: each column's position by name, to spare the search */
    bool open;               /* an unknown name is a column of TYPE_ANY, which is not listed */
};

/* Parses and type-checks. A literal takes its type from what it meets: text becomes a date, a
 * number is rounded to Float32 or stays an exact decimal. A column of TYPE_ANY passes every check,
 * so that a schema can be checked before its data is opened; such an expression is not evaluated.
 * The message gives the place and, for an unknown name, the nearest one. `text` and the bindings
 * are copied; the columns' types are borrowed. */
DQ_CHECKED dq_status expr_compile(const char *text, const struct expr_scope *scope,
                                  struct expr **out, struct dq_error *err);
void expr_free(struct expr *expr);

/* The part of `text` that is worth reporting: the first side of a comparison that holds an
 * aggregate, else the first aggregate. `*out` is NULL if there is none. */
DQ_CHECKED dq_status expr_compile_observed(const char *text, const struct expr_scope *scope,
                                           struct expr **out, struct dq_error *err);

/* Whether both, which hold no aggregate, are the same work on the same columns. NULL equals NULL.
 */
bool expr_equal(const struct expr *a, const struct expr *b);

/* Appends the tokens of `text` in one spelling, whatever its spacing, comments, needless quotes and
 * case of keywords and functions. Definitions are hashed in this form, so it must never change. */
void expr_normalise(struct buffer *out, const char *text);

const struct type *expr_type(const struct expr *expr);

/* The different columns that it reads, inside aggregates too, in the order of their first use. */
size_t expr_columns(const struct expr *expr, const size_t **positions);

/* Sets `used[i]` for each column that it reads, inside aggregates too. */
void expr_mark_columns(const struct expr *expr, bool *used);

/* Whether it reads a column outside every aggregate. */
bool expr_reads_rows(const struct expr *expr);
bool expr_uses_row_number(const struct expr *expr);

/* Whether it holds the time at which it was compiled. */
bool expr_reads_clock(const struct expr *expr);

enum aggregate_kind {
    AGGREGATE_COUNT, /* of values; of rows if there is no argument */
    AGGREGATE_COUNT_DISTINCT,
    AGGREGATE_SUM,
    AGGREGATE_AVG,
    AGGREGATE_MIN, /* min and max leave NaN out unless there is nothing else */
    AGGREGATE_MAX,
    AGGREGATE_VARIANCE, /* over n - 1 */
    AGGREGATE_STDDEV,
    AGGREGATE_QUANTILE, /* median too */
    AGGREGATE_BOOL_AND,
    AGGREGATE_BOOL_OR,
    AGGREGATE_DISTINCT_VALUES, /* a sorted List */
    AGGREGATE_MODES,           /* a sorted List of the commonest values */
};

enum quantile_method {
    QUANTILE_LINEAR,
    QUANTILE_NEAREST,      /* a half rounds up */
    QUANTILE_NEAREST_EVEN, /* a half rounds to the even position */
    QUANTILE_LOWER,
    QUANTILE_HIGHER,
    QUANTILE_MIDPOINT,
};

/* An aggregate that the caller computes. Nulls are left out; with no value left, counts are 0,
 * lists are empty and the rest are null. */
struct expr_aggregate {
    enum aggregate_kind kind;
    const struct expr *argument, *filter; /* either may be NULL; neither holds an aggregate */
    double quantile;
    enum quantile_method method;
    /* Counts: Int64. Sum: Integer, Decimal(38, s), Float64 or Duration. Avg, variance, stddev and
     * quantile: Float64. Min and max: the argument's. */
    struct type type;
};

size_t expr_aggregates(const struct expr *expr, const struct expr_aggregate **aggregates);

/* One thread's memory for evaluating any expressions: results, regex state, and what was worked
 * out for a dictionary. It serves one cursor, whose `dictionary_id`s it trusts, and no expression
 * that it has evaluated is freed while it is in use. */
struct evaluator;

struct evaluator *evaluator_new(void);             /* NULL if memory runs out */
void evaluator_reset(struct evaluator *evaluator); /* gives up the results so far */
void evaluator_free(struct evaluator *evaluator);

/* Memory that lasts as its results do. */
struct arena *evaluator_arena(struct evaluator *evaluator);

struct expr_input {
    size_t rows;
    const struct vector *columns;
    const struct vector *aggregates; /* one for each of expr_aggregates, `rows` long */
    int64_t first_row;               /* row_number() of the first row, from 0 */
    const int64_t *row_numbers;      /* optional, for rows that are not consecutive */
    /* Optional: 0 for a row whose result is not needed. It is then arbitrary, and never an error.
     */
    const uint8_t *wanted;
    /* A row that cannot be worked out, as where a CAST fails, is null and `unreadable`. */
    bool marks_unreadable;
};

/* `*out` is `input->rows` long and valid until evaluator_reset or the input's end. DQ_INVALID means
 * that this expression cannot judge this data (a regex hit its limits, an integer passed 128
 * bits): its rule fails with that reason. The message quotes no value. */
DQ_CHECKED dq_status expr_evaluate(const struct expr *expr, const struct expr_input *input,
                                   struct evaluator *evaluator, struct vector *out,
                                   struct dq_error *err);
