/* Every rule that fails now, across assets. */
#include "model/base/hash.h"
#include "model/base/hash_index.h"
#include "tui/views/views.h"

enum { TREND_PARTITIONS = 100 };

struct failing {
    struct incident_list incidents;
    struct styled *trends; /* one for each */
    size_t n_trends;
};

/* An asset's partitions, which may have thousands of verdicts each. */
struct recent {
    struct partition_list partitions;
    struct hash_index by_rule[TREND_PARTITIONS];
};

static dq_status load_recent(struct history *history, struct arena *arena, const char *asset,
                             struct recent *out, struct dq_error *err)
{
    DQ_TRY(history_partitions(history, arena, asset, TREND_PARTITIONS, &out->partitions, err));
    for (size_t i = 0; i < out->partitions.count; i++) {
        const struct partition_state *partition = &out->partitions.items[i];
        if (!hash_index_init(&out->by_rule[i], arena, partition->n_verdicts))
            return dq_no_memory(err);
        for (size_t j = partition->n_verdicts; j-- > 0;)
            hash_index_add(&out->by_rule[i], hash_bytes(bytes_of(partition->verdicts[j].rule)), j);
    }
    return DQ_OK;
}

/* Draws from partitions that hold only the rule's telling verdict. */
static void write_trend(struct styled *out, const struct recent *recent, const char *rule)
{
    struct partition_state narrow[TREND_PARTITIONS];
    uint64_t hash = hash_bytes(bytes_of(rule));
    for (size_t i = 0; i < recent->partitions.count; i++) {
        struct verdict *verdicts = recent->partitions.items[i].verdicts, *telling = NULL;
        hash_index_foreach (j, &recent->by_rule[i], hash) {
            bool tells_more = !telling || (verdicts[j].superseded && !telling->superseded);
            if (tells_more && strcmp(verdicts[j].rule, rule) == 0)
                telling = &verdicts[j];
        }
        narrow[i] = (struct partition_state){.verdicts = telling, .n_verdicts = telling != NULL};
    }
    write_rule_trend(
        out, (struct partition_list){.items = narrow, .count = recent->partitions.count}, rule);
}

static dq_status load(struct page *page, struct history *history, struct dq_error *err)
{
    struct failing *failing = page->data;
    DQ_TRY(history_incidents(history, &page->arena, &(struct incident_filter){.rules_only = true},
                             &failing->incidents, err));
    DQ_TRY(incidents_group(&page->arena, &failing->incidents, err));
    const struct incident *incidents = failing->incidents.items;
    failing->trends = ARENA_NEW(&page->arena, struct styled, failing->incidents.count);
    if (!failing->trends)
        return dq_no_memory(err);
    struct arena arena = {0};
    struct recent recent = {0};
    dq_status rc = DQ_OK;
    for (size_t i = 0; rc == DQ_OK && i < failing->incidents.count; i++) {
        if (i == 0 || strcmp(incidents[i].asset, incidents[i - 1].asset) != 0) {
            arena_reset(&arena);
            rc = load_recent(history, &arena, incidents[i].asset, &recent, err);
        }
        struct styled *trend = &failing->trends[failing->n_trends++];
        if (rc == DQ_OK)
            write_trend(trend, &recent, incidents[i].rule);
        if (styled_failed(trend))
            rc = dq_no_memory(err);
    }
    arena_free(&arena);
    return rc;
}

static void release(void *data)
{
    struct failing *failing = data;
    for (size_t i = 0; i < failing->n_trends; i++)
        styled_free(&failing->trends[i]);
}

static const struct incident *incident_at(const struct view *view, size_t index)
{
    return &((const struct failing *)view_data(view))->incidents.items[index];
}

static void describe(const void *context, size_t index, struct row *row)
{
    const struct failing *failing = view_data(context);
    const struct incident *incident = incident_at(context, index);
    row_sign(row, mark_sign(incident_mark(incident->kind)));
    row_text(row, STYLE_PLAIN, incident->asset);
    row_text(row, STYLE_BOLD, incident->rule);
    row_text(row, STYLE_PLAIN, label_text(incident->first));
    row_count(row, STYLE_PLAIN, incident->partitions);
    row_count(row, STYLE_BAD, incident->failed);
    styled_span(row_cell(row), span_of(&failing->trends[index]));
}

