/* A folder of small daily files, for tests of work over many partitions. */
#pragma once

#include "tests/support/runs.h"

#define LAKE_LOAD "dqview validate 'lake/{partition}.csv' --schema n.json"

/* Starts anew with n.json, which wants n >= 0, and lake/2026-01-0D.csv for the days 1 to 3, of
 * which the second fails. There is no history. */
void lake_start(void);
void lake_write(int day, int n);
void lake_write_schema(int least, const char *more_checks);

/* Runs a command with --format json, and checks its exit code and its runs, which are the ends of
 * their labels with their statuses: "1 passed; 2 failed". */
struct outcome lake_expect(const char *command, int code, const char *runs);

/* Starts anew with `days` files from 2026-01-01 on, but for a gap. They have failures that come and
 * go, a thin day, a day of other values, one of other columns, one that is damaged, and keys of the
 * day before. With another `seed`, every third file is written again, and loses failing rows. */
void lake_fill(int days, uint64_t seed);
