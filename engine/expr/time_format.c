#include "engine/expr/clock.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

enum format_part {
    YEAR,
    SHORT_YEAR,
    MONTH,
    DAY,
    DAY_OF_YEAR,
    HOUR,
    HOUR_OF_12,
    AFTERNOON,
    MINUTE,
    SECOND,
    NANOS,
    OFFSET,
    WEEKDAY, /* Monday is 1; Sunday is 7, or 0 if the directive starts from 0 */
    WEEK_FROM_SUNDAY,
    WEEK_FROM_MONDAY,
    ISO_YEAR,
    ISO_WEEK,
    ZONE_NAME,
    EPOCH, /* a count since 1970, whose last `width` digits are a fraction of a second */
    PARTS,
};

static const char *const months[] = {"January",   "February", "March",    "April",
                                     "May",       "June",     "July",     "August",
                                     "September", "October",  "November", "December"};
static const char *const weekdays[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                       "Friday", "Saturday", "Sunday"};
static const char *const halves[] = {"AM", "PM"};
static const char *const zone_names[] = {"UTC", "GMT"};

static const struct directive {
    const char *code;
    enum format_part part;
    int least, greatest;
    int fewest, width;        /* digits; for names, `width` is how many letters, or 0 for all */
    const char *const *names; /* from `least` on */
    const char *means;        /* other directives */
} directives[] = {
    {"Y", YEAR, 1, 9999, 4, 4, NULL, NULL},
    {"y", SHORT_YEAR, 0, 99, 2, 2, NULL, NULL},
    {"m", MONTH, 1, 12, 1, 2, NULL, NULL},
    {"d", DAY, 1, 31, 1, 2, NULL, NULL},
    {"e", DAY, 1, 31, 1, 2, NULL, NULL},
    {"j", DAY_OF_YEAR, 1, 366, 1, 3, NULL, NULL},
    {"H", HOUR, 0, 23, 1, 2, NULL, NULL},
    {"I", HOUR_OF_12, 1, 12, 1, 2, NULL, NULL},
    {"M", MINUTE, 0, 59, 1, 2, NULL, NULL},
    {"S", SECOND, 0, 61, 1, 2, NULL, NULL},
    {"u", WEEKDAY, 1, 7, 1, 1, NULL, NULL},
    {"w", WEEKDAY, 0, 6, 1, 1, NULL, NULL},
    {"U", WEEK_FROM_SUNDAY, 0, 53, 1, 2, NULL, NULL},
    {"W", WEEK_FROM_MONDAY, 0, 53, 1, 2, NULL, NULL},
    {"G", ISO_YEAR, 1, 9999, 4, 4, NULL, NULL},
    {"V", ISO_WEEK, 1, 53, 1, 2, NULL, NULL},
    {"f", NANOS, 0, 999999, 1, 6, NULL, NULL},
    {".f", NANOS, 0, 999999999, 1, 9, NULL, NULL},
    {"s%3f", EPOCH, .width = 3},
    {"s%6f", EPOCH, .width = 6},
    {"s%9f", EPOCH, .width = 9},
    {"s", .part = EPOCH},
    {"B", MONTH, 1, 12, 0, 0, months, NULL},
    {"b", MONTH, 1, 12, 0, 3, months, NULL},
    {"A", WEEKDAY, 1, 7, 0, 0, weekdays, NULL},
    {"a", WEEKDAY, 1, 7, 0, 3, weekdays, NULL},
    {"p", AFTERNOON, 0, 1, 0, 0, halves, NULL},
    {"Z", ZONE_NAME, 0, 1, 0, 0, zone_names, NULL},
    {"z", .part = OFFSET},
    {":z", .part = OFFSET},
    {"h", .means = "%b"},
    {"F", .means = "%Y-%m-%d"},
    {"T", .means = "%H:%M:%S"},
    {"X", .means = "%H:%M:%S"},
    {"R", .means = "%H:%M"},
    {"D", .means = "%m/%d/%y"},
    {"x", .means = "%m/%d/%y"},
    {"c", .means = "%a %b %e %H:%M:%S %Y"},
};

/* The directive after a percent sign, or NULL. */
static const struct directive *find_directive(const char *code)
{
    for (size_t i = 0; i < DQ_COUNT(directives); i++) {
        const char *known = directives[i].code;
        if (known[0] == code[0] && (!known[1] || strncmp(known, code, strlen(known)) == 0))
            return &directives[i];
    }
    return NULL;
}

