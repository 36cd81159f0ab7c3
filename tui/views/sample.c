/* A rule's failing rows as a table, and what they have in common. */
#include <math.h>

#include "model/run/rule_match.h"
#include "model/schema/type.h"
#include "tui/views/views.h"

enum { MOST_CELL_WIDTH = 40, COMMONEST_SHOWN = 5 };

static int decimal_scale(struct arena *arena, const struct column_profile *column)
{
    struct type type;
    struct dq_error ignored;
    bool known = column->type && type_parse(arena, column->type, &type, &ignored) == DQ_OK;
    return known && type.id == TYPE_DECIMAL ? type.scale : 0;
}

const struct sample_table *sample_new(struct arena *arena, const struct run *run,
                                      const struct rule_result *rule, size_t limit)
{
    limit = DQ_MIN(limit, run->n_columns);
    struct sample_table *sample = ARENA_NEW(arena, struct sample_table, 1);
    size_t *order = ARENA_NEW(arena, size_t, limit);
    struct column *columns = ARENA_NEW(arena, struct column, limit + 2);
    int *scales = ARENA_NEW(arena, int, limit);
    if (!sample || !order || !columns || !scales)
        return NULL;
    *columns++ = (struct column){.heading = "(partition)"};
    *sample = (struct sample_table){run,
                                    rule,
                                    rule->evidence ? rule->evidence->rows : NULL,
                                    order,
                                    .scales = scales,
                                    .columns = columns};
    for (enum relevance rank = RELEVANCE_KEY; rank <= RELEVANCE_NONE; rank++) {
        for (size_t i = 0; i < run->n_columns && sample->n_shown < limit; i++) {
            const struct column_profile *column = &run->columns[i];
            if (column_relevance(run, rule, column->name) != rank)
                continue;
            order[sample->n_shown] = i;
            scales[sample->n_shown] = decimal_scale(arena, column);
            columns[sample->n_shown++] =
                (struct column){column->name, dq_json_is_numeric(column->min) ? COLUMN_RIGHT : 0, 0,
                                MOST_CELL_WIDTH};
            sample->n_key += rank == RELEVANCE_KEY;
        }
    }
    columns[limit] = (struct column){.heading = "(found at)"};
    return sample;
}

const json_t *sample_value(const struct sample_table *sample, size_t row, size_t position)
{
    const json_t *values = dq_json_member(json_array_get(sample->rows, row), "values");
    return json_array_get(values, sample->order[position]);
}

unsigned sample_style(const struct sample_table *sample, size_t position)
{
    if (!rule_reads(sample->rule, sample->columns[position].heading))
        return STYLE_PLAIN;
    return (sample->rule->status == RULE_WARNED ? STYLE_WARN : STYLE_BAD) | STYLE_BOLD;
}

/* JSON has dropped a decimal's last zeros, without which its column would not line up. */
void write_sample_value(struct styled *out, const struct sample_table *sample, size_t row,
                        size_t position)
{
    const json_t *value = sample_value(sample, row, position);
    unsigned style = sample_style(sample, position);
    struct buffer text = {0};
    int scale = sample->scales[position];
    wide_int digits = 0;
    bool exact = false;
    if (scale > 0 && dq_json_is_numeric(value))
        dq_json_write_number(&text, value);
    if (text.size > 0 && parse_decimal(buffer_bytes(&text), scale, &digits, &exact) && exact) {
        text.size = 0;
        format_decimal(&text, digits, scale);
        styled_take(out, style, &text);
    } else {
        buffer_free(&text);
        write_value(out, style, value);
    }
}

void write_sample_place(struct styled *out, const struct sample_table *sample, size_t index)
{
    const json_t *row = json_array_get(sample->rows, index);
    const char *unit = dq_json_member(row, "line") ? "line" : "row";
    const char *file = dq_json_text(dq_json_member(row, "file"));
    const char *partition = dq_json_text(dq_json_member(row, "partition"));
    if (dq_json_member(row, unit))
        styled_printf(out, STYLE_DIM, "%s %s", unit,
                      text_count(json_integer_value(dq_json_member(row, unit))).text);
    const json_t *paths = sample->run->source.paths;
    const char *only = json_array_size(paths) == 1 ? dq_json_text(json_array_get(paths, 0)) : NULL;
    bool is_named_so = partition && file && strstr(basename(file), partition);
    if (file && !is_named_so && !(only && strcmp(basename(only), basename(file)) == 0))
        styled_printf(out, STYLE_DIM, " of %s", file);
}

