/* An older history is read through a copy that has been upgraded. The copy has no name and only its
 * owner may read it, so nothing is left behind however the process ends. */
#pragma once

#include <sys/stat.h>

#include "db/sql.h"

typedef dq_status copy_upgrader(struct history *copy, struct dq_error *err);

/* Moves `history` from its file to a copy: the one in `cache` if the file is as it was then, else a
 * new one that `upgrade` has seen. `file` was taken before opening. `cache` may be NULL. */
DQ_CHECKED dq_status private_copy_use(struct history *history, const struct stat *file,
                                      struct history_cache *cache, copy_upgrader *upgrade,
                                      struct dq_error *err);
/* Has a handle without a connection read `copy`. */
void private_copy_join(struct history *history, struct private_copy *copy);

void private_copy_release(struct private_copy *copy);

/* Lets go of the cache's copy, unless a handle is just making one. NULL is harmless. */
void private_copy_forget(struct history_cache *cache);
