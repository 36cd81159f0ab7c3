/* What the screens show, at 80x24. */
#include "tests/support/histories.h"
#include "tests/support/screen.h"
#include "tests/support/small_shop.h"

static void visit(const char *keys)
{
    screen_open(shop_create(), 80, 24);
    screen_press(keys);
}

/* Opens the first failing rule of a new run of this file. */
static struct browser *visit_run_of(const char *name, const char *data, const char *schema)
{
    shop_create();
    shop_record(test_write(name, data), test_write_json("odd.json", schema), NULL, 0);
    struct browser *browser = screen_open(test_path("history.db"), 80, 24);
    screen_press("2<Enter>");
    return browser;
}

static void the_opening_screen_says_what_broke_since_when_and_why(void)
{
    visit("");
    assert_screen(
        " history.db                       1 Assets  2 Runs  3 Schemas  4 Failing rules\n"
        "\n"
        "   ASSET      LATEST         ROWS  FAILING  AGE     RAN  RECENT\n"
        " ✗ orders     2020-03-01T09    60      3/9   2h  2h ago  ✓✓·✓✓✓▽✗✗✗L\n"
        " ✓ customers  -                 2      0/1   1d  1d ago  ✓\n"
        "\n"
        " ─ orders: 4 open incidents ───────────────────────────────────────────────────\n"
        " ✗ amount|min  since 2020-03-01T07, 3 partitions, 45 rows\n"
        "               when platform = 'android'\n"
        " ▽ thin        2020-03-01T06 has 4 rows, usually about 60\n"
        " · missing     2020-03-01T02\n"
        " L late        2020-03-01T10: overdue since 2020-03-01T12:00:00Z; the last that\n"
        "               came is 2020-03-01T09\n"
        "\n"
        " Enter open  Tab incidents  v re-validate  C column  E edit  ? help  q quit\n");
    assert_contains(screen_cursor(), "orders");
    assert_int_equal(screen_style("✗"), STYLE_BAD);
    assert_int_equal(screen_style("✓"), STYLE_GOOD);
}

/* Twelve partitions, of which every second fails. The last has been validated again. */
static void open_noisy(void)
{
    test_write_json("noisy.json",
                    "{'columns': [{'name': 'id', 'type': 'Int64', 'primary_key': true},"
                    " {'name': 'n', 'type': 'Int64', 'checks': ['min=0']}]}");
    test_shell(
        "rm -rf history.db noisy; mkdir noisy; for p in 1 2 3 4 5 6 7 8 9; do"
        " printf 'id,n\\n1,%%s\\n2,228\\n3,1\\n' $((1 - p %% 2 * 2)) > noisy/p$p.csv; done;"
        " dqview validate 'noisy/{partition}.csv' --schema noisy.json; dqview revalidate noisy p2");
    screen_open(test_path("history.db"), 80, 24);
}

static void a_noisy_rule_takes_one_line_and_waived_ones_none(void)
{
    open_noisy();
    assert_string_equal(screen_line("n|min"),
                        " ✗ n|min  5 incidents, p1 to p9, 5 partitions, 5 rows");
    assert_contains(screen_press("4"), "noisy: n|min: 5 incidents");
    assert_contains(screen_press("<Tab>jwone of them<Enter>"), "Waived 1 incident.");
    assert_contains(screen_press("1"), "4 open incidents, 1 waived (W shows)");
    assert_lacks(screen_text(), "one of them");
    assert_contains(screen_press("W"), "p7, 1 row");
    assert_contains(screen_text(), "one of them");
    assert_contains(screen_press("v"), "4 partitions. Same data");
    assert_contains(screen_press("q<Tab>wall<Enter>"), "Waived 4 incidents.");
}

static void an_asset_stands_for_its_worst_run_not_its_newest(void)
{
    open_noisy();
    assert_contains(screen_press("c"), "noisy › p9 › run 8 → run 9");
    assert_contains(screen_text(), "✗ failed");
}

static void a_new_incident_never_arrives_out_of_sight(void)
{
    visit("");
    screen_resize(80, 14);
    assert_lacks(screen_press("<Tab>G<Tab>j"), "amount|min");
    assert_contains(screen_press("k<Tab>G<Tab>"), "amount|min");
}

