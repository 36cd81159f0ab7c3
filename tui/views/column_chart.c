/* A column's chart: a candle or a dot for each partition, over the band of what was usual then. */
#include <math.h>
#include <stdio.h>

#include "tui/views/views.h"

enum {
    FIXED_LINES = 4,
    LEAST_PLOT = 3,
    LEAST_WIDTH = 32,
    AXIS_LABEL = 9,
    MOST_SPACING = 8,
    MIDDLE = SPREAD_POINTS / 2
};

struct chart {
    const struct column_series *series;
    struct gauge gauge;
    struct time_axis axis;
    size_t start; /* the place of the first partition in sight */
    struct gauge_reading *readings;
    struct scale scale;
    double low, high; /* on the scale */
    int lines;
};

static double usual_size(struct chart *chart, double *room)
{
    size_t count = 0;
    for (size_t i = 0; i < chart->axis.shown.count; i++) {
        const double *values = chart->readings[i].values;
        room[count] = fmax(fabs(values[0]), fabs(values[SPREAD_POINTS - 1]));
        count += room[count] > 0;
    }
    return count > 0 ? values_rank(room, count, 0.25) : 0;
}

/* False if nothing in sight is known. */
static bool fit_scale(struct chart *chart, double *room)
{
    double low = NAN, high = NAN;
    for (size_t i = 0; i < chart->axis.shown.count; i++) {
        const struct gauge_reading *reading = &chart->readings[i];
        low = fmin(low, fmin(reading->values[0], reading->usual.low));
        high = fmax(high, fmax(reading->values[SPREAD_POINTS - 1], reading->usual.high));
    }
    enum unit unit = gauge_unit(chart->series, chart->gauge);
    if (unit == UNIT_OF_SHARE || unit == UNIT_OF_COUNT)
        low = isnan(low) ? low : 0;
    if (unit == UNIT_OF_NUMBER)
        chart->scale = scale_for_sizes(usual_size(chart, room), fmax(fabs(low), fabs(high)));
    if (low == high && unit == UNIT_OF_SHARE)
        high = 1;
    chart->low = scale_apply(chart->scale, low);
    chart->high = scale_apply(chart->scale, high);
    return !isnan(low) && !isnan(high);
}

/* In half lines from the bottom; negative if it is not known. */
static int level_of(const struct chart *chart, double value)
{
    double share = (scale_apply(chart->scale, value) / 2 - chart->low / 2) /
                   (chart->high / 2 - chart->low / 2);
    if (isnan(value))
        return -1;
    return isnan(share) ? chart->lines
                        : (int)fmin(fmax(share, 0) * 2 * chart->lines, 2 * chart->lines - 1);
}

/* 0 outside the candle, 1 on its wick and 2 on its body. */
static int weight_at(const int levels[SPREAD_POINTS], int level)
{
    return (level >= levels[0] && level <= levels[SPREAD_POINTS - 1]) +
           (level >= levels[1] && level <= levels[SPREAD_POINTS - 2]);
}

static const char *candle_at(const struct chart *chart, const struct gauge_reading *reading,
                             int line)
{
    /* By the weight of the upper half, then of the lower. */
    static const char *const shapes[3][3] = {{NULL, "╷", "╻"}, {"╵", "│", "╽"}, {"╹", "╿", "┃"}};
    int levels[SPREAD_POINTS];
    for (size_t i = 0; i < SPREAD_POINTS; i++)
        levels[i] = level_of(chart, reading->values[i]);
    int upper = weight_at(levels, 2 * line + 1), lower = weight_at(levels, 2 * line);
    if (levels[MIDDLE] < 0 || upper + lower == 0)
        return NULL;
    if (levels[MIDDLE] / 2 == line && chart->gauge.kind != GAUGE_SPREAD)
        return !text_is_unicode() ? "o" : levels[MIDDLE] % 2 ? "▀" : "▄";
    if (levels[MIDDLE] / 2 == line)
        return text_is_unicode() ? "╋" : "+";
    return text_is_unicode() ? shapes[upper][lower] : upper == 2 || lower == 2 ? "#" : "|";
}

static const char *band_sign(void)
{
    return text_is_unicode() ? "░" : ".";
}

static unsigned point_style(const struct column_point *point)
{
    if (point->at.column && point->at.column->is_failing)
        return STYLE_BAD;
    return point->anomaly ? sign_style(SIGN_ANOMALY) : STYLE_ACCENT;
}

static struct figure figure_at(const struct chart *chart, double share)
{
    double value = scale_invert(chart->scale, chart->low * (1 - share) + chart->high * share);
    return figure_of(gauge_unit(chart->series, chart->gauge), value);
}

static void start_line(struct styled *out, const struct chart *chart, const char *label,
                       const char *unicode, const char *ascii)
{
    styled_newline(out);
    styled_printf(out, STYLE_DIM, "%*.*s %s", (int)chart->axis.label_width - 2,
                  (int)chart->axis.label_width - 2, label, text_is_unicode() ? unicode : ascii);
}

static void write_plot_line(struct styled *out, const struct chart *chart, int line)
{
    int top = chart->lines - 1, step = chart->lines >= 10 ? 3 : top / 2 + top % 2;
    bool is_labelled = chart->low == chart->high
                           ? line == chart->lines / 2
                           : line == top || line == 0 || (line % step == 0 && line < top - 1);
    double share = line == top ? 1 : line == 0 ? 0 : (line + 0.5) / chart->lines;
    start_line(out, chart, is_labelled ? figure_at(chart, share).text : "", is_labelled ? "┤" : "│",
               "|");
    for (size_t i = 0; i < chart->axis.shown.count; i++) {
        const struct gauge_reading *reading = &chart->readings[i];
        bool is_usual = !isnan(reading->usual.low) &&
                        level_of(chart, reading->usual.low) / 2 <= line &&
                        line <= level_of(chart, reading->usual.high) / 2;
        const char *candle = candle_at(chart, reading, line),
                   *ground = is_usual ? band_sign() : " ";
        styled_add(out, candle ? point_style(&chart->series->points[chart->start + i]) : STYLE_DIM,
                   candle ? candle : ground);
        styled_repeat(out, STYLE_DIM, ground, chart->axis.cell_width - 1);
    }
}

