/* The nesting of a document's parts, whatever its markup. */
#include "model/export/document.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "model/base/encodings.h"

static int level_of(enum part part)
{
    return (part >= PART_ITEM) + (part >= PART_CELL) + (part >= PART_STRONG);
}

struct document document_begin(struct buffer *out, const struct markup *markup, const char *title)
{
    struct document document = {.out = out, .markup = markup};
    if (markup->begin)
        markup->begin(&document, title ? title : "");
    return document;
}

void document_end(struct document *document)
{
    while (document->depth > 0)
        document_close(document);
    buffer_puts(document->out, document->markup->end);
}

void document_open(struct document *document, enum part part)
{
    while (document->depth > 0 && level_of(document->open[document->depth - 1]) >= level_of(part))
        document_close(document);
    if (part == PART_HEAD || part == PART_ROW)
        document->cells = document->numbers = 0;
    if (part == PART_NUMBER && document->cells < 64)
        document->numbers |= UINT64_C(1) << document->cells;
    document->cells += part == PART_CELL || part == PART_NUMBER;
    document->open[document->depth++] = part;
    document->markup->open(document, part);
    document->has_block = true;
}

void document_close(struct document *document)
{
    if (document->depth == 0)
        return;
    document->markup->close(document, document->open[document->depth - 1]);
    document->depth--;
}

bool document_is_in(const struct document *document, enum part part)
{
    for (size_t i = 0; i < document->depth; i++) {
        if (document->open[i] == part)
            return true;
    }
    return false;
}

static void write_words(struct document *document, const char *format, va_list args)
{
    char *text = NULL;
    if (vasprintf(&text, format, args) < 0) {
        document->out->failed = true;
        return;
    }
    buffer_puts(document->out, text);
    free(text);
}

void document_words(struct document *document, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    write_words(document, format, args);
    va_end(args);
}

void document_say(struct document *document, enum part part, const char *format, ...)
{
    document_open(document, part);
    va_list args;
    va_start(args, format);
    write_words(document, format, args);
    va_end(args);
}

void document_records(struct document *document, const char *const *headings)
{
    document_open(document, PART_RECORDS);
    document->headings = headings;
    document_open(document, PART_HEAD);
    for (; *headings; headings++) {
        bool is_number = **headings == '>';
        document_say(document, is_number ? PART_NUMBER : PART_CELL, "%s", *headings + is_number);
    }
}

static void write_text(struct document *document, struct bytes text, bool is_name)
{
    size_t size = document->longest ? utf8_cut(text, document->longest) : text.size;
    document->markup->text(document, (struct bytes){text.data, size}, is_name);
    buffer_puts(document->out, size < text.size ? "…" : "");
}

void document_name(struct document *document, const char *text)
{
    write_text(document, bytes_of(text ? text : ""), true);
}

void document_quote(struct document *document, const char *text)
{
    write_text(document, bytes_of(text ? text : ""), false);
}

static void take_text(struct document *document, struct buffer *text, bool is_name)
{
    document->out->failed |= text->failed;
    write_text(document, buffer_bytes(text), is_name);
    buffer_free(text);
}

void document_take_name(struct document *document, struct buffer *text)
{
    take_text(document, text, true);
}

void document_take_quote(struct document *document, struct buffer *text)
{
    take_text(document, text, false);
}

/* The browser's signs, but for two that would look harmless without their colour. */
struct badge mark_badge(enum mark mark)
{
    static const struct badge badges[] = {
        [MARK_PASSED] = {"✓", .shade = SHADE_GOOD},
        [MARK_WAIVED] = {"~", .shade = SHADE_WAIVED},
        [MARK_WARNED] = {"!", .shade = SHADE_WARN},
        [MARK_ANOMALY] = {"◆", .shade = SHADE_WARN},
        [MARK_PARTIAL] = {"?", .shade = SHADE_WARN},
        [MARK_THIN] = {"▽", .shade = SHADE_ABSENT},
        [MARK_MISSING] = {"M", .shade = SHADE_ABSENT},
        [MARK_LATE] = {"L", .shade = SHADE_ABSENT},
        [MARK_ROWS_LOST] = {"∅", .shade = SHADE_BAD},
        [MARK_RULE_CHANGED] = {"≠", .shade = SHADE_BAD},
        [MARK_ERROR] = {"E", .shade = SHADE_BAD},
        [MARK_FAILED] = {"✗", .shade = SHADE_BAD},
    };
    return (struct badge){badges[mark].sign, mark_name(mark), badges[mark].shade};
}
