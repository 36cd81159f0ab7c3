/* One run: its rules, the failing ones first, and the evidence of the one under the cursor. */
#include <inttypes.h>

#include "model/watch/anomaly.h"
#include "tui/views/views.h"

enum { PANE_COLUMNS = 40, BAR_WIDTH = 10 };

struct run_page {
    const struct rule_result **rules;
    int64_t newest; /* of the partition's runs */
};

/* An incident's run may have been replaced since, and then the partition's newest stands in. */
static dq_status load_run(struct page *page, struct history *history, struct dq_error *err)
{
    struct subject *subject = &page->subject;
    dq_status rc = page_load_run(page, history, HISTORY_ROWS, err);
    if (rc != DQ_INVALID || !subject->incident)
        return rc;
    DQ_TRY(history_newest_run(history, subject->asset, subject->partition, 0, &subject->run, err));
    return page_load_run(page, history, HISTORY_ROWS, err);
}

static dq_status load(struct page *page, struct history *history, struct dq_error *err)
{
    static const enum rule_status order[] = {RULE_FAILED, RULE_WARNED, RULE_SKIPPED, RULE_PASSED};
    struct run_page *data = page->data;
    DQ_TRY(load_run(page, history, err));
    const struct run *run = page->run;
    page->subject.run_before = 0;
    data->rules = ARENA_NEW(&page->arena, const struct rule_result *, run->n_rules);
    if (!data->rules)
        return dq_no_memory(err);
    size_t count = 0;
    for (size_t i = 0; i < DQ_COUNT(order); i++) {
        for (size_t j = 0; j < run->n_rules; j++) {
            const struct rule_result *rule = &run->rules[j];
            if (rule->status != order[i])
                continue;
            if (text_equal(rule->id, page->subject.rule))
                page->first_row = count;
            data->rules[count++] = rule;
        }
    }
    return history_newest_run(history, run->asset, run->partition, 0, &data->newest, err);
}

static const struct rule_result *rule_at(const struct view *view, size_t index)
{
    return ((const struct run_page *)view_data(view))->rules[index];
}

static void describe(const void *context, size_t index, struct row *row)
{
    const struct rule_result *rule = rule_at(context, index);
    unsigned color = sign_style(rule_sign(rule->status)) & STYLE_COLOR;
    bool fails = rule_broken(rule->status);
    row_sign(row, rule_sign(rule->status));
    row_text(row, fails ? STYLE_BOLD : STYLE_PLAIN, rule->id);
    if (rule->status == RULE_SKIPPED) {
        styled_printf(row_spanning_cell(row), STYLE_DIM, "not run: %s", label_text(rule->reason));
        return;
    }
    row_text(row, fails ? STYLE_PLAIN : STYLE_DIM, rule->expects);
    if (rule->failed > 0) {
        row_count(row, color, rule->failed);
        row_percent(row, rule->failed, rule->tested);
        struct buffer bar = {0};
        text_bar(&bar, rule->tested > 0 ? (double)rule->failed / (double)rule->tested : 0,
                 BAR_WIDTH);
        styled_take(row_cell(row), color, &bar);
    } else if (rule->observed && !json_is_null(rule->observed)) {
        styled_add(row_spanning_cell(row), STYLE_DIM, "is ");
        write_observed(&row->text, fails ? color : STYLE_DIM, rule->observed);
    } else if (fails) {
        row_text(row, color, rule_status_name(rule->status));
    }
}

static struct table_source rows(const struct view *view)
{
    static const struct column columns[] = {
        {.flags = COLUMN_GRAPHIC},
        {"RULE", .least = 26},
        {"EXPECTS", .least = 12, .most = 80},
        {"FAILED", .flags = COLUMN_RIGHT},
        {"%", .flags = COLUMN_RIGHT},
        {.flags = COLUMN_GRAPHIC},
    };
    return (struct table_source){COLUMNS(columns), .n_rows = view->page->run->n_rules,
                                 .n_frozen = 2, .context = view, .describe = describe};
}

static void write_anomalies(const json_t *anomalies, struct styled *out)
{
    enum { MOST_SHOWN = 3 };
    size_t count = json_array_size(anomalies);
    for (size_t i = 0; i < DQ_MIN(count, MOST_SHOWN); i++) {
        styled_newline(out);
        styled_sign(out, SIGN_ANOMALY);
        styled_printf(out, STYLE_PLAIN, " %s", anomaly_description(json_array_get(anomalies, i)));
    }
    if (count > MOST_SHOWN)
        styled_printf(out, STYLE_DIM, " (i shows %zu more)", count - MOST_SHOWN);
}

static void banner(const struct view *view, struct area room, struct styled *out)
{
    (void)room;
    const struct run *run = view->page->run;
    int64_t newest = ((const struct run_page *)view_data(view))->newest;
    if (run->rows != COUNT_UNKNOWN) {
        styled_add(out, STYLE_PLAIN, text_counted(run->rows, "row").text);
        if (run->failed_rows > 0)
            styled_printf(out, STYLE_BAD, ", %s bad (%s)", text_count(run->failed_rows).text,
                          text_percent(run->failed_rows, run->rows).text);
        styled_add(out, STYLE_DIM, "   ");
    }
    styled_add(out, STYLE_DIM, "source ");
    source_state(view->browser, run->id, out);
    if (newest != run->id)
        styled_printf(out, STYLE_CHANGE, "   run %" PRId64 " is newer", newest);
    if (run->error) {
        styled_newline(out);
        styled_add(out, STYLE_BAD | STYLE_BOLD, run->error);
    }
    write_anomalies(run->anomalies, out);
    size_t notes = json_array_size(run->notes);
    for (size_t i = 0; i < DQ_MIN(notes, 2); i++) {
        styled_newline(out);
        styled_add(out, STYLE_DIM, "Note: ");
        write_json(out, STYLE_PLAIN, json_array_get(run->notes, i));
    }
    if (notes > 2)
        styled_printf(out, STYLE_DIM, " (i shows %zu more)", notes - 2);
}

