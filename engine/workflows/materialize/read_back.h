/* Reading a stored asset back. */
#pragma once

#include "engine/batch/source.h"

/* The rows that the project file's `asset` has in its store, with its schema's types; of every
 * partition if `partition` is NULL. Nothing stored is an error. `*out` borrows from `arena`, so
 * call source_close before arena_free. */
DQ_CHECKED dq_status stored_asset_open(struct arena *arena, const char *project_path,
                                       const char *asset, const char *partition,
                                       struct source **out, struct dq_error *err);
