/* Which of a database's tables the option 'table' means. */
#pragma once

#include "model/base/arena.h"
#include "model/base/json.h"

/* The members of a row of `tables`, which are texts. */
enum table_member {
    TABLE_NAME,
    TABLE_SCHEMA,  /* absent in SQLite */
    TABLE_SHOWN,   /* the name alone if the database finds it by that, else schema.name */
    TABLE_CATALOG, /* in DuckDB */
};

/* `asked` is a name or schema.name, each perhaps in double quotes, or NULL if there is only one
 * table. An exact name wins over one in other letter case. `*out` is a row of `tables`. */
DQ_CHECKED dq_status table_choose(const json_t *tables, const char *asked, const json_t **out,
                                  struct dq_error *err);

/* The statement that selects all of it; NULL if memory runs out. */
const char *table_statement(struct arena *arena, const json_t *table);
