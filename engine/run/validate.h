/* The one path: schema and source to a run in the history. */
#pragma once

#include "db/history.h"
#include "db/secret.h"
#include "engine/run/filter.h"
#include "engine/sources/source_watch.h"

/* What a request runs in: all that belongs to the process and is never recorded. */
struct run_context {
    struct history *history; /* where earlier runs are looked up and runs recorded; may be NULL */
    struct progress *progress;
    int64_t timeout;             /* as in struct source_request */
    const struct schema *schema; /* the request's, if the caller has loaded it for many runs */
    /* Without `history`: the path of one that is opened, if it is there, only for a rule that looks
     * into earlier partitions. */
    const char *consulted;
    struct vfs *vfs;    /* optional: of a job with many runs, which share its connections */
    const char *outbox; /* optional: a folder or a prefix that gets each run as a file */
    struct last_plan *last_plan; /* optional, with `schema`: that of the job's run before */
};

/* Validates without recording. If it cannot run, the status and `err` say why and `*out` is a run
 * with RUN_ERROR, worth recording; `*out` is NULL after a cancel, when memory ran out, or when not
 * even the asset's name is known. The caller frees it. A run with RUN_INCOMPLETE comes with DQ_OK.
 */
DQ_CHECKED dq_status validate_unrecorded(const struct request *request,
                                         const struct run_context *context, struct run **out,
                                         struct dq_error *err);

/* The same, and records the run, an error too, in the context's history and outbox. A run that
 * could not be recorded keeps the id 0, and the status says why. */
DQ_CHECKED dq_status validate(const struct request *request, const struct run_context *context,
                              struct run **out, struct dq_error *err);

/* A run with RUN_SKIPPED that says `why`. It reads no data, but knows where that is. */
DQ_CHECKED dq_status validate_skip(const struct request *request, const struct run_context *context,
                                   const char *why, struct run **out, struct dq_error *err);

/* Turns a run into a record of `failure`; false if memory runs out. */
bool run_mark_as_error(struct run *run, const struct dq_error *failure);

/* The request's schema, from its document or else its file. */
DQ_CHECKED dq_status validate_load_schema(const struct request *request, struct schema **out,
                                          struct dq_error *err);

/* How the request's data is opened, but for the hints that its schema gives. */
struct source_request validate_source_request(const struct request *request,
                                              const struct run_context *context);

/* The name that the request's runs get. */
DQ_CHECKED dq_status validate_name_asset(struct arena *arena, const struct request *request,
                                         const struct schema *schema, const char **out,
                                         struct dq_error *err);

/* The steps of `validate`, for callers that work with the plan in between. */
struct validation {
    const struct request *request;
    struct run *run;
    const struct schema *schema;
    struct source *source;
    struct plan *plan;
    struct execute_options execute; /* the caller may add a visitor before executing */
    struct secret secret;           /* what the plan's points to, if it has one */
    /* Private. The struct must not move once it has begun. */
    struct history *history;
    const char *consulted;
    struct history *earlier_history; /* `history`, or the consulted one, which it owns */
    struct schema *loaded;
    struct last_plan *last_plan;
    struct key_set watched;
    struct run *previous;
    struct arena arena;
    struct source_request source_request;
    struct source *filtered;
    struct source_watch watch;
    int64_t started_ms;
};

/* Loads the schema, opens the source and builds the plan. Call validation_end whatever happens. */
DQ_CHECKED dq_status validation_begin(struct validation *validation, const struct request *request,
                                      const struct run_context *context, struct dq_error *err);
DQ_CHECKED dq_status validation_execute(struct validation *validation, struct dq_error *err);

/* The part of executing that needs the user's files: gives the plan its secret if the key is
 * sensitive, and sets `watched` to the keys that failed before. */
DQ_CHECKED dq_status validation_prepare_keys(struct validation *validation, struct dq_error *err);

/* Loads the run whose failing keys are followed, once `execute.watched` is set. */
DQ_CHECKED dq_status validation_follow(struct validation *validation, struct dq_error *err);

#define KEYS_LACK_SECRET "no failing keys are kept: they are sensitive, and there is no secret"

/* `rc` is the status so far. Frees all but the run; results as for validate_unrecorded. */
DQ_CHECKED dq_status validation_end(struct validation *validation, dq_status rc, struct run **out,
                                    struct dq_error *err);

/* Records what validate_unrecorded gave, whose status was `rc`; results as for `validate`. */
DQ_CHECKED dq_status validate_record(const struct request *request,
                                     const struct run_context *context, struct run *run,
                                     dq_status rc, struct dq_error *err);
