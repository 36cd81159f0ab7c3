/* Staged rows as the virtual table `main.staged`, so that one statement moves them all. */
#pragma once

#include "engine/io/sqlite_link.h"
#include "engine/workflows/materialize/staged_rows.h"

struct staged_table {
    struct staged_rows rows;
    const char *names; /* of the columns, quoted, with commas between */
};

/* The link borrows `table`. A statement must not hold on to one row's text while it reads the next,
 * as min() would. */
DQ_CHECKED dq_status staged_table_offer(struct staged_table *table, const struct sqlite_link *link,
                                        struct dq_error *err);
