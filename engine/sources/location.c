#include "engine/sources/location.h"

#include <inttypes.h>

#include "engine/formats/reader.h"
#include "engine/io/files.h"
#include "engine/sources/copy.h"
#include "engine/sources/file_set.h"
#include "engine/sources/file_versions.h"
#include "engine/sources/sqlite.h"
#include "engine/sources/sqlite_query.h"
#include "model/base/calendar.h"

struct location_kind {
    bool (*claims)(const struct location *location); /* the first that does; NULL: all others */
    dq_status (*open)(const struct source_request *request, struct source **out,
                      struct dq_error *err);
    bool has_types; /* no column yields cells */
    /* The rest is for kinds that last. `reach` is optional: what having a version does not show. */
    dq_status (*resolve)(struct arena *arena, struct location *location, struct dq_error *err);
    dq_status (*version)(const struct location *location, struct location_version *out,
                         struct dq_error *err);
    dq_status (*audience)(const struct location *location, struct audience *out,
                          struct dq_error *err);
    dq_status (*reach)(const struct source_request *request, struct dq_error *err);
    dq_status (*fingerprint)(const struct source_request *request, struct fingerprint *out,
                             struct dq_error *err);
    bool is_hashed_on_open;
};

static bool is_frame(const struct location *location)
{
    return location->stream != NULL;
}

static const char *find_pipe(const struct location *location)
{
    for (size_t i = 0; i < location->n_paths; i++) {
        if (path_is_standard_input(location->paths[i]) || path_is_stream(location->paths[i]))
            return location->paths[i];
    }
    return NULL;
}

static bool has_pipe(const struct location *location)
{
    return find_pipe(location) != NULL;
}

static bool has_wanted_pipe(const struct location *location)
{
    return location->is_named_now && has_pipe(location);
}

static dq_status refuse_passing(const struct location *location, struct dq_error *err)
{
    const char *path = find_pipe(location);
    if (!path)
        path = location->n_paths ? location->paths[0] : "a frame";
    return dq_fail(err, "%s: not a regular file", path);
}

static dq_status refuse_open(const struct source_request *request, struct source **out,
                             struct dq_error *err)
{
    *out = NULL;
    return refuse_passing(&request->location, err);
}

static bool is_database(const struct location *location)
{
    return location->n_paths == 1 && file_is_sqlite(location->paths[0]);
}

/* A quarantined copy is a Parquet file, which only its columns tell from any other. */
static dq_status open_files(const struct source_request *request, struct source **out,
                            struct dq_error *err)
{
    DQ_TRY(file_set_open(request, out, err));
    dq_status rc = copy_restore(out, err);
    if (rc == DQ_INVALID)
        dq_error_prefix(err, "%s", request->location.paths[0]);
    return rc;
}

static dq_status resolve_paths(struct arena *arena, struct location *location, struct dq_error *err)
{
    const char **paths = ARENA_NEW(arena, const char *, location->n_paths);
    if (!paths)
        return dq_no_memory(err);
    for (size_t i = 0; i < location->n_paths; i++)
        DQ_TRY(path_absolute(arena, NULL, location->paths[i], &paths[i], err));
    location->paths = paths;
    return DQ_OK;
}

static dq_status reach_table(const struct source_request *request, struct dq_error *err)
{
    struct sqlite_query query;
    dq_status rc = sqlite_query_open(&query, request->location.paths[0], request, err);
    sqlite_query_close(&query);
    return rc;
}

static const struct location_kind kinds[] = {
    {.claims = is_frame, .open = arrow_open, .has_types = true},
    {.claims = has_wanted_pipe, .open = open_files},
    /* Where a file was meant to be. The path is recorded, for when it is one again. */
    {.claims = has_pipe, .open = refuse_open, .resolve = resolve_paths},
    {.claims = is_database,
     .open = file_set_open,
     .resolve = resolve_paths,
     .version = files_version,
     .audience = files_audience,
     .reach = reach_table,
     .fingerprint = files_fingerprint,
     .is_hashed_on_open = true},
    {.open = open_files,
     .resolve = resolve_paths,
     .version = files_version,
     .audience = files_audience,
     .fingerprint = files_fingerprint},
};

