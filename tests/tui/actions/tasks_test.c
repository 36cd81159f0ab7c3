/* Re-validating, waiving and exporting, and a history that changes, is busy or is far from home. */
#include <sqlite3.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/screen.h"
#include "tests/support/small_shop.h"

static struct browser *open_shop(void)
{
    return screen_open(shop_create(), 80, 24);
}

static size_t count_runs(void)
{
    struct dq_error err;
    struct history *history = NULL;
    struct run_list runs = {0};
    assert_ok(history_open(test_path("history.db"), HISTORY_READ, &history, &err));
    assert_ok(history_runs(history, test_arena(), &(struct run_filter){0}, &runs, &err));
    history_close(history);
    return runs.count;
}

static sqlite3 *lock_history(void)
{
    sqlite3 *writer = NULL;
    assert_int_equal(sqlite3_open(test_path("history.db"), &writer), SQLITE_OK);
    assert_int_equal(sqlite3_exec(writer, "BEGIN EXCLUSIVE", NULL, NULL, NULL), SQLITE_OK);
    return writer;
}

static void one_key_gives_the_verdict_on_a_fix(void)
{
    open_shop();
    shop_write_hour(8, HOUR_MENDED);
    shop_write_hour(9, HOUR_GOOD);
    screen_press("v");
    assert_screen(
        " history.db › orders › re-validated                      ✓ 1 passed  ✗ 2 failed\n"
        "\n"
        " 3 partitions. Data changed, same schema. Rows 180 → 177 (-3)\n"
        " ! 3 rows that failed before are no longer in the data.\n"
        " ! rows that failed amount|min are gone or null: a rows_lost incident\n"
        "\n"
        "   RULE        CHANGE    BEFORE  AFTER  FIXED  STILL  OTHER  GONE  NEW\n"
        " ↘ amount|min  improved      45     17     25     17      0     3    0\n"
        " = 8 rules passed in both\n"
        "\n"
        " ─ 3 partitions ───────────────────────────────────────────────────────────────\n"
        "   PARTITION      BAD BEFORE  BAD NOW  GONE  ROWS BEFORE  ROWS NOW  DATA\n"
        " ✓ 2020-03-01T09          15        0     0           60        60  changed\n"
        " ✗ 2020-03-01T08          15        2     3           60        57  changed\n"
        " ✗ 2020-03-01T07          15       15     0           60        60  same\n"
        "\n"
        " Enter open  Tab partitions  v re-validate  i notes  s schema  ? help  q back\n");
    screen_press("<Tab>j<Enter>");
    assert_screen(
        " history.db › orders › 2020-03-01T08 › run 9 → run 12        ✗ failed, just now\n"
        "\n"
        " Data changed, same schema. Rows 60 → 57 (-3)\n"
        "\n"
        "   RULE        CHANGE    BEFORE  AFTER  FIXED  STILL  OTHER  GONE  NEW\n"
        " ↘ amount|min  improved      15      2     10      2      0     3    0\n"
        " = 8 rules passed in both\n"
        "\n"
        " ─ notes and columns ──────────────────────────────────────────────────────────\n"
        " !  3 rows that failed before are no longer in the data.\n"
        " !  rows that failed amount|min are gone or null: a rows_lost incident\n"
        "    amount  3.5% of values are negative (was 25%); min -66 → -54, nulls 0 → 0\n"
        "\n"
        "                                                             ▂▂▁▁██▁▁██\n"
        "                           ▁▁                                ██████████  ▅▅▁▁\n"
        "                       ▂▂▇▇██▂▂▂▂▂▂██                        ██████████▃▃████\n"
        "                     ▆▆██████████████                        ████████████████\n"
        "                     ████████████████                        ████████████████\n"
        " ▆▆                  ████████████████                        ████████████████\n"
        " ██▆▆▆▆▆▆▆▆▆▆        ████████████████                        ████████████████\n"
        " ████████████▇▇▆▆▆▆▆▆████████████████      ▅▅▂▂▂▂▂▂▂▂▂▂▂▂▂▂▂▂████████████████\n"
        " -62         amount before         68    -62         amount after          68\n"
        "\n"
        " Enter open  l counts  v re-validate  C columns  e export  ? help  q back\n");
    screen_press("lllllll<Enter>");
    assert_screen(" history.db › orders › 2020-03-01T08 › run 9 → run 12 › keys\n"
                  "\n"
                  " amount|min: 3 keys that failed before, now gone from the data\n"
                  "\n"
                  " id\n"
                  " 848\n"
                  " 852\n"
                  " 856\n"
                  "\n"
                  " e export  / search  & filter  o order  ? help  q back\n");
    screen_press(test_printf("e<Ctrl-U>%s<Enter>", test_path("gone.csv")));
    assert_contains(test_read(test_path("gone.csv")).data, "\n848,,,\n852,,,\n856,,,\n");
}

