/* A rule's failing rows on the whole screen, and one of them with every value in full. */
#include "model/export/export.h"
#include "tui/views/views.h"

static const struct sample_table *sample_of(const struct view *view)
{
    return *(const struct sample_table *const *)view_data(view);
}

static dq_status load(struct page *page, struct history *history, struct dq_error *err)
{
    DQ_TRY(page_load_run(page, history, HISTORY_ROWS, err));
    const struct rule_result *rule = run_find_rule(page->run, page->subject.rule);
    if (!rule)
        return dq_fail(err, "this run has no rule '%s'", page->subject.rule);
    const struct sample_table *sample = sample_new(&page->arena, page->run, rule, SIZE_MAX);
    if (!sample)
        return dq_no_memory(err);
    *(const struct sample_table **)page->data = sample;
    for (size_t i = sample->n_shown; i-- > 0;) {
        if (sample_style(sample, i) != STYLE_PLAIN)
            page->first_column = i;
    }
    return DQ_OK;
}

static struct table_source rows(const struct view *view)
{
    struct table_source source = sample_source(sample_of(view));
    source.picks_cells = true;
    source.empty = "The history keeps no rows for this rule.";
    return source;
}

static void status(const struct view *view, struct styled *out)
{
    write_sample_size(out, sample_of(view)->rule);
}

static void banner(const struct view *view, struct area room, struct styled *out)
{
    (void)room;
    const struct rule_result *rule = sample_of(view)->rule;
    styled_sign(out, rule_sign(rule->status));
    styled_printf(out, STYLE_BOLD, " %s", rule->id);
    if (rule->expects)
        styled_printf(out, STYLE_PLAIN, " expects %s", rule->expects);
    write_findings(out, rule);
}

static struct subject subject_at(const struct view *view, size_t index)
{
    struct subject subject = *view_subject(view);
    subject.view = &record_view;
    subject.row = index;
    return subject;
}

/* As it is in the data, but for characters that a shell would obey when it is pasted. */
static void copy_value(struct browser *browser, size_t row, size_t position)
{
    const struct view *view = browser->view;
    if (view->table.n_shown == 0 || position >= sample_of(view)->n_shown)
        return;
    struct buffer value = {0}, safe = {0};
    export_cell_text(&value, sample_value(sample_of(view), row, position));
    for (struct bytes rest = buffer_bytes(&value); rest.size > 0;)
        bytes_skip(&rest, export_character(&safe, rest, ""));
    safe.failed |= value.failed;
    buffer_free(&value);
    copy_to_clipboard(browser, &safe, "value");
}

static void copy_cell(struct browser *browser)
{
    copy_value(browser, view_cursor(browser->view), browser->view->table.column);
}

static const struct binding keys[] = {
    KEY_OPEN("the whole row, every value in full", "whole row"),
    KEY_EXPORT,
    {{'y'}, copy_cell, "copy the value, if the terminal allows it", "copy"},
    {{'Y'}, act_copy, "copy the row", NULL},
    KEY_REVALIDATE("re-validate the partition"),
    KEY_COLUMN,
    KEY_EDIT,
    KEY_TRY,
    {.run = NULL},
};

static const char legend[] = "A faint null is a missing value. Text is in quotes if it is empty, "
                             "has spaces at an end, or could be taken for null.";

const struct view_ops rows_view = {
    .name = "Failing rows",
    .crumb = "rows",
    .legend = legend,
    .keys = keys,
    .size = sizeof(const struct sample_table *),
    .load = load,
    .is_fixed = true,
    .status = status,
    .banner = banner,
    .rows = rows,
    .subject_at = subject_at,
};

static void describe_field(const void *context, size_t index, struct row *row)
{
    const struct sample_table *sample = sample_of(context);
    const struct column_profile *column = &sample->run->columns[sample->order[index]];
    const json_t *value = sample_value(sample, view_subject(context)->row, index);
    row_text(row, index < sample->n_key ? STYLE_BOLD : STYLE_PLAIN, column->name);
    write_type(row_cell(row), STYLE_DIM, column->type);
    write_sample_value(row_cell(row), sample, view_subject(context)->row, index);
    styled_add(&row->text, STYLE_DIM, dq_json_member(value, "unreadable") ? "  (unreadable)" : "");
}

static struct table_source fields(const struct view *view)
{
    static const struct column columns[] = {{"COLUMN", .least = 20},
                                            {"TYPE", .least = 10, .most = 44},
                                            {"VALUE", .flags = COLUMN_WRAPS, .least = 40}};
    return (struct table_source){COLUMNS(columns), .n_rows = sample_of(view)->n_shown,
                                 .context = view, .describe = describe_field};
}

static void record_status(const struct view *view, struct styled *out)
{
    write_sample_place(out, sample_of(view), view_subject(view)->row);
}

static void copy_field(struct browser *browser)
{
    copy_value(browser, view_subject(browser->view)->row, view_cursor(browser->view));
}

/* In the order of the table that it was opened from, whose cursor follows. */
static void step(struct browser *browser, int rows)
{
    struct view *view = browser->view;
    struct table *table = view_focus(view->below);
    table_move(table, rows);
    if (view->page)
        table_current(table, &view->page->subject.row);
}

static void next_row(struct browser *browser)
{
    step(browser, 1);
}

static void previous_row(struct browser *browser)
{
    step(browser, -1);
}

static const struct binding record_keys[] = {
    {{']'}, next_row, "the next failing row", "next"},
    {{'['}, previous_row, "the previous failing row", "previous"},
    {{'y'}, copy_field, "copy the value, if the terminal allows it", "copy"},
    {.run = NULL},
};

const struct view_ops record_view = {
    .name = "One failing row",
    .crumb = "row",
    .legend = legend,
    .keys = record_keys,
    .size = sizeof(const struct sample_table *),
    .load = load,
    .is_fixed = true,
    .status = record_status,
    .rows = fields,
};
