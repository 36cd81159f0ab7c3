#include "engine/run/standing.h"

#include <time.h>

#include "engine/rules/entry.h"
#include "model/run/options.h"

dq_status lookup_parent(struct arena *arena, const json_t *lookup, struct source_record *out,
                        struct dq_error *err)
{
    *out = (struct source_record){
        .paths = arena_keep(arena, json_pack("[O*]", dq_json_member(lookup, "path"))),
        .options = arena_keep(arena, json_pack("{sO*}", "table", dq_json_member(lookup, "table"))),
        .hash = dq_json_text(dq_json_member(lookup, "hash")),
    };
    return out->paths && out->options ? DQ_OK : dq_no_memory(err);
}

static dq_status check_once(struct standing_cache *cache, const char *key, const json_t *lookup,
                            struct progress *progress, enum source_state *out, struct dq_error *err)
{
    const json_t *known = json_object_get(cache->parents, key);
    *out = (enum source_state)json_integer_value(known);
    if (known)
        return DQ_OK;
    struct source_record parent;
    DQ_TRY(lookup_parent(&cache->arena, lookup, &parent, err));
    DQ_TRY(source_check(&parent, progress, out, err));
    return dq_json_put(cache->parents, key, json_integer(*out), err);
}

dq_status lookup_check(struct standing_cache *cache, const json_t *lookup,
                       struct progress *progress, enum source_state *out, struct dq_error *err)
{
    if (!cache->parents)
        cache->parents = arena_keep(&cache->arena, json_object());
    struct buffer key = {0};
    dq_json_write(&key, lookup, DQ_JSON_SORTED);
    const char *text = buffer_text(&key);
    dq_status rc =
        key.failed ? dq_no_memory(err) : check_once(cache, text, lookup, progress, out, err);
    buffer_free(&key);
    return rc;
}

static size_t count_foreign_keys(const struct schema_check *checks, size_t count)
{
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += checks[i].entry && entry_primitive(checks[i].entry) == ENTRY_FOREIGN_KEY;
    return found;
}

/* A parent that could not be read left no lookup, and may be there now. */
static dq_status has_same_parents(struct standing_cache *cache, const struct run *run,
                                  const struct run_context *context, bool *out,
                                  struct dq_error *err)
{
    const struct schema *schema = context->schema;
    const json_t *lookups = dq_json_member(run->extra, "lookups");
    size_t keys = count_foreign_keys(schema->checks, schema->n_checks);
    for (size_t i = 0; i < schema->n_columns; i++)
        keys += count_foreign_keys(schema->columns[i].checks, schema->columns[i].n_checks);
    *out = run->status == RUN_PASSED || json_array_size(lookups) >= keys;
    for (size_t i = 0; *out && i < json_array_size(lookups); i++) {
        enum source_state state = SOURCE_NONE;
        DQ_TRY(lookup_check(cache, json_array_get(lookups, i), context->progress, &state, err));
        *out = state == SOURCE_UNCHANGED;
    }
    return DQ_OK;
}

static dq_status asks_the_same(struct run *run, const struct request *request, bool *out,
                               struct dq_error *err)
{
    struct request recorded;
    json_t *then = arena_keep(&run->arena, json_object()),
           *now = arena_keep(&run->arena, json_object());
    DQ_TRY(request_of_run(&run->arena, run, &recorded, err));
    DQ_TRY(options_write(&recorded, OPTIONS_DECISIVE, then, err));
    DQ_TRY(options_write(request, OPTIONS_DECISIVE, now, err));
    *out = json_equal(then, now) && recorded.source.n_paths == request->source.n_paths;
    for (size_t i = 0; *out && i < request->source.n_paths; i++)
        *out = strcmp(recorded.source.paths[i], request->source.paths[i]) == 0;
    return DQ_OK;
}

/* The data is read only if its version cannot tell. */
static dq_status has_same_data(struct run *run, const struct request *request,
                               struct progress *progress, bool *out, struct dq_error *err)
{
    struct location_version version;
    enum source_state state = SOURCE_UNCHANGED;
    if (!run->source.version || location_version(&request->source, &version, err) != DQ_OK ||
        !text_equal(run->source.version, location_version_text(&run->arena, &version, time(NULL))))
        DQ_TRY(source_check(&run->source, progress, &state, err));
    *out = state == SOURCE_UNCHANGED;
    return DQ_OK;
}

static dq_status judge(struct standing_cache *cache, struct run *run, const struct request *request,
                       const struct run_context *context, bool *stands, struct dq_error *err)
{
    *stands = run_finished(run->status) && run->source.hash;
    if (*stands)
        DQ_TRY(asks_the_same(run, request, stands, err));
    if (*stands)
        DQ_TRY(has_same_parents(cache, run, context, stands, err));
    return *stands ? has_same_data(run, request, context->progress, stands, err) : DQ_OK;
}

dq_status run_stands(struct standing_cache *cache, const struct request *request,
                     const struct run_context *context, bool *stands, enum run_status *status,
                     struct dq_error *err)
{
    struct history *history = context->history;
    int64_t id = 0, schema = 0;
    *stands = false;
    DQ_TRY(history_newest_run(history, request->asset, request->partition, 0, &id, err));
    if (id)
        DQ_TRY(history_run_schema(history, id, &schema, err));
    if (schema && !cache->schema)
        DQ_TRY(history_find_schema(history, context->schema->document, &cache->schema, err));
    if (!schema || schema != cache->schema)
        return DQ_OK;
    struct run *run = NULL;
    DQ_TRY(history_load_run(history, id, HISTORY_HEADER, &run, err));
    *status = run->status;
    dq_status rc = judge(cache, run, request, context, stands, err);
    *stands &= rc == DQ_OK;
    run_free(run);
    return rc;
}
