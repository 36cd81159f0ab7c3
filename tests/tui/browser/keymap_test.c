/* Every screen against every key and every size. */
#include <locale.h>
#include <stdlib.h>

#include "tests/support/screen.h"
#include "tests/support/small_shop.h"
#include "tui/views/views.h"

/* The way to each screen, with the cursor where all of its keys have something to do. */
static const struct tour {
    const struct view_ops *view;
    const char *keys;
} tours[] = {
    {&assets_view, ""},
    {&runs_view, "2"},
    {&schemas_view, "3j"},
    {&failing_view, "4"},
    {&partitions_view, "<Enter>j"},
    {&trends_view, "tj"},
    {&run_view, "4<Enter>"},
    {&details_view, "4<Enter>i"},
    {&report_view, "4<Enter>r"},
    {&profile_view, "4<Enter>p"},
    {&metadata_view, "4<Enter>m"},
    {&rows_view, "4<Enter><Enter>"},
    {&record_view, "2/T08<Enter><Enter><Enter>j<Enter>"},
    {&comparison_view, "c"},
    {&keys_view, "cllll<Enter>"},
    {&summary_view, "v"},
    {&notes_view, "vi"},
    {&schema_view, "3j<Enter>"},
    {&schema_changes_view, "3jc"},
    {&column_view, "C<Left>"},
    {&column_changes_view, "cC"},
    {&backtest_view, ":amount != 11<Enter>"},
    {&mistake_view, "E"},
    {&help_view, "?"},
};

/* The shop after hour 09 was mended and validated with a second version of the schema. */
static struct browser *take(const struct tour *tour)
{
    static struct bytes recorded;
    if (!recorded.data) {
        shop_create();
        shop_record(shop_write_hour(9, HOUR_MENDED), test_path("orders.json"), "2020-03-01T09", 9);
        shop_record(shop_write_hour(0, HOUR_GOOD), shop_write_schema(1), "2020-03-01T00", 8);
        shop_record(shop_write_hour(9, HOUR_MENDED), shop_write_schema(0), "2020-03-01T09", 7);
        recorded = test_read(test_path("history.db"));
    }
    shop_write_schema(0);
    assert_int_equal(setenv("VISUAL", "sh -c 'echo oops >> \"$2\"; echo >> \"$2\"' sh", 1), 0);
    struct browser *browser = screen_open(test_write_bytes("history.db", recorded), 80, 24);
    screen_press(tour->keys);
    if (browser->view->ops != tour->view || !browser->view->page)
        fail_msg("%s led to\n%s", tour->keys, screen_text());
    return browser;
}

/* What a key can change: the text, where the cursor is, and the history. */
static const char *appearance(const struct browser *browser)
{
    return test_printf("%s%s%ld", screen_text(), screen_cursor(),
                       browser->history_stamp.st_ctim.tv_nsec);
}

static void each_key_of_a_screen_does_something(void)
{
    for (const struct tour *tour = tours; tour < tours + DQ_COUNT(tours); tour++) {
        for (const struct binding *key = tour->view->keys; key && key->run; key++) {
            struct browser *browser = take(tour);
            const char *before = appearance(browser);
            screen_press_key(key->keys[0]);
            if (strcmp(before, appearance(browser)) == 0 || !browser->view->page)
                fail_msg("%s: '%s' led to\n%s", tour->view->name, key->help, screen_text());
        }
    }
}

static void assert_in_help(const char *help, const struct view_ops *view,
                           const struct binding *bindings)
{
    for (const struct binding *key = bindings; key && key->run; key++) {
        if (keymap_find(view, key->keys[0]) == key)
            assert_contains(help, key->help);
        else if (bindings == view->keys)
            fail_msg("%s: another binding hides '%s'", view->name, key->help);
    }
}

static void help_lists_every_key_that_works(void)
{
    for (const struct tour *tour = tours; tour->view != &help_view; tour++) {
        take(tour);
        assert_contains(screen_line("? help"), "  q ");
        screen_resize(200, 100);
        const char *help = screen_press("<F1>");
        assert_in_help(help, tour->view, tour->view->keys);
        for (const struct key_group *group = common_keys; group->name; group++)
            assert_in_help(help, tour->view, group->keys);
    }
}

