/* Validating every partition that a pattern matches, but for those whose newest run stands. */
#pragma once

#include "engine/run/outcome.h"
#include "engine/run/standing.h"

struct backlog {
    const char *asset;
    const char **partitions; /* that match, in order */
    size_t count;
    size_t done, unchanged; /* after a cancel, `done` is less than `count` */
    /* Of the matches, with a history: those that fail now, whichever run found it. */
    size_t failing, waived;
    size_t incomplete;              /* and those that do not, but where a rule could not run */
    struct dq_error why_incomplete; /* of the first */
    /* Private. */
    struct request request;
    struct schema *schema;
    struct standing_cache cache;
};

bool backlog_is_asked(const struct request *request);

/* Loads the schema and finds the matches, of which there must be one. With a partition in the
 * request, that is the only one. Writes nothing. Call backlog_free whatever happens. */
DQ_CHECKED dq_status backlog_plan(struct backlog *backlog, const struct request *request,
                                  struct progress *progress, struct dq_error *err);

/* Runs are recorded in order, and heard of only then. A cancel keeps those that are finished. */
DQ_CHECKED dq_status backlog_run(struct backlog *backlog, const struct run_context *context,
                                 const struct run_listener *listener, struct dq_error *err);
void backlog_free(struct backlog *backlog);
