/* Whatever comes from a user is written as a code span, where Markdown sees no markup. */
#include <math.h>

#include "model/export/document.h"
#include "model/export/export.h"

static const struct {
    const char *open, *close;
} parts[PART_COUNT] = {
    [PART_TITLE] = {"# ", "\n"},
    [PART_SECTION] = {"## ", "\n"},
    [PART_SUBSECTION] = {"### ", "\n"},
    [PART_PARAGRAPH] = {"", "\n"},
    [PART_NOTE] = {"", "\n"},
    [PART_VERDICT] = {"> ", "\n"},
    [PART_LIST] = {"", ""},
    [PART_FIGURES] = {"", ""},
    [PART_TABLE] = {"", ""},
    [PART_RECORDS] = {"", ""},
    [PART_TIMELINE] = {"", ""},
    [PART_ITEM] = {"- ", "\n"},
    [PART_FIGURE] = {"- ", "\n"},
    [PART_HEAD] = {"|", "\n"},
    [PART_ROW] = {"|", "\n"},
    [PART_CELL] = {" ", " |"},
    [PART_NUMBER] = {" ", " |"},
    [PART_STRONG] = {"**", "**"},
    [PART_ASIDE] = {" — ", ""},
};

static void open_part(struct document *document, enum part part)
{
    buffer_puts(document->out, part < PART_ITEM && document->has_block ? "\n" : "");
    buffer_puts(document->out, parts[part].open);
}

static void close_part(struct document *document, enum part part)
{
    buffer_puts(document->out, parts[part].close);
    if (part != PART_HEAD)
        return;
    for (size_t i = 0; i < document->cells; i++)
        buffer_puts(document->out, i < 64 && document->numbers >> i & 1 ? "|--:" : "|---");
    buffer_puts(document->out, "|\n");
}

static size_t longest_backtick_run(struct bytes text)
{
    size_t longest = 0;
    for (size_t i = 0, run = 0; i < text.size; i++) {
        run = text.data[i] == '`' ? run + 1 : 0;
        longest = DQ_MAX(longest, run);
    }
    return longest;
}

static void write_backticks(struct buffer *out, size_t count)
{
    while (count-- > 0)
        buffer_putc(out, '`');
}

/* A bar ends a cell even inside a code span, and readers disagree on one after a backslash. */
static size_t write_character(struct buffer *out, struct bytes text, bool in_cell)
{
    bool before_bar = text.size > 1 && text.data[0] == '\\' && text.data[1] == '|';
    if (!in_cell || (text.data[0] != '|' && !before_bar))
        return export_character(out, text, "");
    buffer_puts(out, before_bar ? "\\x5c" : "\\|");
    return 1;
}

static void write_code(struct document *document, struct bytes text, bool is_name)
{
    (void)is_name;
    struct buffer *out = document->out;
    bool in_cell = document_is_in(document, PART_ROW) || document_is_in(document, PART_HEAD);
    text = text.size > 0 ? text : bytes_of(" ");
    size_t fence = longest_backtick_run(text) + 1;
    write_backticks(out, fence);
    buffer_puts(out, fence > 1 ? " " : "");
    while (text.size > 0)
        bytes_skip(&text, write_character(out, text, in_cell));
    buffer_puts(out, fence > 1 ? " " : "");
    write_backticks(out, fence);
}

static void write_badge(struct document *document, struct badge badge)
{
    document_words(document, "%s%s%s", badge.sign, badge.words ? " " : "",
                   badge.words ? badge.words : "");
}

static void write_axis(struct document *document, const struct plot *plots, size_t count)
{
    const char *first = count > 0 ? plots[0].label : NULL;
    document_words(document, first ? "From " : "Oldest first");
    if (first)
        document_name(document, first);
}

static void write_strip(struct document *document, const struct plot *plots, size_t count)
{
    buffer_putc(document->out, '`');
    for (size_t i = 0; i < count; i++)
        buffer_puts(document->out, plots[i].badge.sign);
    buffer_putc(document->out, '`');
}

static void write_chart(struct document *document, const struct plot *plots, size_t count)
{
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇"};
    buffer_putc(document->out, '`');
    for (size_t i = 0; i < count; i++)
        buffer_puts(document->out,
                    isnan(plots[i].height) ? "·" : bars[lround(plots[i].height * 6)]);
    buffer_putc(document->out, '`');
}

const struct markup markdown_markup = {
    .end = "",
    .open = open_part,
    .close = close_part,
    .text = write_code,
    .badge = write_badge,
    .axis = write_axis,
    .strip = write_strip,
    .chart = write_chart,
};
