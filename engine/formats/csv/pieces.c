/* The file is cut at newlines, and the pieces are outlined in parallel on the guess that none
 * starts inside quotes. Where one does, it is outlined again, and the cut moves to its first
 * record's end. */
#include "engine/formats/csv/header.h"

enum { STEP_PER_CELL = 40 * 1024, LEAST_STEP = 256 * 1024, MOST_STEP = 4 << 20, STEPS_A_PIECE = 4 };

size_t csv_step(const struct csv_layout *layout)
{
    return DQ_MIN(DQ_MAX(layout->width * STEP_PER_CELL, (size_t)LEAST_STEP), (size_t)MOST_STEP);
}

struct outlining {
    struct csv_dialect dialect;
    struct progress *progress;
    struct text_piece *pieces;
    struct csv_outline *outlines;
    struct window *windows; /* one for each worker */
};

/* A line past the limit ends the outline early: reading it will fail, and know its line. */
static dq_status outline_piece(void *context, size_t worker, size_t piece, struct dq_error *err)
{
    const struct outlining *outlining = context;
    struct window *window = &outlining->windows[worker];
    window_seek(window, outlining->pieces[piece].start, outlining->pieces[piece].end);
    for (size_t used = 0;
         !window_reaches_end(window) && window->text.size - used < RECORD_SIZE_LIMIT;) {
        DQ_TRY(progress_check(outlining->progress, err));
        DQ_TRY(window_slide(window, used, 0, err));
        struct bytes text = buffer_bytes(&window->text);
        const char *last = memrchr(text.data, outlining->dialect.newline, text.size);
        if (!window_reaches_end(window))
            text.size = last ? (size_t)(last - text.data) + 1 : 0;
        csv_outline(outlining->dialect, text, &outlining->outlines[piece]);
        used = text.size;
    }
    return DQ_OK;
}

/* Also adds the outlines up in `whole`. */
static dq_status mend_cuts(struct outlining *outlining, size_t *count, struct csv_outline *whole,
                           struct dq_error *err)
{
    struct text_piece *pieces = outlining->pieces;
    int64_t line = pieces[0].first_line;
    size_t kept = 0;
    for (size_t i = 0; i < *count; i++) {
        struct csv_outline *outline = &outlining->outlines[i];
        struct text_piece piece = {pieces[i].start, pieces[i].end, line};
        if (i > 0 && outline[-1].in_quotes) {
            *outline = (struct csv_outline){.in_quotes = true};
            DQ_TRY(outline_piece(outlining, 0, i, err));
            piece.start =
                outline->first_record_size ? piece.start + outline->first_record_size : piece.end;
            piece.first_line += outline->first_record_lines;
            pieces[kept - 1].end = piece.start;
        }
        if (piece.start < piece.end)
            pieces[kept++] = piece;
        line += outline->lines;
        whole->lines += outline->lines;
        whole->separator_rows += outline->separator_rows;
        whole->has_quoted_newlines |= outline->has_quoted_newlines;
        whole->is_broken |= outline->is_broken;
        whole->in_quotes = outline->in_quotes;
    }
    *count = kept;
    return DQ_OK;
}

static bool ends_in_separators(struct csv_dialect dialect, struct bytes text)
{
    const char *newline = memrchr(text.data, dialect.newline, text.size);
    bytes_skip(&text, newline ? (size_t)(newline - text.data) + 1 : 0);
    return text.size > 0 && *text.data == dialect.separator && csv_is_blank(dialect, text);
}

/* In a file of one column a blank line is a null, unless only blank lines follow it. Likewise a
 * line of separators is a row of nulls, unless one ends the file: a spreadsheet saves its blank
 * rows that way. */
static dq_status read_tail(const struct blob *blob, struct csv_layout *layout, struct dq_error *err)
{
    enum { TAIL = 4096 };
    struct window window = {.reader.blob = blob, .step = TAIL};
    window_seek(&window, DQ_MAX(layout->rows.start, layout->rows.end - TAIL), layout->rows.end);
    dq_status rc = window_slide(&window, 0, 0, err);
    struct bytes tail = buffer_bytes(&window.text);
    while (tail.size > 0 && (tail.data[tail.size - 1] == '\n' || tail.data[tail.size - 1] == '\r'))
        tail.size--;
    if (layout->width == 1)
        layout->rows.end -= (int64_t)(window.text.size - tail.size);
    layout->has_null_rows = tail.size > 0 && !ends_in_separators(layout->dialect, tail);
    window_close(&window);
    return rc;
}

static dq_status cut_rows(const struct blob *blob, const struct csv_layout *layout,
                          const struct source_request *request, struct buffer *pieces,
                          struct csv_outline *whole, struct dq_error *err)
{
    struct text_piece rows = layout->rows;
    *whole = (struct csv_outline){0};
    pieces->size = 0;
    DQ_TRY(blob_cut_at_lines(blob, rows, layout->dialect.newline, STEPS_A_PIECE * csv_step(layout),
                             pieces, err));
    size_t count = pieces->size / sizeof rows, workers = parallel_workers(request->threads);
    if (count == 0)
        return DQ_OK;
    struct arena arena = {0};
    struct outlining outlining = {
        layout->dialect, request->progress, (struct text_piece *)pieces->data,
        ARENA_NEW(&arena, struct csv_outline, count), ARENA_NEW(&arena, struct window, workers)};
    dq_status rc = outlining.outlines && outlining.windows ? DQ_OK : dq_no_memory(err);
    for (size_t i = 0; rc == DQ_OK && i < workers; i++)
        outlining.windows[i] = (struct window){.reader.blob = blob, .step = LEAST_STEP};
    if (rc == DQ_OK)
        rc = parallel_for(count, workers, outline_piece, &outlining, err);
    if (rc == DQ_OK)
        rc = mend_cuts(&outlining, &count, whole, err);
    for (size_t i = 0; outlining.windows && i < workers; i++)
        window_close(&outlining.windows[i]);
    arena_free(&arena);
    pieces->size = count * sizeof rows;
    return rc;
}

dq_status csv_cut_pieces(const struct blob *blob, struct csv_layout *layout,
                         const struct source_request *request, struct source *source,
                         struct buffer *pieces, struct dq_error *err)
{
    DQ_TRY(read_tail(blob, layout, err));
    struct text_piece rows = layout->rows;
    /* One piece needs no pass over the file. Its rows may yet be read, for their types. */
    if (request->structure_only && !csv_may_be_plain(layout->dialect)) {
        source->n_pieces = rows.start < rows.end;
        buffer_append(pieces, &rows, source->n_pieces * sizeof rows);
        return buffer_status(pieces, err);
    }
    struct csv_outline whole;
    bool are_text = false;
    DQ_TRY(cut_rows(blob, layout, request, pieces, &whole, err));
    DQ_TRY(csv_judge_quotes(blob, layout, &whole, request->progress, &are_text, err));
    if (are_text) {
        layout->dialect.is_plain = true;
        DQ_TRY(cut_rows(blob, layout, request, pieces, &whole, err));
        DQ_TRY(source_add_note(source, err,
                               "the file has no quoting, so its quotes were read as text"));
    }
    source->n_pieces = pieces->size / sizeof rows;
    if (whole.separator_rows == 0)
        return DQ_OK;
    return source_add_note(source, err, "lines of separators alone were %s: %s",
                           layout->has_null_rows ? "read as rows of nulls" : "left out",
                           format_count(whole.separator_rows).text);
}
