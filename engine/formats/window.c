#include "engine/formats/window.h"

#include "model/base/encodings.h"

void window_seek(struct window *window, int64_t start, int64_t end)
{
    window->text.size = 0;
    window->offset = start;
    window->end = end;
}

static dq_status window_read(struct window *window, size_t size, struct dq_error *err)
{
    struct buffer *text = &window->text;
    if (!buffer_reserve(text, size + WINDOW_PADDING))
        return dq_no_memory(err);
    DQ_TRY(blob_read_at(&window->reader, window->offset + (int64_t)text->size,
                        text->data + text->size, size, err));
    text->size += size;
    memset(text->data + text->size, 0, WINDOW_PADDING);
    return DQ_OK;
}

dq_status window_slide(struct window *window, size_t used, int64_t line, struct dq_error *err)
{
    struct buffer *text = &window->text;
    size_t kept = text->size - used;
    if (kept >= RECORD_SIZE_LIMIT)
        return dq_fail(err,
                       "%s: line %lld: a row is longer than the limit of %d MB; is a quote "
                       "left open?",
                       window->reader.blob->name, (long long)line, RECORD_SIZE_LIMIT >> 20);
    if (used > 0)
        memmove(text->data, text->data + used, kept);
    text->size = kept;
    window->offset += (int64_t)used;
    size_t wanted = DQ_MIN(DQ_MAX(window->step, 2 * kept), (size_t)RECORD_SIZE_LIMIT);
    size_t left = (size_t)DQ_MAX(window->end - window->offset, (int64_t)kept);
    return window_read(window, DQ_MIN(wanted, left) - kept, err);
}

void window_close(struct window *window)
{
    blob_reader_close(&window->reader);
    buffer_free(&window->text);
}

/* Where the line that holds the window's offset ends. */
static dq_status find_line_end(struct window *window, char newline, int64_t *end,
                               struct dq_error *err)
{
    *end = window->end;
    while (!window_reaches_end(window)) {
        DQ_TRY(window_slide(window, window->text.size, 0, err));
        const char *found = memchr(window->text.data, newline, window->text.size);
        if (found) {
            *end = window->offset + (found - window->text.data) + 1;
            break;
        }
    }
    return DQ_OK;
}

dq_status blob_cut_at_lines(const struct blob *blob, struct text_piece whole, char newline,
                            size_t size, struct buffer *pieces, struct dq_error *err)
{
    struct window window = {.reader.blob = blob, .step = 4096};
    dq_status rc = DQ_OK;
    for (struct text_piece piece = whole; rc == DQ_OK && piece.start < whole.end;) {
        window_seek(&window, piece.start + (int64_t)size, whole.end);
        rc = find_line_end(&window, newline, &piece.end, err);
        buffer_append(pieces, &piece, sizeof piece);
        piece = (struct text_piece){.start = piece.end};
    }
    window_close(&window);
    return rc == DQ_OK ? buffer_status(pieces, err) : rc;
}

struct line_reader lines_of(const struct blob *blob, struct text_piece piece, char newline,
                            struct progress *progress)
{
    return (struct line_reader){
        .window = {.reader.blob = blob, .step = 64 * 1024, .offset = piece.start, .end = piece.end},
        .progress = progress,
        .newline = newline,
        .place = {.end = piece.start, .first_line = piece.first_line - 1}};
}

dq_status lines_next(struct line_reader *lines, struct bytes *out, struct dq_error *err)
{
    struct window *window = &lines->window;
    struct text_piece *place = &lines->place;
    *out = (struct bytes){0};
    *place = (struct text_piece){place->end, place->end, place->first_line + 1};
    while (place->start < window->end) {
        struct bytes rest = buffer_bytes(&window->text);
        bytes_skip(&rest, (size_t)(place->start - window->offset));
        const char *end = rest.size ? memchr(rest.data, lines->newline, rest.size) : NULL;
        if (end || window_reaches_end(window)) {
            *out = (struct bytes){rest.data, end ? (size_t)(end - rest.data) : rest.size};
            place->end += (int64_t)out->size + (end != NULL);
            break;
        }
        DQ_TRY(progress_check(lines->progress, err));
        DQ_TRY(window_slide(window, window->text.size - rest.size, place->first_line, err));
    }
    while (out->size > 0 && out->data[out->size - 1] == '\r')
        out->size--;
    return DQ_OK;
}

int64_t count_lines(struct bytes text, char newline)
{
    int64_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += text.data[i] == newline;
    return count;
}

dq_status blob_require_utf8(const struct blob *blob, struct bytes text, int64_t line, char newline,
                            struct dq_error *err)
{
    size_t valid = utf8_valid_prefix(text);
    if (valid == text.size)
        return DQ_OK;
    line += count_lines((struct bytes){text.data, valid}, newline);
    return dq_fail(err,
                   "%s: line %lld: the text is not UTF-8; name its encoding with the option "
                   "'encoding', such as windows-1252",
                   blob->name, (long long)line);
}
