/* Turns a source that yields cells into one that yields the types of the request's hints. */
#pragma once

#include "engine/batch/source.h"

/* Takes over `cells`, whatever happens. Its vectors of other types are cast to their column's. */
DQ_CHECKED dq_status typed_open(struct source *cells, const struct source_request *request,
                                struct source **out, struct dq_error *err);
