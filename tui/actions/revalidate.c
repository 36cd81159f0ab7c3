/* The keys v and V: validating partitions again, and opening the verdict. */
#include <unistd.h>

#include "engine/io/files.h"
#include "engine/run/replay.h"
#include "tui/actions/actions.h"

struct sweep {
    struct subject *subjects;
    size_t n_subjects;
    const char *source, *schema_path; /* from V; NULL: as recorded */
    struct buffer planned;            /* of struct replay_target */
    json_t *seen;                     /* the same, as a set */
    struct attempt *attempts;
    size_t n_done;
};

static size_t count_planned(const struct sweep *sweep)
{
    return sweep->planned.size / sizeof(struct replay_target);
}

/* Marked rows may stand for the same partition. */
static dq_status plan(struct job *job, struct replay_target target, struct dq_error *err)
{
    struct sweep *sweep = job->data;
    const char *key = arena_printf(&job->arena, "%zu %s%s", strlen(target.asset), target.asset,
                                   target.partition ? target.partition : "");
    if (!key)
        return dq_no_memory(err);
    if (!json_object_get(sweep->seen, key))
        buffer_append(&sweep->planned, &target, sizeof target);
    return json_object_set_new_nocheck(sweep->seen, key, json_true()) == 0
               ? buffer_status(&sweep->planned, err)
               : dq_no_memory(err);
}

/* An incident stands for its partitions; an asset for those in trouble, else for its last. */
static dq_status plan_subject(struct job *job, struct history *history,
                              const struct subject *subject, struct dq_error *err)
{
    const char *only = subject->partition;
    struct label_list labels = {&only, 1};
    if (subject->incident)
        DQ_TRY(history_incident_partitions(history, &job->arena, subject->incident, &labels, err));
    else if (!subject->has_partition)
        DQ_TRY(history_troubled_partitions(history, &job->arena, subject->asset, &labels, err));
    if (labels.count == 0 && !subject->has_partition) {
        struct partition_list last;
        DQ_TRY(history_partitions(history, &job->arena, subject->asset, 1, &last, err));
        only = last.count > 0 ? last.items[last.count - 1].label : NULL;
    }
    if (labels.count == 0)
        labels = (struct label_list){&only, 1};
    for (size_t i = 0; i < labels.count; i++)
        DQ_TRY(plan(job, (struct replay_target){subject->asset, labels.items[i]}, err));
    return DQ_OK;
}

static dq_status keep_attempt(void *context, const struct run_outcome *outcome,
                              struct dq_error *err)
{
    struct job *job = context;
    struct sweep *sweep = job->data;
    struct attempt *attempt = &sweep->attempts[sweep->n_done++];
    *attempt = (struct attempt){outcome->asset, outcome->partition, outcome->previous,
                                outcome->run ? outcome->run->id : 0, outcome->failure};
    return arena_own_text(&job->arena, &attempt->error) ? DQ_OK : dq_no_memory(err);
}

/* No key could end the wait for one, and standard input is the keyboard. */
static dq_status refuse_pipes(const struct sweep *sweep, struct dq_error *err)
{
    if (sweep->source && path_is_standard_input(sweep->source))
        return dq_fail(err, "The browser cannot validate standard input.");
    DQ_TRY(path_refuse_stream(sweep->source, err));
    return path_refuse_stream(sweep->schema_path, err);
}

static dq_status sweep_all(struct job *job, struct history *history, struct dq_error *err)
{
    struct sweep *sweep = job->data;
    DQ_TRY(refuse_pipes(sweep, err));
    sweep->seen = arena_keep(&job->arena, json_object());
    for (size_t i = 0; i < sweep->n_subjects; i++)
        DQ_TRY(plan_subject(job, history, &sweep->subjects[i], err));
    struct replay_targets targets = {(struct replay_target *)sweep->planned.data,
                                     count_planned(sweep)};
    if (!(sweep->attempts = ARENA_NEW(&job->arena, struct attempt, targets.count)))
        return dq_no_memory(err);
    struct replay replay = {.source = sweep->source,
                            .changes.schema_path = sweep->schema_path,
                            .context = {.history = history, .progress = &job->progress},
                            .listener = {keep_attempt, job}};
    return replay_run(&replay, targets, err);
}

static void show_verdict(struct job *job, struct browser *browser)
{
    const struct sweep *sweep = job->data;
    const struct attempt *attempts = sweep->attempts;
    browser_end_task(browser, job);
    size_t recorded = 0;
    bool one_asset = true;
    for (size_t i = 0; i < sweep->n_done; i++) {
        recorded += attempts[i].after != 0;
        one_asset &= strcmp(attempts[i].asset, attempts[0].asset) == 0;
    }
    if (job->status == DQ_OK && recorded == 0)
        browser_say(browser, STYLE_BAD, "Nothing was validated (V asks for a source): %s",
                    attempts[0].error);
    if (recorded == 0)
        return;
    if (job->status == DQ_CANCELLED)
        browser_say(browser, STYLE_BOLD,
                    "Cancelled after %zu of %zu partitions; those are recorded.", sweep->n_done,
                    count_planned(sweep));
    if (browser->view->ops == &comparison_view)
        browser_pop(browser);
    struct subject verdict = {.view = &summary_view,
                              .asset = one_asset ? attempts[0].asset : NULL,
                              .attempts = attempts,
                              .n_attempts = sweep->n_done};
    if (count_planned(sweep) == 1)
        verdict = subject_of_attempt(attempts);
    browser_push(browser, &verdict);
    buffer_free(&browser->view->below->table.marks);
    browser->marked_run = 0;
    sources_forget(&browser->sources);
}

