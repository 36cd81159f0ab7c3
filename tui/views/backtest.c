/* A draft's back-test as it fills in, the latest partition first: each rule that it edits, and
 * below the rows that would newly fail or be let through. */
#include "engine/dialects/dialects.h"
#include "tui/views/views.h"

enum { SLICE_LIMIT = 64, SLICE_MS = 100, PANE_COLUMNS = 40, MAP_LINES = 4 };

/* A rule has a line for each effect, or one for having none. */
struct rule_line {
    const struct tried_rule *rule;
    enum effect effect; /* or EFFECTS */
};

struct backtest_page {
    struct backtest backtest;
    json_t *document, *check; /* one or the other, as in struct trial_request */
    struct buffer lines;      /* of struct rule_line */
    size_t place, slice_size;
    struct job *job;
    struct dq_error failure; /* that has stopped it */
};

static struct backtest_page *page_of(const struct view *view)
{
    return view->page->data;
}

const struct backtest *view_backtest(const struct view *view)
{
    return view->ops == &backtest_view && view->page ? &page_of(view)->backtest : NULL;
}

static dq_status load(struct page *page, struct history *history, struct dq_error *err)
{
    struct backtest_page *data = page->data;
    const struct draft *draft = page->subject.draft;
    struct schema *schema = NULL;
    if (draft->expression)
        data->check = arena_keep(&page->arena, check_of_expression(draft->expression));
    else
        DQ_TRY(draft_load(draft, &schema, err));
    data->document = schema ? arena_keep(&page->arena, json_incref(schema->document)) : NULL;
    struct trial_request request = {schema, data->check, .history = history};
    dq_status rc = data->document || data->check
                       ? backtest_start(&request, &(struct label_range){.asset = draft->asset},
                                        &data->backtest, err)
                       : dq_no_memory(err);
    schema_free(schema);
    data->place = data->backtest.recorded.partitions.count;
    data->slice_size = 1;
    return rc;
}

static void release(void *context)
{
    struct backtest_page *data = context;
    job_abandon(data->job);
    backtest_free(&data->backtest);
    buffer_free(&data->lines);
}

/* --- Filling in. Each job tests a slice of the partitions, and shares nothing with the page. */

struct slice {
    struct view *view; /* not for the job's thread */
    json_t *document, *check;
    size_t count, places[SLICE_LIMIT];
    int64_t runs[SLICE_LIMIT];
    struct trial trials[SLICE_LIMIT];
};

static dq_status test_slice(struct job *job, struct history *history, struct dq_error *err)
{
    struct slice *slice = job->data;
    struct schema *schema = NULL;
    struct standing_cache lookups = {0};
    dq_status rc =
        slice->document ? schema_from_json(slice->document, "native", NULL, &schema, err) : DQ_OK;
    struct trial_request request = {schema, slice->check, .history = history,
                                    .progress = &job->progress, .lookups = &lookups};
    for (size_t i = 0; rc == DQ_OK && i < slice->count; i++)
        rc = trial_run(&request, slice->runs[i], &slice->trials[i], err);
    arena_free(&lookups.arena);
    schema_free(schema);
    return rc;
}

static void list_lines(struct backtest_page *data)
{
    static const enum effect order[] = {NEWLY_FAILING, LET_THROUGH, EFFECTS};
    data->lines.size = 0;
    for (size_t k = 0; k < DQ_COUNT(order); k++) {
        for (size_t i = 0; i < backtest_count_edited(&data->backtest); i++) {
            struct rule_line line = {backtest_edited(&data->backtest, i), order[k]};
            const struct tried_effect *effects = line.rule->effects;
            if (line.effect < EFFECTS ? tried_effect_is_any(&effects[line.effect])
                                      : !tried_effect_is_any(&effects[NEWLY_FAILING]) &&
                                            !tried_effect_is_any(&effects[LET_THROUGH]))
                buffer_append(&data->lines, &line, sizeof line);
        }
    }
}

