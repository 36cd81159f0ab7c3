/* The state of making a plan. Private to engine/rules/. */
#pragma once

#include "engine/rules/plan.h"

#define NO_SLOT SIZE_MAX

enum slot_state {
    SLOT_READY,
    SLOT_MISSING,
    SLOT_MISTYPED,
    SLOT_ABSENT, /* and optional */
};

/* What the planner knows of a shaped column. One that rules cannot use still has a slot, so that
 * an expression that reads it compiles, and is then seen to read it. */
struct slot {
    const struct schema_column *declared; /* NULL for an undeclared column */
    enum slot_state state;
    const char *reason;       /* why it is missing or mistyped */
    const struct type *found; /* the type that the data has; NULL if it is absent */
    bool casts;               /* a value may fail to become its type */
    const struct rule *last_reader;
};

/* A declared column and one shaped column that it stands for. */
struct match {
    const struct schema_column *declared;
    size_t slot;
};

struct planner {
    const struct schema *schema;
    const struct source *source;
    const struct plan_options *options;
    struct plan *plan;
    struct dq_error *err;
    /* Set, to the schema's arena, if the source is made up from the schema. A rule that cannot run
     * is then the schema's mistake. */
    struct arena *rehearsal;

    struct arena arena; /* owns what the plan does not keep */
    struct slot *slots; /* as `plan->columns` */
    struct field *fields;
    json_t *positions;
    struct expr_scope scope, source_scope;
    struct buffer matches;
    bool *is_index;        /* for each source column: pandas or the schema says so */
    bool *claimed;         /* for each source column: it is not an extra one */
    json_t *table_columns; /* the source's names, without indexes */
    int *table_positions;  /* of each source column among them */
    json_t *ids;           /* how often each was asked for */
    size_t n_selected;     /* checks that the tags select */
    size_t blocker;        /* an unusable column that the newest rule reads, or NO_SLOT */
};

/* The arena that lives as long as the plan. */
static inline struct arena *plan_arena(const struct planner *planner)
{
    return &planner->plan->arena;
}

static inline bool has_aggregates(const struct expr *expr)
{
    const struct expr_aggregate *aggregates = NULL;
    return expr_aggregates(expr, &aggregates) > 0;
}

/* --- plan_columns.c */

/* Matches the schema's columns with the source's, and shapes them. */
DQ_CHECKED dq_status plan_columns(struct planner *planner);

/* A column that only one rule reads: a source column as it is, or `parse` of the source's. */
DQ_CHECKED dq_status plan_helper_column(struct planner *planner, const char *name, int source,
                                        const char *parse, size_t *slot);

size_t planner_find_slot(const struct planner *planner, const char *name); /* or NO_SLOT */
int planner_find_source(const struct planner *planner, const char *name);  /* or NO_COLUMN */
const struct match *planner_matches(const struct planner *planner, size_t *count);

/* --- plan_shape.c */

/* Sets the steps of a slot that has its declaration and its source, or else blocks it. */
DQ_CHECKED dq_status plan_shape(struct planner *planner, size_t slot);

/* Rules cannot use the slot. A `reason` of NULL means that memory ran out. */
DQ_CHECKED dq_status planner_block(struct planner *planner, size_t slot, enum slot_state state,
                                   const char *reason);

/* Whether the schema or the run asks for the column to be cast. */
bool planner_casts(const struct planner *planner, const struct schema_column *declared);

/* --- plan.c */

/* Makes the plan, and frees the planner's own memory. */
DQ_CHECKED dq_status planner_run(struct planner *planner, struct plan **out);

/* The plan comes to own the expression. */
DQ_CHECKED dq_status planner_compile(struct planner *planner, const char *text,
                                     const struct expr_scope *scope, const struct expr **out);
DQ_CHECKED dq_status planner_own(struct planner *planner, struct expr *expr);

/* The next rule, with its id. `column` is NULL for the frame. */
DQ_CHECKED dq_status planner_add_rule(struct planner *planner, const char *column, const char *name,
                                      struct rule **out);

/* Notes that the rule reads a shaped column. */
DQ_CHECKED dq_status rule_note_read(struct planner *planner, struct rule *rule, size_t slot);

/* A final verdict. A failure of a rule that only warns is `warned`. */
void rule_settle(struct rule *rule, enum rule_status status, const char *reason);

/* Skips the rule if it reads a column that rules cannot use. */
DQ_CHECKED dq_status rule_skip_if_blocked(struct planner *planner, struct rule *rule);

/* --- plan_check.c */

/* Reduces a check to its primitive. `slot` is that of the rule's column, if it has one.
 * DQ_INVALID means that it cannot run on these columns. */
DQ_CHECKED dq_status plan_check(struct planner *planner, const struct schema_check *check,
                                size_t slot, struct rule *rule);

/* --- plan_supplied.c */

/* Gives the rule a verdict of `supplied`. `slot` is as for plan_check. */
DQ_CHECKED dq_status rule_supply(struct planner *planner, const json_t *verdict, size_t slot,
                                 struct rule *rule);

/* What was supplied for `COL|dtype`, or NULL. */
DQ_CHECKED dq_status planner_type_verdict(struct planner *planner, const char *column,
                                          const json_t **out);

/* The rows that the source's column `name` fails are failed casts of the shaped column. */
DQ_CHECKED dq_status planner_supply_typed_rows(struct planner *planner, const char *name,
                                               size_t slot);

/* --- plan_structure.c */

/* Adds `COL|dtype`, `COL|missing`, `COL|extra`, `column_order` and `index_levels`. */
DQ_CHECKED dq_status plan_structure(struct planner *planner);

/* --- rehearse.c */

/* What a rehearsal takes a column's type to be: Any where the data has a say in it. */
DQ_CHECKED dq_status plan_rehearsal_type(struct arena *arena, const struct schema_column *column,
                                         struct type *out, struct dq_error *err);

/* Copies into a check what its rule shows of it. */
DQ_CHECKED dq_status rehearsal_learn(struct planner *planner, const struct schema_check *planned,
                                     const struct rule *rule);
