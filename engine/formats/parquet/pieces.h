/* How a file's row groups are cut into pieces, and those into batches. */
#pragma once

#include "engine/formats/parquet/footer.h"

/* Rows of one row group, counted from its start. */
struct row_range {
    const struct row_group *group;
    int64_t start, end;
};

size_t group_batch_rows(const struct row_group *group);

/* Appends a struct row_range for each piece of a file that has `rows` in all. */
DQ_CHECKED dq_status cut_pieces(const struct parquet_file *file, int64_t rows,
                                struct buffer *pieces, struct dq_error *err);
