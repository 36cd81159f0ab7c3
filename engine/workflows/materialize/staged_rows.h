/* The rows on their way to a SQLite store. Workers spell and sort them in parts, which go to the
 * spool and are merged as they are read. In its key's order, a table's pages are written once. */
#pragma once

#include <pthread.h>

#include "engine/batch/sqlite_values.h"
#include "engine/io/blob.h"

/* Set the first four. Rows of equal keys, or of none, keep the order of the source. */
struct staged_rows {
    size_t n_columns;
    const size_t *key;
    size_t n_key;
    pthread_mutex_t lock; /* for the rest */
    struct spool spool;
    struct buffer tail;  /* what follows the spool; a few rows never need that */
    struct buffer spans; /* where each part lies */
};

/* One thread's rows. Zeroed, it is empty. */
struct staged_part {
    struct buffer records, places, text;
};

DQ_CHECKED dq_status staged_part_add(struct staged_part *part, const struct staged_rows *staged,
                                     const struct vector *columns, const uint32_t *rows,
                                     size_t count, struct dq_error *err);

/* Adds the row that `query` is at, for a table without a key. */
DQ_CHECKED dq_status staged_part_add_result(struct staged_part *part, sqlite3_stmt *query,
                                            struct dq_error *err);

size_t staged_part_size(const struct staged_part *part);
void staged_part_free(struct staged_part *part);

/* Sorts the part, and empties it into `staged`. Pieces may come in any order and on any thread,
 * so that no worker waits for a long one before its own. */
DQ_CHECKED dq_status staged_rows_take(struct staged_rows *staged, struct staged_part *part,
                                      size_t piece, struct dq_error *err);

void staged_rows_free(struct staged_rows *staged);

/* One reading of all the rows. */
struct staged_reader {
    const struct staged_rows *staged;
    struct sqlite_cell *cells; /* the current row, until the next; NULL after the last */
    struct arena arena;
    struct part_reader **heap;
    size_t n_parts;
    struct buffer long_row;
};

/* Moves to the first row. Call staged_reader_close whatever happens. */
DQ_CHECKED dq_status staged_reader_open(struct staged_reader *reader,
                                        const struct staged_rows *staged, struct dq_error *err);
DQ_CHECKED dq_status staged_reader_next(struct staged_reader *reader, struct dq_error *err);
void staged_reader_close(struct staged_reader *reader);
