/* A screen is one `struct view_ops`: a query, the cells of its table, and its own keys.
 *
 *     breadcrumb                      status
 *     banner
 *     table
 *     - pane, which follows the table's cursor -
 */
#pragma once

#include "engine/io/parallel.h"
#include "tui/browser/subject.h"
#include "tui/widgets/facts.h"
#include "tui/widgets/press.h"

struct browser;
struct view;

/* Help and the footer are built from these. A table of them ends with one that has no `run`. */
struct binding {
    int keys[4];
    void (*run)(struct browser *browser);
    const char *help;
    const char *footer; /* a word or two, if the footer should show it */
};

/* All that a screen shows. It is loaded on a job's thread. */
struct page {
    const struct view_ops *ops;
    struct arena arena;
    struct progress *progress; /* while it loads: a long `load` heeds its `cancel` */
    struct subject subject;    /* `load` may fill in what was left open */
    void *data;                /* the view's own, of `view_ops.size` zeroed bytes */
    struct run *run;           /* optional; freed with the page */
    struct facts facts;        /* the table of a screen without `rows` */
    size_t first_row;          /* where the cursor starts */
    size_t first_column;
    int64_t expires; /* when something that it shows becomes late, in seconds since 1970 */
};

/* Described anew for every drawing. */
struct pane {
    struct arena arena;
    struct styled title, intro;
    struct table_source rows; /* if it is left zeroed, `facts` are shown */
    struct facts facts;
    /* Optional. It is drawn below the rows, in the room that they leave. */
    void (*picture)(const struct view *view, struct area room, struct styled *out);
    bool failed; /* memory ran out */
};

struct view {
    const struct view_ops *ops;
    struct browser *browser;
    struct view *below; /* on the stack */
    struct arena arena;
    struct subject subject;

    struct page *page; /* NULL until it has loaded */
    struct job *loading;
    bool stale;
    struct dq_error error; /* of the last load */

    struct table table, pane_table;
    struct pane pane;
    uint64_t pane_identity; /* of the row that the pane describes */
    bool pane_focused;
    unsigned mode; /* what a key of its own has switched it to; it outlasts the page */
};

/* Only `load` does I/O. The others are optional, and are called only once there is a page. */
struct view_ops {
    const char *name;  /* in help and on its tab */
    const char *crumb; /* after its subject in the breadcrumb */
    const char *legend;
    const struct binding *keys; /* searched before those of every screen */

    size_t size;
    dq_status (*load)(struct page *page, struct history *history, struct dq_error *err);
    void (*release)(void *data); /* what `load` holds outside the page's arena */
    bool is_fixed;               /* no later run changes it, so it is loaded once */
    bool is_offline;             /* `load` needs no history */
    bool shows_sources;          /* it asks source_state about its rows' runs */

    /* Before each drawing, for a page that goes on filling in: it may start a job of its own. */
    void (*advance)(struct view *view);

    void (*status)(const struct view *view, struct styled *out);
    void (*banner)(const struct view *view, struct area room, struct styled *out);
    struct table_source (*rows)(const struct view *view);
    void (*pane)(const struct view *view, size_t index, struct pane *pane);
    int banner_percent; /* of the lines, that the banner may take; 0: 40 */
    int pane_percent;   /* of the lines below the banner, that a long table leaves to the pane */

    /* What a row stands for, and as its `view` what Enter opens. */
    struct subject (*subject_at)(const struct view *view, size_t index);
    struct subject (*pane_subject_at)(const struct view *view, size_t index);
};

/* NULL if memory runs out. */
struct view *view_new(struct browser *browser, const struct subject *subject);
void view_free(struct view *view);

/* Starts a load if the page is stale and none is under way. */
void view_refresh(struct view *view);

/* After the rows of its page have changed. */
void view_update_rows(struct view *view);

void view_describe_pane(struct view *view);

static inline const void *view_data(const struct view *view)
{
    return view->page->data;
}

/* The table that has the keys. */
struct table *view_focus(struct view *view);

/* The index under the main table's cursor, for hooks that are only called when there is one. */
size_t view_cursor(const struct view *view);

const struct subject *view_subject(const struct view *view);

/* Of a row of the focused table; where rows stand for nothing, the screen's own, with no `view`. */
struct subject view_subject_at(struct view *view, size_t index);
struct subject view_current_subject(struct view *view);
