/* Writing batches to a Parquet file that polars, pyarrow and DuckDB read with the same types and
 * values. The file is written aside, and appears at its path only when it is committed. */
#pragma once

#include "engine/batch/vector.h"
#include "engine/io/turns.h"
#include "engine/io/vfs/vfs.h"

struct parquet_writer;

/* Rows that one thread encodes and compresses while others do the same. Zeroed, it is empty. */
struct parquet_part {
    struct leaf_writer *leaves;
    size_t n_leaves;
    struct page_packer *packer;
    struct arena arena, scratch;
    int64_t rows;
    size_t size; /* the bytes that it holds */
};

/* Borrows `columns` until the writer is closed. Integer is written as Decimal(38, 0), and seconds
 * as milliseconds. Only `audience` may read the file. With a `vfs`, `path` may be in a bucket. On
 * failure `*out` is NULL. */
DQ_CHECKED dq_status parquet_writer_open(struct vfs *vfs, const char *path,
                                         struct audience audience, const struct field *columns,
                                         size_t n_columns, struct parquet_writer **out,
                                         struct dq_error *err);

/* Adds `rows` rows, from a vector of each column's type. The writer holds about 32 MB of rows, and
 * nothing of the vectors. It is for one thread at a time, and after a failure only to be closed. */
DQ_CHECKED dq_status parquet_writer_add(struct parquet_writer *writer, const struct vector *columns,
                                        size_t rows, struct dq_error *err);

/* Optional, before any rows are added: chooses from these, given as to parquet_part_add, which
 * columns get dictionaries. */
DQ_CHECKED dq_status parquet_writer_preview(struct parquet_writer *writer,
                                            const struct vector *columns, const uint32_t *rows,
                                            size_t count, struct dq_error *err);

/* parquet_writer_add in two steps, for several threads. The first takes the rows `rows[0..count)`,
 * which rise; NULL is the first `count`. The second empties the part into the writer in its turn.
 * The file's bytes depend on where the parts end, and not on who filled them. */
DQ_CHECKED dq_status parquet_part_add(struct parquet_part *part,
                                      const struct parquet_writer *writer,
                                      const struct vector *columns, const uint32_t *rows,
                                      size_t count, struct dq_error *err);
DQ_CHECKED dq_status parquet_writer_take(struct parquet_writer *writer, struct parquet_part *part,
                                         struct turn turn, struct dq_error *err);
void parquet_part_free(struct parquet_part *part);

/* Ends the file, and puts it in its place for good. */
DQ_CHECKED dq_status parquet_writer_commit(struct parquet_writer *writer, struct dq_error *err);

/* Removes what was not committed. Takes NULL. */
void parquet_writer_close(struct parquet_writer *writer);
