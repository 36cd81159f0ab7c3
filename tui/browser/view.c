#include "tui/browser/view.h"

#include <stdlib.h>

#include "db/late.h"
#include "tui/browser/state.h"

struct page_load {
    struct view *view; /* not for the job's thread */
    struct page *page;
};

static void page_free(struct page *page)
{
    if (!page)
        return;
    if (page->data && page->ops->release)
        page->ops->release(page->data);
    run_free(page->run);
    row_free(&page->facts.pairs);
    arena_free(&page->arena);
    free(page);
}

static struct page *page_new(const struct view *view)
{
    struct page *page = calloc(1, sizeof *page);
    if (!page)
        return NULL;
    page->ops = view->ops;
    page->data = arena_alloc(&page->arena, 1, view->ops->size);
    if (page->data && subject_copy(&page->arena, view_subject(view), &page->subject))
        return page;
    page_free(page);
    return NULL;
}

static dq_status load_page(struct job *job, struct history *history, struct dq_error *err)
{
    struct page *page = ((struct page_load *)job->data)->page;
    page->progress = &job->progress;
    DQ_TRY(page->ops->load(page, history, err));
    page->expires = history ? history_next_deadline(history) : INT64_MAX;
    return DQ_OK;
}

void view_update_rows(struct view *view)
{
    struct table_source rows =
        view->ops->rows ? view->ops->rows(view) : facts_source(&view->page->facts);
    table_set_source(&view->table, &rows);
    view->browser->failed |= view->table.failed;
}

static void show_page(struct job *job, struct browser *browser)
{
    struct page_load *load = job->data;
    struct view *view = load->view;
    (void)browser;
    view->loading = NULL;
    view->error = job->status == DQ_OK ? (struct dq_error){""} : job->error;
    if (job->status != DQ_OK)
        return;
    struct page *earlier = view->page;
    view->page = load->page;
    load->page = earlier;
    view_update_rows(view);
    if (!earlier) {
        table_select(&view->table, view->page->first_row);
        view->table.column = view->page->first_column;
    }
    view_describe_pane(view);
}

static void release_page(struct job *job)
{
    page_free(((struct page_load *)job->data)->page);
}

void view_refresh(struct view *view)
{
    static const struct job_ops ops[] = {
        {sizeof(struct page_load), JOB_READS, load_page, show_page, release_page},
        {sizeof(struct page_load), JOB_OFFLINE, load_page, show_page, release_page},
    };
    if (view->page && view->page->expires <= browser_now(view->browser)) {
        view->page->expires = INT64_MAX;
        view->stale = true;
    }
    if (!view->stale || view->loading || (view->page && view->ops->is_fixed))
        return;
    struct browser *browser = view->browser;
    struct job *job = job_new(&ops[view->ops->is_offline]);
    struct page *page = job ? page_new(view) : NULL;
    if (!page) {
        job_free(job);
        browser->failed = true;
        return;
    }
    *(struct page_load *)job->data = (struct page_load){view, page};
    view->stale = false;
    view->loading = job;
    job_start(&browser->jobs, job, browser->now_ms);
}

struct view *view_new(struct browser *browser, const struct subject *subject)
{
    struct view *view = malloc(sizeof *view);
    if (!view)
        return NULL;
    *view = (struct view){.ops = subject->view, .browser = browser, .stale = true};
    if (subject_copy(&view->arena, subject, &view->subject))
        return view;
    view_free(view);
    return NULL;
}

static void pane_free(struct pane *pane)
{
    arena_free(&pane->arena);
    styled_free(&pane->title);
    styled_free(&pane->intro);
    row_free(&pane->facts.pairs);
    *pane = (struct pane){0};
}

void view_free(struct view *view)
{
    if (!view)
        return;
    job_abandon(view->loading);
    page_free(view->page);
    pane_free(&view->pane);
    table_free(&view->table);
    table_free(&view->pane_table);
    arena_free(&view->arena);
    free(view);
}

void view_describe_pane(struct view *view)
{
    struct pane *pane = &view->pane;
    size_t index = 0;
    bool has_row = view->ops->pane && table_current(&view->table, &index);
    if (!has_row || view->pane_identity != view->table.cursor_identity)
        table_free(&view->pane_table);
    view->pane_identity = view->table.cursor_identity;
    pane_free(pane);
    if (has_row)
        view->ops->pane(view, index, pane);
    struct table_source rows = pane->rows.describe ? pane->rows : facts_source(&pane->facts);
    bool has_grown = rows.n_rows > view->pane_table.source.n_rows;
    table_set_source(&view->pane_table, &rows);
    /* What is worst or newest comes first, and must not arrive out of sight. */
    if (!view->pane_focused)
        table_move_to(&view->pane_table, 0);
    if (has_grown)
        view->pane_table.top = 0;
    view->pane_focused &= rows.n_rows > 0;
    view->browser->failed |= pane->failed;
}

struct table *view_focus(struct view *view)
{
    return view->pane_focused ? &view->pane_table : &view->table;
}

size_t view_cursor(const struct view *view)
{
    size_t index = 0;
    table_current(&view->table, &index);
    return index;
}

const struct subject *view_subject(const struct view *view)
{
    return view->page ? &view->page->subject : &view->subject;
}

static struct subject own_subject(const struct view *view)
{
    struct subject subject = *view_subject(view);
    subject.view = NULL;
    return subject;
}

struct subject view_subject_at(struct view *view, size_t index)
{
    if (view->pane_focused && view->pane.rows.describe && view->ops->pane_subject_at)
        return view->ops->pane_subject_at(view, index);
    if (!view->ops->subject_at)
        return own_subject(view);
    return view->ops->subject_at(view, view->pane_focused ? view_cursor(view) : index);
}

struct subject view_current_subject(struct view *view)
{
    size_t index = 0;
    return table_current(view_focus(view), &index) ? view_subject_at(view, index)
                                                   : own_subject(view);
}
