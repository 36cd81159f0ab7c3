/* Validating a project's assets in the order of their deps, and storing what is valid. */
#pragma once

#include "engine/run/outcome.h"
#include "engine/workflows/materialize/project.h"

enum { MATERIALIZE_DEFAULT_TIMEOUT = 1000 };

struct materialize_request {
    const struct project *project;
    const char *const *assets; /* none: all */
    size_t n_assets;
    /* Its labels and resources apply to every run. Its partition is stored even if it is current;
     * without one, all are that are new or changed. */
    struct request options;
    int64_t timeout; /* seconds to wait for another writer */
    struct progress *progress;
    struct run_listener listener;
    /* After an asset's runs, with the listener's context: how many partitions it has, and how many
     * needed no run. */
    void (*on_asset)(void *context, const struct asset *asset, size_t found, size_t current);
};

struct materialization;

/* Finds every mistake in the request and in its assets' schemas, and writes nothing. Borrows
 * `request`. Call materialization_free whatever happens. */
DQ_CHECKED dq_status materialization_plan(const struct materialize_request *request,
                                          struct materialization **out, struct dq_error *err);

/* A partition that fails or cannot run is reported to the listener, and the rest go on. */
DQ_CHECKED dq_status materialization_run(struct materialization *materialization,
                                         struct history *history, struct dq_error *err);
void materialization_free(struct materialization *materialization);

/* --- Reading a stored asset back. */

/* The rows that the project file's `asset` has in its store, with its schema's types; of every
 * partition if `partition` is NULL. Nothing stored is an error. `*out` borrows from `arena`, so
 * call source_close before arena_free. */
DQ_CHECKED dq_status stored_asset_open(struct arena *arena, const char *project_path,
                                       const char *asset, const char *partition,
                                       struct source **out, struct dq_error *err);