static void a_summary_names_a_partial_run_and_keeps_its_counts(void)
{
    open_noisy();
    test_shell(
        "dqview validate noisy/p3.csv --schema noisy.json --partition p3 --depth schema;"
        " sed -i 's/\"min=0\"/&, {\"name\": \"mean\", \"expr\": \"avg(n) < 70\"}/' noisy.json;"
        " printf 'id,n\\n1,1\\n2,228\\n3,0\\n' > noisy/p9.csv");
    assert_contains(screen_press("Rv"), "! Partial: p3 (run 11). The rules skipped there");
    assert_string_equal(screen_line("n|min "),
                        " ↘ n|min   improved        4+         4      1      3      0     0    0");
    assert_contains(screen_line("✗ n|mean"), "rule added       -  5 failed");
    screen_press("<Tab><Enter>");
    assert_contains(screen_line("n|mean "), "✗ n|mean  rule added");
    assert_contains(screen_press("1t"), " 76.3333 ");
}

static void partitions_are_under_their_heat_map(void)
{
    visit("<Enter><Left>");
    assert_screen(
        " history.db › orders                                    ✗ 3  L 1  · 1  ▽ 1  ✓ 5\n"
        "\n"
        "                  03-01\n"
        " rows             ▇▇▇▇▇▇   ▇▇▇▇▇▇▇▇▇▁▁▁▇▇▇▇▇▇▇▇▇\n"
        " amount|min       ──────   ────────────▓▓▓▓▓▓▓▓▓\n"
        " status           ✓  ✓  ·  ✓  ✓  ✓  ▽  ✗  ✗  ✗  L\n"
        "                                          ▲\n"
        "\n"
        "   PARTITION      RUNS  ROWS  BAD      %  FAILING RULES  SOURCE         RAN    ›\n"
        " L 2020-03-01T10     0     -    -         late\n"
        " ✗ 2020-03-01T09     1    60   15  25.0%  amount|min     unchanged   2h ago\n"
        " ✗ 2020-03-01T08     1    60   15  25.0%  amount|min     unchanged   3h ago\n"
        " ✗ 2020-03-01T07     1    60   15  25.0%  amount|min     unchanged   4h ago\n"
        " ▽ 2020-03-01T06     1     4    0         thin           unchanged   5h ago\n"
        " ✓ 2020-03-01T05     1    60    0                        unchanged   6h ago\n"
        " ✓ 2020-03-01T04     1    60    0                        unchanged   7h ago\n"
        " ✓ 2020-03-01T03     1    60    0                        unchanged   8h ago\n"
        " · 2020-03-01T02     0     -    -         missing\n"
        " ✓ 2020-03-01T01     1    60    0                        unchanged  10h ago\n"
        " ✓ 2020-03-01T00     1    60    0                        unchanged  11h ago\n"
        "\n"
        " Enter open  v re-validate  Space mark  c compare  a attempts  ? help  q back\n");
}

static void a_long_heat_map_follows_the_cursor(void)
{
    shop_create();
    shop_record(shop_write_hour(0, HOUR_GOOD), test_path("orders.json"), "2020-03-09T00", 0);
    screen_open(test_path("history.db"), 80, 24);
    assert_contains(screen_press("<Enter>"), "03-01 ");
    assert_contains(screen_line("status"), "▽✗✗✗·");
    assert_lacks(screen_press("g"), "03-01 ");
    assert_contains(screen_line("status"), "··◆"); /* the first hour's rows again */
    assert_contains(screen_text(), "▲");
}

static void a_run_shows_its_evidence(void)
{
    visit("<Enter><Enter>");
    assert_screen(
        " history.db › orders › 2020-03-01T09 › run 10                  ✗ failed, 2h ago\n"
        "\n"
        " 60 rows, 15 bad (25.0%)   source unchanged\n"
        "\n"
        "   RULE              EXPECTS      FAILED      %\n"
        " ✗ amount|min        >= 0             15  25.0%  ██▌\n"
        " ✓ primary_key       unique (id)\n"
        " ✓ id|nullability    not null\n"
        " ✓ id|dtype          Int64\n"
        " ✓ platform|dtype    String\n"
        " ✓ amount|dtype      Int64\n"
        "\n"
        " ─ amount|min: 15 rows ───────────────────────────────────────── Tab for more ─\n"
        " platform = 'android' (~100% of them, ~25% of all)\n"
        "  id  amount  platform  (found at)\n"
        " 900     -10  android   line 2\n"
        " 904     -14  android   line 6\n"
        " 908     -18  android   line 10\n"
        " 912     -22  android   line 14\n"
        " 916     -26  android   line 18\n"
        " 920     -30  android   line 22\n"
        " 924     -34  android   line 26\n"
        "                                                                            1/9\n"
        " Enter rows  v re-validate  c compare  e export  i info  ? help  q back\n");
}

