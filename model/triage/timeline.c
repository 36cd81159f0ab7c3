#include "model/triage/timeline.h"

#include <math.h>
#include <stdlib.h>

#include "model/triage/gaps.h"
#include "model/watch/anomaly.h"

enum heat verdict_heat(const struct verdict *verdict)
{
    if (!verdict)
        return HEAT_NONE;
    if (verdict->superseded)
        return HEAT_CHANGED;
    if (rule_broken(verdict->status))
        return verdict->status == RULE_FAILED ? HEAT_FAILED : HEAT_WARNED;
    if (loss_rows(&verdict->loss) > 0)
        return HEAT_LOST;
    return verdict->status == RULE_PASSED ? HEAT_PASSED : HEAT_UNJUDGED;
}

/* NaN for a rule that counts no rows. */
static double failing_share(int64_t failed, int64_t tested)
{
    bool counted = failed >= 0 && tested >= DQ_MAX(failed, 1);
    return counted ? (double)failed / (double)tested : NAN;
}

int heat_level(int64_t failed, int64_t tested)
{
    double share = failing_share(failed, tested);
    return isnan(share) ? HEAT_LEVELS - 1 : (share >= 0.01) + (share >= 0.1) + (share >= 0.5);
}

const char *partition_anomaly(const struct partition_state *partition, size_t position)
{
    const json_t *anomaly = json_array_get(partition->anomalies, position);
    return partition->overtaken || anomaly_is_told_otherwise(anomaly, partition->label)
               ? NULL
               : anomaly_subject(anomaly);
}

static void forget_values(struct timeline_line *line)
{
    line->lowest = line->highest = line->latest = NAN;
    for (size_t i = 0; i < TIMELINE_COLUMNS; i++)
        line->cells[i].value = NAN;
}

static void note_value(struct timeline_line *line, double value)
{
    line->lowest = fmin(line->lowest, value);
    line->highest = fmax(line->highest, value);
    line->latest = isnan(value) ? line->latest : value;
}

/* --- Columns */

struct laying {
    struct arena *arena;
    const struct timeline_source *source;
    struct timeline *out;
    int64_t position; /* in partitions, as they are drawn */
};

/* A feed that stopped long ago must not squeeze all that came into one column. */
static int64_t drawn_size(const struct timeline_source *source, const struct incident *absence)
{
    return DQ_MIN(absence->partitions, (int64_t)DQ_MAX(source->n_ran, TIMELINE_COLUMNS / 2));
}

static bool starts_column(const struct laying *laying)
{
    return laying->position % laying->out->per_column == 0;
}

/* Moves on by `size` partitions, all in one column, which it returns. */
static size_t fill(struct laying *laying, int64_t size, const char *label, enum mark mark)
{
    struct timeline *out = laying->out;
    if (starts_column(laying))
        out->labels[out->n_columns++] = label;
    size_t column = out->n_columns - 1;
    out->marks[column] = DQ_MAX(out->marks[column], mark);
    laying->position += size;
    return column;
}

static dq_status lay_absence(struct laying *laying, const struct incident *absence,
                             struct dq_error *err)
{
    int64_t size = drawn_size(laying->source, absence), per_column = laying->out->per_column;
    laying->out->is_shortened |= size < absence->partitions;
    for (int64_t done = 0, more; done < size; done += more) {
        size_t count = 0;
        const char **labels = gap_labels(laying->arena, laying->source->schedule, absence, done,
                                         starts_column(laying), &count);
        if (!labels)
            return dq_no_memory(err);
        more = DQ_MIN(size - done, per_column - laying->position % per_column);
        fill(laying, more, count > 0 ? labels[0] : NULL, incident_current_mark(absence));
    }
    return DQ_OK;
}

static void lay_partition(struct laying *laying, size_t index)
{
    const struct partition_state *partition = &laying->source->ran[index];
    struct timeline *out = laying->out;
    size_t column = out->column_of[index] = fill(laying, 1, partition->label, partition->mark);
    struct timeline_cell *cell = &out->rows.cells[column];
    double rows = partition->rows == COUNT_UNKNOWN ? NAN : (double)partition->rows;
    cell->heat = DQ_MAX(cell->heat, partition->thin ? HEAT_WARNED : HEAT_PASSED);
    cell->value = fmin(cell->value, rows);
    note_value(&out->rows, rows);
}

dq_status timeline_lay(struct arena *arena, const struct timeline_source *source,
                       struct timeline *out, struct dq_error *err)
{
    struct laying laying = {arena, source, out, 0};
    struct incident_list absences = source->absences;
    int64_t size = (int64_t)source->n_ran;
    for (size_t i = 0; i < absences.count; i++)
        size += drawn_size(source, &absences.items[i]);
    *out = (struct timeline){.per_column = DQ_MAX(size - 1, 0) / TIMELINE_COLUMNS + 1,
                             .rows = {.name = "rows", .kind = LINE_ROWS},
                             .column_of = ARENA_NEW(arena, uint8_t, source->n_ran)};
    if (!out->column_of)
        return dq_no_memory(err);
    forget_values(&out->rows);
    for (size_t ran = 0, absent = 0; ran < source->n_ran || absent < absences.count;) {
        if (absent < absences.count &&
            (ran == source->n_ran ||
             label_is_earlier(absences.items[absent].first, source->ran[ran].label)))
            DQ_TRY(lay_absence(&laying, &absences.items[absent++], err));
        else
            lay_partition(&laying, ran++);
    }
    return DQ_OK;
}

