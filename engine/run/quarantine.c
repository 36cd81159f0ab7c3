#include "engine/run/quarantine.h"

#include <unistd.h>

#include "engine/io/files.h"
#include "engine/sources/copy.h"
#include "engine/sources/location.h"
#include "model/base/members.h"

static dq_status refuse_sensitive(const struct run *run, struct dq_error *err)
{
    const json_t *columns = dq_json_member(run->schema, "columns");
    for (size_t i = 0; i < json_array_size(columns); i++) {
        const json_t *column = json_array_get(columns, i);
        if (json_is_true(dq_json_member(column, "sensitive")))
            return dq_fail(err, "the column '%s' is sensitive", member_text(column, "name"));
    }
    return DQ_OK;
}

static dq_status copy_unchanged(const struct source_request *request, const char *hash,
                                const char *path, struct audience audience, struct dq_error *err)
{
    struct source *cells = NULL;
    struct fingerprint now = {0};
    struct source_request reading = *request;
    bool is_hashed_on_open = false;
    DQ_TRY(source_is_hashed_on_open(request, &is_hashed_on_open, err));
    reading.fingerprint = is_hashed_on_open ? &now : NULL;
    DQ_TRY(source_open_untyped(&reading, &cells, err));
    dq_status rc = source_copy_to_parquet(cells, NULL, path, audience, request->progress, err);
    source_close(cells);
    DQ_TRY(rc);
    if (!reading.fingerprint)
        rc = source_fingerprint(request, &now, err);
    if (rc == DQ_OK && strcmp(now.hash, hash) != 0)
        rc = dq_fail(err, "%s has changed since it was validated", request->location.paths[0]);
    if (rc != DQ_OK)
        unlink(path);
    return rc;
}

static dq_status keep_copy(const struct source_request *request, const char *hash, const char *path,
                           struct dq_error *err)
{
    struct audience audience;
    struct stat existing;
    DQ_TRY(source_audience(request, &audience, err));
    return lstat(path, &existing) == 0 ? audience_impose(audience, path, err)
                                       : copy_unchanged(request, hash, path, audience, err);
}

dq_status quarantine_keep(const char *folder, const struct source_request *request, struct run *run,
                          struct dq_error *err)
{
    const char *path = arena_printf(&run->arena, "%s/%s/%s.%.12s.parquet", folder, run->asset,
                                    run->partition ? run->partition : run->asset, run->source.hash);
    struct dq_error why;
    dq_status rc = path ? refuse_sensitive(run, &why) : dq_no_memory(&why);
    if (rc == DQ_OK)
        rc = keep_copy(request, run->source.hash, path, &why);
    if (rc == DQ_OK)
        return dq_json_put(run->extra, "quarantine",
                           json_pack("{so s{sO sO ss}}", "path", dq_json_from_text(path), "source",
                                     "paths", run->source.paths, "options", run->source.options,
                                     "hash", run->source.hash),
                           err);
    if (rc == DQ_INVALID || rc == DQ_IO)
        return run_add_note(run, err, "not quarantined: %s", why.message);
    *err = why;
    return rc;
}

const char *quarantine_path(const struct run *run)
{
    const char *path =
        dq_json_text(dq_json_member(dq_json_member(run->extra, "quarantine"), "path"));
    return path && access(path, R_OK) == 0 && !path_is_stream(path) ? path : NULL;
}
