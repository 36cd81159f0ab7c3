/* The keys that lead from one screen to another. */
#include "tui/views/views.h"

void open_run_view(struct browser *browser, const struct view_ops *view)
{
    struct subject at = view_current_subject(browser->view);
    if (!at.run) {
        browser_say(browser, STYLE_BOLD, "There is no run under the cursor.");
        return;
    }
    browser_push(browser, &(struct subject){.view = view,
                                            .asset = at.asset,
                                            .has_partition = at.has_partition,
                                            .partition = at.partition,
                                            .run = at.run});
}

void act_compare(struct browser *browser)
{
    const struct view *from = browser->view;
    open_run_view(browser, &comparison_view);
    struct subject *subject = &browser->view->subject;
    if (browser->view != from && browser->marked_run != subject->run)
        subject->run_before = browser->marked_run;
}

void act_attempts(struct browser *browser)
{
    struct subject at = view_current_subject(browser->view);
    if (at.asset)
        browser_push(browser, &(struct subject){.view = &runs_view,
                                                .asset = at.asset,
                                                .has_partition = at.has_partition,
                                                .partition = at.partition});
}

void act_trends(struct browser *browser)
{
    struct subject at = view_current_subject(browser->view);
    if (at.asset)
        browser_push(browser, &(struct subject){.view = &trends_view, .asset = at.asset});
}

void act_schema(struct browser *browser)
{
    struct subject at = view_current_subject(browser->view);
    if (at.asset)
        browser_push(browser,
                     &(struct subject){.view = &schema_view, .asset = at.asset, .run = at.run});
}
