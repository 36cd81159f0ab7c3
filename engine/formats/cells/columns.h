/* How each column of cells is to be read: its type, its convention, and the notes on both.
 *
 * A convention must agree with all of a column's values, but few files need a pass of their own
 * for it. The first batch settles it if its values are unanimous. Only when a later value needs a
 * convention that is still open, or contradicts the settled one, are all values surveyed. */
#pragma once

#include "engine/formats/cells/survey.h"

struct typed_column {
    struct cell_reading reading;
    bool sensitive, times_as_text;
    bool is_final; /* its convention was named, or decided by all of its values */
    bool was_named;
};

/* Not thread-safe. Start with `source`, `cells` and `request`. */
struct typed_columns {
    struct source *source; /* gets the columns and the notes, and its arena holds everything */
    const struct source *cells;
    const struct source_request *request;
    struct typed_column *columns;
    enum survey_question *questions;
    struct survey_answer *answers;
    bool surveyed_everything;
    size_t lasting_notes; /* how many of the notes were made on opening */
};

DQ_CHECKED dq_status typed_columns_prepare(struct typed_columns *typed, struct dq_error *err);

/* Keeps what reading a column found. After FOUND_DOUBT the column is final, and the cells must be
 * read again. */
DQ_CHECKED dq_status typed_columns_report(struct typed_columns *typed, size_t column,
                                          unsigned findings, struct dq_error *err);
