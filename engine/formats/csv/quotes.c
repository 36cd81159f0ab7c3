/* Only lines that hold a quote read differently without quoting, so only those are evidence. */
#include "engine/formats/cells/spelling.h"
#include "engine/formats/csv/header.h"

struct quote_survey {
    const struct csv_layout *layout;
    bool shows_quoting;
    int64_t quoted_lines;            /* with a cell that starts and ends with a quote */
    int64_t open_lines, first_open;  /* that end inside quotes, if read alone */
    uint64_t figures, later_figures; /* columns with one on each line; to the right of a quote */
};

/* As only a writer that quotes would write them. */
static bool has_escapes(struct bytes quoted)
{
    return memmem(quoted.data + 1, quoted.size - 2, "\"\"", 2) ||
           memmem(quoted.data + 1, quoted.size - 2, "\\\"", 2);
}

/* Where quoting is the rule, the lines of a cell may have the right width by chance, most easily in
 * the last column. Stray quotes that pair up by chance are few. */
static bool lines_resemble_rows(const struct quote_survey *survey)
{
    return csv_may_be_plain(survey->layout->dialect) || survey->later_figures ||
           (survey->figures && survey->layout->width > 2 && survey->open_lines <= 2);
}

static void survey_line(struct quote_survey *survey, struct bytes line, int64_t number)
{
    struct csv_dialect dialect = survey->layout->dialect;
    struct csv_outline alone = {0};
    csv_outline(dialect, line, &alone);
    if (alone.in_quotes && survey->open_lines++ == 0)
        survey->first_open = number;
    const char *first_quote = memchr(line.data, '"', line.size);
    size_t width = 0;
    uint64_t figures = 0, later = 0;
    bool has_quoted_cell = false;
    for (bool more = true; more; width++) {
        const char *end = memchr(line.data, dialect.separator, line.size);
        struct bytes cell = {line.data, end ? (size_t)(end - line.data) : line.size};
        more = bytes_skip(&line, cell.size + 1);
        cell = spelling_trim(cell);
        if (cell.size > 1 && *cell.data == '"' && cell.data[cell.size - 1] == '"') {
            has_quoted_cell = true;
            survey->shows_quoting |= has_escapes(cell);
        }
        figures |= (uint64_t)csv_is_figure(cell) << width % 64;
        later |= (uint64_t)(cell.data > first_quote) << width % 64;
    }
    survey->quoted_lines += has_quoted_cell;
    survey->figures &= figures;
    survey->later_figures &= figures & later;
    survey->shows_quoting |= width != survey->layout->width || !lines_resemble_rows(survey);
}

static dq_status survey_lines(struct quote_survey *survey, struct line_reader *lines,
                              struct dq_error *err)
{
    while (!survey->shows_quoting) {
        struct bytes line;
        DQ_TRY(lines_next(lines, &line, err));
        if (!line.data)
            break;
        if (memchr(line.data, '"', line.size))
            survey_line(survey, line, lines->place.first_line);
    }
    return DQ_OK;
}

dq_status csv_judge_quotes(const struct blob *blob, const struct csv_layout *layout,
                           const struct csv_outline *outline, struct progress *progress,
                           bool *are_text, struct dq_error *err)
{
    *are_text = false;
    /* A quote that opens on an unfinished last line is more likely a file that was cut. */
    if ((!outline->is_broken && !outline->has_quoted_newlines) || *layout->header.data == '"')
        return DQ_OK;
    struct quote_survey survey = {layout, .figures = UINT64_MAX, .later_figures = UINT64_MAX};
    struct line_reader lines = lines_of(blob, layout->rows, layout->dialect.newline, progress);
    dq_status rc = survey_lines(&survey, &lines, err);
    window_close(&lines.window);
    if (rc != DQ_OK || survey.shows_quoting || 2 * survey.quoted_lines > outline->lines)
        return rc;
    if (outline->is_broken || outline->in_quotes) {
        *are_text = csv_may_be_plain(layout->dialect);
        return DQ_OK;
    }
    return dq_fail(
        err,
        "%s: line %lld: a quote joins this line to the next ones, though each is a whole row "
        "without quoting; if the quotes are text, save the file with quoting, and if they are "
        "meant, put the header's names in quotes too",
        blob->name, (long long)survey.first_open);
}
