/* How values go into SQLite, for `sql` rules and for stores. */
#pragma once

#include <sqlite3.h>

#include "engine/batch/vector.h"

enum { SQLITE_EXACT_DIGITS = 15 }; /* so many survive being a REAL */

/* The declared type of a column that holds `type`. */
const char *sqlite_affinity(const struct type *type);

/* Binds a value, which must outlive the statement's next step, and returns SQLite's code. Times
 * are ISO text and nested values JSON. A number that neither INTEGER nor REAL holds exactly goes as
 * text, and NaN as NULL. `scratch` serves call after call. */
int sqlite_bind_cell(sqlite3_stmt *statement, int at, const struct vector *column, size_t row,
                     struct buffer *scratch);
