/* "Did you mean": the known name that is closest to a mistyped one. */
#pragma once

#include "model/base/status.h"

/* Start with {.typed = name} and offer every known name. */
struct nearest {
    const char *typed;
    const char *best; /* NULL until one was offered */
    size_t distance;
};

void nearest_offer(struct nearest *nearest, const char *known);

/* Sets "unknown KIND 'typed'; did you mean 'best'?" and returns DQ_INVALID. */
#define nearest_fail(nearest, kind, err) (nearest_describe(nearest, kind, err), DQ_INVALID)
void nearest_describe(const struct nearest *nearest, const char *kind, struct dq_error *err);
