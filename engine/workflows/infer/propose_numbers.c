/* The checks that are bounds: on rows, on nulls, and on a number's range and scale. */
#include <inttypes.h>
#include <math.h>

#include "engine/workflows/infer/key_guess.h"
#include "engine/workflows/infer/study.h"

enum {
    /* Positions among the quantiles, on each side of the median. */
    NEAR_MIDDLE = 1,
    AROUND_MIDDLE = 3,
    FEWEST_VALUES = 3,   /* that have a median worth the name */
    TELLING_VALUES = 10, /* that a small partition of a large table needs for that */
    SPREAD_VALUES = 20
};

static const char *seen_from(struct study *study, const char *subject, const struct bounds *bounds)
{
    return arena_printf(&study->arena, "%s from %s to %s", subject, amount_text(bounds->least).text,
                        amount_text(bounds->greatest).text);
}

dq_status propose_rows(struct study *study)
{
    struct series rows = {0};
    struct witnesses witnesses = {0};
    for (size_t i = 0; i < study->n_partitions; i++) {
        if (study->partitions[i].is_left_out)
            continue;
        series_add(&rows, (double)study->partitions[i].rows);
        witnesses_add(&witnesses, &study->partitions[i]);
    }
    struct bounds bounds = bounds_around_size(&rows);
    bounds.low = fmin(bounds.low, 0.8 * bounds.least);
    bounds.high = fmax(bounds.high, 1.25 * bounds.greatest);
    bounds_round(&bounds, true);
    const char *evidence = seen_from(study, "Rows were", &bounds);
    if (bounds.least > 0)
        DQ_TRY(propose(study, NULL, "min_rows",
                       json_pack("{ss so}", "rule", "min_rows", "min_rows",
                                 bound_to_json(fmax(bounds.low, 1))),
                       &witnesses, evidence));
    if (bounds.greatest == 0)
        return DQ_OK;
    return propose(study, NULL, "max_rows",
                   json_pack("{ss so}", "rule", "max_rows", "max_rows", bound_to_json(bounds.high)),
                   &witnesses, evidence);
}

dq_status propose_nulls(struct study *study, const struct studied_column *column)
{
    struct series shares = {0}, rows = {0};
    struct witnesses witnesses = {0};
    int64_t total = 0;
    for (size_t i = 0; i < column->n_facts; i++) {
        const struct column_facts *facts = &column->facts[i];
        if (facts->partition->rows == 0)
            continue;
        series_add(&shares, 100 * (double)facts->nulls / (double)facts->partition->rows);
        series_add(&rows, (double)facts->partition->rows);
        witnesses_add(&witnesses, facts->partition);
        total += facts->partition->rows;
    }
    if (witnesses.count < LEARN_FEWEST || (column->declared && !column->declared->nullable) ||
        study_has_check(study, column, "value_not_null"))
        return DQ_OK;
    struct bounds bounds = bounds_around(&shares);
    if (bounds.greatest == 0)
        return propose(
            study, column, "nulls", json_pack("{ss}", "rule", "value_not_null"), &witnesses,
            arena_printf(&study->arena, "No null among %s rows", format_count(total).text));
    bounds_widen(&bounds,
                 fmin(bounds.greatest, 100 - bounds.greatest) / 2 + 1 + 100 / series_median(&rows));
    bounds_round(&bounds, true);
    if (bounds.high >= 100)
        return DQ_OK;
    return propose(study, column, "nulls",
                   json_pack("{ss so}", "rule", "max_null_percentage", "max_percentage",
                             bound_to_json(bounds.high)),
                   &witnesses,
                   arena_printf(&study->arena, "At most %.3g%% were null", bounds.greatest));
}

/* NaN is above every number, so a column that may hold it is bounded without those rows. Takes over
 * `check`. */
static json_t *sparing_nan(const struct studied_column *column, json_t *check)
{
    bool may_hold_nan = false;
    for (size_t i = 0; type_is_float(&column->type) && i < column->n_facts; i++)
        may_hold_nan |= column->facts[i].may_hold_nan;
    if (!may_hold_nan || dq_json_put_text(check, "where", "NOT isnan({column})"))
        return check;
    json_decref(check);
    return NULL;
}

