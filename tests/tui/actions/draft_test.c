/* E, : and A. The editor is a script, which notes its arguments. */
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/run/validate.h"
#include "tests/support/feed.h"
#include "tests/support/screen.h"
#include "tests/support/small_shop.h"

static void will_edit(const char *script)
{
    const char *editor =
        test_write("editor.sh", test_printf("cd '%s'; echo \"$@\" > arguments; file=$2; %s",
                                            test_path(""), script));
    assert_int_equal(setenv("VISUAL", test_printf("sh '%s'", editor), 1), 0);
    assert_int_equal(setenv("EDITOR", "false", 1), 0);
}

static void will_replace(const char *old, const char *new)
{
    will_edit(test_printf("sed -i 's/%s/%s/' \"$file\"", old, new));
}

static const char *schema_now(void)
{
    return test_read(test_path("orders.json")).data;
}

static const char *status_now(void)
{
    return test_shell("dqview status orders --waived").out;
}

/* With each check on a line of its own. */
static struct browser *open_shop(void)
{
    shop_create();
    test_shell("sed -i 's/\"checks/\\n&/' orders.json; rm -rf tmp; mkdir tmp");
    assert_int_equal(setenv("TMPDIR", test_path("tmp"), 1), 0);
    return screen_open(test_path("history.db"), 80, 24);
}

static void an_edit_shows_what_it_would_do_and_esc_leaves_nothing_changed(void)
{
    open_shop();
    const char *schema = schema_now();
    struct bytes history = test_read(test_path("history.db"));
    will_replace("min=0", "min=-40");
    screen_press("<Tab>E");
    assert_contains(test_read(test_path("arguments")).data, "+2 ");
    assert_screen(
        " history.db › orders › back-test                         nothing is changed yet\n"
        "\n"
        " ! amount: min 0 → -40, looser\n"
        " 9 partitions tested: no verdict would change.\n"
        "                  03-01\n"
        " amount|min       ──────────────────▓▓▓▓▓▓▓▓▓\n"
        " as recorded      ✓  ✓  ✓  ✓  ✓  ✓  ✗  ✗  ✗\n"
        " would be         ✓  ✓  ✓  ✓  ✓  ✓  ✗  ✗  ✗\n"
        "\n"
        "   RULE        CHANGE   PARTITIONS     ROWS  EFFECT\n"
        " ▼ amount|min  changed       3 → 3  45 → 21  24 let through\n"
        "\n"
        " ─ amount|min: 24 rows let through, in 3 partitions ──────────── Tab for more ─\n"
        " platform = 'android' (~100% of them, ~25% of all) in 2020-03-01T09\n"
        " (partition)     id  amount  platform  (found at)\n"
        " 2020-03-01T09  900     -10  android   line 2\n"
        " 2020-03-01T09  904     -14  android   line 6\n"
        " 2020-03-01T09  908     -18  android   line 10\n"
        " 2020-03-01T09  912     -22  android   line 14\n"
        " 2020-03-01T09  916     -26  android   line 18\n"
        " 2020-03-01T09  920     -30  android   line 22\n"
        " 2020-03-01T09  924     -34  android   line 26\n"
        "\n"
        " A adopt  E edit  Tab rows  i details  : try  / search  ? help  q back\n");
    assert_contains(screen_press("<Esc>"), "4 open incidents");
    assert_string_equal(schema_now(), schema);
    assert_true(bytes_equal(test_read(test_path("history.db")), history));
    assert_string_equal(test_shell("ls -A tmp").out, "");
}

static void the_map_fills_in_from_the_latest_partition(void)
{
    struct browser *browser = open_shop();
    will_replace("min=0", "min=-100");
    screen_type("E");
    while (!strstr(screen_text(), "testing 1/9")) {
        if (browser->guest)
            browser_run_guest(browser);
        else
            assert_int_equal(poll(&(struct pollfd){browser->jobs.wake[0], POLLIN, 0}, 1, 60000), 1);
        screen_type("");
    }
    assert_string_equal(screen_line("would be"), " would be                                 ✓");
    assert_contains(screen_type("A"), "The back-test has not finished.");
    assert_contains(screen_press("n<Enter>"), "9 partitions tested: 3 would no longer fail.");
    assert_contains(schema_now(), "min=0");
}

