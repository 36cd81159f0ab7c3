/* A pair of histograms, side by side: upright for a spread, and a line a value for categories. */
#include <math.h>
#include <stdio.h>

#include "model/triage/observe.h"
#include "tui/views/views.h"

enum { GAP = 4, MOST_LINES = 12, MOST_BINS = 30, MOST_BAR = 3, VALUE_WIDTH = 24, SHARE_WIDTH = 7 };

void write_common_value(struct styled *out, unsigned style, struct bytes text, size_t width)
{
    json_t *value = dq_json_from_bytes(text);
    write_value_within(out, style, value, width);
    out->text.failed |= !value;
    json_decref(value);
}

static const unsigned side_styles[HISTOGRAMS] = {STYLE_DIM, STYLE_ACCENT};

static double largest_share(const struct histograms *histograms)
{
    double most = 0;
    for (size_t i = 0; i < histograms->count; i++)
        most = fmax(most, fmax(histograms->bins[i].shares[0], histograms->bins[i].shares[1]));
    return most;
}

static void pad_to(struct styled *out, size_t start, size_t width)
{
    size_t used = text_width(span_slice(span_of(out), start, SIZE_MAX).text);
    styled_repeat(out, STYLE_PLAIN, " ", width - DQ_MIN(used, width));
}

static void write_categories(const struct histograms *histograms, const char *const names[],
                             struct area room, struct styled *out)
{
    size_t label = 1;
    for (size_t i = 0; i < histograms->count; i++)
        label = DQ_MAX(label, histograms->bins[i].value.text.size + 2);
    label = DQ_MIN(label, DQ_MIN((size_t)VALUE_WIDTH, (size_t)room.width / 4)) + 2;
    size_t half = DQ_MIN(((size_t)room.width - label) / 2, 60);
    styled_repeat(out, STYLE_PLAIN, " ", label + SHARE_WIDTH);
    for (size_t side = 0; side < HISTOGRAMS; side++)
        styled_fixed(out, STYLE_BOLD, names[side], half - side * SHARE_WIDTH);
    for (size_t i = 0; i < histograms->count; i++) {
        styled_newline(out);
        size_t start = out->text.size;
        write_common_value(out, STYLE_PLAIN, histograms->bins[i].value.text, label - 2);
        for (size_t side = 0; side < HISTOGRAMS; side++) {
            double share = histograms->bins[i].shares[side];
            struct buffer bar = {0};
            pad_to(out, start, label + side * half);
            text_bar(&bar, share / largest_share(histograms), half - SHARE_WIDTH - 1);
            styled_printf(out, STYLE_PLAIN, "%*s ", SHARE_WIDTH - 1,
                          share > 0 ? figure_of(UNIT_OF_SHARE, share).text : "-");
            styled_take(out, side_styles[side], &bar);
        }
    }
}

static const char *bar_part(double lines_above)
{
    static const char *const unicode[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const ascii[] = {" ", "_", "_", ".", ".", ":", ":", "#", "#"};
    size_t eighths = lines_above > 0 ? (size_t)fmin(fmax(round(8 * lines_above), 1), 8) : 0;
    return (text_is_unicode() ? unicode : ascii)[eighths];
}

/* The ends of the scale, and between them whose histogram it is. */
static void write_foot(const struct histograms *histograms, const char *name, size_t width,
                       struct styled *out)
{
    struct figure low = figure_of(histograms->unit, histograms->low);
    struct figure high = figure_of(histograms->unit, histograms->high);
    size_t ends = strlen(low.text) + strlen(high.text) + 2;
    bool has_ends = ends + 6 <= width;
    size_t room = has_ends ? width - ends : width, size = DQ_MIN(strlen(name), room);
    styled_printf(out, STYLE_DIM, "%s%*s", has_ends ? low.text : "",
                  (int)((room - size) / 2 + has_ends), "");
    styled_fixed(out, STYLE_BOLD, name, room - (room - size) / 2);
    styled_printf(out, STYLE_DIM, "%*s", has_ends ? (int)strlen(high.text) + 1 : 0,
                  has_ends ? high.text : "");
}

static void write_spreads(const struct histograms *histograms, const char *const names[],
                          struct area room, struct styled *out)
{
    size_t bar = DQ_MIN(((size_t)room.width - GAP) / 2 / histograms->count, MOST_BAR);
    int lines = DQ_MIN(room.height - 1, MOST_LINES);
    double most = largest_share(histograms);
    for (int line = lines; line-- > 0; styled_newline(out)) {
        for (size_t side = 0; side < HISTOGRAMS; side++) {
            styled_repeat(out, STYLE_PLAIN, " ", side * GAP);
            for (size_t i = 0; i < histograms->count; i++)
                styled_repeat(out, side_styles[side],
                              bar_part(histograms->bins[i].shares[side] / most * lines - line),
                              bar);
        }
    }
    for (size_t side = 0; side < HISTOGRAMS; side++) {
        styled_repeat(out, STYLE_PLAIN, " ", side * GAP);
        char name[96];
        snprintf(name, sizeof name, "%s%s",
                 histograms->is_known[side] ? names[side] : "(not known)",
                 histograms->scale.knee && side == HISTOGRAM_THEN ? " (log)" : "");
        write_foot(histograms, name, bar * histograms->count, out);
    }
}

void histograms_write(const struct column_at *then, size_t n_then, struct column_at now,
                      const char *const names[HISTOGRAMS], struct area room, struct styled *out)
{
    struct histograms histograms;
    if (room.width < 40 || room.height < 2)
        return;
    histograms_make(then, n_then, now, DQ_MIN(((size_t)room.width - GAP) / 4, MOST_BINS),
                    &histograms);
    if (histograms.has_categories)
        histograms.count = DQ_MIN(histograms.count, (size_t)room.height - 1);
    if (histograms.count == 0)
        styled_add(out, STYLE_DIM, "There are no values to show.");
    else if (histograms.has_categories)
        write_categories(&histograms, names, room, out);
    else
        write_spreads(&histograms, names, room, out);
}

static struct column_at column_in(const struct run *run, const char *name)
{
    return (struct column_at){run->measures ? measures_column(run->measures, name) : NULL,
                              observe_label(run->partition, NULL).origin};
}

bool comparison_can_draw(const struct comparison *comparison, const char *name)
{
    const struct run *runs[] = {comparison->before, comparison->after};
    for (size_t i = 0; i < DQ_COUNT(runs); i++) {
        const struct column_profile *profile = name ? run_find_column(runs[i], name) : NULL;
        if (!name || (profile && profile->sensitive) || !column_in(runs[i], name).column ||
            !runs[i]->measures->is_whole)
            return false;
    }
    return true;
}

void comparison_draw(const struct comparison *comparison, const char *name, struct area room,
                     struct styled *out)
{
    struct column_at before = column_in(comparison->before, name);
    char names[HISTOGRAMS][64];
    snprintf(names[HISTOGRAM_THEN], sizeof *names, "%.40s before", name);
    snprintf(names[HISTOGRAM_NOW], sizeof *names, "%.40s after", name);
    histograms_write(&before, 1, column_in(comparison->after, name),
                     (const char *const[]){names[HISTOGRAM_THEN], names[HISTOGRAM_NOW]}, room, out);
}
