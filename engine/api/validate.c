/* The calls that end in a run. */
#include "engine/api/handle.h"
#include "engine/run/kept.h"
#include "engine/run/quarantine_frame.h"
#include "model/base/version.h"

dq_status api_validate(struct api_call *call, plan_watcher *watch, struct run **out,
                       struct dq_error *err)
{
    const char *quarantine = api_text(call, "quarantine");
    DQ_TRY(api_complete_request(call, err));
    if (!call->frame && call->request.source.n_paths == 0)
        return dq_fail(err, "the request names no 'data' and no frame is given");
    if (!call->frame && quarantine)
        return dq_fail(err, "the request's 'quarantine' is for a frame");
    json_t *place = dq_json_member(call->keys, KEPT_IN);
    if (!call->frame && place)
        return dq_fail(err, "the request's '" KEPT_IN "' is for a frame");
    DQ_TRY(place ? kept_record(&call->arena, place, &place, err) : DQ_OK);
    DQ_TRY(api_open_history(call, HISTORY_CREATE, err));
    struct validation validation;
    dq_status rc = validation_begin(&validation, &call->request, &call->context, err);
    if (rc == DQ_OK && place)
        rc = dq_json_put(validation.run->extra, KEPT_IN, json_incref(place), err);
    if (rc == DQ_OK && watch)
        rc = watch(call, &validation, err);
    if (rc == DQ_OK)
        rc = validation_execute(&validation, err);
    if (rc == DQ_OK && quarantine)
        rc = quarantine_if_failed(&validation, quarantine, err);
    rc = validation_end(&validation, rc, out, err);
    return validate_record(&call->request, &call->context, *out, rc, err);
}

static dq_status call_validate(struct api_call *call, struct dq_error *err)
{
    struct run *run = NULL;
    dq_status rc = api_validate(call, NULL, &run, err);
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
    json_t *labels = dq_json_member(call->keys, "labels");
    run->status = RUN_ERROR;
    run_start_clock(run);
    run->version = DQVIEW_VERSION;
    run->asset = api_text(call, "asset");
    run->partition = api_text(call, "partition");
    run->error = api_text(call, "error");
    if (call->request.partitions)
        DQ_TRY(run_set_partitions(run, call->request.partitions, err));
    return labels && json_object_update(run->labels, labels) != 0 ? dq_no_memory(err) : DQ_OK;
}

static dq_status call_record_error(struct api_call *call, struct dq_error *err)
{
    if (!api_text(call, "asset") || !api_text(call, "error"))
        return dq_fail(err, "the request needs an 'asset' and an 'error'");
    DQ_TRY(api_read_backfill(call, err));
    DQ_TRY(api_open_history(call, HISTORY_CREATE, err));
    struct run *run = run_new();
    dq_status rc = run ? describe_error(call, run, err) : dq_no_memory(err);
    if (rc == DQ_OK)
        rc = validate_record(&(struct request){0}, &call->context, run, DQ_OK, err);
    return api_answer_run(call, run, rc, err);
}

enum dqview_status dqview_record_error(struct dqview *handle, const char *request)
{
    return api_run((struct api_call){.handle = handle}, request, call_record_error);
}

static dq_status call_record_kept(struct api_call *call, struct dq_error *err)
{
    json_t *place = NULL;
    DQ_TRY(kept_record(&call->arena, dq_json_member(call->keys, KEPT_IN), &place, err));
    DQ_TRY(api_open_history(call, HISTORY_WRITE, err));
    return history_set_extra(call->context.history,
                             json_integer_value(dq_json_member(call->keys, "run")), KEPT_IN, place,
                             err);
}

enum dqview_status dqview_record_kept(struct dqview *handle, const char *request)
{
    static const struct member members[] = {
        {.key = "history", .kind = MEMBER_TEXT, .required = true},
        {.key = "run", .kind = MEMBER_COUNT, .required = true},
        {.key = KEPT_IN, .kind = MEMBER_OBJECT, .required = true},
        {0},
    };
    return api_run((struct api_call){.handle = handle, .members = members}, request,
                   call_record_kept);
}
