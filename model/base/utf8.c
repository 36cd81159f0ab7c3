#include "model/base/encodings.h"

size_t utf8_decode(struct bytes text, uint32_t *code_point)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *byte = (const uint8_t *)text.data;
    *code_point = byte[0];
    if (byte[0] < 0x80)
        return 1;
    size_t size = byte[0] >= 0xF0 ? 4 : byte[0] >= 0xE0 ? 3 : 2;
    if (byte[0] < 0xC2 || byte[0] > 0xF4 || size > text.size)
        return 0;
    uint32_t code = byte[0] & (0x7FU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((byte[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (byte[i] & 0x3FU);
    }
    if (code < smallest[size] || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF))
        return 0;
    *code_point = code;
    return size;
}

static bool block_is_ascii(const char *block)
{
    uint64_t words[4];
    memcpy(words, block, sizeof words);
    return ((words[0] | words[1] | words[2] | words[3]) & 0x8080808080808080U) == 0;
}

size_t utf8_valid_prefix(struct bytes text)
{
    enum { BLOCK = 32 };
    size_t at = 0;
    while (at < text.size) {
        while (text.size - at >= BLOCK && block_is_ascii(text.data + at))
            at += BLOCK;
        for (size_t stop = DQ_MIN(at + BLOCK, text.size); at < stop;) {
            uint32_t ignored = 0;
            size_t size = utf8_decode((struct bytes){text.data + at, text.size - at}, &ignored);
            if (size == 0)
                return at;
            at += size;
        }
    }
    return at;
}

void utf8_append(struct buffer *out, uint32_t code_point)
{
    static const uint8_t lead[] = {0, 0xC0, 0xE0, 0xF0};
    int tail = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    buffer_putc(out, (char)(lead[tail] | code_point >> (6 * tail)));
    while (tail-- > 0)
        buffer_putc(out, (char)(0x80 | (code_point >> (6 * tail) & 0x3F)));
}