static bool has_rows(const struct rule_result *rule)
{
    return rule->evidence && json_array_size(rule->evidence->rows) > 0;
}

static void add_column_facts(const struct run *run, const char *name, struct facts *facts)
{
    for (size_t i = 0; i < run->n_columns; i++) {
        const struct column_profile *column = &run->columns[i];
        if (!text_equal(column->name, name))
            continue;
        struct styled *text = facts_add(facts, "Column");
        write_type(text, STYLE_PLAIN, column->type);
        styled_printf(text, STYLE_PLAIN, ", %s", text_counted(column->nulls, "null").text);
        if (column->min && !json_is_null(column->min)) {
            styled_add(text, STYLE_PLAIN, ", from ");
            write_value(text, STYLE_PLAIN, column->min);
            styled_add(text, STYLE_PLAIN, " to ");
            write_value(text, STYLE_PLAIN, column->max);
        }
    }
}

static void add_rule_facts(const struct run *run, const struct rule_result *rule,
                           struct facts *facts)
{
    facts_text(facts, "Reason", rule->reason);
    facts_text(facts, "Expects", rule->expects);
    if (rule->observed && !json_is_null(rule->observed))
        write_json(facts_add(facts, "Observed"), STYLE_PLAIN, rule->observed);
    if (rule->failed > 0)
        styled_printf(facts_add(facts, "Failed"), STYLE_PLAIN, "%s; none is kept in the history",
                      text_counted(rule->failed, "row").text);
    if (rule->tested != COUNT_UNKNOWN)
        facts_text(facts, "Tested", text_counted(rule->tested, "row").text);
    add_column_facts(run, rule->column, facts);
}

static void pane(const struct view *view, size_t index, struct pane *pane)
{
    const struct rule_result *rule = rule_at(view, index);
    styled_add(&pane->title, STYLE_BOLD, rule->id);
    styled_add(&pane->title, STYLE_PLAIN, ": ");
    write_findings(&pane->intro, rule);
    if (!has_rows(rule)) {
        styled_add(&pane->title, STYLE_PLAIN, rule_status_name(rule->status));
        add_rule_facts(view->page->run, rule, &pane->facts);
        return;
    }
    write_sample_size(&pane->title, rule);
    const struct sample_table *sample =
        sample_new(&pane->arena, view->page->run, rule, PANE_COLUMNS);
    pane->failed = !sample;
    if (sample)
        pane->rows = sample_source(sample);
}

static struct subject subject_at(const struct view *view, size_t index)
{
    struct subject subject = subject_of_run(view->page->run);
    subject.rule = rule_at(view, index)->id;
    subject.view = has_rows(rule_at(view, index)) ? &rows_view : NULL;
    return subject;
}

static struct subject pane_subject_at(const struct view *view, size_t index)
{
    struct subject subject = subject_at(view, view_cursor(view));
    subject.view = &record_view;
    subject.row = index;
    return subject;
}

static void show_details(struct browser *browser)
{
    open_run_view(browser, &details_view);
}

static void show_report(struct browser *browser)
{
    open_run_view(browser, &report_view);
}

static void show_profile(struct browser *browser)
{
    open_run_view(browser, &profile_view);
}

static void show_metadata(struct browser *browser)
{
    open_run_view(browser, &metadata_view);
}

/* An anomaly has no row, so it goes before a passing rule that the cursor only starts on. */
static void show_column(struct browser *browser)
{
    const struct view *from = browser->view;
    act_column(browser);
    if (browser->view != from && from->page && from->page->run->n_rules > 0 &&
        view_cursor(from) == 0 && rule_at(from, 0)->status == RULE_PASSED &&
        json_array_size(from->page->run->anomalies) > 0)
        browser->view->subject.rule = NULL;
}

static void mark_run(struct browser *browser)
{
    int64_t run = view_subject(browser->view)->run;
    browser->marked_run = browser->marked_run == run ? 0 : run;
}

static const struct binding keys[] = {
    KEY_OPEN("the rule's failing rows; in the pane, one whole row", "rows"),
    KEY_REVALIDATE("re-validate the partition"),
    KEY_COMPARE,
    KEY_EXPORT,
    {{'i'}, show_details, "details: source, labels, notes", "info"},
    {{'r'}, show_report, "the report, in the words of the schema's library", "report"},
    {{'p'}, show_profile, "the columns' profile", "profile"},
    KEY_SCHEMA,
    {{'C'}, show_column, "the rule's column through time, or the anomaly's", "column"},
    KEY_EDIT,
    KEY_TRY,
    KEY_ATTEMPTS,
    KEY_WAIVE,
    KEY_TRENDS,
    {{'m'}, show_metadata, "the schema's metadata", NULL},
    {{' '}, mark_run, "mark the run, for c", NULL},
    KEY_REVALIDATE_WITH,
    {.run = NULL},
};

const struct view_ops run_view = {
    .name = "Run",
    .legend = "What the failing rows share is estimated from samples.",
    .keys = keys,
    .size = sizeof(struct run_page),
    .load = load,
    .shows_sources = true,
    .status = write_run_status,
    .banner = banner,
    .rows = rows,
    .pane = pane,
    .pane_percent = 62,
    .subject_at = subject_at,
    .pane_subject_at = pane_subject_at,
};
