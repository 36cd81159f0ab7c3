/* A compiled expression: a tree of typed nodes, each a leaf or a row of the table of functions. */
#pragma once

#include "engine/expr/expr.h"
#include "engine/expr/value.h"

enum { NODE_DEPTH_LIMIT = 2000, NODE_COUNT_LIMIT = 20000, PARAMETERS_LIMIT = 4 };

struct binder;
struct call;

/* Fills `call->out` for every row. */
typedef dq_status kernel_function(struct call *call);

/* One row's result from its arguments, none of them null. False gives NULL, or after call_fault
 * an error. Text is returned in `out`, or else written to `call->text`. */
typedef bool scalar_function(struct call *call, const union value *in, union value *out);

enum null_handling {
    NULLS_PROPAGATE, /* a row with a null argument is null */
    NULLS_ARE_VALUES,
    NULLS_LAZY, /* as values, and the kernel evaluates its own arguments */
};

enum node_kind { NODE_CALL, NODE_CONSTANT, NODE_COLUMN, NODE_VARIABLE, NODE_AGGREGATE };

/* What a node's value depends on: nothing, one column by its position, or more. */
#define READS_NOTHING (SIZE_MAX - 1)
#define READS_MORE SIZE_MAX

struct node {
    enum node_kind kind;
    struct type type;
    size_t index; /* of a column, an aggregate or a field; a variable's count of lambdas */
    const struct vector *constant; /* one row */

    /* A constant list keeps its items as arguments, because they may be of different types. */
    struct node **args;
    size_t n_args;

    const struct function *function;
    kernel_function *kernel;
    scalar_function *scalar;
    enum null_handling nulls;
    int variant;
    const void *data; /* what `prepare` worked out from the types and the constant arguments */

    bool can_fail; /* for some row, here or below */
    size_t reads;
    size_t count, depth; /* of the nodes that one evaluation visits */
};

struct expr {
    struct arena arena; /* empty in the parts of an aggregate, which live in their owner's */
    struct node *root;
    struct buffer columns;    /* size_t */
    struct buffer aggregates; /* struct expr_aggregate */
    struct buffer parts;      /* struct expr *: of the aggregates */
    struct buffer regexes;    /* struct regex * */
    bool reads_rows, uses_row_number, reads_clock;
};

/* What a function takes in one place: a kind of value, and flags. */
enum parameter {
    ANYTHING = 1,
    CONDITION,
    WHOLE_NUMBER, /* arrives as an Int64 */
    NUMBER,
    REAL_NUMBER, /* arrives as a Float64 */
    TEXT,
    BYTES,  /* text or Binary */
    MOMENT, /* Date or Datetime */
    TEMPORAL,
    LIST,
    STRUCT,
    LAMBDA, /* over the elements of the first argument */
    PARAMETER_KIND = 0xFF,
    CONSTANT = 1 << 8,
    OPTIONAL = 1 << 9,  /* if it is constant too, NULL means that it was left out */
    REPEATED = 1 << 10, /* the last, once or more */
};

struct function {
    const char *name;
    unsigned takes[PARAMETERS_LIMIT];
    enum type_id gives; /* TYPE_ANY: the first argument's type, unless `prepare` sets another */

    /* These start the node's members of the same names. */
    kernel_function *kernel;
    scalar_function *scalar;
    enum null_handling nulls;
    int variant;
    bool can_fail;

    /* Checks and converts the arguments, and may change the node or replace it whole. It is skipped
     * if an argument's type is not known yet, unless it `checks_constants`. */
    dq_status (*prepare)(struct binder *binder, struct node *node);
    bool checks_constants;

    const char *means; /* in place of all that: an expression of {1}, {2} and so on */
    const char *folds; /* or an operator to put between the arguments */

    /* Which arguments a constant before them can rule out. */
    enum { SKIPS_NONE, SKIPS_AFTER_VARIANT, SKIPS_BRANCHES } skips;
    bool is_aggregate;
};

/* The families, each in functions/ and ended by a row with no name. */
extern const struct function aggregate_functions[], arithmetic_functions[], comparison_functions[],
    list_functions[], logic_functions[], membership_functions[], number_functions[],
    pattern_functions[], text_functions[], time_functions[], type_functions[];
extern const struct function *const function_families[]; /* ended by NULL */

static inline bool node_is_null(const struct node *node)
{
    return node->constant && vector_is_null(node->constant, 0);
}
