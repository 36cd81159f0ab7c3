/* Changing a column's type, by dataframely's rules. */
#pragma once

#include "engine/batch/vector.h"

/* Whether any value of `from` can become a `to`. */
bool cast_is_possible(const struct type *from, const struct type *to);

/* `to` is concrete and outlives `*out`; `format` (strptime, optional) reads text as a time. A value
 * that cannot be cast becomes null and `unreadable`, as does every value of an impossible cast.
 * Rows that were unreadable stay so. */
DQ_CHECKED dq_status cast_vector(struct arena *arena, const struct vector *vector,
                                 const struct type *to, const char *format, struct vector *out,
                                 struct dq_error *err);

/* The same by pandas' rules: text may be padded or in any ISO form, and is never a Boolean;
 * NaN becomes null without being `unreadable`.
 * With `keeps_whole`, a fraction cannot become an integer. */
DQ_CHECKED dq_status cast_vector_leniently(struct arena *arena, const struct vector *vector,
                                           const struct type *to, const char *format,
                                           bool keeps_whole, struct vector *out,
                                           struct dq_error *err);

/* Treats the values of `vector` where `fits` is FALSE as having failed a cast. */
DQ_CHECKED dq_status cast_fail_rows(struct arena *arena, const struct vector *fits,
                                    struct vector *vector, struct dq_error *err);

/* A JSON value, `length` times. One that is no `to` is an error that says what was expected. */
DQ_CHECKED dq_status cast_constant(struct arena *arena, const json_t *value, const struct type *to,
                                   size_t length, struct vector *out, struct dq_error *err);

/* Reads all of `text` as Python's strptime would, whatever the locale. */
bool parse_moment_as(struct bytes text, const char *format, struct moment *out);
