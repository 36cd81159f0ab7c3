/* What a kind of location implements. location.h gives each function's contract. Where a request
 * comes in, it has a vfs, except for `open`, whose source must own what it needs. */
#pragma once

#include "engine/sources/location.h"

struct location_kind {
    /* The first row that claims a location has it; NULL claims all. This contacts nothing. */
    bool (*claims)(const struct location *location);
    /* Optional, for a kind that only a look at the data can tell from the rows after it. Such a
     * one lasts and is resolved as they are. The paths may hold {partition}. */
    dq_status (*confirm)(const struct source_request *request, bool *out, struct dq_error *err);
    dq_status (*open)(const struct source_request *request, struct source **out,
                      struct dq_error *err);
    bool has_types;         /* no column yields cells */
    bool is_hashed_on_open; /* `open` sets the request's fingerprint, if it has one */
    bool has_past;          /* it takes the option 'at_version' */

    /* The rest is for kinds that last. */
    dq_status (*resolve)(struct arena *arena, struct location *location, struct dq_error *err);
    dq_status (*version)(const struct source_request *request, struct location_version *out,
                         struct dq_error *err);
    dq_status (*fingerprint)(const struct source_request *request, struct fingerprint *out,
                             struct dq_error *err);
    /* Optional: what having a version does not show. */
    dq_status (*reach)(const struct source_request *request, struct dq_error *err);
    /* Optional: without it, it is gone if nothing is at its first path. */
    dq_status (*is_gone)(const struct source_request *request, bool *out, struct dq_error *err);
    /* Optional: without it, only its owner may read a copy. */
    dq_status (*audience)(const struct source_request *request, struct audience *out,
                          struct dq_error *err);
    /* Optional: without it, the partitions are those of the files that match. */
    dq_status (*partitions)(struct arena *arena, const struct source_request *request,
                            enum pattern_reach reach, const char ***partitions, size_t *count,
                            struct dq_error *err);
};

extern const struct location_kind postgres_kind, duckdb_kind, sqlite_kind, delta_kind;

/* `claims` for a database in a file. */
bool location_is_one_path(const struct location *location);

/* `resolve` for paths and addresses. */
DQ_CHECKED dq_status location_resolve_paths(struct arena *arena, struct location *location,
                                            struct dq_error *err);

/* The request's vfs, else a new one in `arena`; NULL if memory runs out. */
struct vfs *source_vfs(struct arena *arena, const struct source_request *request);

/* vfs_remember for a value that is never freed. */
DQ_CHECKED dq_status vfs_remember_constant(struct vfs *vfs, const char *key, const void *value,
                                           struct dq_error *err);
