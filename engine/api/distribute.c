/* The calls for a partition whose rows are spread over processes. */
#include "engine/api/handle.h"
#include "engine/api/shuffles.h"
#include "engine/execute/share.h"
#include "engine/run/kept.h"
#include "model/base/members.h"

/* One call's work, once the frame's plan is built. */
struct share_step {
    struct api_call *call;
    struct validation validation;
    struct key_set watched;
    json_t *kept_in; /* optional */
};

typedef dq_status step_function(struct share_step *step, struct dq_error *err);

struct tallies {
    const struct dqview_tally *items;
    size_t count;
};

static dq_status read_watched(struct share_step *step, struct dq_error *err)
{
    const json_t *keys = dq_json_member(dq_json_member(step->call->keys, "watched"), "keys");
    struct key_set *watched = &step->watched;
    if (json_array_size(keys) == 0)
        return DQ_OK;
    if (!(watched->keys = ARENA_NEW(&step->call->arena, const char *, json_array_size(keys))))
        return dq_no_memory(err);
    for (; watched->count < json_array_size(keys); watched->count++)
        watched->keys[watched->count] = dq_json_text(json_array_get(keys, watched->count));
    key_set_normalize(watched);
    return DQ_OK;
}

static dq_status read_step(struct share_step *step, struct dq_error *err)
{
    if (!step->call->frame)
        return dq_fail(err, "no frame is given");
    if (filter_is_set(&step->call->request.filter))
        return dq_fail(err, "'where' and 'keep_latest' cannot be distributed; filter the frame");
    if (api_text(step->call, "quarantine"))
        return dq_fail(err, "'quarantine' cannot be distributed: no process has all the rows");
    json_t *place = dq_json_member(step->call->keys, KEPT_IN);
    DQ_TRY(place ? kept_record(&step->call->arena, place, &step->kept_in, err) : DQ_OK);
    DQ_TRY(api_complete_request(step->call, err));
    return read_watched(step, err);
}

/* Every process takes the secret that dqview_distribute found, and none looks for its own. */
static dq_status adopt_secret(struct share_step *step, struct dq_error *err)
{
    struct validation *validation = &step->validation;
    const char *secret = member_text(dq_json_member(step->call->keys, "watched"), "secret");
    if (!validation->plan->reads_rows || !plan_key_is_sensitive(validation->plan))
        return DQ_OK;
    if (!secret)
        return run_add_note(validation->run, err,
                            KEYS_LACK_SECRET " on the driver; name one in $DQVIEW_SECRET_FILE");
    validation->plan->secret = &validation->secret;
    return secret_import(secret, &validation->secret, err);
}

/* `*run` is as for validate_unrecorded. */
static dq_status take_step(struct share_step *step, step_function *function, struct run **run,
                           struct dq_error *err)
{
    dq_status rc =
        validation_begin(&step->validation, &step->call->request, &step->call->context, err);
    step->validation.execute.watched = step->watched.count > 0 ? &step->watched : NULL;
    if (rc == DQ_OK)
        rc = function(step, err);
    return validation_end(&step->validation, rc, run, err);
}

/* For the steps whose answer is not a run. */
static dq_status answer_with_step(struct api_call *call, step_function *function,
                                  struct dq_error *err)
{
    struct share_step step = {.call = call};
    struct run *run = NULL;
    DQ_TRY(read_step(&step, err));
    dq_status rc = take_step(&step, function, &run, err);
    run_free(run);
    if (rc != DQ_OK)
        buffer_free(&call->handle->answer);
    return rc;
}

static dq_status distribute(struct share_step *step, struct dq_error *err)
{
    struct validation *validation = &step->validation;
    DQ_TRY(validation_prepare_keys(validation, err));
    json_t *keys = arena_keep(&step->call->arena, json_array());
    for (size_t i = 0; i < validation->watched.count; i++)
        DQ_TRY(dq_json_push(keys, dq_json_from_text(validation->watched.keys[i]), err));
    json_t *watched =
        arena_keep(&step->call->arena, json_pack("{sO sI}", "keys", keys, "through",
                                                 (json_int_t)validation->run->watched_through));
    if (validation->plan->secret) {
        struct buffer secret = {0};
        secret_export(&secret, validation->plan->secret);
        DQ_TRY(dq_json_put(watched, "secret", dq_json_from_buffer(&secret), err));
    }
    return api_answer(
        step->call,
        json_pack("{so sO}", "shuffles", shuffles_list(validation->plan), "watched", watched), err);
}

static dq_status call_distribute(struct api_call *call, struct dq_error *err)
{
    DQ_TRY(api_open_history(call, HISTORY_CREATE, err));
    return answer_with_step(call, distribute, err);
}

