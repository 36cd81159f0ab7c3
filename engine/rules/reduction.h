/* The state of reducing one check to a primitive. Private to engine/rules/. */
#pragma once

#include "engine/rules/entry.h"
#include "engine/rules/planner.h"

#define COLUMN "{column}"
#define NOT_NULL COLUMN " IS NOT NULL"

struct reduction {
    struct planner *planner;
    struct dq_error *err;
    struct arena arena; /* for this check alone */
    const struct schema_check *check;
    struct rule *rule;
    const char *column; /* NULL for the frame */
    size_t slot;
    const struct type *type; /* of what is tested: the column, or something inside it */
    const json_t *templates; /* the entry, or its case for that type */
    enum entry_primitive primitive;
    struct expr_binding *bindings;
    struct expr_scope scope;
};

/* --- plan_check.c. Each notes the columns that the rule comes to read. */

/* Takes over `value`. `kind` is that of struct expr_binding. */
DQ_CHECKED dq_status reduction_bind(struct reduction *r, const char *name, int kind, json_t *value);

DQ_CHECKED dq_status reduction_compile(struct reduction *r, const char *text,
                                       const struct expr **out);

/* The same for a Boolean. `text` NULL means that making it ran out of memory. */
DQ_CHECKED dq_status reduction_condition(struct reduction *r, const char *text,
                                         const struct expr **out);

/* The template for the values that count; NULL for all. */
const char *reduction_tested(const struct reduction *r, bool is_row_test);

/* Sets the rule's filter from the check's `where` and `tested`, which is optional. */
DQ_CHECKED dq_status reduction_filter(struct reduction *r, const char *tested);

/* Each sets the rule's columns: to `count` slots for the caller to fill, or by name. */
DQ_CHECKED dq_status reduction_new_columns(struct reduction *r, size_t count, size_t **slots);
DQ_CHECKED dq_status reduction_set_columns(struct reduction *r, const json_t *names);

/* Every column that the result keeps, without indexes. */
DQ_CHECKED dq_status reduction_all_columns(struct reduction *r, size_t **slots, size_t *count);

/* --- reduce_tests.c and reduce_keys.c */

typedef dq_status reducer(struct reduction *r);
reducer reduce_test, reduce_structure, reduce_query;
reducer reduce_key, reduce_foreign_key, reduce_new_key, reduce_order;

/* A row test of what is inside the column, from its whole text. Frees the buffer. */
DQ_CHECKED dq_status reduce_inner_text(struct reduction *r, struct buffer *text);
