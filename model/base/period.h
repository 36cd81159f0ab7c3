/* Lengths of time as people write them. */
#pragma once

#include "model/base/calendar.h"

struct period {
    int64_t months;
    wide_int nanos;
    bool in_weeks;
};

/* polars' spelling (1d12h, 3mo), SQL's (2 days 3 hours), or a unit alone (month). */
bool parse_period(struct bytes text, struct period *out);
