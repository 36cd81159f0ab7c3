/* A value as SQLite holds it. */
#pragma once

#include <sqlite3.h>

#include "engine/batch/vector.h"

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
