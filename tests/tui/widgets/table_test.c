#include <locale.h>

#include "model/base/encodings.h"
#include "tests/support/support.h"
#include "tui/widgets/facts.h"

struct item {
    const char *name;
    int64_t count;
    const char *note;
};

static const struct item items[] = {
    {"new", 1, ""},       {"part-10", 1200, "Über"},          {"part-9", 35, "über alles"},
    {"漢字漢字", 7, "-"}, {"zero", COUNT_UNKNOWN, "\x1b[2J"},
};

static struct table table;

static void describe(const void *context, size_t index, struct row *row)
{
    const struct item *item = (const struct item *)context + index;
    row_text(row, STYLE_PLAIN, item->name);
    row_count(row, STYLE_PLAIN, item->count);
    row_text(row, STYLE_PLAIN, item->note);
}

static uint64_t identify(const void *context, size_t index)
{
    return (uint64_t)((const struct item *)context + index - items);
}

static void show_items(size_t from, size_t to)
{
    static const struct column columns[] = {
        {"NAME", .least = 6}, {"COUNT", .flags = COLUMN_RIGHT}, {"NOTE", .flags = 0}};
    table_set_source(&table, &(struct table_source){COLUMNS(columns), .n_rows = to - from,
                                                    .n_frozen = 1, .context = items + from,
                                                    .describe = describe, .identify = identify});
}

static void start(void)
{
    assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
    table_free(&table);
    show_items(1, DQ_COUNT(items));
}

/* The lines, each ended by |. */
static const char *drawn(int width, int height)
{
    struct canvas canvas = {0};
    struct buffer text = {0};
    canvas_reset(&canvas, width, height);
    table_draw(&table, &canvas, (struct area){0, 0, width, height}, TABLE_FOCUSED);
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            if (canvas_at(&canvas, x, y)->text[0])
                utf8_append(&text, canvas_at(&canvas, x, y)->text[0]);
        }
        while (text.size > 0 && text.data[text.size - 1] == ' ')
            text.size--;
        buffer_putc(&text, '|');
    }
    canvas_free(&canvas);
    return arena_take_text(test_arena(), &text);
}

static const char *current(void)
{
    size_t index = 0;
    assert_true(table_current(&table, &index));
    return ((const struct item *)table.source.context)[index].name;
}

static void columns_align_around_wide_and_hostile_text(void)
{
    start();
    assert_string_equal(drawn(40, 5), " NAME      COUNT  NOTE|"
                                      " part-10   1,200  Über|"
                                      " part-9       35  über alles|"
                                      " 漢字漢字      7  -|"
                                      " zero          -  \\x1b[2J|");
}

static void a_narrow_table_shrinks_and_then_scrolls_past_its_frozen_column(void)
{
    start();
    assert_string_equal(drawn(20, 3), " NAME    COUNT     ›| part-…  1,200| part-9     35|");
    table_move_sideways(&table, 1);
    assert_string_equal(drawn(20, 3), " NAME   ‹NOTE| part-…  Über| part-9  über alles|");
    table_move_sideways(&table, 1);
    assert_int_equal(table.left, 1);
    drawn(40, 3);
    assert_int_equal(table.left, 0);
}

static void search_has_smart_case_and_goes_around(void)
{
    start();
    table_set_search(&table, "über");
    assert_true(table_find(&table, 1, 1));
    assert_string_equal(current(), "part-9");
    assert_true(table_find(&table, 1, 1));
    assert_string_equal(current(), "part-10");
    assert_true(table_find(&table, -1, -1));
    assert_string_equal(current(), "part-9");
    table_set_search(&table, "Über alles");
    assert_false(table_find(&table, 0, 1));
}

static void order_is_natural_for_text_and_by_value_for_numbers(void)
{
    start();
    table_order_next(&table);
    assert_string_equal(current(), "part-9");
    assert_contains(drawn(40, 1 + 1), "NAME▲");
    table_order_next(&table);
    assert_string_equal(current(), "part-10");
    table_order_reverse(&table);
    assert_string_equal(current(), "zero");
    table_order_next(&table);
    table_order_next(&table);
    assert_false(table.ordered);
}

static void the_cursor_and_marks_stay_on_their_rows(void)
{
    start();
    table_move(&table, 1);
    table_toggle_mark(&table, 3);
    show_items(0, DQ_COUNT(items));
    assert_string_equal(current(), "part-9");
    assert_true(table_is_marked(&table, 4));
    table_filter(&table, "nothing");
    assert_contains(drawn(40, 3), "No row matches");
    table_filter(&table, "");
    assert_string_equal(current(), "part-9");
    show_items(0, 2);
    assert_string_equal(current(), "part-10");
    assert_int_equal(table_count_marks(&table), 0);
}

static void a_row_taller_than_the_table_scrolls_by_lines(void)
{
    struct facts facts = {0};
    facts_text(&facts, NULL, "aaaa aaaa aaaa bbbb bbbb bbbb cccc cccc cccc");
    facts_text(&facts, NULL, "next");
    struct table_source source = facts_source(&facts);
    table_free(&table);
    table_set_source(&table, &source);
    assert_string_equal(drawn(16, 2), " aaaa aaaa aaaa| bbbb bbbb bbbb|");
    table_move(&table, 1);
    assert_string_equal(drawn(16, 2), " bbbb bbbb bbbb| cccc cccc cccc|");
    table_move(&table, 1);
    assert_string_equal(drawn(16, 2), " next||");
    row_free(&facts.pairs);
}

TESTS(TEST(columns_align_around_wide_and_hostile_text),
      TEST(a_narrow_table_shrinks_and_then_scrolls_past_its_frozen_column),
      TEST(search_has_smart_case_and_goes_around),
      TEST(order_is_natural_for_text_and_by_value_for_numbers),
      TEST(the_cursor_and_marks_stay_on_their_rows),
      TEST(a_row_taller_than_the_table_scrolls_by_lines))
