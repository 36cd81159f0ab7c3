/* A read-only statement over a SQLite source's table, view or query. */
#pragma once

#include "engine/batch/source.h"
#include "engine/io/sqlite_link.h"

/* It must not move while it is open. */
struct sqlite_query {
    struct sqlite_link link;
    sqlite3_stmt *rows;
};

/* Never creates or changes a file. Call sqlite_query_close whatever happens. */
DQ_CHECKED dq_status sqlite_query_open(struct sqlite_query *query, const char *path,
                                       const struct source_request *request, struct dq_error *err);
DQ_CHECKED dq_status sqlite_query_step(struct sqlite_query *query, bool *has_row,
                                       struct dq_error *err);

/* A TEXT or BLOB value of the current row, valid until the next step. */
DQ_CHECKED dq_status sqlite_query_bytes(struct sqlite_query *query, int column, struct bytes *out,
                                        struct dq_error *err);
void sqlite_query_close(struct sqlite_query *query);
