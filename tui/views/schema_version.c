/* One version of a schema: its columns, then the frame's checks. */
#include "tui/views/views.h"

struct schema_page {
    struct schema_version_list versions;
    const struct schema_version *version;
    struct schema *schema;
};

/* The subject's version, else that of its run, else the one that the asset used last. */
static dq_status load(struct page *page, struct history *history, struct dq_error *err)
{
    struct schema_page *data = page->data;
    struct subject *subject = &page->subject;
    DQ_TRY(history_schema_versions(history, &page->arena, subject->asset, &data->versions, err));
    if (subject->run && !subject->schema)
        DQ_TRY(history_run_schema(history, subject->run, &subject->schema, err));
    subject->run = 0;
    for (size_t i = 0; i < data->versions.count; i++) {
        const struct schema_version *version = &data->versions.items[i];
        bool later = !data->version || version->last_time > data->version->last_time;
        if (subject->schema ? version->schema == subject->schema : later)
            data->version = version;
    }
    if (!data->version)
        return dq_fail(err, "No run of %s recorded a schema.", subject->asset);
    subject->schema = data->version->schema;
    return load_schema(history, subject->schema, &data->schema, err);
}

static void release(void *data)
{
    schema_free(((struct schema_page *)data)->schema);
}

static const struct schema_page *page_of(const struct view *view)
{
    return view_data(view);
}

static void write_traits(struct styled *out, const struct schema_column *column)
{
    const struct {
        bool holds;
        const char *word;
    } traits[] = {{column->primary_key, "key"},
                  {column->unique, "unique"},
                  {column->nullable, "nullable"},
                  {!column->required, "optional"},
                  {column->sensitive, "sensitive"}};
    const char *comma = "";
    for (size_t i = 0; i < DQ_COUNT(traits); i++) {
        if (traits[i].holds) {
            styled_printf(out, STYLE_ACCENT, "%s%s", comma, traits[i].word);
            comma = ", ";
        }
    }
}

static void write_types(struct styled *out, const struct schema_column *column)
{
    struct buffer types = {0};
    schema_format_types(&types, column);
    write_type(out, STYLE_PLAIN, buffer_text(&types));
    out->text.failed |= types.failed;
    buffer_free(&types);
}

static void describe_column(const struct schema_column *column, struct row *row)
{
    row_text(row, STYLE_BOLD, column->name);
    write_types(row_cell(row), column);
    write_traits(row_cell(row), column);
    struct styled *checks = row_cell(row);
    size_t start = checks->text.size;
    for (size_t i = 0; i < column->n_checks; i++) {
        const struct schema_check *check = &column->checks[i];
        if (!check->written)
            continue;
        styled_add(checks, STYLE_DIM, checks->text.size > start ? "; " : "");
        styled_add(checks, STYLE_PLAIN, check->expects ? check->expects : check->name);
    }
    row_text(row, STYLE_DIM, column->description);
}

static void describe(const void *context, size_t index, struct row *row)
{
    const struct schema *schema = context;
    if (index < schema->n_columns) {
        describe_column(&schema->columns[index], row);
        return;
    }
    const struct schema_check *check = &schema->checks[index - schema->n_columns];
    row_text(row, STYLE_PLAIN, check->id);
    styled_add(row_spanning_cell(row), STYLE_DIM, "frame check: ");
    styled_add(&row->text, STYLE_PLAIN, check->expects);
}

static struct table_source rows(const struct view *view)
{
    static const struct column columns[] = {
        {"COLUMN", .least = 18},
        {"TYPE", .least = 10, .most = 48},
        {"IS", .least = 12},
        {"CHECKS", .least = 20, .most = 64},
        {"DESCRIPTION", .flags = COLUMN_EXTRA, .most = 56},
    };
    const struct schema *schema = page_of(view)->schema;
    return (struct table_source){COLUMNS(columns), .n_rows = schema->n_columns + schema->n_checks,
                                 .n_frozen = 1, .context = schema, .describe = describe};
}

