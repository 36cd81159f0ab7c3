/* Paths that hold {partition}. */
#pragma once

#include "model/run/request.h"

bool pattern_has_partition(const char *pattern);

enum pattern_reach {
    WITHIN_FOLDER,  /* a label is part of one name, as it must be to name a file in a store */
    ACROSS_FOLDERS, /* or of several, as in dt=2026-12-01/hour=03 */
};

/* Refuses text that, as part of a path, could lead out of its folder or hide the file. */
DQ_CHECKED dq_status pattern_check_name(const char *kind, const char *name,
                                        enum pattern_reach reach, struct dq_error *err);

/* `partition` may be NULL if the pattern holds none. NULL if memory runs out. */
const char *pattern_expand(struct arena *arena, const char *pattern, const char *partition);

/* Puts the request's partition into the paths of its source, and sets its `pattern`. */
DQ_CHECKED dq_status pattern_fill(struct arena *arena, struct request *request,
                                  struct dq_error *err);

/* The reverse, as a guess: `path` with the marker wherever `partition` stands as a word of its own.
 * NULL if memory runs out. */
const char *pattern_around(struct arena *arena, const char *path, const char *partition);
