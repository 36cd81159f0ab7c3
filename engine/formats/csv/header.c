#include "engine/formats/csv/header.h"

#include "engine/formats/cells/spelling.h"
#include "engine/formats/csv/head.h"

/* Whether, from the header on, a space follows every separator that an unquoted value follows. */
static bool is_spaced(const struct head *head)
{
    const struct csv_table *table = &head->table;
    size_t spaced = 0;
    for (size_t r = head->header; r < head_reach(head); r++) {
        for (size_t cell = table->first_cells[r] + 1; cell < table->first_cells[r + 1]; cell++) {
            struct bytes text = csv_span(table, head->text.data, cell, cell + 1);
            if (text.size > 0 && *text.data != ' ' && *text.data != '"')
                return false;
            spaced += r == head->header && text.size > 0 && *text.data == ' ';
        }
    }
    return spaced > 0;
}

/* The header's, unless only it or only the rows end in a separator. */
static size_t find_row_width(const struct head *head, size_t n_names)
{
    size_t own = csv_width(&head->table, head->header), shared = 0;
    for (size_t r = head->header + 1; r < head_reach(head); r++) {
        size_t width = csv_width(&head->table, r);
        if (head_is_blank(head, r))
            continue;
        bool has_one_more =
            width == own + 1 && spelling_trim(head_cell(head, r, own, false)).size == 0;
        if ((width != n_names && !has_one_more) || (shared && width != shared))
            return own;
        shared = width;
    }
    return shared && n_names > 1 ? shared : own;
}

/* Whether it is mostly filled, and like a row below the header, if there is any. */
static bool looks_like_row(const struct head *head, size_t record, struct record_shape shape)
{
    bool has_rows = false, is_alike = false;
    for (size_t r = head->header + 1; r < head_reach(head) && !is_alike; r++) {
        has_rows |= !head_is_blank(head, r);
        is_alike = head_shape(head, r).hash == shape.hash;
    }
    return 2 * shape.filled > csv_width(&head->table, record) && (is_alike || !has_rows);
}

/* What is above the header is left out, so it had better not be rows, as in a sorted file. */
static dq_status refuse_rows_above(const struct head *head, struct dq_error *err)
{
    enum { TEXT_ROWS = 3 }; /* fewer lines of text alone may be a title */
    size_t width = csv_width(&head->table, head->header), alike = 0;
    for (size_t r = head->header; r-- > 0 && csv_width(&head->table, r) == width &&
                                  !head_is_blank(head, r) && !head_is_prose(head, r);) {
        struct record_shape shape = head_shape(head, r);
        if (looks_like_row(head, r, shape) && (shape.figures > 0 || ++alike == TEXT_ROWS))
            return dq_fail(err,
                           "line %lld, above the header, looks like a row; was the file sorted or "
                           "joined? If it is a title, put a blank line below it",
                           (long long)head_place(head, r).first_line);
    }
    return DQ_OK;
}

/* NULL unless the header may well be something else. */
static const char *doubt_header(const struct head *head)
{
    size_t next = head->header + 1;
    struct record_shape shape = head_shape(head, head->header);
    if (head->matches > 0)
        return NULL;
    if (shape.figures > 0 && next < head_reach(head) && head_shape(head, next).hash == shape.hash)
        return "the line taken for the header looks like a row; does the file lack a header?";
    return head->names.n_hints == 0 ? NULL
                                    : "no line among the first 100 has any of the schema's names; "
                                      "does the file lack a header?";
}

