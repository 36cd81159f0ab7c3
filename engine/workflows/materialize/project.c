#include "engine/workflows/materialize/project.h"

#include <ctype.h>

#include "engine/io/files.h"
#include "engine/sources/pattern.h"
#include "engine/workflows/materialize/overlap.h"
#include "engine/workflows/materialize/store.h"
#include "model/base/members.h"
#include "model/base/nearest.h"
#include "model/base/url.h"
#include "model/run/options.h"
#include "model/triage/schedule.h"

enum { PROJECT_SIZE_LIMIT = 16 << 20, ASSET_LIMIT = 2000 };

static const struct member project_members[] = {
    {.key = "history", .kind = MEMBER_TEXT},
    {.key = "quarantine", .kind = MEMBER_TEXT},
    {.key = "allow_skipped", .kind = MEMBER_FLAG},
    {.key = "assets", .kind = MEMBER_LIST, .required = true},
    {0},
};

/* Beside OPTIONS_OF_PROJECT. */
static const struct member asset_members[] = {
    {.key = "name", .kind = MEMBER_TEXT, .required = true},
    {.key = "description", .kind = MEMBER_TEXT},
    {.key = "source", .kind = MEMBER_TEXT},
    {.key = "view", .kind = MEMBER_TEXT},
    {.key = "schema", .kind = MEMBER_TEXT},
    {.key = "store", .kind = MEMBER_TEXT},
    {.key = "deps", .kind = MEMBER_TEXTS},
    {.key = "foreign_keys", .kind = MEMBER_LIST},
    {.key = "schedule", .kind = MEMBER_ANY},
    {0},
};

static const struct member key_members[] = {
    {.key = "columns", .kind = MEMBER_TEXTS, .required = true},
    {.key = "references", .kind = MEMBER_OBJECT, .required = true},
    {0},
};

static const struct member parent_members[] = {
    {.key = "table", .kind = MEMBER_TEXT, .required = true},
    {.key = "columns", .kind = MEMBER_TEXTS},
    {0},
};

static const struct {
    const char *extension;
    const struct store_ops *ops;
} store_kinds[] = {
    {".parquet", &parquet_store},
    {".db", &sqlite_store},
    {".sqlite", &sqlite_store},
    {".sqlite3", &sqlite_store},
};

struct loading {
    struct arena *arena;
    struct project *project;
    const char *folder;
    const json_t *option_keys;
    struct dq_error *err;
    const json_t *document; /* its 'allow_skipped' is the default of every asset */
};

/* What is written defines the asset, and a hash of that is recorded, so it loses its secrets. */
static dq_status conceal_address(struct loading *loading, const json_t *object, const char *key,
                                 const char *address)
{
    const char *shown = url_concealed(loading->arena, address);
    return dq_json_put((json_t *)object, key, shown ? dq_json_from_text(shown) : NULL,
                       loading->err);
}

static dq_status read_path(struct loading *loading, const json_t *object, const char *key,
                           const char **out)
{
    const char *path = member_text(object, key);
    if (!path)
        return DQ_OK;
    bool may_be_remote =
        strcmp(key, "source") == 0 || (strcmp(key, "store") == 0 && url_has_scheme(path, URL_S3));
    if (strstr(path, "://") && !may_be_remote)
        return dq_fail(loading->err, "%s: '%s' is not a local path", key, path);
    DQ_TRY(path_absolute(loading->arena, loading->folder, path, out, loading->err));
    if (path_is_url(path))
        return conceal_address(loading, object, key, *out);
    for (char *end = strchr(*out, '\0'); end > *out + 1 && end[-1] == '/';)
        *--end = '\0';
    return DQ_OK;
}

/* Else a query is of its source. */
static bool queries_store(const struct asset *asset)
{
    return asset->request.source.query && !dq_json_member(asset->written, "source");
}

static dq_status choose_store(struct asset *asset, struct dq_error *err)
{
    const char *extension = asset->store ? strrchr(asset->store, '.') : NULL;
    for (size_t i = 0; extension && i < DQ_COUNT(store_kinds); i++) {
        if (strcmp(extension, store_kinds[i].extension) == 0)
            asset->store_ops = store_kinds[i].ops;
    }
    if (asset->store && !asset->store_ops)
        return dq_fail(err, "its store must end with .parquet, .db, .sqlite or .sqlite3");
    bool is_sqlite = asset->store_ops == &sqlite_store;
    if (is_sqlite && pattern_has_partition(asset->store))
        return dq_fail(err, "a SQLite store holds every partition, so it takes no {partition}");
    if (is_sqlite && path_is_url(asset->store))
        return dq_fail(err, "a SQLite store must be on this machine");
    if (!is_sqlite && (queries_store(asset) || asset->foreign_keys))
        return dq_fail(
            err, "'query', 'view' and 'foreign_keys' need a SQLite store%s",
            queries_store(asset) && !asset->is_view ? ", unless the query is of a 'source'" : "");
    if (asset->store_ops == &parquet_store &&
        pattern_has_partition(asset->store) != asset->is_partitioned)
        return dq_fail(err, "its source and its Parquet store need {partition} both or neither");
    return DQ_OK;
}

