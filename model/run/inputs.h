/* What a run judged: its data, the rows that it chose of them, and the tables that it looked up. */
#pragma once

#include "model/run/run.h"

/* The source that its quarantined copy was made from, borrowed from the run. */
struct source_record run_quarantined_source(const struct run *run);

/* The content hash of its data, or NULL. A quarantined copy counts as its source. */
const char *run_data_hash(const struct run *run);

/* In a run's extra. Its JSON shows it within "source". */
#define TABLE_VERSION_KEY "table_version"

/* The version of the Delta table that it read; negative if it read none. */
int64_t run_table_version(const struct run *run);

/* Of its `where` and `keep_latest`; 0 if it has neither. */
uint64_t run_filter_hash(const struct run *run);

/* Equal for two runs only if they are known to have judged the same rows. */
uint64_t run_rows_hash(const struct run *run);

/* Of the content of the table that `rule` looked up; 0 if it has none. */
uint64_t run_lookup_hash(const struct run *run, const char *rule);
