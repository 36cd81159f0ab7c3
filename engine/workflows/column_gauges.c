/* What is drawn and printed of a column's points, and what is usual for each. */
#include <math.h>

#include "engine/workflows/column_series.h"
#include "model/base/calendar.h"

static const size_t spread_quantiles[SPREAD_POINTS] = {2, 6, MEDIAN, 16, 20};

static size_t find_usual(const struct column_series *series, size_t place, bool wants_peers,
                         size_t out[USUAL_LIMIT])
{
    int64_t hour = floor_divide(series->points[place].at.origin, SECONDS_PER_HOUR);
    size_t count = 0;
    for (size_t next = series->points[place].last_usual; next > 0 && count < USUAL_LIMIT;
         next = series->points[next - 1].last_usual) {
        int64_t ago = hour - floor_divide(series->points[next - 1].at.origin, SECONDS_PER_HOUR);
        if (wants_peers && ago > (int64_t)BASELINE_DAYS * 24)
            break;
        if (!wants_peers || ago % 24 == 0)
            out[count++] = next - 1;
    }
    return count;
}

static size_t column_usual(const struct column_series *series, size_t place,
                           size_t out[USUAL_LIMIT])
{
    size_t count = series->has_several_a_day ? find_usual(series, place, true, out) : 0;
    if (count < WARM_UP)
        count = find_usual(series, place, false, out);
    return count < USUAL_LEAST ? 0 : count;
}

size_t column_usual_at(const struct column_series *series, size_t place,
                       struct column_at out[USUAL_LIMIT])
{
    size_t places[USUAL_LIMIT], count = column_usual(series, place, places);
    for (size_t i = 0; i < count; i++)
        out[i] = series->points[places[i]].at;
    return count;
}

static void put_first(struct gauge *gauges, size_t count, enum gauge_kind kind)
{
    for (size_t i = 0; i < count; i++) {
        struct gauge gauge = gauges[i];
        if (gauge.kind != kind)
            continue;
        memmove(gauges + 1, gauges, i * sizeof *gauges);
        gauges[0] = gauge;
        return;
    }
}

size_t column_gauges(const struct column_series *series, size_t place,
                     struct gauge out[GAUGE_LIMIT])
{
    enum { OTHER_GAUGES = 3 };
    struct histograms histograms;
    size_t count = 0;
    struct column_at usual[USUAL_LIMIT];
    histograms_make(usual, column_usual_at(series, place, usual), series->points[place].at,
                    GAUGE_LIMIT - OTHER_GAUGES, &histograms);
    for (size_t i = 0; histograms.has_categories && i < histograms.count; i++)
        out[count++] = (struct gauge){GAUGE_SHARE, histograms.bins[i].value};
    if (series->model->has_quantiles)
        out[count++] = (struct gauge){.kind = GAUGE_SPREAD};
    out[count++] = (struct gauge){.kind = GAUGE_NULLS};
    out[count++] = (struct gauge){.kind = GAUGE_DISTINCT};
    const json_t *measure = dq_json_member(series->points[place].anomaly, "measure");
    if (dq_json_is_word(measure, "null_share"))
        put_first(out, count, GAUGE_NULLS);
    else if (dq_json_is_word(measure, "distinct"))
        put_first(out, count, GAUGE_DISTINCT);
    else if (dq_json_is_word(measure, "length") ||
             (series->model->kind == VALUES_NUMBER && !dq_json_is_word(measure, "values")))
        put_first(out, count, GAUGE_SPREAD);
    return count;
}

enum unit gauge_unit(const struct column_series *series, struct gauge gauge)
{
    if (gauge.kind != GAUGE_SPREAD)
        return gauge.kind == GAUGE_DISTINCT ? UNIT_OF_COUNT : UNIT_OF_SHARE;
    int64_t origin = series->points[series->partitions.count - 1].at.origin;
    return column_unit((struct column_at){series->model, origin});
}

double gauge_value(const struct column_series *series, struct gauge gauge, size_t place,
                   size_t position)
{
    const struct column_point *point = &series->points[place];
    const struct column_measures *column = point->at.column;
    if (!column)
        return NAN;
    switch (gauge.kind) {
    case GAUGE_SPREAD:
        return column->kind == series->model->kind &&
                       column_unit(point->at) == gauge_unit(series, gauge)
                   ? column_quantile(point->at, spread_quantiles[position])
                   : NAN;
    case GAUGE_SHARE:
        return column_share(column, gauge.value.hash);
    case GAUGE_NULLS:
        return column->nulls >= 0 && point->rows > 0 ? (double)column->nulls / (double)point->rows
                                                     : NAN;
    default:
        return column->distinct >= 0 ? (double)column->distinct : NAN;
    }
}

