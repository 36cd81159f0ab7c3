#include "tui/widgets/canvas.h"

#include <stdlib.h>

#include "model/base/encodings.h"

void canvas_reset(struct canvas *canvas, int width, int height)
{
    size_t count = (size_t)width * (size_t)height;
    if (width != canvas->width || height != canvas->height) {
        canvas_free(canvas);
        canvas->glyphs = calloc(count + 1, sizeof *canvas->glyphs);
        canvas->failed = !canvas->glyphs;
        if (canvas->failed)
            return;
        canvas->width = width;
        canvas->height = height;
    }
    for (size_t i = 0; i < count; i++)
        canvas->glyphs[i] = (struct glyph){.text = {L' '}};
    canvas->cursor_x = canvas->cursor_y = -1;
}

void canvas_free(struct canvas *canvas)
{
    free(canvas->glyphs);
    *canvas = (struct canvas){0};
}

static struct glyph *glyph_at(const struct canvas *canvas, int x, int y)
{
    bool inside = x >= 0 && x < canvas->width && y >= 0 && y < canvas->height;
    return inside ? &canvas->glyphs[(size_t)y * canvas->width + x] : NULL;
}

const struct glyph *canvas_at(const struct canvas *canvas, int x, int y)
{
    return glyph_at(canvas, x, y);
}

/* Blanks a wide character that lies across the left edge of column `x`. */
static void split_at(struct canvas *canvas, int x, int y)
{
    struct glyph *right = glyph_at(canvas, x, y);
    if (right && !right->text[0])
        right[-1] = right[0] = (struct glyph){.text = {L' '}};
}

static struct glyph *put_character(struct canvas *canvas, int x, int y, int width, wchar_t code)
{
    struct glyph *glyph = glyph_at(canvas, x, y);
    if (!glyph || x + width > canvas->width)
        return NULL;
    split_at(canvas, x, y);
    split_at(canvas, x + width, y);
    glyph[width - 1] = (struct glyph){0};
    glyph[0] = (struct glyph){.text = {code}};
    return glyph;
}

static int put_span(struct canvas *canvas, int x, int y, struct span span)
{
    struct glyph *last = NULL;
    int drawn = 0;
    while (span.text.size > 0) {
        uint32_t code = 0;
        size_t size = utf8_decode(span.text, &code);
        size = DQ_MAX(size, 1);
        int width = (int)text_width((struct bytes){span.text.data, size});
        if (width > 0) {
            last = put_character(canvas, x + drawn, y, width, code < ' ' ? L' ' : (wchar_t)code);
            if (last)
                last->style = span.styles[0];
        } else if (last && wcslen(last->text) < GLYPH_CHARACTERS) {
            last->text[wcslen(last->text)] = (wchar_t)code;
        }
        drawn += width;
        span = span_slice(span, size, SIZE_MAX);
    }
    return drawn;
}

static int put_cut(struct canvas *canvas, int x, int y, int width, struct span span)
{
    static const uint8_t dim[] = {STYLE_DIM, STYLE_DIM, STYLE_DIM};
    span.text = text_prefix(span.text, width - 1);
    int drawn = put_span(canvas, x, y, span);
    struct span ellipsis = {bytes_of(text_sign(SIGN_ELLIPSIS)), dim};
    return drawn + put_span(canvas, x + drawn, y, ellipsis);
}

int canvas_span(struct canvas *canvas, int x, int y, int width, struct span span)
{
    width = DQ_MIN(width, canvas->width - x);
    if (width <= 0)
        return 0;
    if (text_prefix(span.text, width).size < span.text.size)
        return put_cut(canvas, x, y, width, span);
    return put_span(canvas, x, y, span);
}

int canvas_styled(struct canvas *canvas, int x, int y, int width, const struct styled *text)
{
    canvas->failed |= styled_failed(text);
    return canvas_span(canvas, x, y, width, span_of(text));
}

int canvas_text(struct canvas *canvas, int x, int y, int width, unsigned style, const char *text)
{
    struct styled styled = {0};
    styled_add(&styled, style, text);
    int drawn = canvas_styled(canvas, x, y, width, &styled);
    styled_free(&styled);
    return drawn;
}

int canvas_paragraphs(struct canvas *canvas, struct area area, const struct styled *text)
{
    canvas->failed |= styled_failed(text);
    struct span rest = span_of(text);
    int lines = 0;
    for (; area.width > 0 && lines < area.height && rest.text.size > 0; lines++) {
        struct span line = span_take_line(&rest, area.width);
        if (lines + 1 == area.height && rest.text.size > 0)
            put_cut(canvas, area.x, area.y + lines, area.width, line);
        else
            canvas_span(canvas, area.x, area.y + lines, area.width, line);
    }
    return lines;
}

void canvas_restyle(struct canvas *canvas, int x, int y, int width, unsigned keep, unsigned add)
{
    for (int i = 0; i < width; i++) {
        struct glyph *glyph = glyph_at(canvas, x + i, y);
        if (glyph)
            glyph->style = (glyph->style & keep) | add;
    }
}
