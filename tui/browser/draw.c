/* The frame around every screen: breadcrumb, banner, table, pane, status line and footer. */
#include <inttypes.h>

#include "tui/browser/keymap.h"
#include "tui/browser/state.h"

enum {
    ROOMY_HEIGHT = 16, /* below it, blank lines and the banner go, and the pane gives way */
    LEAST_PANE_LINES = 5,
    BANNER_PERCENT = 40,
    MESSAGE_LINES = 3,
    PROGRESS_BAR_WIDTH = 16,
    SLOW_LOAD_MS = 1000,
};

static int width_of(const struct styled *text)
{
    return (int)text_width(span_of(text).text);
}

static void add_crumb(struct styled *out, const char *text)
{
    if (!text)
        return;
    styled_printf(out, STYLE_DIM, " %s ", text_sign(SIGN_CRUMB));
    styled_add(out, STYLE_BOLD, text);
}

static void write_breadcrumb(const struct browser *browser, struct styled *out)
{
    const struct view *view = browser->view;
    const struct subject *subject = view_subject(view);
    const char *slash = strrchr(browser->jobs.history_path, '/');
    styled_add(out, STYLE_BOLD, slash ? slash + 1 : browser->jobs.history_path);
    add_crumb(out, subject->asset);
    add_crumb(out, subject->partition);
    if (subject->run)
        add_crumb(out, "");
    if (subject->run && subject->run_before)
        styled_printf(out, STYLE_BOLD, "run %" PRId64 " %s ", subject->run_before,
                      text_sign(SIGN_ARROW));
    if (subject->run)
        styled_printf(out, STYLE_BOLD, "run %" PRId64, subject->run);
    add_crumb(out, subject->column);
    if (view->below)
        add_crumb(out, view->ops->crumb);
}

static void write_tabs(const struct browser *browser, struct styled *out)
{
    for (size_t i = 0; i < LIST_COUNT; i++) {
        const char *name = browser->lists[i]->ops->name;
        if (browser->lists[i] == browser->view) {
            styled_printf(out, STYLE_REVERSE | STYLE_BOLD, " %zu %s ", i + 1, name);
        } else {
            styled_printf(out, STYLE_ACCENT | STYLE_BOLD, " %zu", i + 1);
            styled_printf(out, STYLE_PLAIN, " %s ", name);
        }
    }
}

static void draw_header(struct browser *browser)
{
    struct canvas *canvas = &browser->canvas;
    const struct view *view = browser->view;
    struct styled crumbs = {0}, right = {0};
    write_breadcrumb(browser, &crumbs);
    if (!view->below)
        write_tabs(browser, &right);
    else if (view->page && view->ops->status)
        view->ops->status(view, &right);

    int room = canvas->width - 2, x = 1;
    if (width_of(&right) + 16 <= room) {
        room -= width_of(&right) + 2;
        canvas_styled(canvas, room + 3, 0, canvas->width, &right);
    }
    /* The end of a long breadcrumb says where one is. */
    struct span shown = span_of(&crumbs);
    if (width_of(&crumbs) > room && room > 1) {
        shown = span_last(shown, room - 1);
        x += canvas_text(canvas, x, 0, 1, STYLE_DIM, text_sign(SIGN_ELLIPSIS));
    }
    canvas_span(canvas, x, 0, room + 1 - x, shown);
    canvas->failed |= styled_failed(&crumbs);
    styled_free(&crumbs);
    styled_free(&right);
}

static struct area below(struct area area, int lines)
{
    lines = DQ_MIN(lines, area.height);
    return (struct area){area.x, area.y + lines, area.width, area.height - lines};
}

/* The first `lines` lines, inside the margins. */
static struct area text_area(struct area area, int lines)
{
    return (struct area){area.x + 1, area.y, area.width - 2, DQ_MIN(lines, area.height)};
}

static void draw_picture(struct view *view, struct canvas *canvas, struct area area)
{
    struct styled picture = {0};
    if (view->pane_table.source.n_rows > 0)
        area = below(area, table_height(&view->pane_table, area.width, area.height) + 1);
    area = text_area(area, area.height);
    view->pane.picture(view, area, &picture);
    canvas_paragraphs(canvas, area, &picture);
    styled_free(&picture);
}

