/* Validating a recorded partition again. */
#include <errno.h>
#include <unistd.h>

#include "engine/run/quarantine.h"
#include "engine/run/validate.h"
#include "model/run/options.h"

struct repeat {
    struct history *history;
    const struct revalidate_request *asked;
    struct run *newest; /* of the partition; NULL if it never ran */
    /* The newest run that holds a schema: the partition's, else the asset's. */
    struct run *with_schema;
    struct run *finished; /* the partition's newest run that was no error */
    const char *copy;     /* its quarantined data, if there is any */
    struct arena arena;
    struct request request;
};

static dq_status load_result(struct history *history, int64_t id, struct run **out,
                             struct dq_error *err)
{
    return id ? history_load_run(history, id, HISTORY_RESULTS, out, err) : DQ_OK;
}

static dq_status find_finished_run(struct repeat *repeat, int64_t id, struct dq_error *err)
{
    while (id) {
        struct run *run = NULL;
        DQ_TRY(load_result(repeat->history, id, &run, err));
        if (run->status != RUN_ERROR && run->status != RUN_SKIPPED) {
            repeat->finished = run;
            repeat->copy = quarantine_path(run);
            break;
        }
        run_free(run);
        DQ_TRY(history_newest_run(repeat->history, repeat->asked->asset, repeat->asked->partition,
                                  id, &id, err));
    }
    return DQ_OK;
}

static dq_status load_earlier_runs(struct repeat *repeat, struct dq_error *err)
{
    const struct revalidate_request *asked = repeat->asked;
    int64_t newest = 0;
    DQ_TRY(history_newest_run(repeat->history, asked->asset, asked->partition, 0, &newest, err));
    DQ_TRY(load_result(repeat->history, newest, &repeat->newest, err));
    DQ_TRY(find_finished_run(repeat, newest, err));
    int64_t with_schema = repeat->finished ? repeat->finished->id : 0;
    if (repeat->newest && repeat->newest->schema)
        with_schema = newest;
    if (!with_schema)
        DQ_TRY(history_newest_schema_run(repeat->history, asked->asset, &with_schema, err));
    return load_result(repeat->history, with_schema, &repeat->with_schema, err);
}

static const char *extension(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') ? dot : "";
}

static dq_status choose_source(struct repeat *repeat, struct dq_error *err)
{
    const struct revalidate_request *asked = repeat->asked;
    const struct run *basis = repeat->newest ? repeat->newest : repeat->with_schema;
    struct location *source = &repeat->request.source;
    if (basis)
        DQ_TRY(location_of_record(&repeat->arena, &basis->source, source, err));
    if (!asked->source && !repeat->newest)
        return dq_fail(err, "it never ran, so name its data with the option 'source'");
    if (!asked->source && source->n_paths == 0)
        return dq_fail(err,
                       "run %lld has no source to read again, so name one with the option 'source'",
                       (long long)repeat->newest->id);
    if (!asked->source)
        return DQ_OK;
    /* The recorded table, delimiter and encoding suit another file of the same kind only. */
    if (source->n_paths > 0 && strcmp(extension(source->paths[0]), extension(asked->source)) != 0)
        *source = (struct location){0};
    source->paths = &asked->source;
    source->n_paths = 1;
    return DQ_OK;
}

static bool is_gone(const char *path)
{
    return access(path, F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR);
}

static bool reads_copy(const struct repeat *repeat)
{
    const struct location *source = &repeat->request.source;
    return repeat->copy && source->n_paths == 1 && strcmp(source->paths[0], repeat->copy) == 0;
}

/* A quarantined copy stands in for its source only for as long as that is gone. */
static dq_status consider_copy(struct repeat *repeat, struct dq_error *err)
{
    struct location *source = &repeat->request.source;
    if (!repeat->copy || repeat->asked->source)
        return DQ_OK;
    struct source_record origin = quarantine_origin(repeat->finished);
    if (reads_copy(repeat))
        DQ_TRY(location_of_record(&repeat->arena, &origin, source, err));
    if (source->n_paths == 0 || is_gone(source->paths[0]))
        *source = (struct location){.paths = &repeat->copy, .n_paths = 1};
    return DQ_OK;
}

