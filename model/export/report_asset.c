/* One asset's part of a report: its heat map, its trends and some failing rows. */
#include <math.h>

#include "model/export/export.h"
#include "model/export/report.h"

enum { LONGEST_VALUE = 60 };

/* One for each heat, and after HEAT_FAILED for each further level. */
static const struct badge heat_badges[HEAT_FAILED + HEAT_LEVELS] = {
    [HEAT_NONE] = {"·", "nothing found or judged", SHADE_NONE},
    [HEAT_PASSED] = {"✓", "passed", SHADE_GOOD},
    [HEAT_UNJUDGED] = {"?", "not run", SHADE_WARN},
    [HEAT_ANOMALY] = {"◆", "unusual", SHADE_WARN},
    [HEAT_WARNED] = {"!", "warned", SHADE_WARN},
    [HEAT_LOST] = {"∅", "failing rows lost", SHADE_BAD},
    [HEAT_CHANGED] = {"≠", "changed while failing", SHADE_BAD},
    [HEAT_FAILED] = {"▂", "under 1% of rows fail", SHADE_BAD},
    {"▄", "1% to 10% fail", SHADE_BAD},
    {"▆", "10% to 50% fail", SHADE_BAD},
    {"█", "half or more fail, or the table does", SHADE_BAD},
};

static size_t badge_of(const struct timeline_cell *cell)
{
    return cell->heat + (cell->heat == HEAT_FAILED ? cell->level : 0);
}

static void plot_marks(const struct timeline *timeline, struct plot *out)
{
    for (size_t i = 0; i < timeline->n_columns; i++)
        out[i] = (struct plot){mark_badge(timeline->marks[i]), timeline->labels[i], NAN};
}

/* Bars rise from 0, or from the lowest value if that is negative. Halves cannot overflow. */
static void plot_line(const struct timeline *timeline, const struct timeline_line *line,
                      struct plot *out)
{
    double floor = fmin(line->lowest, 0) / 2, range = line->highest / 2 - floor;
    for (size_t i = 0; i < timeline->n_columns; i++) {
        double height = (line->cells[i].value / 2 - floor) / (range > 0 ? range : 1);
        out[i] = (struct plot){heat_badges[badge_of(&line->cells[i])], timeline->labels[i], height};
    }
}

void report_write_status(struct document *document, const struct timeline *timeline)
{
    struct plot plots[TIMELINE_COLUMNS];
    plot_marks(timeline, plots);
    document->markup->strip(document, plots, timeline->n_columns);
}

static void start_timeline(struct document *document, const struct timeline *timeline,
                           const char *title, const char *first, const char *last)
{
    struct plot plots[TIMELINE_COLUMNS];
    plot_marks(timeline, plots);
    document_say(document, PART_SUBSECTION, "%s", title);
    document_open(document, PART_TIMELINE);
    document_open(document, PART_HEAD);
    document_say(document, PART_CELL, "%s", first);
    document_open(document, PART_CELL);
    document->markup->axis(document, plots, timeline->n_columns);
    document_say(document, PART_NUMBER, "%s", last);
}

static void write_legend(struct document *document, const struct report_asset *asset)
{
    bool is_used[DQ_COUNT(heat_badges)] = {0};
    for (size_t i = 0; i < asset->heat_map.count; i++) {
        for (size_t j = 0; j < asset->timeline.n_columns; j++)
            is_used[badge_of(&asset->heat_map.items[i].cells[j])] = true;
    }
    document_open(document, PART_NOTE);
    for (size_t i = DQ_COUNT(heat_badges); i-- > 0;) {
        if (!is_used[i])
            continue;
        document->markup->badge(document,
                                (struct badge){heat_badges[i].sign, NULL, heat_badges[i].shade});
        document_words(document, " %s. ", heat_badges[i].words);
    }
    if (asset->heat_map.count < asset->heat_map.all)
        document_words(document, "These are the worst %zu of %s lines; the status covers them all.",
                       asset->heat_map.count, format_count((int64_t)asset->heat_map.all).text);
}