static uint64_t identify(const void *context, size_t index)
{
    return incident_identity(incident_at(context, index));
}

static struct table_source rows(const struct view *view)
{
    static const struct column columns[] = {
        {.flags = COLUMN_GRAPHIC},
        {"ASSET", .least = 12},
        {"RULE", .least = 22},
        {"SINCE", .least = 16},
        {"PARTITIONS", .flags = COLUMN_RIGHT},
        {"ROWS", .flags = COLUMN_RIGHT},
        {"TREND", .flags = COLUMN_GRAPHIC, .least = 6},
    };
    const struct failing *failing = view_data(view);
    return (struct table_source){COLUMNS(columns),
                                 .n_rows = failing->incidents.count,
                                 .n_frozen = 3,
                                 .context = view,
                                 .describe = describe,
                                 .identify = identify,
                                 .empty = "No rule fails without a waiver."};
}

static void describe_member(const void *context, size_t index, struct row *row)
{
    const struct incident *incident = &((const struct incident *)context)->members[index];
    row_text(row, STYLE_DIM, incident_id_text(incident->id).text);
    write_incident(row_cell(row), incident, false);
}

static uint64_t identify_member(const void *context, size_t index)
{
    return ((const struct incident *)context)->members[index].id;
}

static void list_members(const struct incident *group, struct pane *pane)
{
    static const struct column columns[] = {{.flags = 0}, {.flags = COLUMN_WRAPS, .least = 44}};
    styled_printf(&pane->title, STYLE_PLAIN, ": %s",
                  text_counted((int64_t)group->n_members, "incident").text);
    if (group->expects)
        styled_printf(&pane->intro, STYLE_DIM, "Expects %s", group->expects);
    pane->rows =
        (struct table_source){COLUMNS(columns), .n_rows = group->n_members, .context = group,
                              .describe = describe_member, .identify = identify_member};
}

static void pane(const struct view *view, size_t index, struct pane *pane)
{
    const struct failing *failing = view_data(view);
    const struct incident *incident = incident_at(view, index);
    styled_printf(&pane->title, STYLE_BOLD, "%s: %s", incident->asset, incident->rule);
    if (incident->n_members > 1) {
        list_members(incident, pane);
        return;
    }
    facts_text(&pane->facts, "Expects", incident->expects);
    write_incident(facts_add(&pane->facts, "Fails"), incident, false);
    struct styled *opened = facts_add(&pane->facts, "Opened");
    write_time(opened, STYLE_PLAIN, incident->opened);
    styled_printf(opened, STYLE_DIM, ", id %s", incident_id_text(incident->id).text);
    int room = DQ_MAX(view->browser->canvas.width - 12, 1);
    styled_span(facts_add(&pane->facts, "Trend"),
                span_last(span_of(&failing->trends[index]), room));
}

static struct subject subject_at(const struct view *view, size_t index)
{
    return incident_subject(incident_at(view, index));
}

static struct subject pane_subject_at(const struct view *view, size_t index)
{
    return incident_subject(&incident_at(view, view_cursor(view))->members[index]);
}

static const struct binding keys[] = {
    KEY_OPEN("the latest run that failed it", "open"),
    KEY_REVALIDATE("re-validate all of its partitions"),
    KEY_WAIVE,
    KEY_COMPARE,
    KEY_SCHEMA,
    KEY_COLUMN,
    KEY_EDIT,
    KEY_TRY,
    KEY_TRENDS,
    KEY_EXPORT,
    KEY_MARK,
    KEY_REVALIDATE_WITH,
    {.run = NULL},
};

const struct view_ops failing_view = {
    .name = "Failing rules",
    .keys = keys,
    .size = sizeof(struct failing),
    .load = load,
    .release = release,
    .rows = rows,
    .pane = pane,
    .pane_percent = 40,
    .subject_at = subject_at,
    .pane_subject_at = pane_subject_at,
};
