#include "model/base/encodings.h"

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void base64_encode(struct buffer *out, struct bytes from)
{
    while (from.size > 0) {
        uint8_t bytes[3] = {0};
        size_t size = DQ_MIN(from.size, sizeof bytes);
        bytes_take(&from, bytes, size);
        uint32_t bits = (uint32_t)(bytes[0] << 16 | bytes[1] << 8 | bytes[2]);
        for (size_t i = 0; i < 4; i++)
            buffer_putc(out, i <= size ? digits[bits >> (18 - 6 * i) & 0x3F] : '=');
    }
}

bool base64_decode(struct buffer *out, struct bytes text)
{
    uint32_t bits = 0, held = 0;
    for (size_t i = 0; i < text.size && text.data[i] != '='; i++) {
        const char *digit = memchr(digits, text.data[i], sizeof digits - 1);
        if (!digit)
            return false;
        bits = bits << 6 | (uint32_t)(digit - digits);
        held += 6;
        if (held >= 8) {
            held -= 8;
            buffer_putc(out, (char)(bits >> held));
        }
    }
    return true;
}
