/* Histories of made-up runs, for tests of what a history concludes from them. */
#pragma once

#include "db/queries.h"
#include "tests/support/support.h"

/* A new history in the scratch folder. The caller closes it. */
struct history *test_history(const char *name);

/* A run of the asset "a", newer than every one made before. `rules` has a word for each rule:
 * "min=0" passed, "min=5" failed 5 rows, "min=skip" was skipped, and "min@2=0" has another
 * definition. "error" and "skipped" alone are runs that judged nothing. Its schema follows from
 * the rules' definitions, and its source's hash from `rows`. The caller frees it. */
struct run *test_made_run(const char *partition, int64_t rows, const char *rules);

/* Each records a run and returns its id. The first frees the run. */
int64_t test_record_run(struct history *history, struct run *run, bool replace);
int64_t test_record(struct history *history, const char *partition, int64_t rows,
                    const char *rules);

/* Makes `run` a backfill of `count` hours from `first` on, `apart` hours apart, and returns it. */
struct run *test_backfill(struct run *run, int first, int count, int apart);

/* The label of an hour counted from 2026-12-01T00. */
const char *test_hour(int hour);

/* Waives a range of the asset "a", and returns how many incidents that accepted. */
size_t test_waive(struct history *history, const char *first, const char *last, const char *rule);

/* The open incidents, with "; " between: "rule min p1..p3 x2 =10" is on 2 partitions, with 10
 * failing rows. Labels leave out "2026-12-". */
const char *test_incidents(struct history *history);
