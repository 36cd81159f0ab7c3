/* The key e on an asset or an incident, which span many runs. */
#include <unistd.h>

#include "tests/support/histories.h"
#include "tests/support/screen.h"
#include "tests/support/small_shop.h"

static void open_history(void)
{
    screen_open(test_path("history.db"), 250, 30);
}

static const char *export_to(const char *name)
{
    unlink(test_path(name));
    return screen_press(test_printf("e<Ctrl-U>%s<Enter>", test_path(name)));
}

static const char *contents(const char *name, const char *message)
{
    assert_contains(export_to(name), message);
    return test_read(test_path(name)).data;
}

static size_t count_lines(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += *text == '\n';
    return count;
}

static void record_rows(const char *name, int rows, const char *schema, const char *partition)
{
    test_shell("{ echo id,platform,amount,note; seq -f %%.0f,web,-1,secret %d; } > %s", rows, name);
    shop_record(test_path(name), test_path(schema), partition, 1);
}

static void a_failing_asset_whose_last_run_passed_is_not_exported_as_passed(void)
{
    shop_create();
    shop_record(shop_write_hour(0, HOUR_GOOD), test_path("orders.json"), "2020-03-01T00", 1);
    open_history();
    assert_contains(screen_press("e"), "Export to: orders-report.md");
    screen_press("<Esc>");
    const char *text = contents("asset.md", "Wrote the report of orders (4 open incidents)");
    assert_contains(text, "> **✗ 4 open incidents**");
    assert_contains(contents("asset.html", "Wrote"), "<title>orders: 4 open incidents</title>");
    assert_contains(contents("asset.json", "Wrote"), "\"status\": \"failed\"");
    assert_int_equal(count_lines(contents("asset.csv", "Wrote 45 of the 45 rows")), 46);
    assert_contains(export_to("asset.xml"), "JUnit XML is of one run");
    assert_int_equal(access(test_path("asset.xml"), F_OK), -1);
}

static void an_incident_is_exported_with_all_its_partitions(void)
{
    shop_create();
    open_history();
    assert_contains(screen_press("<Tab>e"),
                    "Export to: orders-amount-min-2020-03-01T07-incident.md");
    screen_press("<Esc>");
    const char *rows =
        contents("rows.csv", "Wrote 45 of the 45 rows failing amount|min in 3 partitions to");
    assert_contains(rows, "_partition,_rule,id,platform,amount,_file,_line,_row\n"
                          "\"2020-03-01T07\",\"amount|min\",700,\"android\",-10,");
    assert_contains(rows, "\n\"2020-03-01T09\",\"amount|min\",956,");
    assert_int_equal(count_lines(rows), 46);
    const char *text = contents("incident.md", "(1 open incident on 3 partitions)");
    assert_contains(text, "# Incident: `amount|min` in `orders`");
    assert_contains(text,
                    "| `2020-03-01T08` | 15 failing rows — Cause: `platform = 'android'` | 9 |");
    assert_lacks(text, "thin");
}

static void a_gap_has_a_report_and_no_rows(void)
{
    shop_create();
    open_history();
    screen_press("<Tab>/missing<Enter>");
    assert_contains(contents("gap.md", "Wrote the report of missing"),
                    "| `2020-03-01T02` | due, and never validated |");
    assert_contains(export_to("gap.csv"), "There are no failing rows");
}

static void rows_that_are_missing_are_counted_with_their_reasons(void)
{
    shop_create();
    record_rows("whole.csv", 150, "orders.json", "2020-03-01T10");
    record_rows("changed.csv", 130, "orders.json", "2020-03-01T11");
    record_rows("gone.csv", 107, "orders.json", "2020-03-01T12");
    test_shell("echo 999,web,1,x >> changed.csv; rm gone.csv");
    open_history();
    screen_press("<Tab>");
    assert_int_equal(
        count_lines(contents(
            "rows.csv", "Wrote 395 of the 432 rows failing amount|min in 6 partitions (30 missing: "
                        "the source has changed; 7 missing: the source is out of reach)")),
        396);
}

