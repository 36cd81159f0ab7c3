/* A read-only connection to a DuckDB file, through libduckdb's ADBC entry. It is for a process of
 * its own (engine/io/apart.h), whose end frees all that is made here. */
#pragma once

#include "engine/io/patience.h"
#include "engine/sources/databases/adbc.h"
#include "model/base/arena.h"
#include "model/base/json.h"

struct duckdb_setting {
    const char *path;
    const char *scratch; /* a folder for what a query spills */
    size_t memory;
    struct patience patience; /* with a writer */
};

struct duckdb_link {
    struct adbc_driver driver;
    struct adbc_handle database, connection;
    struct adbc_error error;
    struct arena arena;
};

/* No statement can then write, reach another file or the network, or change that. */
DQ_CHECKED dq_status duckdb_link_open(struct duckdb_link *link,
                                      const struct duckdb_setting *setting, struct dq_error *err);

/* `value` is bound to $1, unless it is NULL. The rows last until the next statement. */
DQ_CHECKED dq_status duckdb_link_run(struct duckdb_link *link, const char *sql, const char *value,
                                     struct ArrowArrayStream *out, struct dq_error *err);

/* Every row, as an array of arrays. */
DQ_CHECKED dq_status duckdb_link_rows(struct duckdb_link *link, const char *sql, const char *value,
                                      json_t **out, struct dq_error *err);
