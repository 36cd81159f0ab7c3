/* The calls that end in a run. */
#include <time.h>

#include "engine/api/handle.h"
#include "engine/run/quarantine_frame.h"
#include "model/base/version.h"

static dq_status validate_and_quarantine(const struct validate_request *request, const char *path,
                                         struct run **out, struct dq_error *err)
{
    struct validation validation;
    dq_status rc = validation_begin(&validation, request, err);
    if (rc == DQ_OK)
        rc = validation_execute(&validation, request, err);
    if (rc == DQ_OK && path)
        rc = quarantine_if_failed(&validation, request, path, err);
    return validation_end(&validation, rc, out, err);
}

static dq_status call_validate(struct api_call *call, struct dq_error *err)
{
    struct validate_request request;
    const char *quarantine = api_text(call, "quarantine");
    DQ_TRY(api_read_request(call, &request, err));
    if (!call->frame && request.source.n_paths == 0)
        return dq_fail(err, "the request names no 'data' and no frame is given");
    if (!call->frame && quarantine)
        return dq_fail(err, "the request's 'quarantine' is for a frame");
    DQ_TRY(api_open_history(call, &request.history, err));
    struct run *run = NULL;
    dq_status rc = validate_and_quarantine(&request, quarantine, &run, err);
    rc = validate_record(&request, run, rc, err);
    history_close(request.history);
    return api_answer_run(call, run, rc, err);
}

enum dqview_status dqview_validate(struct dqview *handle, const char *request,
                                   struct ArrowArrayStream *frame)
{
    return api_run((struct api_call){.handle = handle, .frame = frame}, request, call_validate);
}

/* The run borrows its texts from the call. */
static dq_status describe_error(struct api_call *call, struct run *run, struct dq_error *err)
{
    json_t *labels = dq_json_member(call->request, "labels");
    run->status = RUN_ERROR;
    run->time = time(NULL);
    run->version = DQVIEW_VERSION;
    run->asset = api_text(call, "asset");
    run->partition = api_text(call, "partition");
    run->error = api_text(call, "error");
    return labels && json_object_update(run->labels, labels) != 0 ? dq_no_memory(err) : DQ_OK;
}

static dq_status call_record_error(struct api_call *call, struct dq_error *err)
{
    struct validate_request request = {0};
    if (!api_text(call, "asset") || !api_text(call, "error"))
        return dq_fail(err, "the request needs an 'asset' and an 'error'");
    DQ_TRY(api_open_history(call, &request.history, err));
    struct run *run = run_new();
    dq_status rc = run ? describe_error(call, run, err) : dq_no_memory(err);
    if (rc == DQ_OK)
        rc = validate_record(&request, run, DQ_OK, err);
    history_close(request.history);
    return api_answer_run(call, run, rc, err);
}

enum dqview_status dqview_record_error(struct dqview *handle, const char *request)
{
    return api_run((struct api_call){.handle = handle}, request, call_record_error);
}
