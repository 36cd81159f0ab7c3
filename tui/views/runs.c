/* Runs, the newest first: all of them, an asset's, or a partition's attempts. */
#include <inttypes.h>

#include "tui/views/views.h"

static dq_status load(struct page *page, struct history *history, struct dq_error *err)
{
    const struct subject *subject = &page->subject;
    struct run_filter filter = {.asset = subject->asset,
                                .one_partition = subject->has_partition,
                                .partition = subject->partition,
                                .schema = subject->schema};
    return history_runs(history, &page->arena, &filter, page->data, err);
}

static const struct run_summary *run_at(const struct view *view, size_t index)
{
    return &((const struct run_list *)view_data(view))->items[index];
}

static void describe(const void *context, size_t index, struct row *row)
{
    const struct view *view = context;
    const struct run_summary *run = run_at(view, index);
    row_sign(row, run_sign(run->status));
    styled_printf(row_ordered_cell(row, (double)run->id), STYLE_PLAIN, "%" PRId64, run->id);
    row_text(row, STYLE_PLAIN, run->asset);
    row_text(row, STYLE_PLAIN, label_text(run->partition));
    row_ago(row, run->time, browser_now(view->browser));
    row_count(row, STYLE_PLAIN, run->rows);
    row_count(row, STYLE_BAD, run->failed_rows);
    struct styled *result = row_cell(row);
    styled_add(result, sign_style(run_sign(run->status)) & STYLE_COLOR,
               run_status_name(run->status));
    styled_add(result, STYLE_WARN, run->partial && !run->error ? " (partial)" : "");
    if (run->error || run->failing_rules)
        styled_printf(result, STYLE_PLAIN, ": %s", run->error ? run->error : run->failing_rules);
    write_time(row_ordered_cell(row, (double)run->time), STYLE_DIM, run->time);
    styled_add(row_ordered_cell(row, (double)run->duration_ms), STYLE_DIM,
               text_duration(run->duration_ms).text);
}

static uint64_t identify(const void *context, size_t index)
{
    return (uint64_t)run_at(context, index)->id;
}

static struct table_source rows(const struct view *view)
{
    static const struct column columns[] = {
        {.flags = COLUMN_GRAPHIC},
        {"RUN", .flags = COLUMN_RIGHT},
        {"ASSET", .least = 14},
        {"PARTITION", .least = 16},
        {"RAN", .flags = COLUMN_RIGHT},
        {"ROWS", .flags = COLUMN_RIGHT},
        {"BAD", .flags = COLUMN_RIGHT},
        {"RESULT", .least = 12, .most = 90},
        {"TIME (UTC)", .flags = COLUMN_EXTRA},
        {"TOOK", .flags = COLUMN_RIGHT | COLUMN_EXTRA},
    };
    return (struct table_source){COLUMNS(columns),
                                 .n_rows = ((const struct run_list *)view_data(view))->count,
                                 .n_frozen = 2,
                                 .context = view,
                                 .describe = describe,
                                 .identify = identify,
                                 .empty = "No runs. `dqview validate` records one."};
}

static struct subject subject_at(const struct view *view, size_t index)
{
    const struct run_summary *run = run_at(view, index);
    return (struct subject){.view = &run_view,
                            .asset = run->asset,
                            .has_partition = true,
                            .partition = run->partition,
                            .run = run->id};
}

static const struct binding keys[] = {
    KEY_OPEN("the run's rules and failing rows", "open"),
    KEY_REVALIDATE("re-validate its partition, or those of the marked runs"),
    KEY_MARK,
    KEY_COMPARE,
    KEY_SCHEMA,
    KEY_COLUMN,
    KEY_EDIT,
    KEY_TRY,
    KEY_EXPORT,
    KEY_ATTEMPTS,
    KEY_TRENDS,
    KEY_WAIVE,
    KEY_REVALIDATE_WITH,
    {.run = NULL},
};

const struct view_ops runs_view = {
    .name = "Runs",
    .crumb = "runs",
    .keys = keys,
    .size = sizeof(struct run_list),
    .load = load,
    .rows = rows,
    .subject_at = subject_at,
};
