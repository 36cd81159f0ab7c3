/* The keys v and V: validating partitions again, and opening the verdict. */
#include <inttypes.h>
#include <unistd.h>

#include "engine/run/quarantine.h"
#include "engine/run/validate.h"
#include "tui/actions/actions.h"
#include "tui/browser/keymap.h"
#include "tui/browser/state.h"

struct sweep {
    struct subject *subjects;
    size_t n_subjects;
    const char *source, *schema_path; /* from V; NULL: as recorded */
    struct buffer planned;            /* of struct attempt */
    size_t n_done;
};

static struct attempt *attempts_of(const struct sweep *sweep)
{
    return (struct attempt *)sweep->planned.data;
}

static size_t count_planned(const struct sweep *sweep)
{
    return sweep->planned.size / sizeof(struct attempt);
}

/* Only the first `earlier` attempts can be the same: one subject names a partition once. */
static void plan(struct sweep *sweep, size_t earlier, struct attempt attempt)
{
    for (size_t i = 0; i < earlier; i++) {
        const struct attempt *other = &attempts_of(sweep)[i];
        if (text_equal(other->partition, attempt.partition) &&
            strcmp(other->asset, attempt.asset) == 0)
            return;
    }
    buffer_append(&sweep->planned, &attempt, sizeof attempt);
}

/* An incident stands for its partitions; an asset for those that fail, else for its last. */
static dq_status plan_subject(struct job *job, struct history *history,
                              const struct subject *subject, struct dq_error *err)
{
    struct sweep *sweep = job->data;
    const char *only = subject->partition;
    struct label_list labels = {&only, 1};
    if (subject->incident)
        DQ_TRY(history_incident_partitions(history, &job->arena, subject->incident, &labels, err));
    else if (!subject->has_partition)
        DQ_TRY(history_failing_partitions(history, &job->arena, subject->asset, &labels, err));
    if (labels.count == 0 && !subject->has_partition) {
        struct partition_list last;
        DQ_TRY(history_partitions(history, &job->arena, subject->asset, 1, &last, err));
        only = last.count > 0 ? last.items[last.count - 1].label : NULL;
    }
    if (labels.count == 0)
        labels = (struct label_list){&only, 1};
    size_t earlier = count_planned(sweep);
    for (size_t i = 0; i < labels.count; i++)
        plan(sweep, earlier,
             (struct attempt){.asset = subject->asset, .partition = labels.items[i]});
    return buffer_status(&sweep->planned, err);
}

/* On a copy of the history, far from the data, v must not bury the verdicts under errors. */
static dq_status check_reachable(struct history *history, const struct attempt *attempt,
                                 struct dq_error *err)
{
    int64_t id = 0;
    DQ_TRY(history_newest_run(history, attempt->asset, attempt->partition, 0, &id, err));
    if (!id)
        return dq_fail(err, "%s has never run; V asks for its data",
                       label_text(attempt->partition));
    struct run *run = NULL;
    DQ_TRY(history_load_run(history, id, HISTORY_RESULTS, &run, err));
    struct source_request source = {0};
    dq_status rc = location_of_record(&run->arena, &run->source, &source.location, err);
    if (rc == DQ_OK && source.location.n_paths == 0) {
        rc = dq_fail(err, "run %" PRId64 " has no source to read again; V asks for one", id);
    } else if (rc == DQ_OK && !quarantine_path(run) && (rc = source_reach(&source, err)) != DQ_OK) {
        dq_error_prefix(err, "the source is out of reach, and V asks for another");
    }
    run_free(run);
    return rc;
}

/* A partition that cannot run keeps its error, and the others go on. */
static dq_status try_one(struct job *job, struct history *history, struct attempt *attempt,
                         struct dq_error *err)
{
    const struct sweep *sweep = job->data;
    struct revalidate_request request = {.asset = attempt->asset,
                                         .partition = attempt->partition,
                                         .source = sweep->source,
                                         .schema_path = sweep->schema_path,
                                         .execute = {.progress = &job->progress}};
    struct run *run = NULL;
    DQ_TRY(progress_check(&job->progress, err));
    dq_status rc = sweep->source ? DQ_OK : check_reachable(history, attempt, err);
    if (rc == DQ_OK)
        rc = revalidate(history, &request, &run, &attempt->before, err);
    attempt->after = run ? run->id : 0;
    run_free(run);
    if (rc == DQ_OK || rc == DQ_CANCELLED)
        return rc;
    attempt->error = arena_strdup(&job->arena, err->message);
    return attempt->error ? DQ_OK : dq_no_memory(err);
}

static dq_status sweep_all(struct job *job, struct history *history, struct dq_error *err)
{
    struct sweep *sweep = job->data;
    for (size_t i = 0; i < sweep->n_subjects; i++)
        DQ_TRY(plan_subject(job, history, &sweep->subjects[i], err));
    job->steps = (int64_t)count_planned(sweep);
    for (; sweep->n_done < count_planned(sweep); sweep->n_done++) {
        job->rows_before_step += atomic_exchange(&job->progress.rows, 0);
        job->progress.done = job->progress.total = 0;
        job->step = (int64_t)sweep->n_done;
        DQ_TRY(try_one(job, history, &attempts_of(sweep)[sweep->n_done], err));
    }
    return DQ_OK;
}

static void show_verdict(struct job *job, struct browser *browser)
{
    const struct sweep *sweep = job->data;
    const struct attempt *attempts = attempts_of(sweep);
    browser_end_task(browser, job);
    size_t recorded = 0;
    bool one_asset = true;
    for (size_t i = 0; i < sweep->n_done; i++) {
        recorded += attempts[i].after != 0;
        one_asset &= strcmp(attempts[i].asset, attempts[0].asset) == 0;
    }
    if (job->status == DQ_OK && recorded == 0)
        browser_say(browser, STYLE_BAD, "Nothing was validated: %s", attempts[0].error);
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

/* The run's one path, with the label of `partition` in place of the run's own. */
static const char *suggest_source(struct arena *arena, const struct run *run, const char *partition)
{
    const json_t *paths = run->source.paths;
    const char *path = json_array_size(paths) == 1 ? dq_json_text(json_array_get(paths, 0)) : "";
    const char *label = run->partition && partition ? strstr(path, run->partition) : NULL;
    if (!label)
        return arena_strdup(arena, path);
    return arena_printf(arena, "%.*s%s%s", (int)(label - path), path, partition,
                        label + strlen(run->partition));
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
    offer->source = suggest_source(&job->arena, run, subject->partition);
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