dq_status time_format_check(const char *format, bool *has_offset, struct dq_error *err)
{
    *has_offset = false;
    for (const char *at = format; (at = strchr(at, '%'));) {
        const struct directive *directive = find_directive(at + 1);
        if (!directive && at[1] != '%')
            return dq_fail(err, "the format '%s' has an unknown directive at character %td", format,
                           at - format + 1);
        *has_offset |= directive && (directive->part == OFFSET || directive->part == EPOCH);
        at += 1 + (directive ? strlen(directive->code) : 1);
    }
    return DQ_OK;
}

/* --- Reading. As in Python, a number takes fewer digits if the rest of the format then fits. */

struct time_reading {
    int parts[PARTS];
    bool given[PARTS];
    wide_int epoch;    /* in nanoseconds, without its sign, which is in `parts` */
    struct bytes rest; /* what the format left unread */
    int steps;
};

/* `after` is the format that follows a directive which `means` this one. */
struct place {
    const char *format, *after;
};

static bool read_format(struct time_reading *reading, struct place place, struct bytes text);

static bool read_on(struct time_reading *reading, enum format_part part, int value,
                    struct place place, struct bytes text)
{
    reading->parts[part] = value;
    reading->given[part] = true;
    return read_format(reading, place, text);
}

static bool read_number(struct time_reading *reading, const struct directive *directive,
                        struct place place, struct bytes text)
{
    int digits = 0, value = 0, width = directive->width;
    if (directive->part == DAY && text.size > 0 && *text.data == ' ' && bytes_skip(&text, 1))
        width = 1;
    for (; digits < width && (size_t)digits < text.size && isdigit((uint8_t)text.data[digits]);
         digits++)
        value = value * 10 + (text.data[digits] - '0');
    for (; digits >= directive->fewest; digits--, value /= 10) {
        struct bytes rest = {text.data + digits, text.size - (size_t)digits};
        int scale = directive->part == NANOS ? (int)power_of_ten(9 - digits) : 1;
        if (value >= directive->least && value <= directive->greatest &&
            read_on(reading, directive->part, value * scale, place, rest))
            return true;
    }
    return false;
}

static bool read_name(struct time_reading *reading, const struct directive *directive,
                      struct place place, struct bytes text)
{
    for (int value = directive->least; value <= directive->greatest; value++) {
        const char *name = directive->names[value - directive->least];
        size_t size = directive->width ? (size_t)directive->width : strlen(name);
        if (text.size >= size && strncasecmp(text.data, name, size) == 0 && bytes_skip(&text, size))
            return read_on(reading, directive->part, value, place, text);
    }
    return false;
}

static bool take_pair(struct bytes *text, bool after_colon, int limit, int *out)
{
    struct bytes rest = *text;
    char pair[2];
    if ((after_colon && !bytes_take_char(&rest, ':')) || !bytes_take(&rest, pair, 2) ||
        !isdigit((uint8_t)pair[0]) || !isdigit((uint8_t)pair[1]))
        return false;
    int value = (pair[0] - '0') * 10 + pair[1] - '0';
    if (value >= limit)
        return false;
    *out = value;
    *text = rest;
    return true;
}

static bool read_offset(struct time_reading *reading, struct place place, struct bytes text)
{
    if (bytes_take_char(&text, 'Z'))
        return read_on(reading, OFFSET, 0, place, text);
    int sign = bytes_take_char(&text, '-') ? -1 : bytes_take_char(&text, '+');
    int hours = 0, minutes = 0, seconds = 0;
    if (sign == 0 || !take_pair(&text, false, 24, &hours))
        return false;
    bool colons = text.size > 0 && *text.data == ':';
    if (!take_pair(&text, colons, 60, &minutes))
        return false;
    take_pair(&text, colons, 60, &seconds);
    return read_on(reading, OFFSET, sign * (hours * 3600 + minutes * 60 + seconds), place, text);
}

/* A format that ends here also takes a fraction, as in a column that was once of floats. */
static bool read_epoch(struct time_reading *reading, const struct directive *directive,
                       struct place place, struct bytes text)
{
    enum { MOST_DIGITS = 21 };
    int sign = bytes_take_char(&text, '-') ? -1 : 1, digits = 0;
    wide_int unit = power_of_ten(9 - directive->width);
    for (reading->epoch = 0;
         text.size > 0 && isdigit((uint8_t)*text.data) && digits++ < MOST_DIGITS;
         bytes_skip(&text, 1))
        reading->epoch = reading->epoch * 10 + (*text.data - '0') * unit;
    if (!*place.format && bytes_take_char(&text, '.')) {
        for (; text.size > 0 && isdigit((uint8_t)*text.data); bytes_skip(&text, 1))
            reading->epoch += (*text.data - '0') * (unit /= 10);
    }
    return digits > 0 && read_on(reading, EPOCH, sign, place, text);
}