static const struct location_kind *kind_of(const struct location *location)
{
    const struct location_kind *kind = kinds;
    while (kind->claims && !kind->claims(location))
        kind++;
    return kind;
}

dq_status source_open_untyped(const struct source_request *request, struct source **out,
                              struct dq_error *err)
{
    *out = NULL;
    return kind_of(&request->location)->open(request, out, err);
}

dq_status source_open(const struct source_request *request, struct source **out,
                      struct dq_error *err)
{
    const struct location_kind *kind = kind_of(&request->location);
    struct source *arrived = NULL;
    *out = NULL;
    DQ_TRY(kind->open(request, kind->has_types ? out : &arrived, err));
    return arrived ? typed_open(arrived, request, out, err) : DQ_OK;
}

bool location_lasts(const struct location *location)
{
    return kind_of(location)->resolve != NULL;
}

bool location_is_hashed_on_open(const struct location *location)
{
    return kind_of(location)->is_hashed_on_open;
}

dq_status location_resolve(struct arena *arena, struct location *location, struct dq_error *err)
{
    const struct location_kind *kind = kind_of(location);
    return kind->resolve ? kind->resolve(arena, location, err) : refuse_passing(location, err);
}

dq_status location_version(const struct location *location, struct location_version *out,
                           struct dq_error *err)
{
    const struct location_kind *kind = kind_of(location);
    return kind->version ? kind->version(location, out, err) : refuse_passing(location, err);
}

const char *location_version_text(struct arena *arena, const struct location_version *version,
                                  int64_t now)
{
    enum { COARSEST_CLOCK = 2 }; /* seconds, as on FAT */
    if (version->touched / NANOS_PER_SECOND + COARSEST_CLOCK >= now)
        return NULL;
    return arena_printf(arena, "%016" PRIx64 "%016" PRIx64 "@%" PRId64, version->exact,
                        version->shared, version->touched);
}

dq_status location_audience(const struct location *location, struct audience *out,
                            struct dq_error *err)
{
    const struct location_kind *kind = kind_of(location);
    return kind->audience ? kind->audience(location, out, err) : refuse_passing(location, err);
}

dq_status source_reach(const struct source_request *request, struct dq_error *err)
{
    const struct location_kind *kind = kind_of(&request->location);
    DQ_TRY(location_version(&request->location, &(struct location_version){0}, err));
    return kind->reach ? kind->reach(request, err) : DQ_OK;
}

dq_status source_fingerprint(const struct source_request *request, struct fingerprint *out,
                             struct dq_error *err)
{
    const struct location_kind *kind = kind_of(&request->location);
    return kind->fingerprint ? kind->fingerprint(request, out, err)
                             : refuse_passing(&request->location, err);
}

dq_status source_check(const struct source_record *source, struct progress *progress,
                       enum source_state *out, struct dq_error *err)
{
    *out = SOURCE_NONE;
    if (json_array_size(source->paths) == 0)
        return DQ_OK;
    struct arena arena = {0};
    struct source_request request = {.progress = progress};
    struct fingerprint now = {0};
    dq_status rc = location_of_record(&arena, source, &request.location, err);
    if (rc == DQ_OK)
        rc = source_fingerprint(&request, &now, err);
    arena_free(&arena);
    if (rc != DQ_OK)
        *out = SOURCE_UNREACHABLE;
    else
        *out =
            source->hash && strcmp(source->hash, now.hash) == 0 ? SOURCE_UNCHANGED : SOURCE_CHANGED;
    return rc == DQ_CANCELLED || rc == DQ_NO_MEMORY ? rc : DQ_OK;
}
