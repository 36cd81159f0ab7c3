/* One column through time: its chart, a line for each partition, and the histogram of the one under
 * the cursor beside the usual one. */
#include <math.h>

#include "tui/views/views.h"

enum { MOST_POINTS = 2000, COMMON_SHOWN = 3 };

struct column_page {
    struct column_series series;
    struct gauge gauges[GAUGE_LIMIT];
    size_t n_gauges;
};

static const struct column_series *series_of(const struct view *view)
{
    return &((const struct column_page *)view_data(view))->series;
}

/* The table has the latest first. */
static size_t place_of(const struct column_series *series, size_t index)
{
    return series->partitions.count - 1 - index;
}

static dq_status load(struct page *page, struct history *history, struct dq_error *err)
{
    struct column_page *data = page->data;
    struct subject *subject = &page->subject;
    struct column_request request = {.range.asset = subject->asset,
                                     .column = subject->column,
                                     .rule = subject->rule,
                                     .run = subject->run,
                                     .most = MOST_POINTS,
                                     .anchor = subject->partition,
                                     .progress = page->progress};
    const struct column_series *series = &data->series;
    DQ_TRY(column_series_read(history, &page->arena, &request, &data->series, err));
    for (size_t i = series->first; i < series->partitions.count; i++) {
        if (subject->partition ? text_equal(series->partitions.items[i].label, subject->partition)
                               : series->points[i].run == subject->run)
            page->first_row = place_of(series, i);
    }
    data->n_gauges = column_gauges(series, place_of(series, page->first_row), data->gauges);
    *subject =
        (struct subject){.view = subject->view, .asset = subject->asset, .column = series->name};
    return DQ_OK;
}

static void describe(const void *context, size_t index, struct row *row)
{
    const struct column_series *series = context;
    size_t place = place_of(series, index);
    const struct column_point *point = &series->points[place];
    const struct column_measures *column = point->at.column;
    struct gauge spread = {.kind = GAUGE_SPREAD};
    if (point->fails || point->anomaly)
        row_sign(row, point->fails ? SIGN_FAILED : SIGN_ANOMALY);
    else
        row_text(row, STYLE_PLAIN, " ");
    styled_add(row_ordered_cell(row, -(double)index), STYLE_PLAIN,
               label_text(series->partitions.items[place].label));
    row_count(row, STYLE_PLAIN, point->rows);
    if (!column) {
        styled_add(row_spanning_cell(row), STYLE_DIM,
                   point->run ? "it lacks the column" : "not measured");
        return;
    }
    row_count(row, STYLE_PLAIN, column->nulls);
    row_count(row, STYLE_PLAIN, column->distinct);
    for (size_t i = 0; i < SPREAD_POINTS; i += 2) {
        double value = gauge_value(series, spread, place, i);
        styled_add(row_ordered_cell(row, value), STYLE_PLAIN,
                   isnan(value) ? "" : figure_of(gauge_unit(series, spread), value).text);
    }
    struct buffer common = {0};
    column_describe_common(&common, column, COMMON_SHOWN);
    styled_take(row_cell(row), STYLE_PLAIN, &common);
}

static uint64_t identify(const void *context, size_t index)
{
    const struct column_series *series = context;
    return text_identity(series->partitions.items[place_of(series, index)].label, 0);
}

#define POINT_COLUMNS(middle)                                                                      \
    {.flags = COLUMN_GRAPHIC}, {"PARTITION", .least = 13}, {"ROWS", .flags = COLUMN_RIGHT},        \
        {"NULLS", .flags = COLUMN_RIGHT}, {"DISTINCT", .flags = COLUMN_RIGHT},                     \
        {"5%", .flags = COLUMN_RIGHT}, {middle, .flags = COLUMN_RIGHT},                            \
        {"95%", .flags = COLUMN_RIGHT}, {"COMMONEST", .least = 12, .most = 90},

static struct table_source rows(const struct view *view)
{
    static const struct column numbers[] = {POINT_COLUMNS("MEDIAN")};
    static const struct column lengths[] = {POINT_COLUMNS("LENGTH")};
    const struct column_series *series = series_of(view);
    return (struct table_source){.columns =
                                     column_spread(series) == SPREAD_OF_LENGTHS ? lengths : numbers,
                                 .n_columns = DQ_COUNT(numbers),
                                 .n_rows = series->partitions.count - series->first,
                                 .n_frozen = 2,
                                 .context = series,
                                 .describe = describe,
                                 .identify = identify};
}

