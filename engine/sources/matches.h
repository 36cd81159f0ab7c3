/* The partitions that exist for a pattern. */
#pragma once

#include "engine/io/vfs/vfs.h"
#include "engine/sources/pattern.h"

/* In natural order, each once, for any of the absolute `patterns` that hold the marker. Names that
 * start with . or _ are passed over. Across folders, a pattern that ends with /{partition} reaches
 * down to the first folders that hold more than folders. */
DQ_CHECKED dq_status matches_list(struct vfs *vfs, struct arena *arena, const char *const *patterns,
                                  size_t n_patterns, enum pattern_reach reach,
                                  const char ***partitions, size_t *count, struct dq_error *err);
