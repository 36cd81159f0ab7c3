#include "engine/formats/csv/head.h"

#include <ctype.h>

#include "engine/formats/cells/spelling.h"
#include "model/base/hash.h"

enum {
    HEAD_SIZE = 64 * 1024,
    HEAD_LINES = 8,    /* the head grows until it has this many */
    BROKEN_TITLES = 8, /* lines with a broken quote that may stand above the header */
};

/* A reading of the head. Of two, the better has more of the first count that differs. */
struct candidate {
    char separator;
    size_t record;
    size_t matches;  /* hints that its cells name */
    size_t agreeing; /* records of its width, if that is more than one cell */
    size_t width;
};

static bool is_better(struct candidate a, struct candidate b)
{
    if (a.matches != b.matches)
        return a.matches > b.matches;
    return a.agreeing != b.agreeing ? a.agreeing > b.agreeing : a.width > b.width;
}

struct bytes head_cell(const struct head *head, size_t record, size_t column, bool undouble)
{
    size_t cell = head->table.first_cells[record] + column;
    struct bytes text = csv_span(&head->table, head->text.data, cell, cell + 1);
    while (head->dialect.spaced && text.size > 0 && *text.data == ' ')
        bytes_skip(&text, 1);
    return text.size > 0 && *text.data == '"' ? csv_unquote(text, undouble) : text;
}

struct bytes head_record(const struct head *head, size_t record)
{
    const uint32_t *first = &head->table.first_cells[record];
    return csv_span(&head->table, head->text.data, first[0], first[1]);
}

bool head_is_blank(const struct head *head, size_t record)
{
    return csv_is_blank(head->dialect, head_record(head, record));
}

static struct text_piece place_at(const struct head *head, size_t offset)
{
    return (struct text_piece){
        .start = head->window.offset + (head->text.data - head->window.text.data) + (int64_t)offset,
        .first_line = head->first_line +
                      count_lines((struct bytes){head->text.data, offset}, head->dialect.newline)};
}

struct text_piece head_place(const struct head *head, size_t record)
{
    return place_at(head, csv_offset(&head->table, record));
}

struct record_shape head_shape(const struct head *head, size_t record)
{
    struct record_shape shape = {0};
    for (size_t i = 0; i < csv_width(&head->table, record); i++) {
        struct bytes text = spelling_trim(head_cell(head, record, i, false));
        bool is_figure = csv_is_figure(text);
        shape.filled += text.size > 0;
        shape.figures += is_figure;
        shape.hash = hash_mix(shape.hash + 1 + (text.size > 0) + is_figure);
    }
    return shape;
}

static struct candidate weigh(struct head *head, size_t record)
{
    struct candidate candidate = {head->dialect.separator, record,
                                  .width = csv_width(&head->table, record)};
    for (size_t i = 0; i < candidate.width && head->names.n_hints > 0; i++) {
        struct bytes name = head_cell(head, record, i, false);
        candidate.matches += name_matcher_find(&head->names, name) != NAME_UNKNOWN;
    }
    for (size_t r = record; r < head_reach(head) && candidate.width > 1; r++)
        candidate.agreeing +=
            csv_width(&head->table, r) == candidate.width && !head_is_blank(head, r);
    return candidate;
}

static size_t count_filled(const struct head *head, size_t record, size_t *numbers)
{
    size_t filled = 0;
    for (size_t i = 0; i < csv_width(&head->table, record); i++) {
        struct bytes text = spelling_trim(head_cell(head, record, i, false));
        double ignored = 0;
        filled += text.size > 0;
        *numbers += parse_double(text, &ignored);
    }
    return filled;
}

static size_t next_filled(const struct head *head, size_t record)
{
    while (++record < head->table.n_records && head_is_blank(head, record))
        continue;
    return record;
}

static bool heads_figures(const struct head *head, size_t record)
{
    size_t next = next_filled(head, record);
    return next < head->table.n_records && head_shape(head, record).figures == 0 &&
           head_shape(head, next).figures > 0;
}

/* Records are a title if they are much emptier than the one below, or a blank line ends them.
 * Otherwise a header that has too few cells would be taken for one. Above two names that head
 * figures, one cell is few enough. */
