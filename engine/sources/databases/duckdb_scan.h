/* The part of reading a DuckDB table that happens in a process of its own. */
#pragma once

#include "engine/sources/databases/database.h"
#include "engine/sources/databases/duckdb_link.h"

struct duckdb_scan {
    struct duckdb_setting setting;
    const struct location *location;
    bool reads_rows, sends_rows;
};

/* The tags of its messages. One from 1 to BATCH_ROWS is of a block with that many rows, as
 * arrow_block_decode takes it. */
enum {
    DUCKDB_COLUMN = BATCH_ROWS + 1, /* its name and its type, each with a NUL */
    DUCKDB_UNREADABLE,              /* the number of a column that has such values: a size_t */
    DUCKDB_SUM,                     /* a struct row_sum */
};

/* A `work` for apart_run. Its context starts with a struct duckdb_scan. */
DQ_CHECKED dq_status duckdb_scan_send(void *context, int channel, struct dq_error *err);
