/* The inside of the public API: a handle, and one call on it. */
#pragma once

#include "engine/dqview.h"
#include "engine/run/validate.h"

struct dqview {
    struct progress progress;
    struct buffer answer;
    struct dq_error error;
};

struct api_call {
    struct dqview *handle;
    struct arena arena; /* freed when the call ends */
    const json_t *request;
    struct ArrowArrayStream *frame; /* may be NULL */
    void *arguments;                /* the public function's further ones */
};

typedef dq_status api_function(struct api_call *call, struct dq_error *err);

/* Parses and checks the request, runs `function`, and releases the call's frame if that did not
 * take it over. `call` needs only its handle, frame and arguments. */
enum dqview_status api_run(struct api_call call, const char *request, api_function *function);

/* Makes `json`, which it takes over, the call's answer. NULL means that memory ran out. */
DQ_CHECKED dq_status api_answer(struct api_call *call, json_t *json, struct dq_error *err);

/* The run, if there is one, becomes the answer and is freed. Returns `rc`, the status so far. */
DQ_CHECKED dq_status api_answer_run(struct api_call *call, struct run *run, dq_status rc,
                                    struct dq_error *err);

/* Refuses an unknown key, and a value of the wrong kind. */
DQ_CHECKED dq_status api_check_request(const json_t *request, struct dq_error *err);

/* The text under one of the request's keys, or NULL. */
const char *api_text(const struct api_call *call, const char *key);

/* Fills in all of `out` but its history, from the request's keys. It borrows from the call. */
DQ_CHECKED dq_status api_read_request(struct api_call *call, struct validate_request *out,
                                      struct dq_error *err);

/* Opens or creates the request's "history"; `*out` stays NULL if it names none. */
DQ_CHECKED dq_status api_open_history(struct api_call *call, struct history **out,
                                      struct dq_error *err);