/* The tightest bound that the schema or the type has on one side: `sign` is -1 for the lower. */
static double present_bound(const struct study *study, const struct studied_column *column,
                            double sign)
{
    static const struct {
        double sign;
        const char *rule, *param;
    } sides[] = {
        {-1, "min", "value"}, {-1, "min_exclusive", "value"}, {-1, "value_between", "min_value"},
        {1, "max", "value"},  {1, "max_exclusive", "value"},  {1, "value_between", "max_value"}};
    double tightest = INFINITY;
    if (type_is_integer(&column->type)) {
        wide_int least = 0, greatest = 0;
        type_integer_range(&column->type, &least, &greatest);
        tightest = sign * (double)(sign < 0 ? least : greatest);
    }
    for (size_t i = 0; i < DQ_COUNT(sides); i++) {
        const struct schema_check *check = NULL;
        for (size_t at = 0; sides[i].sign == sign &&
                            (check = study_next_check(study, column, sides[i].rule, &at));)
            tightest = fmin(
                tightest, sign * dq_json_to_double(dq_json_member(check->params, sides[i].param)));
    }
    return sign * tightest;
}

static json_t *range_check(const struct bounds *bounds, bool has_low, bool has_high)
{
    if (has_low && has_high)
        return json_pack("{ss so so}", "rule", "value_between", "min_value",
                         bound_to_json(bounds->low), "max_value", bound_to_json(bounds->high));
    return json_pack("{ss so}", "rule", has_low ? "min" : "max", "value",
                     bound_to_json(has_low ? bounds->low : bounds->high));
}

dq_status propose_range(struct study *study, const struct studied_column *column)
{
    struct series mins = {0}, maxes = {0};
    struct witnesses witnesses = {0};
    for (size_t i = 0; i < column->n_facts; i++) {
        const struct column_facts *facts = &column->facts[i];
        if (!facts->min || !facts->max)
            continue;
        series_add(&mins, dq_json_to_double(facts->min));
        series_add(&maxes, dq_json_to_double(facts->max));
        witnesses_add(&witnesses, facts->partition);
    }
    if (witnesses.count < LEARN_FEWEST || mins.count == 0 || maxes.count == 0)
        return DQ_OK;
    struct bounds below = bounds_around(&mins), above = bounds_around(&maxes);
    struct bounds bounds = {below.least, above.greatest, below.low, above.high};
    bounds_widen(&bounds, fmax((bounds.greatest - bounds.least) / 10, fabs(bounds.greatest) / 100));
    bounds_round(&bounds, type_is_integer(&column->type));
    bool is_id = is_named_as_key(column->name);
    if (bounds.least >= 0 && (bounds.low < 0 || is_id))
        bounds.low = 0;
    if (bounds.greatest <= 0 && bounds.high > 0)
        bounds.high = 0;
    bounds.least = mins.count == witnesses.count ? bounds.least : -INFINITY;
    bounds.greatest = maxes.count == witnesses.count ? bounds.greatest : INFINITY;
    /* A side that was infinite once, or keeps moving, stays open. */
    bool has_low = isfinite(bounds.least) && (bounds.low == 0 || !series_is_monotone(&mins)) &&
                   bounds.low > present_bound(study, column, -1);
    bool has_high = isfinite(bounds.greatest) && !is_id && !series_is_monotone(&maxes) &&
                    bounds.high > bounds.low && bounds.high < present_bound(study, column, 1);
    if (!has_low && !has_high)
        return DQ_OK;
    return propose(study, column, "range",
                   sparing_nan(column, range_check(&bounds, has_low, has_high)), &witnesses,
                   seen_from(study, "Values were", &bounds));
}

/* The margins of numbers near a double's limit overflow. */
static bool bounds_are_apart(const struct bounds *bounds)
{
    return bounds->low < bounds->high && isfinite(bounds->low) && isfinite(bounds->high);
}

/* One number of each partition that has enough values for it. */
struct statistic {
    const char *name, *words, *expression;
    int64_t fewest; /* values */
    bool is_sampled, spares_some;
    struct witnesses witnesses;
    struct bounds bounds;
};

static bool statistic_takes(struct statistic *statistic, const struct column_facts *facts)
{
    statistic->spares_some |= facts->values < statistic->fewest;
    if (facts->values < statistic->fewest || isnan(facts->quantiles[MEDIAN]))
        return false;
    statistic->is_sampled |= facts->is_sampled;
    witnesses_add(&statistic->witnesses, facts->partition);
    return true;
}

/* It passes a partition with too few values to tell. */
static json_t *guarded_check(struct study *study, const struct statistic *statistic)
{
    struct buffer text = {0};
    json_t *low = arena_keep(&study->arena, bound_to_json(statistic->bounds.low));
    json_t *high = arena_keep(&study->arena, bound_to_json(statistic->bounds.high));
    if (!low || !high)
        return NULL;
    dq_json_write_number(&text, low);
    buffer_puts(&text, " AND ");
    dq_json_write_number(&text, high);
    const char *between = arena_take_text(&study->arena, &text);
    if (!between)
        return NULL;
    return json_pack("{so ss so}", "expr",
                     json_sprintf("count({column}) < %" PRId64 " OR %s BETWEEN %s",
                                  statistic->fewest, statistic->expression, between),
                     "observed", statistic->expression, "expects",
                     json_sprintf("%s from %s to %s", statistic->name,
                                  amount_text(statistic->bounds.low).text,
                                  amount_text(statistic->bounds.high).text));
}

