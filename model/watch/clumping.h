/* Rows are seldom independent: a day's temperatures are all alike, and so are its delays. Such a
 * column varies between partitions as a far smaller sample would. */
#pragma once

#include "model/watch/baseline.h"

/* How many independent values the column's sample is worth. `earlier` is as in struct track. */
double clumping_discount(const struct baseline *baseline,
                         const struct column_measures *const *earlier,
                         const struct column_measures *column);
