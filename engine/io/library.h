/* Libraries that are loaded when they are first needed, so that no other command waits for them
 * and the wheel need not hold them. Their names come from the code or the user's environment,
 * never from a history. */
#pragma once

#include "model/base/status.h"

struct library {
    const char *const *files;     /* as dlopen takes them, the first choice first; ends with NULL */
    const char *const *functions; /* ends with NULL */
    const char *advice;           /* how to get it */
};

/* For a list of functions, LIST(X): a struct of LIST(LIBRARY_MEMBER) has a pointer for each, and
 * {LIST(LIBRARY_NAME) NULL} has their names. */
#define LIBRARY_MEMBER(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
#define LIBRARY_NAME(name) #name,

/* Fills `out`, such a struct. The library stays loaded, so there is nothing to free. */
DQ_CHECKED dq_status library_load(const struct library *library, void *out, struct dq_error *err);
