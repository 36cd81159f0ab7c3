/* The frame of a picture that has a column for each partition: which are in sight, and its axis. */
#include <stdio.h>

#include "model/base/calendar.h"
#include "model/triage/label.h"
#include "model/triage/timeline.h"
#include "tui/views/views.h"

enum { MOST_CELL = 3 };

/* It moves by half its width, so that the picture holds still under a moving cursor. */
struct time_axis time_axis_around(struct partition_list partitions, size_t cursor,
                                  size_t label_width, size_t width, size_t least_cell)
{
    struct time_axis axis = {.label_width = label_width, .width = width - label_width};
    size_t count = partitions.count, shown = DQ_MIN(count, axis.width / least_cell);
    size_t step = DQ_MAX(shown / 2, 1), from_end = count - 1 - cursor;
    size_t skipped = (from_end - DQ_MIN(from_end, shown / 4)) / step * step;
    axis.first = count - DQ_MIN(skipped + shown, count);
    axis.shown = (struct partition_list){partitions.items + axis.first, shown};
    axis.cell_width = DQ_MIN(axis.width / DQ_MAX(shown, 1), MOST_CELL);
    return axis;
}

size_t time_axis_label_width(size_t longest, size_t width)
{
    return DQ_MIN(DQ_MAX(longest, LEAST_LABEL), DQ_MIN(width * 3 / 10, MOST_LABEL)) + 1;
}

void time_axis_start_line(struct styled *out, const struct time_axis *axis, unsigned style,
                          const char *label)
{
    styled_newline(out);
    styled_fixed(out, style, label, axis->label_width - 1);
    styled_add(out, STYLE_PLAIN, " ");
}

/* A time's day, or its month if the map spans years; any other label as it is. */
static void tick_text(const char *label, bool by_month, struct phrase *tick)
{
    int64_t seconds = 0;
    if (!label_time(label, &seconds)) {
        snprintf(tick->text, sizeof tick->text, "%s", label_text(label));
        return;
    }
    struct civil_date date = civil_from_days(floor_divide(seconds, SECONDS_PER_DAY));
    snprintf(tick->text, sizeof tick->text, "%02d-%02d", by_month ? (int)date.year : date.month,
             by_month ? date.month : date.day);
}

void time_axis_write(struct styled *out, const struct time_axis *axis)
{
    const struct partition_state *shown = axis->shown.items;
    int64_t start = 0, end = 0;
    bool by_month = label_time(shown[0].label, &start) &&
                    label_time(shown[axis->shown.count - 1].label, &end) &&
                    end - start > 300 * SECONDS_PER_DAY;
    struct phrase tick, earlier = {""};
    if (axis->first > 0)
        tick_text(shown[-1].label, by_month, &earlier);
    struct phrase hidden = {""};
    if (axis->first > 0)
        snprintf(hidden.text, sizeof hidden.text, "%s %zu more", text_sign(SIGN_LEFT), axis->first);
    time_axis_start_line(out, axis, STYLE_DIM, hidden.text);
    for (size_t i = 0, x = 0; i < axis->shown.count; i++, earlier = tick) {
        tick_text(shown[i].label, by_month, &tick);
        size_t at = i * axis->cell_width, width = strlen(tick.text);
        if (at < x || at + width + 1 > axis->width || strcmp(tick.text, earlier.text) == 0)
            continue;
        styled_repeat(out, STYLE_PLAIN, " ", at - x);
        styled_fixed(out, STYLE_DIM, tick.text, width + 1);
        x = at + width + 1;
    }
}

const char *heat_of(int64_t failed, int64_t tested)
{
    static const char *const unicode[HEAT_LEVELS] = {"░", "▒", "▓", "█"};
    static const char *const ascii[HEAT_LEVELS] = {".", ":", "*", "#"};
    return (text_is_unicode() ? unicode : ascii)[heat_level(failed, tested)];
}