static void write_heat_map(struct document *document, const struct report_asset *asset)
{
    const struct timeline *timeline = &asset->timeline;
    start_timeline(document, timeline, "Heat map", "Rule", "Not passed");
    document_open(document, PART_ROW);
    document_say(document, PART_CELL, "Status");
    document_open(document, PART_CELL);
    report_write_status(document, timeline);
    document_say(document, PART_NUMBER, "%s",
                 format_count(asset->counts.partitions - asset->counts.marks[MARK_PASSED]).text);
    for (size_t i = 0; i < asset->heat_map.count; i++) {
        const struct timeline_line *line = &asset->heat_map.items[i];
        struct plot plots[TIMELINE_COLUMNS];
        plot_line(timeline, line, plots);
        document_open(document, PART_ROW);
        document_say(document, PART_CELL, "%s", line->kind == LINE_ANOMALY ? "Anomaly in " : "");
        document_name(document, line->name);
        document_open(document, PART_CELL);
        document->markup->strip(document, plots, timeline->n_columns);
        document_say(document, PART_NUMBER, "%s", format_count(line->troubled).text);
    }
    if (asset->heat_map.count > 0)
        write_legend(document, asset);
}

static void write_value(struct document *document, enum line_kind kind, double value)
{
    if (kind == LINE_FAILING)
        document_words(document, "%s", format_percent(value, "under ").text);
    else if (fabs(value) < 1e15 && (value == round(value) || fabs(value) >= 1000))
        document_words(document, "%s", format_count(llround(value)).text);
    else
        document_words(document, "%.4g", value);
}

static void write_trend(struct document *document, const struct timeline *timeline,
                        const struct timeline_line *line)
{
    struct plot plots[TIMELINE_COLUMNS];
    plot_line(timeline, line, plots);
    document_open(document, PART_ROW);
    document_open(document, PART_CELL);
    if (line->kind == LINE_ROWS) {
        document_words(document, "Rows");
    } else {
        document_name(document, line->name);
        document_say(document, PART_ASIDE,
                     line->kind == LINE_FAILING ? "rows that fail" : "observed");
    }
    document_open(document, PART_CELL);
    document->markup->chart(document, plots, timeline->n_columns);
    document_open(document, PART_NUMBER);
    write_value(document, line->kind, line->latest);
    document_open(document, PART_ASIDE);
    if (line->lowest == line->highest) {
        document_words(document, "throughout");
        return;
    }
    write_value(document, line->kind, line->lowest);
    document_words(document, " to ");
    write_value(document, line->kind, line->highest);
}

static void write_trends(struct document *document, const struct report_asset *asset)
{
    bool has_rows = !isnan(asset->timeline.rows.latest);
    if (!has_rows && asset->trends.count == 0)
        return;
    start_timeline(document, &asset->timeline, "Trends", "Measure", "Latest, and range");
    if (has_rows)
        write_trend(document, &asset->timeline, &asset->timeline.rows);
    for (size_t i = 0; i < asset->trends.count; i++)
        write_trend(document, &asset->timeline, &asset->trends.items[i]);
    if (asset->trends.count < asset->trends.all)
        document_say(document, PART_NOTE, "These are the worst %zu of %s rules with a trend.",
                     asset->trends.count, format_count((int64_t)asset->trends.all).text);
}

static enum part part_for(const struct report_sample *sample, size_t column)
{
    for (size_t i = 0; i < json_array_size(sample->rows); i++) {
        const json_t *value = json_array_get(json_array_get(sample->rows, i), column);
        if (!json_is_null(value) && !dq_json_is_numeric(value))
            return PART_CELL;
    }
    return PART_NUMBER;
}