static void draw_pane(struct view *view, struct canvas *canvas, struct area area)
{
    const struct pane *pane = &view->pane;
    unsigned style = view->pane_focused ? STYLE_ACCENT : STYLE_DIM;
    struct styled rule = {0};
    styled_repeat(&rule, style, text_sign(SIGN_LINE), DQ_MAX(area.width - 2, 0));
    canvas_styled(canvas, 1, area.y, area.width - 2, &rule);
    styled_free(&rule);
    canvas_text(canvas, 2, area.y, 1, STYLE_PLAIN, " ");
    int end = 3 + canvas_styled(canvas, 3, area.y, area.width - 6, &pane->title);
    canvas_text(canvas, end, area.y, 1, STYLE_PLAIN, " ");

    int title_y = area.y;
    area = below(area, 1);
    int wanted =
        view->pane_table.source.n_rows ? table_height(&view->pane_table, area.width, 3) : 0;
    area =
        below(area, canvas_paragraphs(canvas, text_area(area, area.height - wanted), &pane->intro));
    table_draw(&view->pane_table, canvas, area, view->pane_focused ? TABLE_FOCUSED : TABLE_IDLE);

    if (pane->picture)
        draw_picture(view, canvas, area);

    const struct table *table = &view->pane_table;
    if (!view->pane_focused && table->rows_drawn < table->n_shown && end + 16 < area.width)
        canvas_text(canvas, area.width - 16, title_y, 14, STYLE_DIM, " Tab for more ");
}

static void draw_tables(struct view *view, struct canvas *canvas, struct area area, bool roomy)
{
    view_describe_pane(view);
    struct area table = area;
    int most = roomy ? area.height - area.height * view->ops->pane_percent / 100
                     : DQ_MAX(area.height - LEAST_PANE_LINES, 1);
    int lines = table_height(&view->table, area.width, most + 1);
    bool has_pane =
        view->pane.title.text.size > 0 && (roomy || view->pane_focused || lines <= most);
    if (has_pane)
        table.height = DQ_MIN(DQ_MIN(lines, most), area.height);
    table_draw(&view->table, canvas, table, view->pane_focused ? TABLE_FOLLOWED : TABLE_FOCUSED);
    area = below(area, table.height + roomy);
    if (has_pane && area.height > 1)
        draw_pane(view, canvas, area);
}

static void draw_body(struct browser *browser, struct area area, bool roomy)
{
    struct view *view = browser->view;
    struct styled text = {0};
    struct area room = text_area(area, area.height);
    if (!view->page) {
        bool failed = view->error.message[0];
        styled_add(&text, failed ? STYLE_BOLD : STYLE_DIM,
                   failed ? view->error.message : "Loading");
        styled_add(&text, STYLE_DIM, failed ? "" : text_sign(SIGN_ELLIPSIS));
    } else if (view->ops->banner && (roomy || view->table.source.n_rows == 0)) {
        int percent = view->ops->banner_percent ? view->ops->banner_percent : BANNER_PERCENT;
        room.height = view->table.source.n_rows > 0 ? area.height * percent / 100 : area.height;
        view->ops->banner(view, room, &text);
    }
    int lines = canvas_paragraphs(&browser->canvas, room, &text);
    styled_free(&text);
    if (view->page)
        draw_tables(view, &browser->canvas, below(area, lines + (lines > 0)), roomy);
}

static void write_progress(const struct browser *browser, struct styled *out)
{
    const struct job *task = browser->task;
    int64_t part = task->progress.part, parts = task->progress.parts, rows = task->progress.rows;
    int64_t elapsed = browser->now_ms - task->started_ms;
    styled_add(out, STYLE_BOLD, task->progress.cancel ? "Cancelling" : browser->task_name);
    if (parts > 1)
        styled_printf(out, STYLE_BOLD, " %" PRId64 "/%" PRId64, part + 1, parts);
    struct buffer bar = {0};
    text_bar(&bar, progress_share(&task->progress), PROGRESS_BAR_WIDTH);
    styled_add(out, STYLE_DIM, " [");
    styled_fixed(out, STYLE_ACCENT, buffer_text(&bar), PROGRESS_BAR_WIDTH);
    styled_add(out, STYLE_DIM, "] ");
    buffer_free(&bar);
    styled_printf(out, STYLE_DIM, "%" PRId64 "s  ", elapsed / 1000);
    if (rows > 0 && elapsed > 0)
        styled_printf(out, STYLE_PLAIN, "%s, %s/s", text_counted(rows, "row").text,
                      text_count(rows * 1000 / elapsed).text);
}

/* What is in force and would otherwise be forgotten. */
static void write_modes(const struct browser *browser, const struct table *table,
                        struct styled *out)
{
    if (table->filter[0])
        styled_printf(out, STYLE_ACCENT | STYLE_BOLD, "Filter '%s': %s of %s  ", table->filter,
                      text_count((int64_t)table->n_shown).text,
                      text_counted((int64_t)table->source.n_rows, "row").text);
    if (table->search[0] && !browser->dialog)
        styled_printf(out, STYLE_ACCENT, "Search '%s'  ", table->search);
    if (table_count_marks(table) > 1 || (table_count_marks(table) && !browser->marked_run))
        styled_printf(out, STYLE_ACCENT, "%s %zu marked", text_sign(SIGN_MARK),
                      table_count_marks(table));
    else if (browser->marked_run)
        styled_printf(out, STYLE_ACCENT, "%s c compares with run %" PRId64, text_sign(SIGN_MARK),
                      browser->marked_run);
}

