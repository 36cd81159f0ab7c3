#include "tui/browser/source_states.h"

#include "engine/run/standing.h"
#include "tui/browser/state.h"

/* A state is kept for many times what it cost, so large sources are not hashed again and again. */
enum { LEAST_LIFE_MS = 5000, LIFE_PER_COST = 200 };

struct known_source {
    int64_t run, expires_ms;
    enum source_state state;
    bool is_known, lookup_changed, is_left_alone;
};

static struct known_source *find(const struct sources *sources, int64_t run)
{
    struct known_source *known = (struct known_source *)sources->known.data;
    for (size_t i = sources->known.size / sizeof *known; i-- > 0;) {
        if (known[i].run == run)
            return &known[i];
    }
    return NULL;
}

/* No key asked for this job. */
static bool stay_local(struct progress *progress, const char *host)
{
    (void)progress, (void)host;
    return false;
}

static dq_status check(struct job *job, struct history *history, struct dq_error *err)
{
    struct known_source *source = job->data;
    struct run *run = NULL;
    struct standing_cache cache = {0};
    struct input_list inputs = {0};
    DQ_TRY(history_load_run(history, source->run, HISTORY_HEADER, &run, err));
    dq_status rc = run_inputs(&cache, history, run, &job->progress, &inputs, err);
    /* The check ends at the first input that is on another machine or in DuckDB. Those before it
     * count. */
    if (rc == DQ_CANCELLED && !job->progress.cancel) {
        source->is_left_alone = true;
        inputs.count--;
        rc = DQ_OK;
    }
    for (size_t i = 0; rc == DQ_OK && i < inputs.count; i++) {
        const struct input *input = &inputs.items[i];
        if (input->is_lookup) {
            source->lookup_changed |= input_is_stale(input);
        } else if (i == 0 || input_is_stale(input)) {
            source->state = input->state;
            source->is_known =
                input->state != SOURCE_CHANGED || input->record.hash || !input->was_read;
        }
    }
    arena_free(&cache.arena);
    run_free(run);
    return rc;
}

static void remember(struct job *job, struct browser *browser)
{
    struct sources *sources = &browser->sources;
    struct known_source *source = job->data, *earlier = find(sources, source->run);
    int64_t cost = browser->now_ms - job->started_ms;
    source->is_known &= job->status == DQ_OK;
    source->expires_ms = browser->now_ms + DQ_MAX(LEAST_LIFE_MS, cost * LIFE_PER_COST);
    if (earlier)
        *earlier = *source;
    else
        buffer_append(&sources->known, source, sizeof *source);
    browser->failed |= sources->known.failed;
    sources->job = NULL;
}

/* The cursor's run is number 0, and those of the rows in sight follow. */
static int64_t run_in_sight(const struct view *view, size_t number)
{
    const struct table *table = &view->table;
    size_t position = number == 0 ? table->cursor : table->top + number - 1;
    if (position >= table->n_shown)
        return view_subject(view)->run;
    return view->ops->subject_at(view, table->shown[position]).run;
}

static void start_check(struct browser *browser, int64_t run)
{
    static const struct job_ops ops = {
        .size = sizeof(struct known_source), .work = check, .finish = remember};
    struct job *job = browser->sources.job = job_new(&ops);
    browser->failed |= !job;
    if (job) {
        ((struct known_source *)job->data)->run = run;
        job->progress.may_contact = stay_local;
        job_start(&browser->jobs, job, browser->now_ms);
    }
}

void sources_advance(struct browser *browser)
{
    struct sources *sources = &browser->sources;
    const struct view *view = browser->view;
    bool wanted = view->page && view->ops->shows_sources && !browser->task;
    int64_t next = 0;
    for (size_t i = 0; wanted && i <= view->table.rows_drawn; i++) {
        int64_t run = run_in_sight(view, i);
        if (sources->job && ((const struct known_source *)sources->job->data)->run == run)
            return;
        const struct known_source *source = find(sources, run);
        if (!next && (!source || source->expires_ms < browser->last_key_ms))
            next = run;
    }
    job_abandon(sources->job);
    sources->job = NULL;
    if (next)
        start_check(browser, next);
}

void source_state(const struct browser *browser, int64_t run, struct styled *out)
{
    static const struct {
        const char *word;
        unsigned style;
    } states[] = {
        [SOURCE_NONE] = {"none", STYLE_DIM},
        [SOURCE_UNCHANGED] = {"unchanged", STYLE_DIM},
        [SOURCE_CHANGED] = {"changed", STYLE_CHANGE | STYLE_BOLD},
        [SOURCE_UNREACHABLE] = {"unreachable", STYLE_DIM},
    };
    const struct known_source *source = find(&browser->sources, run);
    if (source && source->is_known && source->lookup_changed && source->state != SOURCE_CHANGED)
        styled_add(out, states[SOURCE_CHANGED].style, "lookup changed");
    else if (source && source->is_left_alone && source->state <= SOURCE_UNCHANGED)
        styled_add(out, STYLE_DIM, source->is_known ? "lookup not asked" : "not asked");
    else if (source && source->is_known)
        styled_add(out, states[source->state].style, states[source->state].word);
    else
        styled_add(out, STYLE_DIM, source ? "unknown" : text_sign(SIGN_ELLIPSIS));
}

void sources_forget(struct sources *sources)
{
    job_abandon(sources->job);
    buffer_free(&sources->known);
    sources->job = NULL;
}
