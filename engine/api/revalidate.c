#include "engine/api/handle.h"
#include "engine/run/replay.h"
#include "model/base/members.h"
#include "model/run/options.h"

/* 'data' and 'outbox' are here to be refused with a reason. */
static const struct member members[] = {
    {.key = "history", .kind = MEMBER_TEXT},   {.key = "partitions", .kind = MEMBER_TEXTS},
    {.key = "failing", .kind = MEMBER_FLAG},   {.key = "all", .kind = MEMBER_FLAG},
    {.key = "from", .kind = MEMBER_TEXT},      {.key = "to", .kind = MEMBER_TEXT},
    {.key = "source", .kind = MEMBER_TEXT},    {.key = "recorded_schema", .kind = MEMBER_FLAG},
    {.key = "no_record", .kind = MEMBER_FLAG}, {.key = "data", .kind = MEMBER_TEXTS},
    {.key = "outbox", .kind = MEMBER_TEXT},    {0},
};

struct outcomes {
    json_t *runs;
    size_t n_failures;
    struct dq_error first_failure;
};

static dq_status add_outcome(void *context, const struct run_outcome *outcome, struct dq_error *err)
{
    struct outcomes *outcomes = context;
    struct run_outcome told = *outcome;
    if (!told.failure && told.run->status == RUN_INCOMPLETE)
        told.failure = told.run->error;
    if (told.failure && outcomes->n_failures++ == 0)
        outcomes->first_failure = outcome_describe_failure(&told);
    return outcome->run ? dq_json_push(outcomes->runs, run_to_json(outcome->run, RUN_WHOLE), err)
                        : DQ_OK;
}

/* To pass over an option such as `where` would answer another question than the one asked. */
static dq_status refuse_unused(const struct api_call *call, struct dq_error *err)
{
    const int used =
        OPTIONS_SCHEMA | OPTIONS_NAMES | OPTIONS_LENIENCE | OPTIONS_LABELS | OPTIONS_RESOURCES;
    for (const struct request_option *option = request_options; option->key; option++) {
        if (!(option->group & used) && dq_json_member(call->keys, option->key))
            return dq_fail(err, "the request: '%s' comes from each partition's record",
                           option->key);
    }
    if (dq_json_member(call->keys, "data"))
        return dq_fail(err, "the request: other 'data' is named with 'source'");
    if (call->context.outbox)
        return dq_fail(err, "the request: a recorded partition's run goes to no 'outbox'");
    if (call->request.partition && dq_json_member(call->keys, "partitions"))
        return dq_fail(err, "the request has both 'partition' and 'partitions'");
    return DQ_OK;
}

static dq_status choose(struct api_call *call, struct replay_targets *out, struct dq_error *err)
{
    struct replay_choice choice = {
        .range = {call->request.asset, api_text(call, "from"), api_text(call, "to")},
        .named = &call->request.partition,
        .n_named = 1,
        .all = member_flag(call->keys, "all", false),
        .failing = member_flag(call->keys, "failing", false),
    };
    if (!call->request.partition) {
        const char **named = NULL;
        DQ_TRY(api_texts(call, "partitions", &named, &choice.n_named, err));
        choice.named = named;
    }
    return replay_choose(call->context.history, &call->arena, &choice, out, err);
}

static dq_status call_revalidate(struct api_call *call, struct dq_error *err)
{
    if (!api_text(call, "history") || !call->request.asset)
        return dq_fail(err, "the request needs a 'history' and an 'asset'");
    DQ_TRY(refuse_unused(call, err));
    struct outcomes outcomes = {.runs = arena_keep(&call->arena, json_array())};
    struct replay replay = {.source = api_text(call, "source"),
                            .changes = call->request,
                            .recorded_schema = member_flag(call->keys, "recorded_schema", false),
                            .unrecorded = member_flag(call->keys, "no_record", false),
                            .listener = {add_outcome, &outcomes}};
    struct replay_targets targets;
    DQ_TRY(api_open_history(call, replay.unrecorded ? HISTORY_READ : HISTORY_WRITE, err));
    DQ_TRY(choose(call, &targets, err));
    replay.context = call->context;
    dq_status rc = replay_run(&replay, targets, err);
    if (rc == DQ_OK || rc == DQ_CANCELLED)
        DQ_TRY(api_answer(call, json_incref(outcomes.runs), err));
    if (rc != DQ_OK || outcomes.n_failures == 0)
        return rc;
    *err = outcomes.first_failure;
    if (outcomes.n_failures > 1)
        dq_error_prefix(err, "%zu partitions could not run; the first", outcomes.n_failures);
    return DQ_INVALID;
}

enum dqview_status dqview_revalidate(struct dqview *handle, const char *request)
{
    struct api_call call = {.handle = handle, .members = members, .takes_options = true};
    return api_run(call, request, call_revalidate);
}
