/* The conversions behind a column's cast, SQL's CAST and an expression's own changes of type. */
#pragma once

#include "engine/expr/clock.h"
#include "engine/expr/value.h"

enum convert_style {
    CONVERT_COLUMN,     /* dataframely's cast */
    CONVERT_LENIENT,    /* pandas' cast: as written, but for Booleans and NaN */
    CONVERT_WRITTEN,    /* SQL's CAST: text may be any ISO form, and have spaces around it */
    CONVERT_IMPLICIT,   /* as written, and a time gains or loses its zone on that zone's clock */
    CONVERT_TO_COMPARE, /* implicit, and a value out of range becomes one beyond all others */
};

/* A double holds every power of ten up to this exponent, and every integer up to this size. */
enum { EXACT_TENS = 22 };
#define EXACT_DIGITS (INT64_C(1) << 53)

/* Immutable. */
struct conversion {
    const struct type *from, *to;
    enum convert_style style;
    bool keeps_whole;   /* a float with a fraction is no integer */
    const char *format; /* strptime's; optional */
    struct clock from_clock, to_clock;
    wide_int least, greatest;           /* of an integer or Decimal `to` */
    const struct value_set *categories; /* of an Enum `to` */
    /* One flat value; false if it cannot be converted. Text is returned, or else left in `text`. */
    bool (*convert)(const struct conversion *how, union value in, union value *out,
                    struct buffer *text);
    const struct conversion *inner; /* for a list's element, or for each field of a struct `to` */
};

/* Sets `convert` from the two types; NULL if no value can be converted. */
void conversion_choose(struct conversion *how);

/* Completes `*how` from its first four members, which it borrows. */
DQ_CHECKED dq_status conversion_prepare(struct arena *arena, struct conversion *how,
                                        struct dq_error *err);

/* Whether every value converts. */
bool conversion_is_total(const struct conversion *how);

/* Rows that cannot be converted are null and `unreadable` in `*out`, and no others. `scratch` is
 * any buffer. */
DQ_CHECKED dq_status conversion_run(const struct conversion *how, struct arena *arena,
                                    struct buffer *scratch, const struct vector *in,
                                    struct vector *out, struct dq_error *err);

/* The type that a number has as it is written: Int64, Integer, Decimal or, past those, Float64. */
bool read_number(struct bytes text, struct type *type, union value *out);

/* The Date, Time, Datetime or Duration that `text` spells, in a type of the kind of `like`. */
bool read_temporal(struct bytes text, const struct type *like, struct type *type, int64_t *out);
