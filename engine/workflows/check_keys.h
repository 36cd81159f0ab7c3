/* The foreign keys that a SQLite database declares, judged as SQLite judges them.
 *
 * Each child table becomes a query that says for every row whether it has its parents, and a schema
 * with a rule for each key. So its run can be validated again and its rows listed like any other.
 */
#pragma once

#include "engine/run/validate.h"

enum { ORPHANS_LISTED = 1000 };

struct child_table {
    const char *name;
    const char *query;
    json_t *schema;
    json_t *keys;     /* [{"rule", "child", "columns", "parent", "parent_columns"}] */
    json_t *identity; /* the query's columns that tell rows apart: the rowid, or the primary key */
    bool has_rowid;
    const char *fault; /* why its keys cannot be checked, or NULL */
};

/* The one of a table's `keys` that has this rule, or NULL. */
json_t *child_key_find(const json_t *keys, const char *rule);

struct keyed_database {
    const char *path;
    struct child_table *tables; /* those that declare a key, by name */
    size_t n_tables;
};

/* Never writes to the database. `out` belongs to `arena`. */
DQ_CHECKED dq_status keyed_database_read(struct arena *arena, const char *path,
                                         struct keyed_database *out, struct dq_error *err);

/* Records a run of the asset STEM.TABLE. Its extra "foreign_keys" adds to each key the count, and
 * the first row ids and distinct values, of its orphans. Results are as for `validate`. */
DQ_CHECKED dq_status check_keys(const struct keyed_database *database,
                                const struct child_table *table, const json_t *labels,
                                const struct run_context *context, struct run **out,
                                struct dq_error *err);
