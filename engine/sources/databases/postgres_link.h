/* A connection to PostgreSQL on which every wait can be cancelled, and has a limit. A failure is
 * DQ_IO if the server or the way to it is at fault, and DQ_INVALID if the request is. */
#pragma once

#include "engine/io/blob.h"
#include "engine/sources/databases/postgres_address.h"

/* Start with only `request` set, and call postgres_link_close whatever happens. */
struct postgres_link {
    const struct source_request *request;
    struct arena arena;
    struct libpq pq;
    PGconn *connection;
    PGresult *result; /* of the last statement */
};

/* Connects, and begins a transaction that is read-only, sees one snapshot and is never committed.
 */
DQ_CHECKED dq_status postgres_link_open(struct postgres_link *link, struct dq_error *err);
void postgres_link_close(struct postgres_link *link);

/* One statement; a NULL `sql` means that memory ran out. `values`, which may be NULL, are bound to
 * $1 and so on, and end with NULL. `*out`, if asked for, is its rows as arrays of texts, in the
 * link's arena. */
DQ_CHECKED dq_status postgres_link_run(struct postgres_link *link, const char *sql,
                                       const char *const *values, const json_t **out,
                                       struct dq_error *err);

/* Runs nothing. `result` then has the statement's columns and parameters. */
DQ_CHECKED dq_status postgres_link_describe(struct postgres_link *link, const char *sql,
                                            struct dq_error *err);

/* Hands each message of a COPY TO STDOUT to `visit`. `*rows` is what the server says it sent. */
DQ_CHECKED dq_status postgres_link_copy(struct postgres_link *link, const char *sql,
                                        block_visitor *visit, void *context, int64_t *rows,
                                        struct dq_error *err);
