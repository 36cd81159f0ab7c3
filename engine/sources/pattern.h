/* Absolute paths that may hold {partition}. */
#pragma once

#include "model/base/arena.h"

bool pattern_has_partition(const char *pattern);

/* Refuses text that, as part of a path, could lead out of its folder or hide the file. */
DQ_CHECKED dq_status pattern_check_name(const char *kind, const char *name, struct dq_error *err);

/* `partition` may be NULL if the pattern holds none. NULL if memory runs out. */
const char *pattern_expand(struct arena *arena, const char *pattern, const char *partition);

/* The partitions that exist, in natural order, but for those that start with . or _. */
DQ_CHECKED dq_status pattern_list(struct arena *arena, const char *pattern,
                                  const char ***partitions, size_t *count, struct dq_error *err);

/* Whether both can name one file, or one a folder that holds the other, through links too. */
DQ_CHECKED dq_status patterns_overlap(const char *a, const char *b, bool *out,
                                      struct dq_error *err);
