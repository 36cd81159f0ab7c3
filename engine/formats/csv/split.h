/* Finds the cells of CSV text, 64 bytes at a time.
 *
 * A quote opens a quoted cell only at the cell's start; elsewhere, as in 27" screen, it is text.
 * Every text here starts at the start of a line and is followed by WINDOW_PADDING readable bytes.
 */
#pragma once

#include "model/base/buffer.h"

struct csv_dialect {
    char separator;
    char newline;  /* LF, which also serves CRLF, or CR */
    bool spaced;   /* spaces after a separator are not part of the cell */
    bool is_plain; /* quotes are only text */
};

/* Writers of commas, semicolons and spaces quote. Many writers of tabs or bars never do. */
static inline bool csv_may_be_plain(struct csv_dialect dialect)
{
    return !dialect.is_plain && !strchr(",;: ", dialect.separator);
}

/* Bit i tells about byte i of 64. */
struct csv_marks {
    uint64_t separators, newlines, quotes;
    bool beyond_ascii; /* some byte is */
};

/* The two agree. The first uses vector instructions where there are any. */
struct csv_marks csv_mark(const char *data, struct csv_dialect dialect);
struct csv_marks csv_mark_portably(const char *data, struct csv_dialect dialect);

/* What cutting a file into pieces needs to know of it. */
struct csv_outline {
    bool in_quotes, has_quoted_newlines;
    bool is_broken; /* text follows a closing quote; looked for only if it may be plain */
    int64_t size, lines;
    int64_t first_record_size, first_record_lines; /* 0 until a record has ended */
    int64_t separator_rows;                        /* of separators and nothing else */
};

/* Carries `outline` on over `text`, which is whole lines. */
void csv_outline(struct csv_dialect dialect, struct bytes text, struct csv_outline *outline);

/* The whole records at the start of a text. A zeroed table is empty. */
struct csv_table {
    size_t n_records;
    const uint32_t *first_cells; /* record r has the cells from [r] up to [r + 1] */
    const uint32_t *cell_starts; /* cell c is from [c] up to the separator before [c + 1] */
    bool has_quotes, has_doubled_quotes, has_quoted_newlines, beyond_ascii;
    bool is_broken; /* in the record that follows, text comes after a closing quote */
    size_t broken_at;
    struct buffer first_cell_space, cell_start_space;
};

DQ_CHECKED dq_status csv_split(struct csv_dialect dialect, struct bytes text,
                               struct csv_table *table, struct dq_error *err);
void csv_table_free(struct csv_table *table);

static inline size_t csv_width(const struct csv_table *table, size_t record)
{
    return table->first_cells[record + 1] - table->first_cells[record];
}

/* Of the record's first byte; for `n_records`, of the first byte after them all. */
static inline size_t csv_offset(const struct csv_table *table, size_t record)
{
    return table->cell_starts[table->first_cells[record]];
}

/* The cells from `first` up to `end` as they are written, without the line's ending. */
static inline struct bytes csv_span(const struct csv_table *table, const char *text, size_t first,
                                    size_t end)
{
    size_t start = table->cell_starts[first], size = table->cell_starts[end] - 1 - start;
    while (size > 0 && text[start + size - 1] == '\r')
        size--;
    return (struct bytes){text + start, size};
}

/* Whether a line holds only separators and spaces. */
bool csv_is_blank(struct csv_dialect dialect, struct bytes line);

/* Whether a cell looks like a number, a date or a time, by any convention. */
bool csv_is_figure(struct bytes cell);

/* What is between a cell's quotes. If `undouble`, each "" becomes ", in the cell's own memory. */
struct bytes csv_unquote(struct bytes cell, bool undouble);