static void the_failing_rows_are_three_keys_away(void)
{
    visit("<Enter><Enter><Enter>j");
    assert_contains(screen_line("904"), "-14  android");
    assert_string_equal(screen_cursor(), "-14");
    assert_int_equal(screen_style("-10"), STYLE_BAD | STYLE_BOLD);
    screen_press("<Enter>]");
    assert_screen(
        " history.db › orders › 2020-03-01T09 › run 10 › row                     line 10\n"
        "\n"
        " COLUMN    TYPE    VALUE\n"
        " id        Int64   908\n"
        " amount    Int64   -18\n"
        " platform  String  android\n"
        "\n"
        " ] next  [ previous  y copy  / search  & filter  o order  ? help  q back\n");
    screen_press("q");
    assert_string_equal(screen_cursor(), "-18");
}

static void runs_are_listed_newest_first(void)
{
    visit("2");
    assert_screen(
        " history.db                       1 Assets  2 Runs  3 Schemas  4 Failing rules\n"
        "\n"
        "   RUN  ASSET      PARTITION          RAN  ROWS  BAD  RESULT                   ›\n"
        " ✗  10  orders     2020-03-01T09   2h ago    60   15  failed: amount|min\n"
        " ✗   9  orders     2020-03-01T08   3h ago    60   15  failed: amount|min\n"
        " ✗   8  orders     2020-03-01T07   4h ago    60   15  failed: amount|min\n"
        " ✓   7  orders     2020-03-01T06   5h ago     4    0  passed\n"
        " ✓   6  orders     2020-03-01T05   6h ago    60    0  passed\n"
        " ✓   5  orders     2020-03-01T04   7h ago    60    0  passed\n"
        " ✓   4  orders     2020-03-01T03   8h ago    60    0  passed\n"
        " ✓   3  orders     2020-03-01T01  10h ago    60    0  passed\n"
        " ✓   2  orders     2020-03-01T00  11h ago    60    0  passed\n"
        " ✓   1  customers  -               1d ago     2    0  passed\n"
        "\n"
        " Enter open  v re-validate  Space mark  c compare  s schema  ? help  q quit\n");
}

static void failing_rules_have_their_trend(void)
{
    visit("4");
    assert_screen(
        " history.db                       1 Assets  2 Runs  3 Schemas  4 Failing rules\n"
        "\n"
        "   ASSET   RULE        SINCE          PARTITIONS  ROWS  TREND\n"
        " ✗ orders  amount|min  2020-03-01T07           3    45  ── ────▇▇▇\n"
        "\n"
        " ─ orders: amount|min ─────────────────────────────────────────────────────────\n"
        " Expects  >= 0\n"
        " Fails    2020-03-01T07 to 2020-03-01T09, 3 partitions, 45 rows\n"
        "          when platform = 'android'\n"
        " Opened   2020-03-01 08:00, id 6f766d8403\n"
        " Trend    ── ────▇▇▇\n"
        "\n"
        " Enter open  v re-validate  w waive  c compare  s schema  ? help  q quit\n");
    screen_press("tj");
    assert_screen(
        " history.db › orders › trends                          the latest 10 partitions\n"
        "\n"
        "   RULE              FAILED IN  LATEST  TREND\n"
        "   rows                             60  ▇▇ ▇▇▇▁▇▇▇\n"
        " ✗ amount|min                3   25.0%  ── ────▇▇▇\n"
        " ✓ primary_key               0          ── ───────\n"
        " ✓ id|nullability            0          ── ───────\n"
        " ✓ id|dtype                  0          ── ───────\n"
        " ✓ platform|dtype            0          ── ───────\n"
        " ✓ amount|dtype              0          ── ───────\n"
        " ✓ id|missing                0          ── ───────\n"
        " ✓ platform|missing          0          ── ───────\n"
        " ✓ amount|missing            0          ── ───────\n"
        "\n"
        " ─ amount|min: 2020-03-01T00 to 2020-03-01T09 ─────────────────────────────────\n"
        " ── ────▇▇▇\n"
        " Expects      >= 0\n"
        " Last failed  2020-03-01T09\n"
        "\n"
        " Enter last failure  s schema  C column  E edit  : try  ? help  q back\n");
}

