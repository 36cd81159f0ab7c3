/* UTF-8, percent escapes and Base64. */
#pragma once

#include <ctype.h>
#include <stdlib.h>

#include "model/base/buffer.h"

/* Decodes the character that starts `text`, which is not empty, and returns its length in bytes;
 * 0 if it is not well-formed UTF-8. */
size_t utf8_decode(struct bytes text, uint32_t *code_point);

/* How many bytes from the start are well-formed: `text.size` if all are. */
size_t utf8_valid_prefix(struct bytes text);

/* The longest start of `text` that has at most `most` bytes and ends between two characters. */
static inline size_t utf8_cut(struct bytes text, size_t most)
{
    size_t size = DQ_MIN(text.size, most);
    while (size < text.size && size > 0 && (text.data[size] & 0xC0) == 0x80)
        size--;
    return size;
}

static inline size_t byte_order_mark_size(struct bytes text)
{
    return text.size >= 3 && memcmp(text.data, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
}

void utf8_append(struct buffer *out, uint32_t code_point);

/* Decodes the byte that starts `text`, and returns its length there: 3 for %3A, else 1. A % that
 * two hexadecimal digits do not follow stands for itself, as does that of %00. */
static inline size_t percent_decode_one(const char *text, char *out)
{
    bool coded = *text == '%' && isxdigit((uint8_t)text[1]) && isxdigit((uint8_t)text[2]);
    long byte = coded ? strtol((char[]){text[1], text[2], '\0'}, NULL, 16) : 0;
    *out = (char)(byte ? byte : *text);
    return byte ? 3 : 1;
}

/* The same for a whole text, in place. */
static inline void percent_decode(char *text)
{
    char *to = text;
    while (*text)
        text += percent_decode_one(text, to++);
    *to = '\0';
}

/* --- Base64 with padding and no line breaks (RFC 4648). */

void base64_encode(struct buffer *out, struct bytes from);

/* Reads up to the padding. False at a character that is no digit of it. */
bool base64_decode(struct buffer *out, struct bytes text);
