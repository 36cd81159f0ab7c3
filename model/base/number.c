#include "model/base/number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

wide_int power_of_ten(int exponent)
{
    static const int64_t small[] = {1,
                                    10,
                                    100,
                                    1000,
                                    10000,
                                    100000,
                                    1000000,
                                    10000000,
                                    100000000,
                                    1000000000,
                                    10000000000,
                                    100000000000,
                                    1000000000000,
                                    10000000000000,
                                    100000000000000,
                                    1000000000000000,
                                    10000000000000000,
                                    100000000000000000,
                                    1000000000000000000};
    wide_int power = 1;
    for (; exponent > 18; exponent -= 18)
        power *= small[18];
    return power * small[exponent];
}

/* Drops a leading sign and returns whether it was a minus. */
static bool take_sign(struct bytes *text)
{
    if (text->size == 0 || (text->data[0] != '-' && text->data[0] != '+'))
        return false;
    text->size--;
    return *text->data++ == '-';
}

bool parse_wide(struct bytes text, wide_int *out)
{
    bool negative = take_sign(&text);
    wide_int limit = power_of_ten(DECIMAL_MAX_PRECISION - 1), value = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (!is_digit(text.data[i]) || value >= limit)
            return false;
        value = value * 10 + (text.data[i] - '0');
    }
    *out = negative ? -value : value;
    return text.size > 0;
}

bool parse_int64(struct bytes text, int64_t *out)
{
    if (text.size > 18) {
        wide_int wide = 0;
        bool fits = parse_wide(text, &wide) && wide >= INT64_MIN && wide <= INT64_MAX;
        *out = (int64_t)wide;
        return fits;
    }
    bool negative = take_sign(&text);
    int64_t value = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (!is_digit(text.data[i]))
            return false;
        value = value * 10 + (text.data[i] - '0');
    }
    *out = negative ? -value : value;
    return text.size > 0;
}

/* A number in positional notation: (whole and fraction, read as one integer) * 10^exponent. */
struct numeral {
    bool negative;
    struct bytes whole, fraction;
    int64_t exponent;
};

static struct bytes take_digits(struct bytes *text)
{
    struct bytes digits = {text->data, 0};
    for (; text->size > 0 && is_digit(*text->data); text->data++, text->size--)
        digits.size++;
    return digits;
}

static bool take_char(struct bytes *text, char a, char b)
{
    if (text->size == 0 || (*text->data != a && *text->data != b))
        return false;
    text->data++;
    text->size--;
    return true;
}

static inline bool scan_numeral(struct bytes text, struct numeral *out)
{
    enum { HUGE_EXPONENT = 1000000 };
    *out = (struct numeral){.negative = take_sign(&text)};
    out->whole = take_digits(&text);
    if (take_char(&text, '.', '.'))
        out->fraction = take_digits(&text);
    if (take_char(&text, 'e', 'E')) {
        bool negative = take_sign(&text);
        struct bytes digits = take_digits(&text);
        if (digits.size == 0)
            return false;
        for (size_t i = 0; i < digits.size && out->exponent < HUGE_EXPONENT; i++)
            out->exponent = out->exponent * 10 + (digits.data[i] - '0');
        out->exponent = negative ? -out->exponent : out->exponent;
    }
    out->exponent -= (int64_t)out->fraction.size;
    return text.size == 0 && out->whole.size + out->fraction.size > 0;
}

static int numeral_digit(const struct numeral *numeral, size_t i)
{
    size_t whole = numeral->whole.size;
    return (i < whole ? numeral->whole.data[i] : numeral->fraction.data[i - whole]) - '0';
}

static bool parse_special(struct bytes text, double *out)
{
    bool negative = take_sign(&text);
    bool infinite = bytes_are_caseless(text, "inf") || bytes_are_caseless(text, "infinity");
    *out = !infinite ? NAN : negative ? -INFINITY : INFINITY;
    return infinite || bytes_are_caseless(text, "nan");
}

