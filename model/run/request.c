#include "model/run/request.h"

#include "model/base/members.h"
#include "model/base/url.h"
#include "model/run/options.h"

static dq_status check_keep_latest(const json_t *keep_latest, struct dq_error *err)
{
    static const struct member members[] = {{.key = "key", .kind = MEMBER_TEXTS, .required = true},
                                            {.key = "by", .kind = MEMBER_TEXT, .required = true},
                                            {0}};
    dq_status rc = members_check(keep_latest, members, NULL, err);
    if (rc == DQ_OK && json_array_size(dq_json_member(keep_latest, "key")) == 0)
        rc = dq_fail(err, "'key' names no column");
    if (rc != DQ_OK)
        dq_error_prefix(err, "keep_latest");
    return rc;
}

static dq_status check_partitions(const struct request *request, struct dq_error *err)
{
    size_t count = json_array_size(request->partitions);
    if (request->partition)
        return dq_fail(err,
                       "the option 'partition' and the option 'partitions' contradict each other");
    if (count == 0)
        return dq_fail(err, "the option 'partitions' names no partition");
    json_t *seen = json_object();
    dq_status rc = DQ_OK;
    for (size_t i = 0; rc == DQ_OK && i < count; i++) {
        const char *label = dq_json_text(json_array_get(request->partitions, i));
        rc = json_object_get(seen, label)
                 ? dq_fail(err, "the option 'partitions' names '%s' twice", label)
                 : dq_json_put(seen, label, json_true(), err);
    }
    json_decref(seen);
    return rc;
}

void request_bind_partition(struct request *request)
{
    if (request->partition && query_has_partition(request->source.query))
        request->source.query_partition = request->partition;
}

dq_status request_check(const struct request *request, struct dq_error *err)
{
    if (request->source.table && request->source.query)
        return dq_fail(err, "the option 'table' and the option 'query' contradict each other");
    if (request->partition && request->source.query_partition &&
        strcmp(request->partition, request->source.query_partition) != 0)
        return dq_fail(err, "the query is of the partition '%s', not of '%s'",
                       request->source.query_partition, request->partition);
    if (request->partitions)
        DQ_TRY(check_partitions(request, err));
    const json_t *keep_latest = request->filter.keep_latest;
    return keep_latest ? check_keep_latest(keep_latest, err) : DQ_OK;
}

dq_status request_record(const struct request *request, struct run *run, struct dq_error *err)
{
    run->source.options = arena_keep(&run->arena, json_object());
    if (!run->source.options ||
        !dq_json_put_text(run->extra, "schema_origin", request->schema_origin))
        return dq_no_memory(err);
    DQ_TRY(options_write(request, OPTIONS_READER, run->source.options, err));
    struct request shown = *request;
    if (request->pattern && !(shown.pattern = url_concealed(&run->arena, request->pattern)))
        return dq_no_memory(err);
    return options_write(&shown, OPTIONS_OF_RUN, run->options, err);
}

dq_status location_of_record(struct arena *arena, const struct source_record *record,
                             struct location *out, struct dq_error *err)
{
    size_t count = json_array_size(record->paths);
    const char **paths = ARENA_NEW(arena, const char *, count);
    if (!paths)
        return dq_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        paths[i] = dq_json_text(json_array_get(record->paths, i));
        if (!paths[i] || (paths[i][0] != '/' && !path_is_url(paths[i])))
            return dq_fail(err, "the recorded source is not an absolute path");
    }
    struct request request = {.source = {.paths = paths, .n_paths = count, .is_recorded = true}};
    DQ_TRY(options_read(record->options, OPTIONS_READER, &request, err));
    *out = request.source;
    return DQ_OK;
}

dq_status request_of_run(struct arena *arena, const struct run *run, struct request *out,
                         struct dq_error *err)
{
    *out = (struct request){
        .schema_path = run->schema_path, .asset = run->asset, .partition = run->partition};
    DQ_TRY(options_read(run->options, OPTIONS_OF_RUN, out, err));
    return location_of_record(arena, &run->source, &out->source, err);
}