static void every_screen_survives_any_size(void)
{
    static const int sizes[][2] = {{0, 0}, {1, 1}, {2, 30}, {7, 4}, {34, 17}, {300, 3}, {200, 50}};
    for (const struct tour *tour = tours; tour < tours + DQ_COUNT(tours); tour++) {
        take(tour);
        const char *before = screen_line("history.db");
        for (size_t i = 0; i < DQ_COUNT(sizes); i++) {
            screen_resize(sizes[i][0], sizes[i][1]);
            screen_type("<Tab>Gl<PgUp>/a<Esc><Tab>");
        }
        screen_resize(80, 24);
        assert_contains(screen_text(), test_printf("%.12s", before));
    }
}

static void every_screen_is_ascii_outside_utf8(void)
{
    for (const struct tour *tour = tours; tour < tours + DQ_COUNT(tours); tour++) {
        take(&tours[0]);
        assert_non_null(setlocale(LC_CTYPE, "C"));
        const char *screen = screen_press(tour->keys);
        assert_lacks(screen, "\\u");
        for (const char *byte = screen; *byte; byte++)
            assert_in_range((unsigned char)*byte, 1, 127);
    }
}

/* Also while screens are still loading. */
static void random_keys_break_nothing(void)
{
    static const int keys[] = {PRESS_ENTER,  PRESS_ENTER, PRESS_ENTER, PRESS_TAB,
                               PRESS_ESCAPE, PRESS_LEFT,  PRESS_RIGHT, PRESS_PAGE_DOWN};
    static const char letters[] = "jjkhlgGnNoOyYqq 1234cstairpm[]v?R&/CCEW:";
    struct browser *browser = take(&tours[0]);
    uint64_t seed = 5;
    for (int i = 0; i < 1500; i++) {
        size_t pick = test_random(&seed) % (DQ_COUNT(keys) + strlen(letters));
        browser_press(browser, pick < DQ_COUNT(keys) ? keys[pick] : letters[pick - DQ_COUNT(keys)]);
        (test_random(&seed) % 4 ? screen_press : screen_type)("");
    }
    assert_contains(screen_press("<Esc>1"), "1 Assets");
}

static void the_common_keys_move_and_leave(void)
{
    struct browser *browser = take(&tours[1]);
    screen_resize(80, 8);
    const struct {
        const char *keys;
        size_t cursor;
    } moves[] = {{"j<Down>", 2},  {"k", 1},      {"<Up><Up>", 0}, {"<Ctrl-D>", 2}, {"<PgDn>", 6},
                 {"<Ctrl-U>", 4}, {"<PgUp>", 0}, {"G", 12},       {"g", 0}};
    for (size_t i = 0; i < DQ_COUNT(moves); i++) {
        screen_press(moves[i].keys);
        assert_int_equal(browser->view->table.cursor, moves[i].cursor);
    }
    screen_press("<Ctrl-L><Ctrl-Z><Enter>q<Esc>");
    assert_true(browser->repaint && browser->suspend && !browser->quit);
    screen_press("q");
    assert_true(browser->quit);
}

static void search_filter_and_order_work_in_a_list(void)
{
    take(&tours[1]);
    screen_press("/t04");
    assert_contains(screen_cursor(), "orders");
    assert_true(screen_style("T04") & STYLE_UNDERLINE);
    screen_press("<Ctrl-U>t09<Enter>nN<Esc>");
    assert_contains(screen_cursor(), "T09");
    assert_contains(screen_press("/zzz<Enter>n"), "No row holds 'zzz'");
    assert_lacks(screen_press("<Esc>&failed<Enter>"), "passed");
    assert_contains(screen_text(), "Filter 'failed': 5 of 13 rows");
    assert_contains(screen_press("<Esc>o"), "RUN▼");
    screen_press("O");
    assert_contains(screen_cursor(), "customers");
}

TESTS(TEST(each_key_of_a_screen_does_something), TEST(help_lists_every_key_that_works),
      TEST(every_screen_survives_any_size), TEST(every_screen_is_ascii_outside_utf8),
      TEST(random_keys_break_nothing), TEST(the_common_keys_move_and_leave),
      TEST(search_filter_and_order_work_in_a_list))
