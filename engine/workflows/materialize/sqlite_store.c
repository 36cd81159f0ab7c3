/* Rows are staged apart from the store. That is attached only once they are accepted, so it
 * is locked just while they are moved, and a query can read it until then. */
#include <unistd.h>

#include "engine/io/files.h"
#include "engine/sources/sqlite_query.h"
#include "engine/workflows/materialize/sqlite_table.h"
#include "engine/workflows/materialize/staged_table.h"

enum { STORE_CACHE_KB = 64 << 10, NEW_STORE_PAGE_BYTES = 16 << 10 };

struct sqlite_store {
    struct store base;
    struct sqlite_link link;
    struct table_design design;
    struct staged_table staged;
};

/* Call sqlite3_close whatever happens. */
static dq_status connect_to(struct sqlite_link *link, const struct store_target *target,
                            const char *file, int flags, struct dq_error *err)
{
    *link = (struct sqlite_link){.path = target->path, .patience = target->patience};
    DQ_TRY(link_open(link, file, flags | SQLITE_OPEN_READWRITE, err));
    /* Tables load in any order; `check-keys` looks at their keys afterwards. */
    sqlite3_db_config(link->db, SQLITE_DBCONFIG_ENABLE_FKEY, 0, NULL);
    return DQ_OK;
}

static dq_status add(const struct store *base, void *part, struct kept_rows kept, size_t *held,
                     struct dq_error *err)
{
    const struct sqlite_store *store = (const struct sqlite_store *)base;
    DQ_TRY(staged_part_add(part, &store->staged.rows, kept.columns, kept.rows, kept.count, err));
    *held = staged_part_size(part);
    return DQ_OK;
}

static dq_status take(struct store *base, void *part, struct turn turn, struct dq_error *err)
{
    dq_status rc =
        staged_rows_take(&((struct sqlite_store *)base)->staged.rows, part, turn.item, err);
    if (rc == DQ_IO)
        dq_error_prefix(err, "cannot stage the rows");
    return rc;
}

static void free_part(void *part)
{
    staged_part_free(part);
}

/* Without a schema there is nothing to shape, so the values stay exactly SQLite's. */
static dq_status stage_query(struct sqlite_store *store, const struct source_request *request,
                             struct dq_error *err)
{
    struct sqlite_query query;
    struct staged_part part = {0};
    dq_status rc = sqlite_query_open(&query, store->link.path, request, err);
    for (bool has_row = true; rc == DQ_OK && has_row;) {
        rc = sqlite_query_step(&query, &has_row, err);
        if (rc == DQ_OK && has_row)
            rc = staged_part_add_result(&part, query.rows, err);
        if (rc == DQ_OK && (!has_row || staged_part_size(&part) >= STORE_PART_BYTES))
            rc = take(&store->base, &part, (struct turn){0}, err);
    }
    staged_part_free(&part);
    sqlite_query_close(&query);
    return rc;
}

static dq_status open_store(struct store *base, const struct validation *validation,
                            struct dq_error *err)
{
    struct sqlite_store *store = (struct sqlite_store *)base;
    struct sqlite_link *link = &store->link;
    const struct asset *asset = base->target.asset;
    DQ_TRY(dq_json_put(base->receipt, asset->is_view ? "view" : "table", json_string(asset->name),
                       err));
    if (asset->is_view)
        return connect_to(link, &base->target, base->target.path, 0, err);
    DQ_TRY(table_design(base, validation, &store->design, err));
    DQ_TRY(connect_to(link, &base->target, "", SQLITE_OPEN_CREATE, err));
    DQ_TRY(link_run(link, err, "CREATE TABLE wanted (%s)", store->design.definition));
    store->staged = (struct staged_table){.rows = {.n_columns = base->n_columns,
                                                   .key = store->design.key,
                                                   .n_key = store->design.n_key,
                                                   .lock = PTHREAD_MUTEX_INITIALIZER},
                                          .names = store->design.filled};
    DQ_TRY(staged_table_offer(&store->staged, link, err));
    return asset->request.schema_path ? DQ_OK
                                      : stage_query(store, &validation->source_request, err);
}

/* Whether the database `db` has the asset's table or view. One of the other kind is an error. */
static dq_status find_object(const struct sqlite_link *link, struct arena *arena, const char *db,
                             const struct asset *asset, bool *found, struct dq_error *err)
{
    const json_t *rows = NULL;
    const char *wanted = asset->is_view ? "view" : "table";
    DQ_TRY(link_rows(link, arena, &rows, err,
                     "SELECT type FROM %s.sqlite_master"
                     " WHERE name = %Q COLLATE NOCASE AND type IN ('table', 'view')",
                     db, asset->name));
    const char *kind = rows_text(rows, 0, 0);
    *found = kind != NULL;
    if (kind && strcmp(kind, wanted) != 0)
        return dq_fail(err, "%s: %s is a %s there, not a %s; rename or drop it", link->path,
                       asset->name, kind, wanted);
    return DQ_OK;
}