static void take_slice(struct job *job, struct browser *browser)
{
    struct slice *slice = job->data;
    struct view *view = slice->view;
    struct backtest_page *data = page_of(view);
    data->job = NULL;
    for (size_t i = 0; job->status == DQ_OK && i < slice->count; i++)
        job->status =
            backtest_add(&data->backtest, slice->places[i], &slice->trials[i], &job->error);
    if (job->status != DQ_OK)
        data->failure = job->error;
    bool was_quick = browser->now_ms - job->started_ms < SLICE_MS;
    data->slice_size = was_quick ? DQ_MIN(2 * slice->count, SLICE_LIMIT) : (slice->count + 1) / 2;
    bool is_at_top = view->table.cursor == 0 && !view->pane_focused;
    list_lines(data);
    browser->failed |= data->lines.failed;
    view_update_rows(view);
    if (is_at_top)
        table_move_to(&view->table, 0);
    view_describe_pane(view);
}

static void release_slice(struct job *job)
{
    struct slice *slice = job->data;
    for (size_t i = 0; i < slice->count; i++)
        trial_free(&slice->trials[i]);
    json_decref(slice->document);
    json_decref(slice->check);
}

static void advance(struct view *view)
{
    static const struct job_ops ops = {sizeof(struct slice), JOB_READS, test_slice, take_slice,
                                       release_slice};
    struct backtest_page *data = page_of(view);
    if (data->job || data->failure.message[0] || data->backtest.states[TRIAL_PENDING] == 0)
        return;
    view->browser->failed |= !(data->job = job_new(&ops));
    if (!data->job)
        return;
    struct slice *slice = data->job->data;
    slice->view = view;
    slice->document = json_incref(data->document);
    slice->check = json_incref(data->check);
    while (slice->count < data->slice_size &&
           (slice->runs[slice->count] = backtest_next(&data->backtest, &data->place)))
        slice->places[slice->count++] = data->place;
    job_start(&view->browser->jobs, data->job, view->browser->now_ms);
}

/* --- Showing */

static const struct rule_line *line_at(const struct view *view, size_t index)
{
    return &((const struct rule_line *)page_of(view)->lines.data)[index];
}

static unsigned effect_style(enum effect effect)
{
    return effect == NEWLY_FAILING ? STYLE_BAD : effect == LET_THROUGH ? STYLE_WARN : STYLE_DIM;
}

static void describe(const void *context, size_t index, struct row *row)
{
    static const enum sign signs[] = {
        [NEWLY_FAILING] = SIGN_UP, [LET_THROUGH] = SIGN_DOWN, [EFFECTS] = SIGN_SAME};
    const struct rule_line *line = line_at(context, index);
    const struct tried_side *sides = line->rule->sides;
    row_text(row, effect_style(line->effect), text_sign(signs[line->effect]));
    row_text(row, STYLE_BOLD, line->rule->id);
    row_text(row, STYLE_PLAIN, edit_name(line->rule->edit));
    struct buffer words = {0};
    tried_side_describe(&words, &sides[BEFORE]);
    buffer_printf(&words, " %s ", text_sign(SIGN_ARROW));
    tried_side_describe(&words, &sides[AFTER]);
    styled_take(row_ordered_cell(row, (double)sides[AFTER].failed), STYLE_PLAIN, &words);
    styled_printf(row_ordered_cell(row, (double)sides[AFTER].rows), STYLE_PLAIN, "%s %s %s",
                  text_count(sides[BEFORE].expects ? sides[BEFORE].rows : COUNT_UNKNOWN).text,
                  text_sign(SIGN_ARROW),
                  text_count(sides[AFTER].expects ? sides[AFTER].rows : COUNT_UNKNOWN).text);
    int64_t rows = line->effect < EFFECTS ? line->rule->effects[line->effect].rows : 0;
    styled_printf(row_ordered_cell(row, (double)rows), effect_style(line->effect), "%s%s%s",
                  rows > 0 ? text_count(rows).text : "", rows > 0 ? " " : "",
                  line->effect == EFFECTS ? "none" : tried_effect_words(line->rule, line->effect));
}

