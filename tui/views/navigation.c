/* The keys that lead from one screen to another. */
#include "tui/views/views.h"

void show_text(struct browser *browser, struct styled *text)
{
    browser_push(browser, &(struct subject){.view = &notes_view, .text = buffer_text(&text->text)});
    browser->failed |= styled_failed(text);
    styled_free(text);
}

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
        browser_push(browser, &(struct subject){.view = &schema_view,
                                                .asset = at.asset,
                                                .run = at.view == &partitions_view ? 0 : at.run});
}

void act_column(struct browser *browser)
{
    struct subject at = view_current_subject(browser->view);
    if (at.asset)
        browser_push(browser, &(struct subject){.view = &column_view,
                                                .asset = at.asset,
                                                .partition = at.partition,
                                                .run = at.run,
                                                .rule = at.rule,
                                                .column = at.column});
}

void act_step_in_time(struct browser *browser)
{
    struct table *table = &browser->view->table;
    size_t index = 0;
    if (table_current(table, &index))
        table_select(table, browser->key == PRESS_LEFT ? index + 1 : index - 1);
}