static dq_status name_columns(struct head *head, struct source *source, struct dq_error *err)
{
    size_t record = head->header, count = csv_width(&head->table, record);
    if (count > SOURCE_COLUMN_LIMIT)
        return dq_fail(err, "more than the limit of %d columns", SOURCE_COLUMN_LIMIT);
    if (memchr(head_record(head, record).data, '\0', head_record(head, record).size))
        return dq_fail(err, "the header holds a NUL byte, so this is no UTF-8 text; name its "
                            "encoding with the option 'encoding', such as utf-16le");
    struct bytes *names = ARENA_NEW(&head->names.arena, struct bytes, count);
    if (!names)
        return dq_no_memory(err);
    for (size_t i = 0; i < count; i++)
        names[i] = head_cell(head, record, i, true);
    while (count > 1 && spelling_trim(names[count - 1]).size == 0)
        count--;
    DQ_TRY(name_matcher_assign(&head->names, names, count, source, err));
    for (size_t i = 0; i < count; i++)
        source->columns[i].suggests_decimal_comma = head->dialect.separator == ';';
    return DQ_OK;
}

static dq_status add_notes(const struct head *head, const char *delimiter,
                           struct csv_dialect dialect, struct source *source, struct dq_error *err)
{
    if (dialect.separator == '\t' && !delimiter)
        DQ_TRY(source_add_note(source, err, "cells are separated by tabs"));
    else if (dialect.separator < ' ' && !delimiter)
        DQ_TRY(source_add_note(source, err, "cells are separated by the byte 0x%02X",
                               (unsigned)dialect.separator));
    else if (dialect.separator != ',' && !delimiter)
        DQ_TRY(source_add_note(source, err, "cells are separated by '%c'", dialect.separator));
    if (dialect.spaced)
        DQ_TRY(source_add_note(source, err, "the spaces after each separator were left out"));
    if (head->header == 0 && !head->is_lower)
        return DQ_OK;
    return source_add_note(source, err, "the header is on line %lld; the lines above were left out",
                           (long long)head_place(head, head->header).first_line);
}

/* Its failures have no place. */
static dq_status read_names(struct head *head, struct source *source, struct csv_layout *layout,
                            struct dq_error *err)
{
    DQ_TRY(refuse_rows_above(head, err));
    DQ_TRY(name_columns(head, source, err));
    layout->width = find_row_width(head, source->n_columns);
    if (layout->width > layout->header_width)
        DQ_TRY(source_add_note(source, err, "the separator that ends each row was left out"));
    return layout->doubt ? source_add_note(source, err, "%s", layout->doubt) : DQ_OK;
}

static dq_status describe(struct head *head, const char *delimiter, struct source *source,
                          struct csv_layout *out, struct dq_error *err)
{
    const struct blob *blob = head->window.reader.blob;
    struct bytes header = head_record(head, head->header);
    struct text_piece rows = head_place(head, head->header + 1);
    int64_t line = head_place(head, head->header).first_line;
    DQ_TRY(blob_require_utf8(blob, header, line, head->dialect.newline, err));
    *out = (struct csv_layout){
        .dialect = head->dialect,
        .header_width = csv_width(&head->table, head->header),
        .header = {arena_copy(&source->arena, header.data, header.size), header.size},
        .doubt = doubt_header(head),
        .rows = {DQ_MIN(rows.start, blob->size), blob->size, rows.first_line}};
    out->dialect.spaced = is_spaced(head);
    if (!out->header.data)
        return dq_no_memory(err);
    DQ_TRY(add_notes(head, delimiter, out->dialect, source, err));
    dq_status rc = read_names(head, source, out, err);
    if (rc == DQ_INVALID) {
        struct dq_error cause = *err;
        dq_error_set(err, "%s: line %lld: %s%s%s", blob->name, (long long)line, cause.message,
                     out->doubt ? "; " : "", out->doubt ? out->doubt : "");
    }
    return rc;
}

dq_status csv_read_header(const struct blob *blob, const struct source_request *request,
                          struct source *source, struct csv_layout *out, struct dq_error *err)
{
    struct head head;
    dq_status rc = head_open(&head, blob, request, err);
    if (rc == DQ_OK)
        rc = describe(&head, request->location.delimiter, source, out, err);
    head_close(&head);
    return rc;
}
