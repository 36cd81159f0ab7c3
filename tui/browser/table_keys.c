/* The actions that end at once: opening a row, searching, marking and copying. */
#include "tui/browser/keymap.h"
#include "tui/browser/state.h"

/* What terminals take in one OSC 52 sequence, after base 64. */
enum { CLIPBOARD_LIMIT = 74000 };

void act_open(struct browser *browser)
{
    struct subject subject = view_current_subject(browser->view);
    if (subject.view)
        browser_push(browser, &subject);
    else if (subject.has_partition && !subject.run)
        browser_say(browser, STYLE_BOLD, "%s has never run; V validates it.",
                    label_text(subject.partition));
    else if (browser->view->page)
        browser_say(browser, STYLE_BOLD, "There is nothing more to open here.");
}

void act_switch_pane(struct browser *browser)
{
    struct view *view = browser->view;
    view->pane_focused = !view->pane_focused && view->pane_table.source.n_rows > 0;
}

void act_mark(struct browser *browser)
{
    struct table *table = view_focus(browser->view);
    size_t index = 0;
    if (!table_current(table, &index))
        return;
    table_toggle_mark(table, index);
    int64_t run = view_subject_at(browser->view, index).run;
    if (table_is_marked(table, index))
        browser->marked_run = run;
    else if (browser->marked_run == run)
        browser->marked_run = 0;
    table_move(table, 1);
}

static void find(struct browser *browser, int step)
{
    struct table *table = view_focus(browser->view);
    if (!table->search[0])
        browser_say(browser, STYLE_BOLD, "/ starts a search.");
    else if (!table_find(table, step, step))
        browser_say(browser, STYLE_BOLD, "No row holds '%s'.", table->search);
}

void act_find_next(struct browser *browser)
{
    find(browser, 1);
}

void act_find_previous(struct browser *browser)
{
    find(browser, -1);
}

static void search_typed(struct browser *browser, const char *text)
{
    struct table *table = view_focus(browser->view);
    bool hopeless = browser->search_fruitless && strstr(text, table->search);
    table_move_to(table, browser->search_start);
    table_set_search(table, text);
    browser->search_fruitless = *text && (hopeless || !table_find(table, 0, 1));
    if (browser->search_fruitless)
        browser_say(browser, STYLE_BOLD, "No row holds '%s'.", text);
}

static void search_cancelled(struct browser *browser)
{
    search_typed(browser, "");
}

void act_search(struct browser *browser)
{
    browser->search_fruitless = false;
    browser->search_start = view_focus(browser->view)->cursor;
    dialog_start(browser, &(struct dialog){.questions = {{.label = "Search: "}},
                                           .edited = search_typed,
                                           .cancelled = search_cancelled});
}

static void filter_typed(struct browser *browser, const char *text)
{
    table_filter(view_focus(browser->view), text);
}

static void filter_cancelled(struct browser *browser)
{
    filter_typed(browser, "");
}

void act_filter(struct browser *browser)
{
    const char *filter = view_focus(browser->view)->filter;
    dialog_start(browser, &(struct dialog){.questions = {{.label = "Filter: ", .answer = filter}},
                                           .edited = filter_typed,
                                           .cancelled = filter_cancelled});
}

void copy_to_clipboard(struct browser *browser, struct buffer *text, const char *what)
{
    browser->failed |= text->failed;
    buffer_free(&browser->clipboard);
    if (text->size == 0 || text->size > CLIPBOARD_LIMIT) {
        browser_say(browser, STYLE_BOLD, "The %s is %s to copy.", what,
                    text->size ? "too long" : "empty: there is nothing");
        buffer_free(text);
        return;
    }
    browser->clipboard = *text;
    browser_say(browser, STYLE_GOOD, "Sent the %s to the terminal's clipboard.", what);
}

void act_copy(struct browser *browser)
{
    struct table *table = view_focus(browser->view);
    struct buffer text = {0};
    size_t index = 0;
    const struct row *row = table_current(table, &index) ? table_row(table, index) : NULL;
    for (size_t i = 0; row && i < row_size(row); i++) {
        struct bytes cell = row_span(row, i).text;
        if (table->source.columns[i].flags & COLUMN_GRAPHIC)
            continue;
        buffer_puts(&text, text.size > 0 ? "\t" : "");
        buffer_append(&text, cell.data, cell.size);
    }
    copy_to_clipboard(browser, &text, "row");
}
