/* Whether a recorded run still speaks for its partition. */
#pragma once

#include "engine/run/validate.h"

/* What one pass over many partitions has found out. Start with it zeroed; free its arena. */
struct standing_cache {
    struct arena arena;
    struct vfs *vfs; /* made when first needed, unless the caller has one */
    json_t *parents; /* the state of each lookup, which is hashed once */
    json_t *earlier; /* the same for each earlier partition's run, with the name of its data */
    int64_t schema;  /* the number of the context's, once the history holds it */
};

/* The cache's. NULL if memory runs out, and then each check makes its own. */
struct vfs *standing_vfs(struct standing_cache *cache, struct progress *progress);

/* Something that a run read or tried to, as it is now. */
struct input {
    struct source_record record;
    enum source_state state;
    bool is_lookup;      /* a foreign key's parent, or the partitions before the run's own */
    const char *earlier; /* the nearest of those that is new or has changed; there is no record */
    const char *why;     /* a source on another machine is unreachable */
    bool was_read;       /* else the run could not get at it */
};

struct input_list {
    struct input *items;
    size_t count;
};

/* Its source, which comes first; a new delivery in place of which it read a quarantined copy; and
 * its lookups. It hashes them all. The list is in the run's arena. */
DQ_CHECKED dq_status run_inputs(struct standing_cache *cache, struct history *history,
                                struct run *run, struct progress *progress, struct input_list *out,
                                struct dq_error *err);

/* As source_check of its source, but the data is read only if its version cannot tell. */
DQ_CHECKED dq_status run_check_source(const struct run *run, struct vfs *vfs,
                                      struct progress *progress, enum source_state *out,
                                      struct dq_error *err);

/* Whether the run no longer speaks for it. What was out of reach and still is has not changed. */
bool input_is_stale(const struct input *input);

/* Whether no table that the run looked up is stale. */
DQ_CHECKED dq_status run_lookups_stand(struct standing_cache *cache, struct history *history,
                                       struct run *run, struct progress *progress, bool *out,
                                       struct dq_error *err);

/* `*stands` if the request would only repeat the partition's newest run: that finished, with this
 * schema, these options, this data at these paths, and the same parents. The request names its
 * asset and absolute paths; the context has the history and the schema. */
DQ_CHECKED dq_status run_stands(struct standing_cache *cache, const struct request *request,
                                const struct run_context *context, bool *stands,
                                struct dq_error *err);
