/* Several re-validated partitions added up, with each one's result below. */
#include "tui/views/views.h"

struct result {
    enum run_status status;
    int64_t rows_before, rows_after, bad_before, bad_after, gone;
    enum answer data_changed;
    enum sign sign;
};

struct summary {
    struct comparison sum;
    struct result *results; /* one for each attempt */
    int64_t counts[RUN_INCOMPLETE + 1];
    enum mark worst_pass; /* the worst mark of a partition whose run passed */
    json_t *run_notes;    /* of the latest run that has any, such as that its schema file is gone */
};

/* The latest partition comes first, as in the list of partitions. */
static const struct attempt *attempt_at(const struct subject *subject, size_t index)
{
    return &subject->attempts[subject->n_attempts - 1 - index];
}

/* The rules' gone keys overlap, so only the largest count is sure. */
static int64_t least_gone(const struct comparison *comparison)
{
    int64_t gone = COUNT_UNKNOWN;
    for (size_t i = 0; i < comparison->n_rules; i++) {
        const struct rule_change *rule = &comparison->rules[i];
        const struct fate_count *fate = &rule->fates[FATE_GONE];
        if (rule->has_fates && !rule->quiet && (fate->count > 0 || !fate->open_ended))
            gone = DQ_MAX(gone, fate->count);
    }
    return gone;
}

/* A run that passes leaves an incident if it did so by losing rows or changing a rule. */
static dq_status choose_sign(struct page *page, struct history *history,
                             const struct attempt *attempt, struct result *result,
                             struct dq_error *err)
{
    struct summary *summary = page->data;
    enum mark mark = MARK_PASSED;
    if (result->status == RUN_PASSED)
        DQ_TRY(history_partition_mark(history, attempt->asset, attempt->partition, &mark, err));
    result->sign = result->status == RUN_PASSED ? mark_sign(mark) : run_sign(result->status);
    summary->worst_pass = DQ_MAX(summary->worst_pass, mark);
    return DQ_OK;
}

static dq_status add_attempt(struct page *page, struct history *history, size_t index,
                             struct dq_error *err)
{
    struct summary *summary = page->data;
    const struct attempt *attempt = attempt_at(&page->subject, index);
    struct result *result = &summary->results[index];
    *result = (struct result){RUN_ERROR,     COUNT_UNKNOWN, COUNT_UNKNOWN,  COUNT_UNKNOWN,
                              COUNT_UNKNOWN, COUNT_UNKNOWN, ANSWER_UNKNOWN, SIGN_ERROR};
    if (attempt->error)
        return DQ_OK;
    struct compared_runs runs = {0};
    dq_status rc =
        attempt->before
            ? history_compare(history, attempt->before, attempt->after, &runs, err)
            : history_load_run(history, attempt->after, HISTORY_RESULTS, &runs.after, err);
    if (rc == DQ_OK) {
        result->status = runs.after->status;
        rc = choose_sign(page, history, attempt, result, err);
        result->rows_after = runs.after->rows;
        result->bad_after = runs.after->failed_rows;
        if (json_array_size(summary->run_notes) == 0)
            summary->run_notes = arena_keep(&page->arena, json_incref(runs.after->notes));
    }
    if (rc == DQ_OK && runs.before) {
        result->rows_before = runs.before->rows;
        result->bad_before = runs.before->failed_rows;
        result->gone = least_gone(&runs.comparison);
        result->data_changed = runs.comparison.data_changed;
        rc = comparison_add(&page->arena, &summary->sum, &runs.comparison, err);
    }
    compared_runs_free(&runs);
    return rc;
}

static dq_status load(struct page *page, struct history *history, struct dq_error *err)
{
    struct summary *summary = page->data;
    summary->results = ARENA_NEW(&page->arena, struct result, page->subject.n_attempts);
    if (!summary->results)
        return dq_no_memory(err);
    for (size_t i = 0; i < page->subject.n_attempts; i++) {
        DQ_TRY(progress_check(page->progress, err));
        DQ_TRY(add_attempt(page, history, i, err));
        summary->counts[summary->results[i].status]++;
    }
    facts_text(&page->facts, NULL, "There is nothing to compare.");
    return DQ_OK;
}

