/* Evaluating nodes: what the functions' kernels work with. */
#pragma once

#include <locale.h>

#include "engine/expr/node.h"

struct evaluator {
    struct arena results;
    struct buffer scratch;
    struct regex_matcher *matcher;     /* made on first use */
    locale_t unicode;                  /* the same */
    struct entry_results *entries[64]; /* chains, by node: dictionary.c */
};

void entry_results_free(struct evaluator *evaluator);

/* The rows that nodes are evaluated for: a batch's, or inside a lambda a list's elements. */
struct eval_frame {
    struct evaluator *evaluator;
    struct arena *arena; /* for results */
    struct dq_error *err;
    size_t rows;
    const struct expr_input *input;
    uint8_t *faults; /* optional: where rows that fail are marked, in place of an error */

    /* Inside a lambda, or over a dictionary's entries: what its variable or the column stands for,
     * and for each row the row of the outer frame. */
    const struct vector *subject;
    size_t level; /* 0 over a dictionary's entries */
    const struct eval_frame *outer;
    const uint32_t *outer_rows;
};

struct call {
    const struct node *node;
    const struct eval_frame *frame;
    struct arena *arena;
    struct dq_error *err;
    size_t rows;
    const uint8_t *wanted;     /* optional: only these rows may fail */
    const struct vector *args; /* a constant has one row; NULL for a lazy kernel */

    /* Starts with its type, its length and, if nulls propagate, `valid`. */
    struct vector *out;

    struct buffer *text; /* scratch */
    const char *fault;
};

/* A constant has one row; anything else has the frame's. */
DQ_CHECKED dq_status evaluate(const struct node *node, const struct eval_frame *frame,
                              const uint8_t *wanted, struct vector *out);

/* The same, always with the frame's rows. */
DQ_CHECKED dq_status evaluate_rows(const struct node *node, const struct eval_frame *frame,
                                   const uint8_t *wanted, struct vector *out);

/* Gives the result its values, which are not initialised; NULL if memory runs out. */
void *call_values(struct call *call);

/* Row `row` cannot be worked out: an error if it is wanted and the frame does not mark faults. */
DQ_CHECKED dq_status call_reject(struct call *call, size_t row, const char *reason);

/* For a scalar function: `return call_fault(call, "why")`. The reason quotes no value. */
static inline bool call_fault(struct call *call, const char *reason)
{
    call->fault = reason;
    return false;
}

/* 1 where the Boolean `condition`, which has the call's rows, is `truth`. */
DQ_CHECKED dq_status call_rows_where(struct call *call, const struct vector *condition, bool truth,
                                     uint8_t **out);

#define TOO_LARGE "a result is too large for its type"
