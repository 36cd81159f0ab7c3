/* A user's query, with values in place of {partition}. This only looks for quotes and comments:
 * what keeps a query to one SELECT is the database's own parser. */
#pragma once

#include "model/run/request.h"

enum sql_dialect {
    SQL_POSTGRES, /* and DuckDB */
    SQL_SQLITE,
};

/* The query is parts[0], a value, parts[1] and so on, without a semicolon at its end. A bare
 * {partition} is one value, and so is a whole 'text' that holds it. */
struct query_text {
    const char *const *parts;
    const char *const *values;
    size_t n_values;
};

DQ_CHECKED dq_status query_text_read(struct arena *arena, const struct location *location,
                                     enum sql_dialect dialect, struct query_text *out,
                                     struct dq_error *err);

/* Appends the query, with `before`, a number from 1 and `after` for each value. */
void query_text_write(struct buffer *out, const struct query_text *query, const char *before,
                      const char *after);

/* `text` starts with a quote. Appends what is between that and its twin, and returns what follows;
 * NULL if it does not end. `out` may be NULL. */
const char *sql_unquote(const char *text, struct buffer *out);

/* The size of the word, quoted text, comment or single character that starts `text`. */
size_t sql_token_size(const char *text, enum sql_dialect dialect);
