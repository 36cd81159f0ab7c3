/* What a source holds: its rows and, for each column, exact counts and its least and greatest. */
#pragma once

#include "engine/execute/execute.h"

enum { PROFILE_VALUES_KEPT = 12 };

struct profiled_column {
    const struct source_column *column;
    int64_t nulls, distinct; /* null is not a distinct value */
    json_t *min, *max;       /* NaN is left out; NULL for a nested column or one without values */
    bool has_nan;
    bool has_prose; /* some text is too long for a code, or has white space */
    json_t *values; /* of a text column with at most PROFILE_VALUES_KEPT: all of them, sorted */
};

struct profile {
    struct arena arena;
    struct source *source; /* kept open, because the columns are its own */
    int64_t rows;
    struct profiled_column *columns;
    size_t n_columns;
    struct execute_options resources; /* the threads, memory and progress that it was read with */
};

/* Past `memory` bytes, the distinct values spill to disk; 0 is the default. Borrows `request`.
 * Call profile_free whatever happens. */
DQ_CHECKED dq_status profile_read(const struct source_request *request, size_t memory,
                                  struct profile *out, struct dq_error *err);
void profile_free(struct profile *profile);

/* The JSON of docs/json.md, owned by the caller; NULL if memory runs out. */
json_t *profile_to_json(const struct profile *profile);

/* What `has_nan` and `has_prose` ask of each batch. */
bool vector_holds_nan(const struct vector *vector);
bool vector_holds_prose(const struct vector *vector);
