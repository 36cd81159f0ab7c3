/* The commonest spellings, read eight bytes at a time. Each function takes a padded cell that is
 * not null, and returns false for whatever it leaves to spelling.h. */
#pragma once

#include "model/base/calendar.h"

#define EVERY_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* The first byte is the lowest. */
static inline uint64_t load_word(const char *data)
{
    uint64_t word = 0;
    memcpy(&word, data, sizeof word);
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? word : __builtin_bswap64(word);
}

/* The top bit of each byte that is no digit. */
static inline uint64_t non_digits(uint64_t word)
{
    word ^= EVERY_BYTE('0');
    return (((word & EVERY_BYTE(0x7F)) + EVERY_BYTE(0x7F - 9)) | word) & EVERY_BYTE(0x80);
}

/* The first `count` bytes of `word`, 1 to 8, as a number. */
static inline bool quick_digits(uint64_t word, size_t count, uint64_t *out)
{
    size_t unused = 64 - 8 * count;
    uint64_t value = (word & EVERY_BYTE(0x0F)) << unused;
    value = (value * 10 + (value >> 8)) & UINT64_C(0x00FF00FF00FF00FF);
    value = (value * 100 + (value >> 16)) & UINT64_C(0x0000FFFF0000FFFF);
    *out = (value * 10000 + (value >> 32)) & UINT32_MAX;
    return non_digits(word) << unused == 0;
}

/* Up to 16 digits, without a sign. */
static inline bool quick_integer(struct bytes text, int64_t *out)
{
    uint64_t high = 0, low = 0;
    bool sound = false;
    if (text.size - 1 < 8)
        sound = quick_digits(load_word(text.data), text.size, &low);
    else if (text.size - 1 < 16)
        sound = quick_digits(load_word(text.data), text.size - 8, &high) &&
                quick_digits(load_word(text.data + text.size - 8), 8, &low);
    *out = (int64_t)(high * 100000000 + low);
    return sound;
}

/* Up to 8 bytes of digits with a point among them. */
static inline bool quick_real(struct bytes text, double *out)
{
    static const double tens[] = {1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7};
    if (text.size < 2 || text.size > 8)
        return false;
    uint64_t word = load_word(text.data), digits = 0;
    size_t point = (size_t)__builtin_ctzll(non_digits(word) | UINT64_C(1) << 63) / 8;
    if (point >= text.size || text.data[point] != '.')
        return false;
    uint64_t before = (UINT64_C(1) << 8 * point) - 1;
    bool sound = quick_digits((word & before) | (word >> 8 & ~before), text.size - 1, &digits);
    *out = (double)(int64_t)digits / tens[text.size - 1 - point];
    return sound;
}

/* Neighbouring rows mostly share their date and their offset. */
struct recent_moment {
    char date[10];
    uint64_t tail; /* the bytes after the time */
    size_t tail_size;
    struct moment moment; /* of that date's midnight, with that offset */
    bool known;
};

/* HH:MM:SS as seconds. */
static inline bool quick_clock(uint64_t word, int64_t *seconds)
{
    const uint64_t colons = UINT64_C(0x0000FF0000FF0000);
    uint64_t pairs = word & EVERY_BYTE(0x0F) & ~colons;
    pairs = pairs * 10 + (pairs >> 8);
    uint64_t hour = pairs & 0xFF, minute = pairs >> 24 & 0xFF, second = pairs >> 48 & 0xFF;
    *seconds = (int64_t)(hour * 3600 + minute * 60 + second);
    return (word & colons) == (EVERY_BYTE(':') & colons) && !(non_digits(word) & ~colons) &&
           hour < 24 && minute < 60 && second < 60;
}

/* YYYY-MM-DDTHH:MM:SS[.F][offset] with up to 7 digits of F. */
static inline bool quick_moment(struct bytes text, struct recent_moment *recent, struct moment *out)
{
    static const int32_t scale[] = {0, 100000000, 10000000, 1000000, 100000, 10000, 1000, 100};
    enum { DATE = 10, CLOCK_END = 19 };
    int64_t clock = 0;
    if (text.size < CLOCK_END || (text.data[DATE] != 'T' && text.data[DATE] != ' ') ||
        !quick_clock(load_word(text.data + DATE + 1), &clock))
        return false;
    uint64_t fraction = 0;
    size_t end = CLOCK_END, digits = 0;
    if (text.size > end + 1 && text.data[end] == '.') {
        size_t room = DQ_MIN(text.size - end - 1, 8);
        uint64_t word = load_word(text.data + end + 1 + room - 8) >> (64 - 8 * room);
        digits = (size_t)__builtin_ctzll(non_digits(word) | UINT64_C(1) << 63) / 8;
        if (digits == 0 || !quick_digits(word, digits, &fraction))
            return false;
        end += 1 + digits;
    }
    size_t tail_size = text.size - end;
    if (tail_size > 6 || (tail_size > 0 && (unsigned)(text.data[end] - '0') <= 9) ||
        (tail_size > 0 && (text.data[end] == ',' || text.data[end] == '.')))
        return false;
    uint64_t tail = load_word(text.data + text.size - 8) >> 8 >> (56 - 8 * tail_size);
    if (!recent->known || tail != recent->tail || tail_size != recent->tail_size ||
        memcmp(text.data, recent->date, DATE) != 0) {
        if (!parse_moment(text, out))
            return false;
        *recent = (struct recent_moment){{0}, tail, tail_size, *out, true};
        recent->moment.seconds -= clock;
        memcpy(recent->date, text.data, DATE);
    }
    *out = recent->moment;
    out->seconds += clock;
    out->nanos = (int32_t)fraction * scale[digits];
    return true;
}