/* --- Lines */

/* NULL if memory runs out. */
static struct timeline_line *find_line(struct timeline_lines *lines, const char *name,
                                       enum line_kind kind)
{
    json_t **positions = kind == LINE_ANOMALY ? &lines->subjects : &lines->rules;
    if (!*positions)
        *positions = arena_keep(lines->arena, json_object());
    const json_t *known = json_object_get(*positions, name);
    if (known)
        return (struct timeline_line *)lines->lines.data + json_integer_value(known);
    size_t position = lines->lines.size / sizeof(struct timeline_line);
    name = arena_strdup(lines->arena, name);
    struct timeline_line *line = name ? buffer_extend(&lines->lines, sizeof *line) : NULL;
    if (!line || json_object_set_new_nocheck(*positions, name, json_integer(position)) != 0)
        return NULL;
    *line = (struct timeline_line){.name = name, .kind = kind};
    forget_values(line);
    return line;
}

/* A line holds one kind of value, and an observed number says more than a share. */
static double value_for(struct timeline_line *line, const struct verdict *verdict, bool may_observe)
{
    double observed = may_observe ? dq_json_to_double(verdict->observed) : NAN;
    if (verdict->status == RULE_SKIPPED)
        return NAN;
    if (isfinite(observed) && line->kind != LINE_OBSERVED) {
        line->kind = LINE_OBSERVED;
        forget_values(line);
    }
    if (line->kind != LINE_OBSERVED)
        return failing_share(verdict->failed, verdict->tested);
    return isfinite(observed) ? observed : NAN;
}

static void add_cell(struct timeline_line *line, size_t column, struct timeline_cell cell)
{
    struct timeline_cell *kept = &line->cells[column];
    if (cell.heat > kept->heat) {
        *kept = cell;
    } else if (cell.heat == kept->heat) {
        kept->level = DQ_MAX(kept->level, cell.level);
        kept->value = fmax(kept->value, cell.value);
    }
    line->worst = DQ_MAX(line->worst, cell.heat);
    note_value(line, cell.value);
}

/* Whether no other verdict of the partition counts for the same rule's trouble. */
static bool counts_trouble(const struct partition_state *partition, const struct verdict *verdict)
{
    const struct verdict *now =
        verdict->superseded ? partition_verdict(partition, verdict->rule) : verdict;
    return verdict_heat(verdict) > HEAT_PASSED &&
           (now == verdict || verdict_heat(now) <= HEAT_PASSED);
}

dq_status timeline_lines_add(struct timeline_lines *lines, const struct partition_state *partition,
                             size_t column, struct dq_error *err)
{
    for (size_t i = 0; i < partition->n_verdicts; i++) {
        const struct verdict *verdict = &partition->verdicts[i];
        struct timeline_line *line = find_line(lines, verdict->rule, LINE_FAILING);
        if (!line)
            return dq_no_memory(err);
        /* In a whole run, a rule is skipped only where it does not apply. */
        if (verdict_heat(verdict) == HEAT_UNJUDGED && !partition->partial)
            continue;
        bool may_observe = !json_object_get(lines->unobserved, verdict->rule);
        add_cell(line, column,
                 (struct timeline_cell){verdict_heat(verdict),
                                        heat_level(verdict->failed, verdict->tested),
                                        value_for(line, verdict, may_observe)});
        line->troubled += counts_trouble(partition, verdict);
    }
    for (size_t i = 0; i < json_array_size(partition->anomalies); i++) {
        const char *subject = partition_anomaly(partition, i);
        bool is_repeat = false;
        for (size_t j = 0; j < i; j++)
            is_repeat |= text_equal(partition_anomaly(partition, j), subject);
        if (!subject || is_repeat)
            continue;
        struct timeline_line *line = find_line(lines, subject, LINE_ANOMALY);
        if (!line)
            return dq_no_memory(err);
        add_cell(line, column, (struct timeline_cell){HEAT_ANOMALY, .value = NAN});
        line->troubled++;
    }
    return DQ_OK;
}

static int compare_lines(const void *a, const void *b)
{
    const struct timeline_line *first = a, *second = b;
    if (first->worst != second->worst)
        return first->worst > second->worst ? -1 : 1;
    if (first->troubled != second->troubled)
        return first->troubled > second->troubled ? -1 : 1;
    return strcmp(first->name, second->name);
}

struct timeline_line *timeline_lines_sort(struct timeline_lines *lines, size_t *count)
{
    struct timeline_line *all = (struct timeline_line *)lines->lines.data;
    *count = lines->lines.size / sizeof *all;
    if (*count > 1)
        qsort(all, *count, sizeof *all, compare_lines);
    return all;
}
