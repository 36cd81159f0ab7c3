/* A read-only statement over a SQLite source's table, view or query. */
#pragma once

#include "engine/batch/source.h"
#include "engine/io/sqlite_link.h"

/* What keeps a writer from spoiling the reading. */
enum sqlite_guard {
    GUARD_AS_FOUND,  /* SQLite's locks, with whatever files lie beside the database */
    GUARD_OWN_LOG,   /* the same, with a log and an index that the last connection removes */
    GUARD_OWN_INDEX, /* the same, with an index for a log that was copied without one */
    /* Where we may create no log: a shared lock, under which a writer cannot remove its own. So
     * if there is none afterwards, there was no writer. */
    GUARD_NO_LOG,
};

/* It must not move while it is open. */
struct sqlite_query {
    struct sqlite_link link;
    sqlite3_stmt *rows;
    enum sqlite_guard guard;
    char *log, *index; /* the paths of a WAL database's -wal and -shm */
};

/* Changes no data, and leaves no file behind. Call sqlite_query_close whatever happens. */
DQ_CHECKED dq_status sqlite_query_open(struct sqlite_query *query, const char *path,
                                       const struct source_request *request, struct dq_error *err);
DQ_CHECKED dq_status sqlite_query_step(struct sqlite_query *query, bool *has_row,
                                       struct dq_error *err);

/* A TEXT or BLOB value of the current row, valid until the next step. */
DQ_CHECKED dq_status sqlite_query_bytes(struct sqlite_query *query, int column, struct bytes *out,
                                        struct dq_error *err);
void sqlite_query_close(struct sqlite_query *query);
