/* Reading a whole Parquet file or Arrow stream, to compare it with JSON. */
#pragma once

#include "engine/batch/source.h"
#include "tests/support/support.h"

/* {NAME: TYPE}, with each type as polars prints it. */
json_t *typed_source_types(const struct source *source);

/* {NAME: [VALUE, ...]}, which lives until the program ends. It asserts what a batch promises of its
 * places and dictionaries. */
DQ_CHECKED dq_status typed_source_values(const struct source *source, json_t **out,
                                         struct dq_error *err);

/* The same of the Parquet file at `path`. `types` may be NULL. */
DQ_CHECKED dq_status parquet_values(const char *path, json_t **types, json_t **values,
                                    struct dq_error *err);
