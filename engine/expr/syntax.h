/* An expression as it is written, before any name or type is known. */
#pragma once

#include "model/schema/type.h"

enum { SYNTAX_DEPTH_LIMIT = 256, SYNTAX_SIZE_LIMIT = 4 << 20 };

enum syntax_kind {
    SYNTAX_NUMBER,
    SYNTAX_TEXT,
    SYNTAX_KEYWORD, /* TRUE, FALSE or NULL */
    SYNTAX_NAME,
    SYNTAX_PARAMETER,
    SYNTAX_CALL,   /* a function in lower case, or an operator as a symbol or in upper case */
    SYNTAX_LAMBDA, /* its variable, and one argument */
};

struct syntax {
    enum syntax_kind kind;
    const char *text;
    const char *at; /* where it is in the expression's text */
    const struct syntax **args;
    size_t n_args;
    const struct syntax *filter; /* of an aggregate */
    const struct type *type;     /* of a cast */
    int depth;
};

/* The tree is in `tree` and points into `text`. Its texts and types, which an expression may keep,
 * are in `arena`. */
DQ_CHECKED dq_status syntax_parse(struct arena *arena, struct arena *tree, const char *text,
                                  const struct syntax **out, struct dq_error *err);

/* Adds to the message the place `at` in `text`. */
void syntax_locate_error(const char *text, const char *at, struct dq_error *err);

/* Reads a type as a schema or SQL spells it, and moves `*text` past it. */
DQ_CHECKED dq_status syntax_take_type(struct arena *arena, const char **text, struct type *out,
                                      struct dq_error *err);
