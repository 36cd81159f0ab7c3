/* How a CSV file is laid out, and the names of its columns. */
#pragma once

#include "engine/formats/csv/split.h"
#include "engine/formats/reader.h"

struct csv_layout {
    struct csv_dialect dialect;
    size_t width;        /* cells in a row; those past the source's columns must be empty */
    size_t header_width; /* it differs if only the header, or only the rows, end in a separator */
    const char *doubt;   /* why the header may be none, or NULL */
    struct bytes header; /* as written, in the source's arena */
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

/* Appends them to `pieces`, as struct text_piece, and settles what quotes and lines of
 * separators are. */
DQ_CHECKED dq_status csv_cut_pieces(const struct blob *blob, struct csv_layout *layout,
                                    const struct source_request *request, struct source *source,
                                    struct buffer *pieces, struct dq_error *err);

/* --- Tells quoting from quotes that are only text, as in the TSV that databases dump. */

/* Given the `outline` of the rows with quoting, finds whether they are to be read without. It is an
 * error if both readings give a table, and one has fewer rows. */
DQ_CHECKED dq_status csv_judge_quotes(const struct blob *blob, const struct csv_layout *layout,
                                      const struct csv_outline *outline, struct progress *progress,
                                      bool *are_text, struct dq_error *err);
