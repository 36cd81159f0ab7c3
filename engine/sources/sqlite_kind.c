/* A SQLite file that is named alone, as a kind of location. */
#include "engine/sources/databases/database.h"
#include "engine/sources/file_set.h"
#include "engine/sources/file_versions.h"
#include "engine/sources/signature.h"
#include "engine/sources/sqlite_query.h"

static dq_status confirm(const struct source_request *request, bool *out, struct dq_error *err)
{
    (void)err;
    *out = file_signature(request->vfs, request->location.paths[0]) == SIGNED_SQLITE;
    return DQ_OK;
}

static dq_status reach_table(const struct source_request *request, struct dq_error *err)
{
    struct sqlite_query query;
    dq_status rc = sqlite_query_open(&query, request->location.paths[0], request, err);
    sqlite_query_close(&query);
    return rc;
}

const struct location_kind sqlite_kind = {
    .claims = location_is_one_path,
    .confirm = confirm,
    .open = file_set_open,
    .is_hashed_on_open = true,
    .resolve = location_resolve_paths,
    .version = files_version,
    .fingerprint = files_fingerprint,
    .reach = reach_table,
    .audience = files_audience,
    .partitions = database_partitions,
};
