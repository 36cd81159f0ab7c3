#include "engine/api/handle.h"

#include <stdlib.h>

#include "engine/batch/arrow_abi.h"
#include "model/base/version.h"

_Static_assert((int)DQVIEW_INVALID == DQ_INVALID && (int)DQVIEW_IO == DQ_IO &&
                   (int)DQVIEW_NO_MEMORY == DQ_NO_MEMORY && (int)DQVIEW_CANCELLED == DQ_CANCELLED,
               "the public statuses are the engine's");

const char *dqview_version(void)
{
    return DQVIEW_VERSION;
}

struct dqview *dqview_new(void)
{
    return calloc(1, sizeof(struct dqview));
}

void dqview_free(struct dqview *handle)
{
    if (handle)
        buffer_free(&handle->answer);
    free(handle);
}

const char *dqview_answer(const struct dqview *handle, size_t *size)
{
    if (size)
        *size = handle->answer.size;
    return handle->answer.data;
}

const char *dqview_error(const struct dqview *handle)
{
    return handle->error.message;
}

void dqview_cancel(struct dqview *handle)
{
    handle->progress.cancel = true;
}

int64_t dqview_rows_judged(const struct dqview *handle)
{
    return handle->progress.rows;
}

static dq_status parse_request(struct api_call *call, const char *text, struct dq_error *err)
{
    json_t *request = NULL;
    dq_status rc = dq_json_parse(bytes_of(text ? text : "{}"), &request, err);
    if (rc == DQ_OK)
        rc = (call->keys = arena_keep(&call->arena, request)) ? api_read_keys(call, err)
                                                              : dq_no_memory(err);
    if (rc != DQ_OK)
        dq_error_prefix(err, "the request");
    return rc;
}

enum dqview_status api_run(struct api_call call, const char *request, api_function *function)
{
    struct dqview *handle = call.handle;
    call.context.progress = &handle->progress;
    handle->progress.rows = handle->progress.done = handle->progress.total = 0;
    /* The request may be the last answer, so that is freed only once it has been parsed. */
    dq_status rc = parse_request(&call, request, &handle->error);
    buffer_free(&handle->answer);
    if (rc == DQ_OK)
        rc = progress_check(&handle->progress, &handle->error);
    if (rc == DQ_OK)
        rc = function(&call, &handle->error);
    if (call.frame && call.frame->release)
        call.frame->release(call.frame);
    history_close(call.context.history);
    arena_free(&call.arena);
    handle->progress.cancel = false;
    buffer_text(&handle->answer);
    if (rc == DQ_OK)
        handle->error.message[0] = '\0';
    return (enum dqview_status)rc;
}

dq_status api_answer(struct api_call *call, json_t *json, struct dq_error *err)
{
    struct buffer *answer = &call->handle->answer;
    answer->failed = !json;
    dq_json_write(answer, json, DQ_JSON_COMPACT);
    json_decref(json);
    if (!answer->failed)
        return DQ_OK;
    buffer_free(answer);
    return dq_no_memory(err);
}

dq_status api_answer_run(struct api_call *call, struct run *run, dq_status rc, struct dq_error *err)
{
    dq_status answered = run ? api_answer(call, run_to_json(run, RUN_WHOLE), err) : DQ_OK;
    if (answered == DQ_OK && rc == DQ_OK && run && run->status == RUN_INCOMPLETE)
        rc = dq_fail(err, "%s", run->error);
    run_free(run);
    return answered == DQ_OK ? rc : answered;
}