enum dqview_status dqview_distribute(struct dqview *handle, const char *request,
                                     struct ArrowArrayStream *frame)
{
    return api_run((struct api_call){.handle = handle, .frame = frame}, request, call_distribute);
}

static dq_status select_rules(struct share_step *step, struct plan *plan, struct shuffled_rows *out,
                              struct dq_error *err)
{
    if (!step->validation.plan->reads_rows)
        return dq_fail(err, "no rows are read at depth 'schema'");
    *out = (struct shuffled_rows){plan, step->validation.source, step->validation.execute};
    out->options.watched = NULL;
    return shuffle_plan(&step->call->arena, step->validation.plan,
                        dq_json_member(step->call->keys, "rules"), plan, err);
}

static dq_status route(struct share_step *step, struct dq_error *err)
{
    struct plan plan;
    struct shuffled_rows rows;
    DQ_TRY(select_rules(step, &plan, &rows, err));
    return shuffle_routes(&step->call->arena, &rows, &step->call->handle->answer, err);
}

static dq_status call_route(struct api_call *call, struct dq_error *err)
{
    return answer_with_step(call, route, err);
}

enum dqview_status dqview_route(struct dqview *handle, const char *request,
                                struct ArrowArrayStream *frame)
{
    return api_run((struct api_call){.handle = handle, .frame = frame}, request, call_route);
}

static dq_status judge_shuffled(struct share_step *step, struct dq_error *err)
{
    struct plan plan;
    struct shuffled_rows rows;
    DQ_TRY(select_rules(step, &plan, &rows, err));
    return shuffle_verdicts(&rows, step->validation.run, &step->call->handle->answer, err);
}

static dq_status call_verdicts(struct api_call *call, struct dq_error *err)
{
    return answer_with_step(call, judge_shuffled, err);
}

enum dqview_status dqview_verdicts(struct dqview *handle, const char *request,
                                   struct ArrowArrayStream *frame)
{
    return api_run((struct api_call){.handle = handle, .frame = frame}, request, call_verdicts);
}

static dq_status judge_share(struct share_step *step, struct dq_error *err)
{
    const json_t *number = dq_json_member(step->call->keys, "share");
    if (!number)
        return dq_fail(err, "the request needs the number of its 'share'");
    DQ_TRY(adopt_secret(step, err));
    return share_execute(step->validation.plan, step->validation.source, &step->validation.execute,
                         (uint32_t)json_integer_value(number), &step->call->handle->answer, err);
}

static dq_status call_share(struct api_call *call, struct dq_error *err)
{
    return answer_with_step(call, judge_share, err);
}

enum dqview_status dqview_share(struct dqview *handle, const char *request,
                                struct ArrowArrayStream *frame)
{
    return api_run((struct api_call){.handle = handle, .frame = frame}, request, call_share);
}

static dq_status merge(struct share_step *step, struct dq_error *err)
{
    const struct tallies *tallies = step->call->arguments;
    const json_t *watched = dq_json_member(step->call->keys, "watched");
    struct share_merger *merger = NULL;
    struct run *run = step->validation.run;
    run->watched_through = json_integer_value(dq_json_member(watched, "through"));
    if (step->kept_in)
        DQ_TRY(dq_json_put(run->extra, KEPT_IN, json_incref(step->kept_in), err));
    DQ_TRY(adopt_secret(step, err));
    DQ_TRY(validation_follow(&step->validation, err));
    dq_status rc = share_merger_new(step->validation.plan, &step->validation.execute, &merger, err);
    for (size_t i = 0; rc == DQ_OK && i < tallies->count; i++)
        rc = share_merger_add(merger,
                              (struct bytes){tallies->items[i].data, tallies->items[i].size}, err);
    if (rc == DQ_OK)
        rc = share_merger_finish(merger, run, err);
    share_merger_free(merger);
    return rc;
}

static dq_status call_merge(struct api_call *call, struct dq_error *err)
{
    struct share_step step = {.call = call};
    struct run *run = NULL;
    DQ_TRY(read_step(&step, err));
    DQ_TRY(api_open_history(call, HISTORY_CREATE, err));
    dq_status rc = take_step(&step, merge, &run, err);
    rc = validate_record(&call->request, &call->context, run, rc, err);
    return api_answer_run(call, run, rc, err);
}

enum dqview_status dqview_merge(struct dqview *handle, const char *request,
                                struct ArrowArrayStream *frame, const struct dqview_tally *tallies,
                                size_t count)
{
    struct api_call call = {
        .handle = handle, .frame = frame, .arguments = &(struct tallies){tallies, count}};
    return api_run(call, request, call_merge);
}
