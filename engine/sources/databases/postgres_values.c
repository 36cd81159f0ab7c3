#include "engine/sources/databases/postgres_values.h"

#include "model/base/encodings.h"

#define DAYS_TO_2000 INT64_C(10957)
#define MICROS_PER_DAY (SECONDS_PER_DAY * INT64_C(1000000))

/* Where the size has been checked. */
static int64_t take(struct bytes *from, size_t size)
{
    int64_t value = 0;
    take_big_endian(from, size, &value);
    return value;
}

static enum value_fate put_integer(const struct value_reading *reading, int64_t value)
{
    *(int64_t *)reading->slot = value;
    return VALUE_READ;
}

static enum value_fate unreadable(const struct value_reading *reading, const char *original)
{
    if (reading->original)
        buffer_puts(reading->original, original);
    return VALUE_UNREADABLE;
}

static enum value_fate read_boolean(struct bytes value, const struct value_reading *reading)
{
    *(uint8_t *)reading->slot = *value.data != 0;
    return VALUE_READ;
}

static enum value_fate read_integer(struct bytes value, const struct value_reading *reading)
{
    return put_integer(reading, take(&value, value.size));
}

static enum value_fate read_real(struct bytes value, const struct value_reading *reading)
{
    bool is_narrow = value.size == sizeof(float);
    union {
        int64_t bits;
        float narrow;
        double wide;
    } real = {take(&value, value.size)};
    *(double *)reading->slot = is_narrow ? real.narrow : real.wide;
    return VALUE_READ;
}

static enum value_fate read_bytes(struct bytes value, const struct value_reading *reading)
{
    *(struct bytes *)reading->slot = value;
    return VALUE_READ;
}

static enum value_fate read_text(struct bytes value, const struct value_reading *reading)
{
    return utf8_valid_prefix(value) == value.size ? read_bytes(value, reading) : VALUE_DAMAGED;
}

/* --- Times. An infinite one becomes the last or the first that there is, as in DuckDB. */

static enum value_fate read_date(struct bytes value, const struct value_reading *reading)
{
    int64_t days = take(&value, 4);
    if (days == INT32_MAX || days == INT32_MIN)
        return put_integer(reading, days > 0 ? INT32_MAX : -INT32_MAX);
    days += DAYS_TO_2000;
    return days < INT32_MAX ? put_integer(reading, days) : VALUE_DAMAGED;
}

static enum value_fate read_time(struct bytes value, const struct value_reading *reading)
{
    int64_t micros = take(&value, 8);
    return micros < 0 || micros > MICROS_PER_DAY ? VALUE_DAMAGED
                                                 : put_integer(reading, micros * 1000);
}

static enum value_fate read_timestamp(struct bytes value, const struct value_reading *reading)
{
    int64_t micros = take(&value, 8);
    if (micros == INT64_MAX || micros == INT64_MIN)
        return put_integer(reading, micros > 0 ? INT64_MAX : -INT64_MAX);
    if (micros >= INT64_MAX - DAYS_TO_2000 * MICROS_PER_DAY)
        return unreadable(reading, "a time after the year 294246");
    return put_integer(reading, micros + DAYS_TO_2000 * MICROS_PER_DAY);
}

/* A day counts as 24 hours, but a month has no length. */
static enum value_fate read_interval(struct bytes value, const struct value_reading *reading)
{
    int64_t micros = take(&value, 8), days = take(&value, 4), months = take(&value, 4);
    wide_int total = (wide_int)days * MICROS_PER_DAY + micros;
    if (months == 0 && total == (int64_t)total)
        return put_integer(reading, (int64_t)total);
    if (reading->original) {
        buffer_printf(reading->original, "%lld months %lld days ", (long long)months,
                      (long long)days);
        format_decimal(reading->original, micros, 6);
    }
    return unreadable(reading, " seconds");
}

/* --- numeric: groups of four digits, the first of which counts 10000^weight */

enum { NEGATIVE = 0x4000, NOT_A_NUMBER = 0xC000, INFINITE = 0xD000, NEGATIVE_INFINITE = 0xF000 };

struct numeric {
    struct bytes groups; /* without zeros at either end */
    int weight, sign;
    struct digit_counts digits;
};

static int count_groups(const struct numeric *number)
{
    return (int)number->groups.size / 2;
}

static int group_at(const struct numeric *number, int index)
{
    const uint8_t *group = (const uint8_t *)number->groups.data + 2 * (size_t)index;
    return group[0] << 8 | group[1];
}

static void count_digits(struct numeric *number)
{
    for (; count_groups(number) > 0 && group_at(number, 0) == 0; number->weight--)
        bytes_skip(&number->groups, 2);
    while (count_groups(number) > 0 && group_at(number, count_groups(number) - 1) == 0)
        number->groups.size -= 2;
    if (count_groups(number) == 0)
        return;
    int whole = 4 * number->weight, needed = 4 * (count_groups(number) - 1 - number->weight);
    for (int first = group_at(number, 0); first > 0; first /= 10)
        whole++;
    for (int last = group_at(number, count_groups(number) - 1); last % 10 == 0; last /= 10)
        needed--;
    number->digits.whole = DQ_MAX(whole, 0);
    number->digits.needed = DQ_MAX(needed, 0);
}

