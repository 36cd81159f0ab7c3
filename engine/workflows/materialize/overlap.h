/* Whether absolute paths, which may hold {partition}, can name one file, or one a folder that holds
 * the other, through links too. */
#pragma once

#include "model/base/status.h"

DQ_CHECKED dq_status patterns_overlap(const char *a, const char *b, bool *out,
                                      struct dq_error *err);

typedef dq_status overlap_visitor(void *context, size_t in_a, size_t in_b, struct dq_error *err);

/* Visits, at least once, each pair of one of `a` and one of `b` that overlap, without trying every
 * pair. Both have `count` items, of which any may be NULL. */
DQ_CHECKED dq_status patterns_find_overlaps(const char *const *a, const char *const *b,
                                            size_t count, overlap_visitor *visit, void *context,
                                            struct dq_error *err);
