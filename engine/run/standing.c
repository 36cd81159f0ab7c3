#include "engine/run/standing.h"

#include <time.h>

#include "db/earlier.h"
#include "engine/run/convoy.h"
#include "engine/run/earlier.h"
#include "model/base/members.h"
#include "model/run/inputs.h"
#include "model/run/options.h"

struct vfs *standing_vfs(struct standing_cache *cache, struct progress *progress)
{
    if (!cache->vfs)
        cache->vfs = vfs_new(&cache->arena, NULL, progress);
    return cache->vfs;
}

static dq_status check_once(struct standing_cache *cache, const char *key, struct input *parent,
                            struct progress *progress, struct dq_error *err)
{
    const json_t *known = json_object_get(cache->parents, key);
    parent->state = (enum source_state)json_integer_value(known);
    if (known)
        return DQ_OK;
    DQ_TRY(source_check(&parent->record, standing_vfs(cache, progress), progress, &parent->state,
                        err));
    return dq_json_put(cache->parents, key, json_integer(parent->state), err);
}

dq_status run_check_source(const struct run *run, struct vfs *vfs, struct progress *progress,
                           enum source_state *out, struct dq_error *err)
{
    struct arena arena = {0};
    struct source_request request = {.progress = progress, .vfs = vfs};
    struct location_version version;
    bool is_untouched =
        run->source.version &&
        location_of_record(&arena, &run->source, &request.location, err) == DQ_OK &&
        source_version(&request, &version, err) == DQ_OK &&
        text_equal(run->source.version, location_version_text(&arena, &version, time(NULL)));
    arena_free(&arena);
    *out = SOURCE_UNCHANGED;
    return is_untouched ? DQ_OK : source_check(&run->source, vfs, progress, out, err);
}

/* `*out` is [the name of the data of the run `id`, the state of its source]. */
static dq_status know_earlier(struct standing_cache *cache, struct history *history, int64_t id,
                              struct progress *progress, const json_t **out, struct dq_error *err)
{
    struct run *run = NULL;
    enum source_state state = SOURCE_NONE;
    if (!cache->earlier)
        cache->earlier = arena_keep(&cache->arena, json_object());
    if ((*out = json_object_get(cache->earlier, format_count(id).text)))
        return DQ_OK;
    if (id)
        DQ_TRY(history_load_run(history, id, HISTORY_HEADER, &run, err));
    dq_status rc = run && run->source.hash
                       ? run_check_source(run, standing_vfs(cache, progress), progress, &state, err)
                       : DQ_OK;
    if (rc == DQ_OK)
        rc = dq_json_put(cache->earlier, format_count(id).text,
                         json_pack("[oi]", earlier_data_name(run), (int)state), err);
    run_free(run);
    *out = json_object_get(cache->earlier, format_count(id).text);
    return rc;
}

/* A source that is gone changes nothing, since what it held was seen. Else the removal of old files
 * would put every later partition in doubt. */
static bool is_as_seen(const json_t *seen, const json_t *now)
{
    const char *from = member_text(seen, "from");
    json_int_t state = json_integer_value(json_array_get(now, 1));
    return json_equal(json_object_get(seen, "data"), json_array_get(now, 0)) &&
           (from ? strcmp(from, "source") != 0 || state != SOURCE_CHANGED
                 : state != SOURCE_UNCHANGED);
}

/* Whether the partitions that are now before the run's own are all as it saw them. */
static dq_status check_earlier(struct standing_cache *cache, struct history *history,
                               struct run *run, const json_t *lookup, struct progress *progress,
                               struct input *out, struct dq_error *err)
{
    const json_t *partitions = dq_json_member(lookup, "partitions");
    json_t *seen = arena_keep(&run->arena, json_object());
    size_t within = (size_t)json_integer_value(dq_json_member(lookup, "within"));
    struct earlier_list earlier;
    *out = (struct input){.state = SOURCE_UNCHANGED, .is_lookup = true, .was_read = true};
    DQ_TRY(convoy_give_way(progress, err));
    for (size_t i = 0; i < json_array_size(partitions); i++) {
        json_t *partition = json_array_get(partitions, i);
        const char *label = member_text(partition, "partition");
        DQ_TRY(label ? dq_json_put(seen, label, json_incref(partition), err) : DQ_OK);
    }
    DQ_TRY(history_earlier(history, &run->arena, run->asset, run->partition,
                           DQ_MIN(within, (size_t)WITHIN_LIMIT), &earlier, err));
    for (size_t i = 0; !out->earlier && i < earlier.count; i++) {
        const json_t *now = NULL;
        DQ_TRY(know_earlier(cache, history, earlier.items[i].run, progress, &now, err));
        if (is_as_seen(json_object_get(seen, earlier.items[i].label), now))
            continue;
        out->earlier = earlier.items[i].label;
        out->state = SOURCE_CHANGED;
    }
    return DQ_OK;
}

