#include "tui/commands/print.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tui/widgets/text.h"

enum { WIDEST_INNER_CELL = 60 };

static int output_errno; /* of the first write to stdout that failed */

struct printed_cell {
    size_t start, size, width;
    enum tone tone;
};

enum tone run_tone(enum run_status status)
{
    static const enum tone tones[] = {TONE_GOOD, TONE_WARN, TONE_BAD, TONE_BAD, TONE_DIM, TONE_BAD};
    return tones[status];
}

enum tone rule_tone(enum rule_status status)
{
    static const enum tone tones[] = {TONE_GOOD, TONE_WARN, TONE_BAD, TONE_DIM};
    return tones[status];
}

static bool has_colour(void)
{
    const char *refused = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return !(refused && *refused) && terminal && strcmp(terminal, "dumb") != 0 &&
           isatty(STDOUT_FILENO);
}

static void set_tone(struct buffer *line, enum tone tone, bool on)
{
    static const char *const codes[] = {"0", "32", "33", "31", "2", "1"};
    if (tone != TONE_PLAIN && has_colour())
        buffer_printf(line, "\x1b[%sm", codes[on ? tone : TONE_PLAIN]);
}

static void append_escaped(struct buffer *out, const char *format, va_list args)
{
    char *text = NULL;
    int size = vasprintf(&text, format, args);
    out->failed |= size < 0;
    if (size < 0)
        return;
    text_escape(out, (struct bytes){text, (size_t)size});
    free(text);
}

static void notice_failure(const struct buffer *text)
{
    if (!output_errno && text->failed)
        output_errno = ENOMEM;
}

const char *printable(struct buffer *text)
{
    notice_failure(text);
    return buffer_text(text);
}

/* Writes the buffer to stdout and frees it. */
static void emit(struct buffer *text)
{
    notice_failure(text);
    if (!output_errno && text->size > 0 && fwrite(text->data, text->size, 1, stdout) != 1)
        output_errno = errno;
    buffer_free(text);
}

dq_status print_finish(struct dq_error *err)
{
    if (fflush(stdout) != 0 && !output_errno)
        output_errno = errno;
    errno = output_errno;
    return output_errno ? dq_fail_errno(err, "cannot write the output") : DQ_OK;
}

void print_line(enum tone tone, const char *format, ...)
{
    struct buffer line = {0};
    set_tone(&line, tone, true);
    va_list args;
    va_start(args, format);
    append_escaped(&line, format, args);
    va_end(args);
    set_tone(&line, tone, false);
    buffer_putc(&line, '\n');
    emit(&line);
}

void print_blank_line(void)
{
    print_line(TONE_PLAIN, "%s", "");
}

void print_lines(const char *text)
{
    while (*text) {
        size_t size = strcspn(text, "\n");
        print_line(TONE_PLAIN, "%.*s", (int)size, text);
        text += size + (text[size] == '\n');
    }
}

void print_note(const char *format, ...)
{
    struct buffer line = {0};
    va_list args;
    va_start(args, format);
    append_escaped(&line, format, args);
    va_end(args);
    if (fflush(stdout) != 0 && !output_errno) /* so that a shared log keeps the order */
        output_errno = errno;
    fprintf(stderr, "%s\n", line.failed ? "dqview: out of memory" : buffer_text(&line));
    buffer_free(&line);
}

void print_failure(const char *message)
{
    static const char lead[] = "the option '";
    struct buffer line = {0};
    for (const char *at; (at = strstr(message, lead));) {
        const char *name = at + strlen(lead);
        size_t size = strspn(name, "abcdefghijklmnopqrstuvwxyz_");
        bool is_option = size > 0 && name[size] == '\'';
        buffer_append(&line, message, (size_t)((is_option ? at : name) - message));
        buffer_puts(&line, is_option ? "--" : "");
        for (size_t i = 0; is_option && i < size; i++)
            buffer_putc(&line, name[i] == '_' ? '-' : name[i]);
        message = is_option ? name + size + 1 : name;
    }
    print_note("dqview: %s%s", printable(&line), message);
    buffer_free(&line);
}

