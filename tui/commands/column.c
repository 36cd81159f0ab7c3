#include <math.h>

#include "engine/workflows/column_series.h"
#include "tui/commands/print.h"
#include "tui/commands/with_history.h"
#include "tui/widgets/text.h"

static const struct option_spec options[] = {
    {.name = "from",
     .argument = "PARTITION",
     .help = "start at this partition; default: the earliest"},
    {.name = "to", .argument = "PARTITION", .help = "end at this partition; default: the latest"},
    {0},
};

static void list_point(struct listing *listing, const struct column_series *series, size_t place)
{
    const struct column_point *point = &series->points[place];
    const struct column_measures *column = point->at.column;
    const char *label = series->partitions.items[place].label;
    const char *anomaly = column_point_anomaly(series, place);
    struct gauge gauge = {.kind = GAUGE_SPREAD};
    listing_cell(listing, TONE_PLAIN, "%s", label ? label : "-");
    listing_count(listing, point->rows);
    listing_count(listing, column ? column->nulls : COUNT_UNKNOWN);
    listing_count(listing, column ? column->distinct : COUNT_UNKNOWN);
    for (size_t i = 0; i < SPREAD_POINTS; i += 2) {
        double value = gauge_value(series, gauge, place, i);
        listing_cell(listing, TONE_PLAIN, "%s",
                     isnan(value) ? "-" : figure_of(gauge_unit(series, gauge), value).text);
    }
    struct buffer common = {0};
    column_describe_common(&common, column, 2);
    listing_cell(listing, TONE_PLAIN, "%s", printable(&common));
    buffer_free(&common);
    listing_cell(listing, TONE_WARN, "%s", anomaly ? anomaly : "");
}

static dq_status print_series(struct history_call *context, struct dq_error *err)
{
    const struct invocation *call = context->call;
    struct column_request request = {
        .range = {call->arguments[0], option_text(call, "from"), option_text(call, "to")},
        .column = call->arguments[1],
        .progress = call->progress};
    struct column_series series;
    DQ_TRY(column_series_read(context->history, &context->arena, &request, &series, err));
    if (format_is(call, "json"))
        return print_json(column_series_to_json(&series), err);
    struct listing listing = {
        .headings = (const char *const[]){"PARTITION", ">ROWS", ">NULLS", ">DISTINCT", ">5%",
                                          ">MEDIAN", ">95%", "COMMONEST", "ANOMALY", NULL}};
    for (size_t i = series.first; i < series.partitions.count; i++)
        list_point(&listing, &series, i);
    if (series.is_sensitive)
        print_note("%s is sensitive, so its values are not shown.", series.name);
    else if (column_spread(&series) == SPREAD_OF_LENGTHS)
        print_note("The percentiles are of its length.");
    return listing_print(&listing, err);
}

static dq_status run_column(const struct invocation *call, enum exit_code *code,
                            struct dq_error *err)
{
    return with_history(call, HISTORY_READ, print_series, code, err);
}

const struct command column_command = {
    .name = "column",
    .usage = "ASSET COLUMN",
    .summary = "Show how a column has moved through the partitions.",
    .min_arguments = 2,
    .max_arguments = 2,
    .options = options,
    .run = run_column,
};