/* Null and what is withheld are the project's words, and so look unlike any text. */
static void write_cell(struct document *document, const json_t *value)
{
    struct buffer text = {0};
    if (!value || json_is_null(value)) {
        document_words(document, "(null)");
        return;
    }
    const char *quote = dq_json_is_text(value) && dq_json_bytes(value).size == 0 ? "\"\"" : "";
    buffer_puts(&text, quote);
    export_cell_text(&text, value);
    document_take_name(document, &text);
}

static void write_rows(struct document *document, const struct report_sample *sample)
{
    size_t longest = document->longest, width = json_array_size(sample->columns);
    document->longest = LONGEST_VALUE;
    document_open(document, PART_TABLE);
    document_open(document, PART_HEAD);
    for (size_t i = 0; i < width; i++) {
        document_open(document, part_for(sample, i));
        document_name(document, dq_json_text(json_array_get(sample->columns, i)));
    }
    for (size_t row = 0; row < json_array_size(sample->rows); row++) {
        document_open(document, PART_ROW);
        for (size_t i = 0; i < width; i++) {
            document_open(document, part_for(sample, i));
            write_cell(document, json_array_get(json_array_get(sample->rows, row), i));
        }
    }
    document->longest = longest;
}

static void write_sample(struct document *document, const struct report_incident *entry)
{
    const struct report_sample *sample = entry->sample;
    size_t rows = json_array_size(sample->rows), columns = json_array_size(sample->columns);
    document_say(document, PART_SUBSECTION, rows > 0 ? "Rows that failed " : "What failed ");
    document_name(document, entry->incident.rule);
    document_say(document, PART_NOTE, "In ");
    report_write_span(document, sample->partition, NULL);
    document_words(document, ", run %lld", (long long)sample->run);
    if (sample->failed > 0 && sample->tested > 0) {
        document_words(document, ": %s of ", format_count(sample->failed).text);
        format_counted(document->out, sample->tested, "row", "rows");
        document_words(document, " failed");
    }
    if (sample->observed) {
        document_words(document, "; it observed ");
        write_cell(document, sample->observed);
    }
    document_words(document, ".");
    if (rows == 0)
        return;
    document_words(document, " A sample of %zu", rows);
    if (columns < sample->all_columns)
        document_words(document, ", with %zu of the %zu columns", columns, sample->all_columns);
    document_words(document, ":");
    write_rows(document, sample);
}

static void write_introduction(struct document *document, const struct report_asset *asset)
{
    const struct timeline *timeline = &asset->timeline;
    document_open(document, PART_SECTION);
    document_name(document, asset->name);
    document_open(document, PART_PARAGRAPH);
    document->markup->badge(document, report_asset_badge(asset));
    document_words(document, " ");
    if (asset->first) {
        format_counted(document->out, asset->counts.partitions, "partition, ", "partitions, ");
        report_write_span(document, asset->first, asset->last);
        document_words(document, ". ");
    }
    if (timeline->per_column > 1)
        document_words(document, "Each column shows the worst of %s. ",
                       format_count(timeline->per_column).text);
    if (timeline->is_shortened)
        document_words(document, "A long absence is drawn shorter than it is.");
}

void report_write_asset(struct document *document, const struct report *report,
                        const struct report_asset *asset)
{
    bool has_timeline = asset->timeline.n_columns > 1;
    bool is_introduced = asset->is_detailed && has_timeline;
    if (is_introduced) {
        write_introduction(document, asset);
        write_heat_map(document, asset);
        if (report->focus) /* it has no table of health, with that legend */
            report_write_legend(document, &asset->counts);
        write_trends(document, asset);
    }
    for (enum report_group group = 0; group < GROUP_COUNT; group++) {
        for (size_t i = 0; i < asset->groups[group].count; i++) {
            if (!asset->groups[group].items[i].sample)
                continue;
            if (!is_introduced)
                write_introduction(document, asset);
            is_introduced = true;
            write_sample(document, &asset->groups[group].items[i]);
        }
    }
    if (asset->unsampled > 0)
        document_say(document, PART_NOTE, "No rows are shown for %zu more of its failing rules.",
                     asset->unsampled);
}