/* The copy stays on record for as long as it holds the data that was validated. */
static dq_status note_copy(const struct repeat *repeat, struct run *run, struct dq_error *err)
{
    if (!repeat->copy)
        return DQ_OK;
    const char *hash = quarantine_origin(repeat->finished).hash;
    if (reads_copy(repeat))
        DQ_TRY(run_add_note(run, err, "%sread the quarantined copy %s",
                            repeat->asked->source ? "" : "the source is gone: ", repeat->copy));
    else if (!hash || !run->source.hash || strcmp(hash, run->source.hash) != 0)
        return repeat->asked->source
                   ? DQ_OK
                   : run_add_note(run, err,
                                  "the source has changed since run %lld; to validate the "
                                  "rejected data, name its quarantined copy as the source: %s",
                                  (long long)repeat->finished->id, repeat->copy);
    return dq_json_put(run->extra, "quarantine",
                       json_incref(dq_json_member(repeat->finished->extra, "quarantine")), err);
}

static dq_status choose_schema(struct repeat *repeat, struct dq_error *err)
{
    const struct revalidate_request *asked = repeat->asked;
    const struct run *basis = repeat->newest ? repeat->newest : repeat->with_schema;
    struct request *request = &repeat->request;
    DQ_TRY(options_read(basis ? basis->options : NULL, OPTIONS_JUDGING, request, err));
    request->dialect = NULL;
    request->schema_path = asked->schema_path || !basis ? asked->schema_path : basis->schema_path;
    if (asked->schema_path)
        return DQ_OK;
    if (request->schema_path && !asked->recorded_schema && !is_gone(request->schema_path)) {
        request->dialect = dq_json_text(dq_json_member(basis->options, "dialect"));
        return DQ_OK;
    }
    if (!repeat->with_schema || !repeat->with_schema->schema)
        return dq_fail(err, "no schema was recorded, so name one with the option 'schema'");
    request->schema = repeat->with_schema->schema;
    request->metadata = repeat->with_schema->metadata;
    request->dialect = "native";
    return DQ_OK;
}

/* Says which schema was used, where that is not simply the same as before. */
static dq_status note_schema(const struct repeat *repeat, struct run *run, struct dq_error *err)
{
    const struct run *before = repeat->with_schema;
    if (!before || !run->schema || !run->schema_path)
        return DQ_OK;
    if (!repeat->request.schema) {
        if (json_equal(before->schema, run->schema))
            return DQ_OK;
        return run_add_note(run, err, "the schema %s has changed since run %lld", run->schema_path,
                            (long long)before->id);
    }
    /* The file's dialect stays on record for when the file is read again. */
    json_t *dialect = dq_json_member(before->options, "dialect");
    json_object_del(run->options, "dialect");
    if (dialect && json_object_set(run->options, "dialect", dialect) != 0)
        return dq_no_memory(err);
    if (repeat->asked->recorded_schema)
        return run_add_note(run, err, "used the schema recorded with run %lld",
                            (long long)before->id);
    return run_add_note(run, err,
                        "the schema file %s is gone: used the schema recorded with run %lld",
                        run->schema_path, (long long)before->id);
}

static dq_status run_again(struct repeat *repeat, struct run **out, struct dq_error *err)
{
    const struct revalidate_request *asked = repeat->asked;
    DQ_TRY(load_earlier_runs(repeat, err));
    dq_status rc = choose_source(repeat, err);
    if (rc == DQ_OK)
        rc = choose_schema(repeat, err);
    if (rc != DQ_OK) {
        dq_error_prefix(err, "%s%s%s", asked->asset, asked->partition ? " " : "",
                        asked->partition ? asked->partition : "");
        return rc;
    }
    DQ_TRY(consider_copy(repeat, err));
    struct run_context context = {.history = repeat->history, .progress = asked->execute.progress};
    rc = validate_unrecorded(&repeat->request, &context, out, err);
    if (rc == DQ_OK) {
        DQ_TRY(note_schema(repeat, *out, err));
        DQ_TRY(note_copy(repeat, *out, err));
    }
    return validate_record(&repeat->request, &context, *out, rc, err);
}

dq_status revalidate(struct history *history, const struct revalidate_request *request,
                     struct run **out, int64_t *previous, struct dq_error *err)
{
    struct repeat repeat = {
        .history = history,
        .asked = request,
        .request = {.asset = request->asset,
                    .partition = request->partition,
                    .labels = request->labels,
                    .threads = request->execute.threads,
                    .memory = request->execute.memory},
    };
    *out = NULL;
    dq_status rc = run_again(&repeat, out, err);
    *previous = repeat.finished ? repeat.finished->id : 0;
    run_free(repeat.finished);
    run_free(repeat.newest);
    run_free(repeat.with_schema);
    arena_free(&repeat.arena);
    return rc;
}
