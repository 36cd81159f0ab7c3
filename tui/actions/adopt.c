/* The key A: making a back-tested draft the asset's schema. */
#include <ctype.h>

#include "engine/io/files.h"
#include "tui/actions/actions.h"

struct adopting {
    const struct draft *draft;
    struct adoption adoption;
    size_t n_newly_failing;
};

static dq_status adopt(struct job *job, struct history *history, struct dq_error *err)
{
    struct adopting *adopting = job->data;
    struct run_context context = {.history = history, .progress = &job->progress};
    return draft_adopt(adopting->draft, &adopting->adoption, &context, err);
}

static void write_results(struct styled *out, const struct adopting *adopting)
{
    const struct adoption *adoption = &adopting->adoption;
    if (adoption->targets.count > 0)
        styled_printf(out, STYLE_GOOD, " Re-validated %s and waived %s.",
                      text_counted((int64_t)adoption->n_validated, "partition").text,
                      text_counted(adoption->n_waived, "incident").text);
    if (adoption->n_still_failing > 0)
        styled_printf(out, STYLE_BAD, " %s still %s.",
                      text_counted((int64_t)adoption->n_still_failing, "partition").text,
                      adoption->n_still_failing == 1 ? "fails" : "fail");
    if (adopting->n_newly_failing > 0)
        styled_printf(out, STYLE_BOLD,
                      " %s that passed would fail it, which only re-validating records.",
                      text_counted((int64_t)adopting->n_newly_failing, "partition").text);
}

static void report(struct job *job, struct browser *browser)
{
    const struct adopting *adopting = job->data;
    bool is_whole = browser_end_task(browser, job);
    if (!adopting->adoption.is_replaced)
        return;
    if (browser->view->ops == &backtest_view)
        browser_pop(browser);
    sources_forget(&browser->sources);
    browser_say(browser, STYLE_GOOD, "Adopted %s.", path_name(adopting->draft->path));
    if (is_whole)
        write_results(&browser->message, adopting);
    else
        styled_printf(&browser->message, STYLE_BAD, " Its incidents are still open: %s",
                      job->error.message);
}

/* A history that is read-only, or older, is left so unless there are incidents to settle. */
static void start_adopting(struct browser *browser, bool settles, const char *reason)
{
    static const struct job_ops ops[] = {
        {sizeof(struct adopting), JOB_OFFLINE, adopt, report, NULL},
        {sizeof(struct adopting), JOB_WRITES, adopt, report, NULL},
    };
    const struct backtest *backtest = view_backtest(browser->view);
    struct job *job = browser_new_task(browser, &ops[settles]);
    if (!job)
        return;
    struct adopting *adopting = job->data;
    struct dq_error ignored;
    adopting->n_newly_failing = backtest->verdicts[NEWLY_FAILING];
    adopting->draft = draft_copy(&job->arena, view_subject(browser->view)->draft);
    bool filled = adopting->draft &&
                  (!settles ||
                   (adoption_plan(&job->arena, backtest, &adopting->adoption, &ignored) == DQ_OK &&
                    (adopting->adoption.reason = arena_strdup(&job->arena, reason))));
    browser_start_task(browser, job, "Adopting", filled);
}

static void adopt_with_reason(struct browser *browser, const struct dialog *dialog)
{
    const char *reason = dialog->questions[0].answer;
    if (bytes_trim(bytes_of(reason)).size > 0)
        start_adopting(browser, true, reason);
    else
        browser_say(browser, STYLE_BOLD, "A waiver needs a reason; nothing was adopted.");
}

static void ask_for_reason(struct browser *browser)
{
    struct arena arena = {0};
    struct adoption plan;
    struct dq_error ignored;
    struct dialog form = {.questions = {{.label = "Reason: "}}, .accepted = adopt_with_reason};
    if (adoption_plan(&arena, view_backtest(browser->view), &plan, &ignored) != DQ_OK) {
        browser->failed = true;
    } else if (!adoption_needs_reason(&plan)) {
        start_adopting(browser, false, NULL);
    } else {
        styled_add(&form.heading, STYLE_BOLD, "Adopt it, ");
        if (plan.targets.count > 0)
            styled_printf(&form.heading, STYLE_BOLD,
                          "re-validate the %s where a changed rule fails, ",
                          text_counted((int64_t)plan.targets.count, "partition").text);
        styled_add(&form.heading, STYLE_BOLD, "and waive what it lets through.");
        dialog_start(browser, &form);
    }
    arena_free(&arena);
}

static void adopt_if_confirmed(struct browser *browser, const struct dialog *dialog)
{
    if (tolower((unsigned char)dialog->questions[0].answer[0]) == 'y')
        ask_for_reason(browser);
}

void start_adopt(struct browser *browser)
{
    const struct backtest *backtest = view_backtest(browser->view);
    const struct draft *draft = view_subject(browser->view)->draft;
    struct dialog form = {.questions = {{.label = "Adopt it all the same? (y/N) "}},
                          .accepted = adopt_if_confirmed};
    if (!backtest)
        return;
    if (draft->why_not) {
        browser_say(browser, STYLE_BOLD, "%s, so it cannot be adopted here.", draft->why_not);
    } else if (!draft_is_changed(draft)) {
        browser_say(browser, STYLE_BOLD,
                    "A check is added by itself only to a native schema in "
                    "JSON. E opens the file.");
    } else if (backtest->states[TRIAL_PENDING] > 0) {
        styled_add(&form.heading, STYLE_BOLD, "The back-test has not finished.");
        dialog_start(browser, &form);
    } else {
        ask_for_reason(browser);
    }
}
