/* Finds a CSV file's separator and header, and names its columns. */
#pragma once

#include "engine/formats/csv/split.h"
#include "engine/formats/reader.h"

struct csv_layout {
    struct csv_dialect dialect;
    size_t width;           /* cells in a row; those past the source's columns must be empty */
    struct bytes header;    /* as written, in the source's arena */
    struct text_piece rows; /* all that follows the header */
    bool has_null_rows;     /* a line of separators alone is a row of nulls, not a blank row */
};

/* Also fills in the source's columns, and notes what it inferred. */
DQ_CHECKED dq_status csv_read_header(const struct blob *blob, const struct source_request *request,
                                     struct source *source, struct csv_layout *out,
                                     struct dq_error *err);

/* --- Cuts a CSV file's rows into pieces that end where records end and know their first line. */

/* How many bytes to read at a time: about a batch of rows, within what a cache holds. */
size_t csv_step(const struct csv_layout *layout);

/* Appends them to `pieces`, as struct text_piece, and settles what a line of separators is. */
DQ_CHECKED dq_status csv_cut_pieces(const struct blob *blob, struct csv_layout *layout,
                                    const struct source_request *request, struct source *source,
                                    struct buffer *pieces, struct dq_error *err);
