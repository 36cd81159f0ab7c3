#include "model/base/calendar.h"

enum { DAYS_PER_400_YEARS = 146097, DAYS_FROM_YEAR_1_TO_1970 = 719162 };

const char *const month_names[] = {"january",   "february", "march",    "april",
                                   "may",       "june",     "july",     "august",
                                   "september", "october",  "november", "december"};
const char *const weekday_names[] = {"monday", "tuesday",  "wednesday", "thursday",
                                     "friday", "saturday", "sunday"};

int64_t ticks_per_second(enum time_unit unit)
{
    static const int64_t ticks[] = {[UNIT_ANY] = 1000000,
                                    [UNIT_SECOND] = 1,
                                    [UNIT_MILLI] = 1000,
                                    [UNIT_MICRO] = 1000000,
                                    [UNIT_NANO] = NANOS_PER_SECOND};
    return ticks[unit];
}

/* `month` may be 13, for the whole year. */
static int days_before_month(int64_t year, int month)
{
    static const int days[] = {0, 0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return days[month] + (leap && month > 2);
}

static int64_t days_before_year(int64_t year)
{
    int64_t past = year - 1;
    int64_t leap_days = floor_divide(past, 4) - floor_divide(past, 100) + floor_divide(past, 400);
    return past * 365 + leap_days - DAYS_FROM_YEAR_1_TO_1970;
}

bool civil_date_exists(struct civil_date date)
{
    return date.month >= 1 && date.month <= 12 && date.day >= 1 &&
           date.day <= days_before_month(date.year, date.month + 1) -
                           days_before_month(date.year, date.month);
}

int64_t days_from_civil(struct civil_date date)
{
    return days_before_year(date.year) + days_before_month(date.year, date.month) + date.day - 1;
}

static int64_t year_of(int64_t days)
{
    int64_t year = 1970 + floor_divide(days * 400, DAYS_PER_400_YEARS) + 1;
    while (days_before_year(year) > days)
        year--;
    return year;
}

struct civil_date civil_from_days(int64_t days)
{
    int64_t year = year_of(days);
    int day = (int)(days - days_before_year(year)), month = day / 32 + 1;
    while (days_before_month(year, month + 1) <= day)
        month++;
    return (struct civil_date){year, month, day - days_before_month(year, month) + 1};
}

int iso_weekday(int64_t days)
{
    return (int)((days % 7 + 10) % 7) + 1; /* day 0 was a Thursday */
}

int day_of_year(int64_t days)
{
    return (int)(days - days_before_year(year_of(days))) + 1;
}

struct iso_week iso_week_of(int64_t days)
{
    int64_t thursday = days - iso_weekday(days) + 4;
    return (struct iso_week){year_of(thursday), (day_of_year(thursday) + 6) / 7};
}

bool days_from_iso_week(struct iso_week week, int weekday, int64_t *days)
{
    int64_t fourth = days_from_civil((struct civil_date){week.year, 1, 4}); /* always in week 1 */
    *days = fourth - iso_weekday(fourth) + 7 * (week.week - 1) + weekday;
    return iso_week_of(*days).year == week.year;
}

/* Takes up to `most` digits and returns how many there were. */
static inline size_t take_number(struct bytes *text, size_t most, int64_t *out)
{
    size_t count = 0;
    int64_t value = 0;
    for (; count < most && count < text->size && (unsigned)(text->data[count] - '0') <= 9; count++)
        value = value * 10 + (text->data[count] - '0');
    if (count > 0)
        *text = (struct bytes){text->data + count, text->size - count};
    *out = value;
    return count;
}

bool take_clock_space(struct bytes *text)
{
    static const char *const spaces[] = {"\u202F", "\u00A0"};
    for (size_t i = 0; text->size > 0 && *text->data & 0x80 && i < DQ_COUNT(spaces); i++) {
        size_t size = strlen(spaces[i]);
        if (text->size >= size && memcmp(text->data, spaces[i], size) == 0)
            return bytes_skip(text, size);
    }
    return bytes_take_char(text, ' ');
}

bool take_clock(struct bytes *text, struct clock_reading *out)
{
    static const int32_t scale[] = {0,     100000000, 10000000, 1000000, 100000,
                                    10000, 1000,      100,      10,      1};
    int64_t part[3] = {0}, fraction = 0, dropped = 0;
    *out = (struct clock_reading){.is_padded = true};
    do {
        size_t digits = take_number(text, out->parts == 0 ? 6 : 2, &part[out->parts]);
        if (digits == 0)
            return false;
        if (out->parts++ == 0)
            out->hour_digits = (int)digits;
        else
            out->is_padded &= digits == 2;
    } while (out->parts < 3 && bytes_take_char(text, ':'));
    if (out->parts == 3 && (bytes_take_char(text, '.') || bytes_take_char(text, ','))) {
        size_t digits = take_number(text, 9, &fraction);
        if (digits == 0)
            return false;
        out->nanos = (int32_t)fraction * scale[digits];
        take_number(text, 9, &dropped);
    }
    out->seconds = part[0] * 3600 + part[1] * 60 + part[2];
    return part[1] < 60 && part[2] < 60;
}

static bool take_time_of_day(struct bytes *text, struct clock_reading *out)
{
    return take_clock(text, out) && out->hour_digits <= 2 && out->seconds < SECONDS_PER_DAY;
}

static bool take_offset(struct bytes *text, int32_t *offset)
{
    if (bytes_take_char(text, 'Z') || bytes_take_char(text, 'z'))
        return true;
    bool negative = bytes_take_char(text, '-');
    int64_t hours = 0, minutes = 0;
    if ((!negative && !bytes_take_char(text, '+')) || take_number(text, 2, &hours) != 2)
        return false;
    if ((bytes_take_char(text, ':') || text->size > 0) && take_number(text, 2, &minutes) != 2)
        return false;
    *offset = (int32_t)(hours * 3600 + minutes * 60) * (negative ? -1 : 1);
    return hours < 24 && minutes < 60;
}

bool parse_moment(struct bytes text, struct moment *out)
{
    *out = (struct moment){0};
    int64_t year = 0, month = 0, day = 0;
    struct clock_reading clock = {0};
    if (take_number(&text, 4, &year) != 4 || !bytes_take_char(&text, '-') ||
        !take_number(&text, 2, &month) || !bytes_take_char(&text, '-') ||
        !take_number(&text, 2, &day))
        return false;
    struct civil_date date = {year, (int)month, (int)day};
    if (!civil_date_exists(date))
        return false;
    out->has_time =
        bytes_take_char(&text, 'T') || bytes_take_char(&text, ' ') || bytes_take_char(&text, 't');
    if (out->has_time && !take_time_of_day(&text, &clock))
        return false;
    out->seconds = days_from_civil(date) * SECONDS_PER_DAY + clock.seconds;
    out->nanos = clock.nanos;
    out->has_offset = out->has_time && text.size > 0;
    return (!out->has_offset || take_offset(&text, &out->offset)) && text.size == 0;
}

bool parse_time_of_day(struct bytes text, int64_t *nanos)
{
    struct clock_reading clock;
    if (!take_time_of_day(&text, &clock) || clock.parts < 2 || text.size > 0)
        return false;
    *nanos = clock.seconds * NANOS_PER_SECOND + clock.nanos;
    return true;
}

static const struct {
    const char *name;
    int64_t nanos;
} lengths[] = {
    {"w", 7 * SECONDS_PER_DAY *NANOS_PER_SECOND},
    {"d", SECONDS_PER_DAY *NANOS_PER_SECOND},
    {"h", 3600 * NANOS_PER_SECOND},
    {"m", 60 * NANOS_PER_SECOND},
    {"s", NANOS_PER_SECOND},
    {"ms", 1000000},
    {"us", 1000},
    {"ns", 1},
};

/* The nanoseconds in the unit that starts `text`, or 0. */
static int64_t take_length(struct bytes *text)
{
    struct bytes name = {text->data, 0};
    for (; text->size > 0 && *text->data >= 'a'; text->data++, text->size--)
        name.size++;
    for (size_t i = 0; i < DQ_COUNT(lengths); i++) {
        if (bytes_are(name, lengths[i].name))
            return lengths[i].nanos;
    }
    return 0;
}

bool parse_duration(struct bytes text, wide_int *nanos)
{
    bool negative = bytes_take_char(&text, '-');
    wide_int total = 0;
    size_t parts = 0;
    do {
        int64_t count = 0;
        int64_t length = take_number(&text, 18, &count) ? take_length(&text) : 0;
        if (length == 0 || ++parts > DQ_COUNT(lengths))
            return false;
        total += (wide_int)count * length;
    } while (text.size > 0);
    *nanos = negative ? -total : total;
    return true;
}

bool ticks_from_seconds(int64_t seconds, int32_t nanos, enum time_unit unit, int64_t *ticks)
{
    int64_t rate = ticks_per_second(unit);
    wide_int total = (wide_int)seconds * rate + nanos * rate / NANOS_PER_SECOND;
    *ticks = (int64_t)total;
    return total >= INT64_MIN && total <= INT64_MAX;
}

/* `lead`, unless it is NUL, and then the number as printf's %0*lld has it. printf is slow,
 * and a store spells every time. */
static void put_field(struct buffer *out, char lead, int64_t number, int width)
{
    char text[24], *end = text + sizeof text, *at = end;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    for (width -= number<0; width> 0 || rest > 0; width--, rest /= 10)
        *--at = (char)('0' + rest % 10);
    if (number < 0)
        *--at = '-';
    if (lead)
        *--at = lead;
    for (char *to = buffer_extend(out, (size_t)(end - at)); to && at < end;)
        *to++ = *at++;
}

void format_date(struct buffer *out, int64_t days)
{
    struct civil_date date = civil_from_days(days);
    put_field(out, 0, date.year, 4);
    put_field(out, '-', date.month, 2);
    put_field(out, '-', date.day, 2);
}

void format_time_of_day(struct buffer *out, int64_t nanos)
{
    int64_t seconds = nanos / NANOS_PER_SECOND, fraction = nanos % NANOS_PER_SECOND;
    put_field(out, 0, seconds / 3600, 2);
    put_field(out, ':', seconds / 60 % 60, 2);
    put_field(out, ':', seconds % 60, 2);
    int digits = 9;
    for (; digits > 0 && fraction % 1000 == 0; digits -= 3)
        fraction /= 1000;
    if (digits > 0)
        put_field(out, '.', fraction, digits);
}

void format_duration(struct buffer *out, int64_t ticks, enum time_unit unit)
{
    wide_int nanos = (wide_int)ticks * (NANOS_PER_SECOND / ticks_per_second(unit));
    buffer_puts(out, ticks < 0 ? "-" : ticks == 0 ? "0s" : "");
    nanos = nanos < 0 ? -nanos : nanos;
    for (size_t i = 1; i < DQ_COUNT(lengths); i++) { /* days, not weeks, are the largest unit */
        if (nanos >= lengths[i].nanos) {
            format_wide(out, nanos / lengths[i].nanos);
            buffer_puts(out, lengths[i].name);
            nanos %= lengths[i].nanos;
        }
    }
}

void format_datetime(struct buffer *out, int64_t ticks, enum time_unit unit, bool utc)
{
    int64_t rate = ticks_per_second(unit), per_day = rate * SECONDS_PER_DAY;
    format_date(out, floor_divide(ticks, per_day));
    buffer_putc(out, 'T');
    format_time_of_day(out, (ticks % per_day + per_day) % per_day * (NANOS_PER_SECOND / rate));
    if (utc)
        buffer_putc(out, 'Z');
}
