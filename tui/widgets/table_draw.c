/* Fitting a table to its area, and drawing it. */
#include "tui/widgets/table.h"

enum { GUTTER = 1, GAP = 2, LEAST_WRAPPED = 16, LEAST_CUT = 6 };

/* A column on the screen. */
struct column_slot {
    size_t column;
    int x, width;
};

struct painter {
    struct table *table;
    struct canvas *canvas;
    struct area area;
    enum table_focus focus;
    size_t n_frozen;
};

static bool has_headings(const struct table *table)
{
    for (size_t i = 0; i < table->source.n_columns; i++) {
        if (table->source.columns[i].heading)
            return table->source.n_rows > 0;
    }
    return false;
}

/* With the gap after it. A sign stays close to what it marks; an empty column takes no room. */
static int room_of(const struct table *table, size_t i)
{
    int width = table->sizes[i].fitted;
    bool is_sign = i == 0 && table->source.columns[i].flags & COLUMN_GRAPHIC;
    return width == 0 ? 0 : width + (is_sign ? 1 : GAP);
}

static void write_heading(const struct table *table, size_t column, struct styled *out)
{
    bool orders = table->ordered && table->order_column == column;
    styled_add(out, orders ? STYLE_ACCENT | STYLE_BOLD : STYLE_BOLD,
               table->source.columns[column].heading);
    if (orders)
        styled_add(out, STYLE_ACCENT, text_sign(table->descending ? SIGN_DOWN : SIGN_UP));
}

static int wanted_width(struct table *table, size_t i)
{
    const struct column *column = &table->source.columns[i];
    row_clear(&table->row);
    write_heading(table, i, &table->row.text);
    int heading = (int)text_width(span_of(&table->row.text).text);
    int width = DQ_MAX(table->sizes[i].natural, heading);
    if (column->flags & COLUMN_WRAPS)
        return DQ_MAX(column->least, LEAST_WRAPPED);
    return column->most ? DQ_MIN(width, column->most) : width;
}

/* Takes one screen column from the table column that can spare most. */
static bool shrink_one(struct table *table)
{
    struct column_size *widest = NULL;
    int most_spare = 0;
    for (size_t i = 0; i < table->source.n_columns; i++) {
        const struct column *column = &table->source.columns[i];
        int spare = table->sizes[i].fitted - column->least;
        if (column->least > 0 && !(column->flags & COLUMN_EXTRA) && spare > most_spare) {
            widest = &table->sizes[i];
            most_spare = spare;
        }
    }
    if (widest)
        widest->fitted--;
    return widest;
}

static void fit_columns(struct table *table, int width)
{
    const struct table_source *source = &table->source;
    int spare = width - 2 * GUTTER + GAP;
    for (size_t i = 0; i < source->n_columns; i++) {
        int wanted = wanted_width(table, i);
        table->sizes[i].fitted = DQ_MAX(DQ_MIN(wanted, width - 2 * GUTTER), 0);
        if (!(source->columns[i].flags & COLUMN_EXTRA))
            spare -= room_of(table, i);
    }
    while (spare < 0 && shrink_one(table))
        spare++;
    size_t last = source->n_columns - 1;
    if (source->n_columns > 0 && source->columns[last].flags & COLUMN_WRAPS && spare > 0)
        table->sizes[last].fitted += spare;
}

static int row_height(struct table *table, size_t position)
{
    size_t last = table->source.n_columns - 1;
    if (!(table->source.columns[last].flags & COLUMN_WRAPS))
        return 1;
    struct span text = row_span(table_row(table, table->shown[position]), last);
    size_t lines = span_count_lines(text, table->sizes[last].fitted);
    return (int)DQ_MAX(lines, 1);
}

int table_height(struct table *table, int width, int limit)
{
    fit_columns(table, width);
    int lines = has_headings(table) + (table->n_shown == 0);
    for (size_t position = 0; position < table->n_shown && lines < limit; position++)
        lines += row_height(table, position);
    return DQ_MIN(lines, limit);
}

/* The first of the rows that fit `lines` when `last` is at the bottom. */
static size_t top_ending_with(struct table *table, size_t last, int lines)
{
    size_t top = last;
    lines -= row_height(table, last);
    while (top > 0 && (lines -= row_height(table, top - 1)) >= 0)
        top--;
    return top;
}