struct gauge_reading gauge_read(const struct column_series *series, struct gauge gauge,
                                size_t place)
{
    struct gauge_reading reading = {.usual = {NAN, NAN}};
    size_t usual[USUAL_LIMIT], count = column_usual(series, place, usual);
    for (size_t i = 0; i < SPREAD_POINTS; i++)
        reading.values[i] = gauge_value(series, gauge, place, i);
    double lows[USUAL_LIMIT], highs[USUAL_LIMIT];
    size_t known = 0;
    for (size_t i = 0; i < count; i++) {
        lows[known] = gauge_value(series, gauge, usual[i], 0);
        highs[known] = gauge_value(series, gauge, usual[i], SPREAD_POINTS - 1);
        known += !isnan(lows[known]) && !isnan(highs[known]);
    }
    /* A tail moves a lot from one partition to the next, and its extremes would fill the chart. */
    double outside = gauge.kind == GAUGE_SPREAD ? 0.1 : 0;
    if (known > 0)
        reading.usual = (struct reading){values_rank(lows, known, outside),
                                         values_rank(highs, known, 1 - outside)};
    return reading;
}

static json_t *number_to_json(double value)
{
    return isfinite(value) ? dq_json_from_double(value) : json_null();
}

static json_t *point_to_json(const struct column_series *series, size_t place)
{
    static const struct column_measures absent = {.nulls = COUNT_UNKNOWN,
                                                  .distinct = COUNT_UNKNOWN};
    const struct column_point *point = &series->points[place];
    const struct column_measures *column = point->at.column ? point->at.column : &absent;
    struct gauge_reading spread = gauge_read(series, (struct gauge){.kind = GAUGE_SPREAD}, place);
    json_t *values = json_array();
    for (size_t i = 0; i < column->values.count; i++) {
        const struct common_value *value = &column->values.items[i];
        dq_json_collect(
            &values,
            json_pack("{so so}", "value", dq_json_from_bytes(value->text), "share",
                      number_to_json(round(1e4 * column_share(column, value->hash)) / 1e4)));
    }
    return json_pack("{so so so so so so so so so so s[oo] so so}", "partition",
                     dq_json_from_text(series->partitions.items[place].label), "run",
                     point->run ? json_integer(point->run) : json_null(), "rows",
                     count_to_json(point->rows), "nulls", count_to_json(column->nulls), "distinct",
                     count_to_json(column->distinct), "p05", number_to_json(spread.values[0]),
                     "p25", number_to_json(spread.values[1]), "p50",
                     number_to_json(spread.values[2]), "p75", number_to_json(spread.values[3]),
                     "p95", number_to_json(spread.values[4]), "usual",
                     number_to_json(spread.usual.low), number_to_json(spread.usual.high), "values",
                     values, "anomaly", dq_json_from_text(column_point_anomaly(series, place)));
}

const char *column_point_anomaly(const struct column_series *series, size_t place)
{
    const json_t *anomaly = series->points[place].anomaly;
    return dq_json_text(dq_json_member(anomaly, series->is_sensitive ? "measure" : "description"));
}

void column_describe_common(struct buffer *out, const struct column_measures *column, size_t most)
{
    for (size_t i = 0; column && i < DQ_MIN(column->values.count, most); i++) {
        const struct common_value *value = &column->values.items[i];
        if (!(column_share(column, value->hash) >= 0.02))
            return;
        buffer_puts(out, i > 0 ? ", " : "");
        buffer_puts(out, value->text.size == 0 ? "\"\"" : "");
        buffer_append(out, value->text.data, value->text.size);
        buffer_printf(out, " %s", figure_of(UNIT_OF_SHARE, column_share(column, value->hash)).text);
    }
}

enum spread column_spread(const struct column_series *series)
{
    if (series->model->kind == VALUES_TEXT || series->model->kind == VALUES_LIST)
        return SPREAD_OF_LENGTHS;
    enum unit unit = gauge_unit(series, (struct gauge){.kind = GAUGE_SPREAD});
    return unit == UNIT_OF_OFFSET ? SPREAD_OF_OFFSETS : SPREAD_OF_VALUES;
}

json_t *column_series_to_json(const struct column_series *series)
{
    static const char *const spreads[] = {[SPREAD_OF_VALUES] = "value",
                                          [SPREAD_OF_LENGTHS] = "length",
                                          [SPREAD_OF_OFFSETS] = "offset"};
    json_t *points = json_array();
    for (size_t i = series->first; i < series->partitions.count; i++)
        dq_json_collect(&points, point_to_json(series, i));
    return json_pack("{so so so sb ss so}", "asset", dq_json_from_text(series->asset), "column",
                     dq_json_from_text(series->name), "type",
                     dq_json_from_text(series->model->type), "sensitive", series->is_sensitive,
                     "quantiles_of", spreads[column_spread(series)], "partitions", points);
}
