/* A draft that does not load: the message, above the text with the cursor on its line. */
#include "tui/views/views.h"

struct lines {
    struct bytes *items;
    size_t count;
};

static dq_status load(struct page *page, struct history *history, struct dq_error *err)
{
    struct lines *lines = page->data;
    struct bytes rest = page->subject.draft->text;
    struct buffer found = {0};
    (void)history;
    do {
        const char *end = memchr(rest.data, '\n', rest.size);
        struct bytes line = {rest.data, end ? (size_t)(end - rest.data) : rest.size};
        bytes_skip(&rest, line.size + (end != NULL));
        line.size -= line.size > 0 && line.data[line.size - 1] == '\r';
        buffer_append(&found, &line, sizeof line);
    } while (rest.size > 0);
    lines->count = found.size / sizeof *lines->items;
    lines->items = (void *)arena_take_text(&page->arena, &found);
    page->first_row = DQ_MIN(page->subject.draft->line, lines->count) - 1;
    return lines->items ? DQ_OK : dq_no_memory(err);
}

static void describe(const void *context, size_t index, struct row *row)
{
    const struct view *view = context;
    struct bytes line = ((const struct lines *)view_data(view))->items[index];
    if (index == view->page->first_row)
        row_sign(row, SIGN_FAILED);
    else
        row_cell(row);
    row_count(row, STYLE_DIM, (int64_t)index + 1);
    struct styled *text = row_cell(row);
    while (bytes_take_char(&line, '\t'))
        styled_add(text, STYLE_PLAIN, "    ");
    styled_bytes(text, STYLE_PLAIN, line);
}

static struct table_source rows(const struct view *view)
{
    static const struct column columns[] = {
        {.flags = COLUMN_GRAPHIC}, {.flags = COLUMN_RIGHT}, {.flags = COLUMN_WRAPS}};
    return (struct table_source){COLUMNS(columns),
                                 .n_rows = ((const struct lines *)view_data(view))->count,
                                 .context = view, .describe = describe};
}

static void banner(const struct view *view, struct area room, struct styled *out)
{
    (void)room;
    styled_add(out, STYLE_BAD | STYLE_BOLD, view_subject(view)->text);
    styled_newline(out);
    styled_add(out, STYLE_PLAIN, "E edits it again, at the cursor. Esc gives the change up.");
}

static void status(const struct view *view, struct styled *out)
{
    (void)view;
    styled_add(out, STYLE_DIM, "nothing is changed yet");
}

static struct subject subject_at(const struct view *view, size_t index)
{
    const struct subject *own = view_subject(view);
    return (struct subject){.asset = own->asset, .draft = own->draft, .row = index + 1};
}

static const struct binding keys[] = {
    {{'E', PRESS_ENTER}, act_start, "edit it again, at the cursor's line", "edit again"},
    {.run = NULL},
};

const struct view_ops mistake_view = {
    .name = "Mistake",
    .crumb = "mistake",
    .keys = keys,
    .size = sizeof(struct lines),
    .load = load,
    .is_fixed = true,
    .is_offline = true,
    .status = status,
    .banner = banner,
    .rows = rows,
    .subject_at = subject_at,
};
