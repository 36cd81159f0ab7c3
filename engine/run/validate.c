#include "engine/run/validate.h"

#include "engine/dialects/dialects.h"
#include "engine/dialects/report.h"
#include "engine/execute/evidence/evidence.h"
#include "engine/io/files.h"
#include "engine/rules/hints.h"
#include "engine/run/convoy.h"
#include "engine/run/earlier.h"
#include "engine/run/last_plan.h"
#include "engine/sources/pattern.h"
#include "model/base/stopwatch.h"
#include "model/base/version.h"
#include "model/run/inputs.h"

/* Names are JSON text from here on, whatever bytes they were given as. */
static dq_status keep_name(struct run *run, const char *name, const char **out,
                           struct dq_error *err)
{
    if (!name)
        return DQ_OK;
    *out = dq_json_text(arena_keep(&run->arena, dq_json_from_text(name)));
    return *out ? DQ_OK : dq_no_memory(err);
}

/* Sampled rows name their files, and must be found again from any folder. */
static dq_status record_location(struct location *location, struct run *run, struct dq_error *err)
{
    if (!location_lasts(location))
        return DQ_OK;
    /* Whoever goes by the record, be it the gate or a replay, asks about the table as it is now. */
    json_object_del(run->source.options, "at_version");
    if (location->at_version)
        DQ_TRY(run_add_note(run, err, "version %s was asked for; the table may have changed since",
                            location->at_version));
    DQ_TRY(location_resolve(&run->arena, location, err));
    run->source.paths = arena_keep(&run->arena, json_array());
    for (size_t i = 0; i < location->n_paths; i++) {
        const char *shown = url_concealed(&run->arena, location->paths[i]);
        DQ_TRY(dq_json_push(run->source.paths, shown ? dq_json_from_text(shown) : NULL, err));
    }
    return DQ_OK;
}

/* The size of the address that starts `text`, where {partition} may stand for that; else 0. */
static size_t quote_size(const char *text, const char *address, const char *partition)
{
    const char *at = text;
    while (*address) {
        if (partition && strncmp(at, PATTERN_MARKER, strlen(PATTERN_MARKER)) == 0 &&
            strncmp(address, partition, strlen(partition)) == 0) {
            at += strlen(PATTERN_MARKER);
            address += strlen(partition);
        } else if (*at++ != *address++) {
            return 0;
        }
    }
    return (size_t)(at - text);
}

/* Where the label quotes an address of the data, that loses its secrets. NULL if memory runs out.
 */
static json_t *concealed_label(struct arena *arena, const struct request *request,
                               const char *label)
{
    struct buffer text = {0};
    while (*label) {
        size_t size = 0;
        for (size_t i = 0; i < request->source.n_paths; i++) {
            const char *path = request->source.paths[i];
            if (*path == *label && path_is_url(path))
                size = DQ_MAX(size, quote_size(label, path, request->partition));
        }
        if (size == 0) {
            buffer_putc(&text, *label++);
            continue;
        }
        const char *quote = arena_copy(arena, label, size);
        const char *shown = quote ? url_concealed(arena, quote) : NULL;
        text.failed |= !shown;
        buffer_puts(&text, shown ? shown : "");
        label += size;
    }
    return dq_json_from_buffer(&text);
}

static dq_status record_labels(const struct request *request, struct run *run, struct dq_error *err)
{
    const char *key = NULL;
    json_t *label = NULL;
    if (request->labels && json_object_update(run->labels, (json_t *)request->labels) != 0)
        return dq_no_memory(err);
    json_object_foreach (run->labels, key, label) {
        const char *text = dq_json_text(label);
        if (text && strstr(text, "://") &&
            json_object_set_new_nocheck(run->labels, key,
                                        concealed_label(&run->arena, request, text)) != 0)
            return dq_no_memory(err);
    }
    return DQ_OK;
}

/* What is known before anything is opened, so that a run that fails early still has it. */
static dq_status describe_request(const struct request *request, struct run *run,
                                  struct dq_error *err)
{
    run_start_clock(run);
    run->version = DQVIEW_VERSION;
    DQ_TRY(keep_name(run, request->asset, &run->asset, err));
    DQ_TRY(keep_name(run, request->partition, &run->partition, err));
    if (request->partitions)
        DQ_TRY(run_set_partitions(run, request->partitions, err));
    DQ_TRY(record_labels(request, run, err));
    if (request->notes && json_array_extend(run->notes, (json_t *)request->notes) != 0)
        return dq_no_memory(err);
    if (request->schema_path)
        DQ_TRY(path_absolute(&run->arena, NULL, request->schema_path, &run->schema_path, err));
    return request_record(request, run, err);
}

dq_status validate_name_asset(struct arena *arena, const struct request *request,
                              const struct schema *schema, const char **out, struct dq_error *err)
{
    const char *name = request->asset ? request->asset : schema->name;
    if (!name && !request->schema_path)
        return dq_fail(err, "the schema has no name, so the asset needs one");
    name = name ? name : path_stem(arena, request->schema_path);
    *out = dq_json_text(arena_keep(arena, dq_json_from_text(name)));
    return *out ? DQ_OK : dq_no_memory(err);
}

