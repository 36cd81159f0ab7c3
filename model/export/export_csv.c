#include "model/export/export.h"

/* A spreadsheet runs a cell that starts with one of these, even after spaces. */
static bool looks_like_formula(struct bytes text)
{
    size_t at = 0;
    while (at < text.size && text.data[at] == ' ')
        at++;
    return at < text.size && text.data[at] && strchr("=+-@\t\r\n", text.data[at]);
}

/* Text is always quoted, which tells empty text from null and suits any locale's separator. */
static void write_text(struct buffer *out, struct bytes text)
{
    buffer_puts(out, looks_like_formula(text) ? "\"'" : "\"");
    for (size_t i = 0; i < text.size;) {
        if (text.data[i] == '"')
            buffer_putc(out, '"');
        i += export_character(out, (struct bytes){text.data + i, text.size - i}, "\t\n");
    }
    buffer_putc(out, '"');
}

static void write_cell(struct buffer *out, const json_t *value)
{
    if (dq_json_is_numeric(value) || json_is_boolean(value)) {
        dq_json_write_plain(out, value);
    } else if (value && !json_is_null(value)) {
        struct buffer text = {0};
        export_cell_text(&text, value);
        out->failed |= text.failed;
        write_text(out, buffer_bytes(&text));
        buffer_free(&text);
    }
}

static bool is_plain_name(const char *name)
{
    return name[strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")] ==
           '\0';
}

void export_csv_column(struct buffer *out, const char *name)
{
    if (is_plain_name(name))
        buffer_puts(out, name);
    else
        write_text(out, bytes_of(name));
    buffer_putc(out, ',');
}

void export_csv_end_header(struct buffer *out)
{
    buffer_puts(out, "_file,_line,_row\n");
}

void export_csv_header(struct buffer *out, const struct run *run)
{
    for (size_t i = 0; i < run->n_columns; i++)
        export_csv_column(out, run->columns[i].name);
    export_csv_end_header(out);
}

void export_csv_row(struct buffer *out, const json_t *row)
{
    const json_t *values = dq_json_member(row, "values");
    for (size_t i = 0; i < json_array_size(values); i++) {
        write_cell(out, json_array_get(values, i));
        buffer_putc(out, ',');
    }
    write_cell(out, dq_json_member(row, "file"));
    buffer_putc(out, ',');
    write_cell(out, dq_json_member(row, "line"));
    buffer_putc(out, ',');
    write_cell(out, dq_json_member(row, "row"));
    buffer_putc(out, '\n');
}