/* Hands strtod digits and an exponent with no decimal point, so that the locale has no say. */
static double round_numeral(const struct numeral *numeral)
{
    enum { DECISIVE_DIGITS = 780 }; /* past these, only "not all zero" can change a double */
    char text[DECISIVE_DIGITS + 32] = "0";
    size_t used = 1, count = numeral->whole.size + numeral->fraction.size, i = 0;
    while (i < count && numeral_digit(numeral, i) == 0)
        i++;
    for (; i < count && used < DECISIVE_DIGITS; i++)
        text[used++] = (char)('0' + numeral_digit(numeral, i));
    int64_t exponent = numeral->exponent + (int64_t)(count - i);
    while (i < count && numeral_digit(numeral, i) == 0)
        i++;
    if (i < count) {
        text[used++] = '1';
        exponent--;
    }
    snprintf(text + used, sizeof text - used, "e%lld", (long long)exponent);
    return strtod(text, NULL);
}

bool parse_double(struct bytes text, double *out)
{
    static const double tens[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                  1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                  1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    struct numeral numeral;
    if (!scan_numeral(text, &numeral))
        return parse_special(text, out);
    size_t count = numeral.whole.size + numeral.fraction.size;
    if (count <= 15 && llabs(numeral.exponent) < (int64_t)DQ_COUNT(tens)) {
        /* Both operands are exact doubles, so the one operation rounds correctly. */
        int64_t digits = 0;
        for (size_t i = 0; i < count; i++)
            digits = digits * 10 + numeral_digit(&numeral, i);
        *out = numeral.exponent < 0 ? (double)digits / tens[-numeral.exponent]
                                    : (double)digits * tens[numeral.exponent];
    } else {
        *out = round_numeral(&numeral);
    }
    *out = numeral.negative ? -*out : *out;
    return true;
}

bool parse_decimal(struct bytes text, int scale, wide_int *out, bool *exact)
{
    struct numeral numeral;
    if (!scan_numeral(text, &numeral))
        return false;
    int64_t count = (int64_t)(numeral.whole.size + numeral.fraction.size);
    int64_t kept = count + numeral.exponent + scale;
    wide_int limit = power_of_ten(DECIMAL_MAX_PRECISION - 1), value = 0;
    for (int64_t i = 0; i < kept && (i < count || value != 0); i++) {
        if (value >= limit)
            return false;
        value = value * 10 + (i < count ? numeral_digit(&numeral, (size_t)i) : 0);
    }
    int next = kept >= 0 && kept < count ? numeral_digit(&numeral, (size_t)kept) : 0;
    bool more = false;
    for (int64_t i = DQ_MAX(kept + 1, 0); i < count && !more; i++)
        more = numeral_digit(&numeral, (size_t)i) != 0;
    value += next > 5 || (next == 5 && (more || value % 2 == 1));
    if (exact)
        *exact = next == 0 && !more;
    *out = numeral.negative ? -value : value;
    return value < limit * 10;
}

void format_decimal(struct buffer *out, wide_int digits, int scale)
{
    char text[48];
    char *start = text + sizeof text;
    wide_uint wide = digits < 0 ? -(wide_uint)digits : (wide_uint)digits;
    for (; wide > UINT64_MAX; wide /= 10)
        *--start = (char)('0' + (int)(wide % 10));
    uint64_t narrow = (uint64_t)wide;
    do
        *--start = (char)('0' + narrow % 10);
    while ((narrow /= 10) > 0);
    size_t size = (size_t)(text + sizeof text - start), after = (size_t)DQ_MAX(scale, 0);
    size_t before = size > after ? size - after : 0;
    if (digits < 0)
        buffer_putc(out, '-');
    buffer_append(out, before ? start : "0", before ? before : 1);
    if (after == 0)
        return;
    buffer_putc(out, '.');
    for (size_t i = size; i < after; i++)
        buffer_putc(out, '0');
    buffer_append(out, start + before, size - before);
}

void format_wide(struct buffer *out, wide_int value)
{
    format_decimal(out, value, 0);
}

/* The value is 0.DIGITS * 10^point. */
struct significand {
    int64_t digits;
    int count, point;
};

static struct significand round_to_digits(double magnitude, int count)
{
    char text[40];
    snprintf(text, sizeof text, "%.*e", count - 1, magnitude);
    struct significand rounded = {.count = count};
    const char *c = text;
    for (; *c && *c != 'e'; c++)
        rounded.digits = is_digit(*c) ? rounded.digits * 10 + (*c - '0') : rounded.digits;
    rounded.point = (int)strtol(c + 1, NULL, 10) + 1;
    return rounded;
}

/* Most numbers that people write have few decimals. A division of two exact numbers rounds as
 * reading their text does, and no two texts of up to 15 digits give the same double. */
static bool has_few_decimals(double magnitude, struct significand *out)
{
    enum { DECIMALS = 6, SCALE = 1000000, MOST = 1000000000 };
    if (magnitude >= MOST || magnitude == 0)
        return false;
    *out = (struct significand){.digits = llround(magnitude * SCALE)};
    for (int64_t rest = out->digits; rest > 0; rest /= 10)
        out->count++;
    out->point = out->count - DECIMALS;
    return (double)out->digits / SCALE == magnitude;
}

static struct significand shortest_digits(double magnitude, bool single)
{
    int count = !isnormal(magnitude) ? 1 : single ? 6 : 15;
    struct significand found;
    for (bool same = !single && has_few_decimals(magnitude, &found); !same; count++) {
        found = round_to_digits(magnitude, count);
        char text[40];
        snprintf(text, sizeof text, "%llde%d", (long long)found.digits, found.point - count);
        same = count >= 17 || magnitude == (single ? strtof(text, NULL) : strtod(text, NULL));
    }
    for (; found.count > 1 && found.digits % 10 == 0; found.count--)
        found.digits /= 10;
    return found;
}

static void format_real(struct buffer *out, double value, bool single)
{
    if (signbit(value) && !isnan(value))
        buffer_putc(out, '-');
    if (!isfinite(value)) {
        buffer_puts(out, isnan(value) ? "nan" : "inf");
        return;
    }
    struct significand s = shortest_digits(fabs(value), single);
    if (s.point > 16 || s.point < -3) {
        format_decimal(out, s.digits, s.count - 1);
        buffer_printf(out, "e%+03d", s.point - 1);
    } else if (s.point >= s.count) {
        format_decimal(out, s.digits * power_of_ten(s.point - s.count + 1), 1);
    } else {
        format_decimal(out, s.digits, s.count - s.point);
    }
}

void format_double(struct buffer *out, double value)
{
    format_real(out, value, false);
}

void format_float(struct buffer *out, float value)
{
    format_real(out, value, true);
}

struct count_text format_count(int64_t count)
{
    char plain[24];
    int size = snprintf(plain, sizeof plain, "%lld", (long long)count);
    struct count_text out = {{0}};
    for (int i = 0, used = 0; i < size; i++) {
        if (i > (count < 0) && (size - i) % 3 == 0)
            out.text[used++] = ',';
        out.text[used++] = plain[i];
    }
    return out;
}

struct count_text format_percent(double share, const char *under)
{
    struct count_text out;
    if (share == 0 || share == 1)
        snprintf(out.text, sizeof out.text, "%.0f%%", 100 * share);
    else if (share < 0.0005)
        snprintf(out.text, sizeof out.text, "%s0.1%%", under);
    else
        snprintf(out.text, sizeof out.text, "%.1f%%",
                 share < 1 ? DQ_MIN(100 * share, 99.9) : 100 * share);
    return out;
}

void format_counted(struct buffer *out, int64_t count, const char *one, const char *many)
{
    buffer_printf(out, "%s %s", format_count(count).text, count == 1 ? one : many);
}
