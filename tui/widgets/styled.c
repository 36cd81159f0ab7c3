#include "tui/widgets/styled.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <wctype.h>

#include "model/base/encodings.h"

/* Gives `style` to the text that has none yet. */
static void paint(struct styled *out, unsigned style)
{
    size_t size = out->text.size - out->styles.size;
    void *space = buffer_extend(&out->styles, size);
    if (space)
        memset(space, (int)style, size);
}

void styled_bytes(struct styled *out, unsigned style, struct bytes text)
{
    text_escape(&out->text, text);
    paint(out, style);
}

void styled_add(struct styled *out, unsigned style, const char *text)
{
    if (text)
        styled_bytes(out, style, bytes_of(text));
}

void styled_printf(struct styled *out, unsigned style, const char *format, ...)
{
    char *text = NULL;
    va_list args;
    va_start(args, format);
    int size = vasprintf(&text, format, args);
    va_end(args);
    if (size < 0) {
        out->text.failed = true;
        return;
    }
    styled_add(out, style, text);
    free(text);
}

void styled_take(struct styled *out, unsigned style, struct buffer *text)
{
    styled_bytes(out, style, buffer_bytes(text));
    out->text.failed |= text->failed;
    buffer_free(text);
}

void styled_span(struct styled *out, struct span span)
{
    buffer_append(&out->text, span.text.data, span.text.size);
    if (!out->text.failed)
        buffer_append(&out->styles, span.styles, span.text.size);
}

void styled_repeat(struct styled *out, unsigned style, const char *text, size_t times)
{
    for (size_t i = 0; i < times; i++)
        styled_add(out, style, text);
}

void styled_fixed(struct styled *out, unsigned style, const char *text, size_t width)
{
    struct buffer escaped = {0};
    text_escape(&escaped, bytes_of(text));
    size_t taken = text_fit(&out->text, buffer_bytes(&escaped), width);
    paint(out, style);
    styled_repeat(out, STYLE_PLAIN, " ", width - taken);
    out->text.failed |= escaped.failed;
    buffer_free(&escaped);
}

unsigned sign_style(enum sign sign)
{
    switch (sign) {
    case SIGN_PASSED:
    case SIGN_BETTER:
        return STYLE_GOOD;
    case SIGN_FAILED:
    case SIGN_ERROR:
    case SIGN_LOST:
    case SIGN_LATE:
    case SIGN_WORSE:
        return STYLE_BAD;
    case SIGN_WARNED:
    case SIGN_THIN:
    case SIGN_ANOMALY:
    case SIGN_MISSING:
        return STYLE_WARN | STYLE_BOLD;
    case SIGN_CHANGED:
        return STYLE_CHANGE;
    case SIGN_MARK:
    case SIGN_WAIVED:
        return STYLE_ACCENT;
    default:
        return STYLE_DIM;
    }
}

void styled_sign(struct styled *out, enum sign sign)
{
    styled_add(out, sign_style(sign), text_sign(sign));
}

void styled_newline(struct styled *out)
{
    if (out->text.size > 0)
        buffer_putc(&out->text, '\n');
    paint(out, STYLE_PLAIN);
}

bool styled_failed(const struct styled *styled)
{
    return styled->text.failed || styled->styles.failed;
}

void styled_clear(struct styled *styled)
{
    styled->text.size = styled->styles.size = 0;
}

void styled_free(struct styled *styled)
{
    buffer_free(&styled->text);
    buffer_free(&styled->styles);
}

struct span span_of(const struct styled *styled)
{
    if (styled->styles.size == 0)
        return (struct span){{"", 0}, (const uint8_t *)""};
    return (struct span){{styled->text.data, styled->styles.size},
                         (const uint8_t *)styled->styles.data};
}

struct span span_slice(struct span span, size_t from, size_t to)
{
    to = DQ_MIN(to, span.text.size);
    from = DQ_MIN(from, to);
    return (struct span){{span.text.data + from, to - from}, span.styles + from};
}

struct span span_last(struct span span, size_t width)
{
    size_t whole = text_width(span.text);
    return span_slice(span, text_prefix(span.text, whole - DQ_MIN(whole, width)).size, SIZE_MAX);
}

struct span span_take_line(struct span *rest, size_t width)
{
    const char *text = rest->text.data;
    size_t end = text_prefix(rest->text, DQ_MAX(width, 2)).size, next = end;
    const char *newline = memchr(text, '\n', DQ_MIN(end + 1, rest->text.size));
    if (newline) {
        end = newline - text;
        next = end + 1;
    } else if (end < rest->text.size) {
        size_t space = end;
        while (space > end / 2 && text[space] != ' ')
            space--;
        if (text[space] == ' ') {
            end = space;
            next = end + 1;
        }
    }
    struct span line = span_slice(*rest, 0, end);
    *rest = span_slice(*rest, next, SIZE_MAX);
    return line;
}

size_t span_count_lines(struct span span, size_t width)
{
    size_t lines = 0;
    for (; span.text.size > 0; lines++)
        span_take_line(&span, width);
    return lines;
}

static wint_t take_character(struct bytes *text)
{
    uint32_t code = (unsigned char)text->data[0];
    size_t size = code < 0x80 ? 1 : utf8_decode(*text, &code);
    bytes_skip(text, DQ_MAX(size, 1));
    return code;
}

static bool has_capital(struct bytes text)
{
    while (text.size > 0) {
        if (iswupper(take_character(&text)))
            return true;
    }
    return false;
}

static bool starts_with(struct bytes text, struct bytes start, bool exactly)
{
    while (start.size > 0 && text.size > 0) {
        wint_t found = take_character(&text);
        if ((exactly ? found : towlower(found)) != take_character(&start))
            return false;
    }
    return start.size == 0;
}

size_t span_find(struct span span, const char *needle)
{
    struct bytes wanted = bytes_of(needle);
    bool exactly = has_capital(wanted);
    for (struct bytes rest = span.text; wanted.size > 0 && rest.size > 0; take_character(&rest)) {
        unsigned char first = rest.data[0];
        bool possible = first >= 0x80 || (first | 0x20) == (wanted.data[0] | 0x20);
        if (possible && starts_with(rest, wanted, exactly))
            return span.text.size - rest.size;
    }
    return SIZE_MAX;
}
