#include "engine/formats/csv/header.h"

#include "engine/formats/cells/spelling.h"
#include "engine/formats/csv/names.h"

enum {
    HEAD_SIZE = 64 * 1024,
    HEAD_LINES = 8,     /* the head grows until it has this many */
    HEADER_REACH = 100, /* records among which the header is looked for */
};

/* The start of the file. */
struct head {
    struct window window;
    struct bytes text; /* after the byte order mark and a sep= line */
    struct csv_dialect dialect;
    struct csv_table table;
    struct name_matcher names;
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

static struct bytes head_cell(const struct head *head, size_t record, size_t column, bool undouble)
{
    size_t cell = head->table.first_cells[record] + column;
    struct bytes text = csv_span(&head->table, head->text.data, cell, cell + 1);
    while (head->dialect.spaced && text.size > 0 && *text.data == ' ')
        bytes_skip(&text, 1);
    return text.size > 0 && *text.data == '"' ? csv_unquote(text, undouble) : text;
}

static struct bytes head_record(const struct head *head, size_t record)
{
    const uint32_t *first = &head->table.first_cells[record];
    return csv_span(&head->table, head->text.data, first[0], first[1]);
}

static size_t reach(const struct head *head)
{
    return DQ_MIN(head->table.n_records, (size_t)HEADER_REACH);
}

static bool is_blank(const struct head *head, size_t record)
{
    return csv_is_blank(head->dialect, head_record(head, record));
}

static struct candidate weigh(struct head *head, size_t record)
{
    struct candidate candidate = {head->dialect.separator, record,
                                  .width = csv_width(&head->table, record)};
    for (size_t i = 0; i < candidate.width && head->names.n_hints > 0; i++) {
        struct bytes name = head_cell(head, record, i, false);
        candidate.matches += name_matcher_find(&head->names, name) != NAME_UNKNOWN;
    }
    for (size_t r = record; r < reach(head) && candidate.width > 1; r++)
        candidate.agreeing += csv_width(&head->table, r) == candidate.width && !is_blank(head, r);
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

/* Records are a title if they are much emptier than the one below, or a blank line ends them.
 * Otherwise a header that has too few cells would be taken for one. */
static bool has_only_title_above(const struct head *head, size_t record)
{
    size_t numbers = 0, ignored = 0, filled = count_filled(head, record, &numbers);
    bool parted = false;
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
    bool heads_a_table = later.matches > 0 || 2 * later.agreeing > reach(head) - later.record;
    return later.matches >= header.matches && heads_a_table &&
           has_only_title_above(head, later.record);
}

/* `best` has no separator until there is a candidate. */
static dq_status try_separator(struct head *head, char separator, struct candidate *best,
                               struct dq_error *err)
{
    head->dialect.separator = separator;
    DQ_TRY(csv_split(head->dialect, head->text, &head->table, err));
    struct candidate header = {0};
    for (size_t r = 0; r < reach(head); r++) {
        if (is_blank(head, r))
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

static dq_status read_head(struct head *head, struct dq_error *err)
{
    struct window *window = &head->window;
    window_seek(window, 0, window->reader.blob->size);
    do {
        DQ_TRY(window_slide(window, 0, 1, err));
        head->text = buffer_bytes(&window->text);
        head->dialect.newline = find_newline(head->text);
    } while (!window_reaches_end(window) && 2 * head->text.size < RECORD_SIZE_LIMIT &&
             count_lines(head->text, head->dialect.newline) < HEAD_LINES);
    if (window_reaches_end(window))
        window->text.data[head->text.size++] = head->dialect.newline;
    bytes_skip(&head->text, byte_order_mark_size(head->text));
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
        !csv_is_blank((struct csv_dialect){text[mark], head->dialect.newline, false},
                      (struct bytes){text + rest, (size_t)(end - text) - rest}))
        return 0;
    bytes_skip(&head->text, (size_t)(end - text) + 1);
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

/* Whether, from the header on, a space follows every separator that an unquoted value follows. */
static bool is_spaced(const struct head *head, size_t header)
{
    const struct csv_table *table = &head->table;
    size_t spaced = 0;
    for (size_t r = header; r < reach(head); r++) {
        for (size_t cell = table->first_cells[r] + 1; cell < table->first_cells[r + 1]; cell++) {
            struct bytes text = csv_span(table, head->text.data, cell, cell + 1);
            if (text.size > 0 && *text.data != ' ' && *text.data != '"')
                return false;
            spaced += r == header && text.size > 0 && *text.data == ' ';
        }
    }
    return spaced > 0;
}

static int64_t line_at(const struct head *head, size_t offset)
{
    const char *start = head->window.text.data;
    struct bytes before = {start, (size_t)(head->text.data - start) + offset};
    return 1 + count_lines(before, head->dialect.newline);
}

static dq_status fail_without_header(struct head *head, char separator, struct dq_error *err)
{
    head->dialect.separator = separator;
    DQ_TRY(csv_split(head->dialect, head->text, &head->table, err));
    size_t end = csv_offset(&head->table, head->table.n_records);
    const char *name = head->window.reader.blob->name;
    if (end == head->text.size || head->table.n_records >= HEADER_REACH)
        return dq_fail(err, "%s: line 1: there is no header; the file is empty or blank", name);
    return dq_fail(err, "%s: line %lld: the header has a broken quote or no end", name,
                   (long long)line_at(head, end));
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

static dq_status find_header(struct head *head, const char *delimiter, size_t *record,
                             struct dq_error *err)
{
    char separators[5] = "";
    DQ_TRY(list_separators(head, delimiter, separators, err));
    struct candidate best = {0};
    head->dialect.spaced = true; /* so that a quote after a space hides its separators */
    for (const char *separator = separators; *separator; separator++) {
        if (separator == separators || memchr(head->text.data, *separator, head->text.size))
            DQ_TRY(try_separator(head, *separator, &best, err));
    }
    if (separators[1] && head->names.n_hints > 1)
        DQ_TRY(try_rare_separators(head, &best, err));
    if (!best.separator)
        return fail_without_header(head, separators[0], err);
    head->dialect.separator = best.separator;
    DQ_TRY(csv_split(head->dialect, head->text, &head->table, err));
    *record = best.record;
    return DQ_OK;
}

static dq_status name_columns(struct head *head, size_t record, struct source *source,
                              struct dq_error *err)
{
    size_t count = csv_width(&head->table, record);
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

static dq_status add_notes(const struct head *head, size_t record, const char *delimiter,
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
    if (record == 0)
        return DQ_OK;
    return source_add_note(source, err, "the header is on line %lld; the lines above were left out",
                           (long long)line_at(head, csv_offset(&head->table, record)));
}

static dq_status describe(struct head *head, const struct source_request *request,
                          struct source *source, struct csv_layout *out, struct dq_error *err)
{
    const struct blob *blob = head->window.reader.blob;
    size_t record = 0;
    DQ_TRY(name_matcher_open(&head->names, request, err));
    DQ_TRY(read_head(head, err));
    DQ_TRY(find_header(head, request->location.delimiter, &record, err));
    struct bytes header = head_record(head, record);
    size_t end = csv_offset(&head->table, record + 1);
    int64_t line = line_at(head, csv_offset(&head->table, record));
    int64_t start = (int64_t)end + (head->text.data - head->window.text.data);
    DQ_TRY(blob_require_utf8(blob, header, line, head->dialect.newline, err));
    *out = (struct csv_layout){
        .dialect = {head->dialect.separator, head->dialect.newline, is_spaced(head, record)},
        .width = csv_width(&head->table, record),
        .header = {arena_copy(&source->arena, header.data, header.size), header.size},
        .rows = {DQ_MIN(start, blob->size), blob->size, line_at(head, end)}};
    if (!out->header.data)
        return dq_no_memory(err);
    DQ_TRY(add_notes(head, record, request->location.delimiter, out->dialect, source, err));
    dq_status rc = name_columns(head, record, source, err);
    if (rc == DQ_INVALID)
        dq_error_prefix(err, "%s: line %lld", blob->name, (long long)line);
    return rc;
}

dq_status csv_read_header(const struct blob *blob, const struct source_request *request,
                          struct source *source, struct csv_layout *out, struct dq_error *err)
{
    struct head head = {.window = {.reader.blob = blob, .step = HEAD_SIZE}};
    dq_status rc = describe(&head, request, source, out, err);
    name_matcher_close(&head.names);
    csv_table_free(&head.table);
    window_close(&head.window);
    return rc;
}
