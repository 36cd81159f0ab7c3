/* Searches the start of a CSV file for its separator and its header. */
#pragma once

#include "engine/formats/csv/names.h"
#include "engine/formats/csv/split.h"

enum { HEADER_REACH = 100 }; /* records among which the header is looked for */

/* Some lines of the file, from its start or from below what cannot be its header. */
struct head {
    struct window window;
    struct bytes text;
    int64_t first_line;
    struct csv_dialect dialect;
    struct csv_table table; /* of `text` */
    struct name_matcher names;
    size_t header;  /* its record */
    size_t matches; /* hints that it names */
    bool is_lower;  /* comments or titles stand above `text` */
};

/* Call head_close whatever happens. */
DQ_CHECKED dq_status head_open(struct head *head, const struct blob *blob,
                               const struct source_request *request, struct dq_error *err);
void head_close(struct head *head);

/* How many records to look at. */
static inline size_t head_reach(const struct head *head)
{
    return DQ_MIN(head->table.n_records, (size_t)HEADER_REACH);
}

/* Without its quotes. To `undouble` those inside changes the text, so it can be done only once. */
struct bytes head_cell(const struct head *head, size_t record, size_t column, bool undouble);
struct bytes head_record(const struct head *head, size_t record);
bool head_is_blank(const struct head *head, size_t record);

/* Whether it starts as `# note` or `##` does, and not as `#id` or `#fff`. */
bool head_is_prose(const struct head *head, size_t record);

/* Where in the file a record starts. Only `start` and `first_line` are set. */
struct text_piece head_place(const struct head *head, size_t record);

/* Which of a record's cells are empty, which are numbers or dates, and which are other text. */
struct record_shape {
    uint64_t hash;
    size_t filled, figures;
};

struct record_shape head_shape(const struct head *head, size_t record);
