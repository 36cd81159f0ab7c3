/* A project file: assets, where they come from and where they are stored. docs/materialize.md
 * describes its JSON. Paths here are absolute, and may hold {partition}. */
#pragma once

#include "engine/run/validate.h"

struct asset {
    const char *name;
    const json_t *written;
    const char *source; /* for a query or a view, the store */
    /* All but its paths and its partition. It has a `source.query` for a query or a view, and
     * only then perhaps no `schema_path`. */
    struct request request;
    bool is_view, is_partitioned;
    const char *store; /* NULL, like its ops, for an asset that is only validated */
    const struct store_ops *store_ops;
    const json_t *foreign_keys; /* [{"columns", "references": {"table", "columns"}}] */
    const json_t *schedule;     /* as schedule_read reads it, or NULL */
    const struct asset **deps;
    size_t n_deps;
};

struct project {
    const char *path;
    const char *history, *quarantine; /* NULL if not given */
    struct asset *assets;             /* in the file's order */
    const struct asset **order;       /* each after those that it depends on */
    size_t n_assets;
    json_t *positions; /* by name */
};

/* Refuses an unknown key or asset, a cycle, and a store that would overwrite a source. Everything
 * belongs to `arena`. */
DQ_CHECKED dq_status project_load(struct arena *arena, const char *path, struct project *out,
                                  struct dq_error *err);

/* An unknown name is an error that gives the nearest. */
DQ_CHECKED dq_status project_find(const struct project *project, const char *name,
                                  const struct asset **out, struct dq_error *err);

/* How the asset's partition (NULL: it has none) is validated. `out` borrows from `arena`. */
DQ_CHECKED dq_status asset_request(struct arena *arena, const struct asset *asset,
                                   const char *partition, struct request *out,
                                   struct dq_error *err);