static dq_status propose_statistic(struct study *study, const struct studied_column *column,
                                   const struct statistic *statistic, json_t *check)
{
    const char *subject = arena_printf(&study->arena, "%s%s was", statistic->words,
                                       statistic->is_sampled ? " of a sample" : "");
    return propose(study, column, statistic->name, sparing_nan(column, check),
                   &statistic->witnesses,
                   subject ? seen_from(study, subject, &statistic->bounds) : NULL);
}

/* Where values are few or lumpy a median leaps, so the bounds also hold what lies beside it. */
static void find_median_bounds(const struct studied_column *column, struct statistic *median)
{
    struct series medians = {0}, lower = {0}, upper = {0};
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < column->n_facts; i++) {
        const double *middle = column->facts[i].quantiles + MEDIAN;
        if (!statistic_takes(median, &column->facts[i]))
            continue;
        series_add(&medians, *middle);
        series_add(&lower, middle[-AROUND_MIDDLE]);
        series_add(&upper, middle[AROUND_MIDDLE]);
        low = fmin(low, middle[-NEAR_MIDDLE]);
        high = fmax(high, middle[NEAR_MIDDLE]);
    }
    struct bounds *bounds = &median->bounds;
    *bounds = bounds_around_size(&medians);
    bounds_widen(bounds, fabs(series_median(&medians)) / 10);
    bounds->low = fmin(bounds->low, fmin(low, series_median(&lower)));
    bounds->high = fmax(bounds->high, fmax(high, series_median(&upper)));
    bounds_round(bounds, false);
}

static dq_status propose_spread(struct study *study, const struct studied_column *column,
                                int64_t fewest)
{
    struct series spreads = {0};
    struct statistic spread = {.name = "spread",
                               .words = "The distance from the 5th to the 95th percentile",
                               .expression = "quantile({column}, 0.95) - quantile({column}, 0.05)",
                               .fewest = DQ_MAX(fewest, SPREAD_VALUES)};
    for (size_t i = 0; i < column->n_facts; i++) {
        const double *quantiles = column->facts[i].quantiles;
        if (statistic_takes(&spread, &column->facts[i]))
            series_add(&spreads, quantiles[QUANTILE_HIGH] - quantiles[QUANTILE_LOW]);
    }
    spread.bounds = bounds_around_size(&spreads);
    if (spreads.count < LEARN_FEWEST || spread.bounds.least <= 0)
        return DQ_OK;
    spread.bounds.low = fmin(spread.bounds.low, spread.bounds.least / 2);
    spread.bounds.high = fmax(spread.bounds.high, spread.bounds.greatest * 2);
    bounds_round(&spread.bounds, false);
    if (!bounds_are_apart(&spread.bounds))
        return DQ_OK;
    return propose_statistic(study, column, &spread, guarded_check(study, &spread));
}

dq_status propose_scale(struct study *study, const struct studied_column *column)
{
    struct series counts = {0};
    for (size_t i = 0; i < column->n_facts; i++) {
        if (column->facts[i].values > 0)
            series_add(&counts, (double)column->facts[i].values);
    }
    int64_t usual = (int64_t)series_median(&counts);
    struct statistic median = {
        .name = "median",
        .words = "The median",
        .expression = "median({column})",
        .fewest = DQ_MAX(usual / 4, DQ_MAX(DQ_MIN(usual, TELLING_VALUES), FEWEST_VALUES))};
    find_median_bounds(column, &median);
    const struct bounds *bounds = &median.bounds;
    if (median.witnesses.count < LEARN_FEWEST || !bounds_are_apart(bounds))
        return DQ_OK;
    json_t *check = median.spares_some ? guarded_check(study, &median)
                                       : json_pack("{ss so so}", "rule", "column_median_between",
                                                   "min_value", bound_to_json(bounds->low),
                                                   "max_value", bound_to_json(bounds->high));
    DQ_TRY(propose_statistic(study, column, &median, check));
    /* A median that may be zero is the same in any unit. */
    return bounds->low <= 0 && bounds->high >= 0 ? propose_spread(study, column, median.fewest)
                                                 : DQ_OK;
}