/* The axis carries the cursor, and the signs that say in words what the colours do. */
static void write_marks(struct styled *out, const struct chart *chart, size_t cursor)
{
    start_line(out, chart, "", "└", "+");
    for (size_t at = chart->start; at < chart->start + chart->axis.shown.count; at++) {
        const struct column_point *point = &chart->series->points[at];
        enum sign sign = point->fails ? SIGN_FAILED : point->anomaly ? SIGN_ANOMALY : SIGN_LINE;
        if (at == cursor)
            styled_add(out, (sign_style(sign) & STYLE_COLOR) | STYLE_BOLD, text_sign(SIGN_UP));
        else
            styled_sign(out, sign);
        styled_repeat(out, STYLE_DIM, text_sign(SIGN_LINE), chart->axis.cell_width - 1);
    }
}

static void write_nulls(struct styled *out, const struct chart *chart)
{
    struct gauge nulls = {.kind = GAUGE_NULLS};
    double most = 0;
    for (size_t i = 0; i < chart->axis.shown.count; i++)
        most = fmax(most, gauge_value(chart->series, nulls, chart->start + i, MIDDLE));
    start_line(out, chart, "nulls", " ", " ");
    if (most == 0)
        styled_add(out, STYLE_DIM, "none");
    for (size_t i = 0; most > 0 && i < chart->axis.shown.count; i++) {
        double share = gauge_value(chart->series, nulls, chart->start + i, MIDDLE);
        styled_repeat(out, STYLE_CHANGE, share > 0 ? text_spark(share / fmax(most, 0.1)) : " ",
                      chart->axis.cell_width);
    }
}

static void write_title(struct styled *out, const struct chart *chart)
{
    static const char *const titles[] = {[GAUGE_SHARE] = "Share of ",
                                         [GAUGE_NULLS] = "Share of nulls",
                                         [GAUGE_DISTINCT] = "Distinct values"};
    static const char *const spreads[] = {[SPREAD_OF_VALUES] = "Values",
                                          [SPREAD_OF_LENGTHS] = "Lengths",
                                          [SPREAD_OF_OFFSETS] = "Time from the label"};
    bool unicode = text_is_unicode();
    if (chart->gauge.kind == GAUGE_SPREAD) {
        styled_add(out, STYLE_BOLD, spreads[column_spread(chart->series)]);
        styled_printf(out, STYLE_DIM, "  %s median  %s 25-75%%  %s 5-95%%", unicode ? "╋" : "+",
                      unicode ? "┃" : "#", unicode ? "│" : "|");
    } else {
        styled_add(out, STYLE_BOLD, titles[chart->gauge.kind]);
    }
    if (chart->gauge.kind == GAUGE_SHARE)
        write_common_value(out, STYLE_BOLD, chart->gauge.value.text, AXIS_LABEL * 3);
    styled_printf(out, STYLE_DIM, "  %s usual%s", band_sign(),
                  chart->scale.knee ? "  log scale" : "");
}

/* The labels' width decides what is in sight, which decides the labels: twice is enough. */
static bool lay_out(struct chart *chart, struct arena *arena, size_t cursor, size_t width)
{
    const struct column_series *series = chart->series;
    struct partition_list asked = {series->partitions.items + series->first,
                                   series->partitions.count - series->first};
    size_t label_width = AXIS_LABEL;
    double *room = ARENA_NEW(arena, double, width);
    if (!room || !(chart->readings = ARENA_NEW(arena, struct gauge_reading, width)))
        return false;
    for (int round = 0; round < 2; round++) {
        chart->axis = time_axis_around(asked, cursor - series->first, label_width + 2, width, 2);
        chart->axis.cell_width = DQ_MIN(chart->axis.width / chart->axis.shown.count, MOST_SPACING);
        chart->start = series->first + chart->axis.first;
        for (size_t i = 0; i < chart->axis.shown.count; i++)
            chart->readings[i] = gauge_read(series, chart->gauge, chart->start + i);
        if (!fit_scale(chart, room))
            return false;
        size_t longest = DQ_MAX(strlen(figure_at(chart, 0).text), strlen(figure_at(chart, 1).text));
        if (longest <= label_width)
            break;
        label_width = DQ_MIN(longest, width - LEAST_WIDTH / 4);
    }
    return true;
}

void column_chart_write(const struct column_series *series, struct gauge gauge, size_t cursor,
                        struct area room, struct styled *out)
{
    struct arena arena = {0};
    struct chart chart = {series, gauge, .lines = room.height - FIXED_LINES};
    if (chart.lines < LEAST_PLOT || room.width < LEAST_WIDTH)
        return;
    bool is_known = lay_out(&chart, &arena, cursor, (size_t)room.width);
    write_title(out, &chart);
    if (is_known) {
        for (int line = chart.lines; line-- > 0;)
            write_plot_line(out, &chart, line);
        write_marks(out, &chart, cursor);
        time_axis_write(out, &chart.axis);
        write_nulls(out, &chart);
    } else {
        styled_newline(out);
        styled_add(out, STYLE_DIM, "It was not measured in these partitions.");
    }
    out->text.failed |= !chart.readings;
    arena_free(&arena);
}
