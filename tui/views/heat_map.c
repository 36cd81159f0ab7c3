/* An asset's rules over its partitions, a column for each partition. */
#include <stdio.h>

#include "model/base/calendar.h"
#include "model/triage/label.h"
#include "model/triage/timeline.h"
#include "model/watch/anomaly.h"
#include "tui/views/views.h"

enum { RULE_LIMIT = 64, LEAST_LABEL = 16, MOST_LABEL = 32, MOST_CELL = 3, FIXED_LINES = 4 };

/* The part of the map that is in sight. */
struct visible_span {
    struct partition_list shown;
    size_t first; /* of all partitions */
    size_t label_width, cell_width, width;
};

static bool is_failing(const struct verdict *verdict)
{
    return verdict->status == RULE_FAILED || verdict->status == RULE_WARNED;
}

dq_status heat_map_choose_rules(struct heat_map *map, struct arena *arena, struct dq_error *err)
{
    map->rules = ARENA_NEW(arena, const char *, RULE_LIMIT);
    if (!map->rules)
        return dq_no_memory(err);
    for (size_t i = map->partitions.count; i-- > 0;) {
        const struct partition_state *partition = &map->partitions.items[i];
        for (size_t j = 0; j < partition->n_verdicts && map->n_rules < RULE_LIMIT; j++) {
            const struct verdict *verdict = &partition->verdicts[j];
            bool wanted = is_failing(verdict) || loss_rows(&verdict->loss) > 0;
            for (size_t k = 0; wanted && k < map->n_rules; k++)
                wanted = strcmp(map->rules[k], verdict->rule) != 0;
            if (wanted)
                map->rules[map->n_rules++] = verdict->rule;
        }
    }
    return DQ_OK;
}

/* The window moves by half its width, so that the map holds still under a moving cursor. */
static struct visible_span choose_window(const struct heat_map *map, size_t cursor, size_t width)
{
    struct visible_span window = {.label_width = LEAST_LABEL};
    for (size_t i = 0; i < map->n_rules; i++)
        window.label_width = DQ_MAX(window.label_width, strlen(map->rules[i]));
    window.label_width = DQ_MIN(window.label_width, DQ_MIN(width * 3 / 10, MOST_LABEL)) + 1;
    window.width = width - window.label_width;
    size_t count = map->partitions.count, shown = DQ_MIN(count, window.width);
    size_t step = DQ_MAX(shown / 2, 1), from_end = count - 1 - cursor;
    size_t skipped = (from_end - DQ_MIN(from_end, shown / 4)) / step * step;
    window.first = count - DQ_MIN(skipped + shown, count);
    window.shown = (struct partition_list){map->partitions.items + window.first, shown};
    window.cell_width = DQ_MIN(window.width / shown, MOST_CELL);
    return window;
}

