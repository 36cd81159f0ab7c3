/* Numbers to and from text, in their one strict spelling: no spaces, no thousands marks. */
#pragma once

#include "model/base/buffer.h"

__extension__ typedef __int128 wide_int;
__extension__ typedef unsigned __int128 wide_uint;

enum { DECIMAL_MAX_PRECISION = 38 };

/* 10^exponent, for 0 to 38. */
wide_int power_of_ten(int exponent);

/* An optional sign and digits. False if it is anything else or does not fit. */
bool parse_int64(struct bytes text, int64_t *out);
bool parse_wide(struct bytes text, wide_int *out);

/* Also ".5", "5.", exponents, and inf, infinity and nan in any case. Correctly rounded. */
bool parse_double(struct bytes text, double *out);

/* A number, perhaps with an exponent, times 10^scale and rounded half to even. `*exact` (optional)
 * tells whether nothing was rounded away. False past 38 digits. */
bool parse_decimal(struct bytes text, int scale, wide_int *out, bool *exact);

void format_wide(struct buffer *out, wide_int value);
void format_decimal(struct buffer *out, wide_int digits, int scale);

/* The shortest text that reads back the same, as Python prints it: 2.0, 1e+16, inf, nan. */
void format_double(struct buffer *out, double value);
void format_float(struct buffer *out, float value);

/* With commas: 14,605. */
struct count_text {
    char text[28];
};
struct count_text format_count(int64_t count);

/* "96.4%", and never a round 0% or 100% that is not exact: a tiny share is `under` "0.1%". */
struct count_text format_percent(double share, const char *under);

/* "1 anomaly", "2,300 anomalies". */
void format_counted(struct buffer *out, int64_t count, const char *one, const char *many);