static void a_mistake_is_shown_at_its_line_and_can_be_mended(void)
{
    open_shop();
    will_replace("min=0", "mni=-100");
    screen_press("E");
    assert_screen(
        " history.db › orders › mistake                           nothing is changed yet\n"
        "\n"
        " column 'amount': check 'mni': unknown rule 'mni'; did you mean 'min'?\n"
        " E edits it again, at the cursor. Esc gives the change up.\n"
        "\n"
        "   1  {\"name\": \"orders\", \"description\": \"What was sold.\", \"columns\": "
        "[{\"name\":\n"
        "      \"id\", \"type\": \"Int64\", \"primary_key\": true},{\"name\": \"platform\", "
        "\"type\":\n"
        "      \"String\", \"nullable\": true},{\"name\": \"amount\", \"type\": \"Int64\",\n"
        "      \"nullable\": true, \"description\": \"In cents\",\n"
        " ✗ 2  \"checks\": [\"mni=-100\"]}]}\n"
        "\n"
        " E edit again  / search  & filter  o order  ? help  q back\n");
    will_replace("mni=-100\"", "min=-100");
    assert_contains(screen_press("<Enter>"), "line 2, column");
    assert_contains(test_read(test_path("arguments")).data, "+2 ");
    will_replace("min=-100", "&\"");
    assert_contains(screen_press("E"), "amount: min 0 → -100, looser");
    assert_contains(screen_press("q"), "1 Assets");
}

static void an_editor_that_fails_or_changes_nothing_changes_nothing(void)
{
    open_shop();
    will_edit("echo '{}' > \"$file\"; exit 3");
    assert_contains(screen_press("E"), "exited with 3");
    will_edit("rm \"$file\"");
    assert_contains(screen_press("E"), "Nothing was changed: ");
    will_edit("kill -INT $PPID"); /* a Ctrl-C reaches the shell that started it too */
    assert_contains(screen_press("E"), "Nothing was changed.");
    assert_contains(screen_text(), "1 Assets");
}

static void adopting_waives_what_is_let_through_and_it_stays_waived(void)
{
    open_shop();
    assert_int_equal(chmod(test_path("orders.json"), 0640), 0);
    assert_int_equal(unlink(test_path("orders/2020-03-01T09.csv")), 0);
    will_replace("min=0", "min=-100");
    assert_contains(screen_press("EA<Enter>"), "nothing was adopted");
    assert_contains(schema_now(), "min=0");
    assert_contains(screen_press("Arefunds<Enter>"),
                    "Adopted orders.json. Re-validated 2 partitions");
    assert_contains(schema_now(), "\n\"checks\": [\"min=-100\"]");
    assert_string_equal(test_shell("stat -c %%a orders.json").out, "640\n");
    assert_contains(screen_text(), "3 open incidents, 2 waived");
    assert_contains(status_now(), "refunds");

    shop_write_hour(10, HOUR_BROKEN);
    test_shell("dqview validate 'orders/{partition}.csv' --schema orders.json");
    assert_lacks(test_shell("dqview status orders").out, "amount|min");
}

static void what_fails_the_adopted_rule_too_stays_open(void)
{
    open_shop();
    will_replace("min=0", "min=-40");
    assert_contains(screen_press("EAsmall refunds<Enter>"), "still fail");
    assert_contains(screen_line("✗ amount|min"), "3 partitions, 21 rows");
    assert_lacks(screen_text(), "redefined");
}

static void a_failure_that_was_waived_before_raises_nothing_later(void)
{
    open_shop();
    will_replace("min=0", "min=-40");
    screen_press("<Tab>wknown<Enter>E");
    assert_contains(screen_press("Asmall refunds<Enter>"), "Adopted");
    shop_record(shop_write_hour(10, HOUR_GOOD), test_path("orders.json"), "2020-03-01T10", 0);
    assert_lacks(test_shell("dqview status orders").out, "amount|min");
    assert_contains(status_now(), "known");
}

static void someone_elses_edit_is_never_replaced(void)
{
    open_shop();
    will_edit("sed -i s/min=0/min=-100/ \"$file\"; sed -i s/min=0/min=1/ orders.json");
    assert_contains(screen_press("EAwhy<Enter>"), "Nothing was adopted");
    assert_contains(schema_now(), "min=1");
    assert_contains(test_shell("cat tmp/*/orders.json").out, "min=-100");
    assert_lacks(status_now(), "why");
    assert_lacks(test_shell("ls -A").out, ".tmp");
}

