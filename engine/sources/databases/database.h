/* What PostgreSQL and DuckDB share: rows that have types, and come in no fixed order. */
#pragma once

#include "engine/formats/spooled.h"
#include "engine/sources/kind.h"

/* A fingerprint in the making that does not depend on the order of the rows. Start with zeros. */
struct row_sum {
    uint64_t sums[2];
    int64_t rows;
    int64_t size; /* the caller's to count */
};

void row_sum_add(struct row_sum *sum, uint64_t row_hash);

/* Of those rows under the names and types of `source`. `out` may be NULL. */
DQ_CHECKED dq_status row_sum_finish(const struct row_sum *sum, const struct source *source,
                                    struct fingerprint *out, struct dq_error *err);

/* Settles what a database leaves open, as the request's hints have it: the zone in which an instant
 * is seen, and whether an enum is an Enum, a Categorical or, by default, a String. Notes the
 * columns that have unreadable values. */
DQ_CHECKED dq_status database_finish_columns(struct source *source,
                                             const struct source_request *request,
                                             struct dq_error *err);

/* Refuses a second path, and the options that are for text. */
DQ_CHECKED dq_status database_check_location(const struct location *location, struct dq_error *err);

/* Opens a table as source_open does, but its source has the rows only if it `keeps_rows`. With
 * `structure_only`, none is read or hashed. */
typedef dq_status database_reader(const struct source_request *request, bool keeps_rows,
                                  struct source **out, struct dq_error *err);

/* Takes a table's fingerprint or, if `out` is NULL, only sees that it is there. */
DQ_CHECKED dq_status database_survey(database_reader *reader, const struct source_request *request,
                                     struct fingerprint *out, struct dq_error *err);

/* The seconds in $DQVIEW_DATABASE_TIMEOUT, else `usual`. */
int64_t database_timeout(int64_t usual);

/* Whether a database's own message, which may quote any value, may be passed on. */
bool database_may_quote(const struct source_request *request);

/* A kind's `partitions`: those of the files that match. Nothing tells which a query has. */
DQ_CHECKED dq_status database_partitions(struct arena *arena, const struct source_request *request,
                                         enum pattern_reach reach, const char ***partitions,
                                         size_t *count, struct dq_error *err);

/* Whether its fingerprint is taken by reading rows: of PostgreSQL, DuckDB or SQLite. */
bool location_is_database(const struct location *location);
