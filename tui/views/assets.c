/* The opening screen: every asset, worst first, and the incidents of the one under the cursor. */
#include "tui/views/views.h"

enum { RECENT_PARTITIONS = 120 };

struct assets {
    struct asset_list list;
    struct incident_list incidents;
};

static dq_status load(struct page *page, struct history *history, struct dq_error *err)
{
    struct assets *assets = page->data;
    DQ_TRY(history_assets(history, &page->arena, RECENT_PARTITIONS, &assets->list, err));
    DQ_TRY(history_incidents(history, &page->arena,
                             &(struct incident_filter){.with_waived = true, .with_anomalies = true},
                             &assets->incidents, err));
    return incidents_group(&page->arena, &assets->incidents, err);
}

static const struct asset_summary *asset_at(const struct view *view, size_t index)
{
    return &((const struct assets *)view_data(view))->list.items[index];
}

/* The open ones come first. */
static struct incident_list all_incidents_of(const struct view *view, size_t index)
{
    struct incident_list all = ((const struct assets *)view_data(view))->incidents, own = {0};
    for (size_t i = all.count; i-- > 0;) {
        if (strcmp(all.items[i].asset, asset_at(view, index)->name) == 0)
            own = (struct incident_list){&all.items[i], own.count + 1};
    }
    return own;
}

static bool shows_waived(const struct view *view)
{
    return view->mode;
}

static struct incident_list incidents_of(const struct view *view, size_t index)
{
    struct incident_list list = all_incidents_of(view, index);
    while (!shows_waived(view) && list.count > 0 && list.items[list.count - 1].waiver.id)
        list.count--;
    return list;
}

static void write_waived(const struct view *view, size_t index, struct styled *out)
{
    struct incident_list all = all_incidents_of(view, index);
    size_t count = 0;
    for (size_t i = 0; i < all.count; i++)
        count += all.items[i].waiver.id ? all.items[i].n_members : 0;
    if (count > 0)
        styled_printf(out, STYLE_DIM, ", %s waived (W %s)", text_count((int64_t)count).text,
                      shows_waived(view) ? "hides" : "shows");
}

static void describe_asset(const void *context, size_t index, struct row *row)
{
    const struct view *view = context;
    const struct asset_summary *asset = asset_at(view, index);
    row_sign(row, mark_sign(asset->mark));
    row_text(row, STYLE_BOLD, asset->name);
    row_text(row, STYLE_PLAIN, label_text(asset->latest.label));
    row_count(row, STYLE_PLAIN, asset->latest.rows);
    styled_printf(row_ordered_cell(row, (double)asset->failing),
                  asset->failing ? STYLE_BAD : STYLE_DIM, "%s/%s", text_count(asset->failing).text,
                  text_count(asset->partitions).text);
    int64_t now = browser_now(view->browser);
    if (asset->run) {
        styled_add(row_ordered_cell(row, -(double)asset->fresh_at),
                   asset->is_late ? STYLE_BAD : STYLE_PLAIN, text_age(asset->fresh_at, now).text);
        row_ago(row, asset->time, now);
    } else {
        row_text(row, STYLE_DIM, "");
        row_text(row, STYLE_DIM, "never");
    }
    struct styled *strip = row_cell(row);
    for (size_t i = 0; i < asset->recent.count; i++)
        styled_sign(strip, mark_sign(asset->recent.items[i].mark));
}

static uint64_t identify_asset(const void *context, size_t index)
{
    return text_identity(asset_at(context, index)->name, 0);
}

static struct table_source rows(const struct view *view)
{
    static const struct column columns[] = {
        {.flags = COLUMN_GRAPHIC},
        {"ASSET", .least = 18},
        {"LATEST", .least = 16},
        {"ROWS", .flags = COLUMN_RIGHT},
        {"FAILING", .flags = COLUMN_RIGHT},
        {"AGE", .flags = COLUMN_RIGHT},
        {"RAN", .flags = COLUMN_RIGHT},
        {"RECENT", .flags = COLUMN_GRAPHIC, .least = 6},
    };
    return (struct table_source){COLUMNS(columns),
                                 .n_rows = ((const struct assets *)view_data(view))->list.count,
                                 .n_frozen = 2,
                                 .context = view,
                                 .describe = describe_asset,
                                 .identify = identify_asset};
}

static void banner(const struct view *view, struct area room, struct styled *out)
{
    (void)room;
    if (view->table.source.n_rows > 0)
        return;
    styled_add(out, STYLE_PLAIN, "This history has no runs yet. This command records one:");
    styled_newline(out);
    styled_newline(out);
    styled_printf(out, STYLE_BOLD, "  dqview validate DATA --schema FILE --history %s",
                  view->browser->jobs.history_path);
    styled_newline(out);
    styled_newline(out);
    styled_add(out, STYLE_DIM, "New runs appear here by themselves.");
}

