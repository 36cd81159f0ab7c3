/* Converting one flat value. */
#include "engine/expr/convert.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

#include "engine/expr/clock.h"
#include "engine/expr/value_set.h"
#include "model/base/encodings.h"

/* --- From numbers. A Boolean is 0 or 1, and a time is its ticks. */

static double round_to_half_float(double value)
{
    enum { SIGNIFICAND_BITS = 11, LEAST_EXPONENT = -24, LARGEST = 65504 };
    int exponent = 0;
    frexp(value, &exponent);
    exponent = isfinite(value) ? DQ_MAX(exponent - SIGNIFICAND_BITS, LEAST_EXPONENT) : 0;
    double rounded = ldexp(nearbyint(ldexp(value, -exponent)), exponent);
    return fabs(rounded) > LARGEST ? copysign(INFINITY, value) : rounded;
}

static bool give_real(const struct conversion *how, double value, union value *out)
{
    out->real = how->to->id == TYPE_FLOAT32   ? (float)value
                : how->to->id == TYPE_FLOAT16 ? round_to_half_float(value)
                                              : value;
    return true;
}

static bool give_digits(const struct conversion *how, wide_int digits, union value *out)
{
    bool fits = digits >= how->least && digits <= how->greatest;
    if (!fits && how->style == CONVERT_TO_COMPARE)
        digits = digits < 0 ? how->least : how->greatest;
    if (type_storage(how->to) == STORAGE_WIDE)
        out->wide = digits;
    else
        out->integer = (int64_t)digits;
    return fits || how->style == CONVERT_TO_COMPARE;
}

static wide_int digits_of(const struct conversion *how, union value in)
{
    enum storage storage = type_storage(how->from);
    return storage == STORAGE_WIDE ? in.wide : storage == STORAGE_INT ? in.integer : in.boolean;
}

static bool digits_to_digits(const struct conversion *how, union value in, union value *out,
                             struct buffer *text)
{
    (void)text;
    wide_int digits = digits_of(how, in), scaled = digits;
    int shift = scale_of(how->to) - scale_of(how->from);
    if (shift < 0 && how->to->id != TYPE_DECIMAL)
        scaled = digits / power_of_ten(-shift);
    else if (shift < 0)
        scaled = divide_to_even(digits, power_of_ten(-shift));
    else if (shift > 0 && __builtin_mul_overflow(digits, power_of_ten(shift), &scaled))
        scaled = digits < 0 ? -WIDE_MAX : WIDE_MAX;
    return give_digits(how, scaled, out);
}

static bool digits_to_real(const struct conversion *how, union value in, union value *out,
                           struct buffer *text)
{
    wide_int digits = digits_of(how, in);
    int scale = scale_of(how->from);
    if (scale == 0 || (scale <= EXACT_TENS && digits > -EXACT_DIGITS && digits < EXACT_DIGITS))
        return give_real(how, (double)digits / (double)power_of_ten(scale), out);
    format_decimal(text, digits, scale); /* dividing would round twice */
    return parse_double(buffer_bytes(text), &out->real) && give_real(how, out->real, out);
}

static bool real_to_digits(const struct conversion *how, union value in, union value *out,
                           struct buffer *text)
{
    (void)text;
    double whole = how->to->id == TYPE_DECIMAL
                       ? nearbyint(in.real * (double)power_of_ten(how->to->scale))
                       : trunc(in.real);
    if (how->keeps_whole && how->to->id != TYPE_DECIMAL && whole != in.real)
        return false;
    return fabs(whole) < 0x1p127 && give_digits(how, (wide_int)whole, out);
}

static bool real_to_real(const struct conversion *how, union value in, union value *out,
                         struct buffer *text)
{
    (void)text;
    return give_real(how, in.real, out);
}

static bool number_to_boolean(const struct conversion *how, union value in, union value *out,
                              struct buffer *text)
{
    (void)text;
    out->boolean = type_is_float(how->from) ? in.real != 0 : digits_of(how, in) != 0;
    return true;
}

/* --- Between times */

/* A time without a zone is in UTC. A coarser unit floors, but shortens a Duration. */
static bool ticks_to_ticks(const struct conversion *how, union value in, union value *out,
                           struct buffer *text)
{
    (void)text;
    int64_t from = how->from_clock.tick, to = how->to_clock.tick;
    if (how->to->id == TYPE_TIME) {
        int64_t per_day = SECONDS_PER_DAY * NANOS_PER_SECOND / from;
        return give_digits(how, (wide_int)((in.integer % per_day + per_day) % per_day) * from, out);
    }
    if (from >= to)
        return give_digits(how, (wide_int)in.integer * (from / to), out);
    return give_digits(how,
                       how->to->id == TYPE_DURATION ? in.integer / (to / from)
                                                    : floor_divide(in.integer, to / from),
                       out);
}