static bool has_only_title_above(const struct head *head, size_t record)
{
    size_t numbers = 0, ignored = 0, filled = count_filled(head, record, &numbers);
    bool parted = filled == 2 && heads_figures(head, record);
    for (size_t r = record; r-- > 0;) {
        size_t above = count_filled(head, r, &ignored);
        parted |= above == 0;
        if (above > 0 && (numbers > 0 || above >= filled || (!parted && 2 * above >= filled)))
            return false;
    }
    return true;
}

/* One matching name alone may be a value that happens to be a column's name. */
static bool displaces(const struct head *head, struct candidate later, struct candidate header)
{
    if (later.matches > header.matches && (later.matches > 1 || later.width == 1))
        return true;
    bool heads_a_table = later.matches > 0 || 2 * later.agreeing > head_reach(head) - later.record;
    return later.matches >= header.matches && heads_a_table &&
           has_only_title_above(head, later.record);
}

static dq_status split_head(struct head *head, char separator, struct dq_error *err)
{
    head->dialect.separator = separator;
    return csv_split(head->dialect, head->text, &head->table, err);
}

/* `best` has no separator until there is a candidate. */
static dq_status try_separator(struct head *head, char separator, struct candidate *best,
                               struct dq_error *err)
{
    DQ_TRY(split_head(head, separator, err));
    struct candidate header = {0};
    for (size_t r = 0; r < head_reach(head); r++) {
        if (head_is_blank(head, r))
            continue;
        struct candidate candidate = weigh(head, r);
        if (!header.separator || displaces(head, candidate, header))
            header = candidate;
        if (header.matches > 1 && header.matches >= head->names.n_hints)
            break;
    }
    if (!best->separator || is_better(header, *best))
        *best = header;
    return DQ_OK;
}

static char find_newline(struct bytes text)
{
    size_t at = strcspn(text.data, "\r\n");
    bool lone_return =
        text.data[at] == '\r' && text.data[at + strspn(text.data + at, "\r")] != '\n';
    return lone_return && count_lines(text, '\r') > count_lines(text, '\n') ? '\r' : '\n';
}

static dq_status read_head(struct head *head, struct text_piece from, struct dq_error *err)
{
    struct window *window = &head->window;
    if (head->text.data && place_at(head, 0).start == from.start)
        return DQ_OK;
    head->first_line = from.first_line;
    window_seek(window, from.start, window->reader.blob->size);
    do {
        DQ_TRY(window_slide(window, 0, from.first_line, err));
        head->text = buffer_bytes(&window->text);
        if (from.start == 0)
            head->dialect.newline = find_newline(head->text);
    } while (!window_reaches_end(window) && 2 * head->text.size < RECORD_SIZE_LIMIT &&
             count_lines(head->text, head->dialect.newline) < HEAD_LINES);
    if (window_reaches_end(window))
        window->text.data[head->text.size++] = head->dialect.newline;
    return DQ_OK;
}

/* Takes Excel's first line, sep=; and returns its separator, or 0. */
static char take_separator_line(struct head *head)
{
    const char *text = head->text.data;
    size_t quote = text[0] == '"', mark = quote + strlen("sep=");
    if (!spelling_is((struct bytes){text + quote, mark - quote}, "sep=") || text[mark] <= 0 ||
        strchr("\"\r\n", text[mark]))
        return 0;
    const char *end = memchr(text, head->dialect.newline, head->text.size);
    size_t rest = mark + 1 + quote;
    if (!end || text + rest > end ||
        !csv_is_blank(
            (struct csv_dialect){.separator = text[mark], .newline = head->dialect.newline},
            (struct bytes){text + rest, (size_t)(end - text) - rest}))
        return 0;
    bytes_skip(&head->text, (size_t)(end - text) + 1);
    head->first_line++;
    return text[mark];
}

static dq_status list_separators(struct head *head, const char *delimiter, char list[static 5],
                                 struct dq_error *err)
{
    char declared = take_separator_line(head);
    if (delimiter && (strcmp(delimiter, "\\t") == 0 || spelling_is(bytes_of(delimiter), "tab")))
        delimiter = "\t";
    if (delimiter &&
        (strlen(delimiter) != 1 || delimiter[0] & 0x80 || strchr("\"\r\n", *delimiter)))
        return dq_fail(
            err, "the option 'delimiter' takes one ASCII character, other than a quote, or `tab`");
    /* The first wins a tie, as in a file of one column. */
    const char *usual = strcasestr(head->window.reader.blob->name, ".tsv") ? "\t,;|" : ",;\t|";
    if (delimiter || declared)
        list[0] = (char)(delimiter ? *delimiter : declared);
    else
        memcpy(list, usual, strlen(usual) + 1);
    return DQ_OK;
}

