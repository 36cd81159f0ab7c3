/* The table of formats: which reader a blob gets. */
#pragma once

#include "engine/batch/source.h"
#include "engine/io/blob.h"

/* A format's entry. The source borrows `blob` and `request`. On failure `*out` is NULL. */
typedef dq_status format_opener(const struct blob *blob, const struct source_request *request,
                                struct source **out, struct dq_error *err);

/* The columns of the first two are `untyped` and yield cells: engine/formats/cells/cells.h. */
format_opener csv_open, jsonl_open, parquet_open;

/* Picks the format from content and name. A format has fixed columns unless its rows name their
 * own, so that a column which none names may just be null in all. The blob of a text is cut
 * short of a DOS end-of-file mark. */
DQ_CHECKED dq_status format_open(struct blob *blob, const struct source_request *request,
                                 struct source **out, bool *has_fixed_columns,
                                 struct dq_error *err);

/* Whether its content shows a format that no encoding applies to. */
bool format_is_binary(const struct blob *blob);

/* Whether a file of that name could hold no rows in no bytes, as text can and Parquet cannot. */
bool format_may_be_empty(const char *path);

/* The source for `request->location.stream`. It holds the arrays without copying, unless the
 * location `spools`. */
DQ_CHECKED dq_status arrow_open(const struct source_request *request, struct source **out,
                                struct dq_error *err);