/* `lookup` is one of the run's extra "lookups". */
static dq_status check_lookup(struct standing_cache *cache, struct history *history,
                              struct run *run, const json_t *lookup, struct progress *progress,
                              struct input *out, struct dq_error *err)
{
    if (dq_json_member(lookup, "within"))
        return check_earlier(cache, history, run, lookup, progress, out, err);
    struct source_record parent = {
        .paths = arena_keep(&run->arena, json_pack("[O*]", dq_json_member(lookup, "path"))),
        .options =
            arena_keep(&run->arena, json_pack("{sO*}", "table", dq_json_member(lookup, "table"))),
        .hash = member_text(lookup, "hash"),
    };
    *out = (struct input){.record = parent, .is_lookup = true, .was_read = parent.hash};
    if (!cache->parents)
        cache->parents = arena_keep(&cache->arena, json_object());
    struct buffer key = {0};
    dq_json_write(&key, lookup, DQ_JSON_SORTED);
    const char *text = buffer_text(&key);
    dq_status rc = key.failed || !parent.paths || !parent.options
                       ? dq_no_memory(err)
                       : check_once(cache, text, out, progress, err);
    buffer_free(&key);
    return rc;
}

bool input_is_stale(const struct input *input)
{
    return input->state == SOURCE_CHANGED ||
           (input->state == SOURCE_UNREACHABLE && input->was_read);
}

dq_status run_inputs(struct standing_cache *cache, struct history *history, struct run *run,
                     struct progress *progress, struct input_list *out, struct dq_error *err)
{
    const json_t *lookups = dq_json_member(run->extra, "lookups");
    *out = (struct input_list){
        .items = ARENA_NEW(&run->arena, struct input, json_array_size(lookups) + 2)};
    if (!out->items)
        return dq_no_memory(err);
    struct input *source = &out->items[out->count++];
    *source = (struct input){.record = run->source,
                             .was_read = run->source.hash || run_finished(run->status)};
    DQ_TRY(source_check(&source->record, standing_vfs(cache, progress), progress, &source->state,
                        err));
    const char *path = dq_json_text(json_array_get(run->source.paths, 0));
    if (source->state == SOURCE_UNREACHABLE && path && path_is_url(path) &&
        !(source->why = arena_strdup(&run->arena, err->message)))
        return dq_no_memory(err);
    if (!text_equal(run_data_hash(run), run->source.hash)) {
        struct input *origin = &out->items[out->count++];
        origin->record = run_quarantined_source(run);
        DQ_TRY(source_check(&origin->record, standing_vfs(cache, progress), progress,
                            &origin->state, err));
    }
    for (size_t i = 0; i < json_array_size(lookups); i++)
        DQ_TRY(check_lookup(cache, history, run, json_array_get(lookups, i), progress,
                            &out->items[out->count++], err));
    return DQ_OK;
}

dq_status run_lookups_stand(struct standing_cache *cache, struct history *history, struct run *run,
                            struct progress *progress, bool *out, struct dq_error *err)
{
    const json_t *lookups = dq_json_member(run->extra, "lookups");
    *out = true;
    for (size_t i = 0; *out && i < json_array_size(lookups); i++) {
        struct input parent;
        DQ_TRY(
            check_lookup(cache, history, run, json_array_get(lookups, i), progress, &parent, err));
        *out = !input_is_stale(&parent);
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
        *out = text_equal(recorded.source.paths[i],
                          url_concealed(&run->arena, request->source.paths[i]));
    return DQ_OK;
}

static dq_status judge(struct standing_cache *cache, struct run *run, const struct request *request,
                       const struct run_context *context, bool *stands, struct dq_error *err)
{
    *stands = run_finished(run->status) && run->source.hash && run->backfill.count == 0;
    if (*stands)
        DQ_TRY(asks_the_same(run, request, stands, err));
    if (*stands)
        DQ_TRY(run_lookups_stand(cache, context->history, run, context->progress, stands, err));
    enum source_state state = SOURCE_CHANGED;
    if (*stands)
        DQ_TRY(run_check_source(run, standing_vfs(cache, context->progress), context->progress,
                                &state, err));
    *stands = state == SOURCE_UNCHANGED;
    return DQ_OK;
}

dq_status run_stands(struct standing_cache *cache, const struct request *request,
                     const struct run_context *context, bool *stands, struct dq_error *err)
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
    dq_status rc = judge(cache, run, request, context, stands, err);
    *stands &= rc == DQ_OK;
    run_free(run);
    return rc;
}
