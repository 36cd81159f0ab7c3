/* A request's JSON as the engine's structs. */
#include "engine/api/handle.h"
#include "engine/sources/pattern.h"
#include "engine/workflows/backlog.h"
#include "model/base/members.h"
#include "model/run/options.h"

/* What the calls take beside the options of a request. */
static const struct member call_members[] = {
    {.key = "data", .kind = MEMBER_TEXTS},
    {.key = "history", .kind = MEMBER_TEXT},
    {.key = "quarantine", .kind = MEMBER_TEXT},
    {.key = "error", .kind = MEMBER_TEXT},
    {.key = "rule_packs", .kind = MEMBER_TEXTS},
    {.key = "project", .kind = MEMBER_TEXT},
    {.key = "rules", .kind = MEMBER_TEXTS},
    {.key = "share", .kind = MEMBER_COUNT},
    {.key = "watched", .kind = MEMBER_OBJECT},
    {.key = "partitions", .kind = MEMBER_TEXTS},
    {.key = "outbox", .kind = MEMBER_TEXT},
    {.key = "kept_in", .kind = MEMBER_OBJECT},
    {0},
};

static const struct member watched_members[] = {
    {.key = "keys", .kind = MEMBER_TEXTS, .required = true},
    {.key = "through", .kind = MEMBER_COUNT, .required = true},
    {.key = "secret", .kind = MEMBER_TEXT},
    {0},
};

dq_status api_read_keys(struct api_call *call, struct dq_error *err)
{
    if (call->members && !call->takes_options)
        return members_check(call->keys, call->members, NULL, err);
    const json_t *options = options_keys(&call->arena, OPTIONS_PUBLIC);
    const json_t *watched = dq_json_member(call->keys, "watched");
    const struct member *members = call->members ? call->members : call_members;
    DQ_TRY(options ? members_check(call->keys, members, options, err) : dq_no_memory(err));
    if (watched && members_check(watched, watched_members, NULL, err) != DQ_OK)
        return dq_fail(err, "'watched' must be what dqview_distribute answered");
    if (json_integer_value(dq_json_member(call->keys, "share")) > UINT32_MAX)
        return dq_fail(err, "'share' must be a whole number below 2^32");
    call->context.outbox = api_text(call, "outbox");
    DQ_TRY(options_read(call->keys, OPTIONS_PUBLIC, &call->request, err));
    return request_check(&call->request, err);
}

const char *api_text(const struct api_call *call, const char *key)
{
    return member_text(call->keys, key);
}

dq_status api_texts(struct api_call *call, const char *key, const char ***out, size_t *count,
                    struct dq_error *err)
{
    const json_t *texts = dq_json_member(call->keys, key);
    *count = json_array_size(texts);
    if (!(*out = ARENA_NEW(&call->arena, const char *, *count)))
        return dq_no_memory(err);
    for (size_t i = 0; i < *count; i++)
        (*out)[i] = dq_json_text(json_array_get(texts, i));
    return DQ_OK;
}

static dq_status read_data(struct api_call *call, struct dq_error *err)
{
    struct request *request = &call->request;
    struct location *source = &request->source;
    const char **paths = NULL;
    DQ_TRY(api_texts(call, "data", &paths, &source->n_paths, err));
    source->paths = paths;
    source->is_named_now = true;
    if (!backlog_is_asked(request))
        return DQ_OK;
    if (!request->partition)
        return dq_fail(err, "the path holds {partition}, so it needs the option 'partition'");
    return pattern_fill(&call->arena, request, err);
}

dq_status api_read_backfill(struct api_call *call, struct dq_error *err)
{
    call->request.partitions = dq_json_member(call->keys, "partitions");
    return request_check(&call->request, err);
}

dq_status api_complete_request(struct api_call *call, struct dq_error *err)
{
    struct request *request = &call->request;
    if (!request->schema && !request->schema_path)
        return dq_fail(err, "the request has neither 'schema' nor 'schema_path'");
    if (dq_json_member(call->keys, "data") && call->frame)
        return dq_fail(err, "the request names 'data' and a frame is given too");
    DQ_TRY(read_data(call, err));
    request->source.stream = call->frame;
    return api_read_backfill(call, err);
}

dq_status api_open_history(struct api_call *call, enum history_mode mode, struct dq_error *err)
{
    const char *path = api_text(call, "history");
    struct run_context *context = &call->context;
    return path ? history_open_cancellable(path, mode, &context->progress->cancel,
                                           &context->history, err)
                : DQ_OK;
}