static void write_status(struct browser *browser, struct styled *out)
{
    struct view *view = browser->view;
    const struct dialog *dialog = browser->dialog;
    if (dialog && dialog->prompt.hint.text.size > 0)
        styled_span(out, span_of(&dialog->prompt.hint));
    else if (dialog && dialog->heading.text.size > 0)
        styled_span(out, span_of(&dialog->heading));
    else if (browser->message.text.size > 0)
        styled_span(out, span_of(&browser->message));
    else if (browser->task)
        write_progress(browser, out);
    else if (view->page && view->error.message[0])
        styled_printf(out, STYLE_BAD, "Out of date: %s", view->error.message);
    else if (view->loading && browser->now_ms - view->loading->started_ms > SLOW_LOAD_MS)
        styled_add(out, STYLE_DIM,
                   "Waiting for the history, which is large, being written or being upgraded.");
    else
        write_modes(browser, view_focus(view), out);
    browser->failed |= styled_failed(&browser->message);
}

/* The cursor's place in a table that is not all in sight, if `used` columns leave room for it. */
static void draw_place(struct browser *browser, int y, int used)
{
    struct canvas *canvas = &browser->canvas;
    const struct table *table = view_focus(browser->view);
    struct styled place = {0};
    if (table->rows_drawn < table->n_shown)
        styled_printf(&place, STYLE_DIM, "%s/%s", text_count((int64_t)table->cursor + 1).text,
                      text_count((int64_t)table->n_shown).text);
    if (used + width_of(&place) + 4 <= canvas->width)
        canvas_styled(canvas, canvas->width - 1 - width_of(&place), y, canvas->width, &place);
    styled_free(&place);
}

static void add_hint(struct styled *out, int key, const char *words)
{
    styled_add(out, STYLE_ACCENT | STYLE_BOLD, key_label(key).text);
    styled_printf(out, STYLE_PLAIN, " %s  ", words);
}

/* False once one did not fit. */
static bool add_hints(struct styled *out, const struct binding *bindings, int room)
{
    for (; bindings && bindings->run; bindings++) {
        if (!bindings->footer)
            continue;
        size_t width = strlen(key_label(bindings->keys[0]).text) + strlen(bindings->footer) + 3;
        if (width_of(out) + (int)width > room)
            return false;
        add_hint(out, bindings->keys[0], bindings->footer);
    }
    return true;
}

static void draw_footer(struct browser *browser, int y)
{
    struct canvas *canvas = &browser->canvas;
    struct styled hints = {0}, last = {0};
    add_hint(&last, '?', "help");
    add_hint(&last, 'q', browser->view->below ? "back" : "quit");
    if (browser->task)
        add_hint(&hints, PRESS_ESCAPE, "cancel");
    int room = canvas->width - width_of(&last);
    bool fits = add_hints(&hints, browser->view->ops->keys, room);
    /* Filter and order mean little on a screen of plain text. */
    for (const struct key_group *group = common_keys;
         fits && browser->view->ops->rows && group->name; group++)
        fits = add_hints(&hints, group->keys, room);
    styled_span(&hints, span_slice(span_of(&last), 0, span_of(&last).text.size - 2));
    canvas_styled(canvas, 1, y, canvas->width - 1, &hints);
    styled_free(&hints);
    styled_free(&last);
}

void browser_draw(struct browser *browser, int width, int height)
{
    struct canvas *canvas = &browser->canvas;
    canvas_reset(canvas, width, height);
    bool roomy = height >= ROOMY_HEIGHT;
    struct styled status = {0};
    write_status(browser, &status);
    int lines = (int)span_count_lines(span_of(&status), DQ_MAX(width - 2, 0));
    lines = DQ_MAX(DQ_MIN(lines, roomy ? MESSAGE_LINES : 1), 1);
    int status_y = height - 1 - lines, body_y = 1 + roomy;
    if (height > 1)
        draw_header(browser);
    draw_body(browser, (struct area){0, body_y, width, DQ_MAX(status_y - body_y, 0)}, roomy);
    if (status_y > 0) {
        canvas_paragraphs(canvas, (struct area){1, status_y, width - 2, lines}, &status);
        draw_place(browser, height - 2, width_of(&status));
    }
    styled_free(&status);
    if (browser->dialog)
        prompt_draw(&browser->dialog->prompt, canvas, height - 1);
    else
        draw_footer(browser, height - 1);
}
