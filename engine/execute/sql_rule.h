/* `sql` rules: one SELECT, which SQLite runs over the shaped partition as the table `data`. */
#pragma once

#include "model/base/status.h"

/* Checks a query against a table with these columns, without data: its syntax, its names, and that
 * it is one statement that reads nothing but `data`. */
DQ_CHECKED dq_status sql_rule_check(const char *sql, const char *const *columns, size_t n_columns,
                                    struct dq_error *err);
