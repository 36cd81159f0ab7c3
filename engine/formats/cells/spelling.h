/* Numbers, times and truth values as people and their programs write them. */
#pragma once

#include "model/base/calendar.h"

/* 1.250 and 03/04/2024 each have two readings, and a column follows one. */
enum convention {
    CONVENTION_NONE,
    CONVENTION_USUAL, /* a decimal point; the day before the month */
    CONVENTION_OTHER, /* a decimal comma; the month before the day */
    CONVENTION_EITHER = CONVENTION_USUAL | CONVENTION_OTHER,
};

/* Without spaces, no-break spaces and tabs at its ends. */
struct bytes spelling_trim(struct bytes text);

/* Every function below takes trimmed text. */

/* `word` is in lower case, and `text` in any. */
bool spelling_is(struct bytes text, const char *word);

/* Nothing, NA, N/A, null or \N. */
bool spelling_is_null(struct bytes text);

bool spelling_boolean(struct bytes text, bool *out);

struct plain_number {
    struct bytes text; /* in `space`, or the text that was given */
    bool had_groups;
    char space[96];
};

/* Rewrites a number for model/base/number.h: no thousands marks, a point and an ASCII minus. False
 * if its marks do not follow the convention; true does not promise that it is a number. */
bool spelling_number(struct bytes text, enum convention convention, struct plain_number *out);

struct spelled_moment {
    struct moment moment;
    bool short_year;
};

/* A date, perhaps with a time and an offset. */
bool spelling_moment(struct bytes text, enum convention convention, struct spelled_moment *out);
bool spelling_time_of_day(struct bytes text, int64_t *nanos);
bool spelling_duration(struct bytes text, wide_int *nanos);

/* The convention that a value needs: NONE if both read it alike or neither reads it, and EITHER
 * if they read it differently. */
enum convention number_convention(struct bytes text);
enum convention date_convention(struct bytes text);
