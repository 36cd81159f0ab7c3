/* An asset's partitions, the latest first, under their heat map. */
#include "tui/views/views.h"

static const struct heat_map *map_of(const struct view *view)
{
    return view_data(view);
}

static size_t place_of(const struct heat_map *map, size_t index)
{
    return map->partitions.count - 1 - index;
}

static const struct partition_state *partition_at(const struct view *view, size_t index)
{
    return &map_of(view)->partitions.items[place_of(map_of(view), index)];
}

static dq_status load(struct page *page, struct history *history, struct dq_error *err)
{
    struct heat_map *map = page->data;
    page->subject.run = 0;
    DQ_TRY(
        history_partitions(history, &page->arena, page->subject.asset, 0, &map->partitions, err));
    size_t known = map->partitions.count;
    DQ_TRY(history_add_late(history, &page->arena, page->subject.asset, &map->partitions,
                            &map->is_late, err));
    /* The cursor starts on the latest partition with rows to look at, else on the last that came.
     */
    page->first_row = map->partitions.count - known;
    for (size_t i = 0; i < known; i++) {
        if (map->partitions.items[i].mark == MARK_FAILED)
            page->first_row = place_of(map, i);
    }
    return heat_map_choose_rules(map, &page->arena, err);
}

static void write_trouble(struct styled *out, const struct partition_state *partition)
{
    size_t start = out->text.size;
    if (partition->error)
        styled_add(out, STYLE_BAD, partition->error);
    for (size_t i = 0; i < partition->n_verdicts; i++) {
        const struct verdict *verdict = &partition->verdicts[i];
        if (!rule_broken(verdict->status))
            continue;
        styled_add(out, STYLE_DIM, out->text.size > start ? ", " : "");
        styled_add(out, verdict->status == RULE_FAILED ? STYLE_PLAIN : STYLE_DIM, verdict->rule);
        styled_add(out, STYLE_CHANGE, verdict->superseded ? " (changed)" : "");
    }
    if (partition->is_shared)
        styled_add(out, STYLE_DIM, out->text.size > start ? " (backfill)" : "backfill");
    enum mark mark = partition->mark;
    if (mark == MARK_WAIVED || (mark >= MARK_ANOMALY && mark <= MARK_ROWS_LOST))
        styled_printf(out, sign_style(mark_sign(mark)), "%s%s", out->text.size > start ? "; " : "",
                      mark_name(mark));
}

static void describe(const void *context, size_t index, struct row *row)
{
    const struct view *view = context;
    const struct partition_state *partition = partition_at(view, index);
    bool ran = partition->runs > 0;
    row_sign(row, mark_sign(partition->mark));
    styled_add(row_ordered_cell(row, -(double)index), STYLE_PLAIN, label_text(partition->label));
    row_count(row, partition->runs > 1 ? STYLE_PLAIN : STYLE_DIM, partition->runs);
    row_count(row, partition->is_shared ? STYLE_DIM : STYLE_PLAIN,
              ran ? partition->rows : COUNT_UNKNOWN);
    row_count(row, STYLE_BAD, ran ? partition->failed_rows : COUNT_UNKNOWN);
    row_percent(row, partition->failed_rows, partition->rows);
    write_trouble(row_cell(row), partition);
    if (!ran)
        return;
    source_state(view->browser, partition->run, row_cell(row));
    row_ago(row, partition->time, browser_now(view->browser));
    const json_t *cause = NULL;
    for (size_t i = 0; i < partition->n_verdicts && json_array_size(cause) == 0; i++)
        cause = partition->verdicts[i].cause;
    write_cause(row_cell(row), STYLE_ACCENT, cause);
}

static uint64_t identify(const void *context, size_t index)
{
    return text_identity(partition_at(context, index)->label, 0);
}

static struct table_source rows(const struct view *view)
{
    static const struct column columns[] = {
        {.flags = COLUMN_GRAPHIC},
        {"PARTITION", .least = 20},
        {"RUNS", .flags = COLUMN_RIGHT},
        {"ROWS", .flags = COLUMN_RIGHT},
        {"BAD", .flags = COLUMN_RIGHT},
        {"%", .flags = COLUMN_RIGHT},
        {"FAILING RULES", .least = 13, .most = 110},
        {"SOURCE   ", .flags = 0},
        {"RAN", .flags = COLUMN_RIGHT | COLUMN_EXTRA},
        {"FAILS WHEN", .flags = COLUMN_EXTRA, .most = 80},
    };
    return (struct table_source){COLUMNS(columns),     .n_rows = map_of(view)->partitions.count,
                                 .n_frozen = 2,        .context = view,
                                 .describe = describe, .identify = identify};
}

static void banner(const struct view *view, struct area room, struct styled *out)
{
    const struct heat_map *map = map_of(view);
    heat_map_write(map, place_of(map, view_cursor(view)), room, out);
}

static void status(const struct view *view, struct styled *out)
{
    struct partition_list partitions = map_of(view)->partitions;
    int64_t counts[MARK_FAILED + 1] = {0};
    for (size_t i = 0; i < partitions.count; i++)
        counts[partitions.items[i].mark]++;
    for (int mark = MARK_FAILED; mark >= MARK_PASSED; mark--) {
        if (counts[mark] == 0)
            continue;
        styled_add(out, STYLE_PLAIN, out->text.size > 0 ? "  " : "");
        styled_sign(out, mark_sign(mark));
        styled_printf(out, STYLE_PLAIN, " %s", text_count(counts[mark]).text);
    }
    if (map_of(view)->is_late && counts[MARK_LATE] == 0)
        styled_printf(out, sign_style(SIGN_LATE), "%s%s late", out->text.size > 0 ? "  " : "",
                      text_sign(SIGN_LATE));
}

static struct subject subject_at(const struct view *view, size_t index)
{
    const struct partition_state *partition = partition_at(view, index);
    return (struct subject){.view = partition->runs > 0 ? &run_view : NULL,
                            .asset = view_subject(view)->asset,
                            .has_partition = true,
                            .partition = partition->label,
                            .run = partition->run};
}

static const struct binding keys[] = {
    KEY_OPEN("the partition's newest run", "open"),
    KEY_REVALIDATE("re-validate the partition, or the marked ones"),
    KEY_MARK,
    KEY_COMPARE,
    KEY_ATTEMPTS,
    KEY_TRENDS,
    KEY_SCHEMA,
    KEY_COLUMN,
    KEY_EDIT,
    KEY_TRY,
    KEY_LEARN,
    KEY_WAIVE,
    KEY_EXPORT,
    KEY_REVALIDATE_WITH,
    KEYS_THROUGH_TIME,
    {.run = NULL},
};

const struct view_ops partitions_view = {
    .name = "Partitions",
    .legend = "The map darkens as 1%, 10% and 50% of the rows fail a rule; ? means that it did not "
              "run. SOURCE says whether the data has changed since the partition's newest run.",
    .keys = keys,
    .size = sizeof(struct heat_map),
    .load = load,
    .shows_sources = true,
    .status = status,
    .banner = banner,
    .rows = rows,
    .subject_at = subject_at,
};
