/* How an asset's row count and each of its rules have moved over its latest partitions. */
#include "tui/views/views.h"

enum { TREND_PARTITIONS = 120 };

struct trend {
    const struct verdict *latest, *latest_failure;
    const struct partition_state *failed_in;
    int64_t failures;
};

struct trends {
    struct partition_list partitions;
    struct trend *rules; /* those that failed somewhere first */
    size_t n_rules;
};

static void tally(struct trend *trend, const struct partition_state *partition,
                  const struct verdict *verdict)
{
    if (!trend->latest)
        trend->latest = verdict;
    if (!rule_broken(verdict->status))
        return;
    trend->failures++;
    if (!trend->failed_in) {
        trend->failed_in = partition;
        trend->latest_failure = verdict;
    }
}

/* A trend for each rule, as the latest partitions order them. */
static void gather(struct partition_list partitions, json_t *positions, struct buffer *found)
{
    for (size_t i = partitions.count; i-- > 0;) {
        const struct partition_state *partition = &partitions.items[i];
        for (size_t j = 0; j < partition->n_verdicts && !found->failed; j++) {
            const char *rule = partition->verdicts[j].rule;
            if (!json_object_get(positions, rule)) {
                json_t *position = json_integer((json_int_t)json_object_size(positions));
                found->failed = json_object_set_new_nocheck(positions, rule, position) != 0;
                buffer_append(found, &(struct trend){0}, sizeof(struct trend));
            }
            struct trend *trends = (struct trend *)found->data;
            if (trends && !found->failed)
                tally(&trends[json_integer_value(json_object_get(positions, rule))], partition,
                      &partition->verdicts[j]);
        }
    }
}

static dq_status load(struct page *page, struct history *history, struct dq_error *err)
{
    struct trends *trends = page->data;
    DQ_TRY(history_partitions(history, &page->arena, page->subject.asset, TREND_PARTITIONS,
                              &trends->partitions, err));
    struct buffer found = {0};
    gather(trends->partitions, arena_keep(&page->arena, json_object()), &found);
    const struct trend *all = (const struct trend *)found.data;
    size_t count = found.size / sizeof *all;
    trends->rules = found.failed ? NULL : ARENA_NEW(&page->arena, struct trend, count);
    for (int failed = 1; trends->rules && failed >= 0; failed--) {
        for (size_t i = 0; i < count; i++) {
            if ((all[i].failures > 0) == failed)
                trends->rules[trends->n_rules++] = all[i];
        }
    }
    buffer_free(&found);
    return trends->rules ? DQ_OK : dq_no_memory(err);
}

static void describe_row_count(const struct trends *trends, struct row *row)
{
    struct partition_list partitions = trends->partitions;
    row_cell(row);
    row_text(row, STYLE_DIM, "rows");
    row_cell(row);
    row_count(row, STYLE_PLAIN,
              partitions.count ? partitions.items[partitions.count - 1].rows : COUNT_UNKNOWN);
    write_rows_trend(row_cell(row), partitions);
}

static void describe(const void *context, size_t index, struct row *row)
{
    const struct trends *trends = context;
    if (index == 0) {
        describe_row_count(trends, row);
        return;
    }
    const struct trend *trend = &trends->rules[index - 1];
    const struct verdict *latest = trend->latest;
    row_sign(row, latest->superseded ? SIGN_CHANGED
                  : latest->status != RULE_FAILED && loss_rows(&latest->loss) > 0
                      ? SIGN_LOST
                      : rule_sign(latest->status));
    row_text(row, STYLE_PLAIN, latest->rule);
    row_count(row, STYLE_BAD, trend->failures);
    if (latest->observed && !json_is_null(latest->observed))
        write_observed(row_ordered_cell(row, dq_json_to_double(latest->observed)), STYLE_PLAIN,
                       latest->observed);
    else
        row_percent(row, latest->failed, latest->tested);
    write_rule_trend(row_cell(row), trends->partitions, latest->rule);
}

static uint64_t identify(const void *context, size_t index)
{
    const struct trends *trends = context;
    return index ? text_identity(trends->rules[index - 1].latest->rule, 0) : 0;
}

static struct table_source rows(const struct view *view)
{
    static const struct column columns[] = {
        {.flags = COLUMN_GRAPHIC},
        {"RULE", .least = 22},
        {"FAILED IN", .flags = COLUMN_RIGHT},
        {"LATEST", .flags = COLUMN_RIGHT, .most = 14},
        {"TREND", .flags = COLUMN_GRAPHIC, .least = 8},
    };
    const struct trends *trends = view_data(view);
    return (struct table_source){COLUMNS(columns),     .n_rows = trends->n_rules + 1,
                                 .n_frozen = 2,        .context = trends,
                                 .describe = describe, .identify = identify};
}

static void status(const struct view *view, struct styled *out)
{
    const struct trends *trends = view_data(view);
    styled_printf(out, STYLE_DIM, "the latest %s",
                  text_counted((int64_t)trends->partitions.count, "partition").text);
}

/* The trend again, as wide as the screen. */
static void pane(const struct view *view, size_t index, struct pane *pane)
{
    const struct trends *trends = view_data(view);
    const struct trend *trend = index ? &trends->rules[index - 1] : NULL;
    struct partition_list shown = trends->partitions;
    size_t hidden =
        shown.count - DQ_MIN(shown.count, (size_t)DQ_MAX(view->browser->canvas.width - 2, 1));
    shown = (struct partition_list){shown.items + hidden, shown.count - hidden};
    if (shown.count == 0)
        return;
    styled_add(&pane->title, STYLE_BOLD, trend ? trend->latest->rule : "rows");
    styled_printf(&pane->title, STYLE_PLAIN, ": %s to %s", label_text(shown.items[0].label),
                  label_text(shown.items[shown.count - 1].label));
    if (!trend) {
        write_rows_trend(&pane->intro, shown);
        return;
    }
    write_rule_trend(&pane->intro, shown, trend->latest->rule);
    facts_text(&pane->facts, "Expects", trend->latest->expects);
    if (trend->failed_in)
        facts_text(&pane->facts, "Last failed", label_text(trend->failed_in->label));
}

static struct subject subject_at(const struct view *view, size_t index)
{
    const struct trends *trends = view_data(view);
    struct subject subject = {.asset = view_subject(view)->asset};
    const struct trend *trend = index ? &trends->rules[index - 1] : NULL;
    subject.rule = trend ? trend->latest->rule : NULL;
    if (trend && trend->failed_in) {
        subject.view = &run_view;
        subject.run = trend->latest_failure->run;
    }
    return subject;
}

static const struct binding keys[] = {
    KEY_OPEN("the run in which the rule last failed", "last failure"),
    KEY_SCHEMA,
    KEY_COLUMN,
    KEY_EDIT,
    KEY_TRY,
    {.run = NULL},
};

const struct view_ops trends_view = {
    .name = "Trends",
    .crumb = "trends",
    .legend = "A trend has a column for each partition, the latest at the right: what the rule "
              "observed, else the share of rows that failed it. Each has its own scale, and is "
              "broken where the rule was redefined.",
    .keys = keys,
    .size = sizeof(struct trends),
    .load = load,
    .status = status,
    .rows = rows,
    .pane = pane,
    .pane_percent = 25,
    .subject_at = subject_at,
};