static void status(const struct view *view, struct styled *out)
{
    const struct summary *summary = view_data(view);
    for (enum run_status each = RUN_PASSED; each <= RUN_INCOMPLETE; each++) {
        if (summary->counts[each] == 0)
            continue;
        styled_add(out, STYLE_PLAIN, out->text.size > 0 ? "  " : "");
        styled_sign(out, each == RUN_PASSED ? mark_sign(summary->worst_pass) : run_sign(each));
        styled_printf(out, STYLE_PLAIN, " %s %s", text_count(summary->counts[each]).text,
                      run_status_name(each));
    }
}

static void banner(const struct view *view, struct area room, struct styled *out)
{
    (void)room;
    const struct summary *summary = view_data(view);
    if (summary->sum.pairs > 0)
        write_comparison(out, &summary->sum);
    write_notes(out, summary->sum.notes);
    write_notes(out, summary->run_notes);
}

static struct table_source rows(const struct view *view)
{
    const struct summary *summary = view_data(view);
    if (summary->sum.n_rules > 0)
        return changes_source(&summary->sum);
    return facts_source(&view->page->facts);
}

static void describe_result(const void *context, size_t index, struct row *row)
{
    const struct subject *subject = view_subject(context);
    const struct attempt *attempt = attempt_at(subject, index);
    const struct result *result = &((const struct summary *)view_data(context))->results[index];
    row_sign(row, result->sign);
    styled_printf(row_cell(row), STYLE_PLAIN, "%s%s%s", subject->asset ? "" : attempt->asset,
                  subject->asset ? "" : " ", label_text(attempt->partition));
    if (attempt->error) {
        styled_add(row_spanning_cell(row), STYLE_BAD, attempt->error);
        return;
    }
    row_count(row, STYLE_PLAIN, result->bad_before);
    row_count(row, STYLE_BAD, result->bad_after);
    row_count(row, STYLE_CHANGE | STYLE_BOLD, result->gone);
    row_count(row, STYLE_PLAIN, result->rows_before);
    row_count(row, STYLE_PLAIN, result->rows_after);
    if (result->data_changed != ANSWER_UNKNOWN)
        row_text(row, result->data_changed == ANSWER_YES ? STYLE_CHANGE : STYLE_DIM,
                 result->data_changed == ANSWER_YES ? "changed" : "same");
}

static void pane(const struct view *view, size_t index, struct pane *pane)
{
    static const struct column columns[] = {
        {.flags = COLUMN_GRAPHIC},
        {"PARTITION", .least = 16},
        {"BAD BEFORE", .flags = COLUMN_RIGHT},
        {"BAD NOW", .flags = COLUMN_RIGHT},
        {"GONE", .flags = COLUMN_RIGHT},
        {"ROWS BEFORE", .flags = COLUMN_RIGHT},
        {"ROWS NOW", .flags = COLUMN_RIGHT},
        {"DATA", .flags = 0},
    };
    (void)index;
    size_t count = view_subject(view)->n_attempts;
    styled_add(&pane->title, STYLE_BOLD, text_counted((int64_t)count, "partition").text);
    pane->rows = (struct table_source){COLUMNS(columns), .n_rows = count, .n_frozen = 2,
                                       .context = view, .describe = describe_result};
}

static struct subject pane_subject_at(const struct view *view, size_t index)
{
    return subject_of_attempt(attempt_at(view_subject(view), index));
}

static void open_partition(struct browser *browser)
{
    if (browser->view->pane_focused)
        act_open(browser);
    else
        act_switch_pane(browser);
}

/* For a banner that the screen has cut short. */
static void show_notes(struct browser *browser)
{
    struct styled notes = {0};
    if (!browser->view->page)
        return;
    banner(browser->view, (struct area){0}, &notes);
    show_text(browser, &notes);
}

static const struct binding keys[] = {
    {{PRESS_ENTER}, open_partition, "to the partitions; there, one's before and after", "open"},
    KEY_PANE("between the rules and the partitions", "partitions"),
    KEY_REVALIDATE("re-validate what still fails, or the partition"),
    {{'i'}, show_notes, "the notes in full", "notes"},
    KEY_SCHEMA,
    {.run = NULL},
};

const struct view_ops summary_view = {
    .name = "Summary",
    .crumb = "re-validated",
    .legend = fate_legend,
    .keys = keys,
    .size = sizeof(struct summary),
    .load = load,
    .is_fixed = true,
    .status = status,
    .banner = banner,
    .rows = rows,
    .pane = pane,
    .pane_percent = 40,
    .pane_subject_at = pane_subject_at,
};
