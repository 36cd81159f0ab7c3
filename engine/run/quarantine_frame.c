#include "engine/run/quarantine_frame.h"

#include "engine/io/files.h"
#include "engine/rules/plan.h"
#include "engine/sources/copy.h"

static bool has_sensitive_column(const struct schema *schema)
{
    for (size_t i = 0; i < schema->n_columns; i++) {
        if (schema->columns[i].sensitive)
            return true;
    }
    return false;
}

/* In the file it would be an extra column. */
static bool is_undeclared_index(const struct validation *validation, size_t column)
{
    const struct plan *plan = validation->plan;
    for (size_t i = 0; i < plan->n_columns; i++) {
        if (plan->columns[i].source == (int)column)
            return !schema_find_column(validation->schema, plan->columns[i].name) &&
                   validation->source->columns[column].is_index;
    }
    return validation->source->columns[column].is_index;
}

static dq_status write_frame(struct validation *validation, const char *path, struct dq_error *err)
{
    const struct source *source = validation->source;
    bool *wanted = ARENA_NEW(&validation->run->arena, bool, source->n_columns);
    if (!wanted)
        return dq_no_memory(err);
    for (size_t i = 0; i < source->n_columns; i++)
        wanted[i] = !holds_verdicts(validation->request->supplied, source->columns[i].name) &&
                    !is_undeclared_index(validation, i);
    /* A frame has no file to go by, but its failing rows are in the history too. */
    struct audience audience = {0};
    if (validation->history)
        DQ_TRY(audience_narrow(&audience, history_path(validation->history), err));
    return source_copy_to_parquet(source, wanted, path, audience, validation->execute.progress,
                                  err);
}

static dq_status adopt_as_source(struct run *run, const char *path, struct dq_error *err)
{
    struct fingerprint fingerprint;
    DQ_TRY(path_absolute(&run->arena, NULL, path, &path, err));
    DQ_TRY(source_fingerprint(&(struct source_request){.location = {.paths = &path, .n_paths = 1}},
                              &fingerprint, err));
    run->source.paths = arena_keep(&run->arena, json_pack("[o]", dq_json_from_text(path)));
    run->source.hash = arena_strdup(&run->arena, fingerprint.hash);
    run->source.size = fingerprint.size;
    return run->source.paths && run->source.hash ? DQ_OK : dq_no_memory(err);
}

/* A library may fail what Parquet cannot show, such as a number among objects that should be text.
 * Validating the copy again would then pass for a repair. `*lost` is such a rule, or NULL. */
static dq_status find_lost_failure(const struct validation *validation, const char *path,
                                   const char **lost, struct dq_error *err)
{
    const struct run *run = validation->run;
    struct request request = *validation->request;
    struct run_context context = {.progress = validation->execute.progress,
                                  .schema = validation->schema};
    struct run *again = NULL;
    *lost = NULL;
    if (json_object_size(request.supplied) == 0)
        return DQ_OK;
    request.source = (struct location){.paths = &path, .n_paths = 1};
    request.supplied = NULL;
    dq_status rc = validate_unrecorded(&request, &context, &again, err);
    for (size_t i = 0; rc == DQ_OK && !*lost && i < run->n_rules; i++) {
        if (run->rules[i].status != RULE_FAILED)
            continue;
        const struct rule_result *now = run_find_rule(again, run->rules[i].id);
        if (!now || (now->status != RULE_FAILED && now->status != RULE_SKIPPED))
            *lost = run->rules[i].id;
    }
    run_free(again);
    return rc;
}

dq_status quarantine_if_failed(struct validation *validation, const char *path,
                               struct dq_error *err)
{
    struct run *run = validation->run;
    run_settle(run);
    if (run->status != RUN_FAILED || !validation->plan->reads_rows)
        return DQ_OK;
    if (has_sensitive_column(validation->schema))
        return run_add_note(run, err, "not quarantined: a column is sensitive");
    const char *lost = NULL;
    dq_status rc = write_frame(validation, path, err);
    if (rc == DQ_OK)
        rc = find_lost_failure(validation, path, &lost, err);
    if (rc == DQ_OK && lost)
        return run_add_note(run, err,
                            "the frame is in %s, but that is not the run's source: a file does not "
                            "show why '%s' failed",
                            path, lost);
    if (rc == DQ_OK)
        rc = adopt_as_source(run, path, err);
    if (rc != DQ_INVALID && rc != DQ_IO)
        return rc;
    struct dq_error cause = *err;
    return run_add_note(run, err, "not quarantined: %s", cause.message);
}
