/* Dates, times and durations. */
#include "engine/formats/cells/spelling.h"

static bool take_one_of(struct bytes *text, const char *characters)
{
    return text->size > 0 && *text->data && strchr(characters, *text->data) && bytes_skip(text, 1);
}

static bool skip_spaces(struct bytes *text)
{
    size_t before = text->size;
    while (take_clock_space(text))
        continue;
    return text->size < before;
}

struct digits {
    int64_t value;
    int count;
};

static struct digits take_digits(struct bytes *text, int most)
{
    struct digits digits = {0};
    for (; digits.count < most && text->size > 0 && *text->data >= '0' && *text->data <= '9';
         digits.count++) {
        digits.value = digits.value * 10 + (*text->data - '0');
        bytes_skip(text, 1);
    }
    return digits;
}

static struct bytes next_word(struct bytes text)
{
    size_t size = 0;
    while (size < text.size && (text.data[size] | 0x20) >= 'a' && (text.data[size] | 0x20) <= 'z')
        size++;
    return (struct bytes){text.data, size};
}

static bool take_word(struct bytes *text, const char *word)
{
    struct bytes found = next_word(*text);
    return spelling_is(found, word) && bytes_skip(text, found.size);
}

/* One of `names`, or three or more of its first letters. Returns its number from 1, or 0. */
static int take_name(struct bytes *text, const char *const *names, size_t count)
{
    struct bytes word = next_word(*text);
    for (size_t i = 0; i < count && word.size >= 3; i++) {
        size_t same = 0;
        while (same < word.size && (word.data[same] | 0x20) == names[i][same])
            same++;
        if (same == word.size && bytes_skip(text, same))
            return (int)i + 1;
    }
    return 0;
}

/* The digits after a decimal mark, if there is one, in billionths. */
static bool take_fraction(struct bytes *text, int64_t *nanos)
{
    *nanos = 0;
    if (!take_one_of(text, ".,"))
        return true;
    struct digits fraction = take_digits(text, 9);
    *nanos = fraction.value * (int64_t)power_of_ten(9 - fraction.count);
    take_digits(text, 9);
    return fraction.count > 0;
}

/* H:MM[:SS[.F]], with any number of hours. */
static bool take_elapsed(struct bytes *text, int64_t *nanos)
{
    struct clock_reading clock;
    bool sound = take_clock(text, &clock) && clock.parts > 1 && clock.is_padded;
    *nanos = clock.seconds * NANOS_PER_SECOND + clock.nanos;
    return sound;
}

/* HHMMSS[.F], as ISO 8601's basic form has it. */
static bool take_compact_clock(struct bytes *text, int64_t *nanos)
{
    struct digits all = take_digits(text, 6);
    int64_t minutes = all.value / 100 % 100, seconds = all.value % 100, fraction = 0;
    bool sound = all.count == 6 && minutes < 60 && seconds < 60 && take_fraction(text, &fraction);
    *nanos = (all.value / 10000 * 3600 + minutes * 60 + seconds) * NANOS_PER_SECOND + fraction;
    return sound && *nanos < SECONDS_PER_DAY * NANOS_PER_SECOND;
}

/* `letter` is "Aa" or "Pp", for AM or a.m. and PM or p.m. */
static bool take_half_of_day(struct bytes *text, const char *letter)
{
    struct bytes rest = *text;
    if (!take_one_of(&rest, letter))
        return false;
    bool dotted = take_one_of(&rest, ".");
    if (!take_word(&rest, "m") || (dotted && !take_one_of(&rest, ".")))
        return false;
    *text = rest;
    return true;
}

static bool take_time_of_day(struct bytes *text, int64_t *nanos)
{
    const int64_t hour = 3600 * NANOS_PER_SECOND;
    if (!take_elapsed(text, nanos))
        return false;
    skip_spaces(text);
    bool afternoon = take_half_of_day(text, "Pp");
    if (!afternoon && !take_half_of_day(text, "Aa"))
        return *nanos < 24 * hour;
    bool on_the_dial = *nanos >= hour && *nanos < 13 * hour;
    *nanos = *nanos % (12 * hour) + (afternoon ? 12 * hour : 0);
    return on_the_dial;
}

bool spelling_time_of_day(struct bytes text, int64_t *nanos)
{
    return take_time_of_day(&text, nanos) && text.size == 0;
}

static bool take_utc(struct bytes *text)
{
    skip_spaces(text);
    return take_word(text, "z") || take_word(text, "utc") || take_word(text, "gmt");
}

