/* Two runs, before and after. */
#include <inttypes.h>

#include "model/watch/anomaly.h"
#include "tui/views/views.h"

enum { ATTEMPTS_SEARCHED = 50, LEAST_PICTURE = 3 };

static dq_status find_earlier_attempt(struct page *page, struct history *history,
                                      struct dq_error *err)
{
    struct subject *subject = &page->subject;
    struct run_filter filter = {.asset = subject->asset,
                                .one_partition = true,
                                .partition = subject->partition,
                                .older_than = subject->run,
                                .limit = ATTEMPTS_SEARCHED};
    struct run_list runs;
    DQ_TRY(history_runs(history, &page->arena, &filter, &runs, err));
    for (size_t i = runs.count; i-- > 0;) {
        if (run_finished(runs.items[i].status))
            subject->run_before = runs.items[i].id;
    }
    return DQ_OK;
}

static dq_status find_earlier_partition(struct subject *subject, struct history *history,
                                        struct dq_error *err)
{
    struct arena arena = {0};
    struct partition_list all = {0};
    dq_status rc = history_partitions(history, &arena, subject->asset, 0, &all, err);
    for (size_t i = 0; i < all.count && all.items[i].run != subject->run &&
                       !text_equal(all.items[i].label, subject->partition);
         i++) {
        if (all.items[i].runs > 0 && run_finished(all.items[i].status))
            subject->run_before = all.items[i].run;
    }
    arena_free(&arena);
    return rc;
}

static dq_status load(struct page *page, struct history *history, struct dq_error *err)
{
    struct subject *subject = &page->subject;
    struct compared_runs *runs = page->data;
    DQ_TRY(page_load_run(page, history, HISTORY_RESULTS, err));
    if (!subject->run_before)
        DQ_TRY(find_earlier_attempt(page, history, err));
    if (!subject->run_before)
        DQ_TRY(find_earlier_partition(subject, history, err));
    if (!subject->run_before)
        return dq_fail(err,
                       "No run comes before run %" PRId64 ". Space marks one to compare it with.",
                       subject->run);
    DQ_TRY(history_compare(history, subject->run_before, subject->run, runs, err));
    page->first_column = 1;
    return DQ_OK;
}

static void release(void *data)
{
    compared_runs_free(data);
}

static const struct comparison *comparison_of(const struct view *view)
{
    return &((const struct compared_runs *)view_data(view))->comparison;
}

static struct table_source rows(const struct view *view)
{
    struct table_source source = changes_source(comparison_of(view));
    source.picks_cells = true;
    return source;
}

static void banner(const struct view *view, struct area room, struct styled *out)
{
    (void)room;
    const struct comparison *comparison = comparison_of(view);
    if (!comparison->same_partition)
        styled_printf(out, STYLE_CHANGE, "Compared with %s %s.", comparison->before->asset,
                      label_text(comparison->before->partition));
    write_comparison(out, comparison);
    if (comparison->n_rules == 0)
        write_notes(out, comparison->notes); /* no row, so no pane */
}

static void add_definitions(struct facts *facts, const struct rule_change *rule)
{
    if (rule->change != CHANGE_RULE_CHANGED)
        return;
    styled_printf(facts_add_signed(facts, SIGN_CHANGED), STYLE_PLAIN, "%s: %s %s %s", rule->id,
                  rule->before ? label_text(rule->before->expects) : "no rule",
                  text_sign(SIGN_ARROW),
                  rule->after ? label_text(rule->after->expects) : "no rule");
}

/* That of the rule under the cursor, else that of an anomaly, else the one that has changed most.
 */
