/* A run's columns as it saw them. */
#include "tui/views/views.h"

static dq_status load(struct page *page, struct history *history, struct dq_error *err)
{
    return page_load_run(page, history, HISTORY_RESULTS, err);
}

static void add_bound(struct row *row, const struct column_profile *column, const json_t *bound)
{
    struct styled *cell = row_ordered_cell(row, dq_json_to_double(bound));
    if (column->sensitive)
        styled_add(cell, STYLE_DIM, "(sensitive)");
    else if (bound && !json_is_null(bound))
        write_value(cell, STYLE_PLAIN, bound);
}

static void describe(const void *context, size_t index, struct row *row)
{
    const struct run *run = context;
    const struct column_profile *column = &run->columns[index];
    row_text(row, STYLE_BOLD, column->name);
    write_type(row_cell(row), STYLE_DIM, column->type);
    row_count(row, STYLE_PLAIN, column->nulls);
    row_percent(row, column->nulls, run->rows);
    add_bound(row, column, column->min);
    add_bound(row, column, column->max);
}

static struct table_source rows(const struct view *view)
{
    static const struct column columns[] = {
        {"COLUMN", .least = 16},          {"TYPE", .least = 8, .most = 48},
        {"NULLS", .flags = COLUMN_RIGHT}, {"%", .flags = COLUMN_RIGHT},
        {"MIN", .least = 20, .most = 60}, {"MAX", .least = 20, .most = 60},
    };
    return (struct table_source){COLUMNS(columns),     .n_rows = view->page->run->n_columns,
                                 .n_frozen = 1,        .context = view->page->run,
                                 .describe = describe, .empty = "This run profiled no columns."};
}

static void status(const struct view *view, struct styled *out)
{
    styled_add(out, STYLE_DIM, text_counted(view->page->run->rows, "row").text);
}

static struct subject subject_at(const struct view *view, size_t index)
{
    struct subject subject = subject_of_run(view->page->run);
    subject.view = &column_view;
    subject.column = view->page->run->columns[index].name;
    return subject;
}

static const struct binding keys[] = {
    {{PRESS_ENTER, 'C'}, act_open, "the column through time", "through time"},
    KEY_COMPARE,
    KEY_SCHEMA,
    KEY_EDIT,
    {.run = NULL},
};

const struct view_ops profile_view = {
    .name = "Profile",
    .crumb = "profile",
    .keys = keys,
    .load = load,
    .is_fixed = true,
    .status = status,
    .rows = rows,
    .subject_at = subject_at,
};