static bool parse_numeric(struct bytes value, struct numeric *out)
{
    size_t count = (uint16_t)take(&value, 2);
    *out = (struct numeric){.weight = (int)take(&value, 2)};
    out->sign = (uint16_t)take(&value, 2);
    int64_t shown = 0;
    if (!take_big_endian(&value, 2, &shown) || value.size != 2 * count)
        return false;
    out->digits.shown = (uint16_t)shown;
    out->groups = value;
    for (int i = 0; i < count_groups(out); i++) {
        if (group_at(out, i) > 9999)
            return false;
    }
    count_digits(out);
    return out->sign == 0 || out->sign == NEGATIVE || out->sign == NOT_A_NUMBER ||
           out->sign == INFINITE || out->sign == NEGATIVE_INFINITE;
}

/* Far from the point it has an exponent, so that the text is no longer than the value. */
static enum value_fate spell_numeric(const struct numeric *number,
                                     const struct value_reading *reading)
{
    enum { PLAIN_GROUPS = 20 };
    struct buffer *out = reading->original;
    if (!out)
        return VALUE_UNREADABLE;
    bool is_plain = number->weight > -PLAIN_GROUPS && number->weight < PLAIN_GROUPS;
    int weight = is_plain ? number->weight : 0, last = weight - count_groups(number) + 1;
    buffer_puts(out, number->sign ? "-" : "");
    for (int top = DQ_MAX(weight, 0), place = top; place >= DQ_MIN(last, 0); place--) {
        int group = place <= weight && place >= last ? group_at(number, weight - place) : 0;
        buffer_printf(out, "%s%0*d", place == -1 ? "." : "", place == top ? 1 : 4, group);
    }
    while (last < 0 && !out->failed && out->data[out->size - 1] == '0')
        out->size--;
    if (!is_plain)
        buffer_printf(out, "e%d", 4 * number->weight);
    return VALUE_UNREADABLE;
}

static enum value_fate note_digits(struct digit_counts digits, struct digit_counts *most)
{
    if (digits.whole + digits.needed > DECIMAL_MAX_PRECISION)
        return VALUE_UNREADABLE;
    *most = (struct digit_counts){DQ_MAX(most->whole, digits.whole),
                                  DQ_MAX(most->needed, digits.needed),
                                  DQ_MAX(most->shown, DQ_MAX(digits.shown, digits.needed))};
    return VALUE_READ;
}

static enum value_fate read_numeric(struct bytes value, const struct value_reading *reading)
{
    const struct type *type = reading->type;
    struct numeric number;
    if (!parse_numeric(value, &number))
        return VALUE_DAMAGED;
    if (number.sign > NEGATIVE)
        return unreadable(reading, number.sign == NOT_A_NUMBER ? "NaN"
                                   : number.sign == INFINITE   ? "Infinity"
                                                               : "-Infinity");
    if (reading->digits)
        return note_digits(number.digits, reading->digits);
    if (number.digits.needed > type->scale || number.digits.whole > type->precision - type->scale)
        return spell_numeric(&number, reading);
    wide_int digits = 0;
    for (int i = 0; i < count_groups(&number); i++) {
        int exponent = 4 * (number.weight - i) + type->scale, group = group_at(&number, i);
        digits +=
            exponent >= 0 ? group * power_of_ten(exponent) : group / (int)power_of_ten(-exponent);
    }
    *(wide_int *)reading->slot = number.sign ? -digits : digits;
    return VALUE_READ;
}

#define MICROS(kind) .id = (kind), .unit = UNIT_MICRO

const struct postgres_type postgres_types[] = {
    {25, 1009, "text", {.id = TYPE_STRING}, .read = read_text},
    {1043, 1015, "text" /* varchar */, {.id = TYPE_STRING}, .read = read_text},
    {1042, 1014, "bpchar", {.id = TYPE_STRING}, .read = read_text},
    {114, 199, "text" /* json */, {.id = TYPE_STRING}, .read = read_text},
    {3802, 3807, "text" /* jsonb */, {.id = TYPE_STRING}, .read = read_text},
    {2950, 2951, "text" /* uuid */, {.id = TYPE_STRING}, .read = read_text},
    {17, 1001, "bytea", {.id = TYPE_BINARY}, .read = read_bytes},
    {16, 1000, "bool", {.id = TYPE_BOOLEAN}, 1, .read = read_boolean},
    {21, 1005, "int2", {.id = TYPE_INT16}, 2, .read = read_integer},
    {23, 1007, "int4", {.id = TYPE_INT32}, 4, .read = read_integer},
    {20, 1016, "int8", {.id = TYPE_INT64}, 8, .read = read_integer},
    {26, 1028, "int8" /* oid */, {.id = TYPE_INT64}, 8, .read = read_integer},
    {700, 1021, "float4", {.id = TYPE_FLOAT32}, 4, .read = read_real},
    {701, 1022, "float8", {.id = TYPE_FLOAT64}, 8, .read = read_real},
    {1700, 1231, "numeric", {.id = TYPE_DECIMAL, .scale = SCALE_ANY}, 0, read_numeric, true},
    {790,
     791,
     "numeric" /* money */,
     {.id = TYPE_DECIMAL, .scale = SCALE_ANY},
     0,
     read_numeric,
     true},
    {1082, 1182, "date", {.id = TYPE_DATE}, 4, .read = read_date},
    {1083, 1183, "time", {.id = TYPE_TIME}, 8, .read = read_time},
    {1114, 1115, "timestamp", {MICROS(TYPE_DATETIME)}, 8, read_timestamp, true},
    {1184, 1185, "timestamptz", {MICROS(TYPE_DATETIME), .zone = "UTC"}, 8, read_timestamp, true},
    {1186, 1187, "interval", {MICROS(TYPE_DURATION)}, 16, read_interval, true},
    {0},
};
