/* What Arrow's types mean here, whether they come in a frame or in a Parquet footer. Where Arrow
 * has more types than polars, the choice is the one that polars makes. */
#pragma once

#include "engine/batch/source.h"

#define MILLIS_PER_DAY (SECONDS_PER_DAY * 1000)

/* Keys of a field's or a schema's metadata. */
#define POLARS_ENUM_KEY "_PL_ENUM_VALUES2"
#define POLARS_CATEGORICAL_KEY "_PL_CATEGORICAL2"
#define PANDAS_KEY "pandas"

/* A copy of a name. It must be UTF-8 without NUL. */
DQ_CHECKED dq_status arrow_copy_name(struct arena *arena, struct bytes name, const char **out,
                                     struct dq_error *err);

/* A Datetime or a Duration. Seconds become milliseconds, an empty `zone` is none, and an offset of
 * whole hours takes its tzdata name. */
DQ_CHECKED dq_status arrow_clock_type(struct arena *arena, enum type_id id, enum time_unit unit,
                                      struct bytes zone, struct type *out, struct dq_error *err);

/* A Decimal of at most 38 digits: a wider one is readable for as long as its values fit. */
DQ_CHECKED dq_status arrow_decimal_type(int64_t precision, int64_t scale, struct type *out,
                                        struct dq_error *err);

/* Whether a key is POLARS_ENUM_KEY, or what it was called in older versions. */
bool arrow_is_enum_key(struct bytes key);

/* Dictionary-encoded text: an Enum of `enum_values`, which are spelled as under POLARS_ENUM_KEY, or
 * a Categorical if their `data` is NULL. */
DQ_CHECKED dq_status arrow_dictionary_type(struct arena *arena, struct bytes enum_values,
                                           struct type *out, struct dq_error *err);

/* An Enum's categories, as they are spelled under POLARS_ENUM_KEY. */
void arrow_write_enum_values(struct buffer *out, const struct type *type);

/* The integer type of that many bits; TYPE_ANY if there is none. */
enum type_id arrow_integer_type(int64_t bits, bool is_signed);

/* Refuses a repeated name, and sets `is_index` from the text under PANDAS_KEY, which may be empty.
 */
DQ_CHECKED dq_status arrow_finish_columns(struct source *source, struct bytes pandas,
                                          struct dq_error *err);

/* The bits of a Float16 that holds `value`. */
uint16_t half_from_double(double value);
