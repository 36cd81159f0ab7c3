#include "engine/workflows/materialize/materialize.h"

#include "engine/io/files.h"
#include "engine/sources/location.h"
#include "engine/sources/pattern.h"
#include "engine/workflows/materialize/store.h"
#include "model/schema/type.h"

/* Stored values are already parsed and in ISO form, so only the declared types apply. */
static dq_status hint_types(struct arena *arena, const struct schema *schema,
                            struct source_request *request, struct dq_error *err)
{
    struct column_hint *hints = ARENA_NEW(arena, struct column_hint, schema->n_columns);
    if (!hints)
        return dq_no_memory(err);
    request->hints = hints;
    for (size_t i = 0; i < schema->n_columns; i++) {
        const struct schema_column *column = &schema->columns[i];
        if (column->pattern || column->n_types > 1)
            continue;
        struct column_hint *hint = &hints[request->n_hints++];
        hint->sensitive = column->sensitive;
        if (!(hint->name = arena_strdup(arena, column->name)))
            return dq_no_memory(err);
        DQ_TRY(type_copy(arena, &column->type, &hint->type, err));
    }
    return DQ_OK;
}

static dq_status hint_schema(struct arena *arena, const struct asset *asset,
                             struct source_request *request, struct dq_error *err)
{
    struct schema *schema = NULL;
    DQ_TRY(path_refuse_stream(asset->request.schema_path, err));
    DQ_TRY(validate_load_schema(&asset->request, &schema, err));
    dq_status rc = hint_types(arena, schema, request, err);
    schema_free(schema);
    return rc;
}

/* In a table, a partition that was stored empty looks like one that never was. */
static dq_status is_absent(struct arena *arena, const struct store_target *target, bool *out,
                           struct dq_error *err)
{
    const json_t *no_rows = arena_keep(arena, json_pack("{si}", "rows", 0));
    DQ_TRY(no_rows ? target->asset->store_ops->holds(target, no_rows, out, err)
                   : dq_no_memory(err));
    if (!*out || !target->project->history)
        return DQ_OK;
    struct history *history = NULL;
    int64_t stored = 0;
    DQ_TRY(history_open(target->project->history, HISTORY_READ, &history, err));
    dq_status rc =
        history_newest_stored_run(history, target->asset->name, target->partition, &stored, err);
    history_close(history);
    *out = !stored;
    return rc;
}

dq_status stored_asset_open(struct arena *arena, const char *project_path, const char *asset,
                            const char *partition, struct source **out, struct dq_error *err)
{
    struct project project;
    struct store_target target = {.project = &project,
                                  .partition = partition,
                                  .patience.seconds = MATERIALIZE_DEFAULT_TIMEOUT};
    *out = NULL;
    DQ_TRY(project_load(arena, project_path, &project, err));
    DQ_TRY(project_find(&project, asset, &target.asset, err));
    if (!target.asset->store)
        return dq_fail(err, "%s has no store: it is only validated", asset);
    if (partition && !target.asset->is_partitioned)
        return dq_fail(err, "%s has no partitions", asset);
    if (partition)
        DQ_TRY(pattern_check_name("partition", partition, WITHIN_FOLDER, err));
    struct source_request *request = ARENA_NEW(arena, struct source_request, 1);
    target.vfs = vfs_new(arena, NULL, NULL);
    if (!request || !target.vfs ||
        !(target.path = pattern_expand(arena, target.asset->store, partition)))
        return dq_no_memory(err);
    request->vfs = target.vfs;
    DQ_TRY(target.asset->store_ops->locate(arena, &target, &request->location, err));
    bool absent = request->location.n_paths == 0;
    if (!absent && partition)
        DQ_TRY(is_absent(arena, &target, &absent, err));
    if (absent)
        return dq_fail(err, "%s%s%s has no rows in its store, %s", asset, partition ? " " : "",
                       partition ? partition : "", target.asset->store);
    if (target.asset->request.schema_path)
        DQ_TRY(hint_schema(arena, target.asset, request, err));
    return source_open(request, out, err);
}
