#include "engine/run/provenance.h"

#include "engine/io/files.h"

static dq_status record_paths(const struct source_request *source, struct run *run,
                              struct dq_error *err)
{
    if (!source_can_be_read_again(source))
        return DQ_OK;
    run->source.paths = arena_keep(&run->arena, json_array());
    for (size_t i = 0; i < source->n_paths; i++) {
        const char *absolute = NULL;
        DQ_TRY(path_absolute(&run->arena, NULL, source->paths[i], &absolute, err));
        if (json_array_append_new(run->source.paths, dq_json_from_text(absolute)) != 0)
            return dq_no_memory(err);
    }
    return DQ_OK;
}

dq_status provenance_record(const struct validate_request *request, struct run *run,
                            struct dq_error *err)
{
    const struct source_request *source = &request->source;
    const struct plan_options *plan = &request->plan;
    json_t *reader = run->source.options = arena_keep(&run->arena, json_object());
    const json_t *latest = request->filter.keep_latest;
    bool tagged = json_array_size(plan->tags) > 0;
    if (!reader || !dq_json_put_text(reader, "table", source->table) ||
        !dq_json_put_text(reader, "query", source->query) ||
        !dq_json_put_text(reader, "delimiter", source->delimiter) ||
        !dq_json_put_text(reader, "encoding", source->encoding) ||
        !dq_json_put_text(run->options, "dialect", request->dialect) ||
        !dq_json_put_text(run->options, "where", request->filter.where) ||
        (latest && json_object_set_new(run->options, "keep_latest", json_deep_copy(latest))) ||
        !dq_json_put_text(run->options, "depth", plan->structure_only ? "schema" : NULL) ||
        !dq_json_put_text(run->options, "tag_mode",
                          !tagged          ? NULL
                          : plan->all_tags ? "all"
                                           : "any") ||
        (tagged && json_object_set_new(run->options, "tags", json_deep_copy(plan->tags))) ||
        (plan->cast && json_object_set_new(run->options, "cast", json_true())))
        return dq_no_memory(err);
    if (request->schema_path)
        DQ_TRY(path_absolute(&run->arena, NULL, request->schema_path, &run->schema_path, err));
    return record_paths(source, run, err);
}

dq_status provenance_source(struct arena *arena, const struct source_record *record,
                            struct source_request *out, struct dq_error *err)
{
    size_t count = json_array_size(record->paths);
    const char **paths = ARENA_NEW(arena, const char *, count);
    if (!paths)
        return dq_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        paths[i] = dq_json_text(json_array_get(record->paths, i));
        if (!paths[i] || paths[i][0] != '/')
            return dq_fail(err, "the recorded source is not an absolute path");
    }
    *out = (struct source_request){
        .paths = paths,
        .n_paths = count,
        .table = dq_json_text(dq_json_member(record->options, "table")),
        .query = dq_json_text(dq_json_member(record->options, "query")),
        .delimiter = dq_json_text(dq_json_member(record->options, "delimiter")),
        .encoding = dq_json_text(dq_json_member(record->options, "encoding")),
    };
    return DQ_OK;
}

struct row_filter provenance_filter(const struct run *run)
{
    return (struct row_filter){dq_json_text(dq_json_member(run->options, "where")),
                               dq_json_member(run->options, "keep_latest")};
}

dq_status source_check(const struct source_record *source, struct progress *progress,
                       enum source_state *out, struct dq_error *err)
{
    *out = SOURCE_NONE;
    if (json_array_size(source->paths) == 0)
        return DQ_OK;
    struct arena arena = {0};
    struct source_request request;
    struct fingerprint now = {0};
    dq_status rc = provenance_source(&arena, source, &request, err);
    request.progress = progress;
    if (rc == DQ_OK)
        rc = source_fingerprint(&request, &now, err);
    arena_free(&arena);
    if (rc != DQ_OK)
        *out = SOURCE_UNREACHABLE;
    else
        *out =
            source->hash && strcmp(source->hash, now.hash) == 0 ? SOURCE_UNCHANGED : SOURCE_CHANGED;
    return rc == DQ_CANCELLED || rc == DQ_NO_MEMORY ? rc : DQ_OK;
}