static dq_status replace_view(struct sqlite_store *store, struct dq_error *err)
{
    const struct sqlite_link *link = &store->link;
    const struct asset *asset = store->base.target.asset;
    bool found = false;
    DQ_TRY(link_run(link, err, "BEGIN IMMEDIATE"));
    DQ_TRY(find_object(link, &store->base.arena, "main", asset, &found, err));
    DQ_TRY(link_run(link, err, "DROP VIEW IF EXISTS \"%w\"", asset->name));
    DQ_TRY(
        link_run(link, err, "CREATE VIEW \"%w\" AS %s", asset->name, asset->request.source.query));
    /* A SELECT that read the old view is now circular. */
    return link_run(link, err, "SELECT 1 FROM \"%w\" LIMIT 0", asset->name);
}

/* Keys may be sensitive, so they are counted and not quoted. */
static dq_status explain_collision(struct sqlite_store *store, struct dq_error *err)
{
    const struct store_target *target = &store->base.target;
    const json_t *rows = NULL;
    struct dq_error ignored;
    if (*store->design.primary_key &&
        link_rows(&store->link, &store->base.arena, &rows, &ignored,
                  "SELECT " PARTITION_COLUMN ", count(*) FROM main.staged CROSS JOIN store.\"%w\""
                  " USING (%s) GROUP BY 1 ORDER BY 2 DESC LIMIT 1",
                  target->asset->name, store->design.primary_key) == DQ_OK &&
        rows_text(rows, 0, 0))
        return dq_fail(err,
                       "%s: the partition %s of %s already holds %s of these primary keys (%s)",
                       target->path, rows_text(rows, 0, 0), target->asset->name,
                       format_count(rows_number(rows, 0, 1)).text, store->design.primary_key);
    dq_error_prefix(err, store->base.is_waived
                             ? "a unique value is repeated, here or in another partition"
                             : "a unique value is already in another partition");
    return DQ_INVALID;
}

static dq_status replace_rows(struct sqlite_store *store, struct dq_error *err)
{
    const struct sqlite_link *link = &store->link;
    const char *table = store->base.target.asset->name, *partition = store->base.target.partition;
    if (!partition) {
        DQ_TRY(link_run(link, err, "DELETE FROM store.\"%w\"", table));
        return link_run(link, err, "INSERT INTO store.\"%w\" (%s) SELECT * FROM main.staged", table,
                        store->design.filled);
    }
    DQ_TRY(link_run(link, err, "DELETE FROM store.\"%w\" WHERE " PARTITION_COLUMN " = %Q", table,
                    partition));
    dq_status rc = link_run(link, err,
                            "INSERT INTO store.\"%w\" (%s, " PARTITION_COLUMN ")"
                            " SELECT *, %Q FROM main.staged",
                            table, store->design.filled, partition);
    int code = sqlite3_extended_errcode(link->db);
    bool collides = code == SQLITE_CONSTRAINT_PRIMARYKEY || code == SQLITE_CONSTRAINT_UNIQUE;
    return rc == DQ_INVALID && collides ? explain_collision(store, err) : rc;
}

/* SQLite would number the rows whose INTEGER PRIMARY KEY is null, in spite of NOT NULL. */
static dq_status refuse_null_keys(struct sqlite_store *store, struct dq_error *err)
{
    const char *key = store->design.primary_key;
    const json_t *rows = NULL;
    if (store->base.is_waived && *key)
        DQ_TRY(link_rows(&store->link, &store->base.arena, &rows, err,
                         "SELECT 1 FROM main.staged WHERE ((%s) = (%s)) IS NULL LIMIT 1", key,
                         key));
    return json_array_size(rows) > 0 ? dq_fail(err, "a primary key (%s) is null", key) : DQ_OK;
}

static dq_status prepare(struct store *base, struct dq_error *err)
{
    struct sqlite_store *store = (struct sqlite_store *)base;
    const struct sqlite_link *link = &store->link;
    bool found = false;
    if (base->target.asset->is_view)
        return replace_view(store, err);
    DQ_TRY(refuse_null_keys(store, err));
    DQ_TRY(path_make_folders(link->path, (struct audience){0}, err));
    DQ_TRY(link_run(link, err, "ATTACH %Q AS store", link->path));
    DQ_TRY(link_run(link, err, "PRAGMA store.page_size = %d", NEW_STORE_PAGE_BYTES));
    DQ_TRY(link_run(link, err, "PRAGMA store.cache_size = -%d", STORE_CACHE_KB));
    DQ_TRY(link_run(link, err, "BEGIN IMMEDIATE"));
    DQ_TRY(find_object(link, &base->arena, "store", base->target.asset, &found, err));
    DQ_TRY(table_ensure(link, base, &store->design, err));
    return replace_rows(store, err);
}