static void a_schema_shows_its_columns_and_checks(void)
{
    visit("sjj");
    assert_contains(screen_line("id  "), "Int64   key");
    assert_contains(screen_cursor(), "nullable  >= 0");
    assert_contains(screen_text(), "orders: What was sold.");
    assert_contains(screen_press("m"), "\"dataframely/schema\": {");
}

static void a_run_has_details_a_report_and_a_profile(void)
{
    visit("4<Enter>");
    assert_contains(screen_press("i"), "2020-03-01 10:00 UTC, took 5 ms");
    assert_contains(screen_press("qr"), "failed for 15 rows");
    screen_press("qp");
    assert_contains(screen_line("amount"), "-66");
}

static void the_details_say_once_where_a_frame_is_kept(void)
{
    struct history *history = test_history("kept.db");
    struct run *run = test_made_run("p", 3, "min=0");
    json_object_set(run->extra, "kept_in", test_json("{'table': 'stored'}"));
    test_record_run(history, run, false);
    history_close(history);
    screen_open(test_path("kept.db"), 80, 24);
    assert_contains(screen_press("2<Enter>i"), "table: stored");
    assert_null(strstr(screen_text(), "kept_in"));
}

static void any_run_can_be_marked_for_a_comparison(void)
{
    visit("<Enter>c");
    assert_contains(screen_text(), "run 9 → run 10");
    assert_contains(screen_press("qG q4c"), "run 2 → run 10");
    assert_contains(screen_text(), "Compared with orders 2020-03-01T00.");
    assert_contains(screen_press("q<Esc>2Gc"), "No run comes before run 1.");
}

static void an_incident_whose_run_was_replaced_opens_the_newest(void)
{
    shop_create();
    shop_write_schema(-1000);
    test_shell("dqview validate orders/2020-03-01T09.csv --schema orders.json"
               " --partition 2020-03-01T09 --replace");
    screen_open(test_path("history.db"), 80, 24);
    assert_contains(screen_press("4/T09<Enter><Enter>"), "run 11");
}

static void an_empty_history_says_which_command_fills_it(void)
{
    struct dq_error err;
    struct history *history = NULL;
    assert_ok(history_open(test_path("empty.db"), HISTORY_CREATE, &history, &err));
    history_close(history);
    screen_open(test_path("empty.db"), 80, 24);
    for (const char *list = "123"; *list; list++) {
        screen_press(test_printf("%c<Enter>vVcstwem <Tab>Gyo", *list));
        assert_contains(screen_text(), "dqview validate");
    }
}

static void a_run_that_could_not_finish_has_no_counts(void)
{
    visit_run_of("broken.csv", "a\n\"1", "{'columns': [{'name': 'a', 'type': 'Int64'}]}");
    assert_contains(screen_text(), "E error");
    assert_contains(screen_text(), "quote");
    screen_press("q");
    assert_contains(screen_cursor(), "-    -  error");
}

static void a_rule_that_did_not_run_says_why(void)
{
    visit_run_of("short.csv", "a\n1\n",
                 "{'columns': [{'name': 'a', 'type': 'Int64'},"
                 " {'name': 'b', 'type': 'Int64', 'checks': ['max=3']}]}");
    assert_contains(screen_text(), "failed (partial)");
    assert_contains(screen_line("- b|max"), "not run: ");
}

