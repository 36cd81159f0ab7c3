/* The key w: accepting incidents, with a reason. */
#include "db/waivers.h"
#include "tui/actions/actions.h"
#include "tui/browser/keymap.h"
#include "tui/browser/state.h"

struct waiving {
    struct subject *subjects;
    size_t n_subjects;
    const char *reason;
    int64_t accepted;
};

static struct waiver waiver_for(const struct subject *subject)
{
    if (subject->incident)
        return waiver_of_incident(subject->incident);
    return (struct waiver){.asset = subject->asset,
                           .first = subject->partition,
                           .last = subject->partition,
                           .rule = subject->rule};
}

static dq_status record_waivers(struct job *job, struct history *history, struct dq_error *err)
{
    struct waiving *waiving = job->data;
    for (size_t i = 0; i < waiving->n_subjects; i++) {
        struct waiver waiver = waiver_for(&waiving->subjects[i]);
        struct incident_list accepted = {0};
        waiver.reason = waiving->reason;
        DQ_TRY(history_waive(history, &job->arena, &waiver, &accepted, err));
        waiving->accepted += (int64_t)accepted.count;
    }
    return DQ_OK;
}

static void report(struct job *job, struct browser *browser)
{
    const struct waiving *waiving = job->data;
    if (!browser_end_task(browser, job))
        return;
    if (waiving->accepted == 0)
        browser_say(browser, STYLE_BOLD, "No incident is open there, so nothing was waived.");
    else
        browser_say(browser, STYLE_GOOD, "Waived %s. A later failure is not covered.",
                    text_counted(waiving->accepted, "incident").text);
}

static void start_waiving(struct browser *browser, const struct dialog *dialog)
{
    static const struct job_ops ops = {.size = sizeof(struct waiving),
                                       .access = JOB_WRITES,
                                       .work = record_waivers,
                                       .finish = report};
    const char *reason = dialog->questions[0].answer;
    if (!reason[strspn(reason, " ")]) {
        browser_say(browser, STYLE_BOLD, "A waiver needs a reason; nothing was waived.");
        return;
    }
    struct job *job = browser_new_task(browser, &ops);
    if (!job)
        return;
    struct waiving *waiving = job->data;
    *waiving = (struct waiving){
        .subjects = subjects_copy(&job->arena, dialog->subjects, dialog->n_subjects),
        .n_subjects = dialog->n_subjects,
        .reason = arena_strdup(&job->arena, reason)};
    browser_start_task(browser, job, "Waiving", waiving->subjects && waiving->reason);
}

static void describe_scope(const struct dialog *form, struct styled *out)
{
    if (form->n_subjects > 1) {
        styled_printf(out, STYLE_BOLD, "Waive the incidents of the %zu marked rows.",
                      form->n_subjects);
        return;
    }
    struct waiver waiver = waiver_for(form->subjects);
    styled_printf(out, STYLE_BOLD, "Waive %s on %s", waiver.rule ? waiver.rule : "every incident",
                  waiver.asset);
    if (!waiver.first)
        styled_add(out, STYLE_BOLD, ", in all partitions.");
    else if (text_equal(waiver.first, waiver.last))
        styled_printf(out, STYLE_BOLD, " %s.", waiver.first);
    else
        styled_printf(out, STYLE_BOLD, " from %s to %s.", waiver.first, label_text(waiver.last));
}

void start_waive(struct browser *browser)
{
    struct arena arena = {0};
    struct dialog form = {.questions = {{.label = "Reason: "}}, .accepted = start_waiving};
    form.n_subjects = browser_selection(browser, &arena, &form.subjects);
    if (form.n_subjects > 0) {
        describe_scope(&form, &form.heading);
        dialog_start(browser, &form);
    }
    arena_free(&arena);
}
