/* Dates, times and durations to and from ISO 8601 text. No time zone rules: model/base/zone.h. */
#pragma once

#include "model/base/number.h"

enum time_unit { UNIT_ANY, UNIT_SECOND, UNIT_MILLI, UNIT_MICRO, UNIT_NANO };

enum { SECONDS_PER_HOUR = 3600, DAYS_PER_WEEK = 7, MONTHS_PER_YEAR = 12 };

/* In English and lower case, from January and from Monday. */
extern const char *const month_names[MONTHS_PER_YEAR];
extern const char *const weekday_names[DAYS_PER_WEEK];

#define SECONDS_PER_DAY INT64_C(86400)
#define NANOS_PER_SECOND INT64_C(1000000000)
#define NANOS_PER_DAY (SECONDS_PER_DAY * NANOS_PER_SECOND)

/* UNIT_ANY counts as microseconds, the libraries' default. */
int64_t ticks_per_second(enum time_unit unit);

static inline int64_t floor_divide(int64_t a, int64_t positive)
{
    return a / positive - (a % positive < 0);
}

struct civil_date {
    int64_t year;
    int month, day; /* from 1 */
};

bool civil_date_exists(struct civil_date date);
int64_t days_from_civil(struct civil_date date); /* since 1970-01-01 */
struct civil_date civil_from_days(int64_t days);

int iso_weekday(int64_t days); /* Monday is 1 */
int day_of_year(int64_t days); /* from 1 */

struct iso_week {
    int64_t year;
    int week;
};
struct iso_week iso_week_of(int64_t days);

/* The day `weekday` of that week. False if the year has no such week. */
bool days_from_iso_week(struct iso_week week, int weekday, int64_t *days);

struct clock_reading {
    int64_t seconds;
    int32_t nanos;
    int parts, hour_digits;
    bool is_padded; /* its minutes and seconds have two digits */
};

/* Moves past H[:M[:S[.F]]], with up to six digits of hours. Digits past nanoseconds drop. */
bool take_clock(struct bytes *text, struct clock_reading *out);

/* Moves past a space, or one of the no-break spaces that locales put before AM and PM. */
bool take_clock_space(struct bytes *text);

/* A date and a time of day as written. */
struct moment {
    int64_t seconds; /* since 1970-01-01T00:00 on the written clock: `offset` is not applied */
    int32_t nanos;
    int32_t offset; /* seconds east of UTC */
    bool has_time, has_offset;
};

/* Y-M-D, then perhaps T or a space, H[:M[:S[.F]]], and Z or an offset (+01, +0100, +01:00). */
bool parse_moment(struct bytes text, struct moment *out);

/* H:M[:S[.F]] as nanoseconds since midnight. */
bool parse_time_of_day(struct bytes text, int64_t *nanos);

/* polars' spelling of a fixed length, such as -1d12h or 1500ms (w d h m s ms us ns). */
bool parse_duration(struct bytes text, wide_int *nanos);

/* Floors to the unit. False if the ticks do not fit 64 bits. */
bool ticks_from_seconds(int64_t seconds, int32_t nanos, enum time_unit unit, int64_t *ticks);

void format_date(struct buffer *out, int64_t days);
void format_time_of_day(struct buffer *out, int64_t nanos);
void format_duration(struct buffer *out, int64_t ticks, enum time_unit unit);

/* 2026-12-01T04:02:11, a fraction if there is one, and Z if `utc`. */
void format_datetime(struct buffer *out, int64_t ticks, enum time_unit unit, bool utc);