static uint64_t identify(const void *context, size_t index)
{
    return text_identity(line_at(context, index)->rule->id, line_at(context, index)->effect);
}

static struct table_source rows(const struct view *view)
{
    static const struct column columns[] = {
        {.flags = COLUMN_GRAPHIC},       {"RULE", .least = 12},
        {"CHANGE", .flags = 0},          {"PARTITIONS", .flags = COLUMN_RIGHT},
        {"ROWS", .flags = COLUMN_RIGHT}, {"EFFECT", .flags = 0},
    };
    const struct backtest_page *data = page_of(view);
    bool is_done = data->backtest.states[TRIAL_PENDING] == 0;
    return (struct table_source){COLUMNS(columns),
                                 .n_rows = data->lines.size / sizeof(struct rule_line),
                                 .n_frozen = 2,
                                 .context = view,
                                 .describe = describe,
                                 .identify = identify,
                                 .empty = is_done && data->backtest.states[TRIAL_TESTED] > 0
                                              ? "No rule is new, changed or gone."
                                              : "No rule has been compared."};
}

static void pane(const struct view *view, size_t index, struct pane *pane)
{
    const struct rule_line *line = line_at(view, index);
    const struct tried_rule *rule = line->rule;
    styled_add(&pane->title, STYLE_BOLD, rule->id);
    const struct tried_effect *effect =
        line->effect < EFFECTS ? &rule->effects[line->effect] : NULL;
    struct buffer words = {0};
    if (effect)
        tried_effect_describe(&words, rule, line->effect);
    styled_add(&pane->title, STYLE_PLAIN, effect ? ": " : ": no effect on what was tested");
    styled_take(&pane->title, STYLE_PLAIN, &words);
    if (!effect || !effect->rule.evidence) {
        facts_text(&pane->facts, "Expected", rule->sides[BEFORE].expects);
        facts_text(&pane->facts, "Would expect", rule->sides[AFTER].expects);
        return;
    }
    write_findings(&pane->intro, &effect->rule);
    if (effect->cause_partition)
        styled_printf(&pane->intro, STYLE_DIM, " in %s", effect->cause_partition);
    const struct sample_table *sample =
        sample_new(&pane->arena, &effect->table, &effect->rule, PANE_COLUMNS);
    pane->failed = !sample;
    if (sample)
        pane->rows = sample_source(sample);
}

static void status(const struct view *view, struct styled *out)
{
    const struct backtest *backtest = view_backtest(view);
    size_t count = backtest->recorded.partitions.count, left = backtest->states[TRIAL_PENDING];
    if (page_of(view)->failure.message[0])
        styled_add(out, STYLE_BAD | STYLE_BOLD, "stopped");
    else if (left > 0)
        styled_printf(out, STYLE_ACCENT, "testing %zu/%zu", count - left, count);
    else
        styled_add(out, STYLE_DIM, "nothing is changed yet");
}

static void write_changes(struct styled *out, const struct schema_diff *diff, size_t most)
{
    for (size_t i = 0; i < DQ_MIN(diff->n_changes, most); i++) {
        styled_newline(out);
        styled_sign(out, schema_change_sign(&diff->changes[i]));
        styled_add(out, STYLE_PLAIN, " ");
        write_schema_change(out, &diff->changes[i]);
    }
    if (diff->n_changes > most)
        styled_printf(out, STYLE_DIM, " (i shows %zu more)", diff->n_changes - most);
    if (diff->n_changes == 0)
        styled_add(out, STYLE_DIM, "It means the same as the schema that was used last.");
}

static void write_outcome(struct styled *out, const struct view *view)
{
    const struct backtest *backtest = view_backtest(view);
    const struct draft *draft = view_subject(view)->draft;
    struct buffer words = {0};
    backtest_describe(&words, backtest);
    styled_newline(out);
    styled_take(out, STYLE_BOLD, &words);
    if (page_of(view)->failure.message[0])
        styled_printf(out, STYLE_BAD, " It stopped: %s", page_of(view)->failure.message);
    if (backtest->n_older > 0)
        styled_printf(out, STYLE_DIM, " %s had another schema.",
                      text_count((int64_t)backtest->n_older).text);
    if (draft->why_not) {
        styled_newline(out);
        styled_printf(out, STYLE_CHANGE, "%s. This is a back-test only.", draft->why_not);
    }
}