static void rows_that_a_lookup_now_judges_otherwise_give_way_to_the_sample(void)
{
    unlink(test_path("history.db"));
    test_write("known.csv", "id\n1\n");
    test_write_json("keyed.json",
                    "{'columns': [{'name': 'id', 'type': 'Int64'}], 'checks': [{'name': 'known',"
                    " 'rule': 'foreign_key', 'columns': ['id'], 'references': {'source': "
                    "'known.csv', 'columns': ['id']}}]}");
    record_rows("many.csv", 151, "keyed.json", "p1");
    test_write("known.csv", "id\n1\n2\n");
    open_history();
    assert_int_equal(
        count_lines(contents(
            "rows.csv", "100 of the 150 rows failing known (50 missing: known now fails for 149")),
        101);
    assert_contains(screen_press(test_printf("e<Ctrl-U>%s<Enter>y<Enter>", test_path("known.csv"))),
                    "overwrite the data");
}

static void columns_may_differ_and_a_later_mark_masks_earlier_rows(void)
{
    unlink(test_path("history.db"));
    const char *columns = "{'name': 'a', 'extra_columns': '%s', 'columns': [{'name': 'amount', "
                          "'type': 'Int64', 'checks': ['min=0']}%s]}";
    test_write_json("narrow.json", test_printf(columns, "drop", ""));
    test_write_json("wide.json", test_printf(columns, "keep", ""));
    test_write_json("marked.json",
                    test_printf(columns, "drop", ", {'name': 'note', 'sensitive': true}"));
    record_rows("one.csv", 1, "narrow.json", "p1");
    record_rows("two.csv", 120, "wide.json", "p2");
    open_history();
    const char *rows = contents("rows.csv", "121 of the 121 rows");
    assert_contains(rows, "_partition,_rule,amount,id,platform,note,_file,_line,_row\n\"p1\","
                          "\"amount|min\",-1,,,,\"");
    assert_contains(rows, "\"p2\",\"amount|min\",-1,120,\"web\",\"secret\",\"");
    record_rows("three.csv", 1, "marked.json", "p3");
    assert_lacks(contents("rows.csv", "122 of the 122 rows"), "secret");
}

static void a_backfill_counts_once(void)
{
    unlink(test_path("history.db"));
    struct history *history = test_history("history.db");
    struct run *run = test_backfill(test_made_run(NULL, 300, "min=1"), 0, 3, 1);
    run->columns = &(struct column_profile){.name = "n"};
    run->n_columns = 1;
    run->rules[0].evidence =
        &(struct rule_evidence){.rows = test_json("[{'row': 4, 'values': [-7]}]")};
    test_record_run(history, run, false);
    history_close(history);
    open_history();
    screen_press("<Tab>");
    assert_string_equal(
        contents("rows.csv", "1 of the 1 row failing min in 3 partitions"),
        "_partition,_rule,n,_file,_line,_row\n\"2026-12-01T00..2026-12-01T02\",\"min\",-7,,,4\n");
}

static void no_input_of_any_run_is_replaced(void)
{
    shop_create();
    test_write("lake/part.csv", "id,platform,amount\n1,web,1\n");
    shop_record(test_path("lake"), test_path("orders.json"), "2020-03-01T02", 1);
    open_history();
    screen_press("<Tab>");
    static const char *const inputs[] = {"orders/2020-03-01T07.csv", "lake/part.csv",
                                         "orders.json"};
    for (size_t i = 0; i < DQ_COUNT(inputs); i++) {
        const char *path = test_path(inputs[i]);
        struct bytes before = test_read(path);
        assert_contains(screen_press(test_printf("e<Ctrl-U>%s<Enter>y<Enter>", path)),
                        "would overwrite");
        assert_true(bytes_equal(test_read(path), before));
    }
}

static void one_run_is_a_page_too(void)
{
    shop_create();
    open_history();
    screen_press("<Enter><Enter>");
    assert_contains(contents("run.html", "the report of run 10"),
                    "<li>Result: <strong>failed, 15 of 60 rows</strong></li>");
}

TESTS(TEST(a_failing_asset_whose_last_run_passed_is_not_exported_as_passed),
      TEST(an_incident_is_exported_with_all_its_partitions), TEST(a_gap_has_a_report_and_no_rows),
      TEST(rows_that_are_missing_are_counted_with_their_reasons),
      TEST(rows_that_a_lookup_now_judges_otherwise_give_way_to_the_sample),
      TEST(columns_may_differ_and_a_later_mark_masks_earlier_rows), TEST(a_backfill_counts_once),
      TEST(no_input_of_any_run_is_replaced), TEST(one_run_is_a_page_too))
