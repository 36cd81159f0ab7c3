/* What a file's footer says: the columns, and where their pages are. Statistics are not read. */
#pragma once

#include "engine/formats/parquet/file_schema.h"
#include "engine/io/blob.h"

/* The pages of one leaf in one row group. */
struct column_chunk {
    int64_t start, end;
    int64_t entries, plain_size;
    enum codec codec;
};

struct row_group {
    int64_t first_row, rows;
    size_t row_size; /* about how many bytes a row takes in memory */
    struct column_chunk *chunks;
};

struct parquet_file {
    const struct blob *blob;
    int64_t footer_start;
    struct parquet_schema schema;
    struct row_group *groups;
    size_t n_groups;
};

/* Fills `file`, whose blob is set, and the columns and rows of `source`. */
DQ_CHECKED dq_status parquet_footer_read(struct blob_reader *reader, struct parquet_file *file,
                                         struct source *source, struct dq_error *err);
