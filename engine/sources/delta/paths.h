/* The paths that a Delta log holds. A table's `root` is absolute, with no slash at its end. */
#pragma once

#include "model/base/arena.h"

/* Appends what `uri` names, in one spelling for all the ways to write it. */
void delta_path_resolve(struct buffer *out, const char *root, const char *uri);

/* Refuses a resolved path that is not where the table is: on this machine, or in its bucket. */
DQ_CHECKED dq_status delta_path_check(const char *root, const char *path, struct dq_error *err);

/* Without the root, if it is below that. */
const char *delta_path_inside(const char *root, const char *path);
