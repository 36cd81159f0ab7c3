/* A daily or hourly feed of flights in the scratch folder, validated against types alone. */
#pragma once

#include "tests/support/support.h"

/* Starts anew, with no file and no history. Partition 0 is Monday 2026-01-05, or its first hour. */
void feed_start(bool is_hourly);

const char *feed_label(int partition);

/* Writes feed/LABEL.csv for each partition from `first` to `last`. Both are awk, and know the
 * partition `p`, its `weekday` (Monday is 0) and `hour`. `size` gives its rows. `change` may set a
 * row's `id`, `origin`, `temp`, `fare`, `tail`, `email`, `at` (seconds) or `copies`, with the help
 * of `random()`. */
void feed_write(int first, int last, const char *size, const char *change);

/* Validates every file that is new or has changed. */
void feed_validate(void);

/* Both, with 300 rows or so. */
void feed_deliver(int first, int last, const char *change);

/* The descriptions of the partition's newest run's anomalies, a line each. */
const char *feed_anomalies(int partition);

/* The partitions whose newest runs have any, as "3 4 9". */
const char *feed_unusual(void);