static void start_line(struct styled *out, const struct visible_span *window, unsigned style,
                       const char *label)
{
    styled_newline(out);
    styled_fixed(out, style, label, window->label_width - 1);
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

static void write_axis(struct styled *out, const struct visible_span *window)
{
    const struct partition_state *shown = window->shown.items;
    int64_t start = 0, end = 0;
    bool by_month = label_time(shown[0].label, &start) &&
                    label_time(shown[window->shown.count - 1].label, &end) &&
                    end - start > 300 * SECONDS_PER_DAY;
    struct phrase tick, earlier = {""};
    if (window->first > 0)
        tick_text(shown[-1].label, by_month, &earlier);
    struct phrase hidden = {""};
    if (window->first > 0)
        snprintf(hidden.text, sizeof hidden.text, "%s %zu more", text_sign(SIGN_LEFT),
                 window->first);
    start_line(out, window, STYLE_DIM, hidden.text);
    for (size_t i = 0, x = 0; i < window->shown.count; i++, earlier = tick) {
        tick_text(shown[i].label, by_month, &tick);
        size_t at = i * window->cell_width, width = strlen(tick.text);
        if (at < x || at + width + 1 > window->width || strcmp(tick.text, earlier.text) == 0)
            continue;
        styled_repeat(out, STYLE_PLAIN, " ", at - x);
        styled_fixed(out, STYLE_DIM, tick.text, width + 1);
        x = at + width + 1;
    }
}

static void write_rows(struct styled *out, const struct visible_span *window)
{
    struct styled trend = {0};
    write_rows_trend(&trend, window->shown);
    start_line(out, window, STYLE_DIM, "rows");
    for (struct span rest = span_of(&trend); rest.text.size > 0;) {
        size_t size = text_prefix(rest.text, 1).size;
        for (size_t i = 0; i < window->cell_width; i++)
            styled_span(out, span_slice(rest, 0, size));
        rest = span_slice(rest, size, SIZE_MAX);
    }
    out->text.failed |= styled_failed(&trend);
    styled_free(&trend);
}

static void write_rule(struct styled *out, const struct visible_span *window, const char *rule)
{
    static const char *const unicode[HEAT_LEVELS] = {"░", "▒", "▓", "█"};
    static const char *const ascii[HEAT_LEVELS] = {".", ":", "*", "#"};
    start_line(out, window, STYLE_PLAIN, rule);
    for (size_t i = 0; i < window->shown.count; i++) {
        const struct verdict *verdict = telling_verdict(&window->shown.items[i], rule);
        enum heat heat = verdict_heat(verdict);
        const char *cell = verdict ? "?" : " ";
        unsigned style = STYLE_DIM;
        if (heat == HEAT_CHANGED || heat == HEAT_LOST) {
            enum sign sign = heat == HEAT_CHANGED ? SIGN_CHANGED : SIGN_LOST;
            cell = text_sign(sign);
            style = sign_style(sign);
        } else if (heat == HEAT_PASSED) {
            cell = text_sign(SIGN_LINE);
        } else if (heat == HEAT_FAILED || heat == HEAT_WARNED) {
            cell = (text_is_unicode() ? unicode : ascii)[verdict_heat_level(verdict)];
            style = heat == HEAT_FAILED ? STYLE_BAD : STYLE_WARN;
        }
        styled_repeat(out, style, cell, window->cell_width);
    }
}

static bool has_anomaly(const struct partition_state *partition, const char *subject)
{
    for (size_t i = 0; i < json_array_size(partition->anomalies); i++) {
        if (text_equal(partition_anomaly(partition, i), subject))
            return true;
    }
    return false;
}

static void write_anomaly(struct styled *out, const struct visible_span *window,
                          const char *subject)
{
    char label[2 * MOST_LABEL];
    snprintf(label, sizeof label, "%s %s", text_sign(SIGN_ANOMALY), subject);
    start_line(out, window, STYLE_PLAIN, label);
    for (size_t i = 0; i < window->shown.count; i++) {
        bool is_unusual = has_anomaly(&window->shown.items[i], subject);
        styled_repeat(out, is_unusual ? sign_style(SIGN_ANOMALY) : STYLE_DIM,
                      text_sign(is_unusual ? SIGN_ANOMALY : SIGN_LINE), window->cell_width);
    }
}

/* A line for each subject in sight, the newest first, in the room that the rules leave. */
static void write_anomalies(struct styled *out, const struct visible_span *window, size_t lines)
{
    const char *shown[RULE_LIMIT];
    size_t count = 0;
    for (size_t i = window->shown.count; i-- > 0;) {
        const struct partition_state *partition = &window->shown.items[i];
        for (size_t j = 0; j < json_array_size(partition->anomalies); j++) {
            const char *subject = anomaly_subject(json_array_get(partition->anomalies, j));
            bool wanted =
                count < DQ_MIN(lines, (size_t)RULE_LIMIT) && has_anomaly(partition, subject);
            for (size_t k = 0; wanted && k < count; k++)
                wanted = strcmp(shown[k], subject) != 0;
            if (wanted)
                write_anomaly(out, window, shown[count++] = subject);
        }
    }
}

/* The status covers the `hidden` rules too, which have no line of their own. */
static void write_marks(struct styled *out, const struct visible_span *window, size_t hidden)
{
    char label[64];
    snprintf(label, sizeof label, "status, +%s", text_counted((int64_t)hidden, "rule").text);
    start_line(out, window, STYLE_DIM, hidden ? label : "status");
    for (size_t i = 0; i < window->shown.count; i++) {
        styled_sign(out, mark_sign(window->shown.items[i].mark));
        styled_repeat(out, STYLE_PLAIN, " ", window->cell_width - 1);
    }
}

static bool schema_changes_at(const struct heat_map *map, size_t at)
{
    const struct partition_state *all = map->partitions.items;
    for (size_t i = at; all[at].schema && i-- > 0;) {
        if (all[i].schema)
            return all[i].schema != all[at].schema;
    }
    return false;
}

/* The cursor, and the partitions whose schema is not that of the one before. */
static void write_pointers(struct styled *out, const struct heat_map *map,
                           const struct visible_span *window, size_t cursor)
{
    bool changes = false;
    for (size_t i = 0; i < window->shown.count; i++)
        changes |= schema_changes_at(map, window->first + i);
    start_line(out, window, STYLE_DIM, changes ? "schema change" : "");
    for (size_t at = window->first; at < window->first + window->shown.count; at++) {
        bool changed = schema_changes_at(map, at);
        if (at == cursor)
            styled_add(out, changed ? STYLE_CHANGE | STYLE_BOLD : STYLE_BOLD, text_sign(SIGN_UP));
        else
            styled_add(out, STYLE_CHANGE, changed ? text_sign(SIGN_CHANGED) : " ");
        styled_repeat(out, STYLE_PLAIN, " ", window->cell_width - 1);
    }
}

void heat_map_write(const struct heat_map *map, size_t cursor, struct area room, struct styled *out)
{
    if (map->partitions.count < 2 || room.height <= FIXED_LINES || room.width < 2 * LEAST_LABEL)
        return;
    struct visible_span window = choose_window(map, cursor, room.width);
    write_axis(out, &window);
    write_rows(out, &window);
    /* The rules that fail under the cursor are the last to give way. */
    size_t lines = DQ_MIN(map->n_rules, (size_t)room.height - FIXED_LINES), urgent = 0;
    bool fails_here[RULE_LIMIT];
    for (size_t i = 0; i < map->n_rules; i++) {
        const struct verdict *verdict =
            telling_verdict(&map->partitions.items[cursor], map->rules[i]);
        fails_here[i] = verdict && is_failing(verdict);
        urgent += fails_here[i];
    }
    for (size_t i = 0, left = lines; i < map->n_rules && left > 0; i++) {
        if (!fails_here[i] && left <= urgent)
            continue;
        write_rule(out, &window, map->rules[i]);
        urgent -= fails_here[i];
        left--;
    }
    write_anomalies(out, &window, (size_t)room.height - FIXED_LINES - lines);
    write_marks(out, &window, map->n_rules - lines);
    write_pointers(out, map, &window, cursor);
}
