/* CSV and TSV as cells, which point into the window that was read. */
#include <stdlib.h>

#include "engine/formats/cells/cells.h"
#include "engine/formats/csv/header.h"

struct csv_source {
    struct source base;
    const struct blob *blob;
    struct csv_layout layout;
    struct buffer pieces; /* of struct text_piece */
};

struct csv_cursor {
    struct cursor base;
    const struct csv_source *source;
    const bool *wanted;
    struct window window;
    struct csv_table table; /* of the window */
    size_t record;          /* the next one */
    int64_t line;           /* on which it starts */
    struct arena arena;     /* of one batch */
    uint32_t first_cells[BATCH_ROWS];
    int64_t lines[BATCH_ROWS];
};

static dq_status open_cursor(const struct source *base, const bool *wanted, struct cursor **out,
                             struct dq_error *err)
{
    const struct csv_source *source = (const struct csv_source *)base;
    struct csv_cursor *cursor = calloc(1, sizeof *cursor);
    if (!cursor)
        return dq_no_memory(err);
    cursor->base.source = base;
    cursor->source = source;
    cursor->wanted = wanted;
    cursor->window =
        (struct window){.reader.blob = source->blob, .step = csv_step(&source->layout)};
    *out = &cursor->base;
    return DQ_OK;
}

static void close_cursor(struct cursor *base)
{
    struct csv_cursor *cursor = (struct csv_cursor *)base;
    window_close(&cursor->window);
    csv_table_free(&cursor->table);
    arena_free(&cursor->arena);
    free(cursor);
}

/* Reads on from byte `used` of the window, and finds the records there. */
static dq_status read_records(struct csv_cursor *cursor, size_t used, struct dq_error *err)
{
    struct csv_dialect dialect = cursor->source->layout.dialect;
    struct window *window = &cursor->window;
    DQ_TRY(window_slide(window, used, cursor->line, err));
    struct bytes text = buffer_bytes(&window->text);
    if (window_reaches_end(window) && text.size > 0 && text.data[text.size - 1] != dialect.newline)
        window->text.data[text.size++] = dialect.newline;
    DQ_TRY(csv_split(dialect, text, &cursor->table, err));
    cursor->record = 0;
    text.size =
        cursor->table.beyond_ascii ? csv_offset(&cursor->table, cursor->table.n_records) : 0;
    return blob_require_utf8(window->reader.blob, text, cursor->line, dialect.newline, err);
}

static dq_status seek(struct cursor *base, size_t piece, struct dq_error *err)
{
    struct csv_cursor *cursor = (struct csv_cursor *)base;
    const struct text_piece *pieces = (const struct text_piece *)cursor->source->pieces.data;
    window_seek(&cursor->window, pieces[piece].start, pieces[piece].end);
    cursor->line = pieces[piece].first_line;
    return read_records(cursor, 0, err);
}

static dq_status at_line(const struct csv_cursor *cursor, struct dq_error *err)
{
    dq_error_prefix(err, "%s: line %lld", cursor->source->blob->name, (long long)cursor->line);
    return DQ_INVALID;
}

/* For the record that follows the table's. */
static dq_status fail_quote(const struct csv_cursor *cursor, size_t start, struct dq_error *err)
{
    const struct csv_table *table = &cursor->table;
    if (table->is_broken) {
        struct bytes before = {cursor->window.text.data + start, table->broken_at - start};
        int64_t line = cursor->line + count_lines(before, cursor->source->layout.dialect.newline);
        bool has_backslash = memmem(before.data, before.size, "\\\"", 2) != NULL;
        dq_error_set(err,
                     "a quote is broken: text follows the closing quote on line %lld; close each "
                     "quoted cell, and write a quote inside one as \"\"%s",
                     (long long)line, has_backslash ? ", not as \\\" (in Spark: escape='\"')" : "");
    } else {
        dq_error_set(err, "a quote is opened and never closed; is the file truncated?");
    }
    return at_line(cursor, err);
}

static bool repeats_header(const struct csv_layout *layout, struct bytes record)
{
    if (record.size - layout->header.size > 3 || layout->width == 1)
        return false;
    bytes_skip(&record, byte_order_mark_size(record));
    return bytes_equal(record, layout->header);
}

static dq_status fail_row(const struct csv_cursor *cursor, struct bytes record, size_t width,
                          struct dq_error *err)
{
    const struct csv_layout *layout = &cursor->source->layout;
    size_t expected = width == layout->width ? cursor->source->base.n_columns : layout->width;
    bool by_header = width == layout->width || layout->width == layout->header_width;
    const char *cause =
        layout->doubt       ? layout->doubt
        : width <= expected ? ""
        : width == expected + 1 && record.data[record.size - 1] == layout->dialect.separator
            ? "either a separator inside a value needs quotes, or only some rows end in one"
            : "a separator inside a value needs quotes around the value";
    if (repeats_header(layout, record))
        dq_error_set(err, "the header is repeated; were two files joined?");
    else
        dq_error_set(err, "the row has %zu cell%s but the %s %zu%s%s", width, width == 1 ? "" : "s",
                     by_header ? "header has" : "rows above have", expected, *cause ? "; " : "",
                     cause);
    return at_line(cursor, err);
}

/* The cells under a header's unnamed last ones. */
static bool has_surplus(const struct csv_cursor *cursor, size_t first)
{
    const struct csv_source *source = cursor->source;
    for (size_t i = source->base.n_columns; i < source->layout.width; i++) {
        struct bytes cell = spelling_trim(
            csv_span(&cursor->table, cursor->window.text.data, first + i, first + i + 1));
        if (cell.size > 0 && !bytes_are(cell, "\"\""))
            return true;
    }
    return false;
}

