/* TABLE/key=value/...: the part of a Delta table that a location names, found through the log. */
#pragma once

#include "engine/sources/delta/schema.h"
#include "engine/sources/location.h"

/* `*root` is the table that `path` names or selects from, made absolute, or NULL if there is none.
 * `*filter` is the rest of the path, without the slash before it. */
DQ_CHECKED dq_status delta_locate(struct vfs *vfs, struct arena *arena, const char *path,
                                  const char **root, const char **filter, struct dq_error *err);

struct selected_file {
    const char *path; /* resolved and checked */
    int64_t size;
    const json_t *deletions;    /* the descriptor of its deletion vector, or NULL */
    const struct bytes *values; /* one for each key, by partition_value_spell */
};

struct selection {
    const char *root;
    int64_t version;
    struct delta_schema schema;
    struct selected_file *files; /* by path */
    size_t count;                /* 0 only for a whole table */
    bool is_absent; /* the log was read, and the failure is that a path selects no file */
};

/* The request has a vfs. `out` is all in `arena`. */
DQ_CHECKED dq_status delta_select(struct arena *arena, const struct source_request *request,
                                  struct selection *out, struct dq_error *err);

/* As source_partitions. */
DQ_CHECKED dq_status delta_partitions(struct arena *arena, const struct source_request *request,
                                      enum pattern_reach reach, const char ***partitions,
                                      size_t *count, struct dq_error *err);
