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

dq_status quarantine_if_failed(struct validation *validation, const char *path,
                               struct dq_error *err)
{
    struct run *run = validation->run;
    run_settle(run);
    if (run->status != RUN_FAILED || !validation->plan->reads_rows)
        return DQ_OK;
    if (has_sensitive_column(validation->schema))
        return run_add_note(run, err, "not quarantined: a column is sensitive");
    dq_status rc = write_frame(validation, path, err);
    if (rc == DQ_OK)
        rc = adopt_as_source(run, path, err);
    if (rc != DQ_INVALID && rc != DQ_IO)
        return rc;
    struct dq_error cause = *err;
    return run_add_note(run, err, "not quarantined: %s", cause.message);
}
