/* Where a `sql` rule runs: a temporary database with the one table `data`, and one SELECT that may
 * read nothing else. */
#pragma once

#include "engine/batch/sqlite_values.h"

struct sandbox {
    sqlite3 *db;
    sqlite3_stmt *query;
    const struct field *columns;
    size_t n_columns;
    bool *used; /* optional: set for each column that the query reads */
    bool denied;
};

/* Creates the empty table and prepares the query. Call sandbox_close whatever happens. */
DQ_CHECKED dq_status sandbox_open(struct sandbox *sandbox, const char *sql, size_t cache,
                                  struct dq_error *err);
void sandbox_close(struct sandbox *sandbox);

/* An open sandbox is guarded. Lift the guard only to fill the table. */
void sandbox_guard(struct sandbox *sandbox, bool guarded);

/* What one of SQLite's result codes means here. */
DQ_CHECKED dq_status sandbox_status(const struct sandbox *sandbox, int code, struct dq_error *err);

/* Checks a query against a table with these columns, without data: its syntax, its names, and that
 * it is one statement that reads nothing but `data`. */
DQ_CHECKED dq_status sql_rule_check(const char *sql, const char *const *columns, size_t n_columns,
                                    struct dq_error *err);