static bool wall_to_wall(const struct conversion *how, union value in, union value *out,
                         struct buffer *text)
{
    (void)text;
    struct moment moment = clock_read(&how->from_clock, in.integer);
    moment.has_offset = false;
    return clock_ticks(&how->to_clock, moment, &out->integer) ||
           give_digits(how, in.integer < 0 ? -WIDE_MAX : WIDE_MAX, out);
}

/* --- From text */

static struct bytes text_of(const struct conversion *how, union value in)
{
    return how->style == CONVERT_COLUMN ? in.text : bytes_trim(in.text);
}

static bool text_to_digits(const struct conversion *how, union value in, union value *out,
                           struct buffer *text)
{
    (void)text;
    struct bytes number = text_of(how, in);
    wide_int digits = 0;
    if (how->to->id == TYPE_DECIMAL)
        return parse_decimal(number, how->to->scale, &digits, NULL) &&
               give_digits(how, digits, out);
    return parse_wide(number, &digits) && (how->least < 0 || *number.data != '-') &&
           give_digits(how, digits, out);
}

static bool text_to_real(const struct conversion *how, union value in, union value *out,
                         struct buffer *text)
{
    (void)text;
    return parse_double(text_of(how, in), &out->real) && give_real(how, out->real, out);
}

static bool text_to_boolean(const struct conversion *how, union value in, union value *out,
                            struct buffer *text)
{
    (void)text;
    struct bytes word = text_of(how, in);
    if (how->style == CONVERT_LENIENT)
        return false;
    out->boolean = bytes_are_caseless(word, "true");
    return out->boolean || bytes_are_caseless(word, "false");
}

static bool text_to_duration(const struct conversion *how, union value in, union value *out,
                             struct buffer *text)
{
    struct period period;
    if (how->style == CONVERT_COLUMN || !parse_period(text_of(how, in), &period))
        return text_to_digits(how, in, out, text);
    return period.months == 0 && give_digits(how, period.nanos / how->to_clock.tick, out);
}

/* polars takes a bare date for a Date. For a Datetime it wants a T and the seconds, and if there
 * is a zone an offset in digits. */
static bool polars_reads(const struct conversion *how, struct bytes text, struct moment moment)
{
    if (how->to->id == TYPE_DATE)
        return !moment.has_time;
    const char *clock = memchr(text.data, 'T', text.size), *end = text.data + text.size;
    size_t colons = 0;
    for (const char *c = clock; c && c < end && *c != '+' && *c != '-'; c++)
        colons += *c == ':';
    return colons == 2 && (!how->to->zone || (moment.has_offset && isdigit((uint8_t)end[-1])));
}

static bool text_to_moment(const struct conversion *how, union value in, union value *out,
                           struct buffer *text)
{
    (void)text;
    struct bytes bare = bytes_trim(in.text);
    struct moment moment;
    if (how->format ? !parse_moment_as(in.text, how->format, &moment)
                    : !parse_moment(bare, &moment) ||
                          (how->style == CONVERT_COLUMN && !polars_reads(how, bare, moment)))
        return false;
    if (how->to->id == TYPE_TIME)
        return give_digits(how, moment_second_of_day(moment) * NANOS_PER_SECOND + moment.nanos,
                           out);
    int64_t instant = 0;
    moment.has_offset &= how->to->zone != NULL;
    if (how->to->zone && !moment.has_offset &&
        zone_resolve(how->to_clock.zone, moment.seconds, &instant) == 0)
        return false;
    return clock_ticks(&how->to_clock, moment, &out->integer);
}

static bool text_to_time(const struct conversion *how, union value in, union value *out,
                         struct buffer *text)
{
    if (how->format)
        return text_to_moment(how, in, out, text);
    return how->style != CONVERT_COLUMN && parse_time_of_day(text_of(how, in), &out->integer);
}

/* --- To text */

static bool bytes_to_bytes(const struct conversion *how, union value in, union value *out,
                           struct buffer *text)
{
    (void)text;
    *out = in;
    if (how->categories)
        return value_set_find(how->categories, in.text) != NOT_A_MEMBER;
    return how->to->id == TYPE_BINARY || utf8_valid_prefix(in.text) == in.text.size;
}

/* As polars writes it: with every digit of its unit. */
static void write_datetime(const struct conversion *how, int64_t ticks, struct buffer *text)
{
    struct moment moment = clock_read(&how->from_clock, ticks);
    int digits = 9;
    for (int64_t tick = how->from_clock.tick; tick > 1; tick /= 10)
        digits--;
    format_moment_as(text, moment, "%F %T");
    if (digits > 0)
        buffer_printf(text, ".%0*d", digits, (int)(moment.nanos / how->from_clock.tick));
    format_moment_as(text, moment, "%:z");
}

static bool value_to_text(const struct conversion *how, union value in, union value *out,
                          struct buffer *text)
{
    if (how->from->id == TYPE_DATETIME)
        write_datetime(how, in.integer, text);
    else if (type_is_float(how->from) && isnan(in.real))
        buffer_puts(text, "NaN");
    else if (how->from->id == TYPE_BOOLEAN && how->style == CONVERT_LENIENT)
        buffer_puts(text, in.boolean ? "True" : "False");
    else
        vector_write_text(text, &(struct vector){.type = how->from, .length = 1, .values = &in}, 0);
    out->text = (struct bytes){0};
    return true;
}