static void marked_partitions_are_validated_once_each(void)
{
    open_shop();
    assert_contains(screen_press("<Enter>  "), "2 marked");
    assert_contains(screen_press("v"), "2 partitions");
    assert_int_equal(count_runs(), 12);
    assert_lacks(screen_press("q"), "marked");
    assert_contains(screen_press("2&T09<Enter>  v"), "run 11 → run 13");
    assert_int_equal(count_runs(), 13);
}

static void a_loosened_rule_is_not_called_fixed(void)
{
    open_shop();
    shop_write_schema(-1000);
    screen_press("<Enter>v");
    assert_contains(screen_line("amount|min  "), "≠");
    assert_contains(screen_text(), "amount|min: >= 0 → >= -1000");
    assert_contains(screen_text(), "has changed");
    assert_contains(screen_press("3j"), "looser");
    assert_contains(screen_press("1<Enter>"), "schema change");
    assert_contains(screen_line("▓"), "▓▓▓≠≠≠");
}

static void capital_v_validates_a_partition_that_never_ran(void)
{
    open_shop();
    screen_resize(200, 24);
    assert_contains(screen_press("<Enter>/missing<Enter><Enter>"), "has never run");
    assert_contains(screen_press("V"), test_path("orders/2020-03-01T02.csv"));
    assert_contains(screen_press("<Backspace><Backspace><Tab><Enter>"), "Partition: 2020-03-01T02");
    assert_contains(screen_press("<Enter>"), test_path("orders.json"));
    assert_contains(screen_press("<Enter>"), "2020-03-01T02 › run 11");
    assert_lacks(screen_press("1"), "missing");
}

static void a_busy_history_holds_up_no_key_and_escape_records_nothing(void)
{
    open_shop();
    screen_press("<Enter>");
    sqlite3 *writer = lock_history();
    assert_contains(screen_type("vj"), "Re-validating");
    assert_contains(screen_cursor(), "T08");
    assert_contains(screen_type("v"), "still under way");
    assert_contains(screen_type("<Enter>"), "Loading");
    assert_contains(screen_type("q<Esc>"), "PARTITION");
    while (!strstr(screen_type(""), "Cancelled"))
        usleep(1000);
    sqlite3_close(writer);
    assert_int_equal(count_runs(), 10);
}

static void new_runs_appear_and_the_cursor_stays(void)
{
    open_shop();
    screen_press("2j");
    assert_contains(screen_cursor(), "2020-03-01T08");
    shop_record(shop_write_hour(10, HOUR_GOOD), test_path("orders.json"), "2020-03-01T10", 0);
    assert_contains(screen_press(""), "2020-03-01T10");
    assert_contains(screen_cursor(), "2020-03-01T08");
    assert_contains(screen_press("1"), "2020-03-01T10");
}

static void an_idle_browser_has_nothing_to_do(void)
{
    struct browser *browser = open_shop();
    screen_press("<Enter>");
    assert_false(browser_needs_update(browser, browser->now_ms + 1000));
    shop_record(shop_write_hour(10, HOUR_GOOD), test_path("orders.json"), "2020-03-01T10", 0);
    assert_true(browser_needs_update(browser, browser->now_ms));
}

static void sources_are_checked_by_content(void)
{
    open_shop();
    shop_write_hour(9, HOUR_MENDED);
    screen_press("<Enter>");
    assert_contains(screen_line("✗ 2020-03-01T09"), " changed");
    assert_contains(screen_line("✗ 2020-03-01T08"), "unchanged");
    shop_write_hour(9, HOUR_BROKEN);
    screen_press("R");
    assert_contains(screen_line("✗ 2020-03-01T09"), "unchanged");
}

static void a_copy_without_sources_shows_all_and_is_not_spoiled(void)
{
    const char *history = shop_create();
    assert_int_equal(rename(test_path("orders"), test_path("elsewhere")), 0);
    screen_open(history, 80, 24);
    assert_contains(screen_press("v"), "Nothing was validated");
    assert_int_equal(count_runs(), 10);
    assert_int_equal(chmod(history, 0400), 0);
    assert_contains(screen_press("<Enter>"), "unreachable");
    assert_contains(screen_press("<Enter><Enter>"), "-66");
}

static void a_history_that_goes_away_leaves_its_last_screen(void)
{
    open_shop();
    unlink(test_path("history.db"));
    assert_contains(screen_press(""), "Out of date");
    assert_contains(screen_text(), "amount|min");
    shop_create();
    assert_lacks(screen_press(""), "Out of date");
}