/* Z, UTC, +01, +0100, +01:00, GMT+1 or +0000 UTC. A name such as CST has several meanings. */
static bool take_offset(struct bytes *text, struct moment *moment)
{
    moment->has_offset = take_utc(text);
    bool negative = take_one_of(text, "-");
    if (!negative && !take_one_of(text, "+"))
        return true;
    struct digits hours = take_digits(text, 2);
    bool has_minutes = take_one_of(text, ":");
    struct digits minutes = take_digits(text, 2);
    moment->has_offset = true;
    moment->offset = (int32_t)(hours.value * 3600 + minutes.value * 60) * (negative ? -1 : 1);
    if (moment->offset == 0)
        take_utc(text);
    return hours.count > 0 && hours.value < 24 && minutes.value < 60 &&
           (minutes.count == 2 || (minutes.count == 0 && !has_minutes));
}

/* One of a date's three parts. A month's name has a `count` of 0. */
static bool take_date_part(struct bytes *text, struct digits *part)
{
    *part = take_digits(text, 4);
    if (part->count == 0)
        return (part->value = take_name(text, month_names, MONTHS_PER_YEAR)) > 0;
    if (part->count <= 2 && !take_word(text, "st") && !take_word(text, "nd") &&
        !take_word(text, "rd"))
        take_word(text, "th");
    return part->count != 3;
}

/* What stands between two parts: its mark, a space if it is only spaces, or 0. */
static char take_date_mark(struct bytes *text)
{
    const char *start = text->data;
    bool marked = take_one_of(text, "-/.,");
    bool spaced = skip_spaces(text);
    return (char)(marked ? *start : spaced ? ' ' : 0);
}

struct written_date {
    struct digits year, month, day;
};

static bool take_written_date(struct bytes *text, enum convention convention,
                              struct written_date *out)
{
    struct digits a = {0}, b = {0}, c = {0};
    if (!take_date_part(text, &a))
        return false;
    char mark = take_date_mark(text);
    if (a.count == 4 && !mark) {
        *out = (struct written_date){.year = a, .month = take_digits(text, 2)};
        out->day = take_digits(text, 2);
        return out->day.count == 2;
    }
    if (!take_date_part(text, &b))
        return false;
    char second_mark = take_date_mark(text);
    if (!take_date_part(text, &c))
        return false;
    bool named = a.count == 0 || b.count == 0;
    if (a.count == 4)
        *out = (struct written_date){.year = a, .month = b, .day = c};
    else if (named ? a.count == 0 : convention == CONVENTION_OTHER)
        *out = (struct written_date){.month = a, .day = b, .year = c};
    else
        *out = (struct written_date){.day = a, .month = b, .year = c};
    if (named)
        return true;
    /* 24-03-13 may as well start with its year. */
    return mark == second_mark &&
           (mark == '/' || mark == '.' || (mark == '-' && out->year.count == 4));
}

static bool take_date(struct bytes *text, enum convention convention, struct spelled_moment *out)
{
    enum { FIRST_SHORT_YEAR = 1969 }; /* as in POSIX */
    if (take_name(text, weekday_names, DAYS_PER_WEEK))
        take_date_mark(text);
    struct written_date written;
    if (!take_written_date(text, convention, &written) || written.year.count < 2 ||
        written.month.count > 2 || written.day.count == 0 || written.day.count > 2)
        return false;
    struct civil_date date = {written.year.value, (int)written.month.value, (int)written.day.value};
    out->short_year = written.year.count == 2;
    if (out->short_year)
        date.year += date.year + 1900 >= FIRST_SHORT_YEAR ? 1900 : 2000;
    if (!civil_date_exists(date))
        return false;
    out->moment.seconds = days_from_civil(date) * SECONDS_PER_DAY;
    return true;
}

bool spelling_moment(struct bytes text, enum convention convention, struct spelled_moment *out)
{
    out->short_year = false;
    if (parse_moment(text, &out->moment))
        return true;
    out->moment = (struct moment){0};
    if (!take_date(&text, convention, out))
        return false;
    if (text.size == 0)
        return true;
    bool marked = take_one_of(&text, "Tt,");
    if (!skip_spaces(&text) && !marked)
        return false;
    int64_t nanos = 0;
    bool compact = text.size > 0 && !memchr(text.data, ':', DQ_MIN(text.size, 3));
    if (!(compact ? take_compact_clock(&text, &nanos) : take_time_of_day(&text, &nanos)))
        return false;
    out->moment.has_time = true;
    out->moment.seconds += nanos / NANOS_PER_SECOND;
    out->moment.nanos = (int32_t)(nanos % NANOS_PER_SECOND);
    return take_offset(&text, &out->moment) && text.size == 0;
}

