/* The calls that only read a history. */
#include "engine/api/handle.h"
#include "engine/workflows/gate.h"
#include "engine/workflows/status.h"
#include "model/base/members.h"

static const struct member gate_members[] = {
    {.key = "history", .kind = MEMBER_TEXT, .required = true},
    {.key = "asset", .kind = MEMBER_TEXT, .required = true},
    {.key = "from", .kind = MEMBER_TEXT},
    {.key = "to", .kind = MEMBER_TEXT},
    {.key = "every", .kind = MEMBER_TEXT},
    {.key = "anomalies", .kind = MEMBER_FLAG},
    {0},
};

static const struct member incidents_members[] = {
    {.key = "history", .kind = MEMBER_TEXT, .required = true},
    {.key = "asset", .kind = MEMBER_TEXT},
    {.key = "waived", .kind = MEMBER_FLAG},
    {.key = "anomalies", .kind = MEMBER_FLAG},
    {0},
};

static dq_status call_gate(struct api_call *call, struct dq_error *err)
{
    struct gate_request request = {
        .range = {api_text(call, "asset"), api_text(call, "from"), api_text(call, "to")},
        .every = api_text(call, "every"),
        .anomalies_block = member_flag(call->keys, "anomalies", false)};
    struct gate_verdict verdict;
    DQ_TRY(api_open_history(call, HISTORY_READ, err));
    DQ_TRY(gate_check(call->context.history, &call->arena, &request, call->context.progress,
                      &verdict, err));
    return api_answer(call, gate_verdict_to_json(&verdict), err);
}

enum dqview_status dqview_gate(struct dqview *handle, const char *request)
{
    return api_run((struct api_call){.handle = handle, .members = gate_members}, request,
                   call_gate);
}

static dq_status call_incidents(struct api_call *call, struct dq_error *err)
{
    struct status_request request = {.asset = api_text(call, "asset"),
                                     .with_waived = member_flag(call->keys, "waived", false),
                                     .anomalies_fail = member_flag(call->keys, "anomalies", false)};
    struct status_report report;
    DQ_TRY(api_open_history(call, HISTORY_READ, err));
    DQ_TRY(status_check(call->context.history, &call->arena, &request, &report, err));
    return api_answer(call, status_report_to_json(&report), err);
}

enum dqview_status dqview_incidents(struct dqview *handle, const char *request)
{
    return api_run((struct api_call){.handle = handle, .members = incidents_members}, request,
                   call_incidents);
}
