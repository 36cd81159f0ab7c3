/* The inside of the public API: a handle, and one call on it. */
#pragma once

#include "engine/dqview.h"
#include "engine/run/validate.h"
#include "model/base/members.h"

struct dqview {
    struct progress progress;
    struct buffer answer;
    struct dq_error error;
};

struct api_call {
    struct dqview *handle;
    struct arena arena; /* freed when the call ends */
    const json_t *keys; /* the request as it was given */
    /* The keys that it may have; NULL for those of the calls that take a schema or make a run. */
    const struct member *members;
    bool takes_options; /* of a request, beside its own `members` */
    struct request request;
    struct run_context context;     /* its history is closed when the call ends */
    struct ArrowArrayStream *frame; /* may be NULL */
    void *arguments;                /* the public function's further ones */
};

typedef dq_status api_function(struct api_call *call, struct dq_error *err);

/* Parses and checks the request, runs `function`, and releases the call's frame if that did not
 * take it over. `call` needs only its handle, frame, members, takes_options and arguments. */
enum dqview_status api_run(struct api_call call, const char *request, api_function *function);

/* Makes `json`, which it takes over, the call's answer. NULL means that memory ran out. */
DQ_CHECKED dq_status api_answer(struct api_call *call, json_t *json, struct dq_error *err);

/* The run, if there is one, becomes the answer and is freed. Returns `rc`, the status so far. */
DQ_CHECKED dq_status api_answer_run(struct api_call *call, struct run *run, dq_status rc,
                                    struct dq_error *err);

/* Sets the request's options. Refuses an unknown key, and a value of the wrong kind. */
DQ_CHECKED dq_status api_read_keys(struct api_call *call, struct dq_error *err);

/* The text under one of the request's keys, or NULL; and the texts of a list. */
const char *api_text(const struct api_call *call, const char *key);
DQ_CHECKED dq_status api_texts(struct api_call *call, const char *key, const char ***out,
                               size_t *count, struct dq_error *err);

/* For the calls that make a run: "partitions" are those of a backfill. */
DQ_CHECKED dq_status api_read_backfill(struct api_call *call, struct dq_error *err);

/* For the calls that need a schema: demands one, and sets the request's source and backfill. */
DQ_CHECKED dq_status api_complete_request(struct api_call *call, struct dq_error *err);

/* Opens the request's "history" into the context, if it names one. */
DQ_CHECKED dq_status api_open_history(struct api_call *call, enum history_mode mode,
                                      struct dq_error *err);

/* Sees a validation whose plan is built, before any row is read. */
typedef dq_status plan_watcher(struct api_call *call, struct validation *validation,
                               struct dq_error *err);

/* Validates and records as dqview_validate does, with results as for `validate`. `watch` may be
 * NULL. `*out` is left alone if the request is wrong. */
DQ_CHECKED dq_status api_validate(struct api_call *call, plan_watcher *watch, struct run **out,
                                  struct dq_error *err);
