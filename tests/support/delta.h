/* Delta tables whose logs are written by hand. JSON is quoted as for test_json. */
#pragma once

#include "tests/support/reading.h"

#define PROTOCOL "{'protocol': {'minReaderVersion': 1, 'minWriterVersion': 2}}"
#define WITH_FEATURES(names) "{'protocol': {'minReaderVersion': 3, 'readerFeatures': [" names "]}}"
#define COLUMN_N "{'name': 'n', 'type': 'long'}"

/* Starts a new table, which the functions below write to, and returns its path. */
const char *delta_new(void);

/* A path in the table. */
const char *delta_at(const char *name);

/* Writes a file of the log from actions that are separated by commas. A checkpoint whose name ends
 * with .parquet takes their maps as lists of pairs. */
void delta_log(const char *name, const char *actions);
void delta_commit(int version, const char *format, ...) DQ_PRINTF(2, 3);

/* Writes rows of a Struct `type` as a Parquet file of the table. */
void delta_parquet(const char *name, const char *type, const char *rows);

/* Each returns an action. `more` is its further members. */
const char *delta_metadata(const char *fields, const char *keys, const char *mapping);
const char *delta_add(const char *name, const char *more); /* of a file that is there */
const char *delta_remove(const char *name, const char *more);

/* Writes a file of the column n, and returns its action. `values` are its partition values. */
const char *delta_numbers(const char *name, int first, int last, const char *values);

/* A deletion vector of these rows, which end with -1, and that as the member of an action. */
struct bytes delta_bitmap(const int *rows);
const char *delta_inline(struct bytes bitmap, int cardinality);

/* `path` is within the table, and `version` may be NULL. */
struct table_read delta_read(const char *path, const char *version);