static dq_status check_foreign_key(const json_t *key, struct dq_error *err)
{
    DQ_TRY(members_check(key, key_members, NULL, err));
    const json_t *parent = dq_json_member(key, "references"),
                 *theirs = dq_json_member(parent, "columns");
    DQ_TRY(members_check(parent, parent_members, NULL, err));
    size_t count = json_array_size(dq_json_member(key, "columns"));
    if (count == 0 || (theirs && json_array_size(theirs) != count))
        return dq_fail(err, "a key needs columns, and as many as it references");
    return DQ_OK;
}

static dq_status check_asset(const struct asset *asset, struct dq_error *err)
{
    const json_t *written = asset->written;
    if ((dq_json_member(written, "source") || dq_json_member(written, "query")) == asset->is_view)
        return dq_fail(err, "it needs a 'source', a 'query' or both, or else a 'view'");
    if (!queries_store(asset) && !asset->request.schema_path)
        return dq_fail(err, "it needs a 'schema'");
    if (queries_store(asset) && asset->request.source.table)
        return dq_fail(err, "'table' names the table of a 'source'");
    if (asset->is_view && query_has_partition(asset->request.source.query))
        return dq_fail(err, "a view has no partitions, so it takes no {partition}");
    if (filter_is_set(&asset->request.filter) && (asset->is_view || !asset->request.schema_path))
        return dq_fail(err, "a view, or a query without a schema, must filter in its SELECT");
    if (asset->is_view && asset->foreign_keys)
        return dq_fail(err, "a view cannot have 'foreign_keys'");
    for (size_t i = 0; i < json_array_size(asset->foreign_keys); i++) {
        dq_status rc = check_foreign_key(json_array_get(asset->foreign_keys, i), err);
        if (rc != DQ_OK)
            dq_error_prefix(err, "foreign_keys");
        DQ_TRY(rc);
    }
    return request_check(&asset->request, err);
}

static dq_status check_schedule(struct loading *loading, const json_t *written)
{
    dq_status rc = written
                       ? schedule_read(loading->arena, written, &(struct schedule){0}, loading->err)
                       : DQ_OK;
    if (rc != DQ_OK)
        dq_error_prefix(loading->err, "schedule");
    return rc;
}

static dq_status read_asset(struct loading *loading, const json_t *written, struct asset *asset)
{
    struct dq_error *err = loading->err;
    DQ_TRY(members_check(written, asset_members, loading->option_keys, err));
    const char *view = member_text(written, "view");
    *asset = (struct asset){
        .name = member_text(written, "name"),
        .written = written,
        .request = {.asset = member_text(written, "name"), .source.query = view},
        .is_view = view != NULL,
        .foreign_keys = dq_json_member(written, "foreign_keys"),
        .schedule = dq_json_member(written, "schedule"),
    };
    DQ_TRY(check_schedule(loading, asset->schedule));
    DQ_TRY(options_read(loading->document, OPTIONS_LENIENCE, &asset->request, err));
    DQ_TRY(options_read(written, OPTIONS_OF_PROJECT, &asset->request, err));
    DQ_TRY(pattern_check_name("name", asset->name, WITHIN_FOLDER, err));
    DQ_TRY(read_path(loading, written, "schema", &asset->request.schema_path));
    DQ_TRY(read_path(loading, written, "store", &asset->store));
    DQ_TRY(read_path(loading, written, queries_store(asset) ? "store" : "source", &asset->source));
    DQ_TRY(check_asset(asset, err));
    asset->is_partitioned = (asset->source && pattern_has_partition(asset->source)) ||
                            query_has_partition(asset->request.source.query);
    return choose_store(asset, err);
}

dq_status project_find(const struct project *project, const char *name, const struct asset **out,
                       struct dq_error *err)
{
    const json_t *position = json_object_get(project->positions, name);
    *out = &project->assets[json_integer_value(position)];
    if (position)
        return DQ_OK;
    struct nearest nearest = {.typed = name};
    for (size_t i = 0; i < project->n_assets; i++)
        nearest_offer(&nearest, project->assets[i].name);
    return nearest_fail(&nearest, "asset", err);
}

