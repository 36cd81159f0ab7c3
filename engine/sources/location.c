#include <inttypes.h>

#include "engine/formats/reader.h"
#include "engine/io/files.h"
#include "engine/sources/copy.h"
#include "engine/sources/file_set.h"
#include "engine/sources/file_versions.h"
#include "engine/sources/kind.h"
#include "engine/sources/matches.h"
#include "model/base/calendar.h"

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

bool location_is_one_path(const struct location *location)
{
    return location->n_paths == 1;
}

bool location_is_remote(const struct location *location)
{
    for (size_t i = 0; i < location->n_paths; i++) {
        if (path_is_url(location->paths[i]))
            return true;
    }
    return false;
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

dq_status location_resolve_paths(struct arena *arena, struct location *location,
                                 struct dq_error *err)
{
    const char **paths = ARENA_NEW(arena, const char *, location->n_paths);
    if (!paths)
        return dq_no_memory(err);
    for (size_t i = 0; i < location->n_paths; i++)
        DQ_TRY(path_absolute(arena, NULL, location->paths[i], &paths[i], err));
    location->paths = paths;
    return DQ_OK;
}

static const struct location_kind *const kinds[] = {
    &(const struct location_kind){.claims = is_frame, .open = arrow_open, .has_types = true},
    &(const struct location_kind){.claims = has_wanted_pipe, .open = open_files},
    /* Where a file was meant to be. The path is recorded, for when it is one again. */
    &(const struct location_kind){
        .claims = has_pipe, .open = refuse_open, .resolve = location_resolve_paths},
    &postgres_kind,
    &duckdb_kind,
    &sqlite_kind,
    &delta_kind,
    &(const struct location_kind){.claims = location_is_remote,
                                  .open = open_files,
                                  .is_hashed_on_open = true,
                                  .resolve = location_resolve_paths,
                                  .version = files_version,
                                  .fingerprint = files_fingerprint},
    &(const struct location_kind){.open = open_files,
                                  .resolve = location_resolve_paths,
                                  .version = files_version,
                                  .fingerprint = files_fingerprint,
                                  .audience = files_audience},
};

/* The first row from `row` on that claims the location. */
static const struct location_kind *const *claimant(const struct location_kind *const *row,
                                                   const struct location *location)
{
    while ((*row)->claims && !(*row)->claims(location))
        row++;
    return row;
}

struct vfs *source_vfs(struct arena *arena, const struct source_request *request)
{
    return request->vfs ? request->vfs : vfs_new(arena, NULL, request->progress);
}

static void keep_as_it_is(void *constant)
{
    (void)constant;
}

dq_status vfs_remember_constant(struct vfs *vfs, const char *key, const void *value,
                                struct dq_error *err)
{
    return vfs_remember(vfs, key, (void *)value, keep_as_it_is, err);
}

/* One call of a kind. Free the arena whatever happens. */
struct visit {
    struct arena arena;
    struct source_request request; /* with a vfs */
    const struct location_kind *kind;
};

static dq_status visit_begin(struct visit *visit, const struct source_request *request,
                             struct dq_error *err)
{
    const struct location *location = &request->location;
    *visit = (struct visit){.request = *request};
    if (!(visit->request.vfs = source_vfs(&visit->arena, request)))
        return dq_no_memory(err);
    for (const struct location_kind *const *row = kinds; !visit->kind; row++) {
        bool is_confirmed = true;
        row = claimant(row, location);
        if ((*row)->confirm)
            DQ_TRY((*row)->confirm(&visit->request, &is_confirmed, err));
        visit->kind = is_confirmed ? *row : NULL;
    }
    if (location->at_version && !visit->kind->has_past)
        return dq_fail(err, "%s: the option 'at_version' is for a Delta table, and this is none",
                       location->n_paths ? location->paths[0] : "a frame");
    return DQ_OK;
}

static dq_status visit_end(struct visit *visit, dq_status rc)
{
    arena_free(&visit->arena);
    return rc;
}

static dq_status find_kind(const struct source_request *request, const struct location_kind **out,
                           struct dq_error *err)
{
    struct visit visit;
    dq_status rc = visit_begin(&visit, request, err);
    *out = visit.kind;
    return visit_end(&visit, rc);
}

dq_status source_open_untyped(const struct source_request *request, struct source **out,
                              struct dq_error *err)
{
    const struct location_kind *kind = NULL;
    *out = NULL;
    DQ_TRY(find_kind(request, &kind, err));
    return kind->open(request, out, err);
}

dq_status source_open(const struct source_request *request, struct source **out,
                      struct dq_error *err)
{
    const struct location_kind *kind = NULL;
    struct source *arrived = NULL;
    *out = NULL;
    DQ_TRY(find_kind(request, &kind, err));
    DQ_TRY(kind->open(request, kind->has_types ? out : &arrived, err));
    return arrived ? typed_open(arrived, request, out, err) : DQ_OK;
}

bool location_lasts(const struct location *location)
{
    return (*claimant(kinds, location))->resolve != NULL;
}

dq_status source_is_hashed_on_open(const struct source_request *request, bool *out,
                                   struct dq_error *err)
{
    const struct location_kind *kind = NULL;
    DQ_TRY(find_kind(request, &kind, err));
    *out = kind->is_hashed_on_open;
    return DQ_OK;
}

dq_status location_resolve(struct arena *arena, struct location *location, struct dq_error *err)
{
    const struct location_kind *kind = *claimant(kinds, location);
    return kind->resolve ? kind->resolve(arena, location, err) : refuse_passing(location, err);
}

/* For a call that only a kind with a version answers. */
static dq_status visit_lasting(struct visit *visit, const struct source_request *request,
                               struct dq_error *err)
{
    DQ_TRY(visit_begin(visit, request, err));
    return visit->kind->version ? DQ_OK : refuse_passing(&request->location, err);
}

dq_status source_version(const struct source_request *request, struct location_version *out,
                         struct dq_error *err)
{
    struct visit visit;
    dq_status rc = visit_lasting(&visit, request, err);
    return visit_end(&visit, rc == DQ_OK ? visit.kind->version(&visit.request, out, err) : rc);
}

const char *location_version_text(struct arena *arena, const struct location_version *version,
                                  int64_t now)
{
    enum { COARSEST_CLOCK = 2 }; /* seconds, as on FAT */
    if (version->is_unknown || version->touched / NANOS_PER_SECOND + COARSEST_CLOCK >= now)
        return NULL;
    return arena_printf(arena, "%016" PRIx64 "%016" PRIx64 "@%" PRId64, version->exact,
                        version->shared, version->touched);
}

dq_status source_audience(const struct source_request *request, struct audience *out,
                          struct dq_error *err)
{
    struct visit visit;
    dq_status rc = visit_lasting(&visit, request, err);
    *out = (struct audience){.kind = AUDIENCE_OWNER};
    if (rc == DQ_OK && visit.kind->audience)
        rc = visit.kind->audience(&visit.request, out, err);
    return visit_end(&visit, rc);
}

dq_status source_reach(const struct source_request *request, struct dq_error *err)
{
    struct visit visit;
    dq_status rc = visit_lasting(&visit, request, err);
    if (rc == DQ_OK)
        rc = visit.kind->version(&visit.request, &(struct location_version){0}, err);
    if (rc == DQ_OK && visit.kind->reach)
        rc = visit.kind->reach(&visit.request, err);
    return visit_end(&visit, rc);
}

/* A Delta table's partition need not be a folder. */
dq_status source_look(const struct source_request *request, enum presence *out,
                      struct dq_error *err)
{
    struct visit visit;
    struct vfs_entry entry = {0};
    bool is_gone = false;
    dq_status rc = visit_begin(&visit, request, err);
    if (rc == DQ_OK && visit.kind->is_gone)
        rc = visit.kind->is_gone(&visit.request, &is_gone, err);
    else if (rc == DQ_OK)
        rc = vfs_look(visit.request.vfs, &visit.arena, request->location.paths[0], &entry, err);
    *out = rc != DQ_OK                             ? PRESENCE_UNKNOWN
           : is_gone || entry.kind == ENTRY_ABSENT ? PRESENCE_GONE
                                                   : PRESENCE_THERE;
    return visit_end(&visit, rc == DQ_CANCELLED || rc == DQ_NO_MEMORY ? rc : DQ_OK);
}

dq_status source_fingerprint(const struct source_request *request, struct fingerprint *out,
                             struct dq_error *err)
{
    struct visit visit;
    dq_status rc = visit_lasting(&visit, request, err);
    return visit_end(&visit, rc == DQ_OK ? visit.kind->fingerprint(&visit.request, out, err) : rc);
}

dq_status source_partitions(struct arena *arena, const struct source_request *request,
                            enum pattern_reach reach, const char ***partitions, size_t *count,
                            struct dq_error *err)
{
    struct visit visit;
    dq_status rc = visit_begin(&visit, request, err);
    if (rc == DQ_OK && visit.kind->partitions)
        rc = visit.kind->partitions(arena, &visit.request, reach, partitions, count, err);
    else if (rc == DQ_OK)
        rc = matches_list(visit.request.vfs, arena, request->location.paths,
                          request->location.n_paths, reach, partitions, count, err);
    return visit_end(&visit, rc);
}

dq_status source_check(const struct source_record *source, struct vfs *vfs,
                       struct progress *progress, enum source_state *out, struct dq_error *err)
{
    *out = SOURCE_NONE;
    if (json_array_size(source->paths) == 0)
        return DQ_OK;
    struct arena arena = {0};
    struct source_request request = {.progress = progress, .vfs = vfs};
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