static dq_status describe_schema(const struct request *request, const struct schema *schema,
                                 struct run *run, struct dq_error *err)
{
    DQ_TRY(validate_name_asset(&run->arena, request, schema, &run->asset, err));
    json_t *metadata = NULL;
    DQ_TRY(schema_metadata(schema, &metadata, err));
    run->metadata = arena_keep(&run->arena, metadata);
    run->schema = arena_keep(&run->arena, json_incref(schema->document));
    if (!run->metadata || !run->schema ||
        (request->metadata && json_object_update(metadata, (json_t *)request->metadata) != 0))
        return dq_no_memory(err);
    return DQ_OK;
}

dq_status validate_load_schema(const struct request *request, struct schema **out,
                               struct dq_error *err)
{
    if (request->schema)
        return schema_from_json(request->schema, request->dialect, NULL, out, err);
    return schema_load(request->schema_path, request->dialect, out, err);
}

static dq_status describe(struct validation *validation, struct dq_error *err)
{
    const struct request *request = validation->request;
    if (!validation->run)
        return dq_no_memory(err);
    DQ_TRY(describe_request(request, validation->run, err));
    DQ_TRY(record_location(&validation->source_request.location, validation->run, err));
    if (!validation->schema) {
        DQ_TRY(validate_load_schema(request, &validation->loaded, err));
        validation->schema = validation->loaded;
    }
    return describe_schema(request, validation->schema, validation->run, err);
}

/* One thread reads it in a fraction of a second, and more would gain little. */
static bool is_small(const struct location_version *version)
{
    return version->bytes > 0 && version->bytes <= 8 << 20;
}

static dq_status prepare(struct validation *validation, struct dq_error *err)
{
    const struct request *request = validation->request;
    struct source_request *wanted = &validation->source_request;
    DQ_TRY(request_check(request, err));
    wanted->vfs = validation->execute.vfs =
        vfs_new(&validation->arena, wanted->vfs, wanted->progress);
    if (!wanted->vfs)
        return dq_no_memory(err);
    DQ_TRY(schema_hints(&validation->arena, validation->schema, wanted, err));
    wanted->only_hinted_columns &= !filter_is_set(&request->filter);
    DQ_TRY(source_watch_begin(&validation->watch, wanted, err));
    if (!is_small(&validation->watch.version))
        DQ_TRY(convoy_give_way(wanted->progress, err));
    DQ_TRY(source_watch_open(&validation->watch, wanted, &validation->source, err));
    struct plan_options options = {.cast = request->cast,
                                   .structure_only = request->structure_only,
                                   .tags = request->tags,
                                   .all_tags = request->all_tags,
                                   .supplied = request->supplied};
    if (validation->last_plan)
        return last_plan_build(validation->last_plan, validation->schema, validation->source,
                               &options, &validation->plan, err);
    return plan_build(validation->schema, validation->source, &options, &validation->plan, err);
}

struct source_request validate_source_request(const struct request *request,
                                              const struct run_context *context)
{
    return (struct source_request){.location = request->source,
                                   .timeout = context->timeout,
                                   .structure_only = request->structure_only,
                                   .threads = request->threads,
                                   .progress = context->progress,
                                   .vfs = context->vfs};
}

static struct validation validation_new(const struct request *request,
                                        const struct run_context *context)
{
    return (struct validation){
        .request = request,
        .run = run_new(),
        .schema = context->schema,
        .execute = {.threads = request->threads,
                    .memory = request->memory,
                    .timeout = context->timeout,
                    .progress = context->progress},
        .history = context->history,
        .consulted = context->consulted,
        .last_plan = context->schema ? context->last_plan : NULL,
        .source_request = validate_source_request(request, context),
        .started_ms = monotonic_ms(),
    };
}

dq_status validation_begin(struct validation *validation, const struct request *request,
                           const struct run_context *context, struct dq_error *err)
{
    *validation = validation_new(request, context);
    DQ_TRY(describe(validation, err));
    return prepare(validation, err);
}

static dq_status load_secret(struct validation *validation, struct dq_error *err)
{
    struct dq_error why;
    if (secret_load(&validation->secret, &why) == DQ_OK) {
        validation->plan->secret = &validation->secret;
        return DQ_OK;
    }
    return run_add_note(validation->run, err,
                        KEYS_LACK_SECRET " (%s); name one in $DQVIEW_SECRET_FILE", why.message);
}

dq_status validation_prepare_keys(struct validation *validation, struct dq_error *err)
{
    struct run *run = validation->run;
    json_t *key = NULL;
    if (!validation->plan->reads_rows)
        return DQ_OK;
    if (plan_key_is_sensitive(validation->plan))
        DQ_TRY(load_secret(validation, err));
    DQ_TRY(evidence_key(&validation->arena, validation->plan, &key, err));
    if (!validation->history || !key)
        return DQ_OK;
    return history_failed_keys(validation->history, run->asset, run->partition, key,
                               &validation->arena, &validation->watched, &run->watched_through,
                               err);
}

