/* A connection to a user's database, and statements that are put together from names in it. */
#pragma once

#include <sqlite3.h>

#include "engine/io/patience.h"
#include "model/base/arena.h"
#include "model/base/json.h"

struct sqlite_link {
    sqlite3 *db;
    const char *path; /* for messages */
    struct patience patience;
};

/* Opens `file` for one thread. Its waits and its statements end when `patience` says so. Call
 * sqlite3_close whatever happens; until then the link must not move. */
DQ_CHECKED dq_status link_open(struct sqlite_link *link, const char *file, int flags,
                               struct dq_error *err);

/* Words one of SQLite's result codes. */
DQ_CHECKED dq_status link_status(const struct sqlite_link *link, int code, struct dq_error *err);

/* In each of these, `format` is sqlite3_mprintf's: "%w" quotes a name and %Q a text. */
DQ_CHECKED dq_status link_run(const struct sqlite_link *link, struct dq_error *err,
                              const char *format, ...);
DQ_CHECKED dq_status link_prepare(const struct sqlite_link *link, sqlite3_stmt **out,
                                  struct dq_error *err, const char *format, ...);

/* Every row, as an array of arrays of integers, texts and nulls. */
DQ_CHECKED dq_status link_rows(const struct sqlite_link *link, struct arena *arena,
                               const json_t **out, struct dq_error *err, const char *format, ...);

/* NULL if there is no such row, or the value is no text. */
const char *rows_text(const json_t *rows, size_t row, size_t column);
int64_t rows_number(const json_t *rows, size_t row, size_t column);

/* Appends an array of names, quoted, with commas between. */
void sql_put_names(struct buffer *out, const json_t *names);

/* --- What a file's first bytes say of it as a SQLite database. */

enum sqlite_kind { NOT_SQLITE, SQLITE_WITH_JOURNAL, SQLITE_WITH_LOG };

/* NOT_SQLITE too if the file cannot be read. Ask this before opening any source directly: closing a
 * descriptor drops all of the process's locks on its file, and so those of the caller's own
 * connections. SQLite's file layer, which this goes through, knows to wait with that. */
enum sqlite_kind sqlite_kind_of(const char *path);

/* This looks in the same way. */
bool file_has_duckdb_magic(const char *path);
