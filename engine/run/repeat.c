#include "engine/run/repeat.h"

#include "engine/io/files.h"
#include "engine/run/kept.h"
#include "engine/run/quarantine.h"
#include "engine/sources/pattern.h"
#include "model/run/inputs.h"
#include "model/run/options.h"

static const char *extension(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') ? dot : "";
}

static dq_status choose_source(struct repeat *repeat, struct dq_error *err)
{
    struct request *request = &repeat->request;
    struct location *source = &request->source;
    const char *named = repeat->asked->source;
    if (!named && !repeat->newest)
        return dq_fail(err, "it never ran, so name its data with the option 'source'");
    if (repeat->kept_in)
        return kept_apply(&repeat->arena, repeat->kept_in, request, err);
    if (!named && source->n_paths == 0)
        return dq_fail(err,
                       "run %lld has no source to read again, so name one with the option 'source'",
                       (long long)repeat->newest->id);
    if (!named)
        return DQ_OK;
    /* The recorded table, delimiter and encoding suit another file of the same kind only. */
    if (source->n_paths > 0 && strcmp(extension(source->paths[0]), extension(named)) != 0)
        *source = (struct location){0};
    source->paths = &repeat->asked->source;
    source->n_paths = 1;
    source->is_named_now = true;
    source->is_recorded = false;
    request->pattern = NULL;
    return pattern_has_partition(named) ? pattern_fill(&repeat->arena, request, err) : DQ_OK;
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
    struct source_record origin = run_quarantined_source(repeat->finished);
    if (reads_copy(repeat))
        DQ_TRY(location_of_record(&repeat->arena, &origin, source, err));
    struct source_request recorded =
        validate_source_request(&repeat->request, &repeat->asked->context);
    enum presence presence = PRESENCE_GONE;
    if (source->n_paths > 0)
        DQ_TRY(source_look(&recorded, &presence, err));
    if (presence == PRESENCE_GONE)
        *source = (struct location){.paths = &repeat->copy, .n_paths = 1};
    return DQ_OK;
}

/* The copy stays on record for as long as it holds the data that was validated. */
static dq_status note_copy(const struct repeat *repeat, struct run *run, struct dq_error *err)
{
    if (!repeat->copy)
        return DQ_OK;
    const char *hash = run_quarantined_source(repeat->finished).hash;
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
    const struct replay *asked = repeat->asked;
    struct request *request = &repeat->request;
    if (asked->context.schema)
        return DQ_OK;
    if (asked->changes.schema_path) {
        request->schema_path = asked->changes.schema_path;
        request->dialect = asked->changes.dialect;
        return DQ_OK;
    }
    if (request->schema_path && !asked->recorded_schema && !path_is_gone(request->schema_path) &&
        !path_is_stream(request->schema_path))
        return DQ_OK;
    if (!repeat->with_schema || !repeat->with_schema->schema)
        return dq_fail(err, "no schema was recorded, so name one with the option 'schema'");
    request->schema = repeat->with_schema->schema;
    request->metadata = repeat->with_schema->metadata;
    request->schema_origin =
        dq_json_text(dq_json_member(repeat->with_schema->extra, "schema_origin"));
    request->dialect = "native";
    return DQ_OK;
}

static dq_status note_schema(const struct repeat *repeat, struct run *run, struct dq_error *err)
{
    const struct run *before = repeat->with_schema;
    if (!before || !run->schema || !run->schema_path)
        return DQ_OK;
    if (!repeat->request.schema) {
        bool is_same = false;
        DQ_TRY(run_has_schema_of(&run->arena, run, before, &is_same, err));
        if (is_same)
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
    return run_add_note(
        run, err, "the schema file %s is %s: used the schema recorded with run %lld",
        run->schema_path, path_is_stream(run->schema_path) ? "not a regular file" : "gone",
        (long long)before->id);
}

/* A backfill's data is of all its partitions. Other data is of the one that was asked for, unless
 * that is the backfill by its name. */
static bool repeats_backfill(const struct repeat *repeat)
{
    const struct run *newest = repeat->newest;
    return newest && newest->backfill.count > 0 &&
           (!repeat->asked->source || text_equal(newest->partition, repeat->target.partition));
}

dq_status repeat_prepare(struct repeat *repeat, struct dq_error *err)
{
    const struct run *basis = repeat->newest ? repeat->newest : repeat->with_schema;
    struct request *request = &repeat->request;
    if (basis)
        DQ_TRY(request_of_run(&repeat->arena, basis, request, err));
    request->asset = repeat->target.asset;
    request->partitions = repeats_backfill(repeat) ? repeat->newest->backfill.labels : NULL;
    request->partition = request->partitions ? NULL : repeat->target.partition;
    options_copy(&(struct request){0}, OPTIONS_SCOPE, request);
    options_copy(&repeat->asked->changes, OPTIONS_LABELS | OPTIONS_RESOURCES, request);
    request->allow_skipped |= repeat->asked->changes.allow_skipped;
    DQ_TRY(choose_source(repeat, err));
    DQ_TRY(choose_schema(repeat, err));
    return consider_copy(repeat, err);
}

dq_status repeat_check_found(const struct repeat *repeat, const struct run *run,
                             struct dq_error *err)
{
    if (!repeat->kept_in || run->rows != 0 || repeat->newest->rows == 0)
        return DQ_OK;
    return dq_fail(err, "%s holds none of the rows of run %lld, so the verdicts stand",
                   repeat->request.source.paths[0], (long long)repeat->newest->id);
}

dq_status repeat_annotate(const struct repeat *repeat, struct run *run, struct dq_error *err)
{
    if (repeat->kept_in)
        DQ_TRY(run_add_note(run, err, "read from where the frame of run %lld was stored",
                            (long long)repeat->newest->id));
    DQ_TRY(note_schema(repeat, run, err));
    return note_copy(repeat, run, err);
}

const char *replay_suggest_source(struct arena *arena, const struct run *run, const char *partition)
{
    struct request request;
    struct dq_error ignored;
    if (request_of_run(arena, run, &request, &ignored) != DQ_OK || request.source.n_paths != 1)
        return "";
    const char *path = request.source.paths[0];
    if (run->backfill.count > 0 && !text_equal(run->partition, partition))
        return "";
    if (!run->partition || !partition || strcmp(run->partition, partition) == 0)
        return arena_strdup(arena, path);
    const char *pattern =
        request.pattern ? request.pattern : pattern_around(arena, path, run->partition);
    return pattern ? pattern_expand(arena, pattern, partition) : NULL;
}
