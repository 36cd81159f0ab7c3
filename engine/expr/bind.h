/* Turning syntax into typed nodes: what the functions' `prepare` steps work with. */
#pragma once

#include "engine/expr/convert.h"
#include "engine/expr/node.h"
#include "engine/expr/syntax.h"

struct variable {
    const char *name;
    const struct type *type;
    size_t level; /* how many lambdas are around it */
    const struct variable *outer;
};

struct binder {
    struct arena *arena;
    const struct expr_scope *scope;
    struct expr *whole;
    struct expr *part; /* the whole, or an aggregate's argument or filter */
    struct evaluator *evaluator;
    struct dq_error *err;

    const struct variable *variables;
    struct node *const *macro_args; /* of the function whose meaning is being bound */
    const char *text;               /* what positions are in; NULL if they would not help */
    bool located;                   /* the error has its position */
    size_t depth, steps;
};

/* --- bind.c */

DQ_CHECKED dq_status bind_syntax(struct binder *binder, const struct syntax *syntax,
                                 struct node **out);

/* Binds the expression `text`, in which {1} is `args[0]` and so on. */
DQ_CHECKED dq_status bind_meaning(struct binder *binder, const char *text, struct node *const *args,
                                  struct node **out);

/* --- build.c */

const struct function *function_named(const char *name); /* NULL if there is none */

/* A call of the function `name`, checked, and worked out if it is constant. Copies `args`. */
DQ_CHECKED dq_status build_call(struct binder *binder, const char *name, struct node *const *args,
                                size_t n_args, struct node **out);

/* The same for a node that has its function and arguments, and perhaps a type. */
DQ_CHECKED dq_status build_node(struct binder *binder, struct node *node);

/* Checks a node's arguments against what its function takes. */
DQ_CHECKED dq_status check_arguments(struct binder *binder, struct node *node);

/* Measures a node whose kernel is set, and works it out if it is constant. */
DQ_CHECKED dq_status finish_node(struct binder *binder, struct node *node);

/* For `prepare`: each replaces `*node`. */
DQ_CHECKED dq_status work_out(struct binder *binder, struct node *node); /* by its value */
DQ_CHECKED dq_status become_call(struct binder *binder, struct node *node, const char *name,
                                 struct node *const *args, size_t n_args);
DQ_CHECKED dq_status become_meaning(struct binder *binder, struct node *node, const char *text);

/* Fails with "NAME takes `what`, not TYPE". */
DQ_CHECKED dq_status refuse_argument(struct binder *binder, const struct node *node, size_t i,
                                     const char *what);

/* A type's text for a message. */
const char *type_words(struct binder *binder, const struct type *type);

/* --- constant.c */

DQ_CHECKED dq_status build_leaf(struct binder *binder, enum node_kind kind, const struct type *type,
                                struct node **out);

/* Copies the type, and borrows text. A NULL `value` is NULL. */
DQ_CHECKED dq_status build_constant(struct binder *binder, const struct type *type,
                                    const union value *value, struct node **out);
DQ_CHECKED dq_status become_constant(struct binder *binder, struct node *node,
                                     const struct type *type, const union value *value);
DQ_CHECKED dq_status build_number(struct binder *binder, struct bytes text, struct node **out);
DQ_CHECKED dq_status build_json(struct binder *binder, const json_t *json, struct node **out);

/* Makes sure that a constant list has its items as arguments. */
DQ_CHECKED dq_status constant_items(struct binder *binder, struct node *list);

/* A constant text with a NUL after it. */
DQ_CHECKED dq_status constant_text(struct binder *binder, const struct node *node,
                                   const char **out);

/* The position of a constant text among `words`, or an error that names the nearest `kind`. */
DQ_CHECKED dq_status constant_word(struct binder *binder, const struct node *node, const char *kind,
                                   const char *const *words, size_t n_words, int *out);

/* --- coerce.c */

/* Replaces `*node` by its conversion to a copy of `to`. A row that cannot be converted is an error
 * if `strict`, else NULL. */
DQ_CHECKED dq_status convert_node(struct binder *binder, struct node **node, const struct type *to,
                                  enum convert_style style, bool strict);

/* An implicit, strict conversion. */
DQ_CHECKED dq_status coerce(struct binder *binder, struct node **node, const struct type *to);

/* Reads a constant text as the kind of time that `like` is, and DQ_JSON_NAN as a number if `like`
 * is one. Anything else stays as it is. */
DQ_CHECKED dq_status coerce_text(struct binder *binder, struct node **node,
                                 const struct type *like);

/* Whether some type holds the values of both. */
bool have_common_type(const struct type *a, const struct type *b);

/* Makes `*type` hold the values of `other` too. */
DQ_CHECKED dq_status widen(struct binder *binder, struct type *type, const struct type *other);

/* Gives a constant the type `to` if that keeps its value, or rounds it to a float. */
DQ_CHECKED dq_status fit_constant(struct binder *binder, struct node **node, const struct type *to,
                                  bool *fits);

/* Converts the nodes to one type. */
DQ_CHECKED dq_status unify(struct binder *binder, struct node **nodes, size_t count,
                           enum convert_style style);

/* The type of a list's elements: Any if that is not known. */
const struct type *element_type(const struct type *list);
DQ_CHECKED dq_status list_type(struct binder *binder, const struct type *element, struct type *out);

/* --- dictionary.c */

/* Wraps each largest condition on a single text column, so that it runs once for an entry. */
DQ_CHECKED dq_status share_dictionary_work(struct binder *binder, struct node **node);

/* --- functions/aggregates.c */

DQ_CHECKED dq_status bind_aggregate(struct binder *binder, const struct syntax *syntax,
                                    const struct function *function, struct node **out);