static void scroll_to_cursor(struct table *table, int lines)
{
    size_t least = top_ending_with(table, table->cursor, lines);
    size_t most = top_ending_with(table, table->n_shown - 1, lines);
    table->top = DQ_MAX(DQ_MIN(table->top, DQ_MIN(most, table->cursor)), least);
    int excess = row_height(table, table->cursor) - lines;
    table->lines_skipped = DQ_MAX(DQ_MIN(table->lines_skipped, excess), 0);
    table->lines_hidden = DQ_MAX(excess - table->lines_skipped, 0);
}

/* Frozen columns that would leave no room for the others scroll with them. */
static size_t count_frozen(const struct table *table, int width)
{
    size_t count = 0;
    for (int used = 0; count < DQ_MIN(table->source.n_frozen, table->source.n_columns); count++) {
        used += room_of(table, count);
        if (used > width / 2)
            break;
    }
    return count;
}

/* Steps to the next column in sight. Start with a zeroed slot. */
static bool next_slot(const struct painter *painter, struct column_slot *slot)
{
    const struct table *table = painter->table;
    if (slot->x == 0) {
        slot->x = painter->area.x + GUTTER;
    } else {
        slot->x += room_of(table, slot->column);
        slot->column++;
    }
    if (slot->column == painter->n_frozen)
        slot->column += table->left;
    if (slot->column >= table->source.n_columns)
        return false;
    unsigned flags = table->source.columns[slot->column].flags;
    int room = painter->area.x + painter->area.width - GUTTER - slot->x;
    slot->width = DQ_MIN(table->sizes[slot->column].fitted, room);
    if (slot->width == table->sizes[slot->column].fitted)
        return true;
    /* Part of a number would read as another number. */
    bool first = slot->column == painter->n_frozen + table->left;
    return first || (room >= LEAST_CUT && !(flags & (COLUMN_RIGHT | COLUMN_EXTRA)));
}

/* The first column that is not wholly in sight, and no further left than those that scroll. */
static size_t first_cut_column(const struct painter *painter)
{
    struct column_slot slot = {0};
    while (next_slot(painter, &slot) && slot.width == painter->table->sizes[slot.column].fitted)
        continue;
    return slot.column;
}

static void scroll_sideways(const struct painter *painter)
{
    struct table *table = painter->table;
    size_t count = table->source.n_columns, frozen = painter->n_frozen;
    if (table->source.picks_cells) {
        size_t scrolled = table->column - DQ_MIN(frozen, table->column);
        table->left = DQ_MIN(table->left, scrolled);
        while (table->left < scrolled && first_cut_column(painter) <= table->column)
            table->left++;
    }
    while (table->left > 0) {
        table->left--;
        if (first_cut_column(painter) < count) {
            table->left++;
            break;
        }
    }
    table->more_right = first_cut_column(painter) < count && frozen + table->left + 1 < count;
}

static void highlight_matches(const struct painter *painter, struct span text, struct area drawn)
{
    const char *search = painter->table->search;
    int length = (int)text_width(bytes_of(search));
    text.text = text_prefix(text.text, drawn.width + length);
    for (size_t from = 0, at;
         (at = span_find(span_slice(text, from, SIZE_MAX), search)) != SIZE_MAX; from += at + 1) {
        int x = (int)text_width(span_slice(text, 0, from + at).text);
        canvas_restyle(painter->canvas, drawn.x + x, drawn.y, DQ_MIN(length, drawn.width - x), 0,
                       STYLE_WARN | STYLE_REVERSE | STYLE_UNDERLINE);
    }
}

static void draw_text(const struct painter *painter, struct column_slot slot, int y,
                      struct span text)
{
    int spare = slot.width - (int)text_width(text_prefix(text.text, slot.width + 2));
    bool right = painter->table->source.columns[slot.column].flags & COLUMN_RIGHT;
    int x = slot.x + (right && spare > 0 ? spare : 0);
    int width = canvas_span(painter->canvas, x, y, slot.width, text);
    highlight_matches(painter, text, (struct area){x, y, width, 1});
}

static void draw_headings(const struct painter *painter)
{
    struct table *table = painter->table;
    struct area area = painter->area;
    for (struct column_slot slot = {0}; next_slot(painter, &slot);) {
        row_clear(&table->row);
        write_heading(table, slot.column, &table->row.text);
        draw_text(painter, slot, area.y, span_of(&table->row.text));
        if (table->left > 0 && slot.column == painter->n_frozen + table->left)
            canvas_text(painter->canvas, slot.x - 1, area.y, 1, STYLE_ACCENT, text_sign(SIGN_LEFT));
    }
    if (table->more_right)
        canvas_text(painter->canvas, area.x + area.width - 1, area.y, 1, STYLE_ACCENT,
                    text_sign(SIGN_RIGHT));
}