/* These occur in ordinary text too, so only the schema's names can show that one separates. */
static dq_status try_rare_separators(struct head *head, struct candidate *best,
                                     struct dq_error *err)
{
    for (const char *separator = "\x01\x1F^~: "; *separator && best->matches == 0; separator++) {
        struct candidate rare = {0};
        if (memchr(head->text.data, *separator, head->text.size))
            DQ_TRY(try_separator(head, *separator, &rare, err));
        if (rare.matches > 1 && 2 * rare.matches > rare.width)
            *best = rare;
    }
    return DQ_OK;
}

/* --- A search goes no further than HEADER_REACH or a broken quote, so there may be several. */

struct search {
    struct text_piece from;
    struct candidate header;
    bool is_comment;    /* the header starts as one, and does not fit what follows */
    size_t comments;    /* the record from which to look for their end */
    bool heads_figures; /* it has none, and the next record has */
    struct text_piece broken,
        below_broken; /* the line that stopped it, if any; the next, if it may be a title */
    size_t broken_width;
};

/* What a comment starts with, or 0. A spreadsheet quotes one that holds a separator. */
static char comment_mark(struct bytes line)
{
    bytes_take_char(&line, '"');
    return (char)(line.size > 0 && *line.data && strchr("#%!/", *line.data) ? *line.data : 0);
}

bool head_is_prose(const struct head *head, size_t record)
{
    struct bytes cell = head_cell(head, record, 0, false);
    return comment_mark(cell) && cell.size > 1 && !isalnum((uint8_t)cell.data[1]);
}

static bool is_comment(const struct head *head, size_t record)
{
    size_t width = csv_width(&head->table, record), next = next_filled(head, record);
    if (!comment_mark(head_record(head, record)))
        return false;
    if (next == head->table.n_records || csv_width(&head->table, next) != width ||
        head_is_prose(head, next))
        return true;
    return head_is_prose(head, record) && (width == 1 || heads_figures(head, next));
}

static void find_broken_line(const struct head *head, struct search *search)
{
    size_t stop = csv_offset(&head->table, head->table.n_records);
    if (stop == head->text.size || head->table.n_records >= HEADER_REACH)
        return;
    search->broken = place_at(head, stop);
    size_t wide = 0;
    for (size_t r = 0; r < head->table.n_records; r++)
        wide += head_shape(head, r).filled > 1 && !comment_mark(head_record(head, r));
    if (wide > 1) /* a table has begun, so the line is a row */
        return;
    for (search->broken_width = 1; stop < head->text.size; stop++) {
        search->broken_width += strchr(",;\t|", head->text.data[stop]) != NULL;
        if (head->text.data[stop] == head->dialect.newline) {
            search->below_broken = place_at(head, stop + 1);
            return;
        }
    }
}

static dq_status search_from(struct head *head, struct text_piece from, const char *separators,
                             struct search *out, struct dq_error *err)
{
    *out = (struct search){.from = from};
    struct candidate *best = &out->header;
    from.start = DQ_MIN(from.start, head->window.reader.blob->size);
    DQ_TRY(read_head(head, from, err));
    for (const char *separator = separators; *separator; separator++) {
        if (separator == separators || memchr(head->text.data, *separator, head->text.size))
            DQ_TRY(try_separator(head, *separator, best, err));
    }
    if (separators[1] && head->names.n_hints > 1)
        DQ_TRY(try_rare_separators(head, best, err));
    DQ_TRY(split_head(head, (char)(best->separator ? best->separator : separators[0]), err));
    /* A quote in a comment may have stopped the search with the right separator. */
    bool is_suspect =
        best->width <= 1 && comment_mark(head->text) && (best->record > 0 || !best->separator);
    out->is_comment = is_suspect || (best->separator && is_comment(head, best->record));
    out->comments = is_suspect ? 0 : best->record;
    out->heads_figures = best->separator && heads_figures(head, best->record);
    find_broken_line(head, out);
    return DQ_OK;
}

