/* The columns of a comparison, the changed ones first, each with its histograms before and after.
 */
#include "tui/views/views.h"

struct column_changes {
    struct compared_runs runs;
    struct column_change *columns;
    size_t count;
};

static bool is_listed(const struct comparison *comparison, const char *name)
{
    for (size_t i = 0; i < comparison->n_columns; i++) {
        if (strcmp(comparison->columns[i].name, name) == 0)
            return true;
    }
    return false;
}

static dq_status load(struct page *page, struct history *history, struct dq_error *err)
{
    struct column_changes *data = page->data;
    DQ_TRY(history_compare(history, page->subject.run_before, page->subject.run, &data->runs, err));
    const struct comparison *comparison = &data->runs.comparison;
    const struct run *after = data->runs.after;
    data->columns =
        ARENA_NEW(&page->arena, struct column_change, comparison->n_columns + after->n_columns);
    if (!data->columns)
        return dq_no_memory(err);
    for (size_t i = 0; i < comparison->n_columns; i++)
        data->columns[data->count++] = comparison->columns[i];
    for (size_t i = 0; i < after->n_columns; i++) {
        if (!is_listed(comparison, after->columns[i].name))
            data->columns[data->count++].name = after->columns[i].name;
    }
    for (size_t i = 0; i < data->count; i++) {
        if (text_equal(data->columns[i].name, page->subject.column))
            page->first_row = i;
    }
    page->subject.column = NULL;
    return DQ_OK;
}

static void release(void *data)
{
    compared_runs_free(&((struct column_changes *)data)->runs);
}

static const struct column_changes *changes_of(const struct view *view)
{
    return view_data(view);
}

static void describe(const void *context, size_t index, struct row *row)
{
    const struct column_changes *changes = context;
    struct buffer words = {0};
    row_text(row, STYLE_BOLD, changes->columns[index].name);
    if (index < changes->runs.comparison.n_columns)
        column_change_describe(&words, &changes->columns[index], text_sign(SIGN_ARROW));
    styled_take(row_cell(row), STYLE_PLAIN, &words);
}

static struct table_source rows(const struct view *view)
{
    static const struct column columns[] = {{"COLUMN", .least = 16},
                                            {"CHANGE", .flags = COLUMN_WRAPS, .least = 40}};
    return (struct table_source){COLUMNS(columns), .n_rows = changes_of(view)->count,
                                 .context = changes_of(view), .describe = describe,
                                 .empty = "These runs profiled no columns."};
}

static void picture(const struct view *view, struct area room, struct styled *out)
{
    const struct column_changes *changes = changes_of(view);
    const char *name = changes->columns[view_cursor(view)].name;
    if (comparison_can_draw(&changes->runs.comparison, name))
        comparison_draw(&changes->runs.comparison, name, room, out);
    else
        styled_add(out, STYLE_DIM, "It is sensitive, or one of the runs did not measure it.");
}

static void pane(const struct view *view, size_t index, struct pane *pane)
{
    styled_add(&pane->title, STYLE_BOLD, changes_of(view)->columns[index].name);
    pane->picture = picture;
}

static struct subject subject_at(const struct view *view, size_t index)
{
    struct subject subject = subject_of_run(changes_of(view)->runs.after);
    subject.view = &column_view;
    subject.column = changes_of(view)->columns[index].name;
    return subject;
}

static const struct binding keys[] = {
    {{PRESS_ENTER, 'C'}, act_open, "the column through time", "through time"},
    {.run = NULL},
};

const struct view_ops column_changes_view = {
    .name = "Columns before and after",
    .crumb = "columns",
    .legend = "A column that differs only by chance has no change. The histograms are estimates.",
    .keys = keys,
    .size = sizeof(struct column_changes),
    .load = load,
    .release = release,
    .is_fixed = true,
    .rows = rows,
    .pane = pane,
    .pane_percent = 55,
    .subject_at = subject_at,
};
