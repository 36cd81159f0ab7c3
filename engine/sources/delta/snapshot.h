/* A Delta table at one version: what is left when the actions of its log are reconciled. */
#pragma once

#include "engine/sources/delta/actions.h"
#include "engine/sources/delta/log.h"
#include "engine/sources/delta/schema.h"

struct live_file {
    const char *path; /* resolved, and not yet checked */
    int64_t size;
    json_t *deletions;          /* the descriptor of its deletion vector, or NULL */
    const char *written_values; /* its partitionValues, as JSON */
    struct live_file *next;     /* in its partition */
};

/* The live files whose partition values are written alike. */
struct live_partition {
    struct bytes *values; /* one for each key, by partition_value_spell */
    struct live_file *files;
};

/* Start with it zeroed but for the root. */
struct snapshot {
    const char *root;
    json_t *protocol, *metadata;
    void *files;    /* a tree of struct live_file, by path */
    json_t *values; /* its keys are the files' `written_values` */
    struct buffer scratch;

    /* Set by snapshot_settle. */
    struct arena arena;
    int64_t version;
    struct delta_schema schema;
    struct live_partition *partitions;
    size_t n_partitions;
};

/* Of any kind but a sidecar. */
DQ_CHECKED dq_status snapshot_apply(struct snapshot *snapshot, enum action_kind kind,
                                    json_t *action, struct dq_error *err);

/* Call it when all actions up to `version` are in. Later ones may still follow. */
DQ_CHECKED dq_status snapshot_settle(struct snapshot *snapshot, int64_t version,
                                     struct dq_error *err);

/* Frees all but the root, and leaves it ready for the first action. */
void snapshot_clear(struct snapshot *snapshot);

/* --- Replaying a log: log_replay.c */

typedef dq_status snapshot_visitor(void *context, const struct snapshot *snapshot,
                                   struct dq_error *err);

/* Shows the table at `version`, or as it is now, for the time of the call. The vfs's job keeps the
 * snapshot, so a later call reads only the commits that are new. */
DQ_CHECKED dq_status snapshot_visit(struct vfs *vfs, struct progress *progress, const char *root,
                                    int64_t version, snapshot_visitor *visit, void *context,
                                    struct dq_error *err);
