/* A request's JSON as the engine's structs. */
#include "engine/api/handle.h"
#include "model/base/nearest.h"

static bool is_flag(const json_t *json)
{
    return json_is_boolean(json);
}

static bool is_count(const json_t *json)
{
    return json_is_integer(json) && json_integer_value(json) >= 0;
}

static bool is_object(const json_t *json)
{
    return json_is_object(json);
}

static bool is_texts(const json_t *json)
{
    for (size_t i = 0; i < json_array_size(json); i++) {
        if (!dq_json_is_text(json_array_get(json, i)))
            return false;
    }
    return json_is_array(json);
}

static bool is_labels(const json_t *json)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach ((json_t *)json, key, value) {
        if (!dq_json_is_text(value))
            return false;
    }
    return json_is_object(json);
}

static bool is_depth(const json_t *json)
{
    return dq_json_is_word(json, "schema") || dq_json_is_word(json, "data");
}

static bool is_tag_mode(const json_t *json)
{
    return dq_json_is_word(json, "any") || dq_json_is_word(json, "all");
}

static bool is_share_number(const json_t *json)
{
    return is_count(json) && json_integer_value(json) <= UINT32_MAX;
}

static bool is_watched(const json_t *json)
{
    return is_texts(dq_json_member(json, "keys")) && is_count(dq_json_member(json, "through"));
}

static const struct request_key {
    const char *name, *expected;
    bool (*accepts)(const json_t *json);
} request_keys[] = {
    {"data", "an array of paths", is_texts},
    {"table", "text", dq_json_is_text},
    {"delimiter", "text", dq_json_is_text},
    {"encoding", "text", dq_json_is_text},
    {"schema", "an object", is_object},
    {"schema_path", "text", dq_json_is_text},
    {"dialect", "text", dq_json_is_text},
    {"history", "text", dq_json_is_text},
    {"asset", "text", dq_json_is_text},
    {"partition", "text", dq_json_is_text},
    {"labels", "an object of texts", is_labels},
    {"notes", "an array of texts", is_texts},
    {"metadata", "an object", is_object},
    {"replace", "true or false", is_flag},
    {"cast", "true or false", is_flag},
    {"depth", "\"schema\" or \"data\"", is_depth},
    {"tags", "an array of texts", is_texts},
    {"tag_mode", "\"any\" or \"all\"", is_tag_mode},
    {"supplied", "an object", is_object},
    {"threads", "a whole number", is_count},
    {"memory", "a number of bytes", is_count},
    {"quarantine", "text", dq_json_is_text},
    {"error", "text", dq_json_is_text},
    {"rule_packs", "an array of paths", is_texts},
    {"project", "text", dq_json_is_text},
    {"rules", "an array of rule ids", is_texts},
    {"share", "a whole number below 2^32", is_share_number},
    {"watched", "what dqview_distribute answered", is_watched},
};

static dq_status check_key(const char *name, const json_t *value, struct dq_error *err)
{
    for (size_t i = 0; i < DQ_COUNT(request_keys); i++) {
        if (strcmp(request_keys[i].name, name) != 0)
            continue;
        if (json_is_null(value) || request_keys[i].accepts(value))
            return DQ_OK;
        return dq_fail(err, "the request's '%s' must be %s", name, request_keys[i].expected);
    }
    struct nearest nearest = {.typed = name};
    for (size_t i = 0; i < DQ_COUNT(request_keys); i++)
        nearest_offer(&nearest, request_keys[i].name);
    return nearest_fail(&nearest, "key of a request", err);
}

dq_status api_check_request(const json_t *request, struct dq_error *err)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach ((json_t *)request, key, value) {
        DQ_TRY(check_key(key, value, err));
    }
    return json_is_object(request) ? DQ_OK : dq_fail(err, "the request is not a JSON object");
}

const char *api_text(const struct api_call *call, const char *key)
{
    return dq_json_text(dq_json_member(call->request, key));
}

static dq_status read_source(struct api_call *call, struct source_request *out,
                             struct dq_error *err)
{
    const json_t *data = dq_json_member(call->request, "data");
    const char **paths = ARENA_NEW(&call->arena, const char *, json_array_size(data));
    if (!paths)
        return dq_no_memory(err);
    for (size_t i = 0; i < json_array_size(data); i++)
        paths[i] = dq_json_text(json_array_get(data, i));
    if (data && call->frame)
        return dq_fail(err, "the request names 'data' and a frame is given too");
    *out = (struct source_request){.paths = paths,
                                   .n_paths = json_array_size(data),
                                   .stream = call->frame,
                                   .table = api_text(call, "table"),
                                   .delimiter = api_text(call, "delimiter"),
                                   .encoding = api_text(call, "encoding")};
    return DQ_OK;
}

dq_status api_read_request(struct api_call *call, struct validate_request *out,
                           struct dq_error *err)
{
    const json_t *request = call->request;
    *out = (struct validate_request){
        .schema = dq_json_member(request, "schema"),
        .schema_path = api_text(call, "schema_path"),
        .dialect = api_text(call, "dialect"),
        .asset = api_text(call, "asset"),
        .partition = api_text(call, "partition"),
        .labels = dq_json_member(request, "labels"),
        .notes = dq_json_member(request, "notes"),
        .metadata = dq_json_member(request, "metadata"),
        .replace = json_is_true(dq_json_member(request, "replace")),
        .plan = {.cast = json_is_true(dq_json_member(request, "cast")),
                 .structure_only = dq_json_is_word(dq_json_member(request, "depth"), "schema"),
                 .tags = dq_json_member(request, "tags"),
                 .all_tags = dq_json_is_word(dq_json_member(request, "tag_mode"), "all"),
                 .supplied = dq_json_member(request, "supplied")},
        .execute = {.threads = (size_t)json_integer_value(dq_json_member(request, "threads")),
                    .memory = (size_t)json_integer_value(dq_json_member(request, "memory")),
                    .progress = &call->handle->progress},
    };
    if (!out->schema && !out->schema_path)
        return dq_fail(err, "the request has neither 'schema' nor 'schema_path'");
    return read_source(call, &out->source, err);
}

dq_status api_open_history(struct api_call *call, struct history **out, struct dq_error *err)
{
    const char *path = api_text(call, "history");
    return path ? history_open_cancellable(path, HISTORY_CREATE, &call->handle->progress.cancel,
                                           out, err)
                : DQ_OK;
}