static void an_expression_is_tried_and_can_be_adopted(void)
{
    open_shop();
    assert_contains(screen_press(":amont != 5<Enter>"), "did you mean 'amount'?");
    assert_contains(screen_line(":amont"), ":amont != 5");
    screen_type("<Ctrl-U>amount ");
    screen_press_key('<');
    screen_press(" 69<Enter>");
    assert_screen(
        " history.db › orders › back-test                         nothing is changed yet\n"
        "\n"
        " ≠ added amount_under_69 (amount < 69), stricter\n"
        " 9 partitions tested: 5 would newly fail.\n"
        "                  03-01\n"
        " amount_under_69  ▒▒▒▒▒▒▒▒▒▒▒▒▒▒▒───▒▒▒▒▒▒▒▒▒\n"
        " as recorded      ✓  ✓  ✓  ✓  ✓  ✓  ✗  ✗  ✗\n"
        " would be         ✗  ✗  ✗  ✗  ✗  ✓  ✗  ✗  ✗\n"
        "\n"
        "   RULE             CHANGE  PARTITIONS   ROWS  EFFECT\n"
        " ▲ amount_under_69  new          - → 8  - → 8  8 newly failing\n"
        "\n"
        " ─ amount_under_69: 8 rows newly failing, in 8 partitions ─────────────────────\n"
        " (partition)     id  amount  platform  (found at)\n"
        " 2020-03-01T09  959      69  web       line 61\n"
        " 2020-03-01T08  859      69  web       line 61\n"
        " 2020-03-01T07  759      69  web       line 61\n"
        " 2020-03-01T05  559      69  web       line 61\n"
        " 2020-03-01T04  459      69  web       line 61\n"
        " 2020-03-01T03  359      69  web       line 61\n"
        " 2020-03-01T01  159      69  web       line 61\n"
        " 2020-03-01T00   59      69  web       line 61\n"
        "\n"
        " A adopt  E edit  Tab rows  i details  : try  / search  ? help  q back\n");
    assert_contains(screen_press("A"),
                    "Adopted orders.json. 5 partitions that passed would fail it");
    assert_contains(schema_now(),
                    "\"checks\": [{\"name\": \"amount_under_69\", \"expr\": \"amount < 69\"}]");
}

static void learned_checks_join_the_file_as_it_was_written(void)
{
    feed_start(false);
    feed_deliver(0, 11, "");
    const char *before = test_read(test_path("flights.json")).data;
    screen_open(test_path("history.db"), 80, 24);
    assert_contains(screen_press("I"), "12 partitions tested: no verdict would change.");
    assert_contains(screen_text(), "added learned_min_rows");
    assert_contains(screen_press("i/Learned<Enter>"), "from 12 good partitions");
    assert_contains(screen_press("qA"), "Adopted flights.json.");
    const char *after = test_read(test_path("flights.json")).data;
    assert_memory_equal(before, after, strlen(before) - 1);
    assert_contains(after, "{\"column\": \"origin\", \"name\": \"learned_set\"");
    assert_contains(screen_press("I"), "Learned 0 checks");
    feed_write(12, 12, "300", "if (row == 5) origin = \"SFO\"");
    test_shell("dqview validate 'feed/{partition}.csv' --schema flights.json");
    assert_contains(test_shell("dqview status").out, "origin|learned_set");
}

static void a_schema_from_python_is_only_back_tested(void)
{
    struct dq_error err;
    struct run *run = NULL;
    struct run_context context = {0};
    open_shop();
    const char *data = test_path("orders/2020-03-01T09.csv");
    struct request request = {.source = {.paths = &data, .n_paths = 1},
                              .partition = "2020-03-01T09",
                              .schema =
                                  test_json("{'name': 'orders', 'columns': [{'name': 'amount', "
                                            "'type': 'Int64', 'checks': ['min=0']}]}"),
                              .schema_origin = "Orders in /srv/shop.py"};
    assert_ok(history_open(test_path("history.db"), HISTORY_WRITE, &context.history, &err));
    assert_ok(validate(&request, &context, &run, &err));
    run_free(run);
    history_close(context.history);
    assert_int_equal(test_shell("dqview revalidate orders 2020-03-01T09").code, 1);
    will_replace("min=0", "min=-100");
    assert_contains(screen_press("E"), "The schema lives in Python: Orders in /srv/shop.py.");
    assert_contains(screen_press("<Enter>"), "This is a back-test only.");
    assert_contains(screen_press("A"), "cannot be");
    assert_contains(schema_now(), "min=0");
}

TESTS(TEST(an_edit_shows_what_it_would_do_and_esc_leaves_nothing_changed),
      TEST(the_map_fills_in_from_the_latest_partition),
      TEST(a_mistake_is_shown_at_its_line_and_can_be_mended),
      TEST(an_editor_that_fails_or_changes_nothing_changes_nothing),
      TEST(adopting_waives_what_is_let_through_and_it_stays_waived),
      TEST(what_fails_the_adopted_rule_too_stays_open),
      TEST(a_failure_that_was_waived_before_raises_nothing_later),
      TEST(someone_elses_edit_is_never_replaced), TEST(an_expression_is_tried_and_can_be_adopted),
      TEST(learned_checks_join_the_file_as_it_was_written),
      TEST(a_schema_from_python_is_only_back_tested))