enum convention date_convention(struct bytes text)
{
    struct bytes year = text;
    if (take_digits(&year, 4).count == 4)
        return CONVENTION_NONE;
    struct spelled_moment usual, other;
    bool day_first = spelling_moment(text, CONVENTION_USUAL, &usual);
    bool month_first = spelling_moment(text, CONVENTION_OTHER, &other);
    if (day_first && month_first && usual.moment.seconds == other.moment.seconds)
        return CONVENTION_NONE;
    return (day_first ? CONVENTION_USUAL : 0) | (month_first ? CONVENTION_OTHER : 0);
}

/* After the P of PnWnDTnHnMn.nS. Years and months have no fixed length. */
static bool take_iso_duration(struct bytes *text, wide_int *nanos)
{
    static const struct {
        const char *letter;
        int64_t seconds;
    } units[] = {
        {"W", 7 * SECONDS_PER_DAY}, {"D", SECONDS_PER_DAY}, {"H", 3600}, {"M", 60}, {"S", 1}};
    bool in_time = false, any = false;
    for (size_t i = 0; i < DQ_COUNT(units); i++) {
        bool of_time = units[i].seconds < SECONDS_PER_DAY;
        in_time |= of_time && take_one_of(text, "T");
        struct bytes rest = *text;
        int sign = take_one_of(&rest, "-") ? -1 : 1; /* pandas writes P-1DT23H */
        struct digits count = take_digits(&rest, 15);
        int64_t fraction = 0;
        if (in_time == of_time && count.count > 0 && take_fraction(&rest, &fraction) &&
            take_one_of(&rest, units[i].letter)) {
            *nanos +=
                ((wide_int)count.value * NANOS_PER_SECOND + fraction) * units[i].seconds * sign;
            *text = rest;
            any = true;
        }
    }
    return any;
}

/* 26:03:04, or as pandas and Python write it: -1 days +02:03:04, where only the days are
 * negative. Two parts alone could be hours and minutes or minutes and seconds. */
static bool take_days_and_clock(struct bytes *text, int sign, wide_int *nanos)
{
    struct bytes rest = *text;
    struct digits days = take_digits(&rest, 15);
    skip_spaces(&rest);
    if (days.count > 0 && (take_word(&rest, "days") || take_word(&rest, "day"))) {
        *nanos = (wide_int)sign * days.value * SECONDS_PER_DAY * NANOS_PER_SECOND;
        take_date_mark(&rest);
        sign = take_one_of(&rest, "-") ? -1 : 1;
        take_one_of(&rest, "+");
        *text = rest;
        if (text->size == 0)
            return true;
    }
    int64_t clock = 0;
    if (text->size < strlen("0:00:00") ||
        memchr(text->data, ':', text->size) == memrchr(text->data, ':', text->size) ||
        !take_elapsed(text, &clock))
        return false;
    *nanos += (wide_int)sign * clock;
    return true;
}

/* polars prints 1d 2h 3µs, and reads 1d2h3us. */
static bool parse_spaced_duration(struct bytes text, wide_int *nanos)
{
    char packed[96];
    size_t size = 0;
    while (text.size > 0 && size < sizeof packed) {
        bool micro = text.size >= 2 && memcmp(text.data, "\u00B5", 2) == 0;
        packed[size++] = micro ? 'u' : *text.data;
        bytes_skip(&text, micro ? 2 : 1);
        if (packed[size - 1] >= 'a' && skip_spaces(&text) && packed[0] == '-')
            take_one_of(&text, "-");
    }
    return text.size == 0 && parse_duration((struct bytes){packed, size}, nanos);
}

bool spelling_duration(struct bytes text, wide_int *nanos)
{
    if (parse_spaced_duration(text, nanos))
        return true;
    *nanos = 0;
    int sign = take_one_of(&text, "-") ? -1 : 1;
    if (!take_one_of(&text, "P"))
        return take_days_and_clock(&text, sign, nanos) && text.size == 0;
    bool sound = take_iso_duration(&text, nanos) && text.size == 0;
    *nanos *= sign;
    return sound;
}
