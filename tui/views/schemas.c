/* Every version of every asset's schema, and what each changed. */
#include "tui/views/views.h"

struct schemas {
    struct schema_version_list versions;
    struct facts *changes; /* of each, from the version before it */
};

static dq_status load(struct page *page, struct history *history, struct dq_error *err)
{
    struct schemas *schemas = page->data;
    DQ_TRY(history_schema_versions(history, &page->arena, page->subject.asset, &schemas->versions,
                                   err));
    schemas->changes = ARENA_NEW(&page->arena, struct facts, schemas->versions.count);
    if (!schemas->changes)
        return dq_no_memory(err);
    for (size_t i = 0; i < schemas->versions.count; i++) {
        const struct schema_version *version = &schemas->versions.items[i];
        const struct schema_version *before = version_before(&schemas->versions, version);
        struct facts *changes = &schemas->changes[i];
        DQ_TRY(progress_check(page->progress, err));
        dq_status rc =
            before ? add_schema_changes(changes, history, before->schema, version->schema, err)
                   : DQ_OK;
        if (rc == DQ_INVALID)
            styled_add(facts_add_signed(changes, SIGN_ERROR), STYLE_PLAIN, err->message);
        else if (rc != DQ_OK)
            return rc;
    }
    return DQ_OK;
}

static void release(void *data)
{
    struct schemas *schemas = data;
    for (size_t i = 0; schemas->changes && i < schemas->versions.count; i++)
        row_free(&schemas->changes[i].pairs);
}

static const struct schemas *schemas_of(const struct view *view)
{
    return view_data(view);
}

static const struct schema_version *version_at(const struct view *view, size_t index)
{
    return &schemas_of(view)->versions.items[index];
}

static void describe(const void *context, size_t index, struct row *row)
{
    const struct view *view = context;
    const struct schema_version *version = version_at(view, index);
    row_text(row, STYLE_BOLD, version->asset);
    row_count(row, STYLE_PLAIN, version->version);
    row_count(row, STYLE_PLAIN, version->runs);
    write_time(row_ordered_cell(row, (double)version->first_time), STYLE_PLAIN,
               version->first_time);
    row_ago(row, version->last_time, browser_now(view->browser));
    const char *slash = version->path ? strrchr(version->path, '/') : NULL;
    row_text(row, STYLE_DIM, slash ? slash + 1 : version->path);
}

static uint64_t identify(const void *context, size_t index)
{
    const struct schema_version *version = version_at(context, index);
    return text_identity(version->asset, (uint64_t)version->schema);
}

static struct table_source rows(const struct view *view)
{
    static const struct column columns[] = {
        {"ASSET", .least = 16},          {"VERSION", .flags = COLUMN_RIGHT},
        {"RUNS", .flags = COLUMN_RIGHT}, {"FIRST USED (UTC)", .flags = 0},
        {"LAST", .flags = COLUMN_RIGHT}, {"FILE", .least = 10},
    };
    return (struct table_source){COLUMNS(columns),
                                 .n_rows = schemas_of(view)->versions.count,
                                 .n_frozen = 2,
                                 .context = view,
                                 .describe = describe,
                                 .identify = identify,
                                 .empty =
                                     "No schemas. `dqview validate` records one with its run."};
}

static void pane(const struct view *view, size_t index, struct pane *pane)
{
    const struct schema_version *version = version_at(view, index);
    const struct schema_version *before = version_before(&schemas_of(view)->versions, version);
    styled_add(&pane->title, STYLE_BOLD, version->asset);
    if (before)
        styled_printf(&pane->title, STYLE_PLAIN, ": version %s %s %s",
                      text_count(before->version).text, text_sign(SIGN_ARROW),
                      text_count(version->version).text);
    else
        styled_add(&pane->intro, STYLE_DIM, "Its first version.");
    pane->rows = facts_source(&schemas_of(view)->changes[index]);
}

static struct subject subject_at(const struct view *view, size_t index)
{
    const struct schema_version *version = version_at(view, index);
    return (struct subject){
        .view = &schema_view, .asset = version->asset, .schema = version->schema};
}

static void compare(struct browser *browser)
{
    const struct view *view = browser->view;
    size_t index = 0;
    if (!table_current(&view->table, &index))
        return;
    const struct schema_version *version = version_at(view, index);
    const struct schema_version *before = version_before(&schemas_of(view)->versions, version);
    for (size_t i = 0; i < view->table.source.n_rows; i++) {
        if (i != index && table_is_marked(&view->table, i))
            before = version_at(view, i);
    }
    show_schema_changes(browser, version->asset, before ? before->schema : 0, version->schema);
}

static void show_metadata(struct browser *browser)
{
    size_t index = 0;
    if (table_current(&browser->view->table, &index))
        show_schema_metadata(browser, version_at(browser->view, index));
}

static void show_runs(struct browser *browser)
{
    struct subject subject = view_current_subject(browser->view);
    subject.view = &runs_view;
    browser_push(browser, &subject);
}

static const struct binding keys[] = {
    KEY_OPEN("its columns and checks", "open"),
    {{'c'}, compare, "compare with the marked version, else the one before", "compare"},
    {{' '}, act_mark, "mark, for c", "mark"},
    {{'m'}, show_metadata, "its metadata", "metadata"},
    {{'a'}, show_runs, "the runs that used it", "runs"},
    KEY_EDIT,
    {.run = NULL},
};

const struct view_ops schemas_view = {
    .name = "Schemas",
    .crumb = "schema versions",
    .keys = keys,
    .size = sizeof(struct schemas),
    .load = load,
    .release = release,
    .rows = rows,
    .pane = pane,
    .pane_percent = 40,
    .subject_at = subject_at,
};
