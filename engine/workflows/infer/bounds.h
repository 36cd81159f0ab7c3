/* From a number that each partition had to the bounds that later ones should keep. */
#pragma once

#include "engine/workflows/infer/learn.h"

struct series {
    double items[LEARN_MOST]; /* in partition order */
    size_t count;
};

/* Leaves out what is not finite. */
void series_add(struct series *series, double value);

double series_median(const struct series *series);

/* The least and the greatest that are left without the outermost tenth on each side. */
void series_trimmed(const struct series *series, double *least, double *greatest);

/* Whether it goes one way from partition to partition, as an id or the day of the month does. */
bool series_is_monotone(const struct series *series);

struct bounds {
    double least, greatest; /* as seen */
    double low, high;
};

/* A margin grows with how much the series varies, and with how short it is. A trend is taken to go
 * on for as long again. The series is not empty. */
struct bounds bounds_around(const struct series *series);

/* The same for a size. Its lower margin is a factor, so that it does not reach zero. */
struct bounds bounds_around_size(const struct series *series);

/* Makes each margin at least `margin`. */
void bounds_widen(struct bounds *bounds, double margin);

/* Moves both bounds outward to round numbers, which are whole if `is_whole`. */
void bounds_round(struct bounds *bounds, bool is_whole);

/* A rounded bound, owned by the caller; NULL if memory runs out. */
json_t *bound_to_json(double bound);

/* For people: 4,983 or 0.1275. */
struct amount_text {
    char text[32];
};
struct amount_text amount_text(double amount);
