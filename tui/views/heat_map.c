/* An asset's rules over its partitions, a column for each partition. */
#include <stdio.h>

#include "model/triage/timeline.h"
#include "model/watch/anomaly.h"
#include "tui/views/views.h"

enum { RULE_LIMIT = 64, FIXED_LINES = 4 };

dq_status heat_map_choose_rules(struct heat_map *map, struct arena *arena, struct dq_error *err)
{
    map->rules = ARENA_NEW(arena, const char *, RULE_LIMIT);
    if (!map->rules)
        return dq_no_memory(err);
    for (size_t i = map->partitions.count; i-- > 0;) {
        const struct partition_state *partition = &map->partitions.items[i];
        for (size_t j = 0; j < partition->n_verdicts && map->n_rules < RULE_LIMIT; j++) {
            const struct verdict *verdict = &partition->verdicts[j];
            bool wanted = rule_broken(verdict->status) || loss_rows(&verdict->loss) > 0;
            for (size_t k = 0; wanted && k < map->n_rules; k++)
                wanted = strcmp(map->rules[k], verdict->rule) != 0;
            if (wanted)
                map->rules[map->n_rules++] = verdict->rule;
        }
    }
    return DQ_OK;
}

static void write_rows(struct styled *out, const struct time_axis *axis)
{
    struct styled trend = {0};
    write_rows_trend(&trend, axis->shown);
    time_axis_start_line(out, axis, STYLE_DIM, "rows");
    for (struct span rest = span_of(&trend); rest.text.size > 0;) {
        size_t size = text_prefix(rest.text, 1).size;
        for (size_t i = 0; i < axis->cell_width; i++)
            styled_span(out, span_slice(rest, 0, size));
        rest = span_slice(rest, size, SIZE_MAX);
    }
    out->text.failed |= styled_failed(&trend);
    styled_free(&trend);
}

static void write_rule(struct styled *out, const struct time_axis *axis, const char *rule)
{
    time_axis_start_line(out, axis, STYLE_PLAIN, rule);
    for (size_t i = 0; i < axis->shown.count; i++) {
        const struct verdict *verdict = telling_verdict(&axis->shown.items[i], rule);
        enum heat heat = verdict_heat(verdict);
        const char *cell = verdict ? "?" : " ";
        unsigned style = STYLE_DIM;
        if (heat == HEAT_CHANGED || heat == HEAT_LOST) {
            enum sign sign = heat == HEAT_CHANGED ? SIGN_CHANGED : SIGN_LOST;
            cell = text_sign(sign);
            style = sign_style(sign);
        } else if (heat == HEAT_PASSED) {
            cell = text_sign(SIGN_LINE);
        } else if (verdict && (heat == HEAT_FAILED || heat == HEAT_WARNED)) {
            cell = heat_of(verdict->failed, verdict->tested);
            style = heat == HEAT_FAILED ? STYLE_BAD : STYLE_WARN;
        }
        styled_repeat(out, style, cell, axis->cell_width);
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

static void write_anomaly(struct styled *out, const struct time_axis *axis, const char *subject)
{
    char label[2 * MOST_LABEL];
    snprintf(label, sizeof label, "%s %s", text_sign(SIGN_ANOMALY), subject);
    time_axis_start_line(out, axis, STYLE_PLAIN, label);
    for (size_t i = 0; i < axis->shown.count; i++) {
        bool is_unusual = has_anomaly(&axis->shown.items[i], subject);
        styled_repeat(out, is_unusual ? sign_style(SIGN_ANOMALY) : STYLE_DIM,
                      text_sign(is_unusual ? SIGN_ANOMALY : SIGN_LINE), axis->cell_width);
    }
}

/* A line for each subject in sight, the newest first, in the room that the rules leave. */
static void write_anomalies(struct styled *out, const struct time_axis *axis, size_t lines)
{
    const char *shown[RULE_LIMIT];
    size_t count = 0;
    for (size_t i = axis->shown.count; i-- > 0;) {
        const struct partition_state *partition = &axis->shown.items[i];
        for (size_t j = 0; j < json_array_size(partition->anomalies); j++) {
            const char *subject = anomaly_subject(json_array_get(partition->anomalies, j));
            bool wanted =
                count < DQ_MIN(lines, (size_t)RULE_LIMIT) && has_anomaly(partition, subject);
            for (size_t k = 0; wanted && k < count; k++)
                wanted = strcmp(shown[k], subject) != 0;
            if (wanted)
                write_anomaly(out, axis, shown[count++] = subject);
        }
    }
}

/* The status covers the `hidden` rules too, which have no line of their own. */
static void write_marks(struct styled *out, const struct time_axis *axis, size_t hidden)
{
    char label[64];
    snprintf(label, sizeof label, "status, +%s", text_counted((int64_t)hidden, "rule").text);
    time_axis_start_line(out, axis, STYLE_DIM, hidden ? label : "status");
    for (size_t i = 0; i < axis->shown.count; i++) {
        styled_sign(out, mark_sign(axis->shown.items[i].mark));
        styled_repeat(out, STYLE_PLAIN, " ", axis->cell_width - 1);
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
                           const struct time_axis *axis, size_t cursor)
{
    bool changes = false;
    for (size_t i = 0; i < axis->shown.count; i++)
        changes |= schema_changes_at(map, axis->first + i);
    time_axis_start_line(out, axis, STYLE_DIM, changes ? "schema change" : "");
    for (size_t at = axis->first; at < axis->first + axis->shown.count; at++) {
        bool changed = schema_changes_at(map, at);
        if (at == cursor)
            styled_add(out, changed ? STYLE_CHANGE | STYLE_BOLD : STYLE_BOLD, text_sign(SIGN_UP));
        else
            styled_add(out, STYLE_CHANGE, changed ? text_sign(SIGN_CHANGED) : " ");
        styled_repeat(out, STYLE_PLAIN, " ", axis->cell_width - 1);
    }
}

void heat_map_write(const struct heat_map *map, size_t cursor, struct area room, struct styled *out)
{
    if (map->partitions.count < 2 || room.height <= FIXED_LINES || room.width < 2 * LEAST_LABEL)
        return;
    size_t longest = 0;
    for (size_t i = 0; i < map->n_rules; i++)
        longest = DQ_MAX(longest, strlen(map->rules[i]));
    struct time_axis axis = time_axis_around(
        map->partitions, cursor, time_axis_label_width(longest, room.width), room.width, 1);
    time_axis_write(out, &axis);
    write_rows(out, &axis);
    /* The rules that fail under the cursor are the last to give way. */
    size_t lines = DQ_MIN(map->n_rules, (size_t)room.height - FIXED_LINES), urgent = 0;
    bool fails_here[RULE_LIMIT];
    for (size_t i = 0; i < map->n_rules; i++) {
        const struct verdict *verdict =
            telling_verdict(&map->partitions.items[cursor], map->rules[i]);
        fails_here[i] = verdict && rule_broken(verdict->status);
        urgent += fails_here[i];
    }
    for (size_t i = 0, left = lines; i < map->n_rules && left > 0; i++) {
        if (!fails_here[i] && left <= urgent)
            continue;
        write_rule(out, &axis, map->rules[i]);
        urgent -= fails_here[i];
        left--;
    }
    write_anomalies(out, &axis, (size_t)room.height - FIXED_LINES - lines);
    write_marks(out, &axis, map->n_rules - lines);
    write_pointers(out, map, &axis, cursor);
}
