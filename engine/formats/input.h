/* A file's bytes as a reader needs them: at any offset, decompressed, and in UTF-8. */
#pragma once

#include "engine/batch/source.h"

enum {
    RECORD_SIZE_LIMIT = 64 << 20,
    WINDOW_PADDING = 128, /* zero bytes after a window's text, so that scanners may read past it */
};

/* One scratch file for all of a partition's pipes and converted files. Zeroed, it is unused. */
struct spool {
    bool is_open;
    int fd;
    int64_t size;
};

void spool_close(struct spool *spool);

/* Holds no descriptor, so a partition may have any number. */
struct input {
    const char *name;          /* for messages; the path, unless it is spooled */
    const struct spool *spool; /* NULL if the file is read where it is */
    int64_t start, size;       /* within the file or the spool */
};

/* Copies `path` to the spool if it is a pipe, is gzipped or has an `encoding`. Borrows `path`. */
DQ_CHECKED dq_status input_prepare(const char *path, const char *encoding, struct spool *spool,
                                   struct progress *progress, struct input *out,
                                   struct dq_error *err);

/* A part of an input that slides forward. Start with {.input = ..., .step = ...}. */
struct window {
    const struct input *input;
    size_t step; /* how many bytes to read at a time */
    struct buffer text;
    int64_t offset, end; /* of the text's first byte, and of the range being read */
    bool is_open;
    int fd;
};

/* Empties the window and aims it at a range of the input. */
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
DQ_CHECKED dq_status input_cut_at_lines(const struct input *input, struct text_piece whole,
                                        char newline, size_t size, struct buffer *pieces,
                                        struct dq_error *err);

int64_t count_lines(struct bytes text, char newline);

/* Refuses `text`, which starts on `line`, unless it is UTF-8. */
DQ_CHECKED dq_status input_require_utf8(const struct input *input, struct bytes text, int64_t line,
                                        char newline, struct dq_error *err);

static inline size_t byte_order_mark_size(struct bytes text)
{
    return text.size >= 3 && memcmp(text.data, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
}
