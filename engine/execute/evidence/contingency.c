#include "engine/execute/evidence/contingency.h"

#include <math.h>

bool contingency_rate_exceeds(struct contingency table, double failing_weight,
                              double passing_weight, double ratio)
{
    double inside = table.failing_in * failing_weight + table.passing_in * passing_weight;
    double outside = table.failing_out * failing_weight + table.passing_out * passing_weight;
    return outside > 0 && table.failing_in * outside >= ratio * table.failing_out * inside;
}

static double n_log_n(double n)
{
    return n > 0 ? n * log(n) : 0;
}

double contingency_g(struct contingency table)
{
    double a = table.failing_in, b = table.failing_out, c = table.passing_in, d = table.passing_out;
    double cells = n_log_n(a) + n_log_n(b) + n_log_n(c) + n_log_n(d);
    double margins = n_log_n(a + b) + n_log_n(c + d) + n_log_n(a + c) + n_log_n(b + d);
    return 2 * (cells - margins + n_log_n(a + b + c + d));
}

static double log_factorial(double n)
{
    int sign = 0;
    return lgamma_r(n + 1, &sign);
}

static double log_choose(double n, double k)
{
    return log_factorial(n) - log_factorial(k) - log_factorial(n - k);
}

double contingency_fisher(struct contingency table)
{
    double failing = table.failing_in + table.failing_out,
           passing = table.passing_in + table.passing_out;
    double inside = table.failing_in + table.passing_in, chance = 0;
    for (int k = (int)table.failing_in; k <= failing && k <= inside; k++)
        chance += exp(log_choose(failing, k) + log_choose(passing, inside - k) -
                      log_choose(failing + passing, inside));
    return chance;
}