/* Names become tables and folders, where letter case may not count. */
static dq_status add_name(struct loading *loading, json_t *folded_names, size_t position)
{
    const char *name = loading->project->assets[position].name;
    char *folded = arena_strdup(loading->arena, name);
    if (!folded)
        return dq_no_memory(loading->err);
    for (char *c = folded; *c; c++)
        *c = (char)(isascii(*c) ? tolower(*c) : *c);
    if (json_object_get(folded_names, folded))
        return dq_fail(loading->err, "an earlier asset has the same name");
    DQ_TRY(dq_json_put(folded_names, folded, json_true(), loading->err));
    return dq_json_put(loading->project->positions, name, json_integer((json_int_t)position),
                       loading->err);
}

static dq_status link_deps(struct loading *loading, struct asset *asset)
{
    const json_t *names = dq_json_member(asset->written, "deps");
    asset->n_deps = json_array_size(names);
    if (!(asset->deps = ARENA_NEW(loading->arena, const struct asset *, asset->n_deps)))
        return dq_no_memory(loading->err);
    for (size_t i = 0; i < asset->n_deps; i++)
        DQ_TRY(project_find(loading->project, dq_json_text(json_array_get(names, i)),
                            &asset->deps[i], loading->err));
    return DQ_OK;
}

/* A depth-first walk. `path` holds the assets that are waiting for their deps. */
struct ordering {
    const struct asset *assets, **order, **path;
    enum { UNSEEN, WAITING, PLACED } * states;
    size_t n_ordered, depth;
};

static dq_status fail_cycle(const struct ordering *ordering, const struct asset *asset,
                            struct dq_error *err)
{
    struct buffer cycle = {0};
    for (size_t i = 0; i < ordering->depth; i++) {
        if (cycle.size > 0 || ordering->path[i] == asset)
            buffer_printf(&cycle, "%s -> ", ordering->path[i]->name);
    }
    dq_error_set(err, "the deps form a cycle: %s%s", buffer_text(&cycle), asset->name);
    buffer_free(&cycle);
    return DQ_INVALID;
}

static dq_status place(struct ordering *ordering, const struct asset *asset, struct dq_error *err)
{
    size_t position = (size_t)(asset - ordering->assets);
    if (ordering->states[position] == PLACED)
        return DQ_OK;
    if (ordering->states[position] == WAITING)
        return fail_cycle(ordering, asset, err);
    ordering->states[position] = WAITING;
    ordering->path[ordering->depth++] = asset;
    for (size_t i = 0; i < asset->n_deps; i++)
        DQ_TRY(place(ordering, asset->deps[i], err));
    ordering->depth--;
    ordering->states[position] = PLACED;
    ordering->order[ordering->n_ordered++] = asset;
    return DQ_OK;
}

static dq_status order_assets(struct loading *loading)
{
    struct project *project = loading->project;
    size_t count = project->n_assets;
    struct ordering ordering = {.assets = project->assets,
                                .order = ARENA_NEW(loading->arena, const struct asset *, count),
                                .path = ARENA_NEW(loading->arena, const struct asset *, count),
                                .states =
                                    arena_alloc(loading->arena, count, sizeof *ordering.states)};
    project->order = ordering.order;
    if (!ordering.order || !ordering.path || !ordering.states)
        return dq_no_memory(loading->err);
    for (size_t i = 0; i < count; i++)
        DQ_TRY(place(&ordering, &project->assets[i], loading->err));
    return DQ_OK;
}

/* An asset may read another's store if its deps say so. No other source is ever written to. */
static dq_status refuse_written_source(void *context, size_t writer, size_t reader,
                                       struct dq_error *err)
{
    const struct asset *assets = context, *other = &assets[reader];
    for (size_t i = 0; i < other->n_deps; i++) {
        if (other->deps[i] == &assets[writer])
            return DQ_OK;
    }
    return dq_fail(err, "asset '%s': it would write to the source of %s, %s", assets[writer].name,
                   other->name, other->source);
}

static dq_status refuse_shared_store(void *context, size_t writer, size_t other,
                                     struct dq_error *err)
{
    const struct asset *assets = context;
    if (other >= writer)
        return DQ_OK;
    return dq_fail(err, "asset '%s': it would write to the store of %s, %s", assets[writer].name,
                   assets[other].name, assets[other].store);
}