/* Takes the window's next records that are rows, and checks their shape. */
static dq_status gather_rows(struct csv_cursor *cursor, size_t *out, struct dq_error *err)
{
    const struct csv_layout layout = cursor->source->layout;
    const struct csv_table table = cursor->table;
    const char *text = cursor->window.text.data;
    bool has_unnamed = cursor->source->base.n_columns < layout.width;
    size_t rows = 0;
    for (; rows < BATCH_ROWS && cursor->record < table.n_records; cursor->record++) {
        size_t first = table.first_cells[cursor->record], width = csv_width(&table, cursor->record);
        struct bytes record = csv_span(&table, text, first, first + width);
        bool may_be_blank = *record.data == layout.dialect.separator ? !layout.has_null_rows
                                                                     : (uint8_t)*record.data <= ' ';
        if (!may_be_blank || layout.width == 1 || !csv_is_blank(layout.dialect, record)) {
            if (width != layout.width || (has_unnamed && has_surplus(cursor, first)) ||
                repeats_header(&layout, record))
                return fail_row(cursor, record, width, err);
            cursor->first_cells[rows] = (uint32_t)first;
            cursor->lines[rows++] = cursor->line;
        }
        cursor->line +=
            1 + (table.has_quoted_newlines ? count_lines(record, layout.dialect.newline) : 0);
    }
    *out = rows;
    return DQ_OK;
}

static void gather_cells(const struct csv_cursor *cursor, size_t column, size_t rows,
                         struct cells cells)
{
    const char *text = cursor->window.text.data;
    const uint32_t *starts = cursor->table.cell_starts + column, *first_cells = cursor->first_cells;
    bool ends_line = column + 1 == cursor->source->layout.width;
    for (size_t i = 0; i < rows; i++) {
        const uint32_t *start = starts + first_cells[i];
        struct bytes cell = {text + start[0], start[1] - start[0] - 1};
        while (ends_line && cell.size > 0 && cell.data[cell.size - 1] == '\r')
            cell.size--;
        cells.texts[i] = cell;
        cells.kinds[i] = cell.size > 0 ? CELL_BARE : CELL_NULL;
    }
}

static void unwrap_cells(const struct csv_cursor *cursor, size_t rows, struct cells cells)
{
    bool spaced = cursor->source->layout.dialect.spaced,
         undouble = cursor->table.has_doubled_quotes, has_quotes = cursor->table.has_quotes;
    for (size_t i = 0; i < rows; i++) {
        struct bytes *cell = &cells.texts[i];
        while (spaced && cell->size > 0 && *cell->data == ' ')
            bytes_skip(cell, 1);
        if (cell->size == 0)
            cells.kinds[i] = CELL_NULL;
        else if (*cell->data == '"' && has_quotes)
            *cell = csv_unquote(*cell, undouble);
    }
}

static dq_status fill_batch(struct csv_cursor *cursor, struct batch *batch, struct dq_error *err)
{
    arena_reset(&cursor->arena);
    struct vector *columns = ARENA_NEW(&cursor->arena, struct vector, batch->n_columns);
    if (!columns)
        return dq_no_memory(err);
    batch->columns = columns;
    for (size_t i = 0; i < batch->n_columns; i++) {
        if (!cursor->wanted[i])
            continue;
        struct cells cells;
        DQ_TRY(cells_new(&cursor->arena, batch->rows, &cells, err));
        gather_cells(cursor, i, batch->rows, cells);
        if (cursor->table.has_quotes || cursor->source->layout.dialect.spaced)
            unwrap_cells(cursor, batch->rows, cells);
        columns[i] = cells_vector(cells, batch->rows);
    }
    return DQ_OK;
}

static dq_status next(struct cursor *base, struct batch *batch, struct dq_error *err)
{
    struct csv_cursor *cursor = (struct csv_cursor *)base;
    *batch = (struct batch){.n_columns = base->source->n_columns,
                            .file = cursor->source->blob->name,
                            .places_are_lines = true,
                            .places = cursor->lines};
    for (;;) {
        DQ_TRY(gather_rows(cursor, &batch->rows, err));
        if (batch->rows > 0)
            return fill_batch(cursor, batch, err);
        size_t used = csv_offset(&cursor->table, cursor->table.n_records);
        bool at_end = window_reaches_end(&cursor->window);
        if (cursor->table.is_broken || (at_end && used < cursor->window.text.size))
            return fail_quote(cursor, used, err);
        if (at_end)
            return DQ_OK;
        DQ_TRY(read_records(cursor, used, err));
    }
}

static void close_source(struct source *base)
{
    buffer_free(&((struct csv_source *)base)->pieces);
}

dq_status csv_open(const struct blob *blob, const struct source_request *request,
                   struct source **out, struct dq_error *err)
{
    static const struct source_ops ops = {.open_cursor = open_cursor,
                                          .seek = seek,
                                          .next = next,
                                          .close_cursor = close_cursor,
                                          .close = close_source};
    struct csv_source *source = malloc(sizeof *source);
    if (!source)
        return dq_no_memory(err);
    *source = (struct csv_source){.base = {.ops = &ops, .rows = -1}, .blob = blob};
    dq_status rc = csv_read_header(blob, request, &source->base, &source->layout, err);
    if (rc == DQ_OK)
        rc = csv_cut_pieces(blob, &source->layout, request, &source->base, &source->pieces, err);
    return source_finish(&source->base, rc, out);
}
