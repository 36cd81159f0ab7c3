/* Text with colours. Whatever is added is escaped, so nothing else in the browser has to be. */
#pragma once

#include "tui/widgets/text.h"

/* One colour and any of the flags. Only basic colours on the terminal's own background are used,
 * so that every theme works, and a colour never says what no word or sign does. */
enum style {
    STYLE_PLAIN,
    STYLE_GOOD,
    STYLE_WARN,
    STYLE_BAD,
    STYLE_ACCENT,
    STYLE_CHANGE,
    STYLE_COLOR = 7, /* the mask of the above */
    STYLE_BOLD = 8,
    STYLE_DIM = 16,
    STYLE_REVERSE = 32,
    STYLE_UNDERLINE = 64,
};

/* A zeroed one is empty. Its only control character is the newline of styled_newline. */
struct styled {
    struct buffer text;
    struct buffer styles; /* one for each byte of the text */
};

/* A borrowed part of styled text. */
struct span {
    struct bytes text;
    const uint8_t *styles;
};

void styled_bytes(struct styled *out, unsigned style, struct bytes text);
void styled_add(struct styled *out, unsigned style, const char *text); /* NULL adds nothing */
void styled_printf(struct styled *out, unsigned style, const char *format, ...) DQ_PRINTF(3, 4);
void styled_take(struct styled *out, unsigned style, struct buffer *text); /* frees `text` */
void styled_span(struct styled *out, struct span span);
void styled_repeat(struct styled *out, unsigned style, const char *text, size_t times);

/* Cut or padded to exactly `width` columns. */
void styled_fixed(struct styled *out, unsigned style, const char *text, size_t width);

/* In the sign's own colour. */
void styled_sign(struct styled *out, enum sign sign);
unsigned sign_style(enum sign sign);

/* Ends the line, unless there is no text yet. */
void styled_newline(struct styled *out);

bool styled_failed(const struct styled *styled);
void styled_clear(struct styled *styled);
void styled_free(struct styled *styled);

struct span span_of(const struct styled *styled);
struct span span_slice(struct span span, size_t from, size_t to);
struct span span_last(struct span span, size_t width); /* its last `width` columns */

/* Takes one line of at most `width` columns off `rest`, breaking at a space where it can. */
struct span span_take_line(struct span *rest, size_t width);
size_t span_count_lines(struct span span, size_t width);

/* Where `needle` first occurs, or SIZE_MAX. Case counts only if the needle has a capital. */
size_t span_find(struct span span, const char *needle);
