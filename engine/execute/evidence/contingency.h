/* Sampled rows that fail and pass a rule, inside and outside a candidate segment. */
#pragma once

#include <stdbool.h>

struct contingency {
    double failing_in, failing_out, passing_in, passing_out;
};

/* Whether rows inside fail at least `ratio` times as often as rows outside, when each sampled row
 * stands for its side's weight in rows. */
bool contingency_rate_exceeds(struct contingency table, double failing_weight,
                              double passing_weight, double ratio);

/* The G statistic: how far the table is from independence. */
double contingency_g(struct contingency table);

/* Fisher's exact test, one-sided: the chance of so many failing rows inside, or more. */
double contingency_fisher(struct contingency table);