static int count_lines(const struct styled *text, int width)
{
    return (int)span_count_lines(span_of(text), (size_t)DQ_MAX(width, 1));
}

/* The outcome and the map are the last to give way to a long list of changes. */
static void banner(const struct view *view, struct area room, struct styled *out)
{
    const struct backtest *backtest = view_backtest(view);
    struct styled outcome = {0};
    write_outcome(&outcome, view);
    int left = room.height - count_lines(&outcome, room.width) - MAP_LINES;
    for (size_t most = (size_t)DQ_MAX(left / 2, 1); most > 0; most--) {
        styled_clear(out);
        write_changes(out, &backtest->diff, most);
        if (count_lines(out, room.width) <= DQ_MAX(left / 2, 1))
            break;
    }
    styled_newline(out);
    styled_span(out, span_of(&outcome));
    out->text.failed |= styled_failed(&outcome);
    styled_free(&outcome);
    room.height -= count_lines(out, room.width);
    backtest_map_write(
        backtest, view->table.n_shown ? line_at(view, view_cursor(view))->rule : NULL, room, out);
}

/* Every change, and every partition that would get another verdict or was not tested. */
static void show_details(struct browser *browser)
{
    const struct backtest *backtest = view_backtest(browser->view);
    struct styled text = {0};
    if (!backtest)
        return;
    write_changes(&text, &backtest->diff, SIZE_MAX);
    styled_newline(&text);
    write_outcome(&text, browser->view);
    for (const char *line = view_subject(browser->view)->draft->notes; line && *line;) {
        size_t size = strcspn(line, "\n");
        styled_newline(&text);
        styled_bytes(&text, STYLE_PLAIN, (struct bytes){line, size});
        line += size + (line[size] != '\0');
    }
    for (size_t i = backtest->recorded.partitions.count; i-- > 0;) {
        const struct tried_partition *tried = &backtest->tried[i];
        struct buffer words = {0};
        if (tried_partition_effect(tried) == EFFECTS && !tried->reason)
            continue;
        buffer_printf(&words, "%s  ", label_text(backtest->recorded.partitions.items[i].label));
        tried_partition_describe(&words, tried, text_sign(SIGN_ARROW));
        styled_newline(&text);
        styled_take(&text, STYLE_PLAIN, &words);
    }
    show_text(browser, &text);
}

static struct subject subject_at(const struct view *view, size_t index)
{
    return (struct subject){.asset = view_subject(view)->asset,
                            .rule = line_at(view, index)->rule->id,
                            .draft = view_subject(view)->draft};
}

static const struct binding keys[] = {
    {{'A'}, act_start, "adopt it: replace the schema's file", "adopt"},
    {{'E'}, act_start, "edit it further", "edit"},
    {{PRESS_TAB, PRESS_ENTER}, act_switch_pane, "between the rules and their rows", "rows"},
    {{'i'}, show_details, "every change, and the partitions by name", "details"},
    KEY_TRY,
    {.run = NULL},
};

const struct view_ops backtest_view = {
    .name = "Back-test",
    .crumb = "back-test",
    .legend =
        "PARTITIONS and ROWS fail the rule, as recorded and as they would. On the map, a "
        "shade is a failure, bright where it is new; an arrow down is one that is let "
        "through; ? was not tested. A column that holds several partitions shows the one that "
        "matters most. Esc leaves everything as it was.",
    .keys = keys,
    .size = sizeof(struct backtest_page),
    .load = load,
    .release = release,
    .is_fixed = true,
    .advance = advance,
    .status = status,
    .banner = banner,
    .rows = rows,
    .pane = pane,
    .banner_percent = 45,
    .pane_percent = 65,
    .subject_at = subject_at,
};