static dq_status commit(struct store *base, struct dq_error *err)
{
    return link_run(&((struct sqlite_store *)base)->link, err, "COMMIT");
}

static void close_store(struct store *base)
{
    struct sqlite_store *store = (struct sqlite_store *)base;
    sqlite3_close(store->link.db);
    staged_rows_free(&store->staged.rows);
}

/* `*rows` is COUNT_UNKNOWN if the table or view is not there. A view counts as empty. */
static dq_status count_stored(const struct sqlite_link *link, struct arena *arena,
                              const struct store_target *target, int64_t *rows,
                              struct dq_error *err)
{
    const json_t *count = NULL;
    bool found = false;
    DQ_TRY(find_object(link, arena, "main", target->asset, &found, err));
    if (found && !target->asset->is_view)
        DQ_TRY(link_rows(link, arena, &count, err,
                         target->partition ? "SELECT count(*) FROM \"%w\" WHERE " PARTITION_COLUMN
                                             " = %Q"
                                           : "SELECT count(*) FROM \"%w\"",
                         target->asset->name, target->partition));
    *rows = found ? rows_number(count, 0, 0) : COUNT_UNKNOWN;
    return DQ_OK;
}

static dq_status holds(const struct store_target *target, const json_t *receipt, bool *out,
                       struct dq_error *err)
{
    struct sqlite_link link;
    struct arena arena = {0};
    int64_t rows = COUNT_UNKNOWN;
    dq_status rc = connect_to(&link, target, target->path, 0, err);
    if (rc == DQ_OK)
        rc = count_stored(&link, &arena, target, &rows, err);
    *out =
        rows == (target->asset->is_view ? 0 : json_integer_value(dq_json_member(receipt, "rows")));
    sqlite3_close(link.db);
    arena_free(&arena);
    /* A file or table that is not as expected holds nothing; storing will say what is wrong. */
    return rc == DQ_INVALID ? DQ_OK : rc;
}

static dq_status recover(const struct store_target *target, struct dq_error *err)
{
    if (access(target->path, F_OK) != 0)
        return DQ_OK;
    struct sqlite_link link;
    dq_status rc = connect_to(&link, target, target->path, 0, err);
    if (rc == DQ_OK)
        rc = link_run(&link, err, "SELECT 1 FROM sqlite_master");
    sqlite3_close(link.db);
    return rc;
}

static dq_status select_stored(const struct sqlite_link *link, struct arena *arena,
                               const struct store_target *target, const char **out,
                               struct dq_error *err)
{
    const json_t *query = NULL;
    DQ_TRY(link_rows(link, arena, &query, err,
                     "SELECT printf('SELECT %%s FROM \"%%w\"%%s',"
                     "  group_concat(printf('\"%%w\"', name), ', '), %Q,"
                     "  iif(%Q IS NULL, '', ' WHERE " PARTITION_COLUMN " = ' || quote(%Q)))"
                     " FROM pragma_table_info(%Q) WHERE NOT (%d AND name = '" PARTITION_COLUMN "')"
                     " HAVING count(*) > 0",
                     target->asset->name, target->partition, target->partition, target->asset->name,
                     target->asset->is_partitioned));
    *out = rows_text(query, 0, 0);
    return DQ_OK;
}

static dq_status locate(struct arena *arena, const struct store_target *target,
                        struct location *out, struct dq_error *err)
{
    if (access(target->path, F_OK) != 0)
        return DQ_OK;
    struct sqlite_link link;
    dq_status rc = connect_to(&link, target, target->path, 0, err);
    if (rc == DQ_OK)
        rc = select_stored(&link, arena, target, &out->query, err);
    sqlite3_close(link.db);
    out->paths = &target->asset->store;
    out->n_paths = out->query != NULL;
    return rc;
}

const struct store_ops sqlite_store = {
    .size = sizeof(struct sqlite_store),
    .part_size = sizeof(struct staged_part),
    .open = open_store,
    .add = add,
    .take = take,
    .free_part = free_part,
    .prepare = prepare,
    .commit = commit,
    .close = close_store,
    .holds = holds,
    .recover = recover,
    .locate = locate,
};