dq_status validation_follow(struct validation *validation, struct dq_error *err)
{
    const struct run *run = validation->run;
    int64_t id = 0;
    if (validation->history && validation->execute.watched)
        DQ_TRY(history_newest_full_run(validation->history, run->asset, run->partition, &id, err));
    /* Another process may have dropped it just now; then counts stand in for its keys. */
    dq_status rc =
        id ? history_load_run(validation->history, id, HISTORY_KEYS, &validation->previous, err)
           : DQ_OK;
    if (validation->previous && runs_share_partition(validation->previous, run))
        validation->execute.previous = validation->previous;
    return rc == DQ_INVALID ? DQ_OK : rc;
}

dq_status validation_execute(struct validation *validation, struct dq_error *err)
{
    const struct request *request = validation->request;
    struct execute_options *options = &validation->execute;
    DQ_TRY(validation_prepare_keys(validation, err));
    options->watched = validation->watched.count > 0 ? &validation->watched : NULL;
    DQ_TRY(validation_follow(validation, err));
    DQ_TRY(earlier_prepare(validation, err));
    if (filter_is_set(&request->filter) && validation->plan->reads_rows)
        DQ_TRY(filter_apply(&request->filter, validation->plan, validation->source, options,
                            validation->run, &validation->filtered, err));
    const struct source *rows = validation->filtered ? validation->filtered : validation->source;
    return execute(validation->plan, rows, options, validation->run, err);
}

bool run_mark_as_error(struct run *run, const struct dq_error *failure)
{
    struct dq_error ignored;
    run->status = RUN_ERROR;
    run->rows = run->failed_rows = COUNT_UNKNOWN;
    run->n_rules = run->n_columns = 0;
    run->key = NULL;
    run->gone = (struct key_set){0};
    run->watched_through = 0;
    run->partial = run->unchecked = false;
    return keep_name(run, failure->message, &run->error, &ignored) == DQ_OK;
}

/* False if memory runs out. */
static bool record_content(const struct source_watch *watch, struct run *run)
{
    int64_t table_version = 0;
    if (!*watch->fingerprint.hash)
        return true;
    if (parse_int64(bytes_of(watch->fingerprint.table_version), &table_version) &&
        json_object_set_new(run->extra, TABLE_VERSION_KEY, json_integer(table_version)) != 0)
        return false;
    run->source.size = watch->fingerprint.size;
    run->source.hash = arena_strdup(&run->arena, watch->fingerprint.hash);
    run->source.version = location_version_text(&run->arena, &watch->version, run->time);
    return run->source.hash != NULL;
}

dq_status validation_end(struct validation *validation, dq_status rc, struct run **out,
                         struct dq_error *err)
{
    struct run *run = validation->run;
    rc = source_watch_finish(&validation->watch, rc, err);
    if (!record_content(&validation->watch, run))
        rc = dq_no_memory(err);
    /* A source can add notes for as long as it is read. */
    json_t *notes = validation->source ? validation->source->notes : NULL;
    if (rc == DQ_OK && notes && json_array_extend(run->notes, notes) != 0)
        rc = dq_no_memory(err);
    if (rc == DQ_OK) {
        run_settle(run);
        rc = report_compose(run, err);
    }
    if (rc == DQ_OK && !validation->request->allow_skipped)
        rc = run_demand_every_rule(run, err);
    bool is_run = rc == DQ_OK || (run && run->asset && rc != DQ_CANCELLED && rc != DQ_NO_MEMORY &&
                                  run_mark_as_error(run, err));
    if (is_run)
        run->duration_ms = monotonic_ms() - validation->started_ms;
    *out = is_run ? run : NULL;
    run_free(validation->previous);
    if (!validation->history)
        history_close(validation->earlier_history);
    plan_free(validation->plan);
    source_close(validation->filtered);
    source_close(validation->source);
    schema_free(validation->loaded);
    arena_free(&validation->arena);
    if (!is_run)
        run_free(run);
    return rc;
}

dq_status validate_unrecorded(const struct request *request, const struct run_context *context,
                              struct run **out, struct dq_error *err)
{
    struct validation validation;
    dq_status rc = validation_begin(&validation, request, context, err);
    if (rc == DQ_OK)
        rc = validation_execute(&validation, err);
    return validation_end(&validation, rc, out, err);
}

dq_status validate_skip(const struct request *request, const struct run_context *context,
                        const char *why, struct run **out, struct dq_error *err)
{
    struct validation validation = validation_new(request, context);
    struct run *run = validation.run;
    dq_status rc = describe(&validation, err);
    schema_free(validation.loaded);
    if (rc == DQ_OK) {
        run->status = RUN_SKIPPED;
        rc = keep_name(run, why, &run->error, err);
    }
    if (rc != DQ_OK)
        run_free(run);
    *out = rc == DQ_OK ? run : NULL;
    return rc;
}