static void status(const struct view *view, struct styled *out)
{
    const struct schema_page *data = page_of(view);
    styled_printf(out, STYLE_PLAIN, "version %s of %zu", text_count(data->version->version).text,
                  data->versions.count);
    styled_printf(out, STYLE_DIM, ", %s, used %s", text_counted(data->version->runs, "run").text,
                  text_ago(data->version->last_time, browser_now(view->browser)).text);
}

static void banner(const struct view *view, struct area room, struct styled *out)
{
    (void)room;
    const struct schema_page *data = page_of(view);
    styled_add(out, STYLE_BOLD, data->schema->name);
    styled_add(out, STYLE_PLAIN, data->schema->name && data->schema->description ? ": " : "");
    styled_add(out, STYLE_PLAIN, data->schema->description);
    styled_newline(out);
    styled_add(out, STYLE_DIM, data->version->path);
}

static void add_check(struct facts *facts, const struct schema_check *check)
{
    struct styled *text = facts_add(facts, check->name);
    styled_add(text, STYLE_PLAIN, check->expects);
    styled_add(text, STYLE_WARN, check->warns ? " (only warns)" : "");
    if (check->description)
        styled_printf(text, STYLE_DIM, "  %s", check->description);
    for (size_t i = 0; i < json_array_size(check->tags); i++) {
        styled_add(text, STYLE_DIM, " #");
        write_json(text, STYLE_DIM, json_array_get(check->tags, i));
    }
}

static void pane(const struct view *view, size_t index, struct pane *pane)
{
    const struct schema *schema = page_of(view)->schema;
    if (index >= schema->n_columns) {
        const struct schema_check *check = &schema->checks[index - schema->n_columns];
        styled_add(&pane->title, STYLE_BOLD, check->id);
        add_check(&pane->facts, check);
        return;
    }
    const struct schema_column *column = &schema->columns[index];
    styled_add(&pane->title, STYLE_BOLD, column->name);
    styled_add(&pane->intro, STYLE_PLAIN, column->description);
    write_types(facts_add(&pane->facts, "type"), column);
    facts_text(&pane->facts, "format", column->format);
    facts_text(&pane->facts, "parse", column->parse);
    if (column->fill)
        write_value(facts_add(&pane->facts, "default"), STYLE_PLAIN, column->fill);
    for (size_t i = 0; i < column->n_checks; i++)
        add_check(&pane->facts, &column->checks[i]);
}

static struct subject subject_at(const struct view *view, size_t index)
{
    const struct schema *schema = page_of(view)->schema;
    struct subject subject = {.asset = view_subject(view)->asset};
    if (index < schema->n_columns)
        subject.column = schema->columns[index].name;
    else
        subject.rule = schema->checks[index - schema->n_columns].id;
    return subject;
}

static void compare(struct browser *browser)
{
    if (!browser->view->page)
        return;
    const struct schema_page *data = page_of(browser->view);
    const struct schema_version *before = version_before(&data->versions, data->version);
    show_schema_changes(browser, data->version->asset, before ? before->schema : 0,
                        data->version->schema);
}

static void show_metadata(struct browser *browser)
{
    if (browser->view->page)
        show_schema_metadata(browser, page_of(browser->view)->version);
}

static void show_versions(struct browser *browser)
{
    browser_push(browser, &(struct subject){.view = &schemas_view,
                                            .asset = view_subject(browser->view)->asset});
}

static const struct binding keys[] = {
    {{'c'}, compare, "what changed from the version before", "changes"},
    {{'a'}, show_versions, "all versions", "versions"},
    {{'m'}, show_metadata, "its metadata", "metadata"},
    KEY_COLUMN,
    KEY_EDIT,
    KEY_TRY,
    KEY_LEARN,
    {.run = NULL},
};

const struct view_ops schema_view = {
    .name = "Schema",
    .crumb = "schema",
    .keys = keys,
    .size = sizeof(struct schema_page),
    .load = load,
    .release = release,
    .status = status,
    .banner = banner,
    .rows = rows,
    .pane = pane,
    .pane_percent = 35,
    .subject_at = subject_at,
};