static bool names_partitions(const struct sample_table *sample)
{
    return dq_json_member(json_array_get(sample->rows, 0), "partition");
}

static void describe(const void *context, size_t index, struct row *row)
{
    const struct sample_table *sample = context;
    if (names_partitions(sample))
        write_json(row_cell(row), STYLE_DIM,
                   dq_json_member(json_array_get(sample->rows, index), "partition"));
    for (size_t i = 0; i < sample->n_shown; i++) {
        const json_t *value = sample_value(sample, index, i);
        write_sample_value(row_ordered_cell(row, dq_json_to_double(value)), sample, index, i);
    }
    write_sample_place(row_ordered_cell(row, (double)index), sample, index);
}

struct table_source sample_source(const struct sample_table *sample)
{
    size_t before = names_partitions(sample);
    return (struct table_source){.columns = sample->columns - before,
                                 .n_columns = before + sample->n_shown + 1,
                                 .n_rows = json_array_size(sample->rows),
                                 .n_frozen = before + sample->n_key,
                                 .context = sample,
                                 .describe = describe};
}

void write_sample_size(struct styled *out, const struct rule_result *rule)
{
    int64_t kept = (int64_t)json_array_size(rule->evidence ? rule->evidence->rows : NULL);
    if (kept != rule->failed && rule->failed != COUNT_UNKNOWN)
        styled_printf(out, STYLE_PLAIN, "%s of ", text_count(kept).text);
    styled_add(out, STYLE_PLAIN, text_counted(DQ_MAX(rule->failed, kept), "row").text);
}

static void write_share(struct styled *out, double share)
{
    if (share < 0.01)
        styled_add(out, STYLE_DIM, "<1%");
    else
        styled_printf(out, STYLE_DIM, "%.0f%%", share < 1 ? fmin(share * 100, 99) : 100);
}

static void write_commonest(struct styled *out, const json_t *values)
{
    styled_newline(out);
    styled_add(out, STYLE_DIM, "Commonest: ");
    for (size_t i = 0; i < DQ_MIN(json_array_size(values), COMMONEST_SHOWN); i++) {
        const json_t *entry = json_array_get(values, i);
        styled_add(out, STYLE_DIM, i ? ", " : "");
        write_value_within(out, STYLE_PLAIN, json_object_get(entry, "value"), MOST_CELL_WIDTH);
        styled_add(out, STYLE_DIM, " ");
        write_share(out, dq_json_to_double(dq_json_member(entry, "share")));
    }
}

void write_findings(struct styled *out, const struct rule_result *rule)
{
    if (rule->failed > 0 && rule->reason && rule->evidence) {
        styled_newline(out);
        styled_add(out, STYLE_ACCENT | STYLE_BOLD, rule->reason);
    }
    if (json_array_size(rule->cause) > 0) {
        styled_newline(out);
        write_cause(out, STYLE_ACCENT | STYLE_BOLD, rule->cause);
        styled_add(out, STYLE_DIM, " (~");
        write_share(out, rule->cause_share_of_failures);
        styled_add(out, STYLE_DIM, " of them, ~");
        write_share(out, rule->cause_share_of_rows);
        styled_add(out, STYLE_DIM, " of all)");
    }
    if (json_array_size(rule->second_cause) > 0) {
        styled_newline(out);
        write_cause(out, STYLE_ACCENT | STYLE_BOLD, rule->second_cause);
        styled_add(out, STYLE_DIM, " in many of the rest");
    }
    /* Values that hardly repeat say nothing that the rows do not. */
    const json_t *values = rule->evidence ? rule->evidence->values : NULL;
    double commonest = dq_json_to_double(dq_json_member(json_array_get(values, 0), "share"));
    if (commonest >= 0.05 && commonest * (double)rule->failed > 1.5)
        write_commonest(out, values);
}