static bool read_directive(struct time_reading *reading, struct place place, struct bytes text)
{
    enum { STEP_LIMIT = 1000 };
    const struct directive *directive = find_directive(place.format + 1);
    if (!directive || ++reading->steps > STEP_LIMIT)
        return false;
    place.format += 1 + strlen(directive->code);
    if (directive->means)
        return read_format(reading, (struct place){directive->means, place.format}, text);
    if (directive->part == OFFSET)
        return read_offset(reading, place, text);
    if (directive->part == EPOCH)
        return read_epoch(reading, directive, place, text);
    if (*directive->code == '.' && !bytes_take_char(&text, '.'))
        return read_format(reading, place, text);
    return (directive->names ? read_name : read_number)(reading, directive, place, text);
}

static bool read_format(struct time_reading *reading, struct place place, struct bytes text)
{
    for (; *place.format; place.format++) {
        if (place.format[0] == '%' && place.format[1] != '%')
            return read_directive(reading, place, text);
        place.format += *place.format == '%';
        size_t before = text.size;
        if (isspace((uint8_t)*place.format)) {
            place.format += strspn(place.format + 1, " \t\n");
            while (take_clock_space(&text) ||
                   (text.size > 0 && isspace((uint8_t)*text.data) && bytes_skip(&text, 1)))
                continue;
        } else if (text.size > 0 &&
                   tolower((uint8_t)*text.data) == tolower((uint8_t)*place.format)) {
            bytes_skip(&text, 1);
        }
        if (text.size == before)
            return false;
    }
    reading->rest = text;
    return !place.after || read_format(reading, (struct place){place.after, NULL}, text);
}

static bool day_by_iso_week(const struct time_reading *reading, int64_t *days)
{
    const int *parts = reading->parts;
    return reading->given[ISO_YEAR] && reading->given[ISO_WEEK] && reading->given[WEEKDAY] &&
           days_from_iso_week((struct iso_week){parts[ISO_YEAR], parts[ISO_WEEK]},
                              (parts[WEEKDAY] + 6) % 7 + 1, days);
}

static bool day_of_reading(const struct time_reading *reading, int64_t *days)
{
    const int *parts = reading->parts;
    const bool *given = reading->given;
    if (given[ISO_YEAR] || given[ISO_WEEK])
        return day_by_iso_week(reading, days);
    struct civil_date date = {parts[YEAR], parts[MONTH], parts[DAY]};
    if (given[SHORT_YEAR])
        date.year = parts[SHORT_YEAR] + (parts[SHORT_YEAR] < 69 ? 2000 : 1900);
    int64_t first = days_from_civil((struct civil_date){date.year, 1, 1});
    if (given[DAY_OF_YEAR]) {
        *days = first + parts[DAY_OF_YEAR] - 1;
    } else if (given[WEEKDAY] && (given[WEEK_FROM_SUNDAY] || given[WEEK_FROM_MONDAY])) {
        int shift = given[WEEK_FROM_MONDAY] ? 6 : 0; /* counts weekdays from the week's first */
        int week = parts[given[WEEK_FROM_MONDAY] ? WEEK_FROM_MONDAY : WEEK_FROM_SUNDAY];
        int into_week = (iso_weekday(first) + shift) % 7;
        *days = first + (parts[WEEKDAY] + shift) % 7 +
                (week == 0 ? -into_week : (7 - into_week) % 7 + 7 * (week - 1));
    } else {
        *days = days_from_civil(date);
        return civil_date_exists(date);
    }
    return true;
}

/* Only the years 1 to 9999, so that milliseconds are not taken for seconds. */
static bool moment_of_epoch(const struct time_reading *reading, struct moment *out)
{
    wide_int nanos = (reading->epoch + reading->parts[NANOS]) * reading->parts[EPOCH];
    wide_int fraction = (nanos % NANOS_PER_SECOND + NANOS_PER_SECOND) % NANOS_PER_SECOND;
    wide_int seconds = (nanos - fraction) / NANOS_PER_SECOND;
    if (seconds < days_from_civil((struct civil_date){1, 1, 1}) * SECONDS_PER_DAY ||
        seconds >= days_from_civil((struct civil_date){10000, 1, 1}) * SECONDS_PER_DAY)
        return false;
    *out = (struct moment){.seconds = (int64_t)seconds + reading->parts[OFFSET],
                           .nanos = (int32_t)fraction,
                           .offset = reading->parts[OFFSET],
                           .has_time = true,
                           .has_offset = true};
    return true;
}

