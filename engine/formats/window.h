/* Reading a blob of text a part at a time. */
#pragma once

#include "engine/batch/source.h"
#include "engine/io/blob.h"
#include "model/base/encodings.h"

enum {
    RECORD_SIZE_LIMIT = 64 << 20,
    WINDOW_PADDING = 128, /* zero bytes after a window's text, so that scanners may read past it */
};

/* A part of a blob that slides forward. Start with {.reader.blob = ..., .step = ...}. */
struct window {
    struct blob_reader reader;
    size_t step; /* how many bytes to read at a time */
    struct buffer text;
    int64_t offset, end; /* of the text's first byte, and of the range being read */
};

/* Empties the window and aims it at a range of the blob. */
void window_seek(struct window *window, int64_t start, int64_t end);

/* Drops the first `used` bytes and reads on. With none used the text doubles, and past
 * RECORD_SIZE_LIMIT that is an error, which names `line`. */
DQ_CHECKED dq_status window_slide(struct window *window, size_t used, int64_t line,
                                  struct dq_error *err);

static inline bool window_reaches_end(const struct window *window)
{
    return window->offset + (int64_t)window->text.size >= window->end;
}

void window_close(struct window *window);

struct text_piece {
    int64_t start, end;
    int64_t first_line;
};

/* Appends pieces of about `size` bytes that cover `whole` and end at a `newline`. Only the first
 * knows its line. */
DQ_CHECKED dq_status blob_cut_at_lines(const struct blob *blob, struct text_piece whole,
                                       char newline, size_t size, struct buffer *pieces,
                                       struct dq_error *err);

/* A piece, a line at a time. Close its window whatever happens. */
struct line_reader {
    struct window window;
    struct progress *progress;
    char newline;
    struct text_piece place; /* of the latest line, with its newline */
};

struct line_reader lines_of(const struct blob *blob, struct text_piece piece, char newline,
                            struct progress *progress);

/* Without its ending, and valid until the next call. It has no `data` after the last. */
DQ_CHECKED dq_status lines_next(struct line_reader *lines, struct bytes *out, struct dq_error *err);

int64_t count_lines(struct bytes text, char newline);

/* Refuses `text`, which starts on `line`, unless it is UTF-8. */
DQ_CHECKED dq_status blob_require_utf8(const struct blob *blob, struct bytes text, int64_t line,
                                       char newline, struct dq_error *err);