/* Returns the lines drawn. */
static int draw_wrapped(const struct painter *painter, struct column_slot slot, int y,
                        struct span text, int skipped)
{
    int lines = 0;
    while (text.text.size > 0 && y + lines < painter->area.y + painter->area.height) {
        struct span line = span_take_line(&text, painter->table->sizes[slot.column].fitted);
        if (skipped-- <= 0)
            draw_text(painter, slot, y + lines++, line);
    }
    return DQ_MAX(lines, 1);
}

static void draw_graphic(const struct painter *painter, struct column_slot slot, int y,
                         struct span text)
{
    draw_text(painter, slot, y, span_last(text, slot.width));
    if (slot.width > 1 && text_width(text.text) > (size_t)slot.width)
        canvas_text(painter->canvas, slot.x, y, 1, STYLE_DIM, text_sign(SIGN_ELLIPSIS));
}

static void draw_cursor(const struct painter *painter, int y)
{
    const struct table *table = painter->table;
    if (painter->focus == TABLE_IDLE)
        return;
    if (painter->focus == TABLE_FOLLOWED)
        canvas_text(painter->canvas, painter->area.x, y, 1, STYLE_ACCENT | STYLE_BOLD,
                    text_sign(SIGN_RIGHT));
    for (struct column_slot slot = {0}; next_slot(painter, &slot);) {
        if (table->source.columns[slot.column].flags & COLUMN_GRAPHIC || slot.width == 0)
            continue;
        bool picked = !table->source.picks_cells || slot.column == table->column;
        if (painter->focus == TABLE_FOCUSED && picked)
            canvas_restyle(painter->canvas, slot.x - 1, y, slot.width + 2, STYLE_UNDERLINE,
                           STYLE_REVERSE);
        else
            canvas_restyle(painter->canvas, slot.x, y, slot.width, ~STYLE_DIM, STYLE_BOLD);
    }
}

/* Returns the lines drawn. */
static int draw_row(const struct painter *painter, size_t position, int y)
{
    struct table *table = painter->table;
    const struct row *row = table_row(table, table->shown[position]);
    bool current = position == table->cursor;
    int lines = 1;
    for (struct column_slot slot = {0}; next_slot(painter, &slot) && slot.column < row_size(row);) {
        unsigned flags = table->source.columns[slot.column].flags;
        struct span text = row_span(row, slot.column);
        if (row_cell_at(row, slot.column).spans)
            canvas_span(painter->canvas, slot.x, y, painter->area.width - GUTTER - slot.x, text);
        else if (flags & COLUMN_WRAPS)
            lines = draw_wrapped(painter, slot, y, text, current ? table->lines_skipped : 0);
        else if (flags & COLUMN_GRAPHIC)
            draw_graphic(painter, slot, y, text);
        else
            draw_text(painter, slot, y, text);
    }
    if (current)
        draw_cursor(painter, y);
    if (table_is_marked(table, table->shown[position]))
        canvas_text(painter->canvas, painter->area.x, y, 1, STYLE_ACCENT, text_sign(SIGN_MARK));
    return lines;
}

static void draw_rows(const struct painter *painter, int y)
{
    struct table *table = painter->table;
    int bottom = painter->area.y + painter->area.height;
    for (size_t position = table->top; position < table->n_shown && y < bottom; position++) {
        y += draw_row(painter, position, y);
        table->rows_drawn++;
    }
}

void table_draw(struct table *table, struct canvas *canvas, struct area area,
                enum table_focus focus)
{
    bool headings = has_headings(table) && area.height > 1;
    int lines = area.height - headings;
    table->rows_drawn = 0;
    table->lines_drawn = lines;
    if (lines <= 0)
        return;
    fit_columns(table, area.width);
    if (table->n_shown > 0)
        scroll_to_cursor(table, lines);
    for (size_t i = table->top; i < DQ_MIN(table->top + lines, table->n_shown); i++)
        table_measure(table, table->shown[i]);
    fit_columns(table, area.width);

    struct painter painter = {table, canvas, area, focus, count_frozen(table, area.width)};
    scroll_sideways(&painter);
    if (headings)
        draw_headings(&painter);
    if (table->n_shown == 0)
        canvas_text(canvas, area.x + GUTTER, area.y + headings, area.width - 2 * GUTTER, STYLE_DIM,
                    table->source.n_rows > 0 ? "No row matches the filter." : table->source.empty);
    draw_rows(&painter, area.y + headings);
    canvas->failed |= table->failed;
}