/* Such as 20240313 under the format %Y%m%d, or 1710288000 under %s. */
static bool number_to_moment(const struct conversion *how, union value in, union value *out,
                             struct buffer *text)
{
    return value_to_text(how, in, out, text) &&
           text_to_moment(how, (union value){.text = buffer_bytes(text)}, out, text);
}

/* --- Which one */

static void choose_from_text(struct conversion *how)
{
    enum type_id to = how->to->id;
    how->convert = to == TYPE_BOOLEAN          ? text_to_boolean
                   : to == TYPE_TIME           ? text_to_time
                   : to == TYPE_DURATION       ? text_to_duration
                   : type_is_temporal(how->to) ? text_to_moment
                   : type_is_float(how->to)    ? text_to_real
                                               : text_to_digits;
}

static void choose_between_times(struct conversion *how)
{
    enum type_id from = how->from->id, to = how->to->id;
    bool moments =
        (from == TYPE_DATE || from == TYPE_DATETIME) && (to == TYPE_DATE || to == TYPE_DATETIME);
    if (moments && how->style >= CONVERT_IMPLICIT && !how->from->zone != !how->to->zone)
        how->convert = wall_to_wall;
    else if (moments || from == to || (from == TYPE_DATETIME && to == TYPE_TIME) ||
             (from == TYPE_TIME && to == TYPE_DURATION))
        how->convert = ticks_to_ticks;
}

static void choose_between_numbers(struct conversion *how)
{
    bool from_real = type_is_float(how->from);
    if (type_is_temporal(how->from) && (how->to->id == TYPE_BOOLEAN || how->to->id == TYPE_DECIMAL))
        return;
    if (how->to->id == TYPE_BOOLEAN)
        how->convert = number_to_boolean;
    else if (type_is_float(how->to))
        how->convert = from_real ? real_to_real : digits_to_real;
    else
        how->convert = from_real ? real_to_digits : digits_to_digits;
}

void conversion_choose(struct conversion *how)
{
    enum storage from = type_storage(how->from), to = type_storage(how->to);
    how->convert = NULL;
    if (from == STORAGE_NONE || to == STORAGE_NONE || storage_is_nested(from) ||
        storage_is_nested(to))
        return;
    if (from == STORAGE_BYTES && to == STORAGE_BYTES)
        how->convert = bytes_to_bytes;
    else if (to == STORAGE_BYTES)
        how->convert =
            how->to->id == TYPE_STRING || how->to->id == TYPE_BINARY ? value_to_text : NULL;
    else if (type_is_text(how->from))
        choose_from_text(how);
    else if (type_is_temporal(how->from) && type_is_temporal(how->to))
        choose_between_times(how);
    else if (how->format && type_is_numeric(how->from) && type_has_date(how->to))
        how->convert = number_to_moment;
    else if (from != STORAGE_BYTES)
        choose_between_numbers(how);
}

/* --- Literals */

bool read_number(struct bytes text, struct type *type, union value *out)
{
    if (parse_int64(text, &out->integer)) {
        *type = *plain_type(TYPE_INT64);
        return true;
    }
    if (parse_wide(text, &out->wide)) {
        *type = *plain_type(TYPE_INTEGER);
        return true;
    }
    for (int scale = 1; scale <= DECIMAL_MAX_PRECISION; scale++) {
        bool exact = false;
        *type = (struct type){TYPE_DECIMAL, .precision = DECIMAL_MAX_PRECISION, .scale = scale};
        if (parse_decimal(text, scale, &out->wide, &exact) && exact)
            return true;
    }
    *type = *plain_type(TYPE_FLOAT64);
    return parse_double(text, &out->real);
}

bool read_temporal(struct bytes text, const struct type *like, struct type *type, int64_t *out)
{
    struct period period;
    struct moment moment;
    *type = *plain_type(TYPE_TIME);
    if (like->id == TYPE_TIME)
        return parse_time_of_day(text, out);
    if (like->id == TYPE_DURATION) {
        if (!parse_period(text, &period) || period.months != 0 || isalpha((uint8_t)*text.data))
            return false;
        *type = (struct type){TYPE_DURATION, .unit = period.nanos % 1000 ? UNIT_NANO : UNIT_MICRO};
        *out = (int64_t)(period.nanos / tick_of(type));
        return *out == period.nanos / tick_of(type);
    }
    if (!parse_moment(text, &moment))
        return false;
    *type = (struct type){TYPE_DATETIME, .unit = moment.nanos % 1000 ? UNIT_NANO : UNIT_MICRO,
                          .zone = moment.has_offset ? "UTC" : NULL};
    if (like->id == TYPE_DATE && !moment.has_time)
        *type = *plain_type(TYPE_DATE);
    return clock_ticks(&(struct clock){.tick = tick_of(type)}, moment, out);
}