dq_status print_buffer(struct buffer *text, struct dq_error *err)
{
    emit(text);
    return output_errno ? print_finish(err) : DQ_OK;
}

dq_status print_json(json_t *json, struct dq_error *err)
{
    if (!json)
        return dq_no_memory(err);
    struct buffer text = {0};
    dq_json_write(&text, json, DQ_JSON_PRETTY);
    buffer_putc(&text, '\n');
    json_decref(json);
    return print_buffer(&text, err);
}

/* Makes a cell of the text that was added since `start`. */
static void end_cell(struct listing *listing, size_t start, enum tone tone)
{
    struct printed_cell cell = {.start = start, .size = listing->text.size - start, .tone = tone};
    cell.width = text_width((struct bytes){buffer_text(&listing->text) + start, cell.size});
    buffer_append(&listing->cells, &cell, sizeof cell);
}

void listing_cell(struct listing *listing, enum tone tone, const char *format, ...)
{
    size_t start = listing->text.size;
    va_list args;
    va_start(args, format);
    append_escaped(&listing->text, format, args);
    va_end(args);
    end_cell(listing, start, tone);
}

void listing_count(struct listing *listing, int64_t count)
{
    listing_cell(listing, TONE_PLAIN, "%s",
                 count == COUNT_UNKNOWN ? "-" : format_count(count).text);
}

void listing_json(struct listing *listing, const json_t *value)
{
    struct buffer plain = {0};
    if (value)
        dq_json_write_plain(&plain, value);
    size_t start = listing->text.size;
    text_escape(&listing->text, buffer_bytes(&plain));
    listing->text.failed |= plain.failed;
    buffer_free(&plain);
    end_cell(listing, start, TONE_PLAIN);
}

/* The last column is never cut or padded. */
static void print_row(struct listing *listing, const struct printed_cell *cells,
                      const size_t *widths, size_t columns)
{
    struct buffer line = {0};
    size_t gap = 0;
    for (size_t i = 0; i < columns; i++) {
        bool right = listing->headings[i][0] == '>';
        size_t width = i + 1 < columns || right ? widths[i] : cells[i].width;
        size_t slack = width - DQ_MIN(cells[i].width, width);
        gap += right ? slack : 0;
        if (cells[i].size > 0) {
            buffer_printf(&line, "%*s", (int)gap, "");
            set_tone(&line, cells[i].tone, true);
            text_fit(&line, (struct bytes){listing->text.data + cells[i].start, cells[i].size},
                     width);
            set_tone(&line, cells[i].tone, false);
            gap = 0;
        }
        gap += 2 + (right ? 0 : slack);
    }
    buffer_putc(&line, '\n');
    emit(&line);
}

/* The headings are the last row of cells. */
static void print_rows(struct listing *listing, size_t *widths, size_t columns)
{
    const struct printed_cell *cells = (const struct printed_cell *)listing->cells.data;
    size_t count = listing->cells.size / sizeof *cells;
    bool has_headings = false;
    for (size_t i = 0; i < count; i++) {
        size_t width = DQ_MIN(cells[i].width, (size_t)WIDEST_INNER_CELL);
        widths[i % columns] = DQ_MAX(widths[i % columns], width);
        has_headings |= i + columns >= count && width > 0;
    }
    if (has_headings)
        print_row(listing, &cells[count - columns], widths, columns);
    for (size_t first = 0; first + 2 * columns <= count; first += columns)
        print_row(listing, &cells[first], widths, columns);
}

dq_status listing_print(struct listing *listing, struct dq_error *err)
{
    size_t columns = 0;
    for (const char *heading; (heading = listing->headings[columns]); columns++)
        listing_cell(listing, TONE_DIM, "%s", heading + (heading[0] == '>'));
    size_t *widths = calloc(columns + 1, sizeof *widths);
    bool whole = widths && !listing->cells.failed && !listing->text.failed;
    if (whole && columns > 0)
        print_rows(listing, widths, columns);
    free(widths);
    listing_free(listing);
    return whole ? DQ_OK : dq_no_memory(err);
}

void listing_free(struct listing *listing)
{
    buffer_free(&listing->cells);
    buffer_free(&listing->text);
}
