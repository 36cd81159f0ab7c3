/* How values go into SQLite, for `sql` rules and for stores. */
#pragma once

#include <sqlite3.h>

#include "engine/batch/vector.h"

enum { SQLITE_EXACT_DIGITS = 15 }; /* so many survive being a REAL */

/* The declared type of a column that holds `type`. */
const char *sqlite_affinity(const struct type *type);

struct sqlite_cell {
    int kind; /* SQLITE_NULL, SQLITE_INTEGER and so on */
    union {
        int64_t integer;
        double real;
        struct bytes bytes;
    };
};

/* Times are ISO text and nested values JSON. NaN, and a number that neither INTEGER nor REAL holds
 * exactly, are text. That may lie in `scratch`, which serves call after call and may fail. */
struct sqlite_cell sqlite_cell_of(const struct vector *column, size_t row, struct buffer *scratch);

/* Binds that cell, whose value must outlive the statement's next step. Returns SQLite's code. */
int sqlite_bind_cell(sqlite3_stmt *statement, int at, const struct vector *column, size_t row,
                     struct buffer *scratch);