static void release_sweep(struct job *job)
{
    buffer_free(&((struct sweep *)job->data)->planned);
}

static void start_sweep(struct browser *browser, const struct sweep *asked)
{
    static const struct job_ops ops = {sizeof(struct sweep), JOB_WRITES, sweep_all, show_verdict,
                                       release_sweep};
    struct job *job = browser_new_task(browser, &ops);
    if (!job)
        return;
    struct sweep *sweep = job->data;
    *sweep = *asked;
    sweep->subjects = subjects_copy(&job->arena, asked->subjects, asked->n_subjects);
    browser_start_task(browser, job, "Re-validating",
                       sweep->subjects && arena_own_text(&job->arena, &sweep->source) &&
                           arena_own_text(&job->arena, &sweep->schema_path));
}

void start_revalidate(struct browser *browser)
{
    struct arena arena = {0};
    struct sweep sweep = {0};
    sweep.n_subjects = browser_selection(browser, &arena, &sweep.subjects);
    const struct subject *first = sweep.subjects;
    if (sweep.n_subjects == 1 && first->has_partition && !first->run)
        start_revalidate_with(browser);
    else if (sweep.n_subjects > 0)
        start_sweep(browser, &sweep);
    arena_free(&arena);
}

/* V looks up what to offer, then asks. */

enum { ASK_SOURCE, ASK_PARTITION, ASK_SCHEMA };

struct offer {
    struct subject subject;
    const char *source, *schema_path;
};

static void sweep_as_answered(struct browser *browser, const struct dialog *dialog)
{
    const char *source = dialog->questions[ASK_SOURCE].answer;
    const char *partition = dialog->questions[ASK_PARTITION].answer;
    const struct question *schema = &dialog->questions[ASK_SCHEMA];
    struct subject subject = {.asset = dialog->subjects->asset,
                              .has_partition = true,
                              .partition = *partition ? partition : NULL};
    start_sweep(
        browser,
        &(struct sweep){.subjects = &subject,
                        .n_subjects = 1,
                        .source = *source ? source : NULL,
                        .schema_path = *schema->answer && schema->changed ? schema->answer : NULL});
}

static dq_status find_offer(struct job *job, struct history *history, struct dq_error *err)
{
    struct offer *offer = job->data;
    struct subject *subject = &offer->subject;
    int64_t id = 0;
    if (subject->has_partition)
        DQ_TRY(history_newest_run(history, subject->asset, subject->partition, 0, &id, err));
    if (!id)
        DQ_TRY(history_newest_schema_run(history, subject->asset, &id, err));
    if (!id)
        return DQ_OK;
    struct run *run = NULL;
    DQ_TRY(history_load_run(history, id, HISTORY_RESULTS, &run, err));
    if (!subject->has_partition)
        subject->partition = run->partition;
    offer->source = replay_suggest_source(&job->arena, run, subject->partition);
    if (run->schema_path && access(run->schema_path, F_OK) == 0)
        offer->schema_path = run->schema_path;
    bool whole = offer->source && arena_own_text(&job->arena, &offer->schema_path) &&
                 arena_own_text(&job->arena, &subject->partition);
    run_free(run);
    return whole ? DQ_OK : dq_no_memory(err);
}

static void ask(struct job *job, struct browser *browser)
{
    struct offer *offer = job->data;
    if (!browser_end_task(browser, job))
        return;
    struct dialog form = {
        .questions = {[ASK_SOURCE] = {"Source: ", offer->source, .is_path = true},
                      [ASK_PARTITION] = {"Partition: ", offer->subject.partition, .is_path = false},
                      [ASK_SCHEMA] = {"Schema: ", offer->schema_path, .is_path = true}},
        .subjects = &offer->subject,
        .n_subjects = 1,
        .accepted = sweep_as_answered,
    };
    styled_printf(&form.heading, STYLE_BOLD, "Validate %s.", offer->subject.asset);
    styled_add(&form.heading, STYLE_DIM, " Tab completes a path; an empty one means as recorded.");
    dialog_start(browser, &form);
}

void start_revalidate_with(struct browser *browser)
{
    static const struct job_ops ops = {
        .size = sizeof(struct offer), .work = find_offer, .finish = ask};
    struct subject at = view_current_subject(browser->view);
    struct job *job = at.asset ? browser_new_task(browser, &ops) : NULL;
    if (job)
        browser_start_task(browser, job, "Looking up the source",
                           subject_copy(&job->arena, &at, &((struct offer *)job->data)->subject));
}