static const char *column_in_question(const struct view *view)
{
    const struct comparison *comparison = comparison_of(view);
    const struct rule_change *rule =
        comparison->n_rules ? &comparison->rules[view_cursor(view)] : NULL;
    const struct rule_result *result = !rule || rule->quiet ? NULL
                                       : rule->after        ? rule->after
                                                            : rule->before;
    if (result && comparison_can_draw(comparison, result->column))
        return result->column;
    const json_t *anomaly = json_array_get(comparison->after->anomalies, 0);
    if (comparison_can_draw(comparison, dq_json_text(dq_json_member(anomaly, "column"))))
        return anomaly_subject(anomaly);
    return comparison->n_columns > 0 ? comparison->columns[0].name : NULL;
}

static void picture(const struct view *view, struct area room, struct styled *out)
{
    if (room.height >= LEAST_PICTURE)
        comparison_draw(comparison_of(view), column_in_question(view), room, out);
}

static void pane(const struct view *view, size_t index, struct pane *pane)
{
    const struct comparison *comparison = comparison_of(view);
    add_notes(&pane->facts, comparison->notes);
    add_notes(&pane->facts, comparison->after->notes);
    const struct rule_change *rule = &comparison->rules[index];
    add_definitions(&pane->facts, rule);
    if (rule->after && json_array_size(rule->after->cause) > 0) {
        struct styled *text = facts_add_signed(&pane->facts, rule_sign(rule->after->status));
        styled_printf(text, STYLE_PLAIN, "%s now fails when ", rule->id);
        write_cause(text, STYLE_ACCENT | STYLE_BOLD, rule->after->cause);
    }
    for (size_t i = 0; i < comparison->n_columns; i++) {
        struct buffer words = {0};
        column_change_describe(&words, &comparison->columns[i], text_sign(SIGN_ARROW));
        struct styled *text = facts_add(&pane->facts, NULL);
        styled_printf(text, STYLE_BOLD, "%s  ", comparison->columns[i].name);
        styled_take(text, STYLE_PLAIN, &words);
    }
    pane->picture = comparison_can_draw(comparison, column_in_question(view)) ? picture : NULL;
    if (row_size(&pane->facts.pairs) > 0 || pane->picture)
        styled_add(&pane->title, STYLE_BOLD, "notes and columns");
}

/* A count of keys opens them; BEFORE opens that run, and any other cell the later one. */
static struct subject subject_at(const struct view *view, size_t index)
{
    const struct comparison *comparison = comparison_of(view);
    const struct rule_change *rule = &comparison->rules[index];
    size_t fate = view->table.column - FIRST_FATE_COLUMN;
    struct subject subject = *view_subject(view);
    subject.rule = rule->quiet ? NULL : rule->id;
    if (fate < FATE_COUNT && rule->has_fates && !rule->quiet) {
        subject.view = &keys_view;
        subject.fate = fate;
    } else {
        subject.view = &run_view;
        subject.run = view->table.column == BEFORE_COLUMN ? subject.run_before : subject.run;
    }
    return subject;
}

static void show_columns(struct browser *browser)
{
    if (!browser->view->page)
        return;
    struct subject subject = *view_subject(browser->view);
    subject.view = &column_changes_view;
    subject.column = column_in_question(browser->view);
    browser_push(browser, &subject);
}

static const struct binding keys[] = {
    KEY_OPEN("the keys behind the count; on BEFORE or AFTER, that run", "open"),
    {{'l', PRESS_RIGHT}, act_right, "to the counts", "counts"},
    KEY_REVALIDATE("re-validate the partition once more"),
    {{'C'}, show_columns, "each column's histograms, before and after", "columns"},
    KEY_EXPORT,
    KEY_SCHEMA,
    KEY_EDIT,
    KEY_TRY,
    KEY_ATTEMPTS,
    KEY_WAIVE,
    KEY_REVALIDATE_WITH,
    {.run = NULL},
};

const struct view_ops comparison_view = {
    .name = "Before and after",
    .legend = fate_legend,
    .keys = keys,
    .size = sizeof(struct compared_runs),
    .load = load,
    .release = release,
    .is_fixed = true,
    .status = write_run_status,
    .banner = banner,
    .rows = rows,
    .pane = pane,
    .pane_percent = 45,
    .subject_at = subject_at,
};