static void a_waiver_needs_a_reason_and_covers_one_incident(void)
{
    open_shop();
    assert_contains(screen_press("<Tab>w"),
                    "Waive amount|min on orders from 2020-03-01T07 to 2020-03-01T09.");
    assert_contains(screen_press(" <Enter>"), "needs a reason");
    assert_contains(screen_press("wrefunds<Enter>"), "Waived 1 incident");
    screen_press("W");
    assert_contains(screen_line("waived by"), ": refunds");
    assert_contains(screen_text(), "3 open incidents");
    assert_contains(screen_press("4"), "No rule fails");
}

static const char *exported(const char *name)
{
    assert_contains(screen_press(test_printf("e<Ctrl-U>%s<Enter>", test_path(name))), "Wrote ");
    return test_read(test_path(name)).data;
}

static void the_name_picks_the_format_of_an_export(void)
{
    open_shop();
    assert_contains(screen_press("<Enter><Enter>e"), "Export to: orders-2020-03-01T09-run10.md");
    assert_contains(screen_press("x<Enter>"), "must end in");
    assert_contains(exported("report.md"), "android");
    assert_contains(exported("run.json"), "\"run\": 10");
    assert_contains(exported("run.xml"), "<testsuite");
    assert_contains(exported("rows.CSV"), "956,\"android\",-66");
}

static void an_export_replaces_a_file_only_when_told_to(void)
{
    open_shop();
    const char *path = test_write("mine.md", "mine");
    const char *keys = test_printf("e<Ctrl-U>%s<Enter>", path);
    assert_contains(screen_press(keys), "Replace it?");
    screen_press("<Enter>");
    assert_string_equal(test_read(path).data, "mine");
    screen_press(keys);
    screen_press("y<Enter>");
    assert_contains(test_read(path).data, "orders");
}

static void an_export_never_replaces_what_the_run_read(void)
{
    static const char *const inputs[][2] = {{"orders/2020-03-01T09.csv", "overwrite the data"},
                                            {"orders.json", "overwrite the schema"},
                                            {"link.md", "overwrite the history"}};
    open_shop();
    test_shell("ln -sf history.db link.md");
    screen_press("<Enter><Enter>");
    for (size_t i = 0; i < DQ_COUNT(inputs); i++) {
        const char *path = test_path(inputs[i][0]);
        struct bytes before = test_read(path);
        assert_contains(screen_press(test_printf("e<Ctrl-U>%s<Enter>y<Enter>", path)),
                        inputs[i][1]);
        assert_true(bytes_equal(test_read(path), before));
    }
}

static void an_export_of_keys_says_if_some_were_not_recorded(void)
{
    shop_create();
    test_shell("{ echo id,platform,amount; seq -f %%.0f,web,-1 100001; } > many.csv");
    shop_record(test_path("many.csv"), test_path("orders.json"), "2020-03-01T10", 1);
    screen_open(test_path("history.db"), 200, 24);
    assert_contains(screen_press("2vllll<Enter>"), "at least");
    exported("keys.csv");
    assert_contains(screen_text(), "keys (there may be more");
}

static void an_export_has_every_row_while_the_source_is_unchanged(void)
{
    shop_create();
    struct buffer text = {0};
    buffer_puts(&text, "id,platform,amount\n");
    for (int id = 0; id < 250; id++)
        buffer_printf(&text, "%d,web,-1\n", id);
    const char *data = test_write("many.csv", arena_take_text(test_arena(), &text));
    shop_record(data, test_path("orders.json"), "2020-03-01T10", 1);
    screen_open(test_path("history.db"), 200, 24);
    screen_press("2<Enter><Enter>");
    exported("all.csv");
    assert_contains(screen_text(), "Wrote 250 of the 250 rows");
    test_write("many.csv", "id,platform,amount\n");
    exported("some.csv");
    assert_contains(screen_line("Wrote 100 of the 250 rows"), "the source has changed");
}

TESTS(TEST(one_key_gives_the_verdict_on_a_fix), TEST(marked_partitions_are_validated_once_each),
      TEST(a_loosened_rule_is_not_called_fixed),
      TEST(capital_v_validates_a_partition_that_never_ran),
      TEST(a_busy_history_holds_up_no_key_and_escape_records_nothing),
      TEST(new_runs_appear_and_the_cursor_stays), TEST(an_idle_browser_has_nothing_to_do),
      TEST(sources_are_checked_by_content),
      TEST(a_copy_without_sources_shows_all_and_is_not_spoiled),
      TEST(a_history_that_goes_away_leaves_its_last_screen),
      TEST(a_waiver_needs_a_reason_and_covers_one_incident),
      TEST(the_name_picks_the_format_of_an_export),
      TEST(an_export_replaces_a_file_only_when_told_to),
      TEST(an_export_never_replaces_what_the_run_read),
      TEST(an_export_of_keys_says_if_some_were_not_recorded),
      TEST(an_export_has_every_row_while_the_source_is_unchanged))
