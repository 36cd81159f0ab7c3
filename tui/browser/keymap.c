#include "tui/browser/keymap.h"

#include "tui/browser/state.h"

static struct table *focus(struct browser *browser)
{
    return view_focus(browser->view);
}

static void move_pages(struct browser *browser, int halves)
{
    struct table *table = focus(browser);
    long rows = (long)DQ_MAX(table->lines_drawn / 2, 1) * halves;
    size_t cursor = table->cursor;
    table_move(table, rows);
    /* The page turns with the cursor; drawing keeps it within the rows. */
    table->top = table->top + table->cursor > cursor ? table->top + table->cursor - cursor : 0;
}

static void down(struct browser *browser)
{
    table_move(focus(browser), 1);
}

static void up(struct browser *browser)
{
    table_move(focus(browser), -1);
}

static void left(struct browser *browser)
{
    table_move_sideways(focus(browser), -1);
}

void act_right(struct browser *browser)
{
    table_move_sideways(focus(browser), 1);
}

static void page_down(struct browser *browser)
{
    move_pages(browser, 2);
}

static void page_up(struct browser *browser)
{
    move_pages(browser, -2);
}

static void half_down(struct browser *browser)
{
    move_pages(browser, 1);
}

static void half_up(struct browser *browser)
{
    move_pages(browser, -1);
}

static void first(struct browser *browser)
{
    table_move_to(focus(browser), 0);
}

static void last(struct browser *browser)
{
    table_move_to(focus(browser), SIZE_MAX);
}

static void order(struct browser *browser)
{
    table_order_next(focus(browser));
}

static void reverse_order(struct browser *browser)
{
    table_order_reverse(focus(browser));
}

static void show_list(struct browser *browser)
{
    browser_show_list(browser, browser->key - '1');
}

static void quit(struct browser *browser)
{
    browser->quit = true;
}

static void go_back(struct browser *browser)
{
    if (browser->view->below)
        browser_pop(browser);
    else if (browser->task)
        browser_say(browser, STYLE_BOLD, "%s is under way: Esc cancels it, Q quits anyway.",
                    browser->task_name);
    else
        quit(browser);
}

/* Undoes one thing, the most fleeting first. */
static void escape(struct browser *browser)
{
    struct table *table = focus(browser);
    if (browser->task) {
        browser->task->progress.cancel = true;
    } else if (table->search[0]) {
        table->search[0] = '\0';
    } else if (table->filter[0]) {
        table_filter(table, "");
    } else if (table_count_marks(table) > 0) {
        buffer_free(&table->marks);
        browser->marked_run = 0;
    } else if (browser->view->pane_focused) {
        browser->view->pane_focused = false;
    } else if (browser->view->below) {
        browser_pop(browser);
    } else {
        browser->marked_run = 0;
    }
}

static void interrupt(struct browser *browser)
{
    if (browser->task && !browser->task->progress.cancel)
        escape(browser);
    else
        quit(browser);
}

static void help(struct browser *browser)
{
    if (browser->view->ops == browser->setup->help)
        browser_pop(browser);
    else
        browser_push(browser,
                     &(struct subject){.view = browser->setup->help, .about = browser->view->ops});
}

static void reload(struct browser *browser)
{
    browser_mark_stale(browser);
    sources_forget(&browser->sources);
}

static void repaint(struct browser *browser)
{
    browser->repaint = true;
}

static void suspend(struct browser *browser)
{
    browser->suspend = true;
}

static const struct binding moving_keys[] = {
    {{'j', PRESS_DOWN}, down, "down", NULL},
    {{'k', PRESS_UP}, up, "up", NULL},
    {{'h', PRESS_LEFT}, left, "left", NULL},
    {{'l', PRESS_RIGHT}, act_right, "right", NULL},
    {{PRESS_PAGE_DOWN, CONTROL('F')}, page_down, "a page down", NULL},
    {{PRESS_PAGE_UP, CONTROL('B')}, page_up, "a page up", NULL},
    {{CONTROL('D')}, half_down, "half a page down", NULL},
    {{CONTROL('U')}, half_up, "half a page up", NULL},
    {{'g', PRESS_HOME}, first, "the first row", NULL},
    {{'G', PRESS_END}, last, "the last row", NULL},
    {{PRESS_TAB}, act_switch_pane, "between the table and the pane below it", NULL},
    {.run = NULL},
};

static const struct binding table_keys[] = {
    {{'/'}, act_search, "search; case counts only if you type a capital", "search"},
    {{'n'}, act_find_next, "the next match", NULL},
    {{'N'}, act_find_previous, "the previous match", NULL},
    {{'&'}, act_filter, "show only the rows that match", "filter"},
    {{'o'}, order, "order by the next column, or by the cursor's cell", "order"},
    {{'O'}, reverse_order, "reverse the order", NULL},
    {{'y'}, act_copy, "copy the row, if the terminal allows it", NULL},
    {.run = NULL},
};

static const struct binding browser_keys[] = {
    {{'1', '2', '3', '4'}, show_list, "assets, runs, schemas, failing rules", NULL},
    {{PRESS_ESCAPE}, escape, "cancel work; clear the search, filter or marks; go back", NULL},
    {{'q'}, go_back, "go back; on a list, quit", NULL},
    {{'Q'}, quit, "quit", NULL},
    {{CONTROL('C')}, interrupt, "cancel work, else quit", NULL},
    {{'?', PRESS_F1}, help, "this help", NULL},
    {{'R'}, reload, "reload, and check the sources again", NULL},
    {{CONTROL('L')}, repaint, "redraw", NULL},
    {{CONTROL('Z')}, suspend, "suspend", NULL},
    {.run = NULL},
};

const struct key_group common_keys[] = {
    {"Every table", table_keys}, {"Moving", moving_keys}, {"Everywhere", browser_keys}, {0}};

static const struct binding *find_among(const struct binding *bindings, int key)
{
    for (; bindings && bindings->run; bindings++) {
        for (size_t i = 0; i < DQ_COUNT(bindings->keys); i++) {
            if (bindings->keys[i] == key)
                return bindings;
        }
    }
    return NULL;
}

void act_start(struct browser *browser)
{
    find_among(browser->setup->actions, browser->key)->run(browser);
}

const struct binding *keymap_find(const struct view_ops *view, int key)
{
    const struct binding *binding = find_among(view->keys, key);
    for (const struct key_group *group = common_keys; !binding && group->name; group++)
        binding = find_among(group->keys, key);
    return binding;
}