static void banner(const struct view *view, struct area room, struct styled *out)
{
    const struct column_page *data = view_data(view);
    column_chart_write(&data->series, data->gauges[view->mode % data->n_gauges],
                       place_of(&data->series, view_cursor(view)), room, out);
}

static void picture(const struct view *view, struct area room, struct styled *out)
{
    const struct column_series *series = series_of(view);
    size_t place = place_of(series, view_cursor(view));
    struct column_at usual[USUAL_LIMIT];
    size_t count = column_usual_at(series, place, usual);
    const char *names[HISTOGRAMS] = {"usual", label_text(series->partitions.items[place].label)};
    if (series->is_sensitive)
        styled_add(out, STYLE_DIM, "It is sensitive, so its values are not shown.");
    else
        histograms_write(usual, count, series->points[place].at, names, room, out);
}

static void pane(const struct view *view, size_t index, struct pane *pane)
{
    const struct column_series *series = series_of(view);
    size_t place = place_of(series, index);
    const char *anomaly = column_point_anomaly(series, place);
    if (anomaly) {
        styled_sign(&pane->title, SIGN_ANOMALY);
        styled_printf(&pane->title, STYLE_BOLD, " %s", anomaly);
    } else {
        styled_printf(&pane->title, STYLE_BOLD, "%s in %s", series->name,
                      label_text(series->partitions.items[place].label));
    }
    pane->picture = picture;
}

static size_t position_of(const struct column_series *series)
{
    size_t at = 0;
    while (at < series->names.count && strcmp(series->names.items[at], series->name) != 0)
        at++;
    return at;
}

static void status(const struct view *view, struct styled *out)
{
    const struct column_series *series = series_of(view);
    write_type(out, STYLE_DIM, series->model->type);
    if (position_of(series) < series->names.count)
        styled_printf(out, STYLE_DIM, "%scolumn %zu of %zu", out->text.size ? ", " : "",
                      position_of(series) + 1, series->names.count);
}

static struct subject subject_at(const struct view *view, size_t index)
{
    const struct column_series *series = series_of(view);
    const struct partition_state *partition = &series->partitions.items[place_of(series, index)];
    return (struct subject){.view = &run_view,
                            .asset = series->asset,
                            .has_partition = true,
                            .partition = series->is_of_runs ? NULL : partition->label,
                            .run = partition->run,
                            .column = series->name};
}

static void step_to_column(struct browser *browser)
{
    struct view *view = browser->view;
    const struct column_series *series = view->page ? series_of(view) : NULL;
    size_t count = series ? series->names.count : 0;
    if (count == 0)
        return;
    struct subject next = view_current_subject(view);
    next.view = &column_view;
    next.column =
        series->names.items[(position_of(series) + (browser->key == ']' ? 1 : count - 1)) % count];
    browser_replace(browser, &next);
}

static void next_gauge(struct browser *browser)
{
    browser->view->mode++;
}

static void show_profile(struct browser *browser)
{
    open_run_view(browser, &profile_view);
}

static const struct binding keys[] = {
    KEY_OPEN("the partition's newest run", "run"),
    {{']', '['}, step_to_column, "the next column, or the one before", "next column"},
    {{'m'},
     next_gauge,
     "chart another measure: a value's share, nulls, distinct values",
     "measure"},
    {{'p'}, show_profile, "choose among all the columns", "columns"},
    KEYS_THROUGH_TIME,
    KEY_EDIT,
    KEY_TRY,
    KEY_COMPARE,
    {.run = NULL},
};

const struct view_ops column_view = {
    .name = "Column",
    .legend =
        "The band spans the 28 usual partitions before each: those that were not thin, failing "
        "or reported. On the axis, x marks a failing rule of the column and a diamond an "
        "anomaly. Percentiles, shares and histograms are estimated from a sample.",
    .keys = keys,
    .size = sizeof(struct column_page),
    .load = load,
    .status = status,
    .banner = banner,
    .rows = rows,
    .pane = pane,
    .banner_percent = 52,
    .pane_percent = 70,
    .subject_at = subject_at,
};