static dq_status refuse_overlaps(struct loading *loading)
{
    const struct project *project = loading->project;
    struct dq_error *err = loading->err;
    size_t count = project->n_assets;
    const char **sources = ARENA_NEW(loading->arena, const char *, 3 * count);
    if (!sources)
        return dq_no_memory(err);
    const char **stores = sources + count, **unshared = stores + count;
    for (size_t i = 0; i < count; i++) {
        const struct asset *asset = &project->assets[i];
        sources[i] = queries_store(asset) ? NULL : asset->source;
        stores[i] = asset->store;
        unshared[i] = asset->store_ops == &parquet_store ? asset->store : NULL;
        bool overlap = false;
        if (project->quarantine)
            DQ_TRY(patterns_overlap(project->quarantine, asset->source, &overlap, err));
        if (overlap)
            return dq_fail(err,
                           "asset '%s': the quarantine: it would write to the source of %s, %s",
                           asset->name, asset->name, asset->source);
    }
    DQ_TRY(patterns_find_overlaps(stores, sources, count, refuse_written_source, project->assets,
                                  err));
    return patterns_find_overlaps(unshared, stores, count, refuse_shared_store, project->assets,
                                  err);
}

static dq_status in_asset(dq_status rc, const json_t *assets, size_t i, struct dq_error *err)
{
    const char *name = dq_json_text(dq_json_member(json_array_get(assets, i), "name"));
    if (rc != DQ_OK && name)
        dq_error_prefix(err, "asset '%s'", name);
    else if (rc != DQ_OK)
        dq_error_prefix(err, "asset %zu", i + 1);
    return rc;
}

static dq_status read_project(struct loading *loading, const json_t *document)
{
    struct project *project = loading->project;
    struct dq_error *err = loading->err;
    loading->document = document;
    DQ_TRY(members_check(document, project_members, NULL, err));
    DQ_TRY(read_path(loading, document, "history", &project->history));
    DQ_TRY(read_path(loading, document, "quarantine", &project->quarantine));
    const json_t *assets = dq_json_member(document, "assets");
    size_t count = project->n_assets = json_array_size(assets);
    if (count > ASSET_LIMIT)
        return dq_fail(err, "more than the limit of %d assets", ASSET_LIMIT);
    json_t *folded_names = arena_keep(loading->arena, json_object());
    project->positions = arena_keep(loading->arena, json_object());
    if (!(project->assets = ARENA_NEW(loading->arena, struct asset, count)))
        return dq_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        DQ_TRY(in_asset(read_asset(loading, json_array_get(assets, i), &project->assets[i]), assets,
                        i, err));
        DQ_TRY(in_asset(add_name(loading, folded_names, i), assets, i, err));
    }
    for (size_t i = 0; i < count; i++)
        DQ_TRY(in_asset(link_deps(loading, &project->assets[i]), assets, i, err));
    DQ_TRY(refuse_overlaps(loading));
    return order_assets(loading);
}

dq_status project_load(struct arena *arena, const char *path, struct project *out,
                       struct dq_error *err)
{
    *out = (struct project){0};
    DQ_TRY(path_absolute(arena, NULL, path, &out->path, err));
    struct loading loading = {.arena = arena,
                              .project = out,
                              .folder = path_folder(arena, out->path),
                              .option_keys = options_keys(arena, OPTIONS_OF_PROJECT),
                              .err = err};
    struct buffer text = {0};
    json_t *document = NULL;
    dq_status rc = loading.folder && loading.option_keys
                       ? file_read(path, PROJECT_SIZE_LIMIT, &text, err)
                       : dq_no_memory(err);
    bool was_read = rc == DQ_OK;
    if (rc == DQ_OK)
        rc = dq_json_parse(buffer_bytes(&text), &document, err);
    buffer_free(&text);
    if (rc == DQ_OK)
        rc = arena_keep(arena, document) ? read_project(&loading, document) : dq_no_memory(err);
    if (rc != DQ_OK && was_read)
        dq_error_prefix(err, "%s", path);
    return rc;
}

dq_status asset_request(struct arena *arena, const struct asset *asset, const char *partition,
                        struct request *out, struct dq_error *err)
{
    const char **path = ARENA_NEW(arena, const char *, 1);
    if (!path || !(*path = pattern_expand(arena, asset->source, partition)))
        return dq_no_memory(err);
    *out = asset->request;
    out->source.paths = path;
    out->source.n_paths = 1;
    out->partition = partition;
    out->pattern = pattern_has_partition(asset->source) ? asset->source : NULL;
    request_bind_partition(out);
    if (asset->request.schema_path)
        return DQ_OK;
    /* Nothing says which columns are sensitive, so the run only counts the rows. */
    out->schema = arena_keep(arena, json_pack("{s[] ss}", "columns", "extra_columns", "drop"));
    return out->schema ? DQ_OK : dq_no_memory(err);
}