static void values_can_only_be_seen_and_are_told_apart(void)
{
    struct browser *browser = visit_run_of(
        "odd.csv",
        "n,text,secret\n1,\"\x1b]0;x\a\n%s\",hunter2\n2,,x\n3,\"\",x\n4,\" \",x\n5,null,x\n"
        "6,漢e\xcc\x81\xe2\x80\x8b,x\n",
        "{'columns': [{'name': 'n', 'type': 'Int64', 'checks': ['max=0']},"
        " {'name': 'text', 'type': 'String', 'nullable': true},"
        " {'name': 'secret', 'type': 'String', 'sensitive': true}]}");
    screen_press("<Enter>ly");
    assert_screen(
        " history.db › odd › run 11 › rows                                        6 rows\n"
        "\n"
        " ✗ n|max expects <= 0\n"
        "\n"
        " n  text              secret       (found at)\n"
        " 1  \\x1b]0;x\\x07\\n%s  (sensitive)  line 2\n"
        " 2  null              (sensitive)  line 4\n"
        " 3  \"\"                (sensitive)  line 5\n"
        " 4  \" \"               (sensitive)  line 6\n"
        " 5  \"null\"            (sensitive)  line 7\n"
        " 6  漢é\\u200b         (sensitive)  line 8\n"
        "\n"
        " Sent the value to the terminal's clipboard.\n"
        " Enter whole row  e export  y copy  v re-validate  C column  ? help  q back\n");
    assert_int_equal(screen_style("null  "), STYLE_DIM);
    assert_lacks(buffer_text(&browser->clipboard), "\x1b");
}

static void the_key_stays_while_the_rows_scroll_sideways(void)
{
    visit_run_of(
        "wide.csv",
        "a,b,c,id,n\n"
        "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa,bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb,last,77,1\n",
        "{'extra_columns': 'keep', 'columns': [{'name': 'id', 'type': 'Int64',"
        " 'primary_key': true}, {'name': 'n', 'type': 'Int64', 'checks': ['max=0']}]}");
    assert_lacks(screen_press("<Enter>"), "last");
    screen_press("lll");
    assert_string_equal(screen_cursor(), "last");
    assert_contains(screen_line("last"), "77  bbb");
}

static void a_changed_lookup_and_lost_rows_show(void)
{
    test_write_json(
        "k/k.json",
        "{'columns': [{'name': 'id', 'type': 'Int64'}], 'checks': [{'name': 'known',"
        " 'rule': 'foreign_key', 'columns': ['id'], 'references': {'source': 'parent.csv'}}]}");
    test_shell("cd k; printf 'id\\n1\\n' > parent.csv; printf 'id\\n1\\n2\\n' > k.csv;"
               "dqview validate k.csv --schema k.json --partition p; cp parent.csv k.csv; dqview "
               "revalidate k;"
               "dqview validate k.csv --schema k.json --partition q; echo 3 >> parent.csv");
    screen_open(test_path("k/history.db"), 100, 24);
    assert_contains(screen_line("gone or null"), "∅");
    screen_press("<Enter>");
    assert_contains(screen_line("rows lost"), "lookup changed");
    assert_contains(screen_line("known"), "∅");
}

TESTS(TEST(a_noisy_rule_takes_one_line_and_waived_ones_none),
      TEST(an_asset_stands_for_its_worst_run_not_its_newest),
      TEST(a_new_incident_never_arrives_out_of_sight),
      TEST(a_summary_names_a_partial_run_and_keeps_its_counts),
      TEST(a_changed_lookup_and_lost_rows_show),
      TEST(the_opening_screen_says_what_broke_since_when_and_why),
      TEST(partitions_are_under_their_heat_map), TEST(a_long_heat_map_follows_the_cursor),
      TEST(a_run_shows_its_evidence), TEST(the_failing_rows_are_three_keys_away),
      TEST(runs_are_listed_newest_first), TEST(failing_rules_have_their_trend),
      TEST(a_schema_shows_its_columns_and_checks), TEST(a_run_has_details_a_report_and_a_profile),
      TEST(any_run_can_be_marked_for_a_comparison),
      TEST(the_details_say_once_where_a_frame_is_kept),
      TEST(an_incident_whose_run_was_replaced_opens_the_newest),
      TEST(an_empty_history_says_which_command_fills_it),
      TEST(a_run_that_could_not_finish_has_no_counts), TEST(a_rule_that_did_not_run_says_why),
      TEST(values_can_only_be_seen_and_are_told_apart),
      TEST(the_key_stays_while_the_rows_scroll_sideways))