/* The last line of the comments that start at `from`, and the line after it. */
static dq_status find_comments_end(const struct head *head, struct text_piece from, char mark,
                                   struct progress *progress, struct text_piece out[static 2],
                                   struct dq_error *err)
{
    struct line_reader lines =
        lines_of(head->window.reader.blob, from, head->dialect.newline, progress);
    struct bytes line;
    dq_status rc = DQ_OK;
    out[0] = out[1] = from;
    while ((rc = lines_next(&lines, &line, err)) == DQ_OK && line.data) {
        if (comment_mark(line) == mark) {
            out[0] = lines.place;
            out[1] = (struct text_piece){lines.place.end, from.end, lines.place.first_line + 1};
        } else if (!csv_is_blank(head->dialect, line)) {
            break;
        }
    }
    window_close(&lines.window);
    return rc;
}

static bool names_more(const struct search *later, const struct search *earlier)
{
    struct candidate header = later->header;
    return header.matches > earlier->header.matches &&
           (header.matches > 1 || header.width == 1 || earlier->header.agreeing <= 1 ||
            earlier->is_comment);
}

/* The last comment may be the header, as in `#id,name`. */
static dq_status search_below_comments(struct head *head, const char *separators,
                                       struct progress *progress, struct search *best,
                                       struct dq_error *err)
{
    size_t record = best->comments;
    char mark = comment_mark(record > 0 ? head_record(head, record) : head->text);
    if (!mark || (!best->is_comment && best->header.matches >= DQ_MAX(head->names.n_hints, 1)))
        return DQ_OK;
    struct text_piece from = head_place(head, record), ends[2];
    from.end = head->window.reader.blob->size;
    DQ_TRY(find_comments_end(head, from, mark, progress, ends, err));
    for (size_t i = 0; i < DQ_COUNT(ends); i++) {
        struct search later;
        DQ_TRY(search_from(head, ends[i], separators, &later, err));
        bool is_other_table = later.header.width != best->header.width && later.header.agreeing > 1;
        bool fits_better = (best->is_comment || is_other_table) && !later.is_comment &&
                           later.header.separator && later.header.matches == best->header.matches;
        if (fits_better || names_more(&later, best))
            *best = later;
    }
    return DQ_OK;
}

/* A title is no record, and may have quotes anywhere. */
static dq_status search_below_titles(struct head *head, const char *separators, struct search *best,
                                     struct dq_error *err)
{
    struct search later = *best;
    size_t widest = 0;
    for (int i = 0; i < BROKEN_TITLES && later.below_broken.start > 0 && best->header.matches == 0;
         i++) {
        size_t title_width = later.broken_width;
        widest = DQ_MAX(widest, later.header.width);
        DQ_TRY(search_from(head, later.below_broken, separators, &later, err));
        bool fits_better = later.header.width > widest &&
                           (later.heads_figures || later.header.width > title_width);
        if (fits_better || names_more(&later, best))
            *best = later;
    }
    return DQ_OK;
}

dq_status head_open(struct head *head, const struct blob *blob,
                    const struct source_request *request, struct dq_error *err)
{
    /* Spaced, so that a quote after a space hides its separators. */
    *head =
        (struct head){.window = {.reader.blob = blob, .step = HEAD_SIZE}, .dialect.spaced = true};
    char separators[5] = "";
    struct search best;
    DQ_TRY(name_matcher_open(&head->names, request, err));
    DQ_TRY(read_head(head, (struct text_piece){.first_line = 1}, err));
    bytes_skip(&head->text, byte_order_mark_size(head->text));
    DQ_TRY(list_separators(head, request->location.delimiter, separators, err));
    struct text_piece top = place_at(head, 0);
    DQ_TRY(search_from(head, top, separators, &best, err));
    DQ_TRY(search_below_comments(head, separators, request->progress, &best, err));
    DQ_TRY(search_below_titles(head, separators, &best, err));
    if (!best.header.separator && best.broken.first_line == 0)
        return dq_fail(err, "%s: line 1: there is no header; the file is empty or blank",
                       blob->name);
    if (!best.header.separator)
        return dq_fail(err, "%s: line %lld: the header has a broken quote or no end", blob->name,
                       (long long)best.broken.first_line);
    head->is_lower = best.from.start > top.start;
    head->header = best.header.record;
    head->matches = best.header.matches;
    if (place_at(head, 0).start == best.from.start &&
        head->dialect.separator == best.header.separator)
        return DQ_OK;
    DQ_TRY(read_head(head, best.from, err));
    return split_head(head, best.header.separator, err);
}

void head_close(struct head *head)
{
    name_matcher_close(&head->names);
    csv_table_free(&head->table);
    window_close(&head->window);
}
