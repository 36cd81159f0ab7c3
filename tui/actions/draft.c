/* The keys E, : and I, which make a draft of the asset's schema and open its back-test. */
#include "engine/dialects/schema_text.h"
#include "tui/actions/actions.h"

struct drafting {
    struct subject subject;
    struct draft draft;
    const char *mistake;
};

/* A draft's screen gives way to that of its next version. */
static void show_draft(struct browser *browser, const struct drafting *drafting)
{
    if (browser->view->subject.draft)
        browser_pop(browser);
    browser_push(browser,
                 &(struct subject){.view = drafting->mistake ? &mistake_view : &backtest_view,
                                   .asset = drafting->draft.asset,
                                   .draft = &drafting->draft,
                                   .text = drafting->mistake});
}

static void start_drafting(struct browser *browser, const struct job_ops *ops,
                           const struct subject *at, const char *name)
{
    struct job *job = browser_new_task(browser, ops);
    if (job)
        browser_start_task(browser, job, name,
                           subject_copy(&job->arena, at, &((struct drafting *)job->data)->subject));
}

static dq_status open_draft(struct job *job, struct history *history, struct dq_error *err)
{
    struct drafting *drafting = job->data;
    const struct subject *at = &drafting->subject;
    const char *rule =
        at->rule || !at->column ? at->rule : arena_printf(&job->arena, "%s|", at->column);
    return draft_open(history, &job->arena, at->asset, rule, &drafting->draft, err);
}

/* --- E */

static dq_status edit(struct job *job, struct history *history, struct dq_error *err)
{
    struct drafting *drafting = job->data;
    struct draft *draft = &drafting->draft;
    struct schema *schema = NULL;
    (void)history;
    DQ_TRY(draft_edit(&job->arena, draft, err));
    dq_status rc = draft_load(draft, &schema, err);
    schema_free(schema);
    if (rc == DQ_OK || rc == DQ_NO_MEMORY)
        return rc;
    draft->line = draft_find_mistake(draft, err->message);
    drafting->mistake = arena_strdup(&job->arena, draft_strip_path(draft, err->message));
    return drafting->mistake ? DQ_OK : dq_no_memory(err);
}

static void show_edit(struct job *job, struct browser *browser)
{
    const struct drafting *drafting = job->data;
    if (job->status != DQ_OK) {
        browser_say(browser, STYLE_BAD, "Nothing was changed: %s", job->error.message);
    } else if (drafting->mistake || draft_is_changed(&drafting->draft)) {
        show_draft(browser, drafting);
    } else {
        if (browser->view->subject.draft)
            browser_pop(browser);
        const char *why_not = drafting->draft.why_not;
        browser_say(browser, STYLE_BOLD, "Nothing was changed. %s", why_not ? why_not : "");
    }
}

static void invite_editor(struct browser *browser, const struct draft *draft, size_t line)
{
    static const struct job_ops ops = {sizeof(struct drafting), JOB_OFFLINE, edit, show_edit, NULL};
    struct job *job = browser_new_task(browser, &ops);
    const struct draft *copy = job ? draft_copy(&job->arena, draft) : NULL;
    if (!copy) {
        browser->failed |= job != NULL;
        job_free(job);
        return;
    }
    struct drafting *drafting = job->data;
    drafting->draft = *copy;
    drafting->draft.line = line ? line : draft->line;
    browser->guest = job;
}

static void edit_if_confirmed(struct browser *browser, const struct dialog *dialog)
{
    if (!strchr("nN", dialog->questions[0].answer[0]) || !dialog->questions[0].answer[0])
        invite_editor(browser, dialog->subjects->draft, 0);
}

/* No one should find out only after the work that it cannot be adopted. */
static void offer_editor(struct job *job, struct browser *browser)
{
    const struct draft *draft = &((struct drafting *)job->data)->draft;
    if (!browser_end_task(browser, job))
        return;
    if (draft->path) {
        invite_editor(browser, draft, 0);
        return;
    }
    struct dialog form = {.questions = {{.label = "Edit a copy, for a back-test only? (Y/n) "}},
                          .subjects = &(struct subject){.draft = draft},
                          .n_subjects = 1,
                          .accepted = edit_if_confirmed};
    styled_printf(&form.heading, STYLE_BOLD, "%s.", draft->why_not);
    dialog_start(browser, &form);
}

void start_edit(struct browser *browser)
{
    static const struct job_ops ops = {sizeof(struct drafting), JOB_READS, open_draft, offer_editor,
                                       NULL};
    struct subject at = view_current_subject(browser->view);
    if (at.draft)
        invite_editor(browser, at.draft,
                      at.rule ? schema_text_find(at.draft->text, at.rule) : at.row);
    else if (at.asset)
        start_drafting(browser, &ops, &at, "Opening the schema");
}

/* --- : */

static void ask_for_expression(struct browser *browser, const char *asset, const char *expression,
                               const char *mistake);

static dq_status try_expression(struct job *job, struct history *history, struct dq_error *err)
{
    struct drafting *drafting = job->data;
    DQ_TRY(open_draft(job, history, err));
    dq_status rc = draft_try(history, &job->arena, &drafting->draft, drafting->subject.text, err);
    if (rc != DQ_INVALID)
        return rc;
    return (drafting->mistake = arena_strdup(&job->arena, err->message)) ? DQ_OK
                                                                         : dq_no_memory(err);
}

static void show_proposal(struct job *job, struct browser *browser)
{
    const struct drafting *drafting = job->data;
    if (!browser_end_task(browser, job))
        return;
    if (drafting->mistake)
        ask_for_expression(browser, drafting->subject.asset, drafting->subject.text,
                           drafting->mistake);
    else
        show_draft(browser, drafting);
}

static void try_answer(struct browser *browser, const struct dialog *dialog)
{
    static const struct job_ops ops = {sizeof(struct drafting), JOB_READS, try_expression,
                                       show_proposal, NULL};
    struct subject at = {.asset = dialog->subjects->asset, .text = dialog->questions[0].answer};
    if (bytes_trim(bytes_of(at.text)).size > 0)
        start_drafting(browser, &ops, &at, "Opening the schema");
}

static void ask_for_expression(struct browser *browser, const char *asset, const char *expression,
                               const char *mistake)
{
    struct dialog form = {.questions = {{.label = ":", .answer = expression}},
                          .subjects = &(struct subject){.asset = asset},
                          .n_subjects = 1,
                          .accepted = try_answer};
    if (mistake)
        styled_add(&form.heading, STYLE_BAD, mistake);
    else
        styled_printf(&form.heading, STYLE_DIM,
                      "What should hold for every row of %s? Such as: amount < 1000", asset);
    dialog_start(browser, &form);
}

void start_try(struct browser *browser)
{
    struct subject at = view_current_subject(browser->view);
    if (at.draft && !at.draft->expression)
        browser_say(browser, STYLE_BOLD,
                    "That would give this change up: A adopts it, Esc drops it.");
    else if (at.asset)
        ask_for_expression(browser, at.asset, at.draft ? at.draft->expression : NULL, NULL);
}

/* --- I */

static dq_status learn(struct job *job, struct history *history, struct dq_error *err)
{
    DQ_TRY(open_draft(job, history, err));
    return draft_learn(history, &job->arena, &((struct drafting *)job->data)->draft, &job->progress,
                       err);
}

void start_learning(struct browser *browser)
{
    static const struct job_ops ops = {sizeof(struct drafting), JOB_READS, learn, show_proposal,
                                       NULL};
    struct subject at = {.asset = view_current_subject(browser->view).asset};
    if (at.asset)
        start_drafting(browser, &ops, &at, "Learning");
}