bool parse_moment_as(struct bytes text, const char *format, struct moment *out)
{
    struct time_reading reading = {.parts = {[YEAR] = 1900, [MONTH] = 1, [DAY] = 1}};
    const int *parts = reading.parts;
    const bool *given = reading.given;
    int64_t days = 0;
    if (!read_format(&reading, (struct place){format, NULL}, text) || reading.rest.size > 0 ||
        !day_of_reading(&reading, &days) || parts[SECOND] > 59)
        return false;
    if (given[EPOCH])
        return moment_of_epoch(&reading, out);
    int hour = given[HOUR_OF_12] ? parts[HOUR_OF_12] % 12 + 12 * parts[AFTERNOON] : parts[HOUR];
    *out = (struct moment){
        .seconds = days * SECONDS_PER_DAY + hour * 3600 + parts[MINUTE] * 60 + parts[SECOND],
        .nanos = parts[NANOS],
        .offset = parts[OFFSET],
        .has_time = given[HOUR] || given[HOUR_OF_12] || given[MINUTE] || given[SECOND],
        .has_offset = given[OFFSET]};
    return true;
}

/* --- Writing */

static int64_t part_of(struct moment moment, enum format_part part)
{
    int64_t days = moment_days(moment), second = moment_second_of_day(moment);
    struct civil_date date = civil_from_days(days);
    struct iso_week iso = iso_week_of(days);
    int weekday = iso_weekday(days), ordinal = day_of_year(days);
    const int64_t parts[PARTS] = {[YEAR] = date.year,
                                  [SHORT_YEAR] = (date.year % 100 + 100) % 100,
                                  [MONTH] = date.month,
                                  [DAY] = date.day,
                                  [DAY_OF_YEAR] = ordinal,
                                  [HOUR] = second / 3600,
                                  [HOUR_OF_12] = (second / 3600 + 11) % 12 + 1,
                                  [AFTERNOON] = second / 3600 >= 12,
                                  [MINUTE] = second / 60 % 60,
                                  [SECOND] = second % 60,
                                  [NANOS] = moment.nanos / 1000,
                                  [WEEKDAY] = weekday,
                                  [WEEK_FROM_SUNDAY] = (ordinal + 6 - weekday % 7) / 7,
                                  [WEEK_FROM_MONDAY] = (ordinal + 7 - weekday) / 7,
                                  [ISO_YEAR] = iso.year,
                                  [ISO_WEEK] = iso.week};
    return parts[part];
}

/* As many groups of three digits as it takes. */
static void write_fraction(struct buffer *out, int32_t nanos)
{
    buffer_puts(out, nanos ? "." : "");
    for (; nanos > 0; nanos = nanos % 1000000 * 1000)
        buffer_printf(out, "%03d", nanos / 1000000);
}

static void write_directive(struct buffer *out, struct moment moment,
                            const struct directive *directive)
{
    char code = *directive->code;
    long long value = part_of(moment, directive->part);
    int minutes = abs(moment.offset) / 60;
    if (directive->means) {
        format_moment_as(out, moment, directive->means);
    } else if (directive->part == OFFSET || (directive->part == ZONE_NAME && moment.offset != 0)) {
        if (moment.has_offset)
            buffer_printf(out, "%c%02d%s%02d", moment.offset < 0 ? '-' : '+', minutes / 60,
                          code == 'z' ? "" : ":", minutes % 60);
    } else if (directive->names) {
        const char *name = directive->names[value - directive->least];
        if (directive->part != ZONE_NAME || moment.has_offset)
            buffer_append(out, name, directive->width ? (size_t)directive->width : strlen(name));
    } else if (directive->part == EPOCH) {
        format_wide(out, (moment.seconds - moment.offset) * power_of_ten(directive->width) +
                             moment.nanos / power_of_ten(9 - directive->width));
    } else if (code == '.') {
        write_fraction(out, moment.nanos);
    } else {
        buffer_printf(out, code == 'e' ? "%*lld" : "%0*lld", directive->width,
                      code == 'w' ? value % 7 : value);
    }
}

void format_moment_as(struct buffer *out, struct moment moment, const char *format)
{
    while (*format) {
        const struct directive *directive = *format == '%' ? find_directive(format + 1) : NULL;
        if (directive)
            write_directive(out, moment, directive);
        else
            buffer_putc(out, *format);
        format += 1 + (directive ? strlen(directive->code) : format[0] == '%' && format[1] == '%');
    }
}