struct asset_incidents {
    const struct asset_summary *asset;
    struct incident_list list;
};

static void describe_incident(const void *context, size_t index, struct row *row)
{
    const struct asset_incidents *incidents = context;
    const struct incident *incident = &incidents->list.items[index];
    bool waived = incident->waiver.id;
    row_sign(row, waived ? SIGN_WAIVED : mark_sign(incident_mark(incident->kind)));
    row_text(row, waived ? STYLE_DIM : STYLE_BOLD, incident_title(incident));
    write_incident(row_cell(row), incident,
                   text_equal(incident->last, incidents->asset->latest.label));
}

static uint64_t identify_incident(const void *context, size_t index)
{
    return incident_identity(&((const struct asset_incidents *)context)->list.items[index]);
}

static void pane(const struct view *view, size_t index, struct pane *pane)
{
    static const struct column columns[] = {
        {.flags = COLUMN_GRAPHIC}, {.least = 20}, {.flags = COLUMN_WRAPS, .least = 44}};
    const struct asset_summary *asset = asset_at(view, index);
    struct asset_incidents *incidents = ARENA_NEW(&pane->arena, struct asset_incidents, 1);
    pane->failed = !incidents;
    if (!incidents)
        return;
    *incidents = (struct asset_incidents){asset, incidents_of(view, index)};
    styled_add(&pane->title, STYLE_BOLD, asset->name);
    styled_printf(&pane->title, STYLE_PLAIN, ": %s",
                  asset->incidents ? text_counted(asset->incidents, "open incident").text
                                   : "no open incident");
    if (asset->anomalies > 0)
        styled_printf(&pane->title, STYLE_WARN, ", %s",
                      text_counted(asset->anomalies, "anomaly").text);
    write_waived(view, index, &pane->title);
    if (!asset->run)
        styled_add(&pane->intro, STYLE_DIM, "It has a schedule, and no run yet.");
    else if (incidents->list.count == 0)
        styled_printf(&pane->intro, STYLE_DIM, "Its latest partition: %s.",
                      mark_name(asset->latest.mark));
    pane->rows = (struct table_source){COLUMNS(columns), .n_rows = incidents->list.count,
                                       .context = incidents, .describe = describe_incident,
                                       .identify = identify_incident};
}

/* Its run is the one that its sign tells of, which need not be the one made last. */
static struct subject subject_at(const struct view *view, size_t index)
{
    const struct asset_summary *asset = asset_at(view, index);
    struct incident_list incidents = all_incidents_of(view, index);
    int64_t run = asset->latest.run;
    for (size_t i = incidents.count; i-- > 0;)
        run =
            incidents.items[i].run && !incidents.items[i].waiver.id ? incidents.items[i].run : run;
    return (struct subject){.view = &partitions_view, .asset = asset->name, .run = run};
}

static struct subject pane_subject_at(const struct view *view, size_t index)
{
    return incident_subject(&incidents_of(view, view_cursor(view)).items[index]);
}

static void toggle_waived(struct browser *browser)
{
    browser->view->mode = !shows_waived(browser->view);
    browser_say(browser, STYLE_BOLD, "Waived incidents are %s.",
                shows_waived(browser->view) ? "shown" : "hidden");
}

static const struct binding keys[] = {
    KEY_OPEN("the asset's partitions, or the incident's latest run", "open"),
    KEY_PANE("between the assets and their incidents", "incidents"),
    KEY_REVALIDATE("re-validate the asset's failing partitions, or the incident's"),
    KEY_COLUMN,
    KEY_EDIT,
    KEY_COMPARE,
    KEY_SCHEMA,
    KEY_TRY,
    KEY_LEARN,
    KEY_TRENDS,
    KEY_WAIVE,
    {{'W'}, toggle_waived, "show or hide the waived incidents", NULL},
    KEY_EXPORT,
    KEY_MARK,
    {{'a'}, act_attempts, "the asset's runs", NULL},
    KEY_REVALIDATE_WITH,
    {.run = NULL},
};

const struct view_ops assets_view = {
    .name = "Assets",
    .legend = "AGE is the time since the latest partition's period ended; if the labels are no "
              "times, since new data came. RAN is the time since the newest run.",
    .keys = keys,
    .size = sizeof(struct assets),
    .load = load,
    .banner = banner,
    .rows = rows,
    .pane = pane,
    .pane_percent = 55,
    .subject_at = subject_at,
    .pane_subject_at = pane_subject_at,
};
