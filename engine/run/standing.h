/* Whether a recorded run still speaks for its partition. */
#pragma once

#include "engine/run/validate.h"

/* What one pass over many partitions has found out. Start with it zeroed; free its arena. */
struct standing_cache {
    struct arena arena;
    json_t *parents; /* the state of each lookup, which is hashed once */
    int64_t schema;  /* the number of the context's, once the history holds it */
};

/* A foreign key's parent as it was read. `lookup` is one of a run's extra "lookups". */
DQ_CHECKED dq_status lookup_parent(struct arena *arena, const json_t *lookup,
                                   struct source_record *out, struct dq_error *err);

/* The state of that parent now. */
DQ_CHECKED dq_status lookup_check(struct standing_cache *cache, const json_t *lookup,
                                  struct progress *progress, enum source_state *out,
                                  struct dq_error *err);

/* `*stands` if the request would only repeat the partition's newest run: that finished, with this
 * schema, these options, this data at these paths, and the same parents. `*status` is then the
 * run's. The request names its asset and absolute paths; the context has the history and the
 * schema. */
DQ_CHECKED dq_status run_stands(struct standing_cache *cache, const struct request *request,
                                const struct run_context *context, bool *stands,
                                enum run_status *status, struct dq_error *err);
