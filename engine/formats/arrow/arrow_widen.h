/* From values as Arrow and Parquet store them to those of a vector. */
#pragma once

#include "model/schema/type.h"

/* Widens `count` unaligned values of the C type `stored`. */
#define WIDEN(stored, from, count, out)                                                            \
    for (size_t i_ = 0; i_ < (count); i_++) {                                                      \
        stored value_;                                                                             \
        memcpy(&value_, (from) + i_ * sizeof value_, sizeof value_);                               \
        (out)[i_] = value_;                                                                        \
    }

/* Floats of 2, 4 or 8 bytes. */
void widen_reals(const char *from, size_t width, size_t count, double *out);

/* Refuses text that is not UTF-8. */
DQ_CHECKED dq_status check_texts(const struct bytes *texts, size_t count, struct dq_error *err);

/* Multiplies each value by `factor`. One that is then no value of `type` is an error. */
DQ_CHECKED dq_status scale_integers(int64_t *values, size_t count, int64_t factor,
                                    const struct type *type, struct dq_error *err);

/* Refuses a Decimal's value of more than 38 digits. */
DQ_CHECKED dq_status check_decimals(const wide_int *values, size_t count, struct dq_error *err);

#define DECIMAL_TOO_LONG "a decimal has more than 38 digits"

/* Makes each of the `count` bits from bit `first` on, least significant first, a byte. */
void bits_to_mask(const void *bits, size_t first, size_t count, uint8_t *mask);
